package gitops

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"wavegate/internal/lazy"
)

// merger runs git's merges in a scratch folder that holds nothing but a commit's .gitattributes files.
// Git 2.39 reads those only from a work tree, and this way a clone and a bare store agree.
type merger struct {
	repo    *Repo
	scratch string
}

func (r *Repo) withMerger(attributes map[string]string, use func(merger) error) error {
	scratch, err := os.MkdirTemp("", "wavegate-merge-")
	if err != nil {
		return fmt.Errorf("make a scratch folder: %w", err)
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	root, err := os.OpenRoot(scratch)
	if err != nil {
		return fmt.Errorf("make a scratch folder: %w", err)
	}
	defer func() { _ = root.Close() }()
	write := func(name, content string) error {
		return errors.Join(root.MkdirAll(path.Dir(name), 0o700), root.WriteFile(name, []byte(content), 0o600))
	}
	err = errors.Join(root.Mkdir("work", 0o700), write("objects/info/alternates", r.store+"/objects\n"))
	for name, content := range attributes {
		if filepath.IsLocal(name) {
			err = errors.Join(err, write("work/"+name, content))
		}
	}
	if err != nil {
		return fmt.Errorf("write merge attributes: %w", err)
	}
	return use(merger{r, scratch})
}

// attributes returns the content of each of a commit's .gitattributes files.
func (r *Repo) attributes(ctx context.Context, commit OID) (map[string]string, error) {
	tree, err := r.listFiles(ctx, commit, func(name []byte) bool {
		return bytes.HasSuffix(name, []byte("/.gitattributes")) || string(name) == ".gitattributes"
	})
	maps.DeleteFunc(tree, func(_ string, entry Entry) bool { return !entry.IsFile() })
	var ids []OID
	for _, entry := range tree {
		ids = append(ids, entry.ID)
	}
	blobs, blobsErr := r.Blobs(ctx, ids, 100<<20) // git ignores a larger one
	contents := map[string]string{}
	for name, entry := range tree {
		contents[name] = blobs[entry.ID]
	}
	return contents, cmp.Or(err, blobsErr)
}

func (m merger) call(args ...string) call {
	work := m.scratch + "/work"
	env := []string{"GIT_DIR=" + m.repo.store, "GIT_WORK_TREE=" + work, "GIT_INDEX_FILE=" + m.scratch + "/index"}
	return call{args: args, dir: work, env: env}
}

// pairsPerProcess is the least number of pairs that is worth starting another git for.
const pairsPerProcess = 12

// mergeWithGit merges the pairs of the queries at the indexes in asked, on all cores.
func (g *Graph) mergeWithGit(
	ctx context.Context, queries []pairQuery, asked []int, readAttributes func() (map[string]string, error),
) ([]Trial, error) {
	trials := make([]Trial, len(asked))
	if len(asked) == 0 {
		return trials, ctx.Err()
	}
	attributes, err := readAttributes()
	if err != nil {
		return nil, err
	}
	return trials, g.repo.withMerger(attributes, func(m merger) error {
		var processes sync.WaitGroup
		count := min(runtime.GOMAXPROCS(0), 1+len(asked)/pairsPerProcess)
		for first := range count {
			processes.Go(func() {
				var share []Pair
				for n := first; n < len(asked); n += count {
					share = append(share, queries[asked[n]].Pair)
				}
				for n, trial := range m.try(ctx, share) {
					trials[first+n*count] = trial
				}
			})
		}
		processes.Wait()
		return ctx.Err()
	})
}

// try merges each pair. What git writes goes to the scratch folder, so the repository doesn't grow.
func (m merger) try(ctx context.Context, pairs []Pair) (trials []Trial) {
	for len(trials) < len(pairs) && ctx.Err() == nil {
		var lines strings.Builder
		for _, pair := range pairs[len(trials):] {
			fmt.Fprintf(&lines, "%s %s\n", pair.Ours, pair.Theirs)
		}
		c := m.call("merge-tree", "--stdin", "--name-only", "-z")
		c.stdin, c.env = lines.String(), append(c.env, "GIT_OBJECT_DIRECTORY="+m.scratch+"/objects")
		c.config = []setting{{"core.looseCompression", "0"}, {"core.fsync", "none"}}
		out, err := m.repo.output(ctx, c)
		// A pair that git can't merge at all ends the batch. It is the first without an answer.
		trials = append(trials, parseTrials(fields(out))...)
		if len(trials) < len(pairs) {
			trials = append(trials, Trial{Err: cmp.Or(err, errors.New("git merge-tree gave no answer"))})
		}
	}
	return trials
}

// Merge returns a commit on no branch that merges a pair, with the attributes of another commit. It
// returns the zero OID if they conflict. The same arguments give the same commit.
func (r *Repo) Merge(ctx context.Context, attributesFrom OID, pair Pair) (merged OID, err error) {
	attributes, err := r.attributes(ctx, attributesFrom)
	if err != nil {
		return "", err
	}
	err = r.withMerger(attributes, func(m merger) error {
		out, err := r.output(ctx, m.call("merge-tree", "--write-tree", "--no-messages", string(pair.Ours), string(pair.Theirs)))
		tree, _, _ := strings.Cut(out, "\n")
		if err == nil {
			merged, err = r.commit(ctx, OID(tree), "wavegate trial merge", pair.Ours, pair.Theirs)
		} else if exitedWithOne(err) && tree != "" { // a conflict; for a missing commit it exits with 1 and prints no tree
			return nil
		}
		return err
	})
	return merged, err
}

// Holds reports whether a commit has all of another's changes already, even by a squash or a rebase.
func (r *Repo) Holds(ctx context.Context, commit, other OID) (bool, error) {
	merged, err := r.Merge(ctx, commit, Pair{commit, other})
	if err != nil || merged == "" {
		return false, err
	}
	_, err = r.git(ctx, "diff-tree", "--quiet", "--ignore-submodules=none", string(commit), string(merged))
	if exitedWithOne(err) {
		return false, nil
	}
	return err == nil, err
}

// movedAside matches the suffix that git gives a file which a folder of its name displaces.
var movedAside = lazy.Regexp(`~[0-9a-f]{40,64}$`)

// parseTrials reads the complete answers in the output of merge-tree --stdin. Each is a status (1 is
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
			items = rest
			if len(trial.Files) == 0 {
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
		// After a submodule's conflict, git 2.39 puts its advice in the place of the empty item that ends them.
		if items[0] == "" || strings.HasPrefix(items[0], "Recursive merging with submodules") {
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
