package tasks

import (
	"fmt"
	"testing"

	"wavegate/review"
)

func TestTheIDIsTheCommandsArgument(t *testing.T) {
	const id = "a; echo $0"
	for _, command := range []string{`printf %s`, `printf %s "$1"`, `printf %s "${1}" # it's used`, `sh -c 'printf %s "$1"' sh`, `: "it's"; printf %s "$@"; : '` + "'"} {
		if got, err := (Tracker{Command: command}).ask(t.Context(), id); string(got) != id || err != nil {
			t.Errorf("%s: got %q, %v", command, got, err)
		}
	}
}

func TestWhatATrackerCanAnswer(t *testing.T) {
	for _, c := range []struct{ command, id, want string }{
		{`echo "$WAVEGATE_REPO"`, "ENG-1", "acme/shop ENG-1\n false <nil>"},
		{`true`, "ENG-1", " true <nil>"},
		{`echo; echo refused "$1" >&2; exit 3`, "ENG-1", "WAVEGATE_ISSUE_COMMAND can't print ENG-1: exit status 3: refused ENG-1"},
		{`echo`, "42", "<nil>"},
		{``, "ENG-1", "<nil>"},
	} {
		issue, err := Tracker{c.command, "acme/shop"}.Find(t.Context(), review.Defaults(), c.id)
		got := fmt.Sprint(err)
		if issue != nil {
			got = fmt.Sprintf("%s %v %v", issue.File.Content, issue.Missing, err)
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
