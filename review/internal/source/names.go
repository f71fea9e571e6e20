package source

import (
	"slices"
	"strings"
	"unicode"

	"wavegate/internal/lazy"
)

var declaration = lazy.Regexp(`(?m)^[ \t]*(?:(?:export|default|async|pub(?:\(\w+\))?|public|static)\s+)*(?:func(?: \([^)]*\))?|def|fn|function\*?|class|type|struct|enum|trait|interface)\s+([\pL_$][\w$]*)` +
	`|^(?:export |pub )?(?:const|var|let|static)\s+([\pL_$][\w$]*)` +
	`|^([A-Z][A-Z\d_]+) ?[:=]|^([a-z_]\w*)\(\) ?\{`)

// Declared returns the functions, types and top-level values that the text declares.
func Declared(text string) (names []string) {
	for _, m := range declaration.FindAllStringSubmatch(text, -1) {
		names = append(names, m[1]+m[2]+m[3]+m[4])
	}
	return names
}

var stringLiteral = lazy.Regexp(quoted + `|` + singleQuoted)

// Strings returns the contents of the string literals in some lines of a file, outside comments.
func Strings(file string, lines []string) (contents []string) {
	text := strings.Join(lines, "")
	for _, span := range stringLiteral.FindAllStringIndex(mask(file, text), -1) {
		contents = append(contents, text[span[0]+1:span[1]-1])
	}
	return contents
}

// Code returns some lines of a file without their comments and the contents of their strings.
func Code(file string, lines []string) string {
	return strings.ReplaceAll(mask(file, strings.Join(lines, "")), string(inString), "")
}

var (
	comparison = lazy.Regexp(`[=!]==?|[<>]=?|&&|\|\||\b(?:\d[\w.]*|(?i:true|false|nil|none|null|not|t\.(?:fatal|error)\w*|\w*(?:assert|expect|equal|raises|throws)\w*)|to[A-Z]\w+)\b`)
	skipping   = lazy.Regexp(`(?i)\b(?:skip\w*|xfail|xit|xdescribe|todo)\b|#\[ignore|go:build|\.only\b|^\s*exit 0`)
	suiteWide  = lazy.Regexp(`^\w+\.\w+ = |sys\.modules|func (?:TestMain|init)\(|\.only\b|\b(?:load_tests|pytest_plugins)\b`)
)

// Expectations returns what some lines of a test check: their values, comparisons and assertions.
// A rename leaves these as they were.
func Expectations(file string, lines []string) []string {
	return comparison.FindAllString(Code(file, lines), -1)
}

// Skips reports whether the lines switch a test off.
func Skips(lines []string) bool { return slices.ContainsFunc(lines, skipping.MatchString) }

// ReachesOtherTests reports whether lines of one test file can keep other files' tests from running.
func ReachesOtherTests(lines []string) bool { return slices.ContainsFunc(lines, suiteWide.MatchString) }

// NameParts splits a name such as "TestRounds_halfUp" into lower-case words.
func NameParts(name string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, c := range name {
		if unicode.IsUpper(c) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(c))
		previous = c
	}
	return strings.FieldsFunc(spaced.String(), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
}
