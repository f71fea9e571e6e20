package server

import (
	"cmp"
	"context"
	"slices"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// saveForecasts stores each wave's merge matrix for the web pages, which may be served from a
// machine that has no git store.
func (r *repo) saveForecasts(ctx context.Context) error {
	waves, err := r.liveWaves(ctx)
	if err != nil {
		return err
	}
	earlier, err := r.Ledger.Forecasts(ctx, r.Key)
	if err != nil {
		return err
	}
	var forecasts []ledger.Forecast
	for _, w := range waves {
		w.rows = slices.DeleteFunc(w.rows, func(s ledger.Publication) bool {
			history, historyErr := r.Ledger.History(ctx, r.Key, s.Row)
			err = cmp.Or(err, historyErr)
			if history.Blocks(s.Head) {
				w.blocked = append(w.blocked, s.Target.Branch)
			}
			return history.HasLanded(s.Target.Branch, s.Head)
		})
		if err != nil {
			return err
		} else if len(w.rows) < 2 {
			continue
		}
		f, err := r.forecastOf(ctx, w, earlier)
		if err != nil {
			return err
		} else if f.Matrix != nil {
			forecasts = append(forecasts, f)
		}
	}
	if slices.EqualFunc(forecasts, earlier, func(a, b ledger.Forecast) bool { return a.State == b.State }) {
		return nil
	}
	return r.Ledger.SaveForecasts(ctx, r.Key, forecasts)
}

// forecastOf computes a wave's merge matrix, or reuses an earlier one for the same commits. The
// matrix is nil if the wave's base is gone, or the policy is broken.
func (r *repo) forecastOf(ctx context.Context, w *wave, earlier []ledger.Forecast) (f ledger.Forecast, err error) {
	if r.Project == nil {
		err = r.fetch(ctx)
	}
	if err != nil || r.Origin.Tip(w.base) == "" || r.Project.Settings().Err != nil {
		return f, err
	}
	breaks, err := r.currentBreaks(ctx, &w.rows[0])
	if err != nil {
		return f, err
	}
	request := review.MatrixRequest{Base: w.base, Wave: w.name}
	state := []string{w.name, w.base, string(r.Origin.Tip(w.base)), loop.Digest(breaks), loop.Digest(w.blocked)}
	slices.SortFunc(w.rows, func(a, b ledger.Publication) int { return loop.CompareIDs(a.Row, b.Row) })
	for _, s := range w.rows {
		request.Branches = append(request.Branches, s.Target.Branch)
		state = append(state, s.Target.Branch, string(r.Origin.Tip(s.Target.Branch)))
	}
	f = ledger.Forecast{Wave: w.name, State: loop.Digest(state)}
	if at := slices.IndexFunc(earlier, func(was ledger.Forecast) bool { return was.State == f.State }); at >= 0 {
		return earlier[at], nil
	}
	f.Matrix, err = r.Matrix(ctx, r.Subject, request, nil)
	if err == nil {
		f.Matrix.Recall(breaks)
		f.Matrix.Block(w.blocked)
	}
	return f, err
}
