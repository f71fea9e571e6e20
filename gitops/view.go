package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// view is a git directory for commands. It borrows its objects, and has none of the repository's
// configuration, hooks, logs or branches, which is where credentials hide.
type view struct {
	commit     OID
	objectDirs []string
	files      map[string]string // more of them, by their paths in it
}

// viewConfig makes the view its own remote, so that a script's "git fetch origin main" succeeds.
const viewConfig = `[core]
	checkStat = minimal
	trustctime = false
[submodule]
	active = .
[remote "origin"]
	url = .
	pushurl = /dev/null
	fetch = +refs/heads/*:refs/remotes/origin/*
`

func (v view) write(dir string) (err error) {
	config := "[core]\n\trepositoryformatversion = 0\n"
	if format := v.commit.format(); format != "sha1" {
		config = "[core]\n\trepositoryformatversion = 1\n[extensions]\n\tobjectformat = " + format + "\n"
	}
	v.files["HEAD"], v.files["config"] = string(v.commit)+"\n", config+viewConfig
	v.files["objects/info/alternates"] = strings.Join(v.objectDirs, "\n") + "\n"
	for _, folder := range []string{"refs", "hooks"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, folder), 0o750))
	}
	return errors.Join(err, writeToView(dir, v.files))
}

func writeToView(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return fmt.Errorf("write the sandbox's git directory: %w", err)
		}
	}
	return nil
}

// WriteView makes dir a git directory for commands that run in the worktree. It has the commit, the
// index and the tags, and borrows objects from objectDirs. It has none of the repository's
// configuration, hooks, logs or branches.
func (w *Worktree) WriteView(ctx context.Context, dir string, commit OID, objectDirs []string) error {
	tags, err := w.repo.git(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags/")
	if err != nil {
		return err
	}
	index, err := os.ReadFile(filepath.Join(w.entry, "index"))
	if err != nil {
		return fmt.Errorf("read the worktree's index: %w", err)
	}
	return view{commit, objectDirs, map[string]string{"index": string(index), "packed-refs": tags}}.write(dir)
}

// WriteBase gives the view in dir the base branch, both as its own and as origin's. It stands at the
// anchor, so that a diff against it is the branch's change, however far the real one has moved on.
func (s Source) WriteBase(dir string) error {
	if s.Anchor == "" || CheckBranchName(s.Base) != nil {
		return nil
	}
	remote := "refs/remotes/origin/" + s.Base
	return writeToView(dir, map[string]string{
		"refs/heads/" + s.Base: string(s.Anchor) + "\n", remote: string(s.Anchor) + "\n",
		"refs/remotes/origin/HEAD": "ref: " + remote + "\n",
	})
}

// UseView points the worktree's .git file at the view in dir, for commands that run without a sandbox.
func (w *Worktree) UseView(dir string) error {
	// IsWorktree follows .git to this file, which is there for as long as the entry is.
	if err := os.Symlink(filepath.Join(w.entry, "gitdir"), filepath.Join(dir, "gitdir")); err != nil {
		return fmt.Errorf("link the worktree's entry: %w", err)
	}
	return writeToView(w.Path, map[string]string{".git": "gitdir: " + dir + "\n"})
}
