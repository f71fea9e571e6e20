package gitops

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Change is one file's difference between two commits.
type Change struct {
	Path     string
	OldPath  string // differs from Path after a rename
	Old, New Entry  // zero on the side where the file doesn't exist
	Hunks    []Hunk // none for a binary file
}

// Hunk is a run of replaced lines, without context. Lines keep their endings.
type Hunk struct {
	Line    int // where Added starts in the new file, or where Removed would go back in; from 1
	Removed []string
	Added   []string
}

// Paths returns the path that changed, or both paths of a rename.
func (c Change) Paths() []string {
	if c.OldPath != c.Path {
		return []string{c.OldPath, c.Path}
	}
	return []string{c.Path}
}

// Diff returns the net difference between two commits, with renames detected.
func (r *Repo) Diff(ctx context.Context, from, to OID) ([]Change, error) {
	common := []string{"diff-tree", "-r", "-M", "--ignore-submodules=none", string(from), string(to)}
	out, err := r.output(ctx, r.withoutAttributes(append(common, "-z")...))
	if err != nil {
		return nil, err
	}
	changes, err := parseRawDiff(out)
	if err != nil {
		return nil, err
	}
	if len(changes) > maxChangedFiles {
		return nil, tooLarge("the change touches", maxChangedFiles, "files")
	}
	byPath := make(map[string]*Change, len(changes))
	for i := range changes {
		byPath[changes[i].Path] = &changes[i]
	}
	patch := r.withoutAttributes(append(common,
		"-U0", "--no-ext-diff", "--no-textconv", "--src-prefix=a/", "--dst-prefix=b/")...)
	return changes, r.stream(ctx, patch, func(stdout io.Reader) error {
		patch := &limitedReader{stdout, maxPatchBytes, tooLarge("the diff has", maxPatchBytes>>20, "MiB, or over a million lines")}
		files, _, err := gitdiff.Parse(patch)
		if patch.left < 0 {
			return patch.err
		}
		for _, file := range files {
			path := file.NewName
			if file.IsDelete {
				path = file.OldName
			}
			change := byPath[path]
			if change == nil {
				return fmt.Errorf("the patch names %q, which didn't change", path)
			}
			for _, fragment := range file.TextFragments {
				change.Hunks = append(change.Hunks, newHunk(fragment))
			}
		}
		return err
	})
}

func newHunk(fragment *gitdiff.TextFragment) Hunk {
	hunk := Hunk{Line: int(fragment.NewPosition)}
	if fragment.NewLines == 0 {
		hunk.Line++ // git names the line before a pure removal
	}
	for _, line := range fragment.Lines {
		if line.Op == gitdiff.OpAdd {
			hunk.Added = append(hunk.Added, line.Line)
		} else {
			hunk.Removed = append(hunk.Removed, line.Line)
		}
	}
	return hunk
}

// parseRawDiff reads ":oldmode newmode old new status", then one path or, for a rename, two.
func parseRawDiff(output string) ([]Change, error) {
	var changes []Change
	for rest := fields(output); len(rest) > 0; {
		meta := strings.Fields(strings.TrimPrefix(rest[0], ":"))
		paths := 1
		if len(meta) == 5 && meta[4][0] == 'R' {
			paths = 2
		}
		if len(meta) != 5 || len(rest) <= paths {
			return nil, fmt.Errorf("git diff-tree printed %q", rest[0])
		}
		changes = append(changes, Change{
			OldPath: rest[1], Path: rest[paths],
			Old: newEntry(meta[0], meta[2]), New: newEntry(meta[1], meta[3]),
		})
		rest = rest[paths+1:]
	}
	return changes, nil
}

// withoutAttributes makes a call see no .gitattributes, so that neither the user's checkout nor the
// branch can have a text file treated as binary.
func (r *Repo) withoutAttributes(args ...string) call {
	return call{
		args: args, dir: r.store,
		env: []string{
			"GIT_DIR=" + r.store, "GIT_IMPLICIT_WORK_TREE=0",
			"GIT_INDEX_FILE=" + r.store + "/wavegate-no-index", "GIT_ATTR_SOURCE=" + string(r.emptyTree()),
		},
		config: []setting{{"core.bare", "true"}},
	}
}

func (r *Repo) emptyTree() OID {
	if r.format == "sha256" {
		return "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321"
	}
	return "4b825dc642cb6eb9a060e54bf8d69288fbee4904"
}
