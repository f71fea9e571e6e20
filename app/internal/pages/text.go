package pages

import (
	"fmt"
	"html/template"
	"strings"
	"time"
	"unicode"

	"wavegate/internal/prose"
	"wavegate/review"
)

// functions returns the templates' functions. None of them returns template.HTML, so all their
// results are escaped.
func (s *site) functions() template.FuncMap {
	return template.FuncMap{
		"at":      func(path string) string { return s.base + path },
		"plain":   plain,
		"spans":   spans,
		"tone":    func(word any) string { return tone(fmt.Sprint(word)) },
		"ending":  ending,
		"took":    took,
		"moment":  func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
		"few":     few,
		"rerunOf": func(r *row, v *viewer) rerunForm { return rerunForm{r, v.CSRF} },
	}
}

type rerunForm struct {
	Row  *row
	CSRF string
}

// plain replaces control and bidirectional characters with their code points, since they could hide
// or reorder the text around them.
func plain(text string) string {
	var out strings.Builder
	for _, c := range text {
		if (unicode.IsControl(c) && c != '\n' && c != '\t') || unicode.Is(unicode.Bidi_Control, c) {
			fmt.Fprintf(&out, "‹%U›", c)
		} else {
			out.WriteRune(c)
		}
	}
	return out.String()
}

type span struct {
	Text string
	Code bool
}

// spans splits text into plain parts and the code between backticks. It interprets no other markup.
func spans(text string) (all []span) {
	parts := strings.Split(plain(text), "`")
	if len(parts)%2 == 0 {
		return []span{{Text: plain(text)}}
	}
	for i, part := range parts {
		all = append(all, span{part, i%2 == 1})
	}
	return all
}

// tone returns the colour class for an outcome, a status, a state or an effect. The pages always
// show the word as well, so that colour isn't the only signal.
func tone(word string) string {
	switch word {
	case "approve", "met", "validated", "landed", "predicted-clean", "passed":
		return "good"
	case "changes-requested", "blocked", "not-met", "change", "unachievable", "predicted-conflict", "failed":
		return "bad"
	case "questions-blocking", "inconclusive", "partial", "question", "disclosure", "waiting":
		return "warn"
	case "reviewing":
		return "busy"
	}
	return "idle"
}

type runEnding struct{ Tone, Text string }

// ending summarises how a run ended.
func ending(run review.Run) runEnding {
	switch tests := run.Tests; {
	case run.TimedOut:
		return runEnding{"warn", "timed out"}
	case tests != nil && tests.Failed > 0:
		return runEnding{"bad", fmt.Sprint(tests.Failed, " failed")}
	case run.ExitCode != 0:
		return runEnding{"bad", fmt.Sprint("exit ", run.ExitCode)}
	case tests != nil && tests.Passed == 0:
		return runEnding{"warn", "no test ran"}
	case tests != nil:
		return runEnding{"good", fmt.Sprint(tests.Passed, " passed")}
	}
	return runEnding{"good", "exit 0"}
}

func took(milliseconds int64) string {
	d := time.Duration(milliseconds) * time.Millisecond
	if d >= time.Minute {
		return d.Round(time.Second).String()
	} else if d >= time.Second {
		return fmt.Sprintf("%.1f s", d.Seconds())
	}
	return fmt.Sprint(milliseconds, " ms")
}

func few(names []string) string { return plain(prose.Listed(names, 12)) }

func shorten(text string, most int) string {
	if runes := []rune(plain(text)); len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return plain(text)
}
