package contract

import (
	"strings"

	"wavegate/internal/lazy"
)

var (
	fence   = lazy.Regexp("^\\s*(`{3,}|~{3,})([^`]*)$")
	comment = lazy.Regexp("(?s)`[^`\n]*`|<!--.*?-->")

	// htmlSpellings turn the HTML that editors paste into Markdown.
	htmlSpellings = respellings{
		{lazy.Regexp(`(?i)<summary>(?:<\w+>)?(.*?)(?:</\w+>)?</summary>`), "\n\n**$1**\n\n"},
		{lazy.Regexp(`(?i)<h[1-6][^>]*>(.*?)</h[1-6]>`), "\n\n## $1\n\n"},
		{lazy.Regexp(`(?i)^<(?:b|strong)>([^<*]+?)\s*</(?:b|strong)>(:?)\s*$`), "**$1**$2"},
		{lazy.Regexp(`(?i)(^|>)\s*<li>`), "$1\n- "},
		{lazy.Regexp(`(?im)^\s*</?(details|ul|ol|p|div)( [^>]*)?>|(</(li|ul|ol|p|div|details)>\s*)+$`), ""},
	}
	// typedSpellings do the same for what people type at the start of a line.
	typedSpellings = respellings{
		{lazy.Regexp(`^(\s*>){9,}`), ">"}, // each level of a quotation costs the parser the whole line
		{lazy.Regexp(`^(#{2,6})([^#\s\d])`), "$1 $2"},
		{lazy.Regexp(`^(\s*)[•◦▪●‣·–—・]\s*`), "$1- "},
		{lazy.Regexp(`^(\s*(?:-|\d+[.)]))([\pL\[` + "`" + `])`), "$1 $2"},
		{lazy.Regexp(`^(\s*)[*+](\[[ xX]?\]|\pL[^*]*$)`), "$1- $2"},
		{lazy.Regexp(`^(\s*)(\[[ xX]?\]\s|[☐☑⬜])`), "$1- $2"},
		{lazy.Regexp(`^(\s*)\d{1,3}[.)] `), "${1}1. "}, // only a list that starts at 1 may follow a line of prose
		{lazy.Regexp(`^(\s*)(?:\(\d+\)|[a-z]\)|\d+、)\s*`), "$1- "},
	}
)

type respellings []struct {
	from *lazy.Pattern
	to   string
}

func (all respellings) apply(line string) string {
	for _, r := range all {
		if r.from.MatchString(line) { // which copies nothing
			line = r.from.ReplaceAllString(line, r.to)
		}
	}
	return line
}

// asMarkdown rewrites an issue's front matter and Jira markup as Markdown.
func asMarkdown(issue string) string {
	front, body := cutFrontMatter(issue)
	if isJira(body) {
		body = fromJira(body)
	}
	return front.markdown() + body
}

// fences follows a text's code fences, line by line.
type fences struct {
	open      string
	inComment bool
}

// holds reports whether the next line belongs to a fenced block.
func (f *fences) holds(line string) bool {
	m := fence.FindStringSubmatch(strings.TrimSuffix(line, "\n"))
	switch {
	case f.open != "":
		if m != nil && strings.HasPrefix(m[1], f.open) && strings.TrimSpace(m[2]) == "" {
			f.open = ""
		}
		return true
	case m != nil && !f.inComment:
		f.open = m[1]
		return true
	}
	if start, end := strings.LastIndex(line, "<!--"), strings.LastIndex(line, "-->"); start != end {
		f.inComment = start > end
	}
	return false
}

// respell prepares the text outside code fences for a strict Markdown parser.
func respell(issue string) string {
	var out, pending strings.Builder
	flush := func() {
		uncommented := pending.String()
		if strings.Contains(uncommented, "<!--") {
			uncommented = outsideCode(comment, uncommented)
		}
		for line := range strings.SplitSeq(strings.TrimSuffix(uncommented, "\n"), "\n") {
			if strings.Contains(line, "<") {
				line = htmlSpellings.apply(line)
			}
			if line != "" {
				line = typedSpellings.apply(line)
			}
			// Without a blank line before it, a label would continue the list item above.
			if _, _, isLabel := label(line); isLabel && !strings.HasPrefix(line, " ") {
				out.WriteString("\n")
			}
			out.WriteString(line + "\n")
		}
		pending.Reset()
	}
	var code fences
	for line := range strings.Lines(issue) {
		wasInCode := code.open != ""
		if !code.holds(line) {
			pending.WriteString(line)
			continue
		}
		if !wasInCode {
			flush()
		}
		out.WriteString(line)
	}
	flush()
	return out.String()
}
