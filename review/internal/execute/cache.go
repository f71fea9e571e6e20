package execute

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rules"
)

// cacheState is what warming the build cache has left for the rest of a review.
type cacheState struct {
	// baselines are the runs at the anchor that filled it, by their keys in a Memo.
	baselines map[string]sharedRuns
	// anchorInstalls means that setup at the anchor would do just what it did for the cache.
	anchorInstalls bool
}

// warmCache has the session's build cache filled by code of the default branch, which is trusted. The
// cache is keyed by the commands and the dependencies, so it lasts until one of those changes. A later
// review adds the checks that this one doesn't call for, or that didn't end.
func (x *Executor) warmCache(ctx context.Context, checks []evidence.Check) {
	p, repo, anchor := x.known.Policy, x.options.Repo, x.known.Location.Anchor
	trusted := anchor
	if onDefault, err := repo.IsAncestor(ctx, anchor, x.options.DefaultTip); x.ok(err) && !onDefault {
		trusted = x.options.DefaultTip
	}
	manifests := x.installInputs(ctx, trusted)
	if ctx.Err() != nil || (len(p.Setup) == 0 && !slices.ContainsFunc(slices.Collect(maps.Keys(manifests)), lang.IsManifest)) { // no package manager, so nothing that would use a cache
		return
	}
	checks = lists.Filter(checks, func(c evidence.Check) bool { return c.Skipped == "" })
	if len(p.Verify) == 0 {
		for _, command := range lang.WarmUpCommands(func(name string) bool { return manifests[name].Exists() }) {
			checks = append(checks, evidence.Check{Step: policy.Step{Name: command, Run: command, Timeout: policy.DefaultTimeout}})
		}
	}
	setup := lists.Map(rules.SelectSetup(&x.known), setupName)
	wanted := slices.Concat(setup, lists.Map(checks, checkName))
	x.cache = cacheState{map[string]sharedRuns{}, trusted == anchor || maps.Equal(manifests, x.installInputs(ctx, anchor))}
	key := fmt.Sprint(p.Setup, p.Verify, p.Env, p.Checkout, manifests)
	x.ok(x.session.WarmFor(ctx, trusted, key, wanted, func(files *probe.Worktree, done []string) ([]string, error) {
		defer x.options.Progress.Begin("warm the build cache")("done")
		quiet := *x // the log gets only those of its runs that the review comes to use
		quiet.log = &runLog{}
		w := &worktree{executor: &quiet, tree: tree{kind: record.AnchorTree, commit: trusted}, files: files}
		x.ok(files.MoveBase(trusted)) // an anchor on another branch is no more trusted than the head
		passed := w.setUpForCache(ctx, manifests)
		if passed == nil || len(lists.Without(setup, passed)) > 0 {
			return nil, context.Cause(ctx)
		}
		return append(passed, lists.Without(slices.Concat(done, w.checkForCache(ctx, checks, done)), passed)...), context.Cause(ctx)
	}))
}

func setupName(step policy.Step) string { return "setup " + step.Name }
func checkName(c evidence.Check) string { return "verify " + c.Step.Name }

// installInputs returns a commit's files that decide which dependencies are installed.
func (x *Executor) installInputs(ctx context.Context, commit gitops.OID) gitops.Tree {
	files, err := x.options.Repo.Tree(ctx, commit)
	x.ok(err)
	maps.DeleteFunc(files, func(name string, entry gitops.Entry) bool { return !decidesInstall(name, entry) })
	return files
}

// decidesInstall also counts a submodule, which may hold a package that is installed.
func decidesInstall(name string, entry gitops.Entry) bool {
	return lang.DecidesInstall(name) || entry.Mode == "160000"
}

// setUpForCache runs every setup command, and returns the names of those that passed. It returns nil if
// one failed that every review needs.
func (w *worktree) setUpForCache(ctx context.Context, manifests gitops.Tree) []string {
	x, passed := w.executor, []string{}
	setup := x.known.Policy.Setup
	for _, step := range setup {
		if w.run(ctx, stepJob(step, record.PurposeSetup)).OK() {
			passed = append(passed, setupName(step))
		} else if step.Paths == nil {
			return nil
		}
	}
	if len(passed) == len(setup) && x.setupOnlyInstalls(ctx, manifests) {
		x.ok(w.files.KeepInstalled(ctx, lang.IsInstalled))
	}
	return passed
}

// setupOnlyInstalls reports whether the result of setup depends on nothing but the manifests.
func (x *Executor) setupOnlyInstalls(ctx context.Context, manifests gitops.Tree) bool {
	if slices.ContainsFunc(x.known.Policy.Setup, func(step policy.Step) bool { return !lang.OnlyInstalls(step.Run) }) {
		return false
	}
	var ids []gitops.OID
	for name, entry := range manifests {
		if entry.IsFile() && (lang.IsManifest(name) || path.Ext(name) == ".txt") && !lang.IsLockfile(name) && !lang.IsVendored(name) {
			ids = append(ids, entry.ID)
		}
	}
	texts, err := x.options.Repo.Blobs(ctx, ids, change.LargestSource)
	return x.ok(err) && !slices.ContainsFunc(slices.Collect(maps.Values(texts)), lang.InstallReadsSource)
}

// checkForCache runs the checks that the cache lacks, and returns the names of those that ended, or that
// have had their second try. At the anchor, each run is that check's baseline too.
func (w *worktree) checkForCache(ctx context.Context, checks []evidence.Check, done []string) (ended []string) {
	x := w.executor
	for i, c := range checks {
		if slices.Contains(done, checkName(c)) && !c.Step.MayBuild() {
			continue
		}
		from, result := len(w.runs), w.once(ctx, checkJob(c))
		if tried := "try " + checkName(c); isRepeatable(result) || !result.Last().Started() || slices.Contains(done, tried) {
			ended = append(ended, checkName(c))
		} else {
			ended = append(ended, tried)
		}
		setUpAlike := len(rules.SelectSetup(&x.known)) == len(x.known.Policy.Setup)
		if w.tree.commit != x.known.Location.Anchor || !setUpAlike || ctx.Err() != nil {
			continue
		}
		key, runs := x.memoKey(w.tree, append(buildJobs(checks[:i]), checkJob(c))), newSharedRuns(result, w.runs[from:])
		x.cache.baselines[key] = runs
		if x.options.Memo != nil && isRepeatable(result) {
			x.options.Memo.Once(ctx, key, func([]byte) bool { return false }, runs.encode)
		}
	}
	return ended
}

// installsAsCached reports whether the cache's installed dependencies can stand in for setup at a tree.
func (x *Executor) installsAsCached(t tree) bool {
	if !x.cache.anchorInstalls || !x.session.HasInstalled() {
		return false
	}
	diff := x.known.Change.Diff
	return t.kind == record.AnchorTree || (diff != nil && !diff.Has(func(f *change.File) bool {
		return decidesInstall(f.Path, f.New) || decidesInstall(f.OldPath, f.Old) || (!f.Old.Exists() && lang.StartsPackage(f.Path))
	}))
}
