package review

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review/internal/policy"
)

// warmingTime bounds the verify commands that fill a cache. What they built by then is kept.
const warmingTime = 3 * time.Minute

// warm has the session's build cache filled by code of the default branch, which is trusted. The
// cache is keyed by the commands and the dependencies, so it lasts until one of those changes.
func (b *bench) warm(ctx context.Context, defaultTip gitops.OID, l *lab) {
	p := b.facts.policy
	if len(l.experiments) == 0 && !slices.ContainsFunc(l.checks, func(c *check) bool { return c.skipped == "" }) {
		return
	}
	trusted := b.facts.anchor
	if onDefault, err := b.repo.IsAncestor(ctx, trusted, defaultTip); b.check(err) && !onDefault {
		trusted = defaultTip
	}
	files, err := b.repo.Tree(ctx, trusted)
	if !b.check(err) {
		return
	}
	maps.DeleteFunc(files, func(name string, _ gitops.Entry) bool { return !policy.IsManifest(name) })
	steps := p.Verify
	if len(steps) == 0 && files["go.mod"].Exists() { // the probes would each compile the standard library
		steps = []policy.Step{{Run: "go test -run '^$' ./...", Timeout: warmingTime}}
	}
	if len(files) == 0 && len(p.Setup) == 0 { // no package manager, so nothing that would use a cache
		return
	}

	b.check(b.session.Warm(ctx, trusted, fmt.Sprint(p.Setup, steps, p.Env, files), func(worktree *probe.Worktree) (bool, error) {
		end := b.facts.request.begin("warm the build cache")
		defer end("done")
		for _, step := range p.Setup {
			command := stepJob(step, purposeSetup).Command
			command.Env = p.Env
			if result, err := worktree.Run(ctx, command); err != nil || (result.ExitCode != 0 && step.Paths == nil) {
				return false, err
			}
		}
		deadline := time.Now().Add(warmingTime)
		for _, step := range steps {
			if left := time.Until(deadline); left > 0 && step.Run != "" && !step.UserFacing {
				command := probe.Command{Line: step.Run, Dir: step.Dir, Env: p.Env, Timeout: min(step.Timeout, left)}
				if _, err := worktree.Run(ctx, command); err != nil {
					return false, err
				}
			}
		}
		return true, nil
	}))
}
