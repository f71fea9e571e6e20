package main

import (
	"regexp"
	"strings"
)

var (
	expectCall    = regexp.MustCompile(`(?:^|[^.\w$])(expect(?:\.soft)?|should)\(`)
	shouldWord    = regexp.MustCompile(`\s*\.should\b`)
	supertestCall = regexp.MustCompile(`\.expect\(`)
	chainLink     = regexp.MustCompile(`^\s*\.\w+\(?`)
	expectsThrow  = regexp.MustCompile(`\.(toThrow|throw)`)
	expectsNone   = regexp.MustCompile(`(?i)undefined|falsy|\.not\.(toBeDefined|toBeTruthy|exist|be\.ok)`)
	callbackName  = regexp.MustCompile(`^(done|cb|callback|next)$`)
)

// expectChains finds expect(a).matcher(b) of Vitest, Jest and Chai, and should(a).matcher(b).
func expectChains(s source) (found []assertion) {
	for _, match := range expectCall.FindAllStringSubmatchIndex(s.code, -1) {
		args, end := s.arguments(match[1])
		whole := span{match[2], chainEnd(s, end)}
		if len(args) == 0 || whole.to == end {
			found = append(found, assertion{span: whole})
			continue
		}
		reduced := ").toBeDefined()"
		switch chain := strings.TrimSpace(s.code[end:whole.to]); {
		case s.code[match[2]:match[3]] == "should":
			reduced = ").not.equal(undefined)"
		case strings.HasPrefix(chain, ".to.") || strings.HasPrefix(chain, ".not.to."):
			reduced = ").to.not.equal(undefined)"
		case strings.HasPrefix(chain, ".resolves"):
			reduced = ").resolves.toBeDefined()"
		}
		found = append(found, chainOf(s, whole, args[0], s.code[match[2]:match[1]], reduced))
	}
	return found
}

// shouldChains finds a.should.matcher(b).
func shouldChains(s source) (found []assertion) {
	for _, match := range shouldWord.FindAllStringIndex(s.code, -1) {
		subject := span{operandStart(s, match[0]), match[0]}
		found = append(found, chainOf(s, span{subject.from, chainEnd(s, match[1])}, subject, "", ".should.not.equal(undefined)"))
	}
	return found
}

// chainOf returns an assertion whose matchers follow its subject, given the text that reduces it.
func chainOf(s source, whole, subject span, before, after string) assertion {
	chain, how := s.code[subject.to:whole.to], evaluated
	switch throws := expectsThrow.MatchString(chain); {
	case strings.Contains(chain, ".reject"):
		how = settled
	case throws && strings.Contains(chain, ".not."):
		how = called
	case throws:
		how = caught
	}
	a := assertion{span: whole, stripped: scriptStripped(s, whole, subject, how, planFiller(s, "expect", whole.from))}
	if how == evaluated && !expectsNone.MatchString(chain) {
		a.something = around(whole, subject, before, after)
	}
	return a
}

func chainEnd(s source, end int) int {
	for link := chainLink.FindString(s.code[end:]); link != ""; link = chainLink.FindString(s.code[end:]) {
		if end += len(link); strings.HasSuffix(link, "(") {
			_, end = s.arguments(end)
		}
	}
	return end
}

// operandStart returns where the chain of names, calls and indexes that ends at an offset starts.
func operandStart(s source, from int) int {
	for depth := 0; from > 0; from-- {
		c := s.code[from-1]
		inName := plainStart.MatchString(string(c)) || strings.IndexByte("0123456789.?~", c) >= 0
		beforeDot := strings.IndexByte(" \t\r\n", c) >= 0 && strings.HasPrefix(strings.TrimSpace(s.code[from:]), ".")
		if depth -= nesting(c); depth < 0 || (depth == 0 && nesting(c) == 0 && !inName && !beforeDot) {
			break
		}
	}
	return from
}

// supertestCalls finds each .expect(...) of a request. One with a callback also sends the request.
func supertestCalls(s source) (found []assertion) {
	const responds = ".expect(function (res) { if (res === undefined) throw new Error('no response') })"
	for _, match := range supertestCall.FindAllStringIndex(s.code, -1) {
		args, end := s.arguments(match[1])
		whole := span{match[0], end}
		a := assertion{whole, []edit{{whole, ""}}, []edit{{whole, responds}}}
		if len(args) > 1 {
			switch last := args[len(args)-1]; {
			case callbackName.MatchString(s.at(last)):
				a.stripped, a.something = around(whole, last, ".end(function () { ", "() })"), around(whole, last, responds+".end(", ")")
			case function.MatchString(s.outline(last)):
				a.stripped, a.something = around(whole, last, ".end(", ")"), around(whole, last, responds+".end(", ")")
			}
		}
		found = append(found, a)
	}
	return found
}
