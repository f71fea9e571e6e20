package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"wavegate/internal/lazy"
)

// Repo is a user's clone or a bare store. It is safe for concurrent use, across processes too.
type Repo struct {
	dir     string // where git is started: the top of the work tree, or the bare repository
	store   string // the git directory that all worktrees share
	format  string // sha1 or sha256
	version string // of git
	remotes []string
	env     []string
	config  []setting
}

// Open opens the clone that holds dir. It refuses a shallow one, where merge bases can't be trusted.
func Open(ctx context.Context, dir string) (*Repo, error) {
	return open(ctx, dir, userEnv())
}

func open(ctx context.Context, dir string, env []string) (*Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, fmt.Errorf("find the repository: %w", err)
	}
	var (
		r                             = &Repo{dir: dir, env: env, config: slices.Clone(neutralSettings)}
		facts                         string
		keys                          []string
		versionErr, factsErr, keysErr error
		queries                       sync.WaitGroup
	)
	queries.Go(func() { r.version, versionErr = Version(ctx) })
	queries.Go(func() { keys, keysErr = r.configuredKeys(ctx) })
	facts, factsErr = r.git(ctx, "rev-parse", "--is-shallow-repository", "--show-object-format",
		"--is-inside-work-tree", "--path-format=absolute", "--git-common-dir", "--show-cdup")
	queries.Wait()
	if err := cmp.Or(versionErr, openError(dir, factsErr), r.locate(facts), keysErr); err != nil {
		return nil, err
	}
	r.configure(keys)
	return r, nil
}

// openError explains a failure to open dir as an InputError, where the user can fix it.
func openError(dir string, err error) error {
	failure, refused := errors.AsType[*runError](err)
	info, statErr := os.Stat(dir)
	if statErr != nil || !info.IsDir() || (refused && strings.Contains(failure.stderr, "not a git repository")) {
		return &InputError{dir + " is not a git repository", "run wavegate inside a clone, or name one with --repo"}
	} else if refused {
		return &InputError{"git can't open " + dir + ": " + failure.stderr, `make "git status" work there first`}
	}
	return err
}

// repoFacts matches the output of open's rev-parse. Its last line, the path up to the top folder, is
// printed only in a work tree.
var repoFacts = lazy.Regexp(`(?s)^(true|false)\n(\w+)\n(?:false\n([^\n]*)\n.*|true\n(.*)\n((?:\.\./)*)\n)$`)

// locate sets the repository's folders and object format from the output of rev-parse.
func (r *Repo) locate(facts string) error {
	m := repoFacts.FindStringSubmatch(facts)
	if m == nil {
		return fmt.Errorf("git rev-parse printed %q", facts)
	} else if m[1] == "true" {
		return &InputError{
			r.dir + " is a shallow clone, so the commit that a branch started from can't be found",
			`run "git fetch --unshallow" (in a workflow, check out with fetch-depth: 0)`,
		}
	}
	inside, err := filepath.EvalSymlinks(r.dir)
	r.format, r.store, r.dir = m[2], m[3]+m[4], filepath.Join(inside, m[5])
	if m[3] != "" { // outside a work tree
		r.dir = r.store
	}
	return err
}

// Version returns the installed git's version, or an InputError if git is missing or too old.
func Version(ctx context.Context) (string, error) {
	const mend = "install git 2.39 or newer, and put it first on PATH"
	out, err := (&Repo{env: userEnv()}).git(ctx, "version")
	if errors.Is(err, exec.ErrNotFound) {
		return "", &InputError{"git is not installed", mend}
	} else if err != nil {
		return "", err
	}
	version := strings.TrimSpace(strings.TrimPrefix(out, "git version "))
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || (major == 2 && minor < 39) {
		return "", &InputError{"git " + version + " is too old to predict merges", mend}
	}
	return version, nil
}

// Dir is the top of the clone's work tree, or the bare repository itself.
func (r *Repo) Dir() string { return r.dir }

// Store is the git directory that all of the repository's worktrees share.
func (r *Repo) Store() string { return r.store }

// ObjectDirs lists the folders that hold the repository's objects: its own, then its alternates.
func (r *Repo) ObjectDirs(ctx context.Context) ([]string, error) {
	dirs := []string{filepath.Join(r.store, "objects")}
	if _, err := os.Stat(filepath.Join(dirs[0], "info", "alternates")); errors.Is(err, os.ErrNotExist) {
		return dirs, nil
	}
	out, err := r.git(ctx, "count-objects", "-v")
	for line := range strings.Lines(out) {
		if dir, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "alternate: "); ok {
			if unquoted, err := strconv.Unquote(dir); err == nil {
				dir = unquoted
			}
			dirs = append(dirs, dir)
		}
	}
	return dirs, err
}

// withLock runs change while no other wavegate changes the store's refs or worktree entries.
// Concurrent fetches of one ref fail on git's own lock, and a fetch trips over a half-made worktree
// entry. The lock is held on the folder itself, so it leaves no file in the user's clone.
func (r *Repo) withLock(ctx context.Context, change func() error) error {
	lock := flock.New(r.store, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", r.store, err)
	}
	defer func() { _ = lock.Unlock() }()
	return change()
}
