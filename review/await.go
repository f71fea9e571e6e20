package review

import (
	"context"
	"fmt"

	"wavegate/review/internal/policy"
)

// awaited is a verify entry that names an existing CI check. Its word is taken, and labelled so.
type awaited struct {
	step       policy.Step
	skipped    string
	conclusion string // empty if it didn't conclude in time
}

// awaitChecks comes last, so the other CI has had the review's own time to finish.
func (f *facts) awaitChecks(ctx context.Context) (err error) {
	for _, step := range f.policy.Verify {
		if step.Check == "" {
			continue
		}
		a := awaited{step: step, skipped: f.whySkip(step)}
		switch {
		case a.skipped != "":
		case f.request.AwaitCheck == nil:
			a.skipped = "it is a CI check, which only the App can see"
		case decide(f).Outcome != Approve:
			a.skipped = "the branch is blocked already"
		default:
			end := f.request.begin("wait for the check " + step.Check)
			if a.conclusion, err = f.request.AwaitCheck(ctx, step.Check, step.Timeout); err != nil {
				return err
			}
			end(a.String())
		}
		f.awaited = append(f.awaited, a)
	}
	return nil
}

func (a awaited) String() string {
	switch {
	case a.skipped != "":
		return a.step.Name + ": skipped, " + a.skipped
	case a.conclusion == "":
		return a.step.Name + ": no conclusion (an existing check, not re-run)"
	}
	return a.step.Name + ": " + a.conclusion + " (an existing check, not re-run)"
}

// judge takes only success for a pass: a check that was skipped has checked nothing.
func (a awaited) judge() (findings []Finding, problems []string) {
	switch {
	case a.skipped != "" || a.conclusion == "success":
		return nil, nil
	case a.conclusion == "failure" || a.conclusion == "timed_out":
		return []Finding{found(ruleVerifyFailed, "check "+a.step.Check, fmt.Sprintf("The check %q concluded %s. It was not re-run.", a.step.Check, a.conclusion), "See that check's own log.")}, nil
	case a.conclusion == "":
		return nil, []string{fmt.Sprintf("The check %q didn't conclude within %s.", a.step.Check, a.step.Timeout)}
	}
	return nil, []string{fmt.Sprintf("The check %q concluded %s, which is neither a pass nor a failure.", a.step.Check, a.conclusion)}
}
