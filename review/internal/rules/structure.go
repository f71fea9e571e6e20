package rules

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
)

// WhatToLookUp returns the names to search the head for, and the files to read there, for the criteria.
func WhatToLookUp(e *evidence.Evidence) (names, files []string) {
	const most = 200
	for _, c := range e.Probes.Chosen {
		for _, part := range withOtherReadings(c.Parts) {
			switch {
			case part.Kind == kinds.Structure:
				names = append(names, lists.Map(lists.Filter(part.Names, func(name string) bool { return !kinds.IsPath(name) }), identifierOf)...)
			case part.Kind == kinds.Docs && (part.Topic != "" || part.Form == kinds.DocumentOmits) && len(files) < most:
				files = lists.Unique(append(files, documentsToRead(e, part)...))
			}
		}
	}
	return lists.Unique(lists.Filter(append(names, suspectNames(e)...), func(name string) bool { return name != "" })), files
}

// identifierOf returns the name that source would spell: "due" for "Invoice.due()".
func identifierOf(name string) string {
	name, _, _ = strings.Cut(name, "(")
	if strings.Contains(name, "/") {
		return name
	}
	return name[strings.LastIndexAny(name, ".:#")+1:]
}

// assessStructure covers a part about what the head's tree has.
func assessStructure(e *evidence.Evidence, part kinds.Part) assessment {
	switch part.Form {
	case kinds.Free:
		return unreadable(part)
	case kinds.FileSays:
		return assessFileSays(e, part)
	case kinds.OldNameGone:
		return assessOldNameGone(e, part)
	case kinds.Arranged:
		return assessArrangement(e, part)
	default:
	}
	return worstOf(lists.Map(part.Names, func(name string) assessment {
		isFile := kinds.IsPath(name) || len(filesNamed(e, name)) > 0 && strings.Contains(name, "/") || len(deletedFiles(e, name)) > 0 && strings.Contains(name, "/")
		switch {
		case part.Form == kinds.Unexported:
			return assessUnexported(e, name)
		case part.Form == kinds.Removed && isFile:
			return assessFileRemoved(e, name)
		case part.Form == kinds.Removed:
			return assessNameRemoved(e, name, part.Place)
		case part.Form == kinds.LivesIn && isFile:
			return assessFileMoved(e, name, part.Place)
		case part.Form == kinds.LivesIn:
			return assessLivesIn(e, name, part.Place)
		case isFile:
			return assessFileExists(e, name)
		}
		return assessNameExists(e, name)
	}))
}

