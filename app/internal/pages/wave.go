package pages

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// wave is the data of the page of one wave.
type wave struct {
	loop.Board
	List        filter
	Disclosures []disclosure
	Forecasts   []forecast
	Unforeseen  string // why there is no forecast
}

type disclosure struct {
	Row *row
	review.Finding
	Choices []choice
}

func (req request) wave(w http.ResponseWriter) error {
	r, err := req.repo(req.PathValue("repo"))
	if err != nil {
		return err
	}
	rows, err := req.rows(r, selection{wave: req.PathValue("wave")})
	if len(rows) == 0 {
		return cmp.Or(err, error(errNotFound))
	}
	body := wave{
		Board:      loop.Board{Name: rows[0].waveLink().Text},
		List:       req.filterRows(rows, "all", rows),
		Unforeseen: "It takes two rows that are still open.",
	}
	for _, row := range rows {
		body.Rows = append(body.Rows, row.Row)
		if len(row.Disclosures) > 0 {
			for _, finding := range row.History.Disclosures(row.Record) {
				body.Disclosures = append(body.Disclosures, disclosure{row, finding, row.choiceOfFinding(finding)})
			}
		}
	}
	matrices, err := req.matrices(r, rows)
	if err != nil && r.served {
		return err
	} else if err != nil {
		body.Unforeseen = "The clone couldn't be asked: " + err.Error()
	}
	for _, m := range matrices {
		body.Forecasts = append(body.Forecasts, draw(m, rows))
	}
	shown := page[wave]{Title: body.Name + " · " + r.Name, Trail: []link{{r.Name, "/"}}, Form: req.formFor(rows...), Body: body}
	if r.served { // not for a clone, where each refresh would contact the remote
		shown.Refresh = 10
	}
	return render(req, w, http.StatusOK, "wave", shown)
}

// matrices returns the wave's merge predictions: the server's saved ones, or fresh ones for a
// clone.
func (req request) matrices(r *repo, rows []*row) (all []*review.Matrix, err error) {
	if r.served {
		forecasts, err := req.Ledger.Forecasts(req.Context(), r.key)
		for _, f := range forecasts {
			if f.Wave == rows[0].publication.Wave() {
				all = append(all, f.Matrix)
			}
		}
		return all, err
	}
	var open []local.Listed
	for _, row := range rows {
		if row.isLive() && row.head != "" && !local.IsDetached(row.Branch) {
			open = append(open, row.listed)
		}
	}
	if len(open) < 2 {
		return nil, nil
	}
	ctx, cancel := context.WithTimeout(req.Context(), 30*time.Second)
	defer cancel()
	m, err := req.Clones.Matrix(ctx, r.key, open)
	if err != nil {
		return nil, err
	}
	return []*review.Matrix{m}, nil
}

// forecast is a matrix, laid out as a picture. Its first column is the base.
type forecast struct {
	*review.Matrix
	Width, Height int
	Labels        []label
	Cells         []cell
	Clashes       []review.Pair // those that conflict, with the base too
	Landings      []landing
}

type label struct {
	X, Y int
	Text string
	Kind string // side, upright or turned
}

type cell struct {
	X, Y              int
	Kind, Mark, Title string
}

type landing struct {
	Branch, Path    string
	Rebase, Blocked bool
}

const (
	cellSize, letterWidth, maxLabel = 30, 8, 28
	// maxDrawn limits the rows in the picture. The lists below it include all rows.
	maxDrawn = 80
)

// draw lays a matrix out as a grid of labels and cells.
func draw(m *review.Matrix, rows []*row) forecast {
	f, pairs, names := forecast{Matrix: m}, map[[2]string]review.Pair{}, []string{m.Base}
	all := slices.Clone(m.Pairs)
	for _, r := range m.Rows {
		all = append(all, review.Pair{A: r.Branch, B: m.Base, Status: r.Status, Files: r.Files, Reason: r.Reason})
		names = append(names, r.Branch)
	}
	for _, pair := range all {
		pairs[[2]string{pair.A, pair.B}], pairs[[2]string{pair.B, pair.A}] = pair, pair
		if pair.Status == review.PredictedConflict {
			f.Clashes = append(f.Clashes, pair)
		}
	}
	rowOf := func(branch string) *row {
		if at := slices.IndexFunc(rows, func(r *row) bool { return r.Branch == branch }); at >= 0 {
			return rows[at]
		}
		return nil
	}
	for _, branch := range m.Order {
		f.Landings = append(f.Landings, landing{Branch: branch, Rebase: slices.Contains(m.Rebases, branch), Blocked: slices.Contains(m.Blocked, branch)})
		if r := rowOf(branch); r != nil {
			f.Landings[len(f.Landings)-1].Path = r.Path()
		}
	}

	names = names[:min(len(names), maxDrawn+1)]
	heads, left, top := make([]string, len(names)), 0, 0
	for i, name := range names {
		heads[i] = name
		if rowOf(name) != nil {
			heads[i] = rowOf(name).ID
		}
		left, top = max(left, labelWidth(name)), max(top, labelWidth(heads[i]))
	}
	f.Width, f.Height = left+len(names)*cellSize, top+(len(names)-1)*cellSize
	for x, across := range names {
		head := label{left + x*cellSize + cellSize/2 - 1, top - letterWidth, shorten(heads[x], maxLabel), "turned"}
		if len(head.Text)*letterWidth < cellSize {
			head.Y, head.Kind = head.Y-letterWidth/2, "upright"
		}
		f.Labels = append(f.Labels, head)
		if x > 0 {
			f.Labels = append(f.Labels, label{
				left - letterWidth, top + x*cellSize - cellSize/2 - 1, shorten(across, maxLabel), "side",
			})
		}
		for y, down := range names[1:] {
			c := cellOf(m, pairs[[2]string{down, across}], down, across)
			c.X, c.Y = left+x*cellSize, top+y*cellSize
			f.Cells = append(f.Cells, c)
		}
	}
	return f
}

func labelWidth(text string) int { return (min(len([]rune(text)), maxLabel) + 2) * letterWidth }

func cellOf(m *review.Matrix, pair review.Pair, a, b string) cell {
	both := a + " and " + b
	breaks := slices.ContainsFunc(m.Breaks, func(broken review.Break) bool {
		return slices.Contains(broken.Branches, a) &&
			(slices.Contains(broken.Branches, b) || (b == m.Base && len(broken.Branches) == 1))
	})
	switch {
	case a == b:
		return cell{Kind: "self"}
	case pair.Status == review.PredictedConflict:
		return cell{
			Kind:  "bad",
			Mark:  "✕",
			Title: both + " conflict in " + shorten(strings.Join(pair.Files, ", "), 200),
		}
	case breaks:
		return cell{Kind: "warn", Mark: "!", Title: both + " merge, and then fail"}
	case pair.Status == review.PredictedClean:
		return cell{Kind: "good", Mark: "✓", Title: both + " merge cleanly"}
	}
	return cell{Kind: "idle", Mark: "?", Title: fmt.Sprintf("%s: %s %s", both, pair.Status, pair.Reason)}
}
