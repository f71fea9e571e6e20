// Package tasks finds the tasks that aren't on GitHub: in the repository's own files, or in another tracker.
package tasks

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"wavegate/internal/lazy"
	"wavegate/review"
)

// Tracker is the operator's command that prints the issue for a key. It may be empty.
type Tracker struct {
	Command string
	Repo    string // as OWNER/REPO, if the server asks
}

// Number returns the issue on GitHub that an id could stand for, or 0 for a key.
func Number(id string) int {
	number, _ := strconv.Atoi(id)
	return number
}

// Find returns the task's file on the default branch or, for a key, what the tracker prints. The issue
// is Missing if one of those could have had it, and nil if neither is set up for such an id. The tracker's
// is Untrusted, since nothing says who wrote it.
func (t Tracker) Find(ctx context.Context, project *review.Project, id string) (*review.Issue, error) {
	issue, err := project.Task(ctx, id)
	if err != nil || IsFound(issue) || Number(id) != 0 || t.Command == "" {
		return issue, err
	}
	text, err := t.ask(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("WAVEGATE_ISSUE_COMMAND can't print %s: %w", id, err)
	}
	file := review.File{Name: "issue " + id, Content: text}
	return &review.Issue{Number: id, File: file, Missing: len(bytes.TrimSpace(text)) == 0, Untrusted: true}, nil
}

// IsFound reports whether Find returned a task.
func IsFound(issue *review.Issue) bool { return issue != nil && !issue.Missing }

const (
	timeout = time.Minute
	// mostOutput is more than an issue may have, so that the review refuses one that was cut.
	mostOutput = 2 << 20
)

// ask runs the command with the id as its argument.
func (t Tracker) ask(ctx context.Context, id string) ([]byte, error) {
	limited, cancel := context.WithTimeoutCause(ctx, timeout, errors.New("it took over a minute"))
	defer cancel()
	cmd := exec.CommandContext(limited, "/bin/sh", "-c", script(t.Command), "sh", id)
	stdout, stderr := &head{left: mostOutput}, &head{left: 300}
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), "WAVEGATE_REPO="+t.Repo), stdout, stderr
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, time.Second
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("%w: %s", cmp.Or(context.Cause(limited), err), cmp.Or(strings.TrimSpace(string(stderr.kept)), "it printed no error"))
	}
	return stdout.kept, nil
}

var (
	quotation = lazy.Regexp(`"(?:\\.|[^"\\])*"|'[^']*'`)
	argument  = lazy.Regexp(`\$\{?[1@*]`)
)

// script passes the argument on to a command that doesn't use it itself.
func script(command string) string {
	expanded := quotation.ReplaceAllStringFunc(command, func(quoted string) string {
		if quoted[0] == '\'' {
			return ""
		}
		return quoted
	})
	if argument.MatchString(expanded) {
		return command
	}
	return command + ` "$1"`
}

// head keeps the start of what is written to it.
type head struct {
	kept []byte
	left int
}

func (h *head) Write(p []byte) (int, error) {
	n := min(len(p), h.left)
	h.kept, h.left = append(h.kept, p[:n]...), h.left-n
	return len(p), nil
}
