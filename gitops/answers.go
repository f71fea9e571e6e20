package gitops

import "slices"

// Answers caches the results of earlier merges, for TryMerges to use again. It is plain data, which
// a caller may keep. The zero Answers holds none.
type Answers struct {
	// Scope names the git and the attributes that the answers hold for.
	Scope string `json:"scope"`
	// Conflicts holds, for three versions of a file, its path if they conflict, and nothing if they merge.
	// Those outlast a push that changes other files.
	Conflicts map[string][]string `json:"conflicts"`
	// Pairs holds each pair's two commits, its merge base, and then its conflicting files, as indexes into
	// Names. Spelt out, they would take longer to read than the rest of a matrix takes to make.
	Pairs [][]int  `json:"pairs"`
	Names []string `json:"names"`
}

// mostConflicts bounds the versions of files that are remembered. Past it, they are learnt anew.
const mostConflicts = 10_000

// trials returns the results of the pairs, without any that is damaged.
func (a *Answers) trials() map[Pair]Trial {
	trials := make(map[Pair]Trial, len(a.Pairs))
	isUnknown := func(index int) bool { return index < 0 || index >= len(a.Names) }
	for _, entry := range a.Pairs {
		if len(entry) < 3 || slices.ContainsFunc(entry, isUnknown) {
			continue
		}
		trial := Trial{Clean: len(entry) == 3, Base: OID(a.Names[entry[2]])}
		for _, file := range entry[3:] {
			trial.Files = append(trial.Files, a.Names[file])
		}
		trials[Pair{OID(a.Names[entry[0]]), OID(a.Names[entry[1]])}] = trial
	}
	return trials
}

// newAnswers returns the answers that hold the pairs' trials, except for those that failed.
func newAnswers(scope string, pairs []Pair, trials []Trial, conflicts map[string][]string) Answers {
	a, indexes := Answers{Scope: scope, Conflicts: conflicts}, map[string]int{}
	if len(conflicts) > mostConflicts {
		a.Conflicts = nil
	}
	index := func(name string) int {
		at, known := indexes[name]
		if !known {
			at, indexes[name], a.Names = len(a.Names), len(a.Names), append(a.Names, name)
		}
		return at
	}
	for i, trial := range trials {
		if trial.Err != nil {
			continue
		}
		entry := []int{index(string(pairs[i].Ours)), index(string(pairs[i].Theirs)), index(string(trial.Base))}
		for _, file := range trial.Files {
			entry = append(entry, index(file))
		}
		a.Pairs = append(a.Pairs, entry)
	}
	return a
}
