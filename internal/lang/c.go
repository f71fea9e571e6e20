package lang

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var cLanguage = register(language{
	name:       "C and C++",
	extensions: strings.Fields(".c .h .cc .cpp .cxx .hh .hpp .hxx"),
	rank:       7,
	runners:    []Runner{ctest},
	toolchain:  Toolchain{Env: map[string]string{"CTEST_OUTPUT_ON_FAILURE": "1"}},

	files: fileKinds{
		tests:     []string{"**/{test,tests,test_*,*_tests,*_unittest,*-test}.{c,cc,cpp,cxx}"},
		manifests: []string{"**/{CMakeLists.txt,CMakePresets.json}", "**/*.cmake"},
	},
	detect:       detectCMake,
	dependencies: cmakeDependencies,

	syntax: syntax{slashComment, starComment, {literal, `"`, cStringEnd}, {literal, `'`, cCharacterEnd}},
	declaration: lazy.Regexp(`(?m)^(?:[A-Z_]+\([\w *]+\) +|(?:[\w:<>,]+[ *&]+)+)(?:\w+::)*(\w+) ?\(` +
		`|^(?:typedef +)?(?:struct|class|union|enum(?: class)?) +(\w+)\s*(?:[{:]|$)|^# *define +(\w+)`),
	// Only a header offers anything, but a line doesn't show its file. A prototype that isn't static is taken for one's.
	exported: lazy.Regexp(`^(?:[A-Z_]+\([\w *]+\) +|(?:extern +)?(?:const +|unsigned +|struct +)*(?:[^s\W]|s[^t]|st[^a])[\w:<>]*[ *&]+)\w+\(.*\);`),

	parseTests: cTests,
	skip:       lazy.Regexp(`\bGTEST_SKIP\b|\bDISABLED_|\b(?:TEST_IGNORE\w*|IGNORE_TEST|SKIP\w*|skip)\(|^\s*# *if +0\b|\bdoctest::(?:skip|may_fail)\b|\bdisabled\(\)`),
	assertions: assertionStyle{
		declares: lazy.Regexp(cTestMacro + `|` + cTestFunction + `|^\s*RUN_TEST\w*\(`),
		also:     lazy.Regexp(`\b(?:(?:REQUIRE|CHECK|BOOST_(?:CHECK|REQUIRE|TEST)|TEST_FAIL|ADD_FAILURE|FAIL)\w*|fail(?:_msg|_if|_unless)?|abort)\(`),
		// A null pointer is how C reports an error, so a check for one is a check of success.
		success: lazy.Regexp(`^(?:(?:TEST_ASSERT_NOT_NULL\w*|assert_non_null)\(.*|\w+\([^&|]* != (?:NULL|nullptr)\)|\w+_NE\(.*, (?:NULL|nullptr)\)` +
			`|(?:EXPECT|ASSERT|REQUIRE|CHECK)_NO_?THROW\(.*|\w+\((?:true|1)\));$`),
	},
	compilesTests: true,

	mutations:    bracedMutations,
	parseMutants: otherTypedResults,

	missingCode: lazy.Regexp(`undefined reference to|^CMake Error\b`),
})

// cStringEnd reads a string from its opening quote. A raw one, such as R"x(a"b)x", has no escapes.
func cStringEnd(l *lexer, start int) (int, bool) {
	const longestMark = 16
	mark, _, found := strings.Cut(l.text[start+1:min(start+2+longestMark, len(l.text))], "(")
	if !found || !strings.HasSuffix(l.text[:start], "R") || strings.ContainsAny(mark, " \"\\\n") {
		return doubleQuoted.end(l, start)
	}
	return delimited{opens: `"`, closes: ")" + mark + `"`, multiline: true}.end(l, start)
}

// cCharacterEnd reads a character such as 'a'. A quote between two digits, as in 1'000, opens none.
func cCharacterEnd(l *lexer, start int) (int, bool) {
	if start > 0 && '0' <= l.text[start-1] && l.text[start-1] <= '9' && !strings.HasSuffix(l.text[:start], "u8") {
		return start, false
	}
	return singleQuoted.end(l, start)
}

