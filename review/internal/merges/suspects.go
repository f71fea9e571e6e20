package merges

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/evidence"
)

// This file ranks rows by the names and files that they share with a failure. The ranking only orders a
// search, in which runs decide, so a wrong one costs time and nothing else.

// term is a name or a file that a row's change has. An owned one is a file that the row changes, or a
// declaration that it changes; any other only occurs in its changed lines.
type term struct {
	text  string
	owned bool
}

// footprint is what a row changes.
type footprint struct {
	files []string
	terms map[term]bool
}

// footprintOf reads a row's changes. Contents holds the text of its files, by blob, and may lack any.
func footprintOf(changes []gitops.Change, contents map[gitops.OID]string) footprint {
	f := footprint{terms: map[term]bool{}}
	note := func(owned bool, texts []string) {
		for _, text := range texts {
			f.terms[term{text, owned}] = true
		}
	}
	for _, c := range changes {
		f.files = append(f.files, c.Paths()...)
		for _, file := range c.Paths() {
			note(true, append(spellingsOf(file), spellingsOf(path.Dir(file))...))
		}
		if lang.IsLockfile(c.Path) || lang.IsVendored(c.Path) {
			continue
		}
		lines, declared := strings.SplitAfter(contents[c.New.ID], "\n"), 0
		for _, hunk := range c.Hunks {
			changed := lang.Lines(c.Path, slices.Concat(hunk.Removed, hunk.Added)...)
			note(false, namesIn(changed.Text))
			note(true, changed.Declared())
			// The last declaration before a hunk is most likely the one that it is in.
			end := min(max(hunk.Line, declared), len(lines))
			if before := lang.Lines(c.Path, lines[declared:end]...).Declared(); len(before) > 0 {
				note(true, before[len(before)-1:])
			}
			declared = end
		}
	}
	return f
}

// spellingsOf returns the ways in which output or code may name a file.
func spellingsOf(file string) []string {
	name := path.Base(file)
	stem, _, _ := strings.Cut(name, ".")
	return lists.Filter([]string{file, name, stem}, func(text string) bool { return strings.Trim(text, "./") != "" })
}

var pathLike = lazy.Regexp(`[\pL\d_.-]+(?:/[\pL\d_.-]+)*`)

// namesIn returns the names and the paths in a text. Numbers are left out, since most are those of lines.
func namesIn(text string) []string {
	names := words.In(text)
	for _, spelt := range pathLike.FindAllString(text, -1) {
		names = append(names, spellingsOf(path.Clean(strings.TrimRight(spelt, ".")))...)
	}
	return lists.Filter(names, func(name string) bool { return strings.Trim(name, "0123456789.") != "" })
}

// clues holds how strongly each name points at the cause of a failure.
type clues map[string]float64

// The weights of clues, by where they were found.
const (
	inFailure = 8 // its name, place or message
	inPartner = 3 // the change of a row that is known to be in the break
	inOutput  = 2
	inSource  = 2 // a file that the failure names, such as the test's own
	inCommand = 1
)

func (c clues) add(weight float64, names []string) {
	for _, name := range names {
		c[name] = max(c[name], weight)
	}
}

// cluesOf reads a failed check, without the failures that its run at the base has too.
func cluesOf(c evidence.Check) clues {
	found, run, old := clues{}, c.Head.Last(), c.Anchor.Last().FailureIDs()
	var unrelated []string // output lists the other tests too
	for _, test := range run.PassedTests() {
		unrelated = append(unrelated, test.Name)
	}
	for _, f := range run.Failures {
		if old[f.ID()] {
			unrelated = append(unrelated, f.Name, f.Path)
		} else {
			found.add(inFailure, namesIn(strings.Join([]string{f.Suite, f.Name, f.Path, f.Message}, "\n")))
		}
	}
	// Where no failure can be read, what the base doesn't print stands for it.
	news := lists.Without(strings.Split(run.Output, "\n"), strings.Split(c.Anchor.Last().Output, "\n"))
	weight := float64(inOutput)
	if len(found) == 0 {
		weight = inFailure
	}
	found.add(weight, lists.Without(namesIn(strings.Join(news, "\n")), namesIn(strings.Join(unrelated, "\n"))))
	found.add(inCommand, namesIn(c.Step.Run))
	return found
}

// filesNamed returns a few of the files that the clues name, the best named first.
func (c clues) filesNamed(files []string) []string {
	const most = 8
	weight := func(file string) (sum float64) {
		for _, spelling := range spellingsOf(file) {
			sum += c[spelling]
		}
		return sum
	}
	named := lists.Filter(files, func(file string) bool { return weight(file) > 0 })
	slices.SortFunc(named, func(a, b string) int { return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(a, b)) })
	return named[:min(len(named), most)]
}

// with returns the clues, and those that a row of the break gives about its partner.
func (c clues) with(row footprint) clues {
	more, own := maps.Clone(c), clues{}
	for t := range row.terms {
		own[t.text] = inPartner
	}
	for name, weight := range own {
		more[name] += weight
	}
	return more
}

// rank returns those of the rows that the clues point at, the likeliest first. A term counts the less,
// the more rows have it. Only a row's best terms count, or the largest change would always lead.
func (c clues) rank(rows []int, footprints map[int]footprint) []int {
	const best = 3
	holders, scores := map[term]int{}, map[int]float64{}
	for _, row := range rows {
		for t := range footprints[row].terms {
			holders[t]++
		}
	}
	for _, row := range rows {
		var weights []float64
		for t := range footprints[row].terms {
			weight := c[t.text] / float64(holders[t])
			if t.owned {
				weight *= 2
			}
			if weight > 0 && holders[t] <= max(2, len(rows)/2) {
				weights = append(weights, weight)
			}
		}
		slices.Sort(weights)
		for _, weight := range weights[max(len(weights)-best, 0):] {
			scores[row] += weight
		}
	}
	ranked := lists.Filter(rows, func(row int) bool { return scores[row] > 0 })
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return ranked
}
