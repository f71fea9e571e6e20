package review

import (
	"context"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/redact"
)

// DiffLine is one line of the head, or one that the change removed.
type DiffLine struct {
	Number int    `json:"number,omitempty"` // at the head; 0 for a removed line
	Added  bool   `json:"added,omitempty"`
	Text   string `json:"text"`
}

const (
	mostExcerpts  = 50
	excerptMargin = 3 // lines, and twice as many removed ones
	excerptWidth  = 240
)

// excerpts returns the diff around each finding that has a line, by its key. With these, a record can be
// shown where its repository isn't. They decide nothing, so a failure only leaves them out.
func (p *Project) excerpts(ctx context.Context, d *diff, findings []Finding) map[string][]DiffLine {
	findings = slices.DeleteFunc(slices.Clone(findings), func(f Finding) bool { return f.Line <= 0 || !d.tree[f.Path].IsFile() })
	findings = findings[:min(len(findings), mostExcerpts)]
	var ids []gitops.OID
	for _, f := range findings {
		ids = append(ids, d.tree[f.Path].ID)
	}
	contents, _ := p.repo.Blobs(ctx, unique(ids), largestSource)
	all := map[string][]DiffLine{}
	for _, f := range findings {
		var hunks []gitops.Hunk
		if at := slices.IndexFunc(d.files, func(changed *file) bool { return changed.Path == f.Path }); at >= 0 {
			hunks = d.files[at].Hunks
		}
		// A key spans lines, so a few of them wouldn't look like one.
		content := contents[d.tree[f.Path].ID]
		if lines := linesAround(content, hunks, f.Line); len(lines) > 0 && !strings.Contains(content, "PRIVATE KEY-----") {
			all[f.Key] = lines
		}
	}
	return all
}

func linesAround(content string, hunks []gitops.Hunk, middle int) (around []DiffLine) {
	lines := slices.Collect(strings.Lines(content))
	add := func(number int, added bool, text string) {
		if text = redact.Likely(strings.TrimRight(text, "\r\n")); len(text) > excerptWidth {
			text = text[:excerptWidth] + "…"
		}
		around = append(around, DiffLine{number, added, strings.ToValidUTF8(text, "\uFFFD")})
	}
	// One past the end is where a removal of the last lines stands.
	for number := max(middle-excerptMargin, 1); number <= min(middle+excerptMargin, len(lines)+1); number++ {
		added := false
		for _, hunk := range hunks {
			if added = added || (hunk.Line <= number && number < hunk.Line+len(hunk.Added)); hunk.Line == number {
				for _, text := range hunk.Removed[:min(len(hunk.Removed), 2*excerptMargin)] {
					add(0, false, text)
				}
			}
		}
		if number <= len(lines) {
			add(number, added, lines[number-1])
		}
	}
	return around
}
