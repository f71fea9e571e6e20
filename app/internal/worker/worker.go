// Package worker runs a coding agent as a child process, and makes sure that it doesn't outlive
// wavegate.
package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"wavegate/internal/lazy"
)

// Job is one run of a worker.
type Job struct {
	Command string // for sh
	Dir     string
	Env     []string // added to the user's own
	Brief   string   // the file that is its standard input
	Log     string   // the file that takes its output
	Stdout  string   // if set, the file that takes its standard output instead
	Timeout time.Duration
	// Lock is a file from LockFile, or nil. It stays locked while any process of the worker may be
	// alive.
	Lock *os.File
}

// Exit is how a worker ended.
type Exit struct {
	Code     int
	TimedOut bool
	Tail     string // the end of its output
}

// launcher is the shell script that starts the worker. It leaves a watchdog in the worker's process
// group, which holds the lock (descriptor 4) and reads a pipe from wavegate (descriptor 3). When
// wavegate closes the pipe or dies, even by kill -9, the watchdog kills the group. It sends TERM
// first, so that git can remove its lock files.
const launcher = `( trap '' TERM; read -r _ <&3; kill -s TERM 0; sleep 1; kill -s KILL 0 ) </dev/null >/dev/null 2>&1 &
exec 3<&- 4<&-
exec /bin/sh -c "$1"`

// Run runs the job, and then kills all that it left in its process group. An error means that it
// couldn't be started, or that ctx ended.
func Run(ctx context.Context, job Job) (_ Exit, err error) {
	brief, err := os.Open(job.Brief)
	if err != nil {
		return Exit{}, err
	}
	defer func() { _ = brief.Close() }()
	log, err := os.OpenFile(job.Log, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return Exit{}, err
	}
	defer func() { err = errors.Join(err, log.Close()) }()
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return Exit{}, err
	}
	defer func() { _, _ = watched.Close(), lifeline.Close() }()

	running := ctx
	if job.Timeout > 0 {
		var stop context.CancelFunc
		running, stop = context.WithTimeout(ctx, job.Timeout)
		defer stop()
	}
	cmd := exec.CommandContext(running, "/bin/sh", "-c", launcher, "sh", job.Command)
	cmd.Dir, cmd.Env = job.Dir, append(environment(), job.Env...)
	cmd.Stdin = brief
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{watched, job.Lock}
	if job.Stdout != "" {
		answer, err := os.OpenFile(job.Stdout, os.O_WRONLY|os.O_CREATE, 0o600)
		if err != nil {
			return Exit{}, err
		}
		defer func() { _ = answer.Close() }()
		cmd.Stdout = answer
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel, cmd.WaitDelay = lifeline.Close, 5*time.Second
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Exit{}, fmt.Errorf("start the worker: %w", err)
	}
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)
	return Exit{Code: cmd.ProcessState.ExitCode(), TimedOut: running.Err() != nil, Tail: tail(log)}, ctx.Err()
}

// environment returns the user's environment without wavegate's secrets, and without the variables
// that would point git at another work tree.
func environment() []string {
	dropped := strings.Fields("GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_PREFIX PWD WAVEGATE_JUDGE_URL WAVEGATE_JUDGE_KEY " +
		"WAVEGATE_WEBHOOK_SECRET WAVEGATE_PRIVATE_KEY_FILE WAVEGATE_CLIENT_SECRET WAVEGATE_GRANTS_FILE")
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(dropped, name)
	})
}

func tail(log *os.File) string {
	const size = 2000
	end, _ := log.Seek(0, io.SeekEnd)
	text, _ := io.ReadAll(io.NewSectionReader(log, max(end-size, 0), size))
	return strings.ToValidUTF8(strings.TrimSpace(string(text)), "")
}

var contextFull = lazy.Regexp(`(?i)out[ _-]of[ _-]context|context[ _-](exhausted|overflow|(window|length|limit)[ _-](was[ _-])?(exceeded|reached|full))|` +
	`prompt is too long|maximum context length|out of room in the model.s context`)

// SaysOutOfContext reports whether text says that a model ran out of context. It knows the wording
// of a report's outcome, Claude Code, Codex and the model vendors' APIs.
func SaysOutOfContext(text string) bool { return contextFull.MatchString(text) }

// LockFile takes an exclusive lock on a file. If the lock is held and wait is false, it returns
// nil. The lock is released when the file is closed, both here and in any worker that inherited it.
func LockFile(ctx context.Context, path string, wait bool) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|os.O_CREATE, 0o600)
	for err == nil {
		if err = syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return file, nil
		} else if errors.Is(err, syscall.EWOULDBLOCK) && !wait {
			return nil, file.Close()
		} else if errors.Is(err, syscall.EWOULDBLOCK) {
			time.Sleep(20 * time.Millisecond)
			err = ctx.Err()
		}
	}
	_ = file.Close()
	return nil, err
}
