package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"wavegate/fixtures"
	"wavegate/review"
)

func TestReviewSpeaksToAPerson(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/1-feature", featureProof, feature())
	u.Branch("wave/2-broken", "Break", files{"lib.sh": "double() { printf '\\033[2J' >&2; }\n", "feature.sh": "clash\n"})
	issue := u.file("issue.md", featureIssue)

	u.expect(0, "review wave/1-feature --issue "+issue, "Approved: 1 of 1 criteria met", "1. met", "predicted-conflict  wave/2-broken", "coverage: 1/1 covered", "Next")
	got := u.expect(1, "review origin/wave/2-broken --hint \x1b]0;x\a --issue "+issue, "Changes requested", "tests/double.sh:2", "add a test of its own", `\x1b]0;x\a`)
	if strings.Contains(got.stdout, "\x1b") || got.stderr != "" {
		t.Errorf("a pipe got escape sequences or progress: %q", got.stdout+got.stderr)
	}
	u.expect(3, "review wave/1-feature --sha 0000000", "sha-mismatch")
	u.expect(0, "review wave/1-feature --format markdown --issue "+issue, "| 1 | The feature is there | ✅ met |")
	u.expect(0, "siblings wave/1-feature --sibling wave/2-broken --sibling wave/9-later --format json", `"status": "predicted-conflict"`, `"status": "not-on-origin"`)
	u.expect(0, "criteria --format json "+issue, `"text": "The feature is there"`, `"markers": []`, `"files": []`)

	var verdict review.Verdict
	if err := json.Unmarshal([]byte(u.expect(0, "review wave/1-feature --format verdict").stdout), &verdict); err != nil || verdict.Verdict != review.Approve {
		t.Errorf("%v: %+v", err, verdict)
	}
	equal(t, "the iteration", u.record("wave/1-feature").Iteration, 5)
}

func TestAChangedTestIsShownBesideItsOldForm(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/1-triple", "Triple", files{"lib.sh": "double() { echo $(($1 * 3)); }\n", "tests/double.sh": ". ./lib.sh\n[ $(double 2) = 6 ]\n"})
	u.expect(0, "review wave/1-triple", "test-changed", "[ $(double 2) = 4 ] │ [ $(double 2) = 6 ]")
	u.expect(0, "review wave/1-triple --format markdown", "<th>Before</th><th>After</th>", "= 4 ]\n  ```", "= 6 ]\n  ```")
	u.expect(0, "review wave/1-triple --format json", `"before": ". ./lib.sh\n[ $(double 2) = 4 ]"`, `"after": ". ./lib.sh\n[ $(double 2) = 6 ]"`)
	address, g := u.ui(), newGuest(t)
	holds(t, g.ask(address+regexp.MustCompile(`repos/clone-\w+`).FindString(g.ask(address, nil))+"/rows/1", nil), "= 4 ]</pre></figure>", "= 6 ]</pre></figure>")
}

func TestLiveProgressOnATerminal(t *testing.T) {
	fixtures.Need(t, "script", "--version")
	u := newUser(t, files{review.PolicyPath: "verify: [{name: nap, run: sleep 1}]"})
	u.Branch("row", "Add", feature())
	u.env["TERM"], u.env["NO_COLOR"] = "xterm", ""
	cmd := u.command()
	cmd.Path, cmd.Args = must(exec.LookPath("script")), []string{"script", "-qec", binary + " review row", os.DevNull}
	holds(t, string(must(cmd.Output())), "verify nap (head): sleep 1", "\x1b[J\x1b[1;32mApproved")
}

// snapshot reads every file of a clone but its objects and wavegate's refs.
func snapshot(dir string) map[string]string {
	all := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if name := strings.TrimPrefix(path, dir+"/"); name == ".git/objects" || name == ".git/refs/review" {
			return fs.SkipDir
		} else if !entry.IsDir() {
			all[name] = string(must(os.ReadFile(path))) + must(entry.Info()).ModTime().String()
		}
		return nil
	})
	return all
}

