package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wavegate/app"
	"wavegate/fixtures"
	"wavegate/review"
)

// planUser is a user with a plan, and a scripted worker to run it.
type planUser struct {
	*user
	dir string // of the plan, its issues, and what the worker notes
}

// workerTools is what a scripted worker starts with. Row N is to set fN=on.
const workerTools = `row=$WAVEGATE_ROW round=$WAVEGATE_ROUND
echo "$row:$round" >>$dir/calls
calls=$(grep -c "^$row:" $dir/calls)
cat >$dir/brief-$row-$calls
cmp $WAVEGATE_BRIEF $dir/brief-$row-$calls
commit() {
	echo "f$row=$1" >f$row.sh
	echo "[ ! -e f$row.sh ] || . ./f$row.sh; [ \"\$f$row\" = on ]" >tests/f$row.sh
	git add --all
	git commit --quiet --allow-empty --message "Turn on f$row" --message "Proves: 1 sh run-tests.sh f$row"
}
report() { echo "$1" >$WAVEGATE_REPORT; }
await() { until [ -e $dir/$1 ]; do sleep 0.05; done; }
`

func rowIssue(id string) string {
	return fmt.Sprintf("Please turn on f%s.\n\n## Acceptance criteria\n- [ ] f%[1]s is on\n", id)
}

// newPlanUser writes a plan, "shop", with a wave for each list of ids, and doesn't lock it.
func newPlanUser(t *testing.T, policy string, waves ...string) *planUser {
	t.Helper()
	c := &planUser{newUser(t, files{review.PolicyPath: shopPolicy + policy}), t.TempDir()}
	c.Git("config", "user.name", "ada")
	c.Git("config", "user.email", "ada@example.invalid")
	plan := "version: 1\nname: shop\nwaves:\n"
	for i, ids := range waves {
		plan += fmt.Sprintf("  - name: w%d\n    rows:\n", i+1)
		for id := range strings.FieldsSeq(ids) {
			plan += fmt.Sprintf("      - {id: %q, issue: %[1]s.md, branch: wave/%[1]s-row}\n", id)
			c.save(id+".md", rowIssue(id))
		}
	}
	c.save("plan.yml", plan)
	return c.setWorker("commit on")
}

func (c *planUser) save(name, content string) {
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o644); err != nil {
		c.t.Fatal(err)
	}
}

func (c *planUser) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(c.dir, name))
	return string(content)
}

func (c *planUser) edit(name, old, replacement string) {
	c.t.Helper()
	holds(c.t, c.read(name), old)
	c.save(name, strings.Replace(c.read(name), old, replacement, 1))
}

func (c *planUser) setWorker(script string) *planUser {
	c.save("worker", fmt.Sprintf("#!/bin/sh -e\ndir=%s\nwavegate=%s\n%s%s\n", c.dir, binary, workerTools, script))
	_ = os.Chmod(c.dir+"/worker", 0o755)
	return c
}

func (c *planUser) lock(texts ...string) *planUser {
	c.t.Helper()
	c.expect(0, "wave lock "+c.dir+"/plan.yml", texts...)
	return c
}

// runArgs go through sh, since a script that was only just written may still be open in a forked process.
func (c *planUser) runArgs(flags string) []string {
	return append(strings.Fields("wave run shop "+flags), "--worker", "sh -e "+c.dir+"/worker")
}

func (c *planUser) wave(code int, flags string, texts ...string) {
	c.t.Helper()
	got := c.run(c.runArgs(flags)...)
	if got.code != code {
		c.t.Errorf("wave run %s: want exit %d, got %+v", flags, code, got)
	}
	holds(c.t, got.stdout+got.stderr, texts...)
}

// calls lists the workers that were started, as "row:round", by row.
func (c *planUser) calls() string {
	calls := strings.Fields(c.read("calls"))
	slices.SortStableFunc(calls, func(a, b string) int { return strings.Compare(a[:1], b[:1]) })
	return strings.Join(calls, " ")
}

func decoded[T any](u *user, code int, args string) (value T) {
	u.t.Helper()
	if got := u.expect(code, args+" --format json"); json.Unmarshal([]byte(got.stdout), &value) != nil {
		u.t.Errorf("wavegate %s printed no JSON: %+v", args, got)
	}
	return value
}

// expectBoard checks each row's state and fix rounds, through the names that scripts rely on.
func (c *planUser) expectBoard(want string) {
	c.t.Helper()
	var got []string
	for _, row := range decoded[struct {
		Rows []struct {
			ID, State string
			FixRounds int
		}
	}](c.user, 0, "wave status shop").Rows {
		got = append(got, fmt.Sprint(row.ID, " ", row.State, " ", row.FixRounds))
	}
	equal(c.t, "the board", strings.Join(got, ", "), want)
}

func (u *user) receipts(args string) []app.Receipt {
	return decoded[receiptLog](u, 0, "log "+args).Receipts
}

func (u *user) verbs(args string) string {
	var verbs []string
	for _, r := range u.receipts(args) {
		verbs = append(verbs, string(r.Verb))
	}
	return strings.Join(verbs, " ")
}

// land squashes a row onto main, and records it.
func (c *planUser) land(id string) {
	c.t.Helper()
	c.Git("merge", "--quiet", "--squash", "wave/"+id+"-row")
	c.expect(0, "land "+id+" "+c.Commit("Land row "+id, fixtures.Files{}), "landed")
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}
