package main

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"wavegate/app"
	"wavegate/fixtures/hub"
	"wavegate/internal/compat"
	"wavegate/review"
)

func TestLedgersOfEachReleaseStillHold(t *testing.T) {
	t.Parallel()
	if compat.Recording() {
		t.Run("record", recordLedgers)
	}
	compat.EachRelease(t, func(t *testing.T, release string) {
		t.Parallel()
		t.Run("clone", func(t *testing.T) { reopenClone(newUser(t, nil), filepath.Join(release, "clone")) })
		t.Run("server", func(t *testing.T) {
			onBoth(t, nil, func(_ *testing.T, s *site) { reopenServer(s, filepath.Join(release, s.storedName())) })
		})
	})
}

func reopenClone(u *user, saved string) {
	old := u.restoreLedger(saved, "")
	u.expect(0, "review "+storedBranch) // with no issue but the locked one
	u.decisionsHold(old, "")

	edited := u.file("issue.md", strings.Replace(storedIssue, "- [ ] It is fast\n", "", 1))
	u.expect(3, "review "+storedBranch+" --issue "+edited, "contract-changed", "It is fast")
	u.expect(0, "ledger verify")
}

func reopenServer(s *site, saved string) {
	const served = " --github acme/shop"
	old := s.restoreLedger(saved, served)
	was := s.restoreGitHub(saved)
	s.start()
	comments := s.settled().Comments
	holds(s.t, comments[len(comments)-1].Body, fmt.Sprintf("<!-- wavegate:reply %d -->", was.Comments[len(was.Comments)-1].ID))

	s.say(1, "maintainer", "/wavegate rerun")
	s.check(string(old.Head), "success", "Attested by maintainer", "Waived by maintainer")
	s.decisionsHold(old, served)
	equal(s.t, "reviews, pull requests and row comments", fmt.Sprint(s.reviews(), len(s.pulls()), len(s.rowComments())), "1 1 1")

	s.hub.Edit(1, strings.Replace(storedIssue, "- [ ] It is fast\n", "", 1))
	s.check(string(old.Head), "action_required", "contract-changed", "It is fast")
	s.expect(0, "ledger verify")
}

// restoreLedger gives the user a saved origin and ledger, checks that all of the ledger can be read,
// and returns the record that stands for row 1. where is the flag that names a server's repository.
func (u *user) restoreLedger(saved, where string) *review.Record {
	load := exec.CommandContext(u.t.Context(), "git", "--git-dir", u.Origin, "fast-import", "--force", "--quiet")
	load.Stdin = strings.NewReader(string(must(os.ReadFile(filepath.Join(saved, "origin.fast-export")))))
	if out, err := load.CombinedOutput(); err != nil {
		u.t.Fatalf("%v: %s", err, out)
	}
	driver, address := "pgx", u.env["WAVEGATE_DATABASE_URL"]
	if address == "" {
		driver, address = "sqlite", filepath.Join(u.home, "ledger.db")
		must(0, os.MkdirAll(u.home, 0o700))
	}
	db := must(sql.Open(driver, address))
	defer db.Close()
	db.SetMaxIdleConns(0) // pg_dump's settings would stay with the connection
	dump := string(must(os.ReadFile(filepath.Join(saved, "ledger.sql"))))
	must(db.ExecContext(u.t.Context(), strings.ReplaceAll(dump, storedClone, u.gitFolder())))

	u.expect(0, "ledger verify")
	shown := decoded[struct {
		State    app.State
		Record   json.RawMessage
		Receipts []json.RawMessage
	}](u, 0, "show 1"+where)
	equal(u.t, "the row's state", shown.State, app.Validated)
	var record review.Record
	must(0, json.Unmarshal(shown.Record, &record))

	// The dump holds the JSON as the release wrote it.
	var stored string
	must(0, db.QueryRowContext(u.t.Context(), `SELECT record FROM records WHERE record LIKE $1`, `%"id":"`+record.ID+`"%`).Scan(&stored))
	showsWhole(u.t, "the record", stored, shown.Record)
	var count int
	must(0, db.QueryRowContext(u.t.Context(), `SELECT count(*) FROM receipts WHERE row_id = '1'`).Scan(&count))
	equal(u.t, "the row's receipts", len(shown.Receipts), count)
	for i, receipt := range shown.Receipts {
		must(0, db.QueryRowContext(u.t.Context(), `SELECT entry FROM receipts WHERE row_id = '1' ORDER BY seq LIMIT 1 OFFSET $1`, i).Scan(&stored))
		showsWhole(u.t, fmt.Sprint("receipt ", i+1), stored, receipt)
	}
	return &record
}

// showsWhole checks that the shown JSON has each value of the stored one. It may have more fields.
func showsWhole(t testing.TB, what, stored string, shown []byte) {
	t.Helper()
	var compare func(path string, want, got any)
	compare = func(path string, want, got any) {
		fields, isObject := got.(map[string]any)
		items, isList := got.([]any)
		if wanted, ok := want.(map[string]any); ok && isObject {
			for name, value := range wanted {
				compare(path+"."+name, value, fields[name])
			}
		} else if wanted, ok := want.([]any); ok && isList && len(wanted) == len(items) {
			for i, value := range wanted {
				compare(fmt.Sprint(path, "[", i, "]"), value, items[i])
			}
		} else if !reflect.DeepEqual(want, got) {
			t.Errorf("%s was stored as %v, and is shown as %v", path, want, got)
		}
	}
	var want, got any
	must(0, json.Unmarshal([]byte(stored), &want))
	must(0, json.Unmarshal(shown, &got))
	compare(what, want, got)
}

// restoreGitHub gives the hub the saved issues, comments and checks.
func (s *site) restoreGitHub(saved string) (was storedGitHub) {
	must(0, json.Unmarshal(must(os.ReadFile(filepath.Join(saved, "github.json"))), &was))
	// The hub counts its ids up, so use up those that the saved state has. Its last is a comment's.
	for id := int64(0); id < was.Comments[len(was.Comments)-1].ID; {
		id = s.hub.Say(1, "reader", "")
	}
	s.hub.With(func(state *hub.State) {
		state.Issues, state.Comments, state.Checks = was.Issues, was.Comments, was.Checks
	})
	return was
}

// decisionsHold checks that row 1 has a newer review than old, in which the same decisions settle the
// same findings and criteria, and that the row is still accepted.
func (u *user) decisionsHold(old *review.Record, where string) {
	u.t.Helper()
	decisions := func(r *review.Record) (text string) {
		for _, finding := range r.Settled() {
			text += fmt.Sprintln(finding.Key, finding.Disposition, "by", finding.Decision)
		}
		for _, criterion := range r.Criteria {
			text += fmt.Sprintln(criterion.Text, criterion.Status, "attested:", criterion.Attested)
		}
		return text
	}
	holds(u.t, decisions(old), "out-of-scope", "verify-failed", "waived", "resolved", "attested: true", "deferred")
	now := decoded[app.Shown](u, 0, "show 1"+where)
	equal(u.t, "the iteration", now.Record.Iteration, old.Iteration+1)
	equal(u.t, "the decisions", decisions(now.Record), decisions(old))
	equal(u.t, "the row's state", now.State, app.Validated)
}
