package lang

import (
	"strings"

	"wavegate/internal/lazy"
)

// Strength is how much a test's assertions could notice.
type Strength int

// The strengths, from the least. Whatever isn't plainly weaker is taken to check a value.
const (
	// ChecksNothing is a test that passes unless the code throws.
	ChecksNothing Strength = iota
	// ChecksSuccess asserts only that no error comes, or that a result is true in some way.
	ChecksSuccess
	// ChecksExistence asserts only that a result is there, or is of some type.
	ChecksExistence
	ChecksValue
)

// Assertion is a statement that can fail a test.
type Assertion struct {
	Line     int // from 0, among the lines that were read
	Lines    int
	Strength Strength
}

// assertionStyle holds a language's own patterns, any of which may be nil.
type assertionStyle struct {
	declares *lazy.Pattern // matches a line that only looks as if it asserted, such as a test's heading
	also     *lazy.Pattern // matches a statement that asserts
	// These match whole assertions of the two weaker strengths, as the common ones do.
	existence, success *lazy.Pattern
}

func matches(pattern *lazy.Pattern, text string) bool {
	return pattern != nil && pattern.MatchString(text)
}

var (
	// asserting matches a statement that asserts, or that hands the job to a helper.
	asserting = lazy.Regexp(`(?i:\b\w*assert|\b\w*expect(?:ation|s|[^e]|$)|\b_?(?:check|verify|must|ensure|compare|test)\w*[( ])|\bshould\b|\b(?:raises|warns|panic!|unwrap_err|XCT\w+|require\.\w+)\(|` +
		`^\s*(?:await )?(?:s?t\d?|s2t|tt|self)\.\w+\(|\((?:t|tb|st|done)[,)]|\bdone\b|^\s*(?:\[|test |grep |diff |cmp |! |raise |throw )|\| *grep |// Output:|\bshould_panic\b`)
	// notAsserting matches what a test's handle does besides.
	notAsserting = lazy.Regexp(`^\s*(?:await )?(?:(?:s?t\d?|s2t|tt|self)\.(?i:run|test|subtest|end|plan|parallel|helper|logf?|cleanup|setenv|tempdir|skip\w*|comment|teardown|after|pass)|` +
		`(?:it|test|describe)(?:\.\w+)*)\(|^\s*(?:async )?(?:def|fn|func|function)\b|^\s*(?:var |let |const )?[\w, ]+ :?= [^(]*$|^\s*done\(\)`)
	// keepsResult matches a statement that only gets a value, though from a function that may fail the test.
	keepsResult = lazy.Regexp(`^(?:if |var |let |const )?[\w, ]+ :?= (?:await )?[\w.]+\(`)
	// namesAssertion matches a call that asserts, whatever becomes of its result.
	namesAssertion = lazy.Regexp(`(?i)assert|expect|raises|warns|throws|rejects|should|unwrap_err|require\.|\bt\.\w+\(`)
	// inlineSubtest matches a test of one line within another, and gives its assertion.
	inlineSubtest = lazy.Regexp(`^\s*(?:await )?(?:\w+\.)?(?:it|test)\(.*\) => (?:\{ )?((?:assert|expect|\w+\.\w+)\b.*?)(?: \})?\);?\s*$`)
	// goFailure matches the statement that a Go test's condition guards.
	goFailure = lazy.Regexp(`^\s*\w+\.(?:Error|Fatal|Fail)\w*\(`)
	goGuard   = lazy.Regexp(`^\s*(?:\} else )?if (?:.*; )?(.+) \{\s*$`)

	// Each of these matches a whole assertion, in masked text with its white space folded.
	existence = lazy.Regexp(`^(?:await )?(?:assert (?:(?:[^=<>]|\w=[^=])+ (?:is not|!=) None|(?:isinstance|callable|hasattr)\(.*\)|type\(.*\) (?:is|==) \w+|len\(.*\) (?:> 0|>= [01]))(?:, ".*")?` +
		`|[\w.]+\.(?:assertIsNotNone|assertIsInstance|NotNil|NotEmpty|NotZero|IsType|assertNotNull|exists|isDefined|type)\(.*\)|assertNotNull\(.*\)` +
		`|[\w.]+\((?:typeof .*|.* instanceof \w+|.* !==? (?:undefined|null)|Array\.isArray\(.*\)|.*\.length > 0)(?:, ["'].*["'])?\)` +
		`|[\w.]+\.not(?:Strict|Deep)?Equal\(.*, (?:undefined|null)(?:, ["'].*["'])?\)` +
		`|expect\(typeof .*|expect\(.*\)\.(?:toBeDefined|toBeInstanceOf|toBeTypeOf|not\.toBeNull|not\.toBeUndefined)\(.*\)|expect\(.*\)\.(?:to\.exist|not_to be_nil)` +
		`|assert!\((?:.*\.is_some\(\)|!.*\.is_empty\(\))\)|(?:\[|test) -n .*)[; ]*$`)
	success = lazy.Regexp(`^(?:await )?(?:(?:assert |(?:assert|[\w.]+\.(?:ok|assertTrue|True))\()[^=<>!]*|[\w.]+\.(?:doesNotThrow|doesNotReject|NoError|ifError|error)\(.*` +
		`|expect\(.*\)\.(?:toBeTruthy|not\.toThrow\w*)\(.*\)|assert!\((?:true|.*\.is_ok\(\))\))[; ]*$`)
	// predicate matches a call or an operator that answers a question, so that its truth is a value.
	predicate = lazy.Regexp(`(?i)\b(?:not|in|is|any|all)\b|\b(?:is|has|can)_?[a-z]|(?:with|match\w*|test|includes|contains?|equals?|exists|valid|every|some|eq)\(`)

	goExistence = lazy.Regexp(`^(?:[^=!<>&|]+ == (?:nil|"")|len\(.*\) (?:== 0|< 1))$`)
	goSuccess   = lazy.Regexp(`(?i)^\w*(?:err|e)\w* != nil$|^.*\(.*\) != nil$`)
	goWantsErr  = lazy.Regexp(`(?i)^\w*err\w* == nil$`)
)

