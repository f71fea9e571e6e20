// Package lang holds what wavegate knows of programming languages and their test runners.
//
// A language is one Language value in a file of its own, such as rust.go. It registers itself, so
// no other file names it. The other files apply those values to paths, source text and checkouts.
// Nothing here runs a program.
package lang

import (
	"cmp"
	"path"
	"slices"

	"wavegate/internal/lazy"
)

// Language is all that is known of one language. Only Name, Extensions and syntax are required.
// Where a pattern is nil, that of the generic language stands in.
type Language struct {
	Name       string
	Extensions []string
	Runners    []Runner
	Toolchain  Toolchain

	// rank orders languages in lists that people see, such as the default test commands.
	rank int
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

	// testStart matches the first line of a test. Any group may hold the name.
	testStart *lazy.Pattern
	// parseTests finds tests more exactly than testStart can. If it fails, testStart is used.
	parseTests func(Source) (tests []Test, ok bool)
	// skip matches a line that switches a test off.
	skip *lazy.Pattern
	// suiteWide matches a line of one test file that can keep other files' tests from running.
	suiteWide *lazy.Pattern
	// inlineTests returns the tests that end a source file, where the language keeps them there.
	inlineTests func(content string) string
	// compilesTests means that one test which doesn't compile keeps the others from running.
	compilesTests bool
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

// Toolchain is what a language's programs need from the sandbox.
type Toolchain struct {
	// Env is set for every command, unless the policy sets the same variable.
	Env map[string]string
	// Appended is added to the end of each variable, after any value of the policy's.
	Appended map[string]string
	// Inherited names the variables that every command gets from wavegate's own environment.
	Inherited []string
	// Caches names the variables that commands get only where there is no sandbox.
	Caches []string
	// Certificates names the variables that point at a company's own certificates.
	Certificates []string
	// Mirrors names the variables that say where packages come from. Only setup gets them.
	Mirrors []string
	// Installations are the folders that the programs on PATH look for.
	Installations []Installation
	// WarmUp fills the build cache of a project whose policy has no verify commands.
	WarmUp string
}

// Installation is a folder that a variable names, or else that lies under the home folder.
type Installation struct{ Variable, UnderHome string }

// lastRank is that of the generic values, which yield an extension to any language that claims it.
const lastRank = 1000

// languages is sorted by rank. It changes only while the package is initialised.
var languages []*Language

func register(l Language) *Language {
	languages = append(languages, &l)
	slices.SortStableFunc(languages, func(a, b *Language) int { return cmp.Compare(a.rank, b.rank) })
	return &l
}

// All returns the languages in their order of rank. The caller must not change them.
func All() []*Language { return languages }

// Gather joins one list of each language.
func Gather[T any](of func(*Language) []T) (all []T) {
	for _, l := range languages {
		all = append(all, of(l)...)
	}
	return all
}

// Of returns a file's language, which is the generic one if no other claims its extension.
func Of(file string) *Language {
	extension := path.Ext(file)
	for _, l := range languages {
		if slices.Contains(l.Extensions, extension) {
			return l
		}
	}
	return generic
}
