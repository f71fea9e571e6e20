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
	Notices              []string
	Blocking, Findings   []finding
	Brief                string // for the row's next worker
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
	Shown                 *review.Witness // nil if it has none
	Choices               []choice
}

type finding struct {
	review.Finding
	Lines   []review.DiffLine
	IsNew   bool
	Place   place
	Choices []choice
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
	if err := cmp.Or(req.findBlockingRow(&p), req.addNotices(&p)); err != nil {
		return err
	}
	r.mayDecide = r.mayDecide && p.Current
	if p.Current && p.Record != nil {
		if p.Brief, err = req.briefOf(r); err != nil {
			return err
		}
		p.Record = r.History.WithResolutions(p.Record)
	}
	p.fillBanner()
	if p.Record != nil {
		p.addCriteria()
		p.addFindings()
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
		Form:    req.formFor(r),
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

// briefOf returns the brief that "wavegate show --format brief" prints.
func (req request) briefOf(r *row) (string, error) {
	if r.listed.Task != nil {
		task, err := r.listed.Task(req.Context())
		return task.Brief(), err
	}
	task, err := req.Ledger.Task(req.Context(), r.Repo.key, r.History, r.Record)
	return task.Brief(), err
}

func (p *reviewPage) addCriteria() {
	for i, c := range p.Record.Criteria {
		shown := criterion{Criterion: c, Number: i + 1, Choices: p.Row.choiceOfCriterion(i+1, c)}
		shown.Before = cmp.Or(runOf(p.Record, c, review.ControlTree), runOf(p.Record, c, review.AnchorTree))
		shown.After, shown.Mutant = runOf(p.Record, c, review.HeadTree), runOf(p.Record, c, review.MutantTree)
		if at := slices.IndexFunc(p.Record.Witnesses, func(w review.Witness) bool { return w.Test == c.Witness }); at >= 0 {
			shown.Shown = &p.Record.Witnesses[at]
		}
		p.Criteria = append(p.Criteria, shown)
	}
}

// runOf returns the last run on a tree that showed something of a criterion, or nil.
func runOf(record *review.Record, c review.Criterion, tree review.Tree) *review.Run {
	var ofSuite *review.Run
	for _, run := range slices.Backward(slices.Concat(record.ReusedRuns, record.Runs)) {
		isProbe, isOwn := run.Command == c.Probe, tree == review.HeadTree || tree == review.ControlTree
		switch {
		case run.Tree != tree:
		// A mutant's run belongs here only if the evidence names it. Other mutants are run for advice.
		case isProbe && (strings.HasSuffix(run.Purpose, "probe") || (c.ChosenBy == "wavegate" && isOwn) ||
			(tree == review.MutantTree && strings.Contains(c.Evidence, run.Purpose))):
			return &run
		// A witness often has no run of its own, but is one of many tests in a verify command.
		case c.Witness != "" && isOwn && run.Tests != nil && (ofSuite == nil || strings.Contains(run.Output, c.Witness)):
			ofSuite = &run
		}
	}
	return ofSuite
}

func (p *reviewPage) addFindings() {
	for _, f := range p.Record.Findings {
		shown := finding{
			Finding: f, Lines: p.Record.Excerpts[f.Key], IsNew: p.Record.Since != nil && slices.Contains(p.Record.Since.New, f.Key),
			Place: p.Place(f.Path, f.Line), Choices: p.Row.choiceOfFinding(f),
		}
		if f.Blocking {
			p.Blocking = append(p.Blocking, shown)
		} else {
			p.Findings = append(p.Findings, shown)
		}
	}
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
