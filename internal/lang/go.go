package lang

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

var _ = register(language{
	name:       "Go",
	extensions: []string{".go"},
	rank:       1,
	runners: []Runner{{
		Name: "go test", Commands: []string{"go test"}, Word: "go", Marker: "testing",
		Select: func(file, test string) []string {
			return []string{goPackageOf(file), "-run", "^" + test + "$"}
		},
		SelectAll: func(files, tests []string) []string {
			packages := lists.Unique(lists.Map(files, goPackageOf))
			if len(tests) == 0 {
				return packages
			}
			return append(packages, "-run", "^("+strings.Join(tests, "|")+")$")
		},
	}},
	toolchain: Toolchain{
		// Go's test cache can't see a script that a test runs, and without -v a skipped test looks
		// like a pass. Go's other verbs ignore both flags.
		Appended:      map[string]string{"GOFLAGS": "-count=1 -test.v=true"},
		Inherited:     []string{"GOTOOLCHAIN"},
		Caches:        []string{"GOCACHE", "GOMODCACHE", "GOPATH"},
		Mirrors:       []string{"GOPROXY", "GOSUMDB", "GONOSUMDB", "GOPRIVATE"},
		Installations: []Installation{{Variable: "GOROOT"}},
	},
	warmUp: "go test -run '^$' ./...", // or each probe would compile the standard library

	files: fileKinds{
		manifests: []string{"**/{go.mod,go.work}"},
		lockfiles: []string{"**/{go.sum,go.work.sum}"},
		runners:   []string{"**/.golangci*"},
		vendored:  []string{"**/*.pb.go"},
	},
	projectFile: "go.mod",
	detect:      detectGo,

	syntax:      slashSyntax,
	declaration: lazy.Regexp(`(?m)^[ \t]*(?:func(?: \([^)]*\))?|type)\s+` + identifier + `|^(?:const|var)\s+` + identifier),
	exported:    lazy.Regexp(`^(func (\([^)]*\) )?|(type|var|const) )[A-Z]`),

	parseExports: parseGoExports,
	dependencies: goDependencies,

	testStart:     lazy.Regexp(`^\s*` + goTest),
	parseTests:    parseGoTests,
	skip:          lazy.Regexp(skipMarker + `|go:build`),
	suiteWide:     lazy.Regexp(`func (?:TestMain|init)\(`),
	compilesTests: true,

	mutations:    slices.Concat([]mutation{flipBareCondition}, valueMutations, []mutation{dropBracedStatement}),
	parseMutants: func(m *mutator) []Mutant { return append(otherGoResults(m), emptyGoFunctions(m)...) },
})

func goPackageOf(file string) string { return strings.TrimSuffix("./"+path.Dir(file), "/.") }

const goTest = `func (?:\([^)]*\) )?((?:Test|Example|Fuzz)\w*)\(`

// goFunctions returns a file's functions, and the means to place them. It fails on a syntax error.
func goFunctions(s Source) (functions []*ast.FuncDecl, places *token.File, ok bool) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, s.Path, s.Text, parser.SkipObjectResolution)
	if err != nil {
		return nil, nil, false
	}
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Body != nil {
			functions = append(functions, function)
		}
	}
	return functions, files.File(file.FileStart), true
}

var goTestName = lazy.Regexp(`^(Test|Example|Fuzz)\w*$`)

func parseGoTests(s Source) (tests []Test, ok bool) {
	functions, places, ok := goFunctions(s)
	lines := strings.Split(s.Text, "\n")
	lineOf := func(pos token.Pos) int { return places.PositionFor(pos, false).Line } // whatever //line says
	for _, function := range functions {
		if goTestName.MatchString(function.Name.Name) && function.Type.TypeParams == nil {
			first := lineOf(function.Pos())
			tests = append(tests, Test{function.Name.Name, first, first, lines[first-1 : lineOf(function.Body.Rbrace)]})
		}
	}
	return tests, ok
}

// otherGoResults makes each return statement give another first result, where its type has an easy one.
func otherGoResults(m *mutator) (mutants []Mutant) {
	functions, places, _ := goFunctions(m.Source)
	for _, function := range lists.Filter(functions, func(f *ast.FuncDecl) bool { return f.Type.Results.NumFields() > 0 }) {
		form := otherGoValue(types.ExprString(function.Type.Results.List[0].Type))
		ast.Inspect(function.Body, func(node ast.Node) bool {
			if returned, is := node.(*ast.ReturnStmt); is && form != "" && len(returned.Results) == function.Type.Results.NumFields() {
				start, end := places.Offset(returned.Results[0].Pos()), places.Offset(returned.Results[0].End())
				mutants = append(mutants, m.mutant(start, end, strings.Replace(form, "%", m.Text[start:end], 1), anotherValue))
			}
			_, isNested := node.(*ast.FuncLit)
			return !isNested
		})
	}
	slices.Reverse(mutants) // a function's last return is its usual way out
	return mutants
}

