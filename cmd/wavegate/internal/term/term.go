// Package term formats output for a person at a terminal. It escapes untrusted text, so that it
// can't move the cursor or change a colour.
package term

import (
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	xterm "golang.org/x/term"
)

// Style is a colour or a weight.
type Style string

// The styles.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "1;32"
	Yellow Style = "1;33"
)

// Printer writes lines. On a terminal it wraps and colours them; in a pipe it does neither.
type Printer struct {
	out    io.Writer
	width  int // 0 unless out is a terminal
	colour bool
}

// New returns a printer to out.
func New(out io.Writer) *Printer {
	p := &Printer{out: out}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := xterm.GetSize(int(file.Fd())); err == nil {
			p.width, p.colour = width, os.Getenv("NO_COLOR") == ""
			if width < 20 {
				p.width = 80
			}
		}
	}
	return p
}

// IsTerminal reports whether a person is likely to be reading.
func (p *Printer) IsTerminal() bool { return p.width > 0 }

// Clean escapes the characters that a terminal would act on, other than newlines, and expands tabs.
func Clean(text string) string {
	var out strings.Builder
	for _, c := range strings.ReplaceAll(text, "\t", "    ") {
		if c != '\n' && (unicode.IsControl(c) || unicode.Is(unicode.Bidi_Control, c)) {
			out.WriteString(strings.Trim(fmt.Sprintf("%+q", c), "'"))
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

// Document prepares text that is meant for a file or a program. It escapes the text only if the
// output is a terminal.
func (p *Printer) Document(text string) string {
	if p.width == 0 {
		return text
	}
	return Clean(strings.ReplaceAll(text, "\r\n", "\n"))
}

func (p *Printer) paint(style Style, text string) string {
	if !p.colour || style == Plain {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Line prints text in a style.
func (p *Printer) Line(style Style, text string) {
	_, _ = fmt.Fprintln(p.out, p.paint(style, Clean(text)))
}

// Heading starts a section.
func (p *Printer) Heading(title string) {
	p.Line(Plain, "")
	p.Line(Bold, title)
}

// Item prints a styled lead, followed by text that wraps with a hanging indent.
func (p *Printer) Item(style Style, lead, text string) {
	lead = Clean(lead)
	indent := utf8.RuneCountInString(lead)
	for _, line := range wrap(Clean(text), min(p.width, 120)-indent) {
		_, _ = fmt.Fprintln(p.out, p.paint(style, lead)+line)
		lead, style = strings.Repeat(" ", indent), Plain
	}
}

// Verbatim prints indented lines without wrapping them, so that they can be copied.
func (p *Printer) Verbatim(style Style, indent, text string) {
	for line := range strings.Lines(text) {
		p.Line(style, indent+strings.TrimSuffix(line, "\n"))
	}
}

// wrap breaks text at spaces, to fit the width. Below a width of 20 it breaks only at newlines.
func wrap(text string, width int) (lines []string) {
	for line := range strings.SplitSeq(text, "\n") {
		for width >= 20 && utf8.RuneCountInString(line) > width {
			at := strings.LastIndex(string([]rune(line)[:width+1]), " ")
			if at <= 0 {
				break
			}
			lines, line = append(lines, line[:at]), line[at+1:]
		}
		lines = append(lines, line)
	}
	return lines
}
