// Package lang holds what wavegate knows of programming languages and their test runners.
//
// A language is one value in a file of its own, such as rust.go. It registers itself, so
// no other file names it. The other files apply those values to paths, source text and checkouts.
// Nothing here runs a program.
package lang

import (
	"cmp"
	"path"
	"slices"

	"wavegate/internal/lazy"
)

// language is all that is known of one language. Only name, extensions, rank and syntax are required.
// Where a pattern is nil, that of the generic language stands in.
type language struct {
	name       string
	extensions []string
	// rank orders languages in lists that people see, such as the default test commands.
	rank      int
	runners   []Runner
	toolchain Toolchain
	// interpreter runs a test that is a whole script.
	interpreter string
	// warmUp fills the build cache of a project whose policy has no verify commands.
	warmUp string

	// isData marks a format that has comments and strings, but is not a program.
	isData bool
	files  fileKinds
	// projectFile marks the folder that the language's test commands run in.
	projectFile string
	// detect adds the language's projects in a checkout to its draft policy.
	detect func(*checkout)

	syntax syntax
	// indentMatters means that a change of white space alone can change behaviour.
	indentMatters bool
	// declaration matches a function, a type or a top-level value. Any group may hold the name.
	declaration *lazy.Pattern
	// exported matches a line that declares something for other packages to use.
	exported *lazy.Pattern
	// parseExports finds the exported names more exactly than exported can. If it fails, exported is used.
	parseExports func(Source) (exports []Export, ok bool)
	// dependencies reads a manifest of the language. It fails on one of another language.
	dependencies func(Source) (found []Dependency, ok bool)

	// testStart matches the first line of a test. Any group may hold the name.
	testStart *lazy.Pattern
	// parseTests finds tests more exactly than testStart can. If it fails, testStart is used.
	parseTests func(Source) (tests []Test, ok bool)
	// skip matches a line that switches a test off.
	skip *lazy.Pattern
	// asserting matches a line that asserts in a way which the common patterns miss.
	asserting *lazy.Pattern
	// assertions adds the ways of the language's own frameworks to the common patterns.
	assertions assertionStyle
	// suiteWide matches a line of one test file that can keep other files' tests from running.
	suiteWide *lazy.Pattern
	// inlineTests returns the tests that end a source file, where the language keeps them there.
	inlineTests func(content string) string
	// compilesTests means that one test which doesn't compile keeps the others from running.
	compilesTests bool
	// testsInClass means that a test is a method, and so must stand before its file's last brace.
	testsInClass bool
	// testSettings holds, by file name, the manifests that also say how tests are run.
	testSettings map[string]splicer

	// mutations are the small edits that make mutants of a changed line, the likeliest first.
	mutations []mutation
	// parseMutants adds mutants that take a parser to find. They are tried before the mutations.
	parseMutants func(*mutator) []Mutant

	// missingCode matches the output of a program that names something which doesn't exist.
	missingCode *lazy.Pattern
	// missingTool matches the output of a test runner that isn't installed. Its group is the name.
	missingTool *lazy.Pattern
}

// lastRank is that of the generic values, which yield an extension to any language that claims it.
const lastRank = 1000

// languages is sorted by rank. It changes only while the package is initialised.
var languages []*language

func register(l language) *language {
	languages = append(languages, &l)
	slices.SortStableFunc(languages, func(a, b *language) int { return cmp.Compare(a.rank, b.rank) })
	return &l
}

// gather joins one list of each language.
func gather[T any](of func(*language) []T) (all []T) {
	for _, l := range languages {
		all = append(all, of(l)...)
	}
	return all
}

// languageOf returns a file's language, which is the generic one if no other claims its extension.
func languageOf(file string) *language {
	extension := path.Ext(file)
	for _, l := range languages {
		if slices.Contains(l.extensions, extension) {
			return l
		}
	}
	return generic
}
