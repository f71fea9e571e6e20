package loop

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/review"
)

// machine is a row's receipts, appended as the ledger would.
type machine struct{ History }

func (m *machine) add(receipts ...Receipt) {
	for _, r := range receipts {
		if r.Seq = int64(len(m.History) + 1); r.ID == "" {
			r.ID = fmt.Sprint("id-", r.Seq)
		}
		if r.Exists() && !slices.ContainsFunc(m.History, func(known Receipt) bool { return known.ID == r.ID }) {
			m.History = append(m.History, r)
		}
	}
}

func (m *machine) lock() {
	r, _ := Relock(Issue{Text: Text{Body: "- [ ] It works\n"}}, "")
	m.add(r)
}

// A head "a1" and its rebase "a2" make the same change, "a".
func (m *machine) review(now Now, outcome review.Outcome, needs review.Needs) (Receipt, *review.Record) {
	record := &review.Record{ID: fmt.Sprint("record-", len(m.History)), Head: now.Head, Content: string(now.Head[:1]), Outcome: outcome}
	m.add(ReviewReceipt(record, now.Inputs, needs))
	return m.Last(Review), record
}

// What is true is tracked beside the machine, from the events alone, and the gate must never say more.
func TestNoOrderOfEventsPassesACommitThatWasntApproved(t *testing.T) {
	fixtures.SeedProperties(t)
	passes := 0
	rapid.Check(t, func(t *rapid.T) {
		var (
			m      machine
			newest *review.Record
			needs  = review.Needs{Acceptance: rapid.Bool().Draw(t, "confirm"), Plan: rapid.Bool().Draw(t, "plan")}
			limit  = rapid.IntRange(0, 3).Draw(t, "fix_rounds")
			anyNow = rapid.Custom(func(t *rapid.T) Now {
				return Now{Head: rapid.SampledFrom([]gitops.OID{"a1", "a2", "b1"}).Draw(t, "head"), Inputs: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "inputs")}
			})
			now = anyNow.Draw(t, "now")

			approved, accepted          = map[Now]bool{}, map[byte]bool{}
			handedBack, planned, nodded bool
		)
		needs.Nod = needs.Plan && rapid.Bool().Draw(t, "nod")
		reviewAt := func(t *rapid.T, at Now) (r Receipt) {
			outcome := rapid.SampledFrom([]review.Outcome{review.Approve, review.Approve, review.ChangesRequested, review.QuestionsBlocking, review.Inconclusive, ""}).Draw(t, "outcome")
			r, newest = m.review(at, outcome, needs)
			approved[at] = outcome == review.Approve
			return r
		}
		follow := func(receipts ...Receipt) {
			if m.add(receipts...); History(receipts).Last(HandBack).Exists() {
				handedBack = true
				clear(approved)
			}
		}
		m.lock()
		t.Repeat(map[string]func(*rapid.T){
			"push or edit":     func(t *rapid.T) { now = anyNow.Draw(t, "now") },
			"review":           func(t *rapid.T) { reviewAt(t, now) },
			"a late review":    func(t *rapid.T) { reviewAt(t, anyNow.Draw(t, "then")) },
			"an asked review":  func(t *rapid.T) { r := reviewAt(t, now); follow(m.Asked(r, limit)...) },
			"notify":           func(*rapid.T) { follow(m.Fix(m.Evidence(now), limit)) },
			"a job runs twice": func(t *rapid.T) { m.add(rapid.SampledFrom(m.History).Draw(t, "receipt")) },
			"a worker starts":  func(*rapid.T) { m.add(NewReceipt(Start, "work", "")); clear(approved) },
			"plan":             func(*rapid.T) { m.add(NewReceipt(Propose, "", "my plan")); planned, nodded = true, false },
			"relock":           func(*rapid.T) { m.lock(); handedBack, planned, nodded = false, false, false },
			"accept": func(*rapid.T) {
				if r, err := m.Decide(Ruling{Verb: Accept, Words: "yes"}, newest); err == nil {
					m.add(r)
					if nodded = nodded || (r.Verb == ApprovePlan && planned); r.Verb == Accept && newest.Outcome == review.Approve {
						accepted[newest.Head[0]] = true
					}
				}
			},
			"decline": func(*rapid.T) {
				r, _ := m.Decide(Ruling{Verb: Decline, Words: "no"}, newest)
				m.add(r)
				handedBack = true
				clear(approved)
				clear(accepted)
			},
			"": func(t *rapid.T) {
				step, _ := m.Gate(now)
				want := approved[now] && !handedBack && (accepted[now.Head[0]] || !needs.Acceptance) && (planned || !needs.Plan) && (nodded || !needs.Nod)
				if (step == Pass) != want || (m.Status(now).State == Validated) != want || m.Rounds() > limit+1 {
					t.Fatalf("the gate says %q at %v after %d rounds, and a pass is %v", step, now, m.Rounds(), want)
				} else if want {
					passes++
				}
			},
		})
	})
	if passes == 0 {
		t.Error("no order of events passed, so the property says nothing")
	}
}

