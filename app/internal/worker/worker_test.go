package worker

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func newJob(t *testing.T, command string) Job {
	t.Helper()
	dir := t.TempDir()
	job := Job{Command: command, Dir: dir, Brief: filepath.Join(dir, "brief"), Log: filepath.Join(dir, "log")}
	if err := os.WriteFile(job.Brief, []byte("the brief"), 0o600); err != nil {
		t.Fatal(err)
	}
	return job
}

func TestRunReportsHowTheWorkerEnded(t *testing.T) {
	t.Setenv("WAVEGATE_JUDGE_KEY", "secret")
	t.Setenv("GIT_DIR", "elsewhere")
	t.Setenv("USERS_OWN", "kept")
	for command, want := range map[string]Exit{
		"cat":                            {Tail: "the brief"},
		"ls":                             {Tail: "brief\nlog"},
		"echo out; echo err >&2; exit 3": {Code: 3, Tail: "out\nerr"},
		"printf '%03000dend' 0":          {Tail: strings.Repeat("0", 1997) + "end"},
		`echo "[$WAVEGATE_JUDGE_KEY$GIT_DIR] $USERS_OWN $ADDED"`: {Tail: "[] kept added"},
	} {
		job := newJob(t, command)
		job.Env = []string{"ADDED=added"}
		if got, err := Run(t.Context(), job); err != nil || got != want {
			t.Errorf("%s: got %+v, %v; want %+v", command, got, err, want)
		}
	}
}

func TestStandardOutputCanGoToItsOwnFile(t *testing.T) {
	job := newJob(t, "echo answer; echo noise >&2")
	job.Stdout = filepath.Join(job.Dir, "stdout")
	exit, err := Run(t.Context(), job)
	stdout, _ := os.ReadFile(job.Stdout)
	if err != nil || exit.Tail != "noise" || string(stdout) != "answer\n" {
		t.Errorf("got the log %q, the output %q and %v", exit.Tail, stdout, err)
	}
}

func TestAWorkerIsStoppedAtItsTimeout(t *testing.T) {
	job := newJob(t, "sleep 60")
	job.Timeout = 300 * time.Millisecond
	if exit, err := Run(t.Context(), job); err != nil || !exit.TimedOut || exit.Code != -1 {
		t.Errorf("got %+v, %v; want a worker that timed out and was killed", exit, err)
	}
}

func TestALockHasOneHolder(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	first, err := LockFile(t.Context(), path, false)
	if first == nil {
		t.Fatalf("a free lock wasn't taken: %v", err)
	}
	if second, err := LockFile(t.Context(), path, false); second != nil || err != nil {
		t.Errorf("without waiting: got %v, %v; want neither a lock nor an error", second, err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := LockFile(cancelled, path, true); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled wait: got %v", err)
	}
	first.Close()
	third, err := LockFile(t.Context(), path, true)
	if third == nil {
		t.Fatalf("a released lock wasn't taken: %v", err)
	}
	third.Close()
}

func TestSaysOutOfContext(t *testing.T) {
	for text, want := range map[string]bool{
		"out-of-context":                           true,
		"API Error: Prompt is too long":            true,
		`{"code": "context_length_exceeded"}`:      true,
		"ran out of room in the model's context":   true,
		"This model's maximum context length is 8": true,
		"context deadline exceeded":                false,
		"out of memory":                            false,
	} {
		if got := SaysOutOfContext(text); got != want {
			t.Errorf("%q: got %t, want %t", text, got, want)
		}
	}
}
