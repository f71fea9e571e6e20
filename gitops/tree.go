package gitops

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// Entry is what a tree holds at one path. The zero Entry is an absent file.
type Entry struct {
	Mode string
	ID   OID
}

// Tree maps paths to entries.
type Tree map[string]Entry

// parseMode reads a file mode as git prints it. One that can't be read is filemode.Empty.
func parseMode(octal string) filemode.FileMode {
	mode, _ := filemode.New(octal)
	return mode
}

// newEntry makes an entry from one side of a raw diff, where an absent file's mode is all zeros.
func newEntry(mode, id string) Entry {
	if parseMode(mode) == filemode.Empty {
		return Entry{}
	}
	return Entry{mode, OID(id)}
}

// Exists reports whether there is anything at the path.
func (e Entry) Exists() bool { return e.ID != "" }

// IsFile reports whether the entry is a regular file, not a link or a submodule.
func (e Entry) IsFile() bool {
	mode := parseMode(e.Mode)
	return mode.IsRegular() || mode == filemode.Executable
}

// Tree lists a commit's files: all of them, or those at the given paths.
func (r *Repo) Tree(ctx context.Context, commit OID, paths ...string) (Tree, error) {
	return r.listFiles(ctx, commit, func([]byte) bool { return true }, paths...)
}

// listFiles is Tree for the files whose paths are wanted.
func (r *Repo) listFiles(ctx context.Context, commit OID, wanted func(path []byte) bool, paths ...string) (Tree, error) {
	tree := Tree{}
	list := call{
		args: append([]string{"ls-tree", "-r", "-z", "--full-tree", string(commit), "--"}, paths...),
		env:  []string{"GIT_LITERAL_PATHSPECS=1"},
	}
	return tree, r.stream(ctx, list, func(stdout io.Reader) error {
		tooMany := tooLarge("the commit's file names have", maxReadBytes>>20, "MiB")
		lines := bufio.NewReaderSize(&limitedReader{stdout, maxReadBytes, tooMany}, 64<<10)
		for range maxFiles + 1 {
			line, err := lines.ReadSlice(0)
			if errors.Is(err, io.EOF) && len(line) == 0 {
				return nil
			} else if err != nil {
				return err
			}
			if meta, path, _ := bytes.Cut(line[:len(line)-1], []byte("\t")); wanted(path) {
				parts := strings.Fields(string(meta))
				if len(parts) != 3 {
					return fmt.Errorf("git ls-tree printed %q", line)
				}
				tree[string(path)] = Entry{parts[0], OID(parts[2])}
			}
		}
		return tooLarge("the commit has", maxFiles, "files")
	})
}

// Blobs returns the contents of many files, through one git process. One over limit bytes is left out.
func (r *Repo) Blobs(ctx context.Context, ids []OID, limit int) (map[OID]string, error) {
	contents := map[OID]string{}
	if len(ids) == 0 {
		return contents, nil
	}
	return contents, r.stream(ctx, call{args: []string{"cat-file", "--batch"}, stdin: revisionLines(ids, nil)}, func(stdout io.Reader) error {
		batch, total := bufio.NewReader(stdout), 0
		for _, id := range ids {
			var size int
			if _, err := fmt.Fscanf(batch, string(id)+" blob %d\n", &size); err != nil {
				return fmt.Errorf("object %s: %w", id, err)
			}
			if size <= limit {
				total += size
				if total > maxReadBytes {
					return tooLarge("the changed files have", maxReadBytes>>20, "MiB")
				}
				content := make([]byte, size)
				if _, err := io.ReadFull(batch, content); err != nil {
					return err
				}
				contents[id], size = string(content), 0
			}
			if _, err := batch.Discard(size + 1); err != nil {
				return err
			}
		}
		return nil
	})
}

// Overlay returns a commit on no branch whose tree is base's with files laid over it. A zero entry
// removes its path. The same arguments give the same commit.
func (r *Repo) Overlay(ctx context.Context, base OID, files Tree) (OID, error) {
	if len(files) == 0 {
		return base, nil
	}
	var removals, additions strings.Builder
	for path, entry := range files {
		if entry.Exists() {
			fmt.Fprintf(&additions, "%s %s\t%s\x00", entry.Mode, entry.ID, path)
		} else {
			fmt.Fprintf(&removals, "0 %s\t%s\x00", strings.Repeat("0", len(base)), path)
		}
	}
	return r.commitIndex(ctx, base, "wavegate probe tree", call{args: []string{"read-tree", string(base)}},
		call{args: []string{"update-index", "-z", "--index-info"}, stdin: removals.String() + additions.String()})
}

// commitIndex runs the calls against a scratch index, and commits that on no branch.
func (r *Repo) commitIndex(ctx context.Context, parent OID, message string, fill ...call) (OID, error) {
	scratch, err := os.MkdirTemp("", "wavegate-index-")
	if err != nil {
		return "", fmt.Errorf("make a scratch index: %w", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	for _, c := range fill {
		c.env = append(c.env, env...)
		if _, err := r.output(ctx, c); err != nil {
			return "", err
		}
	}
	tree, err := r.oid(ctx, call{args: []string{"write-tree", "--missing-ok"}, env: env})
	if err != nil {
		return "", err
	}
	return r.commit(ctx, tree, message, parent)
}

// commit makes a commit with a fixed author and time, so that its id repeats.
func (r *Repo) commit(ctx context.Context, tree OID, message string, parents ...OID) (OID, error) {
	c := call{args: []string{"commit-tree", "--no-gpg-sign", "-m", message, string(tree)}}
	for _, parent := range parents {
		c.args = append(c.args, "-p", string(parent))
	}
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		c.env = append(c.env, "GIT_"+role+"_NAME=wavegate", "GIT_"+role+"_EMAIL=wavegate@invalid",
			"GIT_"+role+"_DATE=2000-01-01T00:00:00Z")
	}
	return r.oid(ctx, c)
}

// WriteBlob stores content, for Overlay.
func (r *Repo) WriteBlob(ctx context.Context, content string) (OID, error) {
	return r.oid(ctx, call{args: []string{"hash-object", "-w", "--no-filters", "--stdin"}, stdin: content})
}
