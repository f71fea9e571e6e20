// Package sandbox runs untrusted commands under bubblewrap, or unconfined where that isn't
// available.
package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Paths inside the sandbox. They are the same in every worktree, so build caches keep hitting.
const (
	insideWork = "/wavegate/work"
	insideHome = "/wavegate/home"
	insideGit  = "/wavegate/git"
)

// nobody is the user and group that commands run as when wavegate runs as root.
const nobody = 65534

// Limits bounds one command, unless it says otherwise. Zero means no limit.
type Limits struct {
	Memory    uint64 // bytes of data, for each process
	Processes int    // processes and threads, in all
	Output    uint64 // bytes printed
	Disk      uint64 // bytes in its worktree and home folder
	Reserve   uint64 // bytes of the disk that must stay free
	// TotalMemory is the bytes of all the commands that one Runner is running at a time.
	TotalMemory uint64
}

// Options says what a sandbox shows and allows.
type Options struct {
	Limits Limits
	Hide   []string // never shown, even inside a folder that is
	Expose []string // shown read-only, beside the toolchains found on PATH
}

// Sandbox runs commands in workspaces. It is safe for concurrent use.
type Sandbox struct {
	options Options
	bwrap   string // empty when unconfined
	setpriv string // set when we are root
	overlay bool
	version string
	memory  memoryLimit
}

// Workspace is a worktree and the private folder around it, which holds its home folder and git
// view.
type Workspace struct {
	Dir        string            // the private folder
	Work       string            // the worktree
	Cache      string            // seeds the home folder and is never written; may be empty
	ObjectDirs []string          // the repository's objects
	RepoDirs   []string          // the user's checkout and git store, which stay out of view
	Env        map[string]string // for every command

	// CopiesCache means that the home folder starts as a copy of the cache, and so can become one.
	CopiesCache bool
	Installed   []Installed // what the worktree gets from the cache

	view    view
	mounted []Installed
}

// Home returns the folder that takes the workspace's writes to its home folder.
func (s *Workspace) Home() string { return filepath.Join(s.Dir, "home") }

// GitView is the git directory that commands see.
func (s *Workspace) GitView() string { return filepath.Join(s.Dir, "git") }

// gitConfig is the system's git configuration, as commands see it.
func (s *Workspace) gitConfig() string { return filepath.Join(s.Dir, "gitconfig") }

// gitIdentity lets a test commit. As the system's setting, it yields to any that the test makes.
const gitIdentity = "[user]\n\tname = wavegate\n\temail = wavegate@localhost\n"

// Unconfined returns a sandbox without isolation. It only cleans the environment, and applies the
// limits that work without bubblewrap.
func Unconfined(options Options) *Sandbox {
	return &Sandbox{options: options, memory: newMemoryLimit(options.Limits.TotalMemory)}
}

// Confined returns a bubblewrap sandbox, or an error that says why this machine has none. It runs a
// trial command in scratch, which must be on the file system that will hold the workspaces.
func Confined(ctx context.Context, options Options, scratch string) (*Sandbox, error) {
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed")
	}
	s := &Sandbox{options: options, bwrap: bwrap, memory: newMemoryLimit(options.Limits.TotalMemory)}
	if os.Geteuid() == 0 {
		s.setpriv, err = exec.LookPath("setpriv")
		if err != nil {
			return nil, errors.New(
				"setpriv (from util-linux) is not installed, and root needs it to give up its powers")
		}
	}
	version, err := exec.CommandContext(ctx, bwrap, "--version").Output()
	if err != nil {
		return nil, fmt.Errorf("bubblewrap doesn't start: %w", err)
	}
	s.version = strings.TrimSpace(string(version))

	// Old bubblewrap has no overlays, and some file systems can't hold one.
	for _, s.overlay = range []bool{true, false} {
		if err = s.tryOut(ctx, scratch); err == nil {
			return s, nil
		}
	}
	return nil, err
}

