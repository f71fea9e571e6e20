package forge

import (
	"slices"
	"strconv"
	"strings"

	"wavegate/internal/lazy"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	mdtext "github.com/yuin/goldmark/text"
)

var closing = lazy.Regexp(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+(?:([\w.-]+/[\w.-]+)?#|gh-|https?://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})\b`)

// Closes returns the issues of the repository that a pull request's body explicitly closes, in
// order.
func (r RepoRef) Closes(body string) (numbers []int) {
	for _, m := range closing.FindAllStringSubmatch(prose(body), -1) {
		number, _ := strconv.Atoi(m[3])
		if repo := m[1] + m[2]; (repo == "" || strings.EqualFold(repo, r.String())) &&
			!slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

var htmlComment = lazy.Regexp(`(?s)<!--.*?(-->|\z)`)

// prose returns the text of some Markdown, without its code and comments.
func prose(markdown string) string {
	source := []byte(markdown)
	var out strings.Builder
	_ = ast.Walk(goldmark.DefaultParser().Parse(mdtext.NewReader(source)),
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
			case *ast.AutoLink:
				out.Write(node.URL(source))
			case *ast.HTMLBlock:
				out.Write(htmlComment.ReplaceAll(node.Lines().Value(source), nil))
			}
			return ast.WalkContinue, nil
		})
	return out.String()
}

// MostClosed bounds the issues of one pull request, and so the API calls that its body can cause.
const MostClosed = 20
