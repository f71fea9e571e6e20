package rules

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lists"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/record"
)

// assessment is what is found of one criterion, or of one of its parts.
type assessment struct {
	status   record.Status
	evidence string
	weak     bool   // it is met, on evidence that a person should know is thin
	problem  string // why wavegate couldn't tell
	// explained means that another finding, or a problem, already says why it isn't met.
	explained bool
	// advice says what is missing, if it isn't met. Doing just what it says mustn't meet it without the work.
	advice string
	// guessed means that it blocks nothing only because of a guess at its kind.
	guessed bool

	command string // the run that it rests on, if any
	by      evidence.Chooser
	tied    []tie // the witnesses that are about it, the best first
	failure *probe.Failure
	output  string
	path    string // of the text that it rests on, if any
	line    int

	attested    bool
	judgesProbe *evidence.JudgesProbe // nil unless the judge's probe settled it
	doubted     bool                  // the judge lowered it

	// parts holds the assessment of each of the criterion's parts, unless one probe settles them all.
	parts []assessment
	part  kinds.Part // in those
}

func assessedAs(status record.Status, format string, args ...any) assessment {
	return assessment{status: status, evidence: fmt.Sprintf(format, args...)}
}

func met(format string, args ...any) assessment { return assessedAs(record.Met, format, args...) }
func partial(format string, args ...any) assessment {
	return assessedAs(record.Partial, format, args...)
}
func notMet(format string, args ...any) assessment { return assessedAs(record.NotMet, format, args...) }

func (a assessment) advising(format string, args ...any) assessment {
	a.advice = fmt.Sprintf(format, args...)
	return a
}

// weakened marks what is met as thin, and adds the reason to its evidence.
func (a assessment) weakened(format string, args ...any) assessment {
	a.weak, a.evidence = true, a.evidence+" "+fmt.Sprintf(format, args...)
	return a
}

func (a assessment) at(path string, line int) assessment {
	a.path, a.line = path, line
	return a
}

// isUnproven reports whether the criterion lacks evidence, for a reason that nothing else reports.
func (a assessment) isUnproven() bool {
	return a.status == record.Partial && a.problem == "" && !a.explained
}

// assess says what the evidence shows of a criterion, before the judge or a maintainer has a say.
func assess(e *evidence.Evidence, c evidence.ChosenProbe) assessment {
	switch {
	case c.Deferred != "":
		return assessedAs(record.Deferred, "Not checked: %s.", c.Deferred)
	case e.Results == nil:
		return assessment{status: record.Partial, evidence: "Not checked: the review stopped before its commands ran.", explained: true}
	case c.By == evidence.ByIssue:
		a := assessNamedProbe(e, c)
		if a.status == record.Met && c.Has(kinds.Behaviour) {
			a = heldToAnswer(e, a, c.Criterion.Text, e.Results.Probes[c.Key()].Witnesses)
		}
		return a
	}
	return combine(lists.Map(c.Parts, func(part kinds.Part) assessment {
		a := assessPart(e, c, part)
		a.part = part
		return a
	}))
}

// assessPart finds the evidence that fits a part's kind. No other kind's can stand in for it.
func assessPart(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	switch part.Kind {
	case kinds.Preserved:
		return assessPreserved(e, c, part)
	case kinds.Command:
		return assessCommand(e, c, part)
	case kinds.Tests:
		return assessNewTests(e, c, part)
	case kinds.Docs:
		return assessDocs(e, c, part)
	case kinds.Structure:
		return assessStructure(e, part)
	case kinds.Constraint:
		return assessConstraint(e, part)
	case kinds.Manual:
		a := assessedAs(record.Deferred, "Not checked: only a person can.")
		a.guessed = !part.Marked
		return a
	case kinds.Behaviour:
	}
	return assessBehaviour(e, c, part)
}

// combine makes one assessment of those of a criterion's parts. The worst of them decides.
func combine(parts []assessment) assessment {
	rank := func(a assessment) int {
		worstFirst := []bool{a.status == record.NotMet, a.problem != "", a.isUnproven(), a.status == record.Partial, a.status == record.Deferred, a.weak, true}
		return slices.Index(worstFirst, true)
	}
	all := slices.MinFunc(parts, func(a, b assessment) int { return rank(a) - rank(b) })
	all.parts = parts
	if len(parts) == 1 {
		return all
	}
	var found, advice []string
	for _, a := range parts {
		found, advice = append(found, fmt.Sprintf("(%s) %s", a.part.Kind, a.evidence)), append(advice, a.advice)
		all.guessed = all.guessed || a.guessed
		if all.by == "" && a.by != "" {
			all.command, all.by, all.tied, all.judgesProbe = a.command, a.by, a.tied, a.judgesProbe
		}
	}
	all.evidence, all.advice = strings.Join(lists.Unique(found), " "), strings.TrimSpace(strings.Join(lists.Unique(advice), " "))
	return all
}

// showsSomething reports whether the criterion, or a part of it, is met on more than a guess.
func (a assessment) showsSomething() bool {
	return (a.status == record.Met && !a.guessed) || slices.ContainsFunc(a.parts, func(part assessment) bool {
		return part.status == record.Met && !part.guessed
	})
}
