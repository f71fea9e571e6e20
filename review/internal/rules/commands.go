package rules

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/shellwords"
)

// assessCommand covers a part that says that a command, or some of the project's checks, pass.
func assessCommand(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	switch part.Form {
	case kinds.ChecksPass, kinds.NoNewComplaint:
		return assessChecks(e, part)
	case kinds.CommandPasses:
		return worstOf(lists.Map(part.Names, func(command string) assessment { return assessOneCommand(e, c, command) }))
	default:
		return unreadable(part)
	}
}

// unreadable covers a part that the issue marks as of a kind, in words that fit none of its forms.
func unreadable(part kinds.Part) assessment {
	return partial("It is marked (%s), but is of no form that wavegate can check.", part.Kind).
		advising("Have a maintainer reword it, give it a probe, or attest it.")
}

// worstOf joins the assessments of the several things that one part speaks of.
func worstOf(all []assessment) assessment {
	worst := combine(all)
	worst.parts, worst.evidence = nil, strings.Join(lists.Map(all, func(a assessment) string { return a.evidence }), " ")
	return worst
}

func assessOneCommand(e *evidence.Evidence, c evidence.ChosenProbe, command string) assessment {
	checks := lists.Filter(e.Results.Checks, func(check evidence.Check) bool { return check.Skipped == "" && runsCommand(check.Step.Run, command) })
	if len(checks) > 0 {
		return assessEach(e, checks, kinds.CommandPasses)
	}
	asProbe := commandProbe(e, command)
	if _, planned := e.Results.Probes[asProbe.Key()]; !planned || !mayRun(e, c, command) {
		return partial("`%s` wasn't run: it is no verify command, and the issue's author has no write access.", command).
			advising("Have a maintainer add it to the policy's verify, or attest it.")
	}
	a := assessNamedProbe(e, asProbe)
	if p := e.Results.Probes[asProbe.Key()]; a.status == record.Met && p.Restored.Failed() && e.Change.Diff.ChangesRunner() {
		return a.weakened("But the branch changed what it runs, and the anchor's version fails.")
	}
	return a
}

// mayRun reports whether a command in a criterion's text has the word of somebody with write access.
func mayRun(e *evidence.Evidence, c evidence.ChosenProbe, command string) bool {
	return !c.Untrusted || slices.ContainsFunc(e.Policy.Verify, func(step policy.Step) bool { return step.Run == command })
}

// commandProbes returns a probe for each command that a criterion names, and that verify won't run.
func commandProbes(e *evidence.Evidence, c evidence.ChosenProbe) (probes []evidence.ChosenProbe) {
	for _, part := range lists.Filter(c.Parts, func(p kinds.Part) bool { return p.Form == kinds.CommandPasses && c.Deferred == "" }) {
		for _, command := range part.Names {
			inVerify := slices.ContainsFunc(SelectChecks(e), func(check evidence.Check) bool { return check.Skipped == "" && runsCommand(check.Step.Run, command) })
			if !inVerify && mayRun(e, c, command) {
				probes = append(probes, commandProbe(e, command))
			}
		}
	}
	return probes
}

func commandProbe(e *evidence.Evidence, command string) evidence.ChosenProbe {
	job := evidence.Job{Command: probe.Command{Line: command, Timeout: e.Policy.ProbeTimeout}, Shown: command, Purpose: purposeProbe}
	return evidence.ChosenProbe{
		Parts: []kinds.Part{{Kind: kinds.Command}}, Job: &job, By: evidence.ByIssue,
	}
}

// respelling matches what changes how a command prints or is started, and not what it checks.
var respelling = lazy.Regexp(` (-q+|-v+|--quiet|--verbose|--silent|-json|-count=1|--offline|--no-fail-fast)\b|^python3? -m |^npx |\brun (?:--silent )?`)

// runsCommand reports whether a verify command is, or has as one of its steps, the given one.
func runsCommand(verify, command string) bool {
	plain := func(line string) string {
		return words.SingleSpaced(respelling.ReplaceAllString(words.SingleSpaced(line), ""))
	}
	return plain(verify) == plain(command) || slices.Contains(lists.Map(strings.Split(verify, "&&"), plain), plain(command))
}

// assessChecks covers words such as "the linter passes", by the verify commands that look meant.
func assessChecks(e *evidence.Evidence, part kinds.Part) assessment {
	wants := func(checks ...string) bool {
		return slices.ContainsFunc(part.Names, func(name string) bool { return slices.Contains(checks, name) })
	}
	ran := lists.Filter(e.Results.Checks, func(c evidence.Check) bool { return c.Head.Ran() })
	linters := lists.Filter(ran, func(c evidence.Check) bool { return IsLinter(e.Policy, c) })
	wantsLinter := wants(kinds.CheckLint, kinds.CheckTypes)
	switch {
	case len(ran) == 0:
		return partial("It rests on verify, and no verify command ran.").advising("Have a maintainer add the command to the policy's verify.")
	case wantsLinter && len(linters) > 0 && !wants(kinds.CheckAll, kinds.CheckTests, kinds.CheckBuild):
		return assessEach(e, linters, part.Form)
	case !wants(kinds.CheckAll, kinds.CheckTests):
		// Tests that ran were built, however they ended.
		ran = lists.Filter(ran, func(c evidence.Check) bool { return c.Head.Last().OK() || c.Head.Last().Passed == 0 })
	}
	a := assessEach(e, ran, part.Form)
	if a.status == record.Met && wantsLinter && len(linters) == 0 && !slices.ContainsFunc(ran, func(c evidence.Check) bool { return !printedResults(c) }) {
		return a.weakened("No verify command looks like a linter.")
	}
	return a
}

func assessEach(e *evidence.Evidence, checks []evidence.Check, form kinds.Form) assessment {
	verb := "passed at the head"
	for _, check := range checks {
		switch state := stateOf(check, e.Change.Diff); {
		case state == Passing:
		case state == PreExisting && form == kinds.NoNewComplaint:
			verb = "has no failure that the anchor lacks"
		case state == PreExisting:
			return partial("It rests on verify, and %q fails, as it does at the anchor: %s.", check.Step.Name, check.Head.Last()).
				advising("Make it pass, on this branch or on its base: %s", shellwords.InDir(check.Step.Dir, check.Step.Run))
		case state == NotRun:
			return assessment{status: record.Partial, evidence: "Not checked: " + string(check.Skipped) + ".", explained: true}
		default:
			return assessFailedCheck(check, state, true)
		}
	}
	if len(checks) == 0 {
		return met("The code was built, since its tests ran.")
	}
	return met("Verify %s (%s).", verb, strings.Join(lists.Map(checks, func(c evidence.Check) string { return c.Step.Name }), ", "))
}
