package review

import (
	"context"
	"slices"

	"wavegate/internal/lazy"
	"wavegate/probe"
	"wavegate/review/internal/policy"
)

// check is one verify command, and its runs at each tree.
type check struct {
	step    policy.Step
	skipped string // why it wasn't run

	head   attempts
	anchor attempts // only where the head's result calls for a comparison

	restored, revived      attempts
	canary, restoredCanary attempts
}

const skippedAfterFailure = "an earlier command failed"

// selectChecks orders the verify commands, and marks those that this change doesn't call for.
func selectChecks(f *facts) []*check {
	var first, rest []*check
	for _, step := range f.policy.Verify {
		if c := (&check{step: step, skipped: f.whySkip(step)}); step.Check != "" {
			continue
		} else if step.First {
			first = append(first, c)
		} else {
			rest = append(rest, c)
		}
	}
	return append(first, rest...)
}

// whySkip says why this change doesn't call for a verify entry. It is empty if it does.
func (f *facts) whySkip(step policy.Step) string {
	switch {
	case f.risk.High || f.request.MergeGroup:
	case step.UserFacing:
		return "only for changes of high risk"
	case !f.callsFor(step):
		return "none of its paths changed"
	}
	return ""
}

// callsFor reports whether the change touches a step's paths, or is such that every step runs.
func (f *facts) callsFor(step policy.Step) bool {
	return step.Paths == nil || f.risk.High || f.request.MergeGroup || slices.ContainsFunc(f.diff.paths(), step.Paths.Match)
}

// verify runs the checks in order in one worktree, since a later one may use what an earlier one built.
func (b *bench) verify(ctx context.Context, checks []*check) {
	if !slices.ContainsFunc(checks, func(c *check) bool { return c.skipped == "" }) {
		return
	}
	b.at(ctx, b.trees.head, func(s *station) {
		gated, broken := false, false
		for _, c := range checks {
			if c.skipped == "" && (broken || (gated && !c.step.First)) {
				c.skipped = skippedAfterFailure
			}
			if c.skipped != "" {
				continue
			}
			if c.head = s.try(ctx, c.job()); c.head.failed() || c.lacksTests() {
				c.anchor = b.atAnchor(ctx, b.trees.anchor, builders(checks, c), c.job(), func(s *station) attempts { return attempts{s.run(ctx, c.job())} })
			}
			broken = s.broken != nil
			// A failure that a maintainer has waived blocks nothing, so it skips nothing.
			findings, _ := c.findings(b.facts.diff)
			gated = gated || (c.step.First && slices.ContainsFunc(b.facts.decided(findings), func(f Finding) bool { return f.Blocking }))
		}
	})
}

func (c *check) job() job { return stepJob(c.step, "verify "+c.step.Name) }

func (c *check) isLinter(p *policy.Policy) bool {
	return lintWord.MatchString(c.step.Name+" "+c.step.Run) && !p.RunsTests(c.step) && (len(c.head) == 0 || !c.head.last().Readable)
}

// lacksTests reports whether the head passed without running a test, though it is a test command.
func (c *check) lacksTests() bool {
	head := c.head.last()
	return head.OK() && head.Passed == 0 && (head.Readable || c.step.HasResults)
}

var producing = lazy.Regexp(`(?i)\b(build|compile|generate|gen|configure|cmake)\b`)

// builders returns the checks before c that may build what it needs.
func builders(checks []*check, c *check) (jobs []job) {
	for _, earlier := range checks[:slices.Index(checks, c)] {
		if earlier.skipped == "" && (earlier.step.First || producing.MatchString(earlier.step.Name+" "+earlier.step.Run)) {
			jobs = append(jobs, earlier.job())
		}
	}
	return jobs
}

// replay lends use a station at another tree, after the builders of c.
func (b *bench) replay(ctx context.Context, t tree, checks []*check, c *check, use func(*station)) {
	b.at(ctx, t, func(s *station) {
		for _, earlier := range builders(checks, c) {
			s.run(ctx, earlier)
		}
		use(s)
	})
}

// restoreTests runs the anchor's tests, through the anchor's runner, against the branch's code.
// Where the runner changed, it also sees whether the new one notices tests that are plainly broken.
func (b *bench) restoreTests(ctx context.Context, checks []*check) {
	if b.trees.restored == (tree{}) {
		return
	}
	for _, c := range checks {
		if c.skipped != "" || c.head.last().brokenSetup != "" || c.head.last().MissingTool != "" {
			continue
		}
		runsTests := b.facts.policy.RunsTests(c.step) || c.head.last().Readable
		if c.isLinter(b.facts.policy) && !b.facts.diff.changesRunner() {
			continue
		}
		b.replay(ctx, b.trees.restored, checks, c, func(s *station) { c.restored = s.try(ctx, c.job()) })
		if b.trees.revived != (tree{}) && runsTests && slices.ContainsFunc(c.restored.failures(), func(f probe.Failure) bool { return f.Unbuilt }) {
			b.replay(ctx, b.trees.revived, checks, c, func(s *station) { c.revived = s.try(ctx, c.job()) })
		}
		if b.trees.canary == (tree{}) || c.head.last().ExitCode != 0 || c.isLinter(b.facts.policy) {
			continue
		}
		j := c.job()
		j.purpose = "canary for " + c.step.Name
		b.replay(ctx, b.trees.canary, checks, c, func(s *station) { c.canary = attempts{s.run(ctx, j)} })
		if c.canary.last().ExitCode == 0 {
			b.replay(ctx, b.trees.restoredCanary, checks, c, func(s *station) { c.restoredCanary = attempts{s.run(ctx, j)} })
		}
	}
}
