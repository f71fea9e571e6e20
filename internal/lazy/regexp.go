// Package lazy compiles a regular expression at its first use. The program has some two hundred, and
// compiling them all would be a quarter of its start-up.
package lazy

import (
	"os"
	"regexp"
	"strings"
	"sync"
)

// Pattern has those methods of a regexp.Regexp that the program uses.
type Pattern struct{ compiled func() *regexp.Regexp }

// Regexp is like regexp.MustCompile. In a test binary it compiles at once, so no bad expression can hide.
func Regexp(expression string) *Pattern {
	p := &Pattern{sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })}
	if strings.HasSuffix(os.Args[0], ".test") {
		p.compiled()
	}
	return p
}
