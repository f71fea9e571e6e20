// Package markdown writes records for GitHub. Others' text stays text in them: it makes no markup,
// mention, reference, closing keyword or slash-command.
package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"wavegate/internal/lazy"
)

// zeroWidthSpace is a zero-width space. It splits a word for GitHub's scanners, and not for the reader.
const zeroWidthSpace = "\u200b"

var (
	// A keyword acts even in code once a pull request's body has become a commit message.
	closingKeyword = lazy.Regexp(`(?i)\b(c)(lose[sd]?\W*(?:[\w./-]*#|gh-|https?:))|\b(f)(ix(?:e[sd])?\W*(?:[\w./-]*#|gh-|https?:))|\b(r)(esolve[sd]?\W*(?:[\w./-]*#|gh-|https?:))`)
	slashCommand   = lazy.Regexp(`(?m)^(\s*/)([A-Za-z-]+(?:\s|$))`)
	linkPrefix     = lazy.Regexp(`(?i)[@#]|gh-|www\.`)
	linkColon      = lazy.Regexp(`:([A-Za-z/+-])`) // an address or an emoji
	codeSpan       = lazy.Regexp("`[^`]+`")
	backtickRun    = lazy.Regexp("`+")
	punctuation    = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "~", `\~`, "[", `\[`, "]", `\]`, "|", `\|`, "$", `\$`)
	blockStart     = lazy.Regexp(`^(\d*)([-+=#.)])`)
)

// neutralize removes what acts wherever it stands, in code too.
func neutralize(text string) string {
	text = strings.Map(func(c rune) rune {
		if c != '\n' && c != '\t' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) {
			return unicode.ReplacementChar
		}
		return c
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	text = closingKeyword.ReplaceAllString(text, "$1$3$5"+zeroWidthSpace+"$2$4$6")
	return strings.ReplaceAll(slashCommand.ReplaceAllString(text, "$1"+zeroWidthSpace+"$2"), "<!--", "<"+zeroWidthSpace+"!--")
}

// Text makes one line of inert text, fit for a table's cell too. What stands in backticks stays code.
func Text(text string) string {
	text = strings.Join(strings.Fields(neutralize(text)), " ")
	plain := func(text string) string {
		return punctuation.Replace(linkColon.ReplaceAllString(linkPrefix.ReplaceAllString(text, "$0"+zeroWidthSpace), ":"+zeroWidthSpace+"$1"))
	}
	var out strings.Builder
	from := 0
	for _, span := range codeSpan.FindAllStringIndex(text, -1) {
		// In a table a bar ends the cell even inside code, and next to a backtick a span would run on.
		if code := text[span[0]:span[1]]; !strings.Contains(code, "|") && (span[0] == 0 || text[span[0]-1] != '`') {
			out.WriteString(plain(text[from:span[0]]) + code)
			from = span[1]
		}
	}
	return blockStart.ReplaceAllString(out.String()+plain(text[from:]), `$1\$2`)
}

// Code makes a name into inline code.
func Code(name string) string { return Text("`" + name + "`") }

// Plain makes inert text for a place that takes no Markdown, such as a title.
func Plain(text string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(neutralize(text)), " "), "@", "@"+zeroWidthSpace)
}

// Block makes a fenced block of inert text.
func Block(text string) string { return Fence(neutralize(text)) }

// BlockWithoutMentions is Block for text that may name a bot, which would act on its name even in a block.
func BlockWithoutMentions(text string) string {
	return Block(bareMention.ReplaceAllString(text, "$1@"+zeroWidthSpace+"$2"))
}

var bareMention = lazy.Regexp(`(^|\s)@([\w-]+(?:[^\w/-]|$))`)

// Fence makes a fenced block that the text can't close. It changes nothing in it, so it isn't for GitHub.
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