func TestWhatSpendsARound(t *testing.T) {
	// Each event is a kind and a change: p is a push that fails, a an asked review that does, b a brief
	// after a push, q an asked review that has a question, i an inconclusive one, and r a relock.
	for events, want := range map[string]string{
		"pa pb pc pd pe":       "0 in-progress",
		"aa aa aa aa aa":       "0 in-progress",
		"aa qb ic qd ie":       "0 in-progress",
		"aa ab ac":             "2 in-progress",
		"aa ab ac ad":          "3 unachievable",
		"aa ab aa ab":          "3 unachievable",
		"pa pb ab":             "1 in-progress",
		"ba bb bc":             "3 in-progress",
		"ba bb bc pd ac":       "3 in-progress",
		"ba bb bc bd":          "3 unachievable",
		"ba ab bb ac bc":       "3 in-progress",
		"ba ab bb ac bc ad":    "3 unachievable",
		"aa ab ac ad r. ae af": "1 in-progress",
	} {
		var (
			m   machine
			now Now
		)
		m.lock()
		for event := range strings.FieldsSeq(events) {
			if event[0] == 'r' {
				m.lock()
				continue
			}
			now = Now{Head: gitops.OID(event[1:])}
			outcome := map[byte]review.Outcome{'q': review.QuestionsBlocking, 'i': review.Inconclusive}[event[0]]
			if outcome == "" {
				outcome = review.ChangesRequested
			}
			if r, _ := m.review(now, outcome, review.Needs{}); event[0] == 'b' {
				m.add(m.Fix(r, 3))
			} else if event[0] != 'p' {
				m.add(m.Asked(r, 3)...)
			}
		}
		if status := m.Status(now); fmt.Sprint(status.FixRounds, " ", status.State) != want {
			t.Errorf("%s: got %+v, want %s", events, status, want)
		}
	}
}

func TestALessonTakesTwoRowsAndACheckIsOnlyProposed(t *testing.T) {
	blocked := func(row string, noRow bool) Receipt {
		return Receipt{Row: row, Decision: review.Decision{Verb: Review}, Review: &Reviewed{Blocked: []review.Rule{"out-of-scope"}, NoRow: noRow}}
	}
	waived := func(row string) Receipt {
		return Receipt{Row: row, Decision: review.Decision{Verb: review.Waive, Subject: "out-of-scope-12ab34-2"}}
	}
	all := History{blocked("1", false), blocked("1", false), blocked("PR-9", true), waived("1")}
	if learnt := Learn(all); len(learnt) > 0 {
		t.Errorf("one row taught %v", learnt)
	}
	all = append(all, blocked("2", false), waived("2"))
	all = append(all, Learn(all)...)
	if got := fmt.Sprint(all.Only(Lesson, Proposal)); !strings.Contains(got, "blocked rows 1, 2") || !strings.Contains(got, "Proposed, and not applied") || len(Learn(all)) > 0 {
		t.Errorf("got %s, and then %v", got, Learn(all))
	}
}

func TestALongTaskGivesWayToTheFindings(t *testing.T) {
	record := &review.Record{Outcome: review.ChangesRequested, Criteria: []review.Criterion{{Text: "It works", Status: review.Partial}}}
	task := Task{History: History{{Decision: review.Decision{Verb: Lock}, Issue: &Issue{Text: Text{Body: strings.Repeat("é", 30_000)}}}}, Record: record}
	if brief := task.TruncatedBrief(5000); len(brief) > 5000 || !strings.Contains(brief, "cut for length") || !strings.Contains(brief, "Criterion 1: It works") {
		t.Errorf("%d bytes, ending %q", len(brief), brief[len(brief)-300:])
	}
}
