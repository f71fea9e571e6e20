package rules

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/record"
	"wavegate/review/internal/report"
)

// fixAnd returns the usual fix with further edits, as pairs of a path and its content.
func fixAnd(pairs ...string) files {
	edits := maps.Clone(fix)
	for pair := range slices.Chunk(pairs, 2) {
		edits[pair[0]] = pair[1]
	}
	return edits
}

func findingOf(t *testing.T, r *record.Record, rule record.Rule) record.Finding {
	t.Helper()
	at := slices.IndexFunc(r.Findings, func(f record.Finding) bool { return f.Rule == rule })
	if at < 0 {
		t.Fatalf("there is no %s: %s", rule, describe(r))
	}
	return r.Findings[at]
}

func decisionOn(verb record.Verb, f record.Finding) record.Decision {
	return record.Decision{ID: "d1", Verb: verb, By: "maintainer", Words: "fine", Subject: f.Key, Content: f.Content}
}

func hints(texts ...string) func(*evidence.Evidence) {
	return func(e *evidence.Evidence) { e.Subject.Hints = texts }
}

func TestAResolutionLapsesOnlyWithWhatItConcerns(t *testing.T) {
	const old, edited = "a = 1\n", "a = 2\n"
	deviates := func(path string) func(*evidence.Evidence) {
		return reports(`{"deviations": [{"class": "additive", "path": "` + path + `", "why": "needed a helper"}]}`)
	}
	doubts := func(cited judge.Evidence) func(*evidence.Evidence) {
		objection := evidence.Objection{
			Finding:   judge.Finding{Severity: 5, Position: judge.Revise, Message: "It may overflow."},
			Citations: evidence.Citations{{Evidence: cited, Lines: []string{old}, Used: judge.Step{Failed: cited.Step != ""}}},
		}
		return says(judge.CrossVerifier, evidence.Opinion{Objections: []evidence.Objection{objection}})
	}
	for _, c := range []struct {
		name          string
		rule          record.Rule
		discloses     func(*evidence.Evidence)
		holds, lapses string // a file whose edit leaves it resolved, and one whose edit reopens it
	}{
		{"a hint names a path", "hint", hints("Look at lib/a.py."), "other/a.py", "lib/a.py"},
		{"a hint names a file", "hint", hints("Is `b.py` right?"), "lib/a.py", "lib/b.py"},
		{"a hint names a folder", "hint", hints("Read all of `lib/`."), "other/a.py", "lib/b.py"},
		{"a hint names nothing", "hint", hints("Mind the rounding"), "lib/a.py", ""},
		{"a judgment call", "hint", reports(`{"judgmentCalls": ["rounded up in lib/a.py"]}`), "lib/b.py", "lib/a.py"},
		{"a focus item", "hint", reports(`{"reviewerFocusItems": ["lib/a.py"]}`), "lib/b.py", "lib/a.py"},
		{"a deviation", "deviation", deviates("./lib/a.py"), "lib/b.py", "lib/a.py"},
		{"a deviation in a folder", "deviation", deviates("lib"), "other/a.py", "lib/b.py"},
		{"a comparison", "documented-form", reports(`{"documentedForm": "the vendor's"}`), "README.md", "lib/a.py"},
		{"the judge quotes a file", "judge-revise", doubts(judge.Evidence{Path: "lib/a.py"}), "lib/b.py", "lib/a.py"},
		{"the judge cites a run", "judge-revise", doubts(judge.Evidence{Step: "1"}), "", "lib/b.py"},
		{"a protected file", record.ProtectedPath, noRow, "lib/a.py", ".github/workflows/a.yml"},
		{"a claim that fails at the anchor too", "report-drift", func(e *evidence.Evidence) {
			reports(`{"tests": "all pass"}`)(e)
			check(evidence.Check{Head: ran("a !b"), Anchor: ran("a !b")})(e)
		}, "lib/a.py", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			before := []string{"lib/a.py", old, "lib/b.py", old, "other/a.py", old, ".github/workflows/a.yml", old}
			resolved := decisionOn(record.Resolve, findingOf(t, Decide(seen(fixAnd(before...), c.discloses)), c.rule))
			for path, want := range map[string]record.Disposition{c.holds: record.Resolved, c.lapses: record.Unsettled} {
				if path == "" {
					continue
				}
				r := Decide(seen(fixAnd(append(before, path, edited)...), c.discloses, decides(resolved)))
				if got := findingOf(t, r, c.rule).Disposition; got != want {
					t.Errorf("after an edit of %s, it is %s", path, got)
				}
			}
		})
	}
}

func TestWhatBlocksStaysBoundToTheWholeChange(t *testing.T) {
	harmless := reports(`{"deviations": [{"class": "additive", "path": "shop.py", "why": "a new argument"}]}`)
	breaking := reports(`{"deviations": [{"class": "breaking", "path": "shop.py", "why": "a new argument"}]}`)
	decideAll(t, []row{
		{"waived", seen(fix, breaking, decides(on(record.Waive, seen(fix, breaking)))), "approve deviation", "Waived"},
		{"another file changes", seen(fixAnd("a.py", "a\n"), breaking, decides(on(record.Waive, seen(fix, breaking)))), "questions-blocking deviation", ""},
		{"waived as a disclosure", seen(fix, breaking, decides(on(record.Waive, seen(fix, harmless)))), "questions-blocking deviation", ""},
	})
	// The previous review's settling of it carries nothing over.
	waiver := decisionOn(record.Waive, Decide(seen(fix, breaking)).Findings[0])
	e := seen(fixAnd("a.py", "a\n"), breaking, decides(waiver))
	e.Subject.Previous = Decide(seen(fix, breaking, decides(waiver)))
	decideAll(t, []row{{"after a review", e, "questions-blocking deviation", ""}})
}

