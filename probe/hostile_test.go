package probe

import (
	"encoding/base64"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/internal/redact"
)

func TestSandboxLetsSetupReachOnlyWhatIsListed(t *testing.T) {
	t.Parallel()
	fixtures.Need(t, "curl", "--version")
	var strayed atomic.Int32
	registry := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a package") }))
	defer registry.Close()
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	defer other.Close()
	r := confined(t, files{"a.txt": "a\n"})
	r.runner = r.runner.With(Access{Hosts: []string{registry.Listener.Addr().String()}})
	w := r.checkout()
	for _, c := range []struct {
		line  string
		setup bool
		want  string
	}{
		{registry.URL, true, "a package"},
		{"--proxytunnel " + registry.URL, true, "a package"},
		{other.URL, true, "WAVEGATE_SETUP_HOSTS doesn't list"},
		{"--proxytunnel " + other.URL, true, "WAVEGATE_SETUP_HOSTS doesn't list"},
		{"--noproxy '*' " + other.URL, true, "curl: (7)"},
		{registry.URL, false, "curl: (7)"},
		{"--proxy 127.0.0.1:3128 " + registry.URL, false, "curl: (7)"},
	} {
		if got := run(t, w, Command{Line: "curl -fsS " + c.line, Setup: c.setup}); !strings.Contains(got.Output, c.want) || got.OK() != (c.want == "a package") {
			t.Errorf("%+v: exit %d: %s", c, got.ExitCode, got.Output)
		}
	}
	if strayed.Load() > 0 {
		t.Error("a host that isn't listed was reached")
	}
}

func TestSandboxGivesCredentialsToSetupAlone(t *testing.T) {
	t.Parallel()
	const token = "planted 'to\"ken$(x)/1"
	r := confined(t, files{"a.txt": "a\n"})
	plain := r.runner
	r.runner = plain.With(Access{Env: map[string]string{"TOKEN": token}})
	w := r.checkout()
	setup := run(t, w, Command{Setup: true, Line: `printf %s "$TOKEN" >kept; echo "got $TOKEN"; printf 'me:%s' "$TOKEN" | base64; ! grep -qs 'pla[n]ted' /proc/[0-9]*/cmdline`})
	if kept := string(must(os.ReadFile(filepath.Join(w.Path(), "kept")))); !setup.OK() || kept != token || setup.Output != "got [redacted]\nbWU6[redacted]" {
		t.Errorf("setup had %q, and printed %q", kept, setup.Output)
	}
	if got := run(t, w, Command{Line: `echo "<$TOKEN>"; cat kept`, Online: true}); got.Output != "<>\n[redacted]" {
		t.Errorf("a later command printed %q", got.Output)
	}

	// What setup left in the home folder is no cache for those without the grant.
	fills := 0
	for _, r.runner = range []*Runner{r.runner, plain, plain.With(Access{Hosts: []string{"registry.test"}})} {
		_ = r.session("1").Warm(t.Context(), r.head, "key", func(*Worktree) (bool, error) { fills++; return true, nil })
	}
	if fills != 3 {
		t.Errorf("%d caches were filled", fills)
	}
}

func TestLikelySecretsAreRedacted(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("planted", 10)
	w := newTestRepo(t, Config{Mode: ModeNone, Secrets: []string{"postgres://me:planted-word@db/x", "true", "failure", "a&planted-word", long}}, files{"a.txt": "a\n"}).checkout()
	for text, want := range map[string]string{
		"token ghp_" + strings.Repeat("a1", 18) + " used":                                    "token [redacted] used",
		"AKIA" + strings.Repeat("A2", 8):                                                     "[redacted]",
		"from https://me:hunter2@host/a and https://host:8080/b@c":                           "from https://me:[redacted]@host/a and https://host:8080/b@c",
		"> authorization: Bearer abcdefgh.ijk":                                               "> authorization: Bearer [redacted]",
		"-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\nabc\n-----END RSA PRIVATE KEY-----x": "[redacted]x",
		"planted-word is true, as in task-runner-of-the-longest-possible-name":               "[redacted] is true, as in task-runner-of-the-longest-possible-name",
	} {
		if got := run(t, w, Command{Args: []string{"echo", text}}); got.Output != want {
			t.Errorf("got %q, want %q", got.Output, want)
		}
	}
	wrapped := base64.StdEncoding.EncodeToString([]byte(long))
	if got := sh(t, w, "printf %s "+long+" | base64"); strings.Contains(got.Output, wrapped[:16]) || strings.Contains(got.Output, wrapped[48:64]) {
		t.Errorf("wrapped, it is %q", got.Output)
	}
	got := run(t, w, Command{JUnit: "out.xml", Line: `echo '<testsuite><testcase name="failure planted-word"><failure message="a&amp;planted-word"/></testcase></testsuite>' >out.xml`})
	if len(got.Failures) != 1 || got.Failures[0].Message != redact.Mark || got.Failures[0].Name != "failure "+redact.Tagged("planted-word") {
		t.Errorf("the report gave %+v", got.Failures)
	}
}

