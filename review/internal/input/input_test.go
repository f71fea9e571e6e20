package input

import (
	"strings"
	"testing"
)

func TestAFileReadsTheSameHoweverItWasSaved(t *testing.T) {
	for name, content := range map[string]string{
		"UTF-8": "é a\n", "with a mark and CRLF": "\ufeffé a\r\n", "UTF-16": "\xff\xfe\xe9\x00 \x00a\x00\n\x00",
		"Windows-1252": "\xe9\xa0a\r", "with colours": "\x1b[1mé\x1b[0m a\n",
	} {
		if got, err := (File{Content: []byte(content)}).Text(); got != "é a\n" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestWhatIsNoText(t *testing.T) {
	for content, want := range map[string]string{"ab\x00c": "a.md: this is not a text file", strings.Repeat("a", Largest+1): "a.md: this is larger than 1 MiB"} {
		if _, err := (File{Name: "a.md", Content: []byte(content)}).Text(); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestNearest(t *testing.T) {
	if nearest, distance := Nearest("Verfy", []string{"setup", "verify"}); nearest != "verify" || distance != 1 {
		t.Errorf("got %s at %d", nearest, distance)
	}
}
