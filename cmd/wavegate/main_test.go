package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/review"
)

type files = fixtures.Files

// binary is the real program, which every test here goes through.
var binary string

func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.list").Value.String() != "" { // which runs nothing, and so needs no binary
		os.Exit(m.Run())
	}
	widenParallelism()
	dir := must(os.MkdirTemp("", "wavegate-test-"))
	binary = filepath.Join(dir, "wavegate")
	args := []string{"build", "-o", binary, "-ldflags=-w"} // debugging data takes half of the time to link
	if hasRaceDetector() {
		args = append(args, "-race")
	}
	code := 1
	if out, err := exec.CommandContext(context.Background(), "go", append(args, ".")...).CombinedOutput(); err != nil {
		fmt.Printf("%v\n%s", err, out)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(dir)
	os.Exit(code)
}

func hasRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// widenParallelism runs several tests for each core, unless -parallel is given, because a test of the
// server mostly waits for its job queue. Under the race detector one test keeps a core busy.
func widenParallelism() {
	const testsPerCore = 3
	given := false
	flag.Visit(func(f *flag.Flag) { given = given || f.Name == "test.parallel" })
	if !given && !hasRaceDetector() {
		must(0, flag.Set("test.parallel", fmt.Sprint(testsPerCore*runtime.GOMAXPROCS(0))))
	}
}

// Why -short skips a test.
const (
	manyReviews = "it makes many reviews, or many runs of the program"
	longWaits   = "it waits for leases, retries or timers"
	toolchains  = "it runs real toolchains"
	largeInput  = "it works through a very large input"
)

func skipIfShort(t *testing.T, reason string) {
	t.Helper()
	if testing.Short() {
		t.Skip("-short: " + reason)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

const (
	shopPolicy = "verify: [{name: tests, run: sh run-tests.sh}]\ntests: {commands: [sh run-tests.sh]}\nfalsify: 0\n"
	// A branch that holds the file "slow" keeps its tests waiting until releaseSlowTests.
	shopRunner = `[ ! -e slow ] || { touch waiting; until [ -e SHARED/open ]; do sleep 0.05; done; }
echo TAP version 13; s=0
for t in tests/${1:-*}.sh; do
	[ -e $t ] || continue
	if sh -e $t; then echo ok - $(basename $t .sh); else echo not ok - $(basename $t .sh); echo "# at $t:2"; s=1; fi
done
exit $s
`
	featureIssue = "## Acceptance criteria\n- [ ] The feature is there\n"
	featureProof = "Add the feature\n\nProves: 1 sh run-tests.sh feature"
)

func feature(more ...string) files {
	content := files{"feature.sh": "feature=on\n", "tests/feature.sh": "[ -e feature.sh ] && . ./feature.sh\n[ \"$feature\" = on ]\n"}
	for i := 0; i < len(more); i += 2 {
		content[more[i]] = more[i+1]
	}
	return content
}

// untestedFeature leaves the criterion unproven.
func untestedFeature(more ...string) files {
	content := feature(more...)
	delete(content, "tests/feature.sh")
	return content
}

func breakage() files { return files{"lib.sh": "double() { echo 0; }\n"} }

// user has a clone, a state folder and an environment of their own.
type user struct {
	*fixtures.Repo
	t      testing.TB
	home   string
	shared string // a folder that the sandbox shows
	env    map[string]string
}

// newUser starts with a shop written in sh, which needs nothing installed.
func newUser(t testing.TB, more files) *user {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	shared := t.TempDir()
	content := files{
		review.PolicyPath: shopPolicy, "run-tests.sh": strings.ReplaceAll(shopRunner, "SHARED", shared),
		"lib.sh": "double() { echo $(($1 * 2)); }\n", "tests/double.sh": ". ./lib.sh\n[ $(double 2) = 4 ]\n",
	}
	maps.Copy(content, more)
	u := userOf(t, fixtures.NewRepo(t, content))
	u.shared, u.env["WAVEGATE_SANDBOX_PATHS"] = shared, shared
	return u
}

func userOf(t testing.TB, repo *fixtures.Repo) *user {
	u := &user{Repo: repo, t: t, home: filepath.Join(t.TempDir(), "state")}
	t.Cleanup(func() { _ = gitops.RemoveAll(u.home) })
	// GitHub's addresses never keep their defaults: a test that needs them points them at its own hub.
	u.env = map[string]string{
		"WAVEGATE_HOME": u.home, "WAVEGATE_SANDBOX": "auto", "WAVEGATE_GITHUB_URL": "unset", "WAVEGATE_GITHUB_API_URL": "unset",
		"GIT_CONFIG_GLOBAL": os.DevNull, "GIT_CONFIG_NOSYSTEM": "1", "GORACE": "atexit_sleep_ms=0",
	}
	if _, isTest := t.(*testing.T); isTest { // a benchmark measures the defaults
		u.env["GOGC"] = "400" // its heaps are small, so it would collect often
	}
	return u
}

// useWarmGo spares the user's sandboxes from compiling Go's standard library.
func (u *user) useWarmGo() {
	u.t.Helper()
	u.env["PATH"] = fixtures.WarmGo(u.t) + ":" + os.Getenv("PATH")
}

func (u *user) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(u.t.Context(), binary, args...)
	cmd.Dir = u.Dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "WAVEGATE_") || strings.HasPrefix(entry, "GH_") || strings.HasPrefix(entry, "GITHUB_")
	})
	for name, value := range u.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

type result struct {
	code           int
	stdout, stderr string
}

func (u *user) run(args ...string) result {
	cmd := u.command(args...)
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		u.t.Errorf("%v", err)
		return result{code: -1}
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// expect runs the program, and checks its exit code and that it prints the texts.
func (u *user) expect(code int, args string, texts ...string) result {
	u.t.Helper()
	got := u.run(strings.Fields(args)...)
	if got.code != code {
		u.t.Errorf("wavegate %s: want exit %d, got %+v", args, code, got)
	}
	holds(u.t, got.stdout+got.stderr, texts...)
	return got
}

func (u *user) record(args ...string) (record review.Record) {
	u.t.Helper()
	got := u.run(append([]string{"review", "--format", "json"}, args...)...)
	if err := json.Unmarshal([]byte(got.stdout), &record); err != nil || got.code != int(exitFor(record.Outcome)) {
		u.t.Errorf("%v: %+v", err, got)
	}
	return record
}

// file saves a file outside the clone, and returns its path.
func (u *user) file(name, content string) string {
	path := filepath.Join(u.t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		u.t.Fatal(err)
	}
	return path
}

func (u *user) awaitSlowTests() {
	u.t.Helper()
	eventually(u.t, "the slow tests start", func() bool {
		return len(must(filepath.Glob(u.home+"*/worktrees/*/*/waiting"))) > 0
	})
}

func (u *user) releaseSlowTests() {
	if err := os.WriteFile(u.shared+"/open", nil, 0o644); err != nil {
		u.t.Fatal(err)
	}
}

func holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// eventually waits for a condition that is cheap to check.
func eventually(t testing.TB, what string, done func() bool) {
	t.Helper()
	poll(t, 20*time.Millisecond, what, done)
}

// poll checks a condition at an interval until it holds. Its deadline only ends a test that would hang.
func poll(t testing.TB, interval time.Duration, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !done(); time.Sleep(interval) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