// Assertions finds those in the lines of a test. It reads patterns that the common frameworks share.
func Assertions(file string, lines []string) (found []Assertion) {
	masked := strings.Split(Source{file, strings.Join(lines, "\n")}.masked(), "\n")
	own, style := languageOf(file).asserting, languageOf(file).assertions
	for i := range min(len(lines), len(masked)) {
		a := Assertion{Line: i, Lines: statementLines(masked[i:]), Strength: ChecksValue}
		switch {
		case goFailure.MatchString(masked[i]) && i > 0 && goGuard.MatchString(masked[i-1]):
			a.Line, a.Lines, a.Strength = i-1, a.Lines+1, strengthOfGuard(goGuard.FindStringSubmatch(masked[i-1])[1])
		case strings.Contains(lines[i], "// Output:"), matches(own, lines[i]):
		case inlineSubtest.MatchString(masked[i]):
			a.Strength = style.strengthOf(inlineSubtest.FindStringSubmatch(masked[i])[1])
		case matches(style.declares, masked[i]), !matches(style.also, masked[i]) && (!asserting.MatchString(masked[i]) || notAsserting.MatchString(masked[i])):
			continue
		default:
			a.Strength = style.strengthOf(strings.Join(strings.Fields(strings.Join(masked[i:i+a.Lines], " ")), " "))
		}
		found = append(found, a)
	}
	return found
}

// statementLines returns how many lines it takes to close the brackets that the first opens.
func statementLines(masked []string) int {
	const longest = 50
	depth := 0
	for i, line := range masked[:min(len(masked), longest)] {
		depth += strings.Count(line, "(") + strings.Count(line, "[") - strings.Count(line, ")") - strings.Count(line, "]")
		if depth <= 0 {
			return i + 1
		}
	}
	return 1
}

func (s assertionStyle) strengthOf(statement string) Strength {
	switch {
	case matches(s.success, statement):
		return ChecksSuccess
	case existence.MatchString(statement), matches(s.existence, statement):
		return ChecksExistence
	case success.MatchString(statement) && (!predicate.MatchString(statement) || strings.Contains(statement, ".is_ok()")):
		return ChecksSuccess
	case keepsResult.MatchString(statement) && !namesAssertion.MatchString(statement):
		return ChecksSuccess
	}
	return ChecksValue
}

// strengthOfGuard reads the condition under which a Go test fails.
func strengthOfGuard(condition string) (strength Strength) {
	for alternative := range strings.SplitSeq(condition, " || ") {
		switch {
		case goSuccess.MatchString(alternative):
			strength = max(strength, ChecksSuccess)
		case goExistence.MatchString(alternative) && !goWantsErr.MatchString(alternative):
			strength = max(strength, ChecksExistence)
		default:
			return ChecksValue
		}
	}
	return strength
}

// Strength returns that of the strongest assertion of a test of the file.
func (t Test) Strength(file string) (strength Strength) {
	for _, a := range Assertions(file, t.checkedLines()) {
		strength = max(strength, a.Strength)
	}
	return strength
}

// checkedLines returns the test's lines. Of a test of one line it returns the body, whose assertion the declaration would hide.
func (t Test) checkedLines() []string {
	if t.Name == "" || len(t.Body()) > 0 {
		return t.Lines
	}
	_, body, _ := strings.Cut(strings.Replace(t.Lines[len(t.Lines)-1], "{", "=>", 1), "=>")
	return []string{strings.TrimSuffix(strings.TrimRight(body, "; }"), ")")}
}
