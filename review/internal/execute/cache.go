package execute

import (
	"context"
	"fmt"
	"maps"
	"time"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/probe"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
)

// warmingTime bounds the verify commands that fill a cache. What they built by then is kept.
const warmingTime = 3 * time.Minute

// warmCache has the session's build cache filled by code of the default branch, which is trusted. The
// cache is keyed by the commands and the dependencies, so it lasts until one of those changes.
func (x *Executor) warmCache(ctx context.Context) {
	p, repo, trusted := x.known.Policy, x.options.Repo, x.known.Location.Anchor
	if onDefault, err := repo.IsAncestor(ctx, trusted, x.options.DefaultTip); x.ok(err) && !onDefault {
		trusted = x.options.DefaultTip
	}
	manifests, err := repo.Tree(ctx, trusted)
	if !x.ok(err) {
		return
	}
	maps.DeleteFunc(manifests, func(name string, _ gitops.Entry) bool { return !lang.IsManifest(name) })
	if len(manifests) == 0 && len(p.Setup) == 0 { // no package manager, so nothing that would use a cache
		return
	}
	steps := p.Verify
	if len(steps) == 0 {
		for _, command := range lang.WarmUpCommands(func(name string) bool { return manifests[name].Exists() }) {
			steps = append(steps, policy.Step{Run: command, Timeout: warmingTime})
		}
	}
	x.ok(x.session.Warm(ctx, trusted, fmt.Sprint(p.Setup, steps, p.Env, manifests), func(w *probe.Worktree) (bool, error) {
		defer x.options.Progress.Begin("warm the build cache")("done")
		return fillCache(ctx, w, p, steps)
	}))
}

// fillCache runs setup and then the steps, and reports whether the cache is worth keeping.
func fillCache(ctx context.Context, w *probe.Worktree, p *policy.Policy, steps []policy.Step) (bool, error) {
	for _, step := range p.Setup {
		command := stepJob(step, record.PurposeSetup).Command
		command.Env = p.Env
		if result, err := w.Run(ctx, command); err != nil || (result.ExitCode != 0 && step.Paths == nil) {
			return false, err
		}
	}
	deadline := time.Now().Add(warmingTime)
	for _, step := range steps {
		left := time.Until(deadline)
		if left <= 0 || step.Run == "" || step.UserFacing {
			continue
		}
		if _, err := w.Run(ctx, probe.Command{Line: step.Run, Dir: step.Dir, Env: p.Env, Timeout: min(step.Timeout, left)}); err != nil {
			return false, err
		}
	}
	return true, nil
}
