package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

var (
	goTester  = regexp.MustCompile(`(\w+) +\*?testing\.(?:T|B|F|TB)\b`)
	goLogs    = map[string]string{"Error": "Log", "Errorf": "Logf", "Fatal": "Log", "Fatalf": "Logf", "Fail": "Log", "FailNow": "Log"}
	goOthers  = regexp.MustCompile(`\b(assert|require|is|qt)\.[A-Z]\w*\(`)
	goOutput  = regexp.MustCompile(`(?im)^\s*// (unordered )?output:.*(\n\s*//.*)*`)
	goNoValue = regexp.MustCompile(`\b(nil|err\w*|\w+Err)\b`)
	goCompare = regexp.MustCompile(`^(len|(reflect|bytes|strings|slices|maps|cmp)\.\w+)$`)
	goName    = regexp.MustCompile(`[A-Za-z_]\w*`)
)

// goAssertions finds the calls that fail a test. It isn't ok if the file doesn't parse.
func goAssertions(s source) (found []assertion, ok bool) {
	file, err := parser.ParseFile(token.NewFileSet(), "", s.text, parser.SkipObjectResolution)
	if err != nil {
		return nil, false
	}
	testers := map[string]bool{}
	for _, match := range goTester.FindAllStringSubmatch(s.code, -1) {
		testers[match[1]] = true
	}
	ast.PreorderStack(file, nil, func(node ast.Node, parents []ast.Node) bool {
		if call, isCall := node.(*ast.CallExpr); isCall {
			if method, isMethod := call.Fun.(*ast.SelectorExpr); isMethod && goLogs[method.Sel.Name] != "" {
				if receiver := s.at(spanOf(method.X)); testers[receiver[strings.LastIndexByte(receiver, '.')+1:]] {
					found = append(found, goFailure(s, call, method.Sel, parents))
				}
			}
		}
		return true
	})
	for _, match := range slices.Concat(goOthers.FindAllStringIndex(s.code, -1), goOutput.FindAllStringIndex(s.text, -1)) {
		found = append(found, assertion{span: span{match[0], match[1]}})
	}
	return found, true
}

// spanOf needs the node's file to be the first of its set.
func spanOf(node ast.Node) span { return span{int(node.Pos()) - 1, int(node.End()) - 1} }

// goFailure makes a failing call log, or weakens the condition of the if that it stands in.
func goFailure(s source, call *ast.CallExpr, method *ast.Ident, parents []ast.Node) assertion {
	a := assertion{span: spanOf(call), stripped: []edit{{spanOf(method), goLogs[method.Name]}}}
	guard, isGuarded := parents[max(0, len(parents)-3)].(*ast.IfStmt)
	if !isGuarded || parents[len(parents)-2] != guard.Body {
		return a
	}
	condition := spanOf(guard.Cond)
	a.from = condition.from
	if goNoValue.MatchString(s.at(condition)) {
		return a
	}
	subject := goSubject(s, guard.Cond)
	a.something = around(condition, subject, "interface{}(", ") == nil") // any needs a go.mod of 1.18
	// The condition may hold the only use of a variable or an import, without which the file won't build.
	kept := goName.FindAllString(s.at(subject)+s.at(spanOf(guard.Body))+" len true false", -1)
	if slices.ContainsFunc(goName.FindAllString(s.at(condition), -1), func(name string) bool { return !slices.Contains(kept, name) }) {
		line := s.lineBefore(spanOf(call).from)
		indent := line[:len(line)-len(strings.TrimLeft(line, "\t"))]
		a.something = append(a.something, edit{span{a.to, a.to}, "\n" + indent + "_ = " + s.text[condition.from:condition.to]})
	}
	return a
}

// goSubject returns the value that a condition is about.
func goSubject(s source, condition ast.Expr) span {
	var operands []ast.Expr
	switch e := ast.Unparen(condition).(type) {
	case *ast.UnaryExpr:
		operands = []ast.Expr{e.X}
	case *ast.BinaryExpr:
		operands = []ast.Expr{e.X, e.Y}
	case *ast.CallExpr:
		if goCompare.MatchString(s.at(spanOf(e.Fun))) {
			operands = e.Args
		} else if method, isMethod := e.Fun.(*ast.SelectorExpr); isMethod && method.Sel.Name == "Equal" {
			operands = []ast.Expr{method.X}
		}
	}
	if len(operands) == 0 {
		return spanOf(condition)
	}
	subject := goSubject(s, operands[0])
	if len(operands) > 1 {
		subject, _ = s.subjectAmong(subject, goSubject(s, operands[1]))
	}
	return subject
}
