package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rowid"
)

// ChooseProbes finds each criterion's probe: the issue's, or else that of the newest Proves: line.
func ChooseProbes(e *evidence.Evidence) (probes evidence.Probes) {
	probes.Proofs = map[string]string{}
	for i, criterion := range e.Task.Contract.Criteria {
		probes.Chosen = append(probes.Chosen, chosenByIssue(e, criterion, e.Task.Issues[e.Task.IssueOf[i]]))
	}
	rereadInContext(e, probes.Chosen)
	for _, commit := range e.Change.Commits {
		for _, line := range slices.Backward(provesLines(e, commit.Message)) {
			if line.number >= 1 && line.number <= len(probes.Chosen) {
				applyProves(e, &probes, commit, line)
			} else if len(e.Task.Issues) > 0 {
				probes.Notes = append(probes.Notes,
					fmt.Sprintf("Commit %s proves criterion %d, which the issue doesn't have.", commit.ID.Short(), line.number))
			}
		}
	}
	for i := range probes.Chosen {
		if c := &probes.Chosen[i]; e.Task.ByAuthor && c.Criterion.Probe != "" && c.Commit == "" {
			c.Commit = "the description"
			takeBranchsProbe(e, &probes, i, c.Criterion.Probe, "The description", "the description's probe")
		}
	}
	return probes
}

func chosenByIssue(e *evidence.Evidence, criterion contract.Criterion, issue evidence.Issue) evidence.ChosenProbe {
	c := evidence.ChosenProbe{Criterion: criterion, Parts: contract.PartsOf(criterion), Untrusted: issue.Untrusted}
	withheld := lists.Filter(criterion.Needs(), func(name string) bool { return !slices.Contains(e.Subject.Capabilities, name) })
	switch {
	case criterion.Gate() != "":
		c.Deferred = "the issue marks it " + criterion.Gate()
	case len(withheld) > 0:
		c.Deferred = "it needs " + strings.Join(withheld, " and ") + ", which this wavegate isn't granted"
	case criterion.Probe != "" && e.Task.ByAuthor: // it counts as a Proves: line
	case criterion.Probe != "" && issue.Untrusted:
		c.Refused = "the issue's probe wasn't run, because its author has no write access"
	case criterion.Probe != "":
		// Only the issue's probe can get the network. The branch's own choice never does.
		command := probe.Command{Line: criterion.Probe, Timeout: e.Policy.ProbeTimeout, Online: slices.Contains(criterion.Needs(), "network")}
		c.Job, c.By = &evidence.Job{Command: command, Shown: criterion.Probe, Purpose: purposeProbe}, evidence.ByIssue
	}
	return c
}

const purposeProbe = "probe"

// applyProves gives a line's criterion that line's probe, unless the issue or a newer line has had its say.
func applyProves(e *evidence.Evidence, probes *evidence.Probes, commit gitops.Commit, line provesLine) {
	c := &probes.Chosen[line.number-1]
	key, meant := record.Digest(fmt.Sprint(line.number, commit.Message))[:16], c.Criterion.Text
	if previous := e.Subject.Previous; previous != nil {
		meant = cmp.Or(previous.Proofs[key], meant)
	}
	probes.Proofs[key] = meant
	if c.Deferred != "" || c.Job != nil || c.Commit != "" {
		return
	}
	if wasRenumbered(e, meant, c.Criterion.Text) {
		c.Refused = fmt.Sprintf("the Proves: line in %s is from before the criteria were renumbered", commit.ID.Short())
		return
	}
	c.Commit = commit.ID.Short()
	takeBranchsProbe(e, probes, line.number-1, line.command, "Commit "+c.Commit, "the Proves: line in "+c.Commit)
}

