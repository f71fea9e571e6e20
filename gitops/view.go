package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// WriteView makes dir a git directory for commands that run in the worktree. It has the commit, the
// index and the tags, and borrows objects from objectDirs. It has none of the repository's
// configuration, hooks, logs or branches, which is where credentials hide.
func (w *Worktree) WriteView(ctx context.Context, dir string, commit OID, objectDirs []string) error {
	tags, err := w.repo.git(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags/")
	if err != nil {
		return err
	}
	index, err := os.ReadFile(filepath.Join(w.entry, "index"))
	if err != nil {
		return fmt.Errorf("read the worktree's index: %w", err)
	}
	config := "[core]\n\trepositoryformatversion = 0\n\tcheckStat = minimal\n\ttrustctime = false\n"
	if w.repo.format != "sha1" {
		config = strings.Replace(config, "= 0", "= 1", 1) + "[extensions]\n\tobjectformat = " + w.repo.format + "\n"
	}
	for _, folder := range []string{"objects/info", "refs", "hooks"} {
		err = errors.Join(err, os.MkdirAll(filepath.Join(dir, folder), 0o750))
	}
	for name, content := range map[string]string{
		"HEAD": string(commit) + "\n", "config": config, "index": string(index), "packed-refs": tags,
		"objects/info/alternates": strings.Join(objectDirs, "\n") + "\n",
	} {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	if err != nil {
		return fmt.Errorf("write the sandbox's git directory: %w", err)
	}
	return nil
}
