package execute

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/review/internal/change"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rules"
)

// tree is a commit to run commands in. The zero tree is one that the review has no use for.
type tree struct {
	kind   record.Tree
	commit gitops.OID
	base   gitops.OID // where its commands find the base branch, if not at the anchor
}

func (t tree) exists() bool { return t != tree{} }

// trees are those of one review.
type trees struct {
	head, anchor tree
	// undone has the anchor's files in a commit on the head, which stands for the base. There, a command
	// that runs only what is affected picks what it picks at the head. At the anchor it would pick nothing.
	undone     tree
	mutant     tree // the head again, so that mutants get worktrees of their own
	control    tree // the anchor, with the branch's tests and manifests
	restored   tree // the head, with the anchor's tests and runner, if the branch could have silenced any
	withoutNew tree // the head, without the test files that the branch adds, if there is no restored tree
	revived    tree // the head, with its deleted tests put back, for when the restored tree doesn't build
	// The canary is the head with every test file broken, under the head's runner and the anchor's.
	canary, restoredCanary tree
}

// blobFunc stores a text, and returns its entry.
type blobFunc func(mode, content string) gitops.Entry

// makeTrees writes the commits that the change calls for. They are on no branch.
func (x *Executor) makeTrees(ctx context.Context) trees {
	head, anchor, diff := x.known.Location.Head, x.known.Location.Anchor, x.known.Change.Diff
	blob := func(mode, content string) gitops.Entry {
		id, err := x.options.Repo.WriteBlob(ctx, content)
		x.ok(err)
		return gitops.Entry{Mode: mode, ID: id}
	}
	overlay := func(kind record.Tree, base gitops.OID, files gitops.Tree) tree {
		commit, err := x.options.Repo.Overlay(ctx, base, files)
		x.ok(err)
		return tree{kind: kind, commit: commit}
	}

	t := trees{
		head: tree{kind: record.HeadTree, commit: head}, anchor: tree{kind: record.AnchorTree, commit: anchor},
		mutant:  tree{kind: record.MutantTree, commit: head},
		control: overlay(record.ControlTree, cmp.Or(x.known.Change.Parent, anchor), controlFiles(diff, blob)),
	}
	if slices.ContainsFunc(x.known.Policy.Verify, func(step policy.Step) bool { return rules.RunsAffected(diff, step) }) {
		t.undone = overlay(record.AnchorTree, head, anchorFiles(diff))
		t.undone.base = head
	}
	restored, runner, couldSilence := restoredFiles(diff, blob)
	if couldSilence {
		t.restored = overlay(record.RestoredTree, head, restored)
	} else if len(restored) > 0 {
		t.withoutNew = overlay(record.RestoredTree, head, restored)
	}
	if revived := revivedFiles(diff, blob); len(revived) > 0 {
		t.revived = overlay(record.RestoredTree, head, revived)
	}
	if broken := brokenTests(diff, runner, blob); len(broken) > 0 {
		t.canary = overlay(record.MutantTree, head, broken)
		t.restoredCanary = overlay(record.MutantTree, t.canary.commit, runner)
	}
	return t
}

// anchorFiles returns what is laid over the head to undo the whole change.
func anchorFiles(d *change.Diff) gitops.Tree {
	files := gitops.Tree{}
	for _, f := range d.Files {
		files[f.Path] = gitops.Entry{}
	}
	for _, f := range d.Files {
		if f.Old.Exists() {
			files[f.OldPath] = f.Old
		}
	}
	return files
}

// controlFiles returns what is laid over the anchor so that it runs the branch's tests: those tests,
// and the manifests, or a missing dependency would pass for proof.
func controlFiles(d *change.Diff, blob blobFunc) gitops.Tree {
	files, newDependencies := gitops.Tree{}, d.ChangesManifest()
	for _, f := range d.Files {
		if f.IsTest && d.IsTestFile(f.OldPath) {
			files[f.OldPath] = d.Tree[f.OldPath]
		}
		if f.IsTest || lang.IsManifest(f.Path) || (newDependencies && strings.Contains("/"+f.Path, "/vendor/")) {
			files[f.Path] = f.New
		}
		if f.HasInlineTests() && f.WithOldTestPart() != "" {
			files[f.OldPath] = blob(f.Old.Mode, lang.Splice(f.Path, f.Before, f.After))
		}
	}
	return files
}

// restoredFiles returns what is laid over the head so that it has the anchor's tests and runner, and
// the runner's part of that. A branch that only adds tests can silence none through them.
func restoredFiles(d *change.Diff, blob blobFunc) (all, runner gitops.Tree, couldSilence bool) {
	all, runner = gitops.Tree{}, gitops.Tree{}
	for _, f := range d.Files {
		old := gitops.Tree{}
		switch part := f.WithOldTestPart(); {
		case part != "" && !f.IsTest:
			old[f.Path] = blob(f.New.Mode, part)
		case f.IsTest || f.IsRunner:
			old[f.Path], old[f.OldPath] = gitops.Entry{}, f.Old
		case d.IsTestFile(f.OldPath): // renamed to something that isn't run
			old[f.OldPath] = f.Old
		default:
			continue
		}
		couldSilence = couldSilence || f.Old.Exists() || f.IsRunner || f.ReachesOtherTests()
		maps.Copy(all, old)
		if f.IsRunner {
			maps.Copy(runner, old)
		}
	}
	for _, f := range d.TestInputs() {
		all[f.Path], couldSilence = f.Old, true
	}
	return all, runner, couldSilence
}

// revivedFiles returns the head's test files with those deleted tests put back that use nothing which
// the branch removed. Where tests are compiled, one renamed name keeps all the old ones from building.
func revivedFiles(d *change.Diff, blob blobFunc) gitops.Tree {
	contents := map[string]string{}
	before, after := d.Tests()
	for _, old := range before {
		f := old.File
		if !lang.CompilesTests(f.Path) || slices.ContainsFunc(after, func(now change.DeclaredTest) bool { return now.Name == old.Name }) {
			continue
		}
		text, whole := strings.Join(old.Lines, "\n")+"\n", cmp.Or(contents[f.Path], f.After)+"\n"
		if !f.New.Exists() {
			text, whole = f.Before, ""
		}
		switch end := strings.LastIndex(whole, "}"); {
		case d.NamesVanished(text):
		case f.IsTest && (!f.New.Exists() || !lang.HasTestsInClass(f.Path)):
			contents[f.Path] = whole + text
		case end >= 0 && len(f.NewTests) > 0: // into the class, or the block of inline tests, that ends the file
			contents[f.Path] = whole[:end] + text + whole[end:]
		}
	}
	files := gitops.Tree{}
	for name, content := range contents {
		files[name] = blob("100644", content)
	}
	return files
}

// syntaxError is one in any language.
const syntaxError = ") wavegate broke this test on purpose (\n"

// brokenTests returns a broken version of each of the head's files that may hold tests, if the branch
// changed the runner.
func brokenTests(d *change.Diff, runner gitops.Tree, blob blobFunc) gitops.Tree {
	if len(runner) == 0 {
		return nil
	}
	files, broken := gitops.Tree{}, blob("", syntaxError)
	for name, entry := range d.Tree {
		_, isRunner := runner[name]
		holdsTests := lang.IsCode(name) && (d.IsTestFile(name) || lang.HasTestPart(name))
		if entry.IsFile() && holdsTests && !isRunner && !lang.IsRunnerFile(name) {
			files[name] = gitops.Entry{Mode: entry.Mode, ID: broken.ID}
		}
	}
	return files
}
