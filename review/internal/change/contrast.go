package change

import (
	"strings"

	"wavegate/internal/lists"
	"wavegate/internal/redact"
)

// Contrast shortens two forms of a text to the lines in which they differ, each with the line above it.
// The results have no common indentation, and no likely secret. Both are empty if no line differs.
func Contrast(before, after string) (was, now string) {
	if strings.ContainsRune(before+after, 0) {
		return "", ""
	}
	old, current := linesOf(before), linesOf(after)
	removed, added := lists.Without(old, current), lists.Without(current, old)
	if len(removed)+len(added) == 0 {
		return "", ""
	}
	// One that only gained or lost lines is shown where the other differs.
	first := 0
	for first < min(len(old), len(current)) && old[first] == current[first] {
		first++
	}
	return passageOf(old, removed, first), passageOf(current, added, first)
}

// linesOf redacts a text as a whole, since a few lines of a private key wouldn't be recognised.
func linesOf(text string) []string {
	return lists.Filter(strings.Split(redact.Likely(text), "\n"), func(line string) bool { return strings.TrimSpace(line) != "" })
}

// passageOf returns the wanted lines from an index on, each with the line above it. "…" stands for the others.
func passageOf(lines, wanted []string, first int) string {
	const mostLines = 12
	left := map[string]int{}
	for _, line := range wanted {
		left[line]++
	}
	isShown := map[int]bool{first - 1: true}
	for i := first; i < len(lines); i++ {
		if left[lines[i]]--; left[lines[i]] >= 0 {
			isShown[i-1], isShown[i] = true, true
		}
	}
	var shown []int
	margin := excerptWidth
	for i, line := range lines {
		if isShown[i] {
			shown, margin = append(shown, i), min(margin, len(line)-len(strings.TrimLeft(line, " \t")))
		}
	}
	var passage []string
	for n, i := range shown {
		if n == mostLines {
			return strings.Join(append(passage, "…"), "\n")
		} else if n > 0 && shown[n-1] < i-1 {
			passage = append(passage, "…")
		}
		passage = append(passage, displayable(lines[i][margin:]))
	}
	return strings.Join(passage, "\n")
}
