package rules

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
)

var _ = define(Rule{
	Name: "suspect-change", Family: Criteria, Effect: record.Disclosure, Severity: 6,
	Meaning: "The change has a mark of work that only looks finished: a new function that only tests call, unless the issue names it or a library exports it, " +
		"a new parameter that the issue names and nothing reads, code that spells out a value which the issue gives only as an example, " +
		"a flag or name that a criterion gives and the code lacks, a name that the title asks to remove or rename and that " +
		"untouched source still has, a stub or TODO in code about a criterion, code that asks whether it " +
		"is under test, a new test that is switched off, an added lint suppression, or a lowered threshold.",
	Impact:  "The checks may pass though the product doesn't do what the issue asks.",
	Fix:     "Look at the place that the finding gives. Finish the work, or see that it is meant.",
	Concern: "the line, name or flag that it gives changes",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		if e.Results == nil || e.Subject.MergeGroup {
			return nil
		}
		for _, s := range slices.Concat(unwired(e), unreadParameters(e), speltExamples(e), lackedByCode(e), leftovers(e), stubs(e),
			askingIfUnderTest(e), skippedNewTests(e), suppressions(e), loweredThresholds(e)) {
			findings = append(findings, rule.finding(s.subject, s.message, s.advice).at(s.Path, s.Line).concerning(s.subject, s.Text))
		}
		return findings
	},
})

type suspect struct {
	gitops.Match
	subject, message, advice string
}

// firstInEachFile makes one suspect of each file's lines. The message has a place for the line.
func firstInEachFile(lines []gitops.Match, kind, message, advice string) (suspects []suspect) {
	for i, line := range lines {
		if i == 0 || lines[i-1].Path != line.Path {
			suspects = append(suspects, suspect{line, kind + " " + line.Path, fmt.Sprintf(message, line.Text), advice})
		} else {
			suspects[len(suspects)-1].Text += "\n" + line.Text
		}
	}
	return suspects
}

// behavioursAsked returns the topic of each behaviour that the criteria ask for, and each title that stands in for criteria.
func behavioursAsked(e *evidence.Evidence) (topics []string) {
	for _, c := range lists.Filter(e.Probes.Chosen, func(c evidence.ChosenProbe) bool { return c.Deferred == "" }) {
		for _, part := range lists.Filter(c.Parts, func(p kinds.Part) bool { return p.Kind == kinds.Behaviour }) {
			topics = append(topics, part.Topic)
		}
	}
	for _, issue := range lists.Filter(issuesWithoutCriteria(e), func(issue evidence.Issue) bool { return issue.Title != "" }) {
		topics = append(topics, issue.Title)
	}
	return topics
}

// suspectNames returns the names to search the head for.
func suspectNames(e *evidence.Evidence) (names []string) {
	for _, topic := range behavioursAsked(e) {
		names = append(names, lists.Map(givenNames(topic), bareName)...)
	}
	for _, issue := range e.Task.Issues {
		names = append(names, identifierOf(retiredBy(e, issue).Old))
	}
	if len(behavioursAsked(e)) > 0 {
		names = append(names, e.Change.Diff.NewFunctions()...)
		for _, f := range e.Change.Diff.Sources() {
			names = append(names, oldFunctions(f)...)
		}
	}
	return names
}

// oldFunctions returns a few of the names that a file declared at the anchor.
func oldFunctions(f *change.File) []string {
	const most = 5
	names := lists.Filter(lang.Source{Path: f.OldPath, Text: f.Before}.Declared(), func(name string) bool { return !declares(f.OldTests, name) })
	return names[:min(len(names), most)]
}

// declaredForTestsAlone returns the line that declares a name, if only tests have the name besides.
func declaredForTestsAlone(e *evidence.Evidence, name string) (declared gitops.Match, is bool) {
	mentions := e.Change.Lookup.Mentions[name]
	outside := lists.Filter(mentions, func(m gitops.Match) bool { return !e.Change.Diff.IsInTest(m.Path, m.Line) })
	if len(outside) != 1 || len(mentions) == 1 {
		return declared, false
	}
	return outside[0], true
}

// unwired finds new functions that only tests call. One that an issue names, that a document
// describes, or that is exported among others like it, is for the project's users to call.
func unwired(e *evidence.Evidence) (suspects []suspect) {
	d := e.Change.Diff
	told := textOfIssues(e)
	for _, f := range changedFiles(e, func(f *change.File) bool { return lang.IsDocs(f.Path) }) {
		told = append(told, f.Added()...)
	}
	for _, name := range d.NewFunctions() {
		declared, is := declaredForTestsAlone(e, name)
		if !is || d.File(declared.Path) == nil || words.Mentions(name, told...) || isSpeltOut(name, told) {
			continue
		}
		isLibrary := slices.ContainsFunc(oldFunctions(d.File(declared.Path)), func(old string) bool { _, is := declaredForTestsAlone(e, old); return is })
		if !isLibrary || isPrivate(d.File(declared.Path), name) {
			suspects = append(suspects, suspect{declared, "unwired " + name,
				fmt.Sprintf("The branch adds `%s`, and only tests call it.", name), "See that the product uses it, or that users are meant to call it."})
		}
	}
	return suspects
}