// takeBranchsProbe gives a criterion a probe that the branch's author chose, if a test can prove it and the
// policy allows the command. Place and name say where the probe stands, and what it is called.
func takeBranchsProbe(e *evidence.Evidence, probes *evidence.Probes, index int, line, place, name string) {
	c := &probes.Chosen[index]
	if !c.Has(kinds.Behaviour, kinds.Preserved, kinds.Tests) {
		probes.Notes = append(probes.Notes, fmt.Sprintf("%s names a test for criterion %d, which is of the kind %s, so no test can prove it.",
			place, index+1, kinds.Of(c.Parts)))
		return
	}
	command, err := e.Policy.ReadCommand(line)
	if err != nil {
		c.Refused = fmt.Sprintf("%s wasn't run: %v", name, err)
		return
	}
	c.Job, c.By, c.Refused = &evidence.Job{Command: command, Shown: line, Purpose: purposeProbe}, evidence.ByBranch, ""
}

// wasRenumbered reports whether a number that first meant one criterion stands for another now. A
// small edit of the wording makes no other criterion.
func wasRenumbered(e *evidence.Evidence, meant, now string) bool {
	const sameWording = 0.85
	moved := slices.ContainsFunc(e.Task.Contract.Criteria, func(c contract.Criterion) bool { return c.Text == meant })
	return meant != now && (moved || words.Similarity(words.In(meant), words.In(now)) < sameWording)
}

type provesLine struct {
	number  int // counted through the criteria of all the issues
	command string
}

// provesPattern finds the lines anywhere in a message. Git reads trailers from the last paragraph only.
var provesPattern = lazy.Regexp(`(?im)^[ \t*-]*proves:[ \t]*(?:#(\d+)/|#|AC ?)?(\d+(?: ?, ?\d+)*)[:.]?[ \t]+(\S.*?)[ \t\r]*$`)

// provesLines returns a commit message's Proves: lines, but for those that name another issue.
func provesLines(e *evidence.Evidence, message string) (lines []provesLine) {
	total := len(e.Task.IssueOf)
	for _, m := range provesPattern.FindAllStringSubmatch(message, -1) {
		issue, numbers, command := m[1], m[2], strings.Trim(m[3], "`")
		offset, count := 0, total
		if issue != "" {
			offset, count = criteriaOf(e, issue)
		}
		if offset < 0 {
			continue
		}
		for digits := range strings.SplitSeq(numbers, ",") {
			// Past an issue's own criteria, a number would reach into the next issue's.
			if number, _ := strconv.Atoi(strings.TrimSpace(digits)); number <= count || offset+count == total {
				lines = append(lines, provesLine{offset + number, command})
			}
		}
	}
	return lines
}

// criteriaOf returns where the criteria of a numbered issue start, or -1, and how many there are.
// An issue whose number isn't known answers to any.
func criteriaOf(e *evidence.Evidence, number string) (offset, count int) {
	issue := slices.IndexFunc(e.Task.Issues, func(issue evidence.Issue) bool {
		own := cmp.Or(issue.Number, e.Subject.Row)
		return own == number || !rowid.IsIssueNumber(own)
	})
	offset = slices.Index(e.Task.IssueOf, issue)
	if offset >= 0 {
		count, _ = slices.BinarySearch(e.Task.IssueOf[offset:], issue+1)
	}
	return offset, count
}

// PlanProbes returns the probes that have to be run. Criteria that name the same one share it.
func PlanProbes(e *evidence.Evidence) map[evidence.ProbeKey]evidence.ProbeRuns {
	planned := map[evidence.ProbeKey]evidence.ProbeRuns{}
	plan := func(c evidence.ChosenProbe, mustShowChange, mustHaveHeld bool) {
		p, known := planned[c.Key()]
		if !known {
			p = evidence.ProbeRuns{Job: *c.Job, Untrusted: c.By == evidence.ByBranch}
		}
		p.MustShowChange, p.MustHaveHeld = p.MustShowChange || mustShowChange, p.MustHaveHeld || mustHaveHeld
		planned[c.Key()] = p
	}
	for _, c := range e.Probes.Chosen {
		if c.By == evidence.ByIssue {
			plan(c, c.AsksForChange() || mayBeFix(c), !c.AsksForChange())
			continue
		}
		if c.By == evidence.ByBranch {
			plan(c, c.Has(kinds.Behaviour) || mayBeFix(c), c.Has(kinds.Preserved))
		}
		for _, command := range commandProbes(e, c) {
			plan(command, false, true)
		}
	}
	return planned
}
