package gitops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// Snapshot is a user's working tree, as a commit on no branch.
type Snapshot struct {
	Commit OID // the checked-out commit itself, if nothing differs from that
	Tree   OID
}

// Snapshot returns what "git add --all" and "git commit" would make of the user's working tree. It writes
// only objects. Repositories that lie untracked in it are left out, and so are the given files if the
// checked-out commit lacks them.
func (r *Repo) Snapshot(ctx context.Context, leaveOut ...string) (s Snapshot, err error) {
	if r.dir == r.store {
		return s, &InputError{r.dir + " has no files checked out", "run this in a clone that has"}
	}
	if s.Commit, err = r.Resolve(ctx, "HEAD"); err != nil {
		return s, err
	} else if s.Commit == "" {
		return s, &InputError{"nothing is committed yet, so there is nothing to compare the files with", "commit the project as it was before the change"}
	}
	if s.Tree, err = r.workingTree(ctx, s.Commit, leaveOut); err != nil {
		return s, err
	}
	merging, err := r.Resolve(ctx, "MERGE_HEAD")
	if err != nil {
		return s, err
	}
	parents := []OID{s.Commit}
	if merging != "" {
		parents = append(parents, merging)
	} else if committed, err := r.oid(ctx, call{args: []string{"rev-parse", string(s.Commit) + "^{tree}"}}); err != nil || committed == s.Tree {
		return s, err
	}
	s.Commit, err = r.commit(ctx, s.Tree, "Uncommitted changes", parents...)
	return s, err
}

// workingTree adds the working tree's files to a copy of the index, and returns its tree.
func (r *Repo) workingTree(ctx context.Context, head OID, leaveOut []string) (OID, error) {
	scratch, err := os.MkdirTemp("", "wavegate-index-")
	if err != nil {
		return "", fmt.Errorf("make a scratch index: %w", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	index := filepath.Join(scratch, "index")
	if err := r.copyIndex(ctx, index); err != nil {
		return "", fmt.Errorf("copy the index: %w", err)
	}
	// The user's own line endings, filters and sparse patterns apply, as they would to their commit.
	user := &Repo{dir: r.dir, env: append(slices.Clone(r.env), "GIT_INDEX_FILE="+index), config: []setting{
		{"core.hooksPath", os.DevNull}, {"core.fsmonitor", "false"}, {"core.splitIndex", "false"}, {"core.safecrlf", "false"},
	}}
	untracked, err := user.untracked(ctx)
	if err != nil {
		return "", err
	}
	if len(leaveOut) > 0 {
		committed, err := r.Tree(ctx, head, leaveOut...)
		if err != nil {
			return "", err
		}
		leaveOut = slices.DeleteFunc(slices.Clone(leaveOut), func(path string) bool { return committed[path].Exists() })
	}
	for _, c := range []call{
		{args: []string{"add", "--update"}}, updateIndex(untracked, "--add", "--remove", "--replace"), updateIndex(leaveOut, "--force-remove"),
	} {
		if c.args == nil {
			continue
		} else if _, err := user.output(ctx, c); err != nil {
			return "", err
		}
	}
	return user.oid(ctx, call{args: []string{"write-tree"}})
}

// updateIndex returns the call that changes the paths' entries, or the zero call if there are no paths.
func updateIndex(paths []string, flags ...string) call {
	if len(paths) == 0 {
		return call{}
	}
	return call{args: slices.Concat([]string{"update-index"}, flags, []string{"-z", "--stdin"}), stdin: strings.Join(paths, "\x00") + "\x00"}
}

// copyIndex keeps the index's time, by which git tells which of its entries it can't trust.
func (r *Repo) copyIndex(ctx context.Context, to string) error {
	out, err := r.git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "index")
	if err != nil {
		return err
	}
	from := strings.TrimSuffix(out, "\n")
	info, err := os.Stat(from)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	content, err := os.ReadFile(from)
	return errors.Join(err, os.WriteFile(to, content, 0o600), os.Chtimes(to, time.Time{}, info.ModTime())) //nolint:gosec // The path is our own.
}

// untracked lists the files that git neither tracks nor ignores.
func (r *Repo) untracked(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	paths := slices.DeleteFunc(fields(out), func(path string) bool { return strings.HasSuffix(path, "/") })
	var size int64
	for i, path := range paths {
		if info, err := os.Lstat(filepath.Join(r.dir, path)); err == nil {
			size += info.Size()
		}
		if i >= maxUntrackedFiles || size > maxUntrackedBytes {
			return nil, &InputError{
				fmt.Sprintf("there are more than %d untracked files, or %d MiB of them, such as %q", maxUntrackedFiles, maxUntrackedBytes>>20, path),
				"list dependencies and build output in .gitignore",
			}
		}
	}
	return paths, err
}
