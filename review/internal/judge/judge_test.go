package judge

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"
)

// script gives its replies in turn, and then the last one again and again.
type script []string

func (s script) Ask(_ context.Context, conversation []Message, _ int) (Reply, error) {
	return Reply{Text: s[min(len(conversation)/2, len(s))-1], PromptTokens: 100, AnswerTokens: 10}, nil
}

func TestConverse(t *testing.T) {
	const (
		answer = `{"findings": [{"severity": 3, "position": "revise", "message": "Hm.", "evidence": []}]}`
		tools  = `{"tools": [{"tool": "search", "text": "total"}]}`
	)
	for name, c := range map[string]struct {
		replies      script
		calls, items int
		want         string
	}{
		"at once":                {script{"<think>{\"a\"}</think>Here:\n```json\n" + answer + "\n```"}, 50, 0, "1 findings, 0 steps, 110 tokens: <nil>"},
		"with a tool":            {script{tools, answer}, 50, 0, "1 findings, 1 steps, 220 tokens: <nil>"},
		"misread once":           {script{"No.", answer}, 50, 0, "1 findings, 0 steps, 220 tokens: <nil>"},
		"two objects":            {script{answer + answer}, 50, 0, "more than one JSON object"},
		"a key in capitals":      {script{`{"findings": [], "Findings": [{"severity": 99}]}`}, 50, 0, "0 findings, 0 steps, 110 tokens: <nil>"},
		"an item is left out":    {script{answer}, 50, 1, "each number from 1 to 1 once"},
		"tools without an end":   {script{tools}, 50, 0, "8 steps, 1100 tokens: its answer couldn't be read, twice: it asked for tools"},
		"more calls than it may": {script{tools}, 2, 0, "its 2 calls ran out"},
	} {
		session, ctx, stop := Start(t.Context(), c.replies, "script", Budget{Tokens: 1 << 20, Calls: c.calls, Time: time.Hour})
		use := func(context.Context, Call) Step { return Step{Result: "0 lines"} }
		got, steps, err := Converse(ctx, session, Conversation[string]{Role: CrossVerifier, Items: c.items, Use: use})
		stop()
		usage := session.Usage()
		said := fmt.Sprintf("%d findings, %d steps, %d tokens: %v", len(got.Findings), len(steps), usage.PromptTokens+usage.AnswerTokens, err)
		if !strings.Contains(said, c.want) {
			t.Errorf("%s: got %s, want %s", name, said, c.want)
		}
	}
}

func TestNoCallIsMadePastTheTokens(t *testing.T) {
	session, ctx, stop := Start(t.Context(), script{"{}"}, "script", Budget{Tokens: 10, Calls: 5, Time: time.Hour})
	defer stop()
	if _, _, err := Converse(ctx, session, Conversation[string]{Role: Oracle}); err == nil || session.Usage().Calls != 0 {
		t.Errorf("%v, after %d calls", err, session.Usage().Calls)
	}
}

func TestEachRoleHasItsInstructionsAndSchema(t *testing.T) {
	for _, role := range []Role{Prover, Auditor, Visionary, CrossVerifier, Adversary, Oracle, Comparer} {
		if len(file(string(role)+".md")) == 0 || !strings.Contains(role.instructions(), "\n"+string(role)+": {") || validate(string(role), "{}") == nil {
			t.Errorf("%s lacks its text or its schema", role)
		}
	}
}
