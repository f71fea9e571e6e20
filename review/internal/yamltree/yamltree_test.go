package yamltree

import (
	"fmt"
	"strings"
	"testing"

	"github.com/goccy/go-yaml/ast"

	"wavegate/review/internal/input"
)

// read returns the values of a document with the keys name, list, on and inner, or its first fault.
func read(text string) string {
	r, root, err := Open(input.File{Name: "a.yml", Content: []byte(text)})
	if err != nil {
		return err.Error()
	}
	var values []any
	var fields Fields
	fields = Fields{
		"name":  func(n ast.Node) { values = append(values, r.Text(n)) },
		"list":  func(n ast.Node) { values = append(values, Each(r, n, r.Duration)) },
		"on":    func(n ast.Node) { values = append(values, r.Boolean(n)) },
		"inner": func(n ast.Node) { Each(r, n, func(n ast.Node) bool { r.Mapping(n, fields); return true }) },
	}
	r.Mapping(root, fields)
	if r.Err() != nil {
		return r.Err().Error()
	}
	return fmt.Sprint(values)
}

func TestValuesAndFaults(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "[]",
		"name: 1.20\nlist: 90 s\non: Yes": "[1.20 [1m30s] true]",
		"name:\nlist: [1s, 2m]":           "[[1s 2m0s]]",
		"inner:\n  - &a {name: x}\n  - {<<: *a, on: no}":                "[x x false]",
		"inner: [&a {name: x}, &b {name: y, on: no}, {<<: [*a, *b]}]":   "[x y false x false]",
		"inner: [&a {name: x}, &b {<<: *a, on: no}, {<<: *b, on: yes}]": "[x x false x true]",
		"inner: [&a {name: x}, {name: z, <<: *a}]":                      "[x z]",
		"name: a\nnaem: b\nlist: 5":                                     `a.yml:2: unknown key "naem"`,
		"name: [a]":                                                     "a.yml:1: one value belongs here",
		"name: !x a":                                                    "a.yml:1: YAML reads a value that starts with ! as a tag",
		"name: a\n---\nname: b":                                         "a.yml:3: a second YAML document",
		"name: 'a":                                                      "a.yml:1: this is not valid YAML",
	} {
		if got := read(text); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
