package source

import (
	"strings"

	"wavegate/internal/lazy"
)

// Test is where a file declares a test.
type Test struct {
	Name  string
	Line  int // of its declaration
	First int // its first line, which may be a decorator's
	Lines []string
}

var (
	testStart = lazy.Regexp(`^\s*(?:func (?:\([^)]*\) )?((?:Test|Example|Fuzz)\w*)\(|(?:async )?def (test\w*)\(` +
		`|(?:await )?(?:x?it|test)(?:\.\w+)*\(\s*(?:'((?:\\.|[^'])+)'|"((?:\\.|[^"])+)"|` + "`([^`]+)`))")
	rustFunction = lazy.Regexp(`^\s*(?:async )?fn (\w+)\(`)
	decorator    = lazy.Regexp(`^\s*(@|#\[)`)
)

// Tests finds the tests that a file declares, in Go, Python, JavaScript or Rust. A test ends where
// the indentation returns to that of its declaration.
func Tests(file, content string) (tests []Test) {
	lines, masked := strings.Split(content, "\n"), strings.Split(mask(file, content), "\n")
	for i, line := range lines {
		first := i
		for first > 0 && decorator.MatchString(lines[first-1]) {
			first--
		}
		m := testStart.FindStringSubmatch(line)
		if m == nil && strings.Contains(strings.Join(lines[first:i], ""), "test]") {
			m = rustFunction.FindStringSubmatch(line)
		}
		if m == nil || strings.Trim(masked[i], " \t\x01") == "" {
			continue
		}
		end := i + 1
		for next := end; next < len(lines); next++ {
			code := strings.TrimSpace(masked[next])
			if code == "" || code[0] == inString {
				continue
			}
			if indent(masked[next]) <= indent(line) && !strings.ContainsRune("})]`", rune(code[0])) || indent(masked[next]) < indent(line) {
				break
			}
			end = next + 1
		}
		name := strings.NewReplacer(`\'`, `'`, `\"`, `"`).Replace(strings.Join(m[1:], ""))
		tests = append(tests, Test{Name: name, Line: i + 1, First: first + 1, Lines: lines[first:end]})
	}
	return tests
}

func indent(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// Is reports whether a runner's name for a test, such as "TestA/case", "Cart::test_a[1]" or
// "cart > adds", is this test or one of its cases.
func (t Test) Is(reported string) bool {
	for _, separator := range []string{"", "::", " > ", " › ", "/"} {
		_, rest, found := strings.Cut(reported, separator+t.Name)
		if found && (separator != "" || strings.HasPrefix(reported, t.Name)) &&
			(rest == "" || rest[0] == '/' || rest[0] == '[' || strings.HasPrefix(rest, " > ")) {
			return true
		}
	}
	return false
}

// Body is the test's lines below its declaration.
func (t Test) Body() []string { return t.Lines[t.Line-t.First+1:] }

var (
	earlyReturn = lazy.Regexp(`^\s*(if \(?[Tt]rue\)? ?[{:]?\s*)?return;?[ \t]*\n`)
	call        = lazy.Regexp(`[\pL_]\w*\([^()]*[^()\s][^()]*\)`)
)

// IsHollow reports whether the test returns at once, or has no statement left at all.
func (t Test) IsHollow(file string) bool {
	code := Code(file, []string{strings.Join(t.Body(), "\n") + "\n"})
	return len(t.Body()) > 0 && (earlyReturn.MatchString(code) || len(Without(Words(code), []string{"pass"})) == 0)
}

// Inputs returns the calls that the test makes with literal arguments, other than its assertions.
func (t Test) Inputs() (calls []string) {
	for _, text := range call.FindAllString(strings.Join(t.Body(), "\n"), -1) {
		if name, args, _ := strings.Cut(text, "("); strings.ContainsAny(args, `0123456789"'`) && !reporting.MatchString(name) {
			calls = append(calls, squash(text))
		}
	}
	return calls
}

var reporting = lazy.Regexp(`^((?i:fatal|error|log|fail|assert|expect|equal|strict|deep|print|raises|run$|ok$)|to[A-Z])`)