func TestSandboxFollowsNoPlantedLink(t *testing.T) {
	t.Parallel()
	const passing = `<testsuite><testcase name="planted-secret"/></testsuite>`
	outside := write(t, filepath.Join(t.TempDir(), "out.xml"), passing)
	w := confined(t, files{"a.txt": "a\n"}).checkout()
	for _, plant := range []string{"ln -s " + outside + " r/out.xml", "rm -r r; ln -s " + filepath.Dir(outside) + " r", "mkfifo r/out.xml"} {
		for range 2 { // the second time, it is there already
			if got := run(t, w, Command{Line: "rm -rf r; mkdir r; " + plant, JUnit: "r/*.xml"}); got.OK() || strings.Contains(fmt.Sprint(got), "planted-secret") {
				t.Errorf("%s: %+v", plant, got)
			}
		}
	}
	sh(t, w, "ln -sf "+outside+" a.txt")
	if _, err := w.Edit("a.txt", []byte("a mutant")); err == nil || string(must(os.ReadFile(outside))) != passing {
		t.Errorf("the file outside was touched; the edit gave %v", err)
	}
}

func TestSandboxEndsAForkBomb(t *testing.T) {
	t.Parallel()
	w := newTestRepo(t, Config{Mode: ModeBwrap, Limits: Limits{Processes: 20}}, files{"a.txt": "a\n"}).checkout()
	// Should the limit fail, this stops at 255 processes.
	got := run(t, w, Command{Line: `bomb() { if [ $1 -lt 7 ]; then bomb $(($1 + 1)) & bomb $(($1 + 1)) & fi; exec sleep 600; }; bomb 0`, Timeout: 3 * time.Second})
	if got.OK() || !strings.Contains(got.Output, "fork") || !sh(t, w, "true | true").OK() {
		t.Errorf("%+v", got)
	}
}

func TestSandboxStopsWhatFillsTheDisk(t *testing.T) {
	r := newTestRepo(t, Config{Mode: ModeBwrap, Limits: Limits{Disk: 8 << 20}}, files{"a.txt": "a\n"})
	for _, place := range []string{".", "$HOME", strings.Repeat("d/", 300)} {
		session := r.session("1")
		w := must(session.Checkout(t.Context(), r.head))
		if got := sh(t, w, "head -c 3000000 /dev/zero >small; ln small same; ln small again"); !got.OK() {
			t.Errorf("within the limit: %+v", got)
		}
		if got := sh(t, w, "echo >>a.txt; mkdir -p "+place+"; for i in $(seq 200); do head -c 1000000 /dev/zero >"+place+"/$i; sleep 0.01; done"); !got.Filled || got.OK() {
			t.Errorf("in %s: %+v", place, got)
		}
		if sh(t, w, "true").OK() {
			t.Error("a second try passed")
		}
		must(session.Close(t.Context(), false))
		if swept := must(Sweep(t.Context(), r.repo, SweepOptions{Home: r.home, Expiry: time.Hour})); exists(w.Path()) {
			t.Errorf("it is left: %+v", swept)
		}
	}
}

func TestSandboxRunsNothingOnAFullDiskAndStaysConfined(t *testing.T) {
	r := newTestRepo(t, Config{Mode: ModeBwrap, Limits: Limits{Reserve: math.MaxInt64}}, files{"a.txt": "a\n"})
	if _, err := r.session("1").Checkout(t.Context(), r.head); !strings.Contains(fmt.Sprint(err), "the disk is nearly full") {
		t.Errorf("got %v", err)
	}
}

func TestNamesThatDifferOnlyInASecretStayApart(t *testing.T) {
	t.Parallel()
	known := []string{"planted-secret-one", "planted-secret-two"}
	secrets := append([]string{"ghp_planted" + strings.Repeat("a", 30), "ghp_planted" + strings.Repeat("b", 30), "x://me:planted1@h", "x://me:planted2@h"}, known...)
	line := "echo '= short test summary info ='"
	for _, secret := range secrets {
		line += fmt.Sprintf("; echo 'FAILED a.py::test_a[%[1]s] - %[1]s'", secret)
	}
	w := newTestRepo(t, Config{Mode: ModeNone, Secrets: known}, files{"a.txt": "a\n"}).checkout()
	got, ids := sh(t, w, line), map[string]bool{}
	for _, failure := range append(got.Failures, sh(t, w, line).Failures...) {
		ids[failure.ID()] = true
	}
	if len(ids) != len(secrets) || strings.Contains(fmt.Sprint(got), "planted") || strings.Contains(got.Output, "[redacted-") {
		t.Errorf("got %+v", got)
	}
}
