package loop

import (
	"fmt"
	"strings"
	"testing"

	"wavegate/internal/lists"
	"wavegate/review"
)

func TestAlign(t *testing.T) {
	for name, c := range map[string]struct{ issue, was, now, want string }{
		"renumbered":           {"a b c", "b|c", "a|b|c", "[[] [0] [1]]"},
		"gone":                 {"a b c", "a|b|c", "c", "[[2]]"},
		"a lead":               {"Given g: a b", "Given g:|a|b", "Given g: a|Given g: b", "[[1] [2]]"},
		"a lead of one item":   {"Given g: a", "Given g:|a", "Given g: a", "[[1]]"},
		"two leads, one text":  {"G: a H: a", "G:|a|H:|a", "G: a|H: a", "[[1] [3]]"},
		"one of two gets one":  {"G: a, a", "a|a", "G: a|a", "[[0] [1]]"},
		"a lead is lost":       {"G: a", "G: a", "a", "[[0]]"},
		"one text in another":  {"G: it fails, it fails twice", "it fails|it fails twice", "G: it fails|G: it fails twice", "[[0] [1]]"},
		"a marker":             {"a (docs)", "a (docs)", "a", "[[0]]"},
		"twins but for it":     {"a (docs) a", "a (docs)|a", "a|a", "[[0] [1]]"},
		"and a third":          {"a (docs) a a", "a (docs)|a", "a|a|a", "[[] [] []]"},
		"steps are joined":     {"WHEN a THEN b", "WHEN a|THEN b", "WHEN a THEN b", "[[0 1]]"},
		"one is split":         {"a. b.", "a. b.", "a.|b.", "[[0] [0]]"},
		"markup":               {"{{a}} b", "{{a}} b", "`a` b", "[[0]]"},
		"read twice now":       {"a a", "a", "a|a", "[[0] [0]]"},
		"its words elsewhere":  {"tests pass. All tests pass on Windows", "tests pass", "All tests pass on Windows", "[[]]"},
		"elsewhere, and led":   {"a. G: a", "a", "G: a", "[[]]"},
		"only a sign differs":  {"n > 5, n < 5", "n > 5", "n < 5", "[[]]"},
		"a part of a word":     {"unlocked", "locked", "unlocked", "[[]]"},
		"it has no word":       {"✅ a", "✅", "a", "[[]]"},
		"the exact text first": {"G: a, a", "a", "G: a|a", "[[] [0]]"},
	} {
		if got := fmt.Sprint(align(c.issue, strings.Split(c.was, "|"), strings.Split(c.now, "|"))); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

// readBefore is a row whose records were made under another reading of its issue.
type readBefore struct {
	machine
	t       *testing.T
	records map[string]*review.Record
}

func lockedTo(t *testing.T, body string) *readBefore {
	row := &readBefore{t: t, records: map[string]*review.Record{}}
	row.relock(body)
	return row
}

func (row *readBefore) relock(body string) {
	row.add(Receipt{Issue: &Issue{Text: Text{Source: "#1", Body: body}}, Decision: review.Decision{Verb: Lock}})
}

// reviewed adds a review in which each of the criteria is unproven.
func (row *readBefore) reviewed(criteria ...string) *review.Record {
	record := &review.Record{ID: fmt.Sprint("record-", len(row.History)), Head: "a1", Content: "a", Proofs: map[string]string{}}
	for i, text := range criteria {
		record.Criteria = append(record.Criteria, review.Criterion{Text: text, Status: review.Partial})
		record.Proofs[fmt.Sprint(i+1)] = text
		key := keyOf("criterion-unproven", text)
		if n := len(positions(criteria[:i+1])[text]); n > 1 {
			key += fmt.Sprint("-", n)
		}
		record.Findings = append(record.Findings, review.Finding{
			Key: key, Rule: "criterion-unproven", Blocking: true, Content: "a", Message: fmt.Sprintf("Criterion %d, %q, is unproven.", i+1, text),
		})
	}
	row.records[record.ID] = record
	row.add(ReviewReceipt(record, "", review.Needs{}))
	return record
}

func (row *readBefore) record(r Receipt) (*review.Record, error) { return row.records[r.ID], nil }

func (row *readBefore) decide(verb review.Verb, target string) {
	r, err := row.Decide(Ruling{verb, target, "fine"}, row.records[row.Last(Review).ID])
	if err != nil {
		row.t.Fatal(err)
	}
	row.add(r)
}

// expect checks which of today's criteria each decision names, and returns the request.
func (row *readBefore) expect(want string) review.Request {
	row.t.Helper()
	request := review.Request{Issues: []review.Issue{row.Locked().ForReview()}, Previous: row.records[row.Last(Review).ID]}
	row.Govern(&request)
	err := row.Reread(&request, row.History, row.record)
	contract, _ := row.Locked().Contract()
	var got []string
	for i, c := range contract.Criteria {
		for _, d := range request.Decisions {
			if d.Subject == c.Text || d.Subject == keyOf("criterion-unproven", c.Text) {
				got = append(got, fmt.Sprint(d.Verb, " ", i+1))
			}
		}
	}
	if text := strings.Join(lists.Unique(got), ", "); text != want || err != nil {
		row.t.Errorf("got %q, want %q: %v", text, want, err)
	}
	return request
}

const (
	heading  = "## Acceptance criteria\n"
	twoLeads = heading + "Given a reader:\n- When I renew, then it works\n\nGiven a guest:\n- When I renew, then it works\n"
	renew    = "When I renew, then it works"
)

func TestAWaiverStaysWithOneOfTwoCriteriaOfOneText(t *testing.T) {
	row := lockedTo(t, twoLeads)
	record := row.reviewed("Given a reader:", renew, "Given a guest:", renew)
	row.decide(review.Waive, record.Findings[3].Key)
	row.decide(review.Defer, "1")
	previous := row.expect("waive 2").Previous
	if got := fmt.Sprint(previous.Proofs); got != "map[1:- 2:- 3:- 4:-]" || record.Proofs["2"] != renew {
		t.Errorf("the lines mean %s, and in the stored record %s", got, record.Proofs)
	}
	row.decide(review.Attest, "2") // which was of both
	row.expect("attest 1, waive 2, attest 2")
}

func TestADecisionDoesntSpreadToATwin(t *testing.T) {
	row := lockedTo(t, heading+"- It is fast (manual)\n- It is fast\n")
	row.reviewed("It is fast (manual)", "It is fast")
	row.decide(review.Attest, "2")
	if notes := row.expect("").Notes; len(notes) != 1 || !strings.Contains(notes[0], "`attest` of \"It is fast\"") {
		t.Errorf("got %q", notes)
	}
	row.decide(review.Attest, "1")
	row.expect("attest 1, attest 2")
}

func TestJoinedStepsEachNeedTheDecision(t *testing.T) {
	row := lockedTo(t, heading+"- When I renew, then it works\n")
	row.reviewed("When I renew", "then it works")
	row.decide(review.Attest, "1")
	row.expect("")
	row.decide(review.Attest, "2")
	row.expect("attest 1")
}

func TestJoinedStepsKeepTheWeakestDecision(t *testing.T) {
	row := lockedTo(t, heading+"- When I renew, then it works\n")
	row.reviewed("When I renew", "then it works")
	row.decide(review.Defer, "2")
	row.expect("")
	row.decide(review.Attest, "1")
	row.expect("defer 1")

	row = lockedTo(t, heading+"- When I renew, then it works\n")
	record := row.reviewed("When I renew", "then it works")
	record.Criteria[1].Status = review.Met
	row.decide(review.Waive, record.Findings[0].Key)
	row.expect("waive 1")
}

func TestAnEditIsNoNewReading(t *testing.T) {
	row := lockedTo(t, heading+"- "+renew+"\n")
	row.reviewed(renew)
	row.decide(review.Defer, "1")
	row.relock(heading + "Given a guest:\n- " + renew + "\n")
	if previous := row.expect("").Previous; previous.Proofs["1"] != renew {
		t.Errorf("the line means %q", previous.Proofs["1"])
	}
}

func TestADecisionOutlastsANewReadingAndARelock(t *testing.T) {
	const issue = heading + "Given a guest:\n- " + renew + "\n"
	row := lockedTo(t, issue)
	row.reviewed("Given a guest:", renew)
	row.decide(review.Defer, "2")
	if previous := row.expect("defer 1").Previous; previous.Proofs["2"] != "Given a guest: "+renew || len(previous.Criteria) != 1 {
		t.Errorf("got %+v", previous)
	}
	row.reviewed("Given a guest: " + renew)
	row.relock("## Definition of done\n- It is logged\n\n" + issue)
	row.expect("defer 2")
}

func TestAVouchCoversOnlyTheProbesThatWereRead(t *testing.T) {
	const first = heading + "Given a guest:\n- " + renew + "\n  - probe: `./renew`\n"
	for name, c := range map[string]struct {
		locked, now, chosenBy string
		want                  bool
	}{
		"as it was locked":      {first, "Please.\n\n" + first, "issue", true},
		"it was never trusted":  {first, first, "", false},
		"the probe is edited":   {first, strings.Replace(first, "./renew", "./other", 1), "issue", false},
		"it gets the network":   {first, strings.Replace(first, "works", "works (needs: network)", 1), "issue", false},
		"another is read today": {first + "- It logs\n  - probe: `./log`\n", first + "- It logs\n  - probe: `./log`\n", "issue", false},
	} {
		row := lockedTo(t, c.locked)
		row.add(Receipt{Decision: review.Decision{Verb: Vouch, Subject: "1", Content: "the terms of another reading"}})
		record := row.reviewed("Given a guest:", renew)
		record.Criteria[1].Probe, record.Criteria[1].ChosenBy = "./renew", c.chosenBy
		if got, err := row.Vouches(Issue{Text: Text{Source: "#1", Body: c.now}}, row.record); got != c.want || err != nil {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func TestALockThatCantBeReadDiffersFromAnyOtherText(t *testing.T) {
	locked := Issue{Text: Text{Body: heading}}
	if _, err := locked.Contract(); err == nil {
		t.Fatal("it can be read")
	}
	if same, other := locked.Since(locked), (Issue{Text: Text{Body: "Anything.\n"}}).Since(locked); len(same) > 0 || len(other) == 0 {
		t.Errorf("got %q and %q", same, other)
	}
}
