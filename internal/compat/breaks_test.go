package compat

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

const sample = `
type Record struct { ID string "json:id"; Steps []step }
type step struct { Tool string }
type Memo interface { Once(key string) }
func (Record) Next() string
func Open(path string, more ...int) *Record
const Met = "met"
`

func TestOnlyRemovalsAndChangesBreakAnAPI(t *testing.T) {
	released := parseDescription(describeSource(t, "", sample, nil).String())
	for _, c := range []struct{ name, old, new, broken string }{
		{"a new function", "const", "func Added() step\nconst", ""},
		{"a new field", "Tool string", "Tool string; Line int", ""},
		{"a new name for a hidden type", "const", "type A = step\nconst", ""},
		{"a renamed parameter", "path string", "name string", ""},
		{"a renamed hidden type", "step", "stage", ""},
		{"a removed function", "func Open", "func open", "api.Open is gone"},
		{"a removed method", "Next", "next", "api.Record.Next is gone"},
		{"a method that needs a pointer", "(Record)", "(*Record)", "api.Record.Next has changed"},
		{"a slice for a variadic", "...int", "[]int", "api.Open has changed"},
		{"a changed tag", "json:id", "json:key", "api.Record.ID has changed"},
		{"a changed value", `"met"`, `"done"`, "api.Met has changed"},
		{"a larger interface", "(key string)", "(key string); Forget()", "api.Memo has changed"},
		{"a change in a hidden type", "Tool string", "Tool int", "{api.Record.Steps}.Tool has changed"},
		{"a struct that can't be compared", "Tool string", "Tool string; more []int", "{api.Record.Steps} == is gone"},
	} {
		today := describeSource(t, "", strings.ReplaceAll(sample, c.old, c.new), released)
		var got []string
		for _, message := range released.breaks(today) {
			got = append(got, strings.Split(message, "\n")[0])
		}
		if strings.Join(got, "; ") != c.broken {
			t.Errorf("%s: got %q, want %q", c.name, got, c.broken)
		}
	}
}

func TestTypesMayMoveBehindAliases(t *testing.T) {
	const aliases = `import "m/internal/inner"
type (Record = inner.Stored; Memo = inner.Memo)
func Open(path string, more ...int) *Record
const Met = inner.Met`
	released := describeSource(t, "", sample, nil)
	moved := strings.ReplaceAll(sample, "Record", "Stored")
	if got := released.breaks(describeSource(t, moved, aliases, released)); got != nil {
		t.Errorf("the move broke %q", got)
	}
	moved = strings.ReplaceAll(moved, "Tool", "Program")
	if got := released.breaks(describeSource(t, moved, aliases, released)); len(got) != 1 {
		t.Errorf("a field that was renamed behind an alias broke %q", got)
	}
}

// describeSource describes the package m/api, which may import m/internal/inner.
func describeSource(t *testing.T, inner, outer string, released Description) Description {
	t.Helper()
	check := func(path, source string, imports types.Importer) *types.Package {
		files := token.NewFileSet()
		file, err := parser.ParseFile(files, path, source, 0)
		if err != nil {
			t.Fatal(err)
		}
		pkg, err := (&types.Config{Importer: imports, IgnoreFuncBodies: true}).Check(path, files, []*ast.File{file}, nil)
		if err != nil {
			t.Fatal(err)
		}
		return pkg
	}
	imports := onePackage{check("m/internal/inner", "package inner\n"+inner, nil)}
	return describeAPI("m", []*types.Package{check("m/api", "package api\n"+outer, imports)}, released)
}

type onePackage struct{ pkg *types.Package }

func (o onePackage) Import(string) (*types.Package, error) { return o.pkg, nil }
