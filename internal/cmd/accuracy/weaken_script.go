package main

import (
	"regexp"
	"strings"
)

var (
	assertCall = regexp.MustCompile(`(?:^|[^.\w$])((?:t\.)?assert(?:\.strict)?|should(?:\.not)?|s*\d?t{1,3}\d?)(\.\w+|\[~+\])?\(`)
	comparison = regexp.MustCompile(`(?i)equal|same|match|^(is|isNot|not|has|hasStrict|like|include|eql)$`)
	truthy     = regexp.MustCompile(`^(|ok|true|assert|truthy|exists?|type|isTrue|isOk|isDefined)$`)
	falsy      = regexp.MustCompile(`^(notOk|notok|false|falsy|error|ifError|ifErr|isFalse|isUndefined)$`)
	otherCheck = regexp.MustCompile(`(?i)snapshot|throw|resolve|reject|emits|^not`)
	plainStart = regexp.MustCompile(`^[A-Za-z_$]`)
	function   = regexp.MustCompile(`^(async\b\s*)?(function\b|(~+|\w+)\s*=>)`)
	continued  = regexp.MustCompile(`([(,=>?:&|]|\b(return|await))$`)
	planCall   = regexp.MustCompile(`\b(\w+)\.(plan|assertions|hasAssertions)\(`)
)

// use is what becomes of a stripped assertion's subject.
type use int

const (
	evaluated use = iota
	called        // a function that shouldn't throw
	caught        // a function that should
	settled       // a promise that should be rejected, or a function that returns one
)

// assertCalls finds the assertions of tape, tap and node:assert, and should.js's functions.
func assertCalls(s source) (found []assertion) {
	for _, match := range assertCall.FindAllStringSubmatchIndex(s.code, -1) {
		receiver, method := s.code[match[2]:match[3]], strings.Trim(s.text[max(0, match[4]):max(0, match[5])], `.[]'"`)
		isLibrary := strings.Contains(receiver, "assert") || strings.HasPrefix(receiver, "should")
		if method == "" && !strings.Contains(receiver, "assert") {
			continue
		}
		args, end := s.arguments(match[1])
		a := assertCallOf(s, span{match[2], end}, receiver, method, args)
		if a.stripped != nil || isLibrary || otherCheck.MatchString(method) {
			found = append(found, a)
		}
	}
	return found
}

func assertCallOf(s source, whole span, receiver, method string, args []span) assertion {
	a := assertion{span: whole}
	if method == "fail" {
		a.stripped = []edit{{whole, "void 0"}}
	}
	if len(args) == 0 {
		return a
	}
	subject, hasValue, how := args[0], false, evaluated
	switch {
	case method == "throws":
		how = caught
	case method == "doesNotThrow":
		how = called
	case method == "rejects" || method == "doesNotReject":
		how = settled
	case comparison.MatchString(method) && len(args) > 1 && !otherCheck.MatchString(strings.TrimPrefix(method, "not")):
		subject, hasValue = s.subjectAmong(args[0], args[1])
	case truthy.MatchString(method):
		hasValue = true
	case !falsy.MatchString(method):
		return a
	}
	a.stripped = scriptStripped(s, whole, subject, how, planFiller(s, receiver, whole.from))
	switch {
	case !hasValue || receiver == "should.not":
	case strings.Contains(receiver, "assert"): // whose notEqual is loose, and so refuses null
		a.something = around(whole, subject, receiver+".notStrictEqual(", ", undefined)")
	case receiver == "should":
		a.something = around(whole, subject, "should(", ").not.equal(undefined)")
	default:
		a.something = around(whole, subject, receiver+".notEqual(", ", undefined)")
	}
	return a
}

// planFiller returns a call that checks nothing but counts, if the test around an offset counts its
// assertions. The plan itself must stay: it may be on an old line, and it ends an asynchronous test.
func planFiller(s source, receiver string, offset int) string {
	tester, _, _ := strings.Cut(receiver, ".")
	for _, match := range planCall.FindAllStringSubmatchIndex(s.code[:offset], -1) {
		if s.code[match[2]:match[3]] != tester || s.next(match[0], "") < offset {
			continue
		}
		switch receiver {
		case "expect":
			return "expect(true).toBe(true)"
		case "t.assert":
			return "t.assert.ok(true)"
		}
		return receiver + ".pass()"
	}
	return ""
}

// scriptStripped leaves only the subject. What it writes starts with a word, since a bracket would
// continue a line that has no semicolon.
func scriptStripped(s source, whole, subject span, how use, filler string) []edit {
	var before, after string
	isFunction := function.MatchString(s.outline(subject))
	switch how {
	case caught:
		previous := strings.TrimSpace(s.code[:whole.from])
		if continued.MatchString(previous[max(0, len(previous)-len(" return")):]) {
			return nil // try is a statement
		}
		if strings.HasPrefix(s.code[whole.to:], ";") {
			whole.to++
		}
		if filler != "" {
			filler = " " + filler + ";"
		}
		return around(whole, subject, "try { (", ")(); } catch (ignored) { /* expected */ }"+filler)
	case settled:
		if before, after = "Promise.resolve(", ").catch(() => {})"; isFunction {
			before = "Promise.resolve().then("
		}
		if filler != "" {
			after += ".then(() => " + filler + ")"
		}
		return around(whole, subject, before, after)
	case called:
		before, after = "(", ")()"
	case evaluated:
	}
	if filler != "" {
		after += ", " + filler
	}
	if after != "" || isFunction || !plainStart.MatchString(s.at(subject)) {
		before, after = "void ("+before, after+")"
	}
	return around(whole, subject, before, after)
}