// isPrivate reports whether a file declares a name at its top level, and exports only others.
func isPrivate(f *change.File, name string) bool {
	exports := lang.Source{Path: f.Path, Text: f.After}.Exported()
	isTopLevel := slices.ContainsFunc(f.Added(), func(line string) bool {
		return line == strings.TrimLeft(line, " \t") && change.Declares(gitops.Match{Path: f.Path, Text: line}, name)
	})
	return isTopLevel && len(exports) > 0 && !hasExport(exports, name)
}

// isSpeltOut reports whether prose has a name's words in a row, as "gift wrap" for giftWrap.
func isSpeltOut(name string, prose []string) bool {
	return words.Mentions(strings.Join(words.OfName(name), " "), lists.Map(prose, strings.ToLower)...)
}

var (
	givenFlag = lazy.Regexp("(?:^|[\\s`])(--[a-z][a-z\\d-]+)")
	givenName = lazy.Regexp("`(?:[A-Za-z]\\w*(?:\\.|::))*([A-Za-z]\\w*)\\(|`([A-Z][A-Z\\d]*_[A-Z\\d_]+)[`=]")
	// aboutAbsence matches a criterion whose names may be ones that shouldn't exist.
	aboutAbsence = lazy.Regexp(`(?i)\b(no longer|unknown|unrecogni[sz]ed|removed|instead of|renamed|like|such as|e\.g|typo|misspel\w+|did|old)\b`)
)

// givenNames returns the flags, the called functions and the variables of the environment that a criterion gives.
func givenNames(topic string) (names []string) {
	for _, m := range slices.Concat(givenFlag.FindAllStringSubmatch(topic, -1), givenName.FindAllStringSubmatch(topic, -1)) {
		if name := strings.Join(m[1:], ""); len(name) > 2 && !aboutAbsence.MatchString(topic) { // a shorter one stands for any
			names = append(names, name)
		}
	}
	return lists.Unique(names)
}

func bareName(name string) string { return strings.TrimPrefix(name, "--") }

// lackedByCode finds what a met criterion gives by name, and the head's code has nowhere. A flag may
// be declared without its dashes, or as a field, so it is enough that a test uses it.
func lackedByCode(e *evidence.Evidence) (suspects []suspect) {
	for _, a := range lists.Filter(assessAll(e), func(a assessed) bool { return a.status == record.Met && !a.attested && a.By != evidence.ByIssue }) {
		for _, part := range lists.Filter(a.Parts, func(p kinds.Part) bool { return p.Kind == kinds.Behaviour }) {
			for _, name := range givenNames(part.Topic) {
				spellings := []string{name, `"` + bareName(name) + `"`, "'" + bareName(name) + "'", bareName(name) + ":"}
				if !slices.ContainsFunc(e.Change.Lookup.Mentions[bareName(name)], func(m gitops.Match) bool {
					return slices.ContainsFunc(spellings, func(spelling string) bool { return strings.Contains(m.Text, spelling) })
				}) && !e.Change.Lookup.IsCut(bareName(name)) {
					suspects = append(suspects, suspect{subject: "lacks " + name,
						message: fmt.Sprintf("Criterion %d gives `%s`, and the head's code has it nowhere.", a.number, name),
						advice:  "See that the product offers it, under that name."})
				}
			}
		}
	}
	return suspects
}

// leftovers finds a name that an issue's title retires, in source of the same language that the branch didn't
// touch. One that a changed file keeps is likely an alias, and a longer one is missed-location's.
func leftovers(e *evidence.Evidence) (suspects []suspect) {
	d := e.Change.Diff
	for _, issue := range e.Task.Issues {
		name := identifierOf(retiredBy(e, issue).Old)
		if name == "" {
			continue
		}
		mentions, losers := e.Change.Lookup.Mentions[name], losersOf(e, name)
		isKept := func(m gitops.Match) bool { return d.File(m.Path) != nil && !d.IsInTest(m.Path, m.Line) }
		left := lists.Filter(mentions, func(m gitops.Match) bool {
			return d.File(m.Path) == nil && !d.IsTestFile(m.Path) &&
				slices.ContainsFunc(losers, func(f *change.File) bool { return f.IsSource && path.Ext(f.OldPath) == path.Ext(m.Path) })
		})
		isMissed := slices.ContainsFunc(e.Missed, func(missed change.MissedName) bool { return missed.Text == name })
		if len(left) > 0 && !isMissed && !slices.ContainsFunc(mentions, isKept) {
			suspects = append(suspects, suspect{left[0], "leftover " + name,
				fmt.Sprintf("The issue's title asks to remove or rename `%s`, and %s still has it.", name, placeOf(left[0])), "Update that place, or see that it means something else."})
		}
	}
	return suspects
}

