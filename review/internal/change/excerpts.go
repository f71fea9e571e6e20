package change

import (
	"context"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/internal/redact"
	"wavegate/review/internal/record"
)

const (
	mostExcerpts  = 50
	excerptMargin = 3 // lines, and twice as many removed ones
	excerptWidth  = 240
)

// Excerpts returns the diff around each finding that has a line, by its key. With these, a record can
// be shown where its repository isn't. They decide nothing, so a failure only leaves them out.
func (d *Diff) Excerpts(ctx context.Context, repo *gitops.Repo, findings []record.Finding) map[string][]record.DiffLine {
	findings = lists.Filter(findings, func(f record.Finding) bool { return f.Line > 0 && d.Tree[f.Path].IsFile() })
	findings = findings[:min(len(findings), mostExcerpts)]
	blobOf := func(f record.Finding) gitops.OID { return d.Tree[f.Path].ID }
	contents, _ := repo.Blobs(ctx, lists.Unique(lists.Map(findings, blobOf)), LargestSource)

	all := map[string][]record.DiffLine{}
	for _, f := range findings {
		var hunks []gitops.Hunk
		if at := slices.IndexFunc(d.Files, func(changed *File) bool { return changed.Path == f.Path }); at >= 0 {
			hunks = d.Files[at].Hunks
		}
		content := contents[blobOf(f)]
		// A few lines of a private key wouldn't be recognised and redacted, so its file is left out.
		if lines := linesAround(content, hunks, f.Line); len(lines) > 0 && !strings.Contains(content, "PRIVATE KEY-----") {
			all[f.Key] = lines
		}
	}
	return all
}

func linesAround(content string, hunks []gitops.Hunk, middle int) (around []record.DiffLine) {
	lines := slices.Collect(strings.Lines(content))
	// One past the end is where a removal of the last lines stands.
	for number := max(middle-excerptMargin, 1); number <= min(middle+excerptMargin, len(lines)+1); number++ {
		added := false
		for _, hunk := range hunks {
			added = added || (hunk.Line <= number && number < hunk.Line+len(hunk.Added))
			if hunk.Line != number {
				continue
			}
			for _, text := range hunk.Removed[:min(len(hunk.Removed), 2*excerptMargin)] {
				around = append(around, record.DiffLine{Text: displayable(text)})
			}
		}
		if number <= len(lines) {
			around = append(around, record.DiffLine{Number: number, Added: added, Text: displayable(lines[number-1])})
		}
	}
	return around
}

func displayable(line string) string {
	line = redact.Likely(strings.TrimRight(line, "\r\n"))
	if len(line) > excerptWidth {
		line = line[:excerptWidth] + "…"
	}
	return strings.ToValidUTF8(line, "\uFFFD")
}