const (
	// cTestMacro matches a test of GoogleTest, Catch2, doctest, Boost.Test or Check.
	cTestMacro = `^\s*(?:(?:TYPED_|IGNORE_)?TEST(?:_[FP])?|(?:TEMPLATE_)?TEST_CASE(?:_METHOD|_FIXTURE|_TEMPLATE)?|SCENARIO|BOOST_\w+_TEST_CASE|START_TEST) ?\(`
	// cTestFunction matches a function that takes nothing, or else cmocka's state.
	cTestFunction = `^(?:static +)?(?:void|int|bool) +(\w+) ?\((?:void|void ?\*\* ?\w+)?\)`
)

var (
	cMacroStart    = lazy.Regexp(cTestMacro)
	cFunctionStart = lazy.Regexp(cTestFunction)
	cMacroName     = lazy.Regexp(`^[^(]*\(\s*(?:(?:\w+,\s*)?"((?:\\.|[^"\\])+)"|(\w+)\s*(?:,\s*(\w+)\s*)?\))`)
	cRegistration  = lazy.Regexp(`\b(?:RUN_TEST|cmocka_unit_test)\w*\( ?(\w+)`)
	cFixtures      = strings.Fields("main setup teardown set_up tear_down")
)

// cTests finds the tests that a macro declares, and the functions without arguments that look like tests.
func cTests(s Source) (tests []Test, _ bool) {
	mask := s.masked()
	lines, masked := strings.Split(s.Text, "\n"), strings.Split(mask, "\n")
	registered := map[string]bool{}
	for _, groups := range cRegistration.FindAllStringSubmatch(mask, -1) {
		registered[groups[1]] = true
	}
	for i := 0; i < len(masked); i++ {
		function := cFunctionStart.FindStringSubmatch(masked[i])
		if function == nil && !cMacroStart.MatchString(masked[i]) {
			continue
		}
		block, ok := bracedBlockAt(masked, i)
		if !ok {
			continue
		}
		test := Test{Line: i + 1, First: i + 1, Lines: lines[i:block.end]}
		if function == nil {
			test.Name = nameInMacro(strings.Join(test.Lines[:min(len(test.Lines), 3)], " "))
		} else {
			test.Name = function[1]
		}
		if i = block.end - 1; test.Name != "" && (function == nil || registered[test.Name] || looksLikeTest(test, s.Path)) {
			tests = append(tests, test)
		}
	}
	return tests, true
}

// looksLikeTest reports whether a function is named for a test, or else asserts something and is no fixture.
func looksLikeTest(function Test, file string) bool {
	return slices.Contains(words.OfName(function.Name), "test") ||
		(!slices.Contains(cFixtures, strings.ToLower(function.Name)) && function.Strength(file) > ChecksNothing)
}

// nameInMacro returns a test's name as its framework prints it, but the same whether or not it is disabled.
func nameInMacro(heading string) string {
	switch groups := cMacroName.FindStringSubmatch(heading); {
	case groups == nil:
		return ""
	case groups[1] != "" && strings.Contains(heading[:strings.Index(heading, "(")], "SCENARIO"):
		return "Scenario: " + escapedQuotes.Replace(groups[1])
	case groups[1] != "":
		return escapedQuotes.Replace(groups[1])
	case groups[3] == "" || strings.Contains(heading, "BOOST_"):
		return groups[2]
	default:
		return strings.ReplaceAll(groups[2]+"."+groups[3], "DISABLED_", "")
	}
}

// IsProgram reports whether a runner's name for a test is that of the program which is built from a
// file of C or C++, as "cart" and "test-cart" are for cart_test.c.
func IsProgram(reported, file string) bool {
	if languageOf(file) != cLanguage {
		return false
	}
	subject := subjectOf(stemOf(file))
	return reported == stemOf(file) || (subject != "" && strings.EqualFold(subject, subjectOf(reported)))
}

var testAffix = lazy.Regexp(`(?i)^(?:unit[-_]?)?tests?[-_.]?|[-_.]?(?:unit[-_]?)?tests?$`)

// subjectOf returns a program's name without the word that says that it is a test.
func subjectOf(name string) string { return testAffix.ReplaceAllString(name, "") }