func TestAReviewLeavesTheCloneAlone(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/2-other", "Add", files{"other": "x\n"})
	old := u.Branch("wave/1-row", "Start", files{"a": "a\n"})
	head := u.Branch("wave/1-row", featureProof, feature())
	u.Git("update-ref", "refs/remotes/origin/wave/1-row", old)
	u.Git("branch", "--force", "wave/1-row", old)
	u.Write(files{"lib.sh": "staged\n"})
	u.Git("add", "lib.sh")
	for _, hook := range []string{"post-checkout", "reference-transaction", "post-index-change"} {
		u.Write(files{".git/hooks/" + hook: "#!/bin/sh\ntouch " + u.Dir + "/hook-ran\n", "lib.sh": "unstaged\n", "untracked": "x\n"})
	}
	before := snapshot(u.Dir)

	record := u.record("wave/1-row", "--issue", u.file("issue.md", featureIssue))

	if after := snapshot(u.Dir); record.Outcome != review.Approve || string(record.Head) != head || !maps.Equal(before, after) {
		maps.DeleteFunc(after, func(name, content string) bool { return before[name] == content })
		t.Errorf("%s at %s; changed: %q", record.Outcome, record.Head, slices.Collect(maps.Keys(after)))
	}
	holds(t, strings.Join(record.Notes, " "), "Your local one is at another commit")
	equal(t, "worktrees left", len(must(os.ReadDir(u.home+"/worktrees"))), 0)
}

func TestTwentyReviewsAtOnce(t *testing.T) {
	skipIfShort(t, manyReviews)
	u := newUser(t, nil)
	heads := map[int]string{}
	for i := 1; i <= 20; i++ {
		heads[i] = u.Branch(fmt.Sprintf("wave/%d-row", i), "Add", files{fmt.Sprint("own-", i): "x\n"})
	}
	clone := filepath.Join(t.TempDir(), "fresh") // which must fetch every branch
	u.Git("clone", "--quiet", "--single-branch", "file://"+u.Origin, clone)
	var reviews sync.WaitGroup
	for i, head := range heads {
		issue := u.file("issue.md", fmt.Sprintf("- [ ] It has its file alone\n  - probe: `[ own-%d = $(echo own-*) ]`\n", i))
		reviews.Go(func() {
			r := u.record(fmt.Sprintf("wave/%d-row", i), "--repo", clone, "--issue", issue)
			if r.Outcome != review.Approve || string(r.Head) != head || !slices.Equal(r.ChangedFiles, []string{fmt.Sprint("own-", i)}) || !strings.Contains(review.Coverage(r.Siblings), "19/19") {
				t.Errorf("row %d: %s %v %v %v", i, r.Headline, r.ChangedFiles, r.Problems, r.Siblings)
			}
		})
	}
	reviews.Wait()
	equal(t, "worktrees", strings.Count(u.Git("-C", clone, "worktree", "list"), "\n"), 0)
}

func TestCtrlCStopsCleanly(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("row", "Add", files{"slow": ""})
	cmd := u.command("review", "row")
	var stdout strings.Builder
	cmd.Stdout = &stdout
	if cmd.Start() != nil {
		t.Fatal("it didn't start")
	}
	u.awaitSlowTests()
	u.expect(0, "sweep", "live", "removed: 0")
	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	equal(t, "the exit code and output", fmt.Sprint(cmd.ProcessState.ExitCode(), stdout.String()), "130")
	equal(t, "worktrees", strings.Count(u.Git("worktree", "list"), "\n"), 0)
}

func TestKeepAndSweep(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/7-row", "Add", feature())
	worktree := u.record("wave/7-row", "--keep", "--wave", "spring").Runs[0].Worktree
	equal(t, "the stamp", filepath.Base(worktree), "wavegate-probe-spring-7-i1")
	u.record("wave/7-row")
	u.expect(0, "sweep", "removed   "+worktree, "removed: 3") // the head, the anchor and the control

	u.Branch("topic", "Add", files{"a": "a\n"})
	u.Branch("wave/8-elsewhere", "Add", files{"b": "b\n"})
	equal(t, "the wave's siblings", fmt.Sprint(u.record("topic", "--wave", "spring").Siblings), "[{wave/7-row predicted-clean [] }]")
}

func TestTheCheckedOutCommitNeedsNoRemote(t *testing.T) {
	u := newUser(t, nil)
	u.Git("remote", "remove", "origin")
	u.Git("switch", "--quiet", "--create", "topic")
	u.Commit("Add", feature())
	u.Write(breakage())
	u.env["WAVEGATE_SANDBOX"] = "none"
	u.expect(0, "review", "approve: topic", "aren't committed", "ran unconfined")
	u.expect(0, "review topic --local")
	u.expect(1, "review --config "+u.file("policy.yml", "verify: ['! test -e feature.sh']"), "verify-failed")
	u.expect(2, "review topic", "--local")
}

