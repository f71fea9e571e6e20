package change

import (
	"maps"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// vanished returns the declared names, compound names and strings that were removed from some
// source files, and that none of them still has.
func vanished(sources []*File) []string {
	const shortest = 3
	gone := map[string]bool{}
	for _, f := range sources {
		removed := lang.Lines(f.OldPath, f.Removed()...)
		code := lang.Source{Path: f.OldPath, Text: removed.Code()}
		for _, name := range slices.Concat(code.Declared(), lists.Filter(words.In(code.Text), isCompound), removed.Strings()) {
			isTest := slices.ContainsFunc(f.OldTests, func(test lang.Test) bool { return test.Name == name })
			gone[name] = len(name) >= shortest && !isTest
		}
	}
	if len(gone) == 0 {
		return nil
	}
	var remaining []string
	for _, f := range sources {
		after := lang.Source{Path: f.Path, Text: f.After}
		remaining = append(remaining, after.Code(), strings.Join(after.Strings(), "\n"))
	}
	for _, word := range words.In(remaining...) { // far quicker than a search for each name
		delete(gone, word)
	}
	maps.DeleteFunc(gone, func(name string, counts bool) bool { return !counts || words.Mentions(name, remaining...) })
	return slices.Sorted(maps.Keys(gone))
}

// isCompound reports whether a name is made of several words, and so is unlikely to recur by chance.
func isCompound(name string) bool { return len(words.OfName(name)) > 1 }

// NamesVanished reports whether the lines mention something that the change took out of the source.
func (d *Diff) NamesVanished(lines ...string) bool {
	return slices.ContainsFunc(d.Vanished, func(name string) bool { return words.Mentions(name, lines...) })
}
