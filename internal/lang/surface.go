package lang

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// This file reads what a project takes from others, and what it offers them.

// Dependency is a package that a manifest asks for, in whatever version.
type Dependency struct {
	Name           string
	ForDevelopment bool
}

// Dependencies reads a manifest. It fails on one whose format no language knows, or that is malformed.
func (s Source) Dependencies() (found []Dependency, ok bool) {
	if s.Text == "" {
		return nil, true
	}
	for _, l := range slices.Backward(languages) { // CMake before Python, which takes any .txt for requirements
		if l.dependencies == nil {
			continue
		}
		if found, ok := l.dependencies(s); ok {
			return found, true
		}
	}
	return nil, false
}

func dependenciesIn[V any](table map[string]V, forDevelopment bool) []Dependency {
	return lists.Map(slices.Sorted(maps.Keys(table)), func(name string) Dependency { return Dependency{name, forDevelopment} })
}

// Export is a name that other packages can use. Its Form changes when its signature does.
type Export struct{ Name, Form string }

var (
	// exportList matches a list of names, such as "export { a, b }", which may span lines.
	exportList = lazy.Regexp(`(?m)^(?:export (?:type |const )?|module\.exports = |pub use [\w:]*)\{([^{}()]*)\}`)
	reexport   = lazy.Regexp(`(?m)^export (\* from ['"][^'"]+['"])`)
	// exportedName matches the name in a line that declares nothing: the last before its value or its arguments.
	exportedName = lazy.Regexp(`([\w$*]+)\s*(?:[=(:;{]|$)`)
)

// Exported returns what the text of a whole file offers to other packages.
func (s Source) Exported() (exports []Export) {
	l := languageOf(s.Path)
	if l.parseExports != nil {
		if exports, ok := l.parseExports(s); ok {
			return exports
		}
	}
	for _, m := range reexport.FindAllStringSubmatch(s.Text, -1) {
		exports = append(exports, Export{Name: m[1]})
	}
	code := exportList.ReplaceAllStringFunc(s.Code(), func(list string) string {
		for entry := range strings.SplitSeq(exportList.FindStringSubmatch(list)[1], ",") {
			if names := words.In(entry); len(names) > 0 {
				exports = append(exports, Export{Name: names[0]})
			}
		}
		return ""
	})
	for _, line := range lists.Filter(strings.Split(code, "\n"), cmp.Or(l.exported, generic.exported).MatchString) {
		names := Source{s.Path, line}.Declared()
		if m := exportedName.FindStringSubmatch(strings.ReplaceAll(line, "::", ".")); len(names) == 0 && m != nil {
			names = m[1:]
		}
		signature := line[:strings.LastIndex(line, ")")+1]
		for _, name := range names {
			exports = append(exports, Export{name, words.Unspaced(signature)})
		}
	}
	return exports
}
