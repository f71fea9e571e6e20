package gitops

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Pair is two commits to merge.
type Pair struct{ Ours, Theirs OID }

// Trial is a merge that git tried in memory. Unless Err is set, it is either Clean or a conflict.
type Trial struct {
	Clean bool
	Files []string // where it conflicts; a folder, when no one file is at fault
	Err   error
}

// TryMerges merges each pair without touching any ref or work tree, and returns a trial for each.
// Merge attributes come from the commit attributesFrom, so a clone and a bare store agree.
func (r *Repo) TryMerges(ctx context.Context, attributesFrom OID, pairs []Pair) ([]Trial, error) {
	scratch, err := os.MkdirTemp("", "wavegate-merge-")
	if err != nil {
		return nil, fmt.Errorf("make a scratch folder: %w", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if err := r.writeAttributes(ctx, attributesFrom, scratch); err != nil {
		return nil, err
	}

	trials := make([]Trial, 0, len(pairs))
	for len(trials) < len(pairs) {
		var lines strings.Builder
		for _, pair := range pairs[len(trials):] {
			fmt.Fprintf(&lines, "%s %s\n", pair.Ours, pair.Theirs)
		}
		out, err := r.output(ctx, call{
			args: []string{"merge-tree", "--stdin", "--name-only", "-z"}, stdin: lines.String(), dir: scratch,
			env: []string{"GIT_DIR=" + r.store, "GIT_WORK_TREE=" + scratch, "GIT_INDEX_FILE=" + scratch + "/.git-index"},
		})
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		trials = append(trials, parseTrials(fields(out))...)
		// A pair that git can't merge at all ends the batch. It is the first without an answer.
		if len(trials) < len(pairs) {
			if err == nil {
				err = errors.New("git merge-tree gave no answer")
			}
			trials = append(trials, Trial{Err: err})
		}
	}
	return trials, nil
}

// writeAttributes puts a commit's .gitattributes files under dir. Git 2.39 reads them only from a
// work tree.
func (r *Repo) writeAttributes(ctx context.Context, commit OID, dir string) error {
	tree, err := r.Tree(ctx, commit)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return fmt.Errorf("write merge attributes: %w", err)
	}
	defer func() { _ = root.Close() }()
	for name, entry := range tree {
		if path.Base(name) != ".gitattributes" || !entry.IsFile() {
			continue
		}
		content, err := r.Blob(ctx, entry.ID)
		if err != nil {
			return err
		}
		if err := errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, content, 0o600)); err != nil {
			return fmt.Errorf("write merge attributes: %w", err)
		}
	}
	return nil
}

// movedAside matches the suffix that git gives a file which a folder of its name displaces.
var movedAside = regexp.MustCompile(`~[0-9a-f]{40,64}$`)

// parseTrials reads the whole answers in the output of merge-tree --stdin. Each is a status (1 is
// clean, the reverse of the exit code), a tree and, for a conflict, files and messages.
func parseTrials(items []string) []Trial {
	var trials []Trial
	for len(items) >= 3 {
		end := slices.Index(items, "")
		if end < 2 || (items[0] != "0" && items[0] != "1") {
			break
		}
		trial := Trial{Clean: items[0] == "1", Files: slices.Clone(items[2:end])}
		items = items[end+1:]
		if !trial.Clean {
			named, rest, whole := parseConflictMessages(items)
			if !whole {
				break
			}
			if items = rest; len(trial.Files) == 0 {
				trial.Files = named
			}
			for i, file := range trial.Files {
				trial.Files[i] = movedAside.ReplaceAllString(file, "")
			}
			slices.Sort(trial.Files)
			trial.Files = slices.Compact(trial.Files)
		}
		trials = append(trials, trial)
	}
	return trials
}

// parseConflictMessages returns the paths that CONFLICT messages name. A message is a count, that
// many paths, a type and a text.
func parseConflictMessages(items []string) (paths, rest []string, whole bool) {
	for len(items) > 0 {
		if items[0] == "" {
			return paths, items[1:], true
		}
		count, err := strconv.Atoi(items[0])
		if err != nil || count < 0 || count > len(items)-3 {
			break
		}
		if strings.HasPrefix(items[count+1], "CONFLICT") {
			paths = append(paths, items[1:count+1]...)
		}
		items = items[count+3:]
	}
	return nil, nil, false
}
