// Package yamltree reads YAML that people write, and names the line and the mend of each fault.
package yamltree

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"wavegate/internal/yamlsize"
	"wavegate/review/internal/input"
)

// Reader takes values from YAML's syntax tree, which knows their lines and keeps them as they were
// typed: 1.20 stays "1.20". It keeps the first fault, and returns zero values after it.
type Reader struct {
	file    input.File
	anchors map[string]ast.Node
	err     error
	spent   int // of maxExpanded
}

// maxExpanded bounds the bytes that are read, with each use of an alias counted anew. A value counts for
// at least valueCost.
const maxExpanded, valueCost = 8 << 20, 16

// Fields maps the keys of a mapping to what reads their values.
type Fields map[string]func(ast.Node)

// Open returns a reader, and the document's root, which is nil for an empty file.
func Open(file input.File) (*Reader, ast.Node, error) {
	text, err := file.Text()
	if err != nil {
		return nil, nil, err
	}
	if fault := yamlsize.Check(text); fault != nil {
		return nil, nil, file.Error(fault.Line, fault.Problem, "make the file smaller and flatter")
	}
	parsed, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		line, message := 0, err.Error()
		if fault, ok := errors.AsType[yaml.Error](err); ok && fault.GetToken() != nil {
			line, message = fault.GetToken().Position.Line, fault.GetMessage()
		}
		return nil, nil, file.Error(line, "this is not valid YAML: "+message, "check the indentation (spaces, not tabs), and quote values that hold : * or #")
	}
	r := &Reader{file: file, anchors: map[string]ast.Node{}}
	var root ast.Node
	for _, document := range parsed.Docs {
		if _, isDirective := document.Body.(*ast.DirectiveNode); document.Body == nil || isDirective {
			continue
		}
		if root != nil {
			r.Fail(document.Body, "a second YAML document starts here", "remove the --- above it")
		}
		root = document.Body
		for _, n := range ast.Filter(ast.AnchorType, root) {
			if anchor, ok := n.(*ast.AnchorNode); ok {
				r.anchors[anchor.Name.GetToken().Value] = anchor.Value
			}
		}
	}
	return r, root, nil
}

// Err is the first fault.
func (r *Reader) Err() error { return r.err }

// Fail notes a fault at a node, unless there is one already.
func (r *Reader) Fail(n ast.Node, problem, mend string) {
	if r.err == nil {
		r.err = r.file.Error(n.GetToken().Position.Line, problem, mend)
	}
}

// value looks through anchors, aliases and tags. It returns nil for an empty value.
func (r *Reader) value(n ast.Node) ast.Node {
	for range 16 {
		switch typed := n.(type) {
		case nil, *ast.NullNode, *ast.CommentGroupNode:
			return nil
		case *ast.AnchorNode:
			n = typed.Value
		case *ast.TagNode:
			if !strings.HasPrefix(typed.Start.Value, "!!") {
				r.Fail(n, "YAML reads a value that starts with ! as a tag", "put it in quotes")
			}
			n = typed.Value
		case *ast.AliasNode:
			n = r.anchors[typed.Value.GetToken().Value]
			if n == nil {
				r.Fail(typed, "YAML reads a value that starts with * as an alias", "put it in quotes")
			}
		default:
			return r.charged(n)
		}
	}
	r.Fail(n, "this alias leads back to itself", "write the value out")
	return nil
}

// charged counts a value against maxExpanded. It returns nil once that is spent.
func (r *Reader) charged(n ast.Node) ast.Node {
	r.spent += valueCost + len(n.GetToken().Value)
	if literal, ok := n.(*ast.LiteralNode); ok {
		r.spent += len(literal.Value.Value)
	}
	if r.spent > maxExpanded {
		r.Fail(n, "the aliases here repeat too much", "write out what is needed")
		return nil
	}
	return n
}

// IsMapping reports whether the node holds keys and values.
func (r *Reader) IsMapping(n ast.Node) bool {
	_, ok := r.value(n).(*ast.MappingNode)
	return ok
}

// Pairs returns a mapping's entries, with those that it merges in first. Of several with one key, only the one
// that counts is kept: the mapping's own, or else that of the first mapping merged.
func (r *Reader) Pairs(n ast.Node) []*ast.MappingValueNode { return r.pairs(n, 0) }

// maxMerges is how deep mappings may merge each other.
const maxMerges = 16

