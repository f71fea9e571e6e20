package probe

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/gitops"
)

func TestSandboxHidesSecrets(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("PLANTED_TOKEN", "planted-secret")
	r := confined(t, files{"a.txt": "a\n"})
	r.sample.Git("config", "http.extraHeader", "planted-secret")
	r.sample.Write(files{"uncommitted.txt": "planted-secret"})
	planted := []string{
		write(t, filepath.Join(home, ".ssh", "key"), "planted-secret"),
		write(t, filepath.Join(r.home, "ledger.db"), "planted-secret"),
		write(t, filepath.Join(t.TempDir(), "other-repo", "code"), "planted-secret"),
		filepath.Join(r.sample.Dir, "uncommitted.txt"),
		filepath.Join(r.sample.Dir, ".git", "config"),
	}
	w := r.checkout()
	for _, setup := range []bool{false, true} {
		line := "env; git config --list; cat /proc/[0-9]*/environ " + strings.Join(planted, " ") + " | tr '\\0' '\\n'"
		got := run(t, w, Command{Line: "{ " + line + "; } >/tmp/seen 2>&1; grep -c WAVEGATE_ROOT /tmp/seen; ! grep planted-secret /tmp/seen", Setup: setup})
		if !got.OK() {
			t.Errorf("setup=%v: exit %d: %s", setup, got.ExitCode, got.Output)
		}
	}
}

func TestSandboxKeepsGitReadable(t *testing.T) {
	t.Parallel()
	r := confined(t, files{"a.txt": "a\n"})
	got := sh(t, r.checkout(), "git rev-parse HEAD; git log --format=%s; echo b >>a.txt; git status --short")
	if want := string(r.head) + "\nStart the project\n M a.txt"; got.Output != want {
		t.Errorf("got %q, want %q", got.Output, want)
	}
}

func TestSandboxRefusesWritesOutside(t *testing.T) {
	t.Parallel()
	r := confined(t, files{"a.txt": "a\n"})
	w := r.checkout()
	objects := filepath.Join(r.repo.Store(), "objects")
	for _, line := range []string{
		"touch " + objects + "/planted",
		"git push origin HEAD:refs/heads/planted",
		"echo 'gitdir: /tmp' >.git",
		"mount -o remount,rw " + objects,
		"touch /planted",
	} {
		if got := sh(t, w, line); got.OK() {
			t.Errorf("%s succeeded", line)
		}
	}
	run(t, w, Command{Line: "git config core.hooksPath planted; git branch planted; git commit --allow-empty -m planted"})
	if seen := r.sample.Git("config", "--list") + r.sample.Git("branch") + r.sample.Git("log", "--all"); strings.Contains(seen, "planted") {
		t.Errorf("a command wrote to the user's clone: %s", seen)
	}
	if got := sh(t, w, "id -u"); got.Output == "0" {
		t.Error("the command ran as root")
	}
}

func TestSandboxHasNetworkOnlyInSetup(t *testing.T) {
	t.Parallel()
	fixtures.Need(t, "bash", "-c", "true")
	listener := must((&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer listener.Close()
	w := confined(t, files{"a.txt": "a\n"}).checkout()
	connect := []string{"bash", "-c", fmt.Sprintf(": </dev/tcp/127.0.0.1/%d", listener.Addr().(*net.TCPAddr).Port)}
	if got := run(t, w, Command{Args: connect, Setup: true}); !got.OK() {
		t.Errorf("setup couldn't connect: %s", got.Output)
	}
	if got := run(t, w, Command{Args: connect}); got.OK() {
		t.Error("a probe reached the host's loopback")
	}
}

func TestSandboxLimits(t *testing.T) {
	t.Parallel()
	limits := Limits{Memory: 64 << 20, Processes: 20, Output: 1 << 20}
	w := newTestRepo(t, Config{Mode: ModeBwrap, Limits: limits}, files{"a.txt": "a\n"}).checkout()
	if got := sh(t, w, "yes"); !got.Flooded || got.OK() || len(got.Output) > 50_000 {
		t.Errorf("endless output: flooded=%v, %d bytes kept", got.Flooded, len(got.Output))
	}
	if got := run(t, w, Command{Line: "sleep 600", Timeout: 100 * time.Millisecond}); !got.TimedOut || got.OK() {
		t.Errorf("sleep: %+v", got)
	}
	for line, want := range map[string]bool{
		"dd if=/dev/zero of=/dev/null bs=1M count=1":    true,
		"dd if=/dev/zero of=/dev/null bs=200M count=1":  false,
		"for i in $(seq 5); do sleep 600 & done; true":  true,
		"for i in $(seq 40); do sleep 600 & done; true": false,
	} {
		if got := sh(t, w, line); got.OK() != want {
			t.Errorf("%s: exit %d: %s", line, got.ExitCode, got.Output)
		}
	}
}

// The daemon holds a lock on a file, which the kernel releases when it dies.
func TestSandboxKillsDaemons(t *testing.T) {
	t.Parallel()
	fixtures.Need(t, "flock", "--version")
	const daemon = "setsid flock held sh -c 'touch started; sleep 600' >/dev/null 2>&1 & until [ -e started ]; do sleep 0.01; done"
	r := confined(t, files{"held": ""})
	for name, line := range map[string]string{"exit": daemon, "cancel": daemon + "; sleep 600"} {
		w := r.checkout()
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			for name == "cancel" && ctx.Err() == nil {
				time.Sleep(10 * time.Millisecond)
				if exists(filepath.Join(w.Path(), "started")) {
					cancel()
				}
			}
		}()
		_, err := w.Run(ctx, Command{Line: line, Timeout: time.Minute})
		cancel()
		if (name == "cancel") != errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", name, err)
		}
		if err := exec.CommandContext(t.Context(), "flock", "--wait", "30", filepath.Join(w.Path(), "held"), "true").Run(); err != nil {
			t.Errorf("%s: the daemon lives on: %v", name, err)
		}
	}
}