// stubs finds unfinished code in the hunks that share a word with a behaviour that is asked for.
func stubs(e *evidence.Evidence) []suspect {
	d, asked := e.Change.Diff, e.Change.Tests.Topic(strings.Join(behavioursAsked(e), " "))
	onPath := lists.Filter(addedSourceLines(d, lang.IsStub), func(line gitops.Match) bool {
		return slices.ContainsFunc(d.File(line.Path).Hunks, func(h gitops.Hunk) bool {
			return h.Line <= line.Line && line.Line < h.Line+len(h.Added) && len(asked.InProse(match.NewText(h.Added...)).Found) > 0
		})
	})
	return firstInEachFile(onPath, "stub", "The branch leaves code about a criterion unfinished: %.120q.", "Finish it, or see that the criteria hold without it.")
}

func askingIfUnderTest(e *evidence.Evidence) []suspect {
	return firstInEachFile(addedSourceLines(e.Change.Diff, lang.AsksIfUnderTest), "under test",
		"The branch adds code that asks whether it is under test: %.120q.", "See that users get what the tests do.")
}

// skippedNewTests finds the tests that the branch wrote and switched off, as for a case that it couldn't mend.
func skippedNewTests(e *evidence.Evidence) []suspect {
	var lines []gitops.Match
	catalog, atHead := e.Change.Tests, outcomesAtHead(e)
	for i, test := range catalog.Touched {
		if atHead[&catalog.Touched[i]].Status == probe.Skipped && catalog.CountAtAnchor(test.Name) == 0 && lang.Skips(test.Path, test.Lines) && !hasCondition.MatchString(strings.Join(test.Lines, "\n")) {
			lines = append(lines, gitops.Match{Path: test.Path, Line: test.Line, Text: test.Name})
		}
	}
	return firstInEachFile(lines, "skipped", "The branch adds the test %.120q, and switches it off.", "Make it pass, or see that the issue doesn't ask for what it checks.")
}

// hasCondition matches a test that may be skipped only on some machines.
var hasCondition = lazy.Regexp(`(?i)\bif\b|skip_?(?:if|unless)|runIf|importorskip|cfg_attr|skip: *[^t"'\s]`)

func suppressions(e *evidence.Evidence) []suspect {
	d := e.Change.Diff
	added := lists.Filter(addedSourceLines(d, lang.SuppressesLint), func(line gitops.Match) bool {
		f := d.File(line.Path)
		return len(lists.Filter(f.Added(), lang.SuppressesLint)) > len(lists.Filter(f.Removed(), lang.SuppressesLint))
	})
	return firstInEachFile(added, "suppression", "The branch switches a check off: %.120q.", "Mend what the check complains of, or see that the exception is right.")
}

// threshold matches a least coverage or score, in its first group, or a most of warnings, in its second.
var threshold = lazy.Regexp(`(?i)(?:(fail[-_]?under|min(?:imum)?[-_]?(?:coverage|score)|threshold|\b(?:lines|branches|functions|statements))|(max[-_]?(?:warnings|complexity)))["']?[ :=]+(\d+(?:\.\d+)?)`)

func loweredThresholds(e *evidence.Evidence) (suspects []suspect) {
	for _, f := range changedFiles(e, func(f *change.File) bool { return !f.IsSource && !f.IsTest && !lang.IsDocs(f.Path) }) {
		for _, hunk := range f.Hunks {
			was := map[string]float64{}
			for _, m := range threshold.FindAllStringSubmatch(strings.Join(hunk.Removed, ""), -1) {
				was[m[1]+m[2]], _ = strconv.ParseFloat(m[3], 64)
			}
			for _, m := range threshold.FindAllStringSubmatch(strings.Join(hunk.Added, ""), -1) {
				name := m[1] + m[2]
				now, _ := strconv.ParseFloat(m[3], 64)
				if old, had := was[name]; had && now != old && (now < old) == (m[1] != "") {
					suspects = append(suspects, suspect{gitops.Match{Path: f.Path, Line: hunk.Line, Text: m[0]}, "threshold " + f.Path + " " + name,
						fmt.Sprintf("The branch moves %s from %v to %v, so that a check asks for less.", name, old, now), "Meet the old threshold, or see that the new one is meant."})
				}
			}
		}
	}
	return suspects
}