func TestBadInputGetsOneMessageAndLeavesNothing(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/1-row", "Add", feature())
	shallow := filepath.Join(t.TempDir(), "shallow")
	u.Git("clone", "--quiet", "--depth=1", "file://"+u.Origin, shallow)
	before := snapshot(u.Dir)
	check := func(code int, args, text string) {
		t.Helper()
		got := u.expect(code, args, text, "\nhint: ")
		if _, err := os.Stat(u.home); err == nil || u.Git("for-each-ref", "refs/review") != "" || strings.Count(got.stderr, "wavegate: ") != 1 || (code == 2 && got.stdout != "") {
			t.Errorf("%s left something, or said too much: %+v", args, got)
		}
	}
	for args, text := range map[string]string{
		"review x --repo " + t.TempDir():                                 "is not a git repository",
		"review main --repo " + shallow:                                  "git fetch --unshallow",
		"review --upload-pack=x":                                         "starts with a dash",
		"review -- --upload-pack=x":                                      "looks like a flag",
		"review wave/1-row --sibling=-x":                                 "looks like a flag",
		"review a..b":                                                    "is not a branch name",
		"review wave/1-row --base mian":                                  `did you mean "main"?`,
		"review wave/1-row --remote upstream":                            "--remote origin",
		"review wave/1-row --id sib":                                     "can't name a row",
		"review wave/1-row --risk low":                                   "isolated-refactor",
		"review wave/1-row --format xml":                                 "use text or json",
		"review wave/1-row --issue nowhere.md":                           "can't read nowhere.md",
		"review wave/1-row --config " + u.file("p.yml", "a: 1\n b: [\n"): "p.yml:1: this is not valid YAML",
		"review wave/1-row --report " + u.file("r.json", "{\n,}"):        "r.json:2: this is not valid JSON",
		"criteria " + u.file("i.md", "\n## Acceptance criteria\n"):       "i.md:2: the section",
		"serve":  "is not a plain web address",
		"reveiw": "review",
	} {
		check(2, args, text)
	}
	check(3, "review wave/1-roe --format json", `Did you mean "wave/1-row"?`)
	check(3, "siblings nowhere", "missing-branch")

	u.env["PATH"] = filepath.Dir(u.file("git", "#!/bin/sh\necho git version 2.30.2\n"))
	check(2, "review wave/1-row", "install git 2.39")
	delete(u.env, "PATH")
	if !maps.Equal(before, snapshot(u.Dir)) {
		t.Error("the clone changed")
	}
	u.Commit("Break the policy", files{review.PolicyPath: "\nverfy: []\n"})
	u.Push("main")
	check(2, "review wave/1-row", "main:.github/wavegate.yml:2")
}

func TestARemoteThatDoesntAnswerIsInconclusive(t *testing.T) {
	u := newUser(t, nil)
	u.Git("remote", "set-url", "origin", filepath.Join(t.TempDir(), "gone"))
	u.expect(4, "review row --format json", `"outcome": "inconclusive"`, `"verdict": null`, "list the branches of origin")
	u.expect(4, "doctor", "fail repository")
}

func TestDoctor(t *testing.T) {
	u := newUser(t, files{review.PolicyPath: "verify: [no-such-tool check, cd . && true]"})
	got := u.expect(0, "doctor", "ok   git", "ok   policy", "needs no-such-tool")
	equal(t, "missing tools", strings.Count(got.stdout, "isn't on PATH"), 1)
}

func TestDemo(t *testing.T) {
	skipIfShort(t, toolchains)
	u := newUser(t, nil)
	u.useWarmGo()
	var demo struct{ Records []review.Record }
	if err := json.Unmarshal([]byte(u.expect(0, "demo --format json").stdout), &demo); err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, record := range demo.Records {
		got = append(got, fmt.Sprint(record.Outcome, " ", record.Findings[0].Rule))
	}
	equal(t, "the wave", strings.Join(got, ", "), "approve sibling-conflict, changes-requested verify-failed, changes-requested criterion-unproven, approve sibling-conflict")
	u.expect(0, "demo --serve", "success — Approved", `#5, "Discount codes", which closes #1`, "failure — Changes requested", "TestTotal fails")
}
