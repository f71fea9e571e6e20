package forge

import (
	"slices"
	"strconv"
	"strings"

	"wavegate/internal/commonmark"
	"wavegate/internal/lazy"

	"github.com/yuin/goldmark/ast"
)

var closing = lazy.Regexp(`(?i)\b_*(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*_]*:?[*_]*[ \t]+[*_\[<]*(?:([\w.-]+/[\w.-]+)?#|gh-|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})_*\b`)

// Closes returns the issues of the repository that a pull request's body explicitly closes, in
// order. It stops at one more than MostClosed.
func (r RepoRef) Closes(body string) (numbers []int) {
	for _, m := range closing.FindAllStringSubmatch(prose(body), -1) {
		number, _ := strconv.Atoi(m[3])
		if repo := m[1] + m[2]; (repo == "" || strings.EqualFold(repo, r.String())) &&
			!slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
		if len(numbers) > MostClosed {
			break
		}
	}
	return numbers
}

var htmlComment = lazy.Regexp(`(?s)<!--.*?(-->|\z)`)

// linkTarget matches the address and the title of a link, which aren't shown.
var linkTarget = lazy.Regexp(`\]\([^()]*\)`)

// prose returns the text of some Markdown, without its code, its comments and the targets of its links.
func prose(markdown string) string {
	source := []byte(markdown)
	var out strings.Builder
	_ = ast.Walk(commonmark.Prose(source),
		func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if node.Type() == ast.TypeBlock || node.Kind() == ast.KindCodeSpan {
				out.WriteString("\n")
			}
			if !entering || node.Kind() == ast.KindCodeSpan {
				return ast.WalkSkipChildren, nil
			}
			switch node := node.(type) {
			case *ast.Text:
				out.Write(node.Value(source))
				if node.SoftLineBreak() || node.HardLineBreak() {
					out.WriteString("\n")
				}
			case *ast.HTMLBlock:
				out.Write(htmlComment.ReplaceAll(node.Lines().Value(source), nil))
			}
			return ast.WalkContinue, nil
		})
	return linkTarget.ReplaceAllString(out.String(), "")
}

// MostClosed bounds the issues of one pull request, and so the API calls that its body can cause.
const MostClosed = 20
