package gitops

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
)

// Pair is two commits to merge.
type Pair struct{ Ours, Theirs OID }

// Trial is how git would merge a pair. Unless Err is set, it is either Clean or a conflict.
type Trial struct {
	Clean bool
	Files []string // where it conflicts; a folder, when no one file is at fault
	Base  OID      // the pair's only merge base, or zero if that is unknown
	Err   error
}

// pairQuery is one pair to predict, and how its sides overlap.
type pairQuery struct {
	Pair
	base    OID
	plain   bool // its sides overlap in the clashes and nowhere else
	clashes []clash
}

func (p Pair) key() string { return string(p.Ours) + " " + string(p.Theirs) }

// TryMerges returns for each pair what "git merge-tree" would, without touching any ref or work tree.
// Git merges only the pairs whose changes overlap, and the same versions of a file only once. answers
// may be nil; otherwise it is used as a cache, and replaced with the results for these pairs.
func (g *Graph) TryMerges(ctx context.Context, pairs []Pair, answers *Answers) ([]Trial, error) {
	local, _ := os.ReadFile(filepath.Join(g.repo.store, "info", "attributes")) // git always reads it
	scope, earlier := fmt.Sprintf("2 %s %s %x", g.repo.version, g.base, sha256.Sum256(local)), &Answers{}
	if answers != nil && answers.Scope == scope {
		earlier = answers
	}
	remembered, known := earlier.trials(), map[string][]string{}
	maps.Copy(known, earlier.Conflicts)
	fresh := slices.DeleteFunc(slices.Clone(pairs), func(pair Pair) bool { _, is := remembered[pair]; return is })
	predicted, err := g.predict(ctx, fresh, known)
	if err != nil {
		return nil, err
	}
	trials := make([]Trial, len(pairs))
	for i, pair := range pairs {
		var isRemembered bool
		if trials[i], isRemembered = remembered[pair]; !isRemembered {
			trials[i], predicted = predicted[0], predicted[1:]
		}
	}
	if answers != nil {
		for _, pair := range fresh {
			delete(known, pair.key())
		}
		*answers = newAnswers(scope, pairs, trials, known)
	}
	return trials, nil
}

// predict returns the trials of the pairs. It takes what it can from known, and adds what git says.
func (g *Graph) predict(ctx context.Context, pairs []Pair, known map[string][]string) ([]Trial, error) {
	if len(pairs) == 0 {
		return nil, ctx.Err()
	}
	// With nothing known, git will most likely be asked, so what it needs is read during the survey.
	reading, stopReading := context.WithCancel(ctx)
	attributes := sync.OnceValues(func() (map[string]string, error) { return g.repo.attributes(reading, g.base) })
	var early sync.WaitGroup
	defer early.Wait()
	defer stopReading()
	if len(known) == 0 {
		early.Go(func() { _, _ = attributes() })
	}
	queries := g.survey(ctx, pairs, known)
	trials := make([]Trial, len(pairs))
	// One pair's merge answers for all that have the same clashes. If it fails, those take another round.
	for open := indexes(len(pairs)); len(open) > 0; {
		var asked []int
		claimed := map[string]bool{}
		open = slices.DeleteFunc(open, func(i int) bool {
			lacking := queries[i].answer(&trials[i], known)
			if slices.ContainsFunc(lacking, func(key string) bool { return !claimed[key] }) {
				asked = append(asked, i)
				for _, key := range lacking {
					claimed[key] = true
				}
			}
			return len(lacking) == 0
		})
		replies, err := g.mergeWithGit(ctx, queries, asked, attributes)
		if err != nil {
			return nil, err
		}
		for n, i := range asked {
			trials[i] = replies[n]
			if replies[n].Err == nil {
				queries[i].noteReply(replies[n], known)
			}
		}
		open = slices.DeleteFunc(open, func(i int) bool { return trials[i].Err != nil })
	}
	return trials, nil
}

func indexes(n int) []int {
	all := make([]int, n)
	for i := range all {
		all[i] = i
	}
	return all
}

// fewPairs is the number of pairs from which a survey is always worth its cost.
const fewPairs = 64

// survey compares trees to find where each pair's changes overlap. A pair that it can't work out isn't
// plain, and so is merged by git.
func (g *Graph) survey(ctx context.Context, pairs []Pair, known map[string][]string) []pairQuery {
	queries, members := make([]pairQuery, len(pairs)), map[OID]bool{}
	var commits []OID
	for i, pair := range pairs {
		queries[i].Pair = pair
		for _, commit := range []OID{pair.Ours, pair.Theirs} {
			if !members[commit] {
				members[commit], commits = true, append(commits, commit)
			}
		}
	}
	// One branch against a few from many anchors: finding the merge bases costs more than it would save,
	// unless their files' versions are known from before its last push.
	if len(known) == 0 && len(pairs) < min(len(commits), fewPairs) && len(g.own.boundary) > 1 {
		return queries
	}
	_ = g.repo.withObjects(ctx, func(objects *objects) (err error) {
		history := g.ancestryOf(ctx, commits)
		o := &overlaps{
			objects: objects, idSize: len(g.base) / 2,
			trees: map[string][]byte{}, changes: map[[2]string]map[string][2]treeEntry{},
		}
		rawTrees := map[OID]string{} // a commit is in many pairs
		tree := func(commit OID) string {
			if rawTrees[commit] == "" {
				id, _ := hex.DecodeString(string(history.trees[commit]))
				rawTrees[commit] = string(id)
			}
			return rawTrees[commit]
		}
		for i := 0; i < len(queries) && err == nil; i++ {
			q := &queries[i]
			q.base = history.mergeBase(q.Pair)
			if q.base != "" && tree(q.base) != "" {
				q.clashes, q.plain, err = o.of("", tree(q.base), tree(q.Ours), tree(q.Theirs))
			}
		}
		return err
	})
	return queries
}

// answer fills in the trial from what is known, or returns the keys that it lacks.
func (q pairQuery) answer(trial *Trial, known map[string][]string) (lacking []string) {
	keys := []string{}
	if _, whole := known[q.key()]; whole || !q.plain {
		keys = append(keys, q.key())
	} else {
		for _, c := range q.clashes {
			keys = append(keys, c.key())
		}
	}
	*trial = Trial{Base: q.base}
	for _, key := range keys {
		if files, isKnown := known[key]; isKnown {
			trial.Files = append(trial.Files, files...)
		} else {
			lacking = append(lacking, key)
		}
	}
	slices.Sort(trial.Files)
	trial.Clean = len(lacking)+len(trial.Files) == 0
	return lacking
}

// noteReply adds git's result to known: file by file if only clashes conflict, and otherwise for the
// whole pair.
func (q pairQuery) noteReply(reply Trial, known map[string][]string) {
	isClash := func(path string) bool {
		return slices.ContainsFunc(q.clashes, func(c clash) bool { return c.path == path })
	}
	if !reply.Clean && len(reply.Files) == 0 {
		reply.Files = []string{"."}
	}
	if !q.plain || slices.ContainsFunc(reply.Files, func(path string) bool { return !isClash(path) }) {
		known[q.key()] = reply.Files
		return
	}
	for _, c := range q.clashes {
		known[c.key()] = nil
		if slices.Contains(reply.Files, c.path) {
			known[c.key()] = []string{c.path}
		}
	}
}