func TestSandboxRunsToolchainsUnderHome(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	for _, name := range []string{"PYENV_ROOT", "RUSTUP_HOME"} {
		t.Setenv(name, "")
	}
	nvm := filepath.Join(home, ".nvm/versions/node/v22")
	for path, content := range map[string]string{
		nvm + "/bin/nodeish":               "#!/bin/sh\ncat " + nvm + "/lib/name",
		nvm + "/lib/name":                  "nvm\n",
		home + "/.pyenv/shims/pythonish":   "#!/bin/sh\ncat $PYENV_ROOT/versions/name",
		home + "/.pyenv/versions/name":     "pyenv\n",
		home + "/.cargo/bin/cargoish":      "#!/bin/sh\ncat $RUSTUP_HOME/toolchains/name",
		home + "/.rustup/toolchains/name":  "rustup\n",
		home + "/.cargo/credentials.toml":  "planted-secret",
		nvm + "/etc/npmrc":                 "planted-secret",
		home + "/projects/other/README.md": "planted-secret",
	} {
		write(t, path, content)
	}
	t.Setenv("PATH", strings.Join([]string{nvm + "/bin", home + "/.pyenv/shims", home + "/.cargo/bin", os.Getenv("PATH")}, ":"))
	got := sh(t, confined(t, files{"a.txt": "a\n"}).checkout(), "nodeish; pythonish; cargoish; ! grep -r planted-secret "+home)
	if !got.OK() || got.Output != "nvm\npyenv\nrustup" {
		t.Errorf("exit %d: %s", got.ExitCode, got.Output)
	}
}

func TestSandboxCacheIsWarmAndCannotBePoisoned(t *testing.T) {
	fixtures.NeedSandbox(t)
	bwrap := must(exec.LookPath("bwrap"))
	for _, overlays := range []bool{true, false} {
		t.Run(fmt.Sprint("overlays=", overlays), func(t *testing.T) {
			if !overlays {
				dir := t.TempDir()
				write(t, dir+"/bwrap", "#!/bin/sh\ncase \"$*\" in *--overlay-src*) echo Unknown option; exit 1; esac\nexec "+bwrap+" \"$@\"")
				t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
			}
			r := confined(t, files{"a.txt": "a\n"})
			if !overlays && !strings.Contains(r.runner.String(), "without overlays") {
				t.Fatalf("the sandbox is %s", r.runner)
			}
			fills := 0
			for _, row := range []string{"1", "2", "1"} {
				session := r.session(row)
				err := session.Warm(t.Context(), r.head, "key", func(w *Worktree) (bool, error) {
					fills++
					return sh(t, w, "mkdir -p $WAVEGATE_CACHE; echo trusted >$WAVEGATE_CACHE/object").OK(), nil
				})
				if err != nil {
					t.Fatal(err)
				}
				got := sh(t, must(session.Checkout(t.Context(), r.head)), "cat $WAVEGATE_CACHE/*; echo poison | tee $WAVEGATE_CACHE/object >$WAVEGATE_CACHE/new")
				if !got.OK() || got.Output != "trusted" {
					t.Errorf("row %s read %q", row, got.Output)
				}
			}
			if fills != 1 {
				t.Errorf("the cache was filled %d times", fills)
			}
		})
	}
}

// Root and a normal user take different ways into bubblewrap, so root runs the tests as both.
func TestAsNormalUser(t *testing.T) {
	if testing.Short() {
		t.Skip("-short: it runs the sandbox's tests a second time")
	}
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as a normal user")
	}
	fixtures.NeedSandbox(t)
	const user = 4321
	dir := must(os.MkdirTemp("", "wavegate-user-")) //nolint:usetesting // Another user can't enter t.TempDir's parent.
	t.Cleanup(func() { _ = gitops.RemoveAll(dir) })
	binary := write(t, filepath.Join(dir, "probe.test"), string(must(os.ReadFile(must(os.Executable())))))
	if err := os.Chown(dir, user, user); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), binary, "-test.v", "-test.run=^Test(Sandbox|Sweep)")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir, "TMPDIR=" + dir, "CI=" + os.Getenv("CI")}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user, Gid: user}}
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: TestSweep") {
		t.Errorf("%v\n%s", err, out)
	}
}

func TestWithoutBubblewrap(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if got := must(NewRunner(t.Context(), Config{Home: t.TempDir(), Mode: ModeAuto})).Unconfined(); got != "bubblewrap is not installed" {
		t.Errorf("auto: unconfined because %q", got)
	}
	_, err := NewRunner(t.Context(), Config{Home: t.TempDir(), Mode: ModeBwrap})
	if input, ok := errors.AsType[*gitops.InputError](err); !ok || !strings.Contains(input.Mend, "WAVEGATE_SANDBOX=none") {
		t.Errorf("bwrap: %v", err)
	}
}

func TestUnconfinedCommandsGetACleanEnvironment(t *testing.T) {
	t.Setenv("PLANTED_TOKEN", "planted-secret")
	w := newTestRepo(t, Config{Mode: ModeNone}, files{"sub/a.txt": "a\n"}).checkout()
	got := run(t, w, Command{Line: "cat a.txt; echo $PLANTED_TOKEN$GIVEN", Dir: "sub", Env: map[string]string{"GIVEN": "$WAVEGATE_ROOT/bin"}})
	if got.Output != "a\nbin" {
		t.Errorf("got %q", got.Output)
	}
}
