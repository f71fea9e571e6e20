// Package trial reads a run of a policy on the default branch: what passed, and what the policy or the
// machine lacks.
package trial

import (
	"slices"

	"wavegate/gitops"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/rules"
)

// Package review exports the types of this file, so their exported fields are public.

// Trial is how a policy's commands did at the tip of the default branch.
type Trial struct {
	Branch  string     `json:"branch,omitempty"`
	Commit  gitops.OID `json:"commit,omitempty"`
	Sandbox string     `json:"sandbox,omitempty"`
	// These are the sums of the verify commands. Setup isn't counted.
	Passed     int   `json:"passed"`
	Failed     int   `json:"failed"`
	Skipped    int   `json:"skipped"`
	DurationMs int64 `json:"durationMs"`

	Commands []Command `json:"commands"`
	// Needs is empty if the policy works as it is.
	Needs []Need `json:"needs"`
}

// Command is the run of one verify command.
type Command struct {
	Name       string `json:"name"`
	OK         bool   `json:"ok"`
	Result     string `json:"result"`
	DurationMs int64  `json:"durationMs"`
}

// Need is something that the commands lack.
type Need struct {
	// Commands names those that lack it.
	Commands []string `json:"commands,omitempty"`
	Problem  string   `json:"problem"`
	// Key is the policy's key, or the machine's setting, that supplies it. It is empty if none does.
	Key    string `json:"key,omitempty"`
	Mend   string `json:"mend,omitempty"`
	Output string `json:"output,omitempty"`
}

// Read sums up the checks of a policy, each of which has at most one run, as its Head.
func Read(p *policy.Policy, checks []evidence.Check) Trial {
	t := Trial{Commands: []Command{}, Needs: []Need{}}
	uncounted := false // a command passed that may have run tests, and named none
	for _, c := range checks {
		if !c.Head.Ran() {
			continue
		}
		run := c.Head.Last()
		if run.BrokenSetup != "" {
			t.lacks(run.BrokenSetup, needOf(run))
			return t
		}
		t.Passed, t.Failed, t.Skipped = t.Passed+run.Passed, t.Failed+run.Failed, t.Skipped+run.Skipped
		t.DurationMs += run.Duration.Milliseconds()
		t.Commands = append(t.Commands, Command{c.Step.Name, run.OK(), run.String(), run.Duration.Milliseconds()})
		if !run.OK() {
			t.lacks(c.Step.Name, needOf(run))
		}
		uncounted = uncounted || (run.OK() && rules.RunsTests(p, c) && !c.LacksTests())
	}
	switch {
	case t.Passed > 0 || len(t.Needs) > 0:
	case uncounted:
		t.Needs = append(t.Needs, readableResults)
	default:
		t.Needs = append(t.Needs, anyTests)
	}
	return t
}

// lacks notes a command's need. Commands that lack the same share one, with the output of the first.
func (t *Trial) lacks(command string, need Need) {
	at := slices.IndexFunc(t.Needs, func(known Need) bool { return known.Problem == need.Problem })
	if at < 0 {
		at, t.Needs = len(t.Needs), append(t.Needs, need)
	}
	t.Needs[at].Commands = append(t.Needs[at].Commands, command)
}
