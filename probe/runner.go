package probe

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"wavegate/gitops"
	"wavegate/probe/internal/sandbox"
)

// Mode says whether commands must run in a sandbox.
type Mode string

// The modes, as WAVEGATE_SANDBOX spells them.
const (
	ModeBwrap Mode = "bwrap"
	ModeNone  Mode = "none"
	ModeAuto  Mode = "auto" // bubblewrap if it works here, else none
)

// Limits bounds each command.
type Limits = sandbox.Limits

// DefaultTotalMemory returns three quarters of the memory that the machine or its container has, or 0 if that isn't known.
func DefaultTotalMemory() uint64 { return sandbox.MachineMemory() / 4 * 3 }

// Config sets up a Runner.
type Config struct {
	Home   string // the state folder, which holds worktrees and caches, and which commands never see
	Mode   Mode
	Limits Limits
	Hide   []string // the paths of other secrets, which commands must not see
	Expose []string // more paths to show commands, read-only
	// Secrets are redacted from what commands print.
	Secrets []string
}

// Runner runs commands on this machine. It is safe for concurrent use.
type Runner struct {
	home       string
	sandbox    *sandbox.Sandbox
	unconfined string
	access     Access
	secrets    []string
}

// NewRunner finds out what sandbox the machine has. In ModeBwrap, having none is an InputError.
func NewRunner(ctx context.Context, config Config) (*Runner, error) {
	if err := os.MkdirAll(worktreesDir(config.Home), 0o700); err != nil {
		return nil, &gitops.InputError{
			Problem: err.Error(), Mend: "set WAVEGATE_HOME to a folder that you can write to",
		}
	}
	home, err := filepath.EvalSymlinks(config.Home)
	if err != nil {
		return nil, fmt.Errorf("find the state folder: %w", err)
	}
	options := sandbox.Options{
		Limits: config.Limits, Hide: append([]string{home}, config.Hide...), Expose: config.Expose,
	}
	r := &Runner{
		home:       home,
		secrets:    config.Secrets,
		sandbox:    sandbox.Unconfined(options),
		unconfined: "WAVEGATE_SANDBOX is none",
	}
	if config.Mode == ModeNone {
		return r, nil
	}
	confined, err := sandbox.Confined(ctx, options, worktreesDir(home))
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case err == nil:
		r.sandbox, r.unconfined = confined, ""
	case config.Mode == ModeAuto:
		r.unconfined = err.Error()
	default:
		return nil, &gitops.InputError{
			Problem: "there is no sandbox for the branch's commands: " + err.Error(),
			Mend:    "install bubblewrap and allow user namespaces, or set WAVEGATE_SANDBOX=none to run them unconfined",
		}
	}
	return r, nil
}

// Unconfined says why commands run without a sandbox. It is empty when they have one.
func (r *Runner) Unconfined() string { return r.unconfined }

// String describes the sandbox.
func (r *Runner) String() string {
	switch {
	case !r.sandbox.IsConfined():
		return "none (" + r.unconfined + ")"
	case !r.sandbox.HasOverlay():
		return r.sandbox.Version() + ", without overlays: build caches are copied for each worktree"
	}
	return r.sandbox.Version()
}

func worktreesDir(home string) string { return filepath.Join(home, "worktrees") }
