package gitops

import (
	"bytes"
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
)

// call is one git invocation.
type call struct {
	args   []string
	dir    string // the repository's own folder when empty
	env    []string
	config []setting
	stdin  string
	input  *os.File // in place of stdin, for requests that depend on earlier replies
	token  string   // reaches git through the environment only, and is redacted from errors
}

const tokenVariable = "WAVEGATE_GIT_TOKEN" //nolint:gosec // The name of a variable, not its value.

// stream runs git and hands its output to read. If read fails, git is stopped and reaped.
func (r *Repo) stream(ctx context.Context, c call, read func(io.Reader) error) error {
	running, stop := context.WithCancel(ctx)
	defer stop()

	cmd := exec.CommandContext(running, "git", c.args...)
	cmd.Dir = r.dir
	if c.dir != "" {
		cmd.Dir = c.dir
	}
	cmd.Env = withSettings(slices.Concat(r.env, c.env), slices.Concat(r.config, c.config))
	if c.token != "" {
		cmd.Env = append(cmd.Env, tokenVariable+"="+c.token)
	}
	if c.stdin != "" {
		cmd.Stdin = strings.NewReader(c.stdin)
	} else if c.input != nil {
		cmd.Stdin = c.input
	}
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	// Git removes its lock files on TERM, but not on KILL.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 2 * time.Second

	// A pipe of our own, unlike StdoutPipe, ends even if a grandchild (ssh, say) keeps git's open.
	stdout, sink := io.Pipe()
	cmd.Stdout = sink
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start git: %w", err)
	}
	exited := make(chan error, 1)
	go func() {
		exited <- cmd.Wait()
		_ = sink.Close()
	}()
	readErr := read(stdout)
	if readErr != nil {
		stop()
	}
	_, _ = io.Copy(io.Discard, stdout)
	err := <-exited

	exit, failed := errors.AsType[*exec.ExitError](err)
	tooMuch, refused := errors.AsType[*InputError](readErr)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case refused:
		return tooMuch
	case failed && (readErr == nil || exit.Exited()):
		return &runError{verb: c.args[0], exit: exit.ExitCode(), stderr: tidyStderr(stderr.String(), c.token)}
	case readErr != nil:
		return fmt.Errorf("read git %s: %w", c.args[0], readErr)
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return fmt.Errorf("git %s: %w", c.args[0], err)
	}
	return nil
}

// output runs git and returns what it printed, even when it then failed.
func (r *Repo) output(ctx context.Context, c call) (string, error) {
	var out strings.Builder
	err := r.stream(ctx, c, func(stdout io.Reader) error {
		_, err := io.Copy(&out, stdout)
		return err
	})
	return out.String(), err
}

func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	return r.output(ctx, call{args: args})
}

// oid runs a git command that prints one object id.
func (r *Repo) oid(ctx context.Context, c call) (OID, error) {
	out, err := r.output(ctx, c)
	if err != nil {
		return "", err
	}
	return ParseOID(strings.TrimSpace(out))
}

// fields splits output whose items each end in a NUL.
func fields(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}
