package execute

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review/internal/change"
	"wavegate/review/internal/change/changetest"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
)

// What is run, and where, is tested with real git and real commands through package review.

type files = changetest.Files

const (
	goTestA = "package a\n\nfunc TestA(t *testing.T) {\n\tf()\n}\n"
	goTestB = "\nfunc TestB(t *testing.T) {\n\toldFee()\n}\n"
)

func rust(code, test string) string {
	return code + "\n#[cfg(test)]\nmod tests {\n    " + test + "\n}\n"
}

func diff(edits files) *change.Diff {
	return changetest.Diff(policy.Default(), files{
		"a.go": "package a\n\nfunc oldFee() {}\n", "a_test.go": goTestA + goTestB, "lib.rs": rust("old\n", "old"), "Makefile": "old\n",
	}, edits)
}

// asID stores a text in its entry's id, where a test can read it.
func asID(mode, content string) gitops.Entry {
	return gitops.Entry{Mode: mode, ID: gitops.OID(content)}
}

func names(tree gitops.Tree) string {
	var all []string
	for _, name := range slices.Sorted(maps.Keys(tree)) {
		if !tree[name].Exists() {
			name = "-" + name
		}
		all = append(all, name)
	}
	return strings.Join(all, " ")
}

func TestWhichFilesEachTreeReplaces(t *testing.T) {
	for _, c := range []struct {
		edits                     files
		control, restored, broken string
	}{
		{files{"a.go": "a\n", "b_test.go": "a\n", "go.mod": "a\n", "vendor/x/x.go": "a\n"}, "b_test.go go.mod vendor/x/x.go", "only -b_test.go", ""},
		{files{"b_test.go": "func TestMain(m *testing.M) {}\n"}, "b_test.go", "-b_test.go", ""},
		{files{"a_test.go": "", "vendor/x/x.go": "a\n"}, "-a_test.go", "a_test.go", ""},
		{files{"Makefile": "new\n"}, "", "Makefile", "a_test.go lib.rs"},
	} {
		d := diff(c.edits)
		restored, runner, couldSilence := restoredFiles(d, asID)
		got := [3]string{names(controlFiles(d, asID)), names(restored), names(brokenTests(d, runner, asID))}
		if !couldSilence {
			got[1] = "only " + got[1]
		}
		if want := [3]string{c.control, c.restored, c.broken}; got != want {
			t.Errorf("%v: got %q, want %q", c.edits, got, want)
		}
	}
}

func TestInlineTestsChangeSides(t *testing.T) {
	d := diff(files{"lib.rs": rust("new\n", "new")})
	restored, _, _ := restoredFiles(d, asID)
	if control := controlFiles(d, asID); string(control["lib.rs"].ID) != rust("old\n", "new") || string(restored["lib.rs"].ID) != rust("new\n", "old") {
		t.Errorf("the control has %q, and the restored tree %q", control, restored)
	}
}

func TestOnlyTestsOfWhatStillExistsAreRevived(t *testing.T) {
	got := revivedFiles(diff(files{"a.go": "package a\n", "a_test.go": "package a\n"}), asID)
	if string(got["a_test.go"].ID) != goTestA {
		t.Errorf("got %q", got)
	}
}

func TestMutantsOfWhatATestNamesComeFirst(t *testing.T) {
	var got []string
	for _, mutant := range likeliestFirst(diff(files{
		"far/a.sh": "echo 1\n", "near.sh": "echo 1\n", "z/named.sh": "half() { echo 1; }\n", "b_test.go": "package a\nfunc TestC(t *testing.T) { half() }\n",
	})) {
		got = append(got, mutant.Path)
	}
	if fmt.Sprint(got) != "[z/named.sh near.sh far/a.sh]" {
		t.Error(got)
	}
}

func TestAStoredFailureCountsOnlyForReviewsUnderWay(t *testing.T) {
	started := time.Now().Add(-time.Hour)
	for name, c := range map[string]struct {
		exitCode     int
		ended        time.Duration // after the review started
		afresh, want bool
	}{
		"an earlier pass":           {0, -time.Minute, false, true},
		"an earlier pass, afresh":   {0, -time.Minute, true, false},
		"an earlier failure":        {1, -time.Minute, false, false},
		"a failure since":           {1, time.Minute, false, true},
		"a failure from the future": {1, 48 * time.Hour, false, false},
	} {
		stored, _ := json.Marshal(sharedRuns{Results: []probe.Result{{ExitCode: c.exitCode}}, Ended: started.Add(c.ended)})
		if x := (&Executor{options: Options{Started: started, Afresh: c.afresh}}); x.canUse(stored) != c.want {
			t.Errorf("%s: want %v", name, c.want)
		}
	}
}

func TestBadLuckIsNotShared(t *testing.T) {
	failed := evidence.Attempt{Result: probe.Result{ExitCode: 1}}
	for name, runs := range map[string]evidence.Attempts{
		"flaky": {failed, {}}, "killed": {{Result: probe.Result{ExitCode: 137}}}, "timed out": {{Result: probe.Result{TimedOut: true}}}, "no setup": {{BrokenSetup: "a"}},
	} {
		if isRepeatable(runs) {
			t.Errorf("a run that was %s is shared", name)
		}
	}
	if !isRepeatable(evidence.Attempts{failed, failed}) {
		t.Error("a plain failure isn't shared")
	}
}
