package pages

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/internal/lists"
)

const reposPerPage = 50

// overview is the data of the front page.
type overview struct {
	Repos         []repoSummary
	List          filter
	Queue         []*row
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
	Lines []*row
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
	var all []*row
	for _, r := range repos {
		rows, summary, err := req.summarize(r)
		if err != nil {
			return err
		}
		all, o.Repos, o.Served = append(all, rows...), append(o.Repos, summary), o.Served || r.served
	}
	o.List = req.filterRows(all, "needs you", lists.Filter(all, func(r *row) bool { return r.Stuck() != "" }))
	o.Queue = lists.Filter(all, func(r *row) bool { return r.Stuck() == "" && (r.Running != nil || r.IsQueued()) })
	if o.Served {
		var workersErr error
		o.Workers, workersErr = req.Ledger.Workers(req.Context())
		o.Jobs, err = req.Ledger.Pending(req.Context())
		if cmp.Or(workersErr, err) != nil {
			return cmp.Or(workersErr, err)
		}
	}
	return render(req, w, http.StatusOK, "overview", page[overview]{Title: "Overview", Refresh: 5, Form: req.formFor(o.List.Rows...), Body: o})
}

// summarize returns a repository's open rows, and its waves.
func (req request) summarize(r *repo) (rows []*row, summary repoSummary, err error) {
	summary.Name = r.Name
	rows, err = req.rows(r, selection{})
	if _, summary.Broken = errors.AsType[*ledger.BrokenError](err); summary.Broken {
		return nil, summary, nil
	}
	entry := func(wave link) *waveSummary {
		at := slices.IndexFunc(summary.Waves, func(known waveSummary) bool { return known.link == wave })
		if at < 0 {
			at, summary.Waves = len(summary.Waves), append(summary.Waves, waveSummary{link: wave})
		}
		return &summary.Waves[at]
	}
	rows = slices.DeleteFunc(rows, func(r *row) bool { return r.Ended })
	for _, row := range rows {
		wave := entry(row.waveLink())
		wave.Rows, wave.Lines = append(wave.Rows, row.Row), append(wave.Lines, row)
	}
	if !r.served && err == nil {
		var recent []waveName
		recent, err = req.recentWaves(r)
		for _, wave := range recent {
			entry(wave.linkIn(r))
		}
	}
	return rows, summary, err
}