// filesNamed returns the head's files that a name stands for, in order. A path with a folder must be whole, but for a leading "src/".
func filesNamed(e *evidence.Evidence, name string) (files []string) {
	for file := range maps.Keys(e.Change.Diff.Tree) {
		if isFileNamed(name, file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

func isFileNamed(name, file string) bool {
	name = strings.TrimPrefix(name, "./")
	return covers(name, file) || covers("src/"+name, file) || (!strings.Contains(strings.TrimSuffix(name, "/"), "/") && isPathNamed(name, file))
}

// isAmong reports whether any of the names stands for the file.
func isAmong(names []string, file string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return isFileNamed(name, file) })
}

func deletedFiles(e *evidence.Evidence, name string) []*change.File {
	return changedFiles(e, func(f *change.File) bool {
		return f.Old.Exists() && !e.Change.Diff.Tree[f.OldPath].Exists() && isFileNamed(name, f.OldPath)
	})
}

func assessFileExists(e *evidence.Evidence, name string) assessment {
	files := filesNamed(e, name)
	if len(files) == 0 {
		return notMet("The head has no %s.", name).advising("Write %s, and commit it.", name)
	}
	if added := changedFiles(e, func(f *change.File) bool { return f.New.Exists() && isFileNamed(name, f.Path) }); len(added) > 0 {
		return met("The head has %s.", added[0].Path)
	}
	return met("The head has %s.", files[0]).weakened("But so had the anchor, and the branch doesn't touch it.")
}

func assessFileRemoved(e *evidence.Evidence, name string) assessment {
	deleted := deletedFiles(e, name)
	// A bare name that the branch deleted in one folder may well stand in others.
	left := lists.Filter(filesNamed(e, name), func(file string) bool {
		return len(deleted) == 0 || covers(name, file) || slices.ContainsFunc(deleted, func(f *change.File) bool { return f.Path == file })
	})
	switch {
	case len(left) > 0:
		return notMet("The head still has %s.", left[0]).advising("Remove %s.", name).at(left[0], 0)
	case len(deleted) == 0:
		return neverThere(name)
	}
	return met("The branch deletes %s.", deleted[0].OldPath)
}

// neverThere covers something that should be gone, and that wavegate finds on neither side. The criterion may mean another thing.
func neverThere(name string) assessment {
	return partial("Neither the head nor the lines that the branch removed have `%s`.", name).
		advising("Have a maintainer correct the name in the issue, or mark the criterion (behaviour) if it is about what the product does.")
}

func assessFileMoved(e *evidence.Evidence, name, place string) assessment {
	if slices.ContainsFunc(filesNamed(e, name), func(file string) bool { return isFileNamed(place, file) }) && len(deletedFiles(e, name)) > 0 {
		return met("The branch moves %s to %s.", name, place)
	}
	return worstOf([]assessment{assessFileRemoved(e, name), assessFileExists(e, place)})
}

// mentionsOf returns the head's lines that have a name. A test that the branch added may name what is gone, to check that it is.
func mentionsOf(e *evidence.Evidence, name string) []gitops.Match {
	return lists.Filter(e.Change.Lookup.Mentions[identifierOf(name)], func(m gitops.Match) bool {
		f := e.Change.Diff.File(m.Path)
		return f == nil || !f.IsTest || !slices.ContainsFunc(f.Hunks, func(h gitops.Hunk) bool { return h.Line <= m.Line && m.Line < h.Line+len(h.Added) })
	})
}

func declarationsOf(e *evidence.Evidence, name string) []gitops.Match {
	return lists.Filter(mentionsOf(e, name), func(m gitops.Match) bool { return change.Declares(m, identifierOf(name)) })
}

func placeOf(m gitops.Match) string { return fmt.Sprintf("%s:%d", m.Path, m.Line) }

// losersOf returns the files, other than documents, from which the branch removed a line with the name.
func losersOf(e *evidence.Evidence, name string) []*change.File {
	return changedFiles(e, func(f *change.File) bool {
		return !lang.IsDocs(f.OldPath) && words.Mentions(identifierOf(name), f.Removed()...)
	})
}

func assessNameRemoved(e *evidence.Evidence, name, place string) assessment {
	inPlace := func(m gitops.Match) bool { return place == "" || isFileNamed(place, m.Path) }
	losers, advice := losersOf(e, name), fmt.Sprintf("Remove `%s`, and all that uses it.", name)
	left, declared := lists.Filter(mentionsOf(e, name), inPlace), lists.Filter(declarationsOf(e, name), inPlace)
	lost := func(m gitops.Match) bool {
		return slices.ContainsFunc(losers, func(f *change.File) bool { return f.Path == m.Path })
	}
	switch {
	case len(declared) > 0 && (len(losers) == 0 || identifierOf(name) == name || slices.ContainsFunc(declared, lost)):
		return notMet("`%s` is still declared at %s.", name, placeOf(declared[0])).advising("%s", advice).at(declared[0].Path, declared[0].Line)
	case len(left) > 0 && len(losers) == 0:
		return notMet("`%s` still stands at %s.", name, placeOf(left[0])).advising("%s", advice).at(left[0].Path, left[0].Line)
	case len(left) > 0:
		return partial("The branch removes `%s` from %s, but that name still stands at %s.", name, losers[0].OldPath, placeOf(left[0])).
			advising("%s", advice).at(left[0].Path, left[0].Line)
	case len(losers) == 0:
		return neverThere(name)
	}
	return met("The branch removes `%s` from %s, and the head's code has it nowhere.", name, losers[0].OldPath)
}

func assessNameExists(e *evidence.Evidence, name string) assessment {
	found := append(declarationsOf(e, name), lists.Filter(mentionsOf(e, name), func(m gitops.Match) bool { return !e.Change.Diff.IsTestFile(m.Path) })...)
	if len(found) == 0 {
		return notMet("The head's code has no `%s`.", name).advising("Give it the name `%s`.", name)
	}
	return met("`%s` stands at %s.", name, placeOf(found[0]))
}

func assessLivesIn(e *evidence.Evidence, name, place string) assessment {
	advice, declared := fmt.Sprintf("Move `%s` to %s.", name, place), declarationsOf(e, name)
	inPlace := func(m gitops.Match) bool { return isFileNamed(place, m.Path) }
	at := slices.IndexFunc(declared, inPlace)
	elsewhere := lists.Filter(declared, func(m gitops.Match) bool { return !inPlace(m) && !e.Change.Diff.IsTestFile(m.Path) })
	wasMoved := slices.ContainsFunc(losersOf(e, name), func(f *change.File) bool {
		return slices.Contains(lang.Lines(f.OldPath, f.Removed()...).Declared(), identifierOf(name))
	})
	switch {
	case at < 0 && len(declared) == 0 && slices.ContainsFunc(mentionsOf(e, name), inPlace):
		return partial("%s names `%s`, but wavegate sees no declaration of it.", place, name).advising("%s", advice)
	case at < 0:
		return notMet("%s doesn't declare `%s`.", place, name).advising("%s", advice)
	case len(elsewhere) > 0 && !wasMoved:
		return partial("`%s` is declared at %s, but also still at %s.", name, placeOf(declared[at]), placeOf(elsewhere[0])).
			advising("%s", advice).at(elsewhere[0].Path, elsewhere[0].Line)
	}
	return met("`%s` is declared at %s.", name, placeOf(declared[at]))
}
