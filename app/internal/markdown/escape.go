// Package markdown renders records for GitHub. It escapes untrusted text, so that it can't produce
// markup, a mention, a reference, a closing keyword or a slash command.
package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"wavegate/internal/lazy"
)

// zeroWidthSpace splits a word for GitHub's scanners, and is invisible to the reader.
const zeroWidthSpace = "\u200b"

var (
	// A closing keyword takes effect even inside code, once a pull request's body is a commit
	// message.
	closingKeyword = lazy.Regexp(`(?i)\b(c)(lose[sd]?\W*(?:[\w./-]*#|gh-|https?:))|\b(f)(ix(?:e[sd])?\W*(?:[\w./-]*#|gh-|https?:))|\b(r)(esolve[sd]?\W*(?:[\w./-]*#|gh-|https?:))`)
	slashCommand   = lazy.Regexp(`(?m)^(\s*/)([A-Za-z-]+(?:\s|$))`)
	linkPrefix     = lazy.Regexp(`(?i)[@#]|gh-|www\.`)
	linkColon      = lazy.Regexp(`:([A-Za-z/+-])`) // an address or an emoji
	codeSpan       = lazy.Regexp("`[^`]+`")
	backtickRun    = lazy.Regexp("`+")
	punctuation    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`, "`", "\\`", "*", `\*`, "_",
		`\_`, "~", `\~`, "[", `\[`, "]", `\]`, "|", `\|`, "$", `\$`)
	blockStart = lazy.Regexp(`^(\d*)([-+=#.)])`)
)

// neutralize disarms what takes effect even inside code: control characters, closing keywords,
// slash commands and HTML comments.
func neutralize(text string) string {
	text = strings.Map(func(c rune) rune {
		if c != '\n' && c != '\t' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) {
			return unicode.ReplacementChar
		}
		return c
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	text = closingKeyword.ReplaceAllString(text, "$1$3$5"+zeroWidthSpace+"$2$4$6")
	return strings.ReplaceAll(slashCommand.ReplaceAllString(text, "$1"+zeroWidthSpace+"$2"), "<!--",
		"<"+zeroWidthSpace+"!--")
}

// Text escapes text as one line, which is also safe in a table's cell. Spans in backticks stay
// code.
func Text(text string) string {
	text = strings.Join(strings.Fields(neutralize(text)), " ")
	plain := func(text string) string {
		return punctuation.Replace(linkColon.ReplaceAllString(linkPrefix.ReplaceAllString(text, "$0"+zeroWidthSpace),
			":"+zeroWidthSpace+"$1"))
	}
	var out strings.Builder
	from := 0
	for _, span := range codeSpan.FindAllStringIndex(text, -1) {
		// Escape a span that contains a bar, which ends a table's cell even inside code, or that
		// follows a backtick, which would change where it ends.
		if code := text[span[0]:span[1]]; !strings.Contains(code, "|") && (span[0] == 0 || text[span[0]-1] != '`') {
			out.WriteString(plain(text[from:span[0]]) + withoutMentions(code))
			from = span[1]
		}
	}
	return blockStart.ReplaceAllString(out.String()+plain(text[from:]), `$1\$2`)
}

// Code makes a name into inline code.
func Code(name string) string { return Text("`" + name + "`") }

// Plain escapes text for a place that takes no Markdown, such as a title.
func Plain(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(neutralize(text)), " "), "@", "@"+zeroWidthSpace)
}

// Block escapes text as a fenced code block.
func Block(text string) string { return Fence(withoutMentions(neutralize(text))) }

// withoutMentions breaks up the mentions in code, because a bot reacts to its name even there. It spares
// an npm package's scope, and a version as in tool@latest.
func withoutMentions(code string) string {
	return mention.ReplaceAllStringFunc(code, func(name string) string {
		if strings.HasSuffix(name, "/") {
			return name
		}
		return "@" + zeroWidthSpace + name[1:]
	})
}

var mention = lazy.Regexp(`\B@[\w-]+/?`)

// Fence wraps text in a fence that the text can't close. It escapes nothing, so use Block for
// GitHub.
func Fence(text string) string {
	fence := "```"
	for _, run := range backtickRun.FindAllString(text, -1) {
		if len(run) >= len(fence) {
			fence = run + "`"
		}
	}
	return fence + "text\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}

// Cut shortens text to at most limit bytes, between characters.
func Cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(limit-len("…"), 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + "…"
}
