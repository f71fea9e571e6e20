package judge

import (
	"testing"

	"wavegate/fixtures"
)

func FuzzAnswer(f *testing.F) {
	fixtures.Corpus(f,
		"<think>{\"a\"}</think>```json\n"+`{"findings": [{"severity": 3, "position": "revise", "message": "Hm.", "evidence": []}]}`+"\n```",
		`{"findings": [], "items": [{"number": 1, "status": "met", "reason": "So.", "evidence": []}]}`,
		`{"tools": [{"tool": "search", "text": "total"}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		answer, calls, err := Conversation[string]{Role: CrossVerifier, Items: 1}.read(text)
		if len(calls) > mostCalls || (err == nil && len(calls) == 0 && len(answer.Items) != 1) {
			t.Fatalf("%d calls, and the answer %+v", len(calls), answer)
		}
	})
}

func BenchmarkGrowth(b *testing.B) {
	texts := append(fixtures.Units("", `{"a":`, "{", "{ ", "<think>"),
		fixtures.Repetition{Start: `{"findings": [`, Unit: `{"severity": 3, "position": "revise", "message": "§", "evidence": []},`, End: "{}]}"},
		fixtures.Repetition{Start: `{"findings": [`, Unit: "[[[[[[[§]]]]]]],", End: "{}]}"},
		fixtures.Repetition{Start: "{", Unit: `"a§": 1,`, End: `"findings": []}`})
	fixtures.Growth(b, 1<<20, texts, func(text string) { _, _, _ = Conversation[string]{Role: CrossVerifier}.read(text) })
}
