package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"wavegate/app"
	"wavegate/fixtures"
	"wavegate/fixtures/hub"
	"wavegate/gitops"
	"wavegate/internal/compat"
	"wavegate/review"
)

// The row that each release's ledgers hold. A maintainer has decided on all of its findings.
const (
	storedBranch = "wave/1-feature"
	storedIssue  = featureIssue + "- [ ] It is fast\n\n## Files\n- feature.sh\n- notes.txt\n- .github/**\n"
	// storedClone stands in a dump for the clone's git folder, by which the ledger knows a clone.
	storedClone = "/clone/.git"
)

// storedGitHub is what GitHub showed when a server's ledger was saved.
type storedGitHub struct {
	Issues   map[int]*hub.Issue
	Comments []*hub.Comment
	Checks   []*hub.Check
}

func storedProject() files {
	_, runner, _ := strings.Cut(shopRunner, "\n") // its first line names a temporary folder
	return files{review.PolicyPath: shopPolicy + "confirm: always\n", "run-tests.sh": runner}
}

// storedChange has findings whose waivers bind to one file, and one whose waiver binds to the whole change.
func storedChange() files {
	return feature("stray", "x\n", ".github/workflows/ci.yml", "on: push\n", "tests/broken.sh", "false\n",
		"notes.txt", strings.Repeat("<", 7)+" ours\na\n=======\nb\n"+strings.Repeat(">", 7)+" theirs\n")
}

// recordLedgers has the built program write a ledger of each kind, and saves them. It needs sqlite3,
// pg_dump and TEST_POSTGRES.
func recordLedgers(t *testing.T) {
	if os.Getenv("TEST_POSTGRES") == "" {
		t.Fatal("a release is recorded on both databases, so set TEST_POSTGRES")
	}
	t.Run("clone", func(t *testing.T) {
		u := newUser(t, storedProject())
		u.useNeutralHome("clone")
		u.Git("config", "user.name", "maintainer")
		u.Branch(storedBranch, "Add the feature", storedChange())
		first := u.command("review", storedBranch, "--issue", "-") // a file's path would be stored
		first.Stdin = strings.NewReader(storedIssue)
		_ = first.Run() // it blocks, which decideAll relies on
		u.decideAll("show 1", func(decisions ...string) {
			for _, decision := range decisions {
				u.expect(0, strings.Replace(decision, " ", " 1 ", 1)) // the row follows the verb
			}
			u.run("review", storedBranch)
		})
		u.saveLedger("clone")
	})
	t.Run("server", func(t *testing.T) { onBoth(t, storedProject(), recordServer) })
}

func recordServer(_ *testing.T, s *site) {
	s.useNeutralHome(s.storedName())
	s.hub.Edit(1, storedIssue)
	s.start()
	s.Branch(storedBranch, "Add the feature", storedChange())
	s.settled()
	s.decideAll("show 1 --github acme/shop", func(decisions ...string) {
		equal(s.t, "the answer", s.say(1, "maintainer", "/wavegate "+strings.Join(decisions, "\n/wavegate ")), "+1")
	})
	s.end(syscall.SIGTERM)

	// A server that only receives leaves a job for the next release.
	s.start("WAVEGATE_ROLE=receiver")
	s.hub.Say(1, "maintainer", "/wavegate status")
	s.end(syscall.SIGTERM)

	s.saveLedger(s.storedName())
	s.hub.With(func(state *hub.State) {
		saved := must(json.MarshalIndent(storedGitHub{state.Issues, state.Comments, state.Checks}, "", " "))
		compat.Save(s.t, filepath.Join(s.storedName(), "github.json"), string(saved)+"\n")
	})
}

func (s *site) storedName() string {
	if s.isShared() {
		return "server-postgres"
	}
	return "server-sqlite"
}

// useNeutralHome moves the state folder to a path that says nothing of the machine. Records name
// their worktrees, and are hashed, so they can't be edited afterwards.
func (u *user) useNeutralHome(name string) {
	u.home = "/tmp/wavegate-" + name
	if err := os.Mkdir(u.home, 0o700); err != nil {
		u.t.Fatal(err)
	}
	u.t.Cleanup(func() { _ = gitops.RemoveAll(u.home) })
	u.env["WAVEGATE_HOME"] = u.home
}

// decideAll takes row 1 from its first review to acceptance, by a maintainer's word alone.
// decide must leave the row reviewed again.
func (u *user) decideAll(show string, decide func(decisions ...string)) {
	decide("attest 1 I clicked it", "defer 2 needs the load rig")
	var decisions []string
	for _, finding := range decoded[app.Shown](u, 0, show).Record.Findings {
		if finding.Blocking {
			decisions = append(decisions, "waive "+finding.Key+" agreed")
		} else if finding.Effect == review.Disclosure {
			decisions = append(decisions, "resolve "+finding.Key+" seen")
		}
	}
	decide(decisions...)
	decide("accept looks right")
	equal(u.t, "the row's state", decoded[app.Shown](u, 0, show).State, app.Validated)
}

// saveLedger saves the ledger as SQL, and the origin as a stream for git fast-import.
func (u *user) saveLedger(name string) {
	tool := []string{"sqlite3", filepath.Join(u.home, "ledger.db"), ".dump"}
	if address := u.env["WAVEGATE_DATABASE_URL"]; address != "" {
		tool = []string{"pg_dump", "--inserts", "--no-owner", "--no-privileges", address}
	}
	fixtures.Need(u.t, tool[0], "--version")
	dump := string(must(exec.CommandContext(u.t.Context(), tool[0], tool[1:]...).Output()))
	dump = regexp.MustCompile(`(?m)^(--( .*)?|\\(un)?restrict .*|)\n`).ReplaceAllString(dump, "") // comments, and psql's commands
	dump = strings.ReplaceAll(dump, u.gitFolder(), storedClone)
	compat.Save(u.t, filepath.Join(name, "ledger.sql"), dump)
	compat.Save(u.t, filepath.Join(name, "origin.fast-export"), fmt.Sprintln(u.Git("--git-dir", u.Origin, "fast-export", "--all")))
}

func (u *user) gitFolder() string { return u.Git("rev-parse", "--absolute-git-dir") }