var goNumber = lazy.Regexp(`^(?:u?int\d*|float\d+|byte|rune|time\.Duration)$`)

// otherGoValue returns an expression of a type in which "%" stands for the right value, or "".
func otherGoValue(typeName string) string {
	switch element, isSlice := strings.CutPrefix(typeName, "[]"); {
	case typeName == "bool":
		return "!(%)"
	case typeName == "string":
		return `"x" + (%) + "x"`
	case goNumber.MatchString(typeName):
		return "(%) + 1"
	case isSlice:
		return "append(make(" + typeName + ", 1), " + "[]" + element + "(%)...)"
	}
	return ""
}

// emptyGoFunctions makes each function return zero values at once. That always builds, where most
// edits of a body would leave a variable or an import unused.
func emptyGoFunctions(m *mutator) (mutants []Mutant) {
	functions, places, _ := goFunctions(m.Source)
	for _, function := range functions {
		if len(function.Body.List) == 0 {
			continue
		}
		var zeros []string
		if results := function.Type.Results; results.NumFields() > 0 && results.List[0].Names == nil {
			for _, result := range results.List {
				zeros = append(zeros, "*new("+m.Text[places.Offset(result.Type.Pos()):places.Offset(result.Type.End())]+")")
			}
		}
		brace, body := places.Offset(function.Body.Lbrace), "{ if true { return "+strings.Join(zeros, ", ")+" };"
		mutants = append(mutants, m.mutant(brace, brace+1, body, function.Name.Name+emptied))
	}
	return mutants
}

// parseGoExports lists what another module could use, so nothing of a command or an internal package.
func parseGoExports(s Source) (exports []Export, ok bool) {
	file, err := parser.ParseFile(token.NewFileSet(), s.Path, s.Text, parser.SkipObjectResolution)
	if err != nil || file.Name.Name == "main" || strings.Contains("/"+s.Path, "/internal/") {
		return nil, err == nil
	}
	add := func(owner string, name *ast.Ident, form ast.Expr) {
		if !name.IsExported() || (owner != "" && !token.IsExported(owner)) {
			return
		}
		export := Export{Name: strings.TrimPrefix(owner+"."+name.Name, ".")}
		if form != nil {
			export.Form = types.ExprString(form)
		}
		exports = append(exports, export)
	}
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.FuncDecl:
			owner := ""
			if node.Recv.NumFields() > 0 {
				owner, _, _ = strings.Cut(strings.TrimPrefix(types.ExprString(node.Recv.List[0].Type), "*"), "[")
			}
			add(owner, node.Name, node.Type)
		case *ast.ValueSpec:
			for _, name := range node.Names {
				add("", name, node.Type)
			}
		case *ast.TypeSpec:
			form := node.Type
			if fields, isStruct := form.(*ast.StructType); isStruct {
				form = nil
				for _, field := range fields.Fields.List {
					for _, name := range field.Names {
						add(node.Name.Name, name, field.Type)
					}
				}
			}
			add("", node.Name, form)
		case *ast.File, *ast.GenDecl:
			return true
		}
		return false
	})
	return exports, true
}

// goDependencies leaves out indirect requirements, which follow from the others.
func goDependencies(s Source) (found []Dependency, ok bool) {
	module, err := modfile.ParseLax(s.Path, []byte(s.Text), nil)
	if path.Base(s.Path) != "go.mod" || err != nil {
		return nil, path.Base(s.Path) == "go.work"
	}
	for _, required := range module.Require {
		if !required.Indirect {
			found = append(found, Dependency{Name: required.Mod.Path})
		}
	}
	return found, true
}

var goFile = lazy.Regexp(`\.go$`)

// detectGo checks each module by itself, since ./... stops at a nested one, in a workspace too.
func detectGo(c *checkout) {
	var members []string
	workspaces := c.dirsWith("go.work")
	for _, root := range workspaces {
		members = append(members, addGoWorkspace(c, root, members)...)
	}
	for _, dir := range lists.Without(c.dirsWith("go.mod"), members) {
		tool := "go"
		if slices.Contains(workspaces, dir) || withinAny(dir, workspaces) {
			tool = "GOWORK=off go"
		}
		addGoModule(c, dir, tool)
	}
}

func addGoModule(c *checkout, dir, tool string) {
	if len(c.under(dir, goFile, nestedIn(dir, c.dirsWith("go.mod"))...)) == 0 {
		return
	}
	setup := tool + " mod download"
	if c.has(dir, "vendor/modules.txt") || !strings.Contains(c.read(dir, "go.mod"), "require") {
		setup = ""
	}
	c.add("Go", dir, setup, goChecks(tool, nil)...)
	c.allow("go test")
}

func goChecks(tool string, paths []string) []Step {
	return []Step{
		{Name: "vet", Run: tool + " vet ./...", First: true, Paths: paths},
		{Name: "tests", Run: tool + " test -count=1 -json ./...", Results: "go-json", Paths: paths},
	}
}
