package gitops

import (
	"bufio"
	"io"
	"reflect"
	"strings"
	"testing"

	"wavegate/fixtures"
)

func FuzzGitOutput(f *testing.F) {
	id := strings.Repeat("a", 40)
	fixtures.Corpus(f,
		"1\x00"+id+"\x00\x000\x00"+id+"\x00a.txt\x00\x001\x00a.txt\x00CONFLICT (contents)\x00text\n\x00\x00",
		":100644 100644 "+id+" "+id+" M\x00a\x00:100644 100755 "+id+" "+id+" R090\x00old\x00new\x00",
		"ref: refs/heads/main\tHEAD\n"+id+"\trefs/heads/main\n"+id+"\trefs/heads/a/b\n",
		id+" tree 29\n100644 a\x00"+id[:20]+"\n"+id+" missing\n",
		"false\nsha1\ntrue\n/a/.git\n../\n",
	)
	f.Fuzz(func(t *testing.T, output string) {
		// Output that was cut short never gives other answers, only fewer.
		items := fields(output)
		whole, cut := parseTrials(items), parseTrials(items[:len(items)*2/3])
		if len(cut) > len(whole) || (len(cut) > 0 && !reflect.DeepEqual(cut, whole[:len(cut)])) {
			t.Fatalf("%+v is no start of %+v", cut, whole)
		}
		changes, _ := parseRawDiff(output)
		for _, change := range changes {
			if !strings.Contains(output, change.Path) {
				t.Fatalf("made up: %+v", change)
			}
		}
		for name, tip := range parseRefs(output, "refs/heads/") {
			if !strings.Contains(strings.ToLower(output), strings.ToLower(string(tip)+"\trefs/heads/"+name)) {
				t.Fatalf("made up: %s %s", name, tip)
			}
		}
		if _, content, err := (&objects{io.Discard, bufio.NewReader(strings.NewReader(output))}).read("x"); err == nil && !strings.Contains(output, string(content)) {
			t.Fatalf("made up: %q", content)
		}
		o := &overlaps{idSize: 20}
		if entry := o.first([]byte(output)); entry != nil && len(o.sortKey(entry)) >= len(entry) {
			t.Fatalf("%q is no entry", entry)
		}
	})
}
