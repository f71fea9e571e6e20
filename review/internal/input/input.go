// Package input holds what the readers of issues, policies and reports share.
package input

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"wavegate/gitops"
	"wavegate/internal/lazy"
)

// Largest is the most bytes of an issue, a policy, a plan or a report. An issue on GitHub has a quarter at most.
const Largest = 1 << 20

// File is a file's name, for messages, and its bytes.
type File struct {
	Name    string
	Content []byte
}

// Decode is the one place where a file's bytes become text. It takes what any common editor saves: UTF-8 or
// UTF-16, with or without a byte order mark, or Windows-1252. UTF-8 comes back unchanged.
func (f File) Decode() (string, error) {
	if len(f.Content) > Largest {
		return "", f.Error(0, "this is larger than 1 MiB", "shorten it; logs and data belong in files of their own")
	}
	text, err := encodingOf(f.Content).NewDecoder().String(string(f.Content))
	if err != nil || strings.Contains(text, "\x00") {
		return "", f.Error(0, "this is not a text file", "save it as UTF-8")
	}
	return text, nil
}

// encodingOf names the encoding that the first release read the bytes in. No library's guess is the same, and
// stored files must stay readable.
func encodingOf(content []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(content, []byte{0xfe, 0xff}), len(content) > 1 && content[0] == 0 && content[1] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(content, []byte{0xff, 0xfe}), len(content) > 1 && content[0] != 0 && content[1] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case !utf8.Valid(content):
		return charmap.Windows1252
	}
	return encoding.Nop
}

// Text is Decode without what can't be seen. Lines end in "\n".
func (f File) Text() (string, error) {
	text, err := f.Decode()
	return strings.NewReplacer("\ufeff", "", "\r\n", "\n", "\r", "\n", "\u00a0", " ", "\u200b", "").Replace(colours.ReplaceAllString(text, "")), err
}

// colours come along when a terminal's output is saved to a file.
var colours = lazy.Regexp(`\x1b\[[0-9;]*m`)

// Error reports a fault at a line of the file. Line 0 stands for the file as a whole.
func (f File) Error(line int, problem, mend string) *gitops.InputError {
	place := f.Name
	if line > 0 {
		place += fmt.Sprintf(":%d", line)
	}
	return &gitops.InputError{Problem: place + ": " + problem, Mend: mend}
}

// Nearest returns the choice that word most resembles, and how many edits lie between them.
func Nearest(word string, choices []string) (nearest string, distance int) {
	for i, choice := range choices {
		if d := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(choice)); i == 0 || d < distance {
			nearest, distance = choice, d
		}
	}
	return nearest, distance
}