func (r *Reader) pairs(n ast.Node, depth int) (own []*ast.MappingValueNode) {
	if depth > maxMerges {
		r.Fail(n, "this merge leads back to itself, or through too many others", "write the keys out")
	}
	mapping, ok := r.value(n).(*ast.MappingNode)
	if !ok {
		if r.value(n) != nil {
			r.Fail(n, "keys and values belong here", "write them as key: value, each on a line")
		}
		return nil
	}
	var merged []*ast.MappingValueNode
	for _, pair := range mapping.Values {
		if !pair.Key.IsMergeKey() {
			own = append(own, pair)
		} else if r.err == nil {
			merged = append(merged, slices.Concat(Each(r, pair.Value, func(source ast.Node) []*ast.MappingValueNode { return r.pairs(source, depth+1) })...)...)
		}
	}
	taken := map[string]bool{}
	isOverridden := func(pair *ast.MappingValueNode) bool {
		key := r.Text(pair.Key)
		defer func() { taken[key] = true }()
		return taken[key]
	}
	for _, pair := range own {
		isOverridden(pair)
	}
	return append(slices.DeleteFunc(merged, isOverridden), own...)
}

// Mapping reads each entry with its field. An unknown key is a fault, and an empty value is passed over.
func (r *Reader) Mapping(n ast.Node, known Fields) {
	for _, pair := range r.Pairs(n) {
		key := r.Text(pair.Key)
		if r.err != nil {
			return
		} else if read := known[key]; read == nil {
			r.Fail(pair.Key, fmt.Sprintf("unknown key %q", key), suggest(key, slices.Sorted(maps.Keys(known))))
		} else if r.value(pair.Value) != nil {
			read(pair.Value)
		}
	}
}

func suggest(word string, choices []string) string {
	nearest, distance := input.Nearest(word, choices)
	if distance <= max(2, len(word)/2) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("the nearest is %q; use one of %s", nearest, strings.Join(choices, ", "))
}

// Each reads a list. A single value stands for a list of one.
func Each[T any](r *Reader, n ast.Node, read func(ast.Node) T) []T {
	list, ok := r.value(n).(*ast.SequenceNode)
	if !ok {
		return []T{read(n)}
	}
	values := make([]T, 0, len(list.Values))
	for i := 0; i < len(list.Values) && r.err == nil; i++ {
		values = append(values, read(list.Values[i]))
	}
	return values
}

// Text reads one value as it was typed.
func (r *Reader) Text(n ast.Node) string {
	switch value := r.value(n).(type) {
	case nil:
	case *ast.LiteralNode:
		return value.Value.Value
	case *ast.StringNode:
		return value.Value
	case ast.ScalarNode:
		return value.GetToken().Value
	default:
		r.Fail(n, "one value belongs here, not a list or keys", "put the value in quotes if it holds : [ or {")
	}
	return ""
}

// Choice reads one of some lower-case words, in any case.
func (r *Reader) Choice(n ast.Node, choices ...string) string {
	word := strings.ToLower(strings.TrimSpace(r.Text(n)))
	if !slices.Contains(choices, word) {
		r.Fail(n, fmt.Sprintf("%q is not allowed here", r.Text(n)), "write "+strings.Join(choices, " or "))
	}
	return word
}

// Boolean reads true, false, yes or no.
func (r *Reader) Boolean(n ast.Node) bool {
	if word := strings.ToLower(r.Text(n)); word == "yes" || word == "no" {
		return word == "yes"
	}
	return r.Choice(n, "true", "false") == "true"
}

// Count reads a whole number, from 0.
func (r *Reader) Count(n ast.Node) int {
	count, err := strconv.Atoi(r.Text(n))
	if err != nil || count < 0 {
		r.Fail(n, fmt.Sprintf("%q is not a count", r.Text(n)), "write a whole number, such as 3")
	}
	return count
}

// Duration reads a time with its unit.
func (r *Reader) Duration(n ast.Node) time.Duration {
	duration, err := time.ParseDuration(strings.ReplaceAll(r.Text(n), " ", ""))
	if err != nil || duration < 0 {
		r.Fail(n, fmt.Sprintf("%q is not a duration", r.Text(n)), "write one with its unit, such as 90s or 10m")
	}
	return duration
}

// Timeout reads a duration above zero.
func (r *Reader) Timeout(n ast.Node) time.Duration {
	timeout := r.Duration(n)
	if timeout == 0 {
		r.Fail(n, "a timeout of zero lets nothing run", "write one such as 90s or 10m")
	}
	return timeout
}

// Version reads a file's format version.
func (r *Reader) Version(n ast.Node) {
	if version := r.Text(n); version != "1" {
		r.Fail(n, fmt.Sprintf("this wavegate reads version 1, not %q", version), "write version: 1, or upgrade wavegate")
	}
}

// LocalPath cleans a path that the node holds, which must lie within the repository.
func (r *Reader) LocalPath(n ast.Node, text string) string {
	cleaned := path.Clean(strings.ReplaceAll(cmp.Or(text, "."), `\`, "/"))
	if !filepath.IsLocal(cleaned) {
		r.Fail(n, fmt.Sprintf("%q leads out of the repository", text), "write a path from the repository's root")
	}
	return cleaned
}
