package forge

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"wavegate/fixtures/hub"
)

func TestReadDeliveryNeedsAValidSignature(t *testing.T) {
	sign := func(secret, body string) string { return hub.Sign(secret, []byte(body)) }
	for _, tc := range []struct {
		name, secret, signature, body, want string
		wantErr                             error
	}{
		{"JSON", "s", sign("s", "{}"), "{}", "{}", nil},
		{"a form", "s", sign("s", "payload=%7B%7D"), "payload=%7B%7D", "{}", nil},
		{"another secret", "s", sign("t", "{}"), "{}", "", ErrUnsigned},
		{"another body", "s", sign("s", "[]"), "{}", "", ErrUnsigned},
		{"no signature", "s", "", "{}", "", ErrUnsigned},
		{"no secret", "", sign("", "{}"), "{}", "", ErrUnsigned},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(tc.body))
		request.Header.Set("X-Hub-Signature-256", tc.signature)
		body, err := ReadDelivery(httptest.NewRecorder(), request, tc.secret)
		equal(t, tc.name, string(body), tc.want)
		equal(t, tc.name, err, tc.wantErr)
	}
}

func TestParseEvent(t *testing.T) {
	const (
		sha    = "1111111111111111111111111111111111111111"
		common = `"installation": {"id": 9},
			"repository": {"id": 1, "name": "shop", "owner": {"login": "acme"}, "default_branch": "main"}`
		pull = `"pull_request": {"number": 5, "body": "Closes #1",
			"head": {"ref": "topic", "repo": {"id": 1}}, "base": {"ref": "main", "repo": {"id": 1}}}`
	)
	for _, tc := range []struct {
		name, event, fields string
		want                Event // zero if it is ignored
	}{
		{
			"a push", "push", `"ref": "refs/heads/a/b", "forced": true, "after": "` + sha + `"`,
			Event{Kind: Pushed, Branch: "a/b", Head: sha, Forced: true},
		},
		{
			"a deletion", "push", `"ref": "refs/heads/main", "deleted": true, "after": "` + sha + `"`,
			Event{Kind: Pushed, Branch: "main", OnDefault: true},
		},
		{"a tag", "push", `"ref": "refs/tags/v1"`, Event{}},
		{"a merge queue's push", "push", `"ref": "refs/heads/gh-readonly-queue/main/pr-5"`, Event{}},
		{
			"a new pull request", "pull_request", `"action": "opened", ` + pull,
			Event{Kind: PullChanged, Pull: 5, Branch: "topic", Opened: true},
		},
		{
			"an edit of what it closes", "pull_request",
			`"action": "edited", "changes": {"body": {"from": "Closes #2"}}, ` + pull,
			Event{Kind: PullChanged, Pull: 5, Branch: "topic"},
		},
		{
			"an edit of its prose", "pull_request",
			`"action": "edited", "changes": {"body": {"from": "Fixes #1, at last"}}, ` + pull, Event{Kind: PullChanged, Pull: 5, Branch: "topic"},
		},
		{
			"a new verdict", "pull_request",
			`"action": "edited", "sender": {"login": "wavegate[bot]", "type": "Bot"}, "changes": {"body": {"from": "Closes #1\n` + BlockStart + BlockEnd + `"}}, ` + pull, Event{},
		},
		{
			"an approval", "pull_request_review", `"action": "submitted", "review": {"state": "APPROVED"}, ` + pull,
			Event{Kind: Endorsed, Pull: 5, Branch: "topic", Base: "main"},
		},
		{
			"a risk label", "issues", `"action": "labeled", "label": {"name": "Risk/high"}, "issue": {"number": 3}`,
			Event{Kind: IssueEdited, Issue: 3},
		},
		{"another label", "issues", `"action": "labeled", "label": {"name": "bug"}`, Event{}},
		{
			"a command with a NUL", "issue_comment", `"action": "created", "comment": {"body": "/wavegate \u0000"}`,
			Event{Kind: Commented, Text: "/wavegate \ufffd"},
		},
		{"an ordinary comment", "issue_comment", `"action": "created", "comment": {"body": "Thanks"}`, Event{}},
		{"an edited command", "issue_comment", `"action": "edited", "comment": {"body": "/wavegate"}`, Event{}},
		{"an unknown event", "star", `"action": "created"`, Event{}},
	} {
		if tc.want.Kind != "" {
			tc.want.Repo = RepoRef{ID: 1, Installation: 9, Owner: "acme", Name: "shop"}
		}
		got, err := ParseEvent(tc.event, []byte("{"+common+", "+tc.fields+"}"))
		equal(t, tc.name, err, nil)
		equal(t, tc.name, got, tc.want)
	}
	if _, err := ParseEvent("push", []byte(`{`+common+`, "ref": "refs/heads/a", "after": "HEAD"}`)); err == nil {
		t.Error("a head that is no commit id was accepted")
	}
}

func TestClosesFindsOnlyKeywordsInProse(t *testing.T) {
	for body, want := range map[string]string{
		"Closes #1, fixes: #2 and RESOLVED #1":                                                   "[1 2]",
		"Fixes Acme/shop#3, and fixes acme/other#4":                                              "[3]",
		"Fixes https://git.example/acme/shop/issues/5":                                           "[5]",
		"**Fixes** #1, _closes #2_, fixes [#3](u), fix <https://git.example/acme/shop/issues/4>": "[1 2 3 4]",
		"[//]: # (Fixes #1)\n\n[x](u \"fixes #2\") note[Fixes #3] Fixes #4[5]":                   "[3 4]",
		"See #1, which encloses #2":                                                              "[]",
		"`closes #1`\n\n```\ncloses #2\n```\n":                                                   "[]",
		"<!-- closes #1 -->\n\n<div>closes #2</div>\n\n.":                                        "[2]",
	} {
		equal(t, body, fmt.Sprint(RepoRef{Owner: "acme", Name: "shop"}.Closes(body)), want)
	}
}
