package rules

import (
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
)

// This file covers a behaviour whose words suggest that another kind is meant.

// assessOtherwise finds the evidence for the second reading of a part. What that meets rests on a guess,
// and what it contradicts is only unproven.
func assessOtherwise(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	c.Job = nil
	a := combine(lists.Map(part.Otherwise, func(other kinds.Part) assessment {
		a := assessPart(e, c, other)
		a.part = other
		return a
	}))
	// The evidence of a constraint, and of what stays, is that nothing was done.
	a.guessed = !slices.ContainsFunc(a.parts, func(p assessment) bool {
		return p.status == record.Met && p.part.Kind != kinds.Constraint && p.part.Kind != kinds.Preserved
	})
	a.parts = nil
	switch kind := guessedKind(part); a.status {
	case record.Met:
		return a.weakened("No witness is about it, and wavegate only guessed that it is of the kind %s.", kind)
	case record.Deferred:
		return a
	case record.NotMet, record.Partial:
	}
	a.status, a.guessed = record.Partial, false
	a.evidence = "No witness is about it, and it reads as of the kind " + string(guessedKind(part)) + ". " + a.evidence
	return a
}

func withOtherReadings(parts []kinds.Part) []kinds.Part {
	return slices.Concat(parts, slices.Concat(lists.Map(parts, func(p kinds.Part) []kinds.Part { return p.Otherwise })...))
}

func guessedKind(part kinds.Part) kinds.Kind { return part.Otherwise[len(part.Otherwise)-1].Kind }

func noTestShows(p kinds.Part) bool {
	return p.Kind == kinds.Docs || p.Kind == kinds.Constraint || p.Form == kinds.Unexported || p.Form == kinds.OldNameGone
}

// withOtherReading tells a person if a witness meets a part that may ask for a document, or forbid something, and the diff says no.
func withOtherReading(e *evidence.Evidence, c evidence.ChosenProbe, a assessment, part kinds.Part) assessment {
	for _, other := range lists.Filter(part.Otherwise, noTestShows) {
		if read := assessPart(e, c, other); a.status == record.Met && read.status != record.Met {
			return a.weakened("But it may be of the kind %s, which no test shows. %s", other.Kind, read.evidence)
		}
	}
	return a
}

// assessFileSays covers "`package.json` declares `engines.node`", by the lines that the branch adds there.
func assessFileSays(e *evidence.Evidence, part kinds.Part) assessment {
	topic, place := e.Change.Tests.Topic(part.Topic), strings.Join(part.Names, " or ")
	for _, f := range changedFiles(e, func(f *change.File) bool { return !f.IsTest && isAmong(part.Names, f.Path) }) {
		if topic.InProse(match.NewText(f.Added()...)).IsAbout() {
			var passages []passage
			for _, hunk := range f.Hunks {
				passages = append(passages, passage{path: f.Path, line: hunk.Line, lines: hunk.Added})
			}
			return cite(passages, topic)
		}
	}
	return partial("The branch adds nothing about it to %s.", place).advising("Do what the criterion asks in %s.", place)
}

// assessUnexported covers "`strip` is no longer exported", by the exports of the changed source.
func assessUnexported(e *evidence.Evidence, name string) assessment {
	exports := func(path, text string) bool {
		return hasExport(lang.Source{Path: path, Text: text}.Exported(), identifierOf(name))
	}
	advice, sources := "Stop exporting `"+name+"`.", changedFiles(e, func(f *change.File) bool { return f.IsSource })
	if at := slices.IndexFunc(sources, func(f *change.File) bool { return exports(f.Path, f.After) }); at >= 0 {
		return notMet("%s exports `%s`.", sources[at].Path, name).advising("%s", advice)
	} else if at := slices.IndexFunc(sources, func(f *change.File) bool { return exports(f.OldPath, f.Before) }); at >= 0 {
		return met("%s exported `%s`, and no changed file does now.", sources[at].OldPath, name)
	}
	return partial("No file that the branch changes exported `%s`.", name).advising("%s", advice)
}

// assessOldNameGone covers "Nothing uses the old name". That doesn't say which, so any that the branch removed counts.
func assessOldNameGone(e *evidence.Evidence, part kinds.Part) assessment {
	diff := e.Change.Diff
	if !diff.Has(func(f *change.File) bool {
		return f.IsSource && f.Old.Exists() && (!diff.Tree[f.OldPath].Exists() || diff.NamesVanished(f.Removed()...))
	}) {
		return partial("The branch removes no name and no source file.").advising("Remove the old name, and update all that uses it.")
	} else if len(e.Missed) == 0 {
		return assessArrangement(e, part)
	}
	name, place := e.Missed[0].Text, e.Missed[0].Places[0]
	return partial("%q still stands at %s.", name, placeOf(place)).advising("Update all that uses the old name.").at(place.Path, place.Line)
}

// assessArrangement covers "Both sides use one helper". wavegate can only see that the branch worked on what it names.
func assessArrangement(e *evidence.Evidence, part kinds.Part) assessment {
	const advice = "Arrange the code as the criterion asks."
	diff := e.Change.Diff
	if !diff.Has(func(f *change.File) bool { return f.IsSource && !f.ChangesOnlyTests() }) {
		return partial("The branch changes no source.").advising(advice)
	}
	for _, name := range part.Names {
		if !diff.Has(func(f *change.File) bool {
			if kinds.IsPath(name) {
				return isFileNamed(name, f.Path) || isFileNamed(name, f.OldPath)
			}
			return f.IsSource && words.Mentions(identifierOf(name), f.Before, f.After)
		}) {
			return partial("No source that the branch changes has `%s`.", name).advising(advice)
		}
	}
	return assessedAs(record.Deferred, "Not checked: it seems to say how the code is arranged, which only a person can check.")
}
