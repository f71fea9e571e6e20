package policy

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"wavegate/review/internal/input"
)

// reader takes values from YAML's syntax tree, which knows their lines and keeps them as they were
// typed: 1.20 stays "1.20". It keeps the first fault, and returns zero values after it.
type reader struct {
	file    input.File
	anchors map[string]ast.Node
	err     error
}

// fields maps the keys of a mapping to what reads their values.
type fields map[string]func(ast.Node)

func newReader(file input.File) (*reader, ast.Node, error) {
	text, err := file.Text()
	if err != nil {
		return nil, nil, err
	}
	parsed, err := parser.ParseBytes([]byte(text), 0)
	if err != nil {
		line, message := 0, err.Error()
		if fault, ok := errors.AsType[yaml.Error](err); ok && fault.GetToken() != nil {
			line, message = fault.GetToken().Position.Line, fault.GetMessage()
		}
		return nil, nil, file.Error(line, "this is not valid YAML: "+message, "check the indentation (spaces, not tabs), and quote values that hold : * or #")
	}
	r := &reader{file: file, anchors: map[string]ast.Node{}}
	var root ast.Node
	for _, document := range parsed.Docs {
		if _, isDirective := document.Body.(*ast.DirectiveNode); document.Body == nil || isDirective {
			continue
		}
		if root != nil {
			r.fail(document.Body, "a second YAML document starts here", "remove the --- above it")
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

func (r *reader) fail(n ast.Node, problem, mend string) {
	if r.err == nil {
		r.err = r.file.Error(n.GetToken().Position.Line, problem, mend)
	}
}

// value looks through anchors, aliases and tags. It returns nil for an empty value.
func (r *reader) value(n ast.Node) ast.Node {
	for range 16 {
		switch typed := n.(type) {
		case nil, *ast.NullNode, *ast.CommentGroupNode:
			return nil
		case *ast.AnchorNode:
			n = typed.Value
		case *ast.TagNode:
			if !strings.HasPrefix(typed.Start.Value, "!!") {
				r.fail(n, "YAML reads a value that starts with ! as a tag", "put it in quotes")
			}
			n = typed.Value
		case *ast.AliasNode:
			if n = r.anchors[typed.Value.GetToken().Value]; n == nil {
				r.fail(typed, "YAML reads a value that starts with * as an alias", "put it in quotes")
			}
		default:
			return n
		}
	}
	r.fail(n, "this alias leads back to itself", "write the value out")
	return nil
}

func (r *reader) isMapping(n ast.Node) bool {
	_, ok := r.value(n).(*ast.MappingNode)
	return ok
}

// pairs returns a mapping's entries, with those that it merges in first.
func (r *reader) pairs(n ast.Node) (pairs []*ast.MappingValueNode) {
	mapping, ok := r.value(n).(*ast.MappingNode)
	if !ok {
		if r.value(n) != nil {
			r.fail(n, "keys and values belong here", "write them as key: value, each on a line")
		}
		return nil
	}
	for _, pair := range mapping.Values {
		if merged, ok := r.value(pair.Value).(*ast.MappingNode); ok && pair.Key.IsMergeKey() {
			pairs = slices.Concat(merged.Values, pairs)
		} else {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (r *reader) mapping(n ast.Node, known fields) {
	for _, pair := range r.pairs(n) {
		key := r.text(pair.Key)
		if read := known[key]; read == nil {
			r.fail(pair.Key, fmt.Sprintf("unknown key %q", key), suggest(key, slices.Sorted(maps.Keys(known))))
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

// each reads a list. A single value stands for a list of one.
func each[T any](r *reader, n ast.Node, read func(ast.Node) T) []T {
	list, ok := r.value(n).(*ast.SequenceNode)
	if !ok {
		return []T{read(n)}
	}
	values := make([]T, len(list.Values))
	for i, entry := range list.Values {
		values[i] = read(entry)
	}
	return values
}

func (r *reader) text(n ast.Node) string {
	switch value := r.value(n).(type) {
	case nil:
	case *ast.LiteralNode:
		return value.Value.Value
	case *ast.StringNode:
		return value.Value
	case ast.ScalarNode:
		return value.GetToken().Value
	default:
		r.fail(n, "one value belongs here, not a list or keys", "put the value in quotes if it holds : [ or {")
	}
	return ""
}

func (r *reader) choice(n ast.Node, choices ...string) string {
	word := strings.ToLower(strings.TrimSpace(r.text(n)))
	if !slices.Contains(choices, word) {
		r.fail(n, fmt.Sprintf("%q is not allowed here", r.text(n)), "write "+strings.Join(choices, " or "))
	}
	return word
}

func (r *reader) boolean(n ast.Node) bool {
	if word := strings.ToLower(r.text(n)); word == "yes" || word == "no" {
		return word == "yes"
	}
	return r.choice(n, "true", "false") == "true"
}

func (r *reader) count(n ast.Node) int {
	count, err := strconv.Atoi(r.text(n))
	if err != nil || count < 0 {
		r.fail(n, fmt.Sprintf("%q is not a count", r.text(n)), "write a whole number, such as 3")
	}
	return count
}

func (r *reader) duration(n ast.Node) time.Duration {
	duration, err := time.ParseDuration(strings.ReplaceAll(r.text(n), " ", ""))
	if err != nil || duration < 0 {
		r.fail(n, fmt.Sprintf("%q is not a duration", r.text(n)), "write one with its unit, such as 90s or 10m")
	}
	return duration
}

func (r *reader) timeout(n ast.Node) time.Duration {
	timeout := r.duration(n)
	if timeout == 0 {
		r.fail(n, "a timeout of zero lets nothing run", "write one such as 90s or 10m")
	}
	return timeout
}
