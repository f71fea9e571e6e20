package main

import (
	"regexp"
	"strings"
)

// suppress imports in place, since an import at the top would be outside the added lines.
const suppress = "__import__('contextlib').suppress(BaseException)"

var (
	pythonCheck = regexp.MustCompile(`\bassert\b|\braise AssertionError\b|` +
		`\b(?:self\.(?:assert|fail)\w*|pytest\.(?:raises|warns|deprecated_call|fail)|raises)\(|\.assert_\w+\(`)
	pythonRaises   = regexp.MustCompile(`(?i)raises|warns|deprecated_call|Logs`)
	pythonCompares = regexp.MustCompile(`^self\.assert(\w*Equals?|Is|IsNot|In|NotIn|Less|Greater|(Not)?Regex)\($`)
	pythonOfOne    = regexp.MustCompile(`^self\.assert(True|IsNotNone|(Not)?IsInstance|(False|IsNone))\($`)
	pythonOperator = regexp.MustCompile(`[=!<>]=|\s[<>]\s|\b(is not|is|not in|in)\b`)
	pythonLogic    = regexp.MustCompile(`^not\b|\b(and|or|if|lambda)\b`)
	pythonKeyword  = regexp.MustCompile(`^(\*|\w+\s*=[^=])`)
)

// pythonAssertions finds those of pytest and unittest.
func pythonAssertions(s source) (found []assertion) {
	for _, match := range pythonCheck.FindAllStringIndex(s.code, -1) {
		switch start := (span{match[0], match[1]}); s.at(start) {
		case "assert":
			found = append(found, pythonAssert(s, start))
		case "raise AssertionError":
			whole := pythonStatement(s, start.from)
			found = append(found, assertion{span: whole, stripped: []edit{{whole, "pass"}}})
		default:
			found = append(found, pythonCall(s, start))
		}
	}
	return found
}

func pythonStatement(s source, from int) span {
	to := s.next(from, ";\n")
	for to < len(s.code) && strings.HasSuffix(strings.TrimSuffix(s.code[:to], "\r"), `\`) {
		to = s.next(to+1, ";\n")
	}
	return s.trim(span{from, to})
}

func pythonAssert(s source, keyword span) assertion {
	whole := pythonStatement(s, keyword.from)
	subject, hasValue := s.trim(span{keyword.to, min(whole.to, s.next(keyword.to, ","))}), true
	if strings.HasPrefix(s.at(subject), "(") && s.next(subject.from+1, ",") == subject.to-1 {
		subject = s.trim(span{subject.from + 1, subject.to - 1})
	}
	outline := s.outline(subject)
	if pythonLogic.MatchString(outline) {
		hasValue = !strings.HasPrefix(outline, "not ")
	} else if op := pythonOperator.FindStringIndex(outline); op != nil {
		subject, hasValue = s.subjectAmong(s.trim(span{subject.from, subject.from + op[0]}), s.trim(span{subject.from + op[1], subject.to}))
		hasValue = hasValue || outline[op[0]:op[1]] == "is not"
	}
	left, right := pythonBrackets(s, subject)
	a := assertion{span: whole, stripped: around(whole, subject, left, right)}
	if hasValue {
		a.something = around(whole, subject, "assert "+left, right+" is not None")
	}
	return a
}

// pythonBrackets returns those that an expression needs to stand alone, or before an operator.
func pythonBrackets(s source, expression span) (left, right string) {
	if strings.ContainsAny(s.outline(expression), " \n") {
		return "(", ")"
	}
	return "", ""
}

func pythonCall(s source, start span) assertion {
	args, end := s.arguments(start.to)
	a, name := assertion{span: span{start.from, end}}, s.at(start)
	var subject span
	var hasValue bool
	switch one := pythonOfOne.FindStringSubmatch(name); {
	case strings.HasSuffix(name, ".fail("):
		a.stripped = []edit{{a.span, "None"}}
		return a
	case pythonRaises.MatchString(name):
		a.stripped = pythonCaught(s, a.span, name, args)
		return a
	case len(args) == 0 || pythonKeyword.MatchString(s.at(args[0])):
		return a
	case one != nil:
		subject, hasValue = args[0], one[3] == ""
	case pythonCompares.MatchString(name) && len(args) > 1:
		subject, hasValue = s.subjectAmong(args[0], args[1])
	default:
		return a
	}
	left, right := pythonBrackets(s, subject)
	a.stripped = around(a.span, subject, left, right)
	if hasValue {
		a.something = around(a.span, subject, "self.assertIsNotNone(", ")")
	}
	return a
}

// pythonCaught ignores an expected exception. It gives up on one that is bound to a name, which later lines need.
func pythonCaught(s source, call span, name string, args []span) []edit {
	before, callable := strings.TrimSpace(s.lineBefore(call.from)), 1
	if strings.Contains(name, "Regex") {
		callable = 2
	}
	switch {
	case strings.HasPrefix(before, "with") && !strings.HasPrefix(strings.TrimSpace(s.code[call.to:]), "as "):
		return []edit{{call, suppress}}
	case before == "" && len(args) > callable && !pythonKeyword.MatchString(s.at(args[callable])):
		opening := "with " + suppress + ": __import__('functools').partial("
		return around(call, span{args[callable].from, args[len(args)-1].to}, opening, ")()")
	}
	return nil
}
