package lang

import (
	"path"
	"strings"
)

// splicer returns base with the test part of donor in place of its own. If the two parts are the
// same, or can't be found, it returns base unchanged.
type splicer func(base, donor string) string

// HasTestPart reports whether files of this name mix tests, or the way to run them, with other
// things. A Rust file with a test module does, and so does package.json.
func HasTestPart(file string) bool { return splicerFor(file) != nil }

// Splice returns the text base with the test part of donor in place of its own. The file must be
// one that HasTestPart.
func Splice(file, base, donor string) string { return splicerFor(file)(base, donor) }

func splicerFor(file string) splicer {
	if tests := languageOf(file).inlineTests; tests != nil {
		return func(base, donor string) string { return strings.TrimSuffix(base, tests(base)) + tests(donor) }
	}
	for _, l := range languages {
		if splice := l.testSettings[path.Base(file)]; splice != nil {
			return splice
		}
	}
	return nil
}
