package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEnvironment(t *testing.T) {
	ws := &Workspace{Dir: "/ws", Work: "/ws/work", view: view{host: map[string]string{
		"HOME":          "/home/me",
		"GITHUB_TOKEN":  "secret",
		"GOPROXY":       "https://mirror.example",
		"PIP_INDEX_URL": "https://me:secret@mirror.example",
	}}}
	confined, unconfined := &Sandbox{bwrap: "bwrap"}, Unconfined(Options{})
	for _, tc := range []struct {
		sandbox    *Sandbox
		command    Command
		name, want string
	}{
		{confined, Command{}, "HOME", "/wavegate/home"},
		{unconfined, Command{}, "HOME", "/home/me"},
		{unconfined, Command{Setup: true}, "GITHUB_TOKEN", ""},
		{confined, Command{}, "GOPROXY", ""},
		{confined, Command{Setup: true}, "GOPROXY", "https://mirror.example"},
		{confined, Command{Setup: true}, "PIP_INDEX_URL", ""},
		{confined, Command{Proxy: &Proxy{}}, "https_proxy", "http://127.0.0.1:3128"},
		{confined, Command{Proxy: &Proxy{Loopback: true}}, "NO_PROXY", ""},
		{confined, Command{Env: map[string]string{"X": "$HOME:$GITHUB_TOKEN"}}, "X", "/wavegate/home:$GITHUB_TOKEN"},
		{confined, Command{Env: map[string]string{"GOFLAGS": "-count=0"}}, "GOFLAGS", "-count=0 -count=1 -test.v=true"},
	} {
		got := ""
		for _, entry := range tc.sandbox.environment(ws, tc.command) {
			if value, found := strings.CutPrefix(entry, tc.name+"="); found {
				got = value
			}
		}
		if got != tc.want {
			t.Errorf("%s, for %+v: got %q, want %q", tc.name, tc.command, got, tc.want)
		}
	}
}

func TestOnlySetupWithoutAProxySharesTheNetwork(t *testing.T) {
	for _, tc := range []struct {
		name, self string
		setup      bool
		want       bool
	}{
		{"a check", "", false, false},
		{"setup", "", true, true},
		{"setup with a proxy", "/bin/wavegate", true, false},
	} {
		args := (&Sandbox{bwrap: "bwrap"}).confine(&Workspace{Dir: "/ws", Work: "/ws/work"}, Command{Setup: tc.setup},
			tc.self)
		if !slices.Contains(args, "--unshare-all") || slices.Contains(args, "--share-net") != tc.want {
			t.Errorf("%s: want the network shared = %t, got %q", tc.name, tc.want, args)
		}
	}
}

func TestDiscoverShowsToolchainsAndNothingPrivate(t *testing.T) {
	home := resolved(t.TempDir())
	for _, file := range []string{
		"node/bin/node", "node/lib/x", "node/.npmrc", ".cargo/bin/cargo", ".cargo/credentials.toml",
		"project/bin/tool", "project/lib/x", "project/.git/config", "checkout/venv/bin/python", "script",
	} {
		path := filepath.Join(home, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	inHome := func(paths []string) (names []string) {
		for _, path := range paths {
			if within(path, home) {
				names = append(names, "~"+strings.TrimPrefix(path, home))
			}
		}
		return names
	}
	for onPath, want := range map[string]string{
		"node/bin":          "shown [~/node], masked [~/node/.npmrc]",
		".cargo/bin":        "shown [~/.cargo/bin], masked []",
		"project/bin":       "shown [~/project/bin], masked []",
		"checkout/venv/bin": "shown [], masked []",
		".":                 "shown [], masked []",
	} {
		environ := []string{"HOME=" + home, "PATH=" + filepath.Join(home, onPath)}
		v := discover(environ, Options{}, []string{filepath.Join(home, "checkout")})
		if got := fmt.Sprintf("shown %v, masked %v", inHome(v.shown), inHome(v.masked)); got != want {
			t.Errorf("%s: got %s, want %s", onPath, got, want)
		}
	}
}

func TestRunReportsHowACommandEnded(t *testing.T) {
	s := Unconfined(Options{Limits: Limits{Output: 100}})
	ws := &Workspace{Dir: t.TempDir(), Work: t.TempDir()}
	if err := s.Prepare(t.Context(), ws); err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct {
		script  string
		timeout time.Duration
		want    Exit
	}{
		{"echo out; echo err >&2; exit 3", time.Minute, Exit{Code: 3, Output: "out\nerr\n"}},
		{`printf %s "$TOKEN"`, time.Minute, Exit{Output: "it's $secret"}},
		{"kill -s TERM $$", time.Minute, Exit{Code: 143}},
		{"sleep 60", 200 * time.Millisecond, Exit{Code: 137, TimedOut: true}},
		{"printf %0101d 0; sleep 60", time.Minute, Exit{Code: 137, Flooded: true}},
	} {
		got, err := s.Run(t.Context(), ws, Command{
			Args:    []string{"/bin/sh", "-c", tc.script},
			Timeout: tc.timeout,
			Secrets: map[string]string{"TOKEN": "it's $secret"},
		})
		got.Duration = 0
		if err != nil || got != tc.want {
			t.Errorf("%s: got %+v, %v; want %+v", tc.script, got, err, tc.want)
		}
	}
}

func TestShortLinesCountMoreAgainstTheOutputLimit(t *testing.T) {
	for output, want := range map[string]bool{
		strings.Repeat("x", 100): false,
		strings.Repeat("x", 101): true,
		"\n\n\n":                 false,
		"\n\n\n\n":               true,
	} {
		full := false
		fmt.Fprint(&cappedBuffer{limit: 100, full: func() { full = true }}, output)
		if full != want {
			t.Errorf("%q: got full = %t, want %t", output, full, want)
		}
	}
}
