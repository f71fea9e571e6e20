package consult

import (
	"cmp"
	"fmt"
	"strings"

	"wavegate/internal/prose"
	"wavegate/review/internal/change"
	"wavegate/review/internal/judge"
)

// promptData is what a conversation starts with. A role gets only the fields that it is meant to see.
type promptData struct {
	Issue     string       `json:"issue"`
	Criteria  []string     `json:"criteria,omitempty"`
	Criterion string       `json:"criterion,omitempty"`
	SoFar     string       `json:"evidenceSoFar,omitempty"`
	Items     []item       `json:"items,omitempty"`
	Runs      []judge.Step `json:"runs,omitempty"`
	// Maintainers holds their words, by the names that the judge may cite them under.
	Maintainers  map[string]Precedent `json:"standing,omitempty"`
	Hosts        []string             `json:"hosts,omitempty"`
	WhyCompared  []string             `json:"whyCompared,omitempty"`
	TestCommands []string             `json:"testCommands"`
	TestFiles    []string             `json:"testFiles"`
	Diff         string               `json:"diff,omitempty"`
}

// item is something that the answer must speak of, by its number.
type item struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

func numbered(texts []string) (items []item) {
	for i, text := range texts {
		items = append(items, item{i + 1, text})
	}
	return items
}

// longestPart bounds the issue and the diff in a prompt. The tools reach the rest of the code.
const longestPart = 48 << 10

// prompt returns what every role is shown.
func (s *session) prompt() promptData {
	data := promptData{TestCommands: s.known.Policy.TestCommands, TestFiles: s.known.Policy.TestFiles}
	for _, issue := range s.known.Task.Issues {
		data.Issue += strings.TrimSpace(issue.Title+"\n\n"+issue.Text()) + "\n"
	}
	data.Issue = prose.Clip(cmp.Or(data.Issue, "No issue was given."), longestPart)
	for _, criterion := range s.known.Task.Contract.Criteria {
		data.Criteria = append(data.Criteria, criterion.Text)
	}
	if diff := s.known.Change.Diff; diff != nil {
		data.Diff = patch(diff.Files)
	}
	return data
}

// patch spells out a change, with the head's line numbers. Files are named even where there is no
// room for their lines.
func patch(files []*change.File) string {
	var out strings.Builder
	for n, f := range files {
		if out.Len() > 2*longestPart {
			fmt.Fprintf(&out, "and %d more files\n", len(files)-n)
			break
		}
		state := ""
		if !f.Old.Exists() {
			state = " (new)"
		} else if !f.New.Exists() {
			state = " (deleted)"
		}
		fmt.Fprintf(&out, "=== %s%s\n", strings.Join(f.Paths(), " -> "), state)
		out.WriteString(prose.Clip(changedLines(f), min(max(longestPart-out.Len(), 0), longestPart/3)))
	}
	return out.String()
}

func changedLines(f *change.File) string {
	var lines strings.Builder
	for _, hunk := range f.Hunks {
		for _, line := range hunk.Removed {
			fmt.Fprintf(&lines, "-     %s\n", strings.TrimSuffix(line, "\n"))
		}
		for i, line := range hunk.Added {
			fmt.Fprintf(&lines, "+%-4d %s\n", hunk.Line+i, strings.TrimSuffix(line, "\n"))
		}
	}
	return lines.String()
}
