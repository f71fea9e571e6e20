package pages

import (
	"cmp"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// reviewPage is the data of the page of one review.
type reviewPage struct {
	Row    *row
	Record *review.Record // nil if the commit has none
	// Headline, Tone and Next make up the banner. Current means that the page shows the row's
	// current state, and not an earlier review.
	Headline, Tone, Next string
	Current, Asked       bool
	Head                 gitops.OID
	Criteria             []criterion
	Findings             []finding
	Timeline             []bar
	Changes              *changes
	Iterations           []iteration

	heldBy string // another row at its commit that hasn't passed
}

// criterion is a criterion with the runs of its probe: without the change, with it, and on a
// mutant.
type criterion struct {
	review.Criterion
	Number                int
	Before, After, Mutant *review.Run
}

type finding struct {
	review.Finding
	Lines []review.DiffLine
	IsNew bool
}

// bar is a run on the timeline. From and Width are percentages of the time that all runs span.
type bar struct {
	review.Run
	Ending      runEnding
	From, Width float64
}

// changes is what differs from the row's previous review.
type changes struct {
	*review.Since
	Path           string
	Head           gitops.OID
	Outcome        review.Outcome
	Criteria       []criterionChange
	Added, Dropped []string // changed files
}

type criterionChange struct {
	Text     string
	From, To review.Status
}

type iteration struct {
	loop.Receipt
	Path  string
	Shown bool
}

func (req request) review(w http.ResponseWriter) error {
	r, err := req.row()
	if err != nil {
		return err
	}
	p := reviewPage{Row: r, Asked: req.URL.Query().Get("asked") == strconv.Itoa(len(r.History.Only(loop.Review)))}
	if err := req.chooseReview(&p); err != nil {
		return err
	}
	if err := req.findBlockingRow(&p); err != nil {
		return err
	}
	if p.Current && p.Record != nil {
		p.Record = r.History.WithResolutions(p.Record)
	}
	p.fillBanner()
	if p.Record != nil {
		p.Criteria = criteriaOf(p.Record)
		p.Findings = findingsOf(p.Record)
		p.Timeline = timelineOf(p.Record)
	}
	reviews := r.History.Only(loop.Review)
	for i, receipt := range slices.Backward(reviews) {
		shown := p.Record != nil && receipt.Review.Iteration == p.Record.Iteration
		p.Iterations = append(p.Iterations, iteration{receipt, r.reviewPath(receipt), shown})
		if shown && i > 0 && p.Record.Since != nil {
			earlier, err := req.Ledger.RecordOf(req.Context(), reviews[i-1])
			if err != nil {
				return err
			}
			p.Changes = changesOf(earlier, p.Record)
			p.Changes.Path = r.reviewPath(reviews[i-1])
		}
	}
	shown := page[reviewPage]{
		Title:   p.Headline + " · " + r.Branch,
		Trail:   []link{{r.Repo.Name, "/"}, r.waveLink()},
		Refresh: 15,
		Body:    p,
	}
	if p.Asked || r.Running != nil || r.IsQueued() {
		shown.Refresh = 1
	}
	return render(req, w, http.StatusOK, "review", shown)
}

func (r *row) reviewPath(receipt loop.Receipt) string {
	return r.Path() + "?review=" + url.QueryEscape(receipt.ID)
}

func criteriaOf(record *review.Record) (all []criterion) {
	runs := slices.Concat(record.ReusedRuns, record.Runs)
	for i, c := range record.Criteria {
		last := func(trees ...review.Tree) *review.Run {
			for _, tree := range trees {
				for _, run := range slices.Backward(runs) {
					// A mutant's run belongs here only if the evidence names it. Other mutants are
					// run for advice.
					if run.Tree == tree && run.Command == c.Probe &&
						(strings.HasSuffix(run.Purpose, "probe") || (c.ChosenBy == "wavegate" && tree != review.MutantTree && tree != review.AnchorTree) ||
							(tree == review.MutantTree && strings.Contains(c.Evidence, run.Purpose))) {
						return &run
					}
				}
			}
			return nil
		}
		all = append(all, criterion{
			c, i + 1, last(review.ControlTree, review.AnchorTree), last(review.HeadTree), last(review.MutantTree),
		})
	}
	return all
}

func findingsOf(record *review.Record) (all []finding) {
	for _, f := range record.Findings {
		all = append(all, finding{
			f, record.Excerpts[f.Key], record.Since != nil && slices.Contains(record.Since.New, f.Key),
		})
	}
	return all
}

func timelineOf(record *review.Record) (bars []bar) {
	from, to := int64(math.MaxInt64), int64(0)
	for _, run := range record.Runs {
		from, to = min(from, run.StartMs), max(to, run.StartMs+run.DurationMs)
	}
	whole := float64(max(to-from, 1)) / 100
	for _, run := range record.Runs {
		end := ending(run)
		if end.Tone == "bad" && (run.Tree == review.ControlTree || run.Tree == review.MutantTree) {
			end.Tone = "idle" // it is meant to fail there
		}
		bars = append(bars, bar{run, end, float64(run.StartMs-from) / whole, max(float64(run.DurationMs)/whole, 0.5)})
	}
	slices.SortStableFunc(bars, func(a, b bar) int { return cmp.Compare(a.StartMs, b.StartMs) })
	return bars
}

func changesOf(earlier, now *review.Record) *changes {
	without := func(files, others []string) []string {
		return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
			_, has := slices.BinarySearch(others, file)
			return has
		})
	}
	c := &changes{
		Since:   now.Since,
		Head:    earlier.Head,
		Outcome: earlier.Outcome,
		Added:   without(now.ChangedFiles, earlier.ChangedFiles),
		Dropped: without(earlier.ChangedFiles, now.ChangedFiles),
	}
	for _, after := range now.Criteria {
		for _, before := range earlier.Criteria {
			if before.Text == after.Text && before.Status != after.Status {
				c.Criteria = append(c.Criteria, criterionChange{after.Text, before.Status, after.Status})
			}
		}
	}
	return c
}
