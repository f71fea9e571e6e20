package gitops

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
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
	Base  OID      // the pair's merge base, if it plainly has just one and that was looked for
	Err   error
}

// Answers holds what git said of earlier merges, for TryMerges to use again. It is plain data, which
// a caller may keep. The zero Answers holds none.
type Answers struct {
	// Scope names the git and the attributes that the answers hold for.
	Scope string `json:"scope"`
	// Conflicts holds the conflicting files of each pair whose changes meet. None is clean.
	Conflicts map[string][]string `json:"conflicts"`
}

// question is one pair, and what must be known to answer it.
type question struct {
	Pair
	base    OID
	plain   bool // the clashes are all that its sides have in common
	clashes []clash
}

func (q question) key() string { return string(q.Ours) + " " + string(q.Theirs) }

// TryMerges returns for each pair what "git merge-tree" would, without touching any ref or work tree.
// Git is asked only of pairs whose changes meet, and only once of the same versions of a file. Answers may
// be nil; otherwise it is read, and left with what these pairs needed.
func (g *Graph) TryMerges(ctx context.Context, pairs []Pair, answers *Answers) ([]Trial, error) {
	local, _ := os.ReadFile(filepath.Join(g.repo.store, "info", "attributes")) // git can't be kept from reading it
	scope, known := fmt.Sprintf("1 %s %s %x", g.repo.version, g.base, sha256.Sum256(local)), map[string][]string{}
	if answers != nil && answers.Scope == scope && answers.Conflicts != nil {
		known = answers.Conflicts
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
	questions := g.survey(ctx, pairs, known)
	trials := make([]Trial, len(pairs))
	// A pair that is tried for others' sake may fail, and then they need a second round.
	for open := indexes(len(pairs)); len(open) > 0; {
		var asked []int
		claimed := map[string]bool{}
		open = slices.DeleteFunc(open, func(i int) bool {
			lacking := questions[i].answer(&trials[i], known)
			if slices.ContainsFunc(lacking, func(key string) bool { return !claimed[key] }) {
				asked = append(asked, i)
				for _, key := range lacking {
					claimed[key] = true
				}
			}
			return len(lacking) == 0
		})
		replies, err := g.askGit(ctx, questions, asked, attributes)
		if err != nil {
			return nil, err
		}
		for n, i := range asked {
			if trials[i] = replies[n]; replies[n].Err == nil {
				questions[i].learn(replies[n], known)
			}
		}
		open = slices.DeleteFunc(open, func(i int) bool { return trials[i].Err != nil })
	}
	if answers != nil {
		*answers = Answers{scope, map[string][]string{}}
		for i, q := range questions {
			if trials[i].Err == nil && (!q.plain || len(q.clashes) > 0) {
				answers.Conflicts[q.key()] = trials[i].Files
			}
		}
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

const fewPairs = 64

// survey finds where each pair's changes meet, unless its answer is known. Whatever it can't work out is
// left to git.
func (g *Graph) survey(ctx context.Context, pairs []Pair, known map[string][]string) []question {
	questions, members := make([]question, len(pairs)), map[OID]bool{}
	var commits []OID
	for i, pair := range pairs {
		for _, commit := range []OID{pair.Ours, pair.Theirs} {
			if questions[i].Pair = pair; !members[commit] {
				members[commit], commits = true, append(commits, commit)
			}
		}
	}
	// One branch against a few from many anchors: finding the merge bases costs more than it would save.
	if len(pairs) < min(len(commits), fewPairs) && len(g.own.frontier) > 1 {
		return questions
	}
	_ = g.repo.withObjects(ctx, func(objects *objects) (err error) {
		history := g.ancestryOf(ctx, commits)
		o := &overlaps{objects: objects, idSize: len(g.base) / 2, trees: map[string][]byte{}, changes: map[[2]string]map[string][2]treeEntry{}}
		rawTrees := map[OID]string{} // a commit is in many pairs
		tree := func(commit OID) string {
			if rawTrees[commit] == "" {
				id, _ := hex.DecodeString(string(history.trees[commit]))
				rawTrees[commit] = string(id)
			}
			return rawTrees[commit]
		}
		for i := 0; i < len(questions) && err == nil; i++ {
			q := &questions[i]
			_, answered := known[q.key()]
			if q.base = history.mergeBase(q.Pair); !answered && q.base != "" && tree(q.base) != "" {
				q.clashes, q.plain, err = o.of("", tree(q.base), tree(q.Ours), tree(q.Theirs))
			}
		}
		return err
	})
	return questions
}

// answer fills in the trial from what is known, or returns the keys that it lacks.
func (q question) answer(trial *Trial, known map[string][]string) (lacking []string) {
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

// learn notes git's reply: file by file if it speaks only of the clashes, and otherwise for the pair.
func (q question) learn(reply Trial, known map[string][]string) {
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
		if known[c.key()] = nil; slices.Contains(reply.Files, c.path) {
			known[c.key()] = []string{c.path}
		}
	}
}
