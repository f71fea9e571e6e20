package report

import (
	"slices"
	"strings"
	"testing"

	"wavegate/review/internal/input"
)

func parse(text string) (*Report, error) {
	return Parse(input.File{Name: "r.json", Content: []byte(text)})
}

func TestClaims(t *testing.T) {
	for claim, want := range map[string]Claim{
		`"all tests pass"`:              {Passes: true},
		`true`:                          {Passes: true},
		`"12 passed, 0 failed"`:         {Passes: true, Count: 12},
		`"12/12"`:                       {Passes: true, Count: 12},
		`{"passed": 12, "failed": 0}`:   {Passes: true, Count: 12},
		`{"status":"pass"}`:             {Passes: true},
		`"no errors"`:                   {Passes: true},
		`{"passed": 11, "failed": 1}`:   {Count: 11},
		`"11/12 passing"`:               {Count: 11},
		`{"passed": false}`:             {},
		`"did not pass"`:                {},
		`"pass, except a flaky one"`:    {},
		`"ran go test ./... by myself"`: {},
		`null`:                          {},
	} {
		r, err := parse(`{"tests": ` + claim + `}`)
		if err != nil || r.Tests.Passes != want.Passes || r.Tests.Count != want.Count {
			t.Errorf("%s: got %+v, %v", claim, r, err)
		}
	}
}

func TestShapes(t *testing.T) {
	r, err := parse("\ufeff```json\r\n" + `{"issue": 42, "other": 1, "commitShas": ["aaaaaaa", "BBBBBBB"], "judgmentCalls": "one",
		"filesChanged": {"new": [".\\a\\b.go"], "modified": [{"path": "c", "why": "x"}], "renamed": ["d -> e", {"from": "f", "to": "g"}]}}` + "\n```\n")
	if err != nil {
		t.Fatal(err)
	}
	if r.Issue != "42" || r.Head() != "BBBBBBB" || !slices.Equal(r.JudgmentCalls, Texts{"one"}) || strings.Join(*r.Files, " ") != "a/b.go c d e f g" {
		t.Errorf("got %+v, files %q", r, *r.Files)
	}
}

func TestFaultsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"tests\": ,\n}":               "r.json:2: this is not valid JSON",
		"":                                 "r.json:1: this is not valid JSON",
		"[]":                               "r.json:1: a report can't be a JSON array",
		"{\n\"deviations\": 3}":            "r.json:2: deviations can't be a JSON number",
		"{\n\n\"commitShas\": [\"HEAD\"]}": `r.json:3: "HEAD" is not a commit id`,
	} {
		if _, err := parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
