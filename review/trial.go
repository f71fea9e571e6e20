package review

import (
	"context"
	"time"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/execute"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/rules"
	"wavegate/review/internal/trial"
)

type (
	// Trial is how a policy's commands did at the tip of the default branch.
	Trial = trial.Trial
	// TrialCommand is the run of one of them.
	TrialCommand = trial.Command
	// TrialNeed is something that those commands lack, and what supplies it.
	TrialNeed = trial.Need
)

// Try runs the policy's setup and verify commands at the tip of the default branch, as a review would.
// A command that fails is no error. Progress may be nil.
func (p *Project) Try(ctx context.Context, start Runner, progress func(Activity)) (Trial, error) {
	if p.policyErr != nil {
		return Trial{}, p.policyErr
	}
	known := evidence.Evidence{
		Subject: evidence.Subject{Row: "trial", Iteration: 1, MergeGroup: true},
		Policy:  rules.WithoutSpareFallbacks(p.policy, nil), Location: evidence.Location{Base: p.origin.DefaultBranch(), Anchor: p.defaultTip},
	}
	if len(rules.SelectChecks(&known)) == 0 {
		return trial.Read(p.policy, nil), nil
	}
	runner, err := start(ctx)
	if err != nil {
		return Trial{}, err
	}
	options := execute.Options{Runner: runner, Repo: p.repo, DefaultTip: p.defaultTip, Started: time.Now(), Progress: progress}
	checks, err := execute.VerifyMerge(ctx, known, options, p.defaultTip, func(c evidence.Check) bool { return c.Head.Last().BrokenSetup != "" })
	if err != nil {
		return Trial{}, err
	}
	tried := trial.Read(p.policy, checks)
	tried.Branch, tried.Commit, tried.Sandbox = p.origin.DefaultBranch(), p.defaultTip, runner.String()
	return tried, nil
}

// Gaps says what the policy leaves unchecked, without running it. Drafted is what init would write today,
// and is ignored if it is no policy.
func (p *Project) Gaps(drafted File) []TrialNeed {
	parsed, _ := policy.Parse(drafted)
	return trial.Gaps(p.policy, parsed)
}
