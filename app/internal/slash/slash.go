// Package slash finds "/wavegate" commands in a comment. The caller decides what each one means.
package slash

import (
	"slices"
	"strings"

	"wavegate/internal/commonmark"
	"wavegate/internal/lazy"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// Call is one command as it was typed.
type Call struct {
	Name  string // in lower case; empty for a bare "/wavegate"
	Args  []string
	Block string // the fenced block that follows it, if one does
}

var command = lazy.Regexp(`(?i)^/wavegate(\s|$)`)

// Parse returns the commands that start a line of an ordinary paragraph. It skips quotes, code,
// lists and HTML comments, where a command is only an example.
func Parse(comment string) (calls []Call) {
	source := []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ", "\ufeff", "").Replace(comment))
	// Trim leading spaces, so that an indented first line isn't parsed as a code block.
	source = []byte(strings.TrimLeft(string(source), " \t\n"))
	awaitsBlock := false
	for node := commonmark.Prose(source).FirstChild(); node != nil; node = node.NextSibling() {
		switch node.Kind() {
		case ast.KindParagraph:
			hidden := hiddenSpans(node)
			for i := range node.Lines().Len() {
				segment := node.Lines().At(i)
				line := strings.TrimSpace(string(segment.Value(source)))
				if command.MatchString(line) && !hidden(segment.Start) {
					words := append(strings.Fields(line)[1:], "")
					calls = append(calls, Call{Name: strings.ToLower(words[0]), Args: words[1:max(len(words)-1, 1)]})
					awaitsBlock = true
				}
			}
		case ast.KindFencedCodeBlock:
			if awaitsBlock {
				calls[len(calls)-1].Block, awaitsBlock = string(node.Lines().Value(source)), false
			}
		}
	}
	return calls
}

// hiddenSpans returns a test for the offsets that lie in inline code or HTML, which can span lines.
func hiddenSpans(paragraph ast.Node) func(offset int) bool {
	var spans []text.Segment
	_ = ast.Walk(paragraph, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		if html, ok := node.(*ast.RawHTML); ok {
			spans = append(spans, html.Segments.Sliced(0, html.Segments.Len())...)
		} else if code, ok := node.(*ast.Text); ok && node.Parent().Kind() == ast.KindCodeSpan {
			spans = append(spans, code.Segment)
		}
		return ast.WalkContinue, nil
	})
	return func(offset int) bool {
		// The spans are in order, and don't overlap.
		after, _ := slices.BinarySearchFunc(spans, offset+1, func(span text.Segment, start int) int { return span.Start - start })
		return after > 0 && offset < spans[after-1].Stop
	}
}