func (s *Sandbox) tryOut(ctx context.Context, scratch string) error {
	dir, err := os.MkdirTemp(scratch, "trial-")
	if err != nil {
		return fmt.Errorf("try the sandbox: %w", err)
	}
	ws := &Workspace{Dir: dir, Work: filepath.Join(dir, "work"), Cache: filepath.Join(dir, "cache")}
	defer func() {
		_ = os.Chmod(filepath.Join(dir, "overlay", "work"), 0o700) //nolint:gosec // The kernel leaves it with mode 0.
		_ = os.RemoveAll(dir)
	}()
	err = errors.Join(os.Mkdir(ws.Work, 0o700), os.Mkdir(ws.Cache, 0o700), os.Mkdir(ws.GitView(), 0o700),
		s.Prepare(ctx, ws))
	if err != nil {
		return err
	}
	trial := *s
	trial.options.Limits.Reserve = 0 // a disk that is nearly full is no reason to do without a sandbox
	exit, err := trial.Run(ctx, ws, Command{Args: []string{"true"}, Timeout: time.Minute})
	if err == nil && exit.Code != 0 {
		err = fmt.Errorf("nothing runs in the sandbox: %s", exit.Output)
	}
	return err
}

// IsConfined reports whether commands run under bubblewrap.
func (s *Sandbox) IsConfined() bool { return s.bwrap != "" }

// HasOverlay reports whether caches are shared through an overlay, and not copied for each
// workspace.
func (s *Sandbox) HasOverlay() bool { return s.overlay }

func (s *Sandbox) overlaysHome(ws *Workspace) bool {
	return ws.Cache != "" && s.overlay && !ws.CopiesCache
}

// Version names the bubblewrap in use.
func (s *Sandbox) Version() string { return s.version }

// Prepare sets up a workspace whose worktree and git view are in place.
func (s *Sandbox) Prepare(ctx context.Context, ws *Workspace) error {
	ws.view = discover(os.Environ(), s.options, ws.RepoDirs)
	err := errors.Join(os.Mkdir(ws.Home(), 0o700), os.Mkdir(filepath.Join(ws.Dir, "overlay"), 0o700))
	config := gitIdentity
	if git, missing := exec.LookPath("git"); missing == nil && !s.IsConfined() { // the machine's own, where a package or Homebrew puts it
		config += fmt.Sprintf("[include]\n\tpath = /etc/gitconfig\n\tpath = %q\n", filepath.Join(git, "..", "..", "etc", "gitconfig"))
	}
	err = errors.Join(err, os.WriteFile(ws.gitConfig(), []byte(config), 0o600))
	if err == nil && s.IsConfined() {
		err = s.writeSystemFiles(ctx, ws)
	}
	if err != nil {
		return fmt.Errorf("prepare the sandbox: %w", err)
	}
	return nil
}

// writeSystemFiles writes the sandbox's own passwd, group and hosts files, and copies the cache if
// there is no overlay. When run as root, it also gives the workspace to the user nobody.
func (s *Sandbox) writeSystemFiles(ctx context.Context, ws *Workspace) error {
	if ws.Cache != "" && !s.overlaysHome(ws) {
		if err := Copy(ctx, ws.Cache+"/.", ws.Home()); err != nil {
			return err
		}
	}
	if err := s.install(ctx, ws); err != nil {
		return err
	}
	uid, gid := os.Geteuid(), os.Getegid()
	if s.setpriv != "" {
		uid, gid = nobody, nobody
	}
	for name, content := range map[string]string{
		"passwd":  fmt.Sprintf("wavegate:x:%d:%d::%s:/bin/sh\n", uid, gid, insideHome),
		"group":   fmt.Sprintf("wavegate:x:%d:\n", gid),
		"hosts":   "127.0.0.1 localhost\n::1 localhost\n",
		"pointer": "gitdir: " + insideGit + "\n",
		"empty":   "",
	} {
		if err := os.WriteFile(filepath.Join(ws.Dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	if s.setpriv == "" {
		return nil
	}
	return filepath.WalkDir(ws.Dir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return os.Lchown(path, nobody, nobody) //nolint:gosec // Nothing has run here yet to race with the walk.
	})
}
