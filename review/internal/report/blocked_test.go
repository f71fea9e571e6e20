package report

import "testing"

func TestWhyAWorkerGaveUp(t *testing.T) {
	for text, want := range map[string]string{
		`{"outcome": "blocked", "reason": "no\n key", "summary": "I tried"}`: "no key",
		`{"outcome": "BLOCKED", "blocked_reason": "no key"}`:                 "no key",
		`{"outcome": "blocked", "reason": null, "blockers": ["a", "", "b"]}`: "a; b",
		`{"outcome": "blocked", "blockedBy": {"issue": 7}}`:                  `{"issue": 7}`,
		`{"outcome": "Blocked: no key"}`:                                     "no key",
		`{"outcome": "blocked — no key"}`:                                    "no key",
		`{"outcome": {"status": "blocked", "why": "no key"}}`:                "no key",
		`{"status": "blocked", "summary": "no key"}`:                         "no key",
		`{"outcome": "blocked", "nextSteps": ["get a key"]}`:                 "get a key",
		`{"outcome": "blocked", "commitShas": ["none"], "reason": "no key"}`: "no key",
		"```json\n{\"outcome\": \"blocked.\"}\n```":                          "",
	} {
		if r, err := parse(text); err != nil || !r.Blocked || r.Reason != want {
			t.Errorf("%s: want %q, got %+v, %v", text, want, r, err)
		}
	}
	for _, text := range []string{
		`{}`, `null`, `{"outcome": "unblocked"}`, `{"outcome": "not blocked"}`, `{"outcome": "done", "status": "blocked"}`,
		`{"outcome": "done", "reason": "blocked"}`, `{"outcome": "blockedusers are refused now"}`,
	} {
		if r, err := parse(text); err != nil || r.Blocked || r.Reason != "" {
			t.Errorf("%s: got %+v, %v", text, r, err)
		}
	}
}
