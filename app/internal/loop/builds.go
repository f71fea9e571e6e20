package loop

import (
	"encoding/json"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/review"
)

// BuildReceipt returns the receipt of a matrix whose rows were built together.
func BuildReceipt(wave string, m *review.Matrix) Receipt {
	found, _ := json.Marshal(m.Breaks) // plain data
	built := NewReceipt(Build, m.Base, string(found))
	built.Head, built.Wave, built.Round = m.BaseTip, wave, m.VerifyRuns
	for _, row := range m.Rows {
		if !m.IsCutShort() { // only a whole search shows that an earlier break is gone
			built.About += string(row.Head) + " "
		}
	}
	return built
}

// Breaks returns the breaks that a Build receipt holds.
func (r Receipt) Breaks() (breaks []review.Break) {
	_ = json.Unmarshal([]byte(r.Words), &breaks) // BuildReceipt wrote it, and the hash vouches for it
	return breaks
}

// CurrentBreaks returns the breaks on a base that a repository's builds found, and that still stand. One lapses
// when a branch of it moves, or a later build has all its commits. A break of one branch also lapses when the base moves.
func (h History) CurrentBreaks(base string, tip func(branch string) gitops.OID) (breaks []review.Break) {
	var later []string // the commits of each later build
	for _, built := range slices.Backward(h) {
		if built.Verb != Build || built.Subject != base {
			continue
		}
		for _, b := range built.Breaks() {
			wasBuiltAgain := slices.ContainsFunc(later, func(commits string) bool {
				return !slices.ContainsFunc(b.Heads, func(head gitops.OID) bool { return !strings.Contains(commits, string(head)) })
			})
			isKnown := slices.ContainsFunc(breaks, func(known review.Break) bool { return slices.Equal(known.Heads, b.Heads) })
			if !wasBuiltAgain && !isKnown && (len(b.Branches) > 1 || built.Head == tip(base)) &&
				slices.EqualFunc(b.Branches, b.Heads, func(branch string, head gitops.OID) bool { return tip(branch) == head }) {
				breaks = append(breaks, b)
			}
		}
		later = append(later, built.About)
	}
	return breaks
}
