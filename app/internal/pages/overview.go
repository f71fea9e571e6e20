package pages

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
)

const reposPerPage = 50

// overview is the data of the front page.
type overview struct {
	Repos         []repoSummary
	Queue, Stuck  []*row
	Served        bool
	Workers, Jobs int64
	Earlier, More int // the numbers of other pages, or 0
}

type repoSummary struct {
	Name   string
	Broken bool
	Waves  []waveSummary
}

type waveSummary struct {
	link
	loop.Board
}

func (req request) overview(w http.ResponseWriter) error {
	repos, err := req.repos()
	if err != nil {
		return err
	}
	number, _ := strconv.Atoi(req.URL.Query().Get("page"))
	number = min(max(number, 1), len(repos)/reposPerPage+1)
	o := overview{Earlier: number - 1}
	repos = repos[(number-1)*reposPerPage:]
	if len(repos) > reposPerPage {
		repos, o.More = repos[:reposPerPage], number+1
	}
	for _, r := range repos {
		rows, err := req.rows(req.Context(), r, selection{})
		_, broken := errors.AsType[*ledger.BrokenError](err)
		if err != nil && !broken {
			return err
		}
		o.Served = o.Served || r.served
		o.add(repoSummary{Name: r.Name, Broken: broken}, rows)
	}
	if o.Served {
		var workersErr error
		o.Workers, workersErr = req.Ledger.Workers(req.Context())
		o.Jobs, err = req.Ledger.Pending(req.Context())
		if cmp.Or(workersErr, err) != nil {
			return cmp.Or(workersErr, err)
		}
	}
	return render(req, w, http.StatusOK, "overview", page[overview]{Title: "Overview", Refresh: 5, Body: o})
}

func (o *overview) add(summary repoSummary, rows []*row) {
	for _, r := range rows {
		at := slices.IndexFunc(summary.Waves, func(wave waveSummary) bool { return wave.Path == r.waveLink().Path })
		if at < 0 {
			at = len(summary.Waves)
			summary.Waves = append(summary.Waves, waveSummary{link: r.waveLink()})
		}
		summary.Waves[at].Rows = append(summary.Waves[at].Rows, r.Row)
		if r.Stuck() != "" {
			o.Stuck = append(o.Stuck, r)
		} else if r.Running != nil || r.IsQueued() {
			o.Queue = append(o.Queue, r)
		}
	}
	o.Repos = append(o.Repos, summary)
}

// rerun handles the button that starts a fresh review of a row.
func (req request) rerun(w http.ResponseWriter) error {
	r, err := req.row()
	switch {
	case err != nil:
	case !r.Repo.Rights.Write:
		err = &problem{
			status: http.StatusForbidden,
			Title:  "Nothing was done",
			Text:   "Starting a review takes write access to the repository.",
		}
	case r.Running != nil: // a second click
	case !r.CanRerun():
		err = &problem{
			status: http.StatusConflict,
			Title:  "Nothing was done",
			Text:   "This row has ended, was handed back, or is a plan's.",
		}
	case r.publication != nil:
		err = req.Rerun(req.Context(), r.publication.Target, cmp.Or(req.viewer.Login, "the operator"))
	default:
		err = req.Clones.Rerun(r.Repo.key, r.Record)
	}
	if fault, ok := errors.AsType[*gitops.InputError](err); ok {
		return &problem{
			status: http.StatusConflict,
			Title:  "Nothing was done",
			Text:   fault.Problem + "; " + fault.Mend + ".",
		}
	} else if err == nil {
		req.redirect(w, req.Request, fmt.Sprint(r.Path(), "?asked=", len(r.History.Only(loop.Review))))
	}
	return err
}
