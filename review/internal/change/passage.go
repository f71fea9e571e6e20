package change

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

// Passage is a test, with the lines around it that say what it is about.
type Passage struct {
	lang.Test // has no Name where the whole file is one test
	Path      string
	// Context holds the comment above it, and the first line of each block that it stands in.
	Context []string
}

// Text returns all that the passage says, its file's name included.
func (p Passage) Text() []string {
	return slices.Concat([]string{strings.TrimSuffix(path.Base(p.Path), path.Ext(p.Path))}, p.Context, p.Lines)
}

// outline is a test file, with its tests and the nesting of its lines.
type outline struct {
	path  string
	lines []string
	tests []lang.Test
	// outer holds, for each line, the index of the nearest line above that is indented less, or -1.
	outer []int
}

func newOutline(name, text string) outline {
	o := outline{path: name, lines: strings.Split(text, "\n"), tests: lang.Source{Path: name, Text: text}.Tests()}
	depth := func(i int) int { return len(o.lines[i]) - len(strings.TrimLeft(o.lines[i], " \t")) }
	open := []int{-1}
	for i, line := range o.lines {
		isBlank := strings.TrimSpace(line) == ""
		for !isBlank && len(open) > 1 && depth(open[len(open)-1]) >= depth(i) {
			open = open[:len(open)-1]
		}
		if o.outer = append(o.outer, open[len(open)-1]); !isBlank {
			open = append(open, i)
		}
	}
	return o
}

var commentLine = lazy.Regexp(`^\s*(//|#|/?\*)`)

// IsComment reports whether a line starts as a comment does, in most languages.
func IsComment(line string) bool { return commentLine.MatchString(line) }

// mostContext limits the lines of the comment above a test, and those of the blocks around it.
const mostContext = 12

// commentAbove returns the lines of a test's own comment, the nearest first.
func (o outline) commentAbove(test lang.Test) (lines []string) {
	for i := test.First - 2; i >= 0 && len(lines) < mostContext && commentLine.MatchString(o.lines[i]); i-- {
		lines = append(lines, o.lines[i])
	}
	return lines
}

func (o outline) passage(test lang.Test) Passage {
	p := Passage{Test: test, Path: o.path, Context: o.commentAbove(test)}
	for i := o.outer[test.Line-1]; i >= 0 && len(p.Context) < 2*mostContext; i = o.outer[i] {
		p.Context = append(p.Context, o.lines[i])
	}
	return p
}

// idleChecks returns the lines of the functions that assert, and that are no tests, and that the file never names again.
func (o outline) idleChecks(inTest []bool) (idle []string) {
	uses := map[string]int{}
	for _, word := range words.In(o.lines...) {
		uses[word]++
	}
	for i := 0; i < len(o.lines); i++ {
		if inTest[i+1] || len(o.lines[i]) > longestLine || !declaresFunction.MatchString(o.lines[i]) {
			continue
		}
		end := i + 1
		for end < len(o.lines) && o.outer[end] >= i && !inTest[end+1] {
			end++
		}
		if names := lang.Lines(o.path, o.lines[i]).Declared(); len(names) == 1 && uses[names[0]] == 1 && len(lang.Assertions(o.path, o.lines[i+1:end])) > 0 {
			idle, i = append(idle, o.lines[i:end]...), end-1
		}
	}
	return idle
}

// whole returns the file as one test.
func (o outline) whole() Passage { return Passage{Test: lang.Test{Lines: o.lines}, Path: o.path} }
