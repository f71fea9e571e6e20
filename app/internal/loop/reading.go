package loop

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/review"
)

// reading relates a record's criteria to those that today's parser reads in the issue that the row
// was then locked to.
type reading struct {
	record       *review.Record
	was, now     []string
	wasAt, nowAt map[string][]int
	sources      [][]int // see align
	targets      [][]int // for each of the record's criteria, those that it has become
}

// readingOf returns nil if the issue is read as it was for the record, or can't be read at all.
func readingOf(record *review.Record, locked Issue) *reading {
	contract, err := locked.Contract()
	was := lists.Map(record.Criteria, func(c review.Criterion) string { return c.Text })
	now := lists.Map(contract.Criteria, func(c review.ContractCriterion) string { return c.Text })
	if err != nil || slices.Equal(was, now) {
		return nil
	}
	r := &reading{record, was, now, positions(was), positions(now), align(locked.Body, was, now), make([][]int, len(was))}
	for j, sources := range r.sources {
		for _, i := range sources {
			r.targets[i] = append(r.targets[i], j)
		}
	}
	return r
}

// isKept reports whether the criteria that have the text are the very ones that had it.
func (r *reading) isKept(text string) bool {
	return slices.EqualFunc(r.nowAt[text], r.wasAt[text], func(j, i int) bool { return slices.Equal(r.sources[j], []int{i}) })
}

// textsFor returns the texts to which something passes that was said of the record's criteria at
// the indices. Decisions name a criterion by its text, so a text qualifies only if the same was said
// of each criterion that has it. Of one that several went into, it must have been said of a part, and
// the other parts must need no more.
func (r *reading) textsFor(indices []int, saidOf, needsNoMore func(i int) bool) (texts []string) {
	for _, i := range indices {
		for _, j := range r.targets[i] {
			texts = append(texts, r.now[j])
		}
	}
	return lists.Filter(lists.Unique(texts), func(text string) bool {
		return !slices.ContainsFunc(r.nowAt[text], func(j int) bool {
			isLeftOpen := func(i int) bool { return !saidOf(i) && !needsNoMore(i) }
			return !slices.ContainsFunc(r.sources[j], saidOf) || slices.ContainsFunc(r.sources[j], isLeftOpen)
		})
	})
}

// keyOf returns the key of a rule's finding about a criterion. If several criteria with that text
// have such a finding, the later ones add "-2" and so on.
func keyOf(rule review.Rule, criterion string) string {
	sum := sha256.Sum256([]byte(criterion))
	return fmt.Sprintf("%s-%x", rule, sum[:3])
}

// criterionNumber finds the number by which a finding's message names its criterion. The key alone
// doesn't tell two criteria with one text apart.
var criterionNumber = lazy.Regexp(`[Cc]riterion (\d+)`)

// criterionOf returns the index of the criterion that a finding of the record is about, or -1.
func (r *reading) criterionOf(f review.Finding) int {
	if m := criterionNumber.FindStringSubmatch(f.Message); m != nil {
		if n, _ := strconv.Atoi(m[1]); n >= 1 && n <= len(r.was) && strings.HasPrefix(f.Key, keyOf(f.Rule, r.was[n-1])) {
			return n - 1
		}
	}
	return -1
}

// noLongerRead stands in a record's Proofs for a criterion that is gone, or that can't be told from
// another. It resembles no criterion, so the line proves none.
const noLongerRead = "-"

// proofs returns what each Proves: line meant, in today's words.
func (r *reading) proofs(were map[string]string) map[string]string {
	proofs := maps.Clone(were)
	for line, meant := range were {
		if r.wasAt[meant] == nil || r.isKept(meant) {
			continue
		}
		proofs[line] = noLongerRead
		isMeant := func(i int) bool { return r.was[i] == meant }
		if texts := r.textsFor(r.wasAt[meant], isMeant, isMeant); len(texts) == 1 {
			proofs[line] = texts[0]
		}
	}
	return proofs
}

// criteria returns today's criteria, each with what the record found of it.
func (r *reading) criteria() []review.Criterion {
	criteria := make([]review.Criterion, len(r.now))
	for j, text := range r.now {
		if len(r.sources[j]) == 1 {
			criteria[j] = r.record.Criteria[r.sources[j][0]]
		}
		criteria[j].Text = text
	}
	return criteria
}

// findings returns the record's findings under today's keys.
func (r *reading) findings() []review.Finding {
	findings := slices.Clone(r.record.Findings)
	for n, f := range findings {
		if i := r.criterionOf(f); i >= 0 && !r.isKept(r.was[i]) && len(r.targets[i]) == 1 {
			findings[n].Key = keyOf(f.Rule, r.now[r.targets[i][0]])
		}
	}
	return findings
}
