package lang

import (
	"cmp"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// Test is where a file declares a test.
type Test struct {
	Name  string
	Line  int // of its declaration
	First int // its first line, which may be a decorator's
	Lines []string
}

// Tests finds the tests that a whole file declares.
func (s Source) Tests() []Test {
	l := languageOf(s.Path)
	if l.parseTests != nil {
		if tests, ok := l.parseTests(s); ok {
			return tests
		}
	}
	return s.testsByIndent(cmp.Or(l.testStart, generic.testStart), nil)
}

var (
	decorator     = lazy.Regexp(`^\s*(@|#\[)`)
	escapedQuotes = strings.NewReplacer(`\'`, `'`, `\"`, `"`)
)

// testsByIndent finds the tests that start on a matching line. If marker isn't nil, it must match
// the decorators above that line.
func (s Source) testsByIndent(start, marker *lazy.Pattern) (tests []Test) {
	lines, masked := strings.Split(s.Text, "\n"), strings.Split(s.masked(), "\n")
	for i, line := range lines {
		groups := start.FindStringSubmatch(line)
		// A declaration doesn't count if it starts in a comment or a string.
		if groups == nil || masked[i][indent(line)] != line[indent(line)] {
			continue
		}
		first := firstDecorator(masked, i)
		if marker == nil || marker.MatchString(strings.Join(lines[first:i], "")) {
			name := escapedQuotes.Replace(strings.Join(groups[1:], ""))
			tests = append(tests, Test{name, i + 1, first + 1, lines[first:blockEnd(masked, i, indent(line))]})
		}
	}
	return tests
}

// firstDecorator returns the index of the line on which a declaration's decorators start, or its own.
// The arguments of one may go on for many lines, which are indented further or only close its brackets.
func firstDecorator(masked []string, declaration int) int {
	first, depth := declaration, indent(masked[declaration])
	for i := declaration - 1; i >= 0; i-- {
		code := strings.TrimSpace(masked[i])
		switch {
		case decorator.MatchString(code) && (i == first-1 || indent(masked[i]) == depth):
			first = i
		case i == first-1 && !strings.HasSuffix(code, ")"):
			return first
		case code != "" && code[0] != inString && indent(masked[i]) <= depth && strings.Trim(code, ")]}, ") != "":
			return first
		}
	}
	return first
}

// closingWord matches a line that belongs to a block of Ruby's, though it is indented no further than its opening.
var closingWord = lazy.Regexp(`^(?:end|ensure|rescue(?: [A-Z=].*)?)$`)

// blockEnd returns the index after the last line of the block that opens on a line. A block ends
// where the indentation returns to its own, apart from closing brackets.
func blockEnd(masked []string, opening, depth int) int {
	end := opening + 1
	for next := end; next < len(masked); next++ {
		code := strings.TrimSpace(masked[next])
		if code == "" || code[0] == inString {
			continue
		}
		closes := strings.ContainsRune("})]`", rune(code[0])) || closingWord.MatchString(code)
		if own := indent(masked[next]); own < depth || (own == depth && !closes) {
			break
		}
		end = next + 1
	}
	return end
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// Is reports whether a runner's name for a test, such as "TestA/case", "Cart::test_a[1]" or
// "cart > adds", is this test or one of its cases.
func (t Test) Is(reported string) bool {
	return slices.ContainsFunc(t.Names(), func(name string) bool { return isNamed(reported, name) })
}

// Names returns the test's name, and any other by which a runner may know it: the one that JUnit
// displays, or that of the method which Rails makes of it.
func (t Test) Names() []string {
	if t.Name == "" || t.Line-t.First >= len(t.Lines) {
		return []string{t.Name}
	}
	heading := t.Lines[:t.Line-t.First+1]
	for _, line := range heading {
		if strings.Contains(line, "@DisplayName") && displayName.MatchString(line) {
			return []string{t.Name, escapedQuotes.Replace(displayName.FindStringSubmatch(line)[1])}
		}
	}
	if strings.HasPrefix(strings.TrimSpace(heading[len(heading)-1]), "test ") {
		return []string{t.Name, "test_" + strings.Join(strings.Fields(t.Name), "_")}
	}
	return []string{t.Name}
}

// nameSeparators stand before a test's own name in a runner's name for it.
var nameSeparators = []string{"::", " > ", " › ", "/"}

func isNamed(reported, name string) bool {
	if !strings.Contains(reported, name) {
		return false
	}
	for _, separator := range append([]string{""}, nameSeparators...) {
		_, rest, found := strings.Cut(reported, separator+name)
		if found && (separator != "" || strings.HasPrefix(reported, name)) &&
			(rest == "" || rest[0] == '/' || rest[0] == '[' || strings.HasPrefix(rest, " > ")) {
			return true
		}
	}
	return false
}

// EnclosingNames returns a runner's name for a test, and the names of the tests that it is a case of.
func EnclosingNames(reported string) (names []string) {
	for i := range len(reported) {
		if reported[i] == '/' || reported[i] == '[' || strings.HasPrefix(reported[i:], " > ") {
			names = append(names, reported[:i])
		}
	}
	return append(names, reported)
}

// Body is the test's lines below its declaration.
func (t Test) Body() []string { return t.Lines[t.Line-t.First+1:] }

var earlyReturn = lazy.Regexp(`^\s*(?:\{\s*)?(if \(?[Tt]rue\)? ?[{:]?\s*)?return;?[ \t]*\n`)

// IsHollow reports whether a test of the file returns at once, or has no statement left at all.
func (t Test) IsHollow(file string) bool {
	code := Source{file, strings.Join(t.Body(), "\n") + "\n"}.Code()
	return len(t.Body()) > 0 && (earlyReturn.MatchString(code) || lists.Covers([]string{"pass", "end"}, words.In(code)))
}

var (
	call      = lazy.Regexp(`[\pL_]\w*\([^()]*[^()\s][^()]*\)`)
	assertion = lazy.Regexp(`^((?i:fatal|error|log|fail|assert|expect|equal|strict|deep|print|raises|run$|ok$)|to[A-Z])`)
)

// Inputs returns the calls that the test makes with literal arguments, other than its assertions.
func (t Test) Inputs() (calls []string) {
	for _, text := range call.FindAllString(strings.Join(t.Body(), "\n"), -1) {
		name, args, _ := strings.Cut(text, "(")
		if strings.ContainsAny(args, `0123456789"'`) && !assertion.MatchString(name) {
			calls = append(calls, words.Unspaced(text))
		}
	}
	return calls
}

// CompilesTests reports whether one test of the file that doesn't compile keeps the others from running.
func CompilesTests(file string) bool { return languageOf(file).compilesTests }

// HasTestsInClass reports whether the file's tests must stand within its class.
func HasTestsInClass(file string) bool { return languageOf(file).testsInClass }
