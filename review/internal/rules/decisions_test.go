package rules

import (
	"fmt"
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
)

func decides(decisions ...record.Decision) func(*evidence.Evidence) {
	return func(e *evidence.Evidence) { e.Subject.Decisions = decisions }
}

// on returns a decision on the first finding of a review.
func on(verb record.Verb, e *evidence.Evidence) record.Decision {
	f := Decide(e).Findings[0]
	return record.Decision{Verb: verb, By: "maintainer", Words: "fine", Subject: f.Key, Content: f.Content}
}

func TestADecisionHoldsAsLongAsItsContent(t *testing.T) {
	const workflow = ".github/workflows/a.yml"
	failing := check(evidence.Check{Head: ran("!a"), Anchor: ran("a")})
	broken, marked, protected := seen(fix, failing), seen(files{"a.txt": "<<<<<<< a\n"}), seen(files{workflow: "a\n"})
	noSetup := check(evidence.Check{Head: setupFails, Anchor: exitsZero})
	hinted := func(e *evidence.Evidence) { e.Subject.Hints = []string{"Look at shop.py"} }
	endorsed := decides(record.Decision{Verb: record.Endorse, Content: Decide(protected).ProtectedContent()})
	decideAll(t, []row{
		{"waived", seen(fix, failing, decides(on(record.Waive, broken))), "approve verify-failed", "Waived by maintainer: fine."},
		{"waived for another change", seen(files{"a.py": "a\n"}, failing, decides(on(record.Waive, broken))), "changes-requested verify-failed", ""},
		{"a block isn't resolved", seen(fix, failing, decides(on(record.Resolve, broken))), "changes-requested verify-failed", ""},
		{"a disclosure is", seen(fix, hinted, decides(on(record.Resolve, seen(fix, hinted)))), "approve hint", "adds 1 line and removes 1. Look at it yourself. Resolved by"},
		{"another file changes", seen(files{"a.txt": "<<<<<<< a\n", "b.txt": "b\n"}, decides(on(record.Waive, marked))), "approve conflict-marker", ""},
		{"that file changes", seen(files{"a.txt": "<<<<<<< b\n"}, decides(on(record.Waive, marked))), "changes-requested conflict-marker", ""},
		{"endorsed", seen(files{workflow: "a\n", "b.txt": "b\n"}, endorsed), "approve protected-path", "Cleared by"},
		{"endorsed, and changed", seen(files{workflow: "b\n"}, endorsed), "questions-blocking protected-path", ""},
		{"endorsed before any record", seen(files{workflow: "b\n"}, decides(record.Decision{Verb: record.Endorse, Subject: string(head) + " main"})), "approve protected-path", ""},
		{"a waiver runs nothing", seen(fix, noSetup, decides(on(record.Waive, seen(fix, noSetup)))), "inconclusive verify-failed", "can't run"},
	})
}

func TestDecisionsOnCriteria(t *testing.T) {
	attest := record.Decision{Verb: record.Attest, By: "maintainer", Subject: refunds, Content: Decide(seen(fix)).Content}
	put := record.Decision{Verb: record.Defer, By: "maintainer", Subject: refunds}
	issue := asks(criteriaList(refunds), "")
	decideAll(t, []row{
		{"attested", seen(fix, issue, decides(put, attest)), "approve", "met Attested by maintainer"},
		{"attested for another change", seen(files{"a.py": "a\n"}, issue, decides(attest)), unproven, ""},
		{"deferred", seen(files{"a.py": "a\n"}, issue, decides(put)), "approve criterion-deferred", "Deferred by maintainer"},
		{"a probe that fails", seen(fix, asks(criteriaList(refunds), provesNew), probed(evidence.ProbeRuns{Head: ran("!a")}), decides(put, attest)),
			"changes-requested criterion-failed", ""},
	})
}

func TestOnlyWhatWasLookedForAgainIsResolved(t *testing.T) {
	earlier := Decide(seen(files{"a.txt": "<<<<<<< a\n"}, check(evidence.Check{Head: ran("!a"), Anchor: ran("a")})))
	earlier.Findings = append(earlier.Findings, record.Finding{Key: "of-a-later-release-000000", Rule: "of-a-later-release"})
	for want, e := range map[string]*evidence.Evidence{
		"0 new, 0 still open, 3 resolved.":                      seen(fix, witnessed("test_new")),
		"1 new, 1 still open, 2 resolved.":                      seen(files{"a.txt": "a\n<<<<<<< a\n", "b.txt": ">>>>>>> b\n"}),
		"0 new, 0 still open, 0 resolved, 3 not checked again.": seen(fix, ranNothing),
		"1 new, 0 still open, 2 resolved, 1 not checked again.": seen(fix, witnessed("test_new"), check(evidence.Check{Head: doesntBuild, Anchor: ran("a")})),
	} {
		e.Subject.Previous = earlier
		if got := fmt.Sprint(Decide(e).Since); !strings.HasSuffix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