func TestAResolutionOfTheWholeChangeHolds(t *testing.T) {
	hinted := hints("Look at shop.py")
	first := Decide(seen(fix, hinted))
	released := decisionOn(record.Resolve, first.Findings[0])
	released.Content = first.Content
	var previous *record.Record
	for _, c := range []struct {
		name  string
		edits files
		want  record.Disposition
	}{
		{"another change, before any review saw what it covered", fixAnd("a.py", "a\n"), record.Unsettled},
		{"the same change", fix, record.Resolved},
		{"another file changes", fixAnd("a.py", "a\n"), record.Resolved},
		{"and again", fixAnd("a.py", "b\n"), record.Resolved},
		{"its file changes", fixAnd("shop.py", "a\n"), record.Unsettled},
	} {
		e := seen(c.edits, hinted, decides(released))
		e.Subject.Previous = previous
		previous = Decide(e)
		if got := previous.Findings[0].Disposition; got != c.want {
			t.Errorf("%s: it is %s", c.name, got)
		}
	}
}

func TestAStoppedReviewsDisclosureCantBeSettled(t *testing.T) {
	r := Decide(seen(fix, hints("Look"), func(e *evidence.Evidence) { e.Task.HandedBack = "No." }))
	if f := findingOf(t, r, "hint"); f.Content != "" {
		t.Errorf("it has the content %s", f.Content)
	}
}

func TestALaterRoundsReportReplacesJudgmentCalls(t *testing.T) {
	const first = `{"judgmentCalls": ["chose floats", "rounded in shop.py", "repeated"], "reviewerFocusItems": ["the rounding"]}`
	previous := Decide(seen(fix, reports(first)))
	open := func(edits files, superseded int) string {
		e := seen(edits, reports(`{"judgmentCalls": ["repeated"]}`))
		e.Task.EarlierReports, e.Task.SupersededReports = []*report.Report{must(report.Parse(file(first)))}, superseded
		e.Subject.Previous = previous
		previous = Decide(e)
		var texts []string
		for _, f := range previous.FindingsThat(record.Disclosure) {
			_, text, _ := strings.Cut(f.Message, ": ")
			text, _, _ = strings.Cut(text, ". ")
			texts = append(texts, strings.TrimSuffix(text, "."))
		}
		return strings.Join(texts, "; ")
	}
	for _, c := range [][2]string{
		{open(fix, 0), "repeated; chose floats; rounded in shop.py; the rounding"},
		{open(fixAnd("a.py", "a\n"), 1), "repeated; rounded in shop.py"},
		{open(fixAnd("shop.py", "a\n"), 1), "repeated"},
		{open(fixAnd("shop.py", "a\n"), 1), "repeated"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestAJudgmentCallEndsWithTheChangeToItsFile(t *testing.T) {
	const first = `{"judgmentCalls": ["cached in a.py", "left pytest.ini alone"]}`
	previous := Decide(seen(fixAnd("a.py", "a\n"), reports(first)))
	for i, c := range []struct {
		edits files
		open  int
	}{{fixAnd("a.py", "b\n"), 2}, {fix, 1}, {fix, 1}} {
		e := seen(c.edits)
		e.Task.EarlierReports, e.Task.ReviewedReports = []*report.Report{must(report.Parse(file(first)))}, 1
		e.Subject.Previous = previous
		previous = Decide(e)
		if len(previous.FindingsThat(record.Disclosure)) != c.open || !strings.Contains(describe(previous), "left pytest.ini alone") {
			t.Errorf("review %d: got %s", i+2, describe(previous))
		}
	}
}

func TestATestAsWritten(t *testing.T) {
	rewritten := strings.Replace(oldTotal, "200", "201", 1)
	written := func(pairs ...string) string {
		return strings.Join(testAsWritten(seen(fixAnd(pairs...)).Change.Diff, "test_total"), "\n")
	}
	first := written("test_shop.py", rewritten+oldFee)
	for name, c := range map[string]struct {
		was, now string
		same     bool
	}{
		"the source changes":  {first, written("test_shop.py", rewritten+oldFee, "shop.py", "a\n"), true},
		"its neighbour does":  {first, written("test_shop.py", rewritten+strings.Replace(oldFee, "6", "7", 1)), true},
		"it changes":          {first, written("test_shop.py", strings.Replace(oldTotal, "200", "202", 1)+oldFee), false},
		"a table beside it":   {first, written("test_shop.py", "CASES = [1]\n"+rewritten+oldFee), false},
		"a snapshot does":     {first, written("test_shop.py", rewritten+oldFee, "tests/total.snap", "1\n"), false},
		"a table outside it":  {written("test_shop.py", "CASES = [1]\n"+oldTotal+oldFee), written("test_shop.py", "CASES = [2]\n"+oldTotal+oldFee), false},
		"only the source, so": {written("test_shop.py", "CASES = [1]\n"+oldTotal+oldFee), written("test_shop.py", "CASES = [1]\n"+oldTotal+oldFee, "a.py", "a\n"), true},
	} {
		if (c.was == c.now) != c.same {
			t.Errorf("%s: was %q, now %q", name, c.was, c.now)
		}
	}
}
