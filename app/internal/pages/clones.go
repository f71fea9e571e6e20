package pages

import (
	"cmp"
	"context"
	"slices"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// placement is the wave and the branch of a clone's row.
type placement struct{ waveID, wave, branch string }

// cloneRows lists a clone's rows from the ledger alone. It doesn't ask git where the branches are
// now.
func (s *site) cloneRows(
	ctx context.Context, r *repo, running []ledger.Running, wanted selection,
) (rows []*row, err error) {
	chain, err := s.Ledger.Chain(ctx, r.key)
	if err = cmp.Or(err, chain.Err()); err != nil {
		return nil, err
	}
	histories := map[string]loop.History{}
	for _, receipt := range chain.Receipts {
		histories[receipt.Row] = append(histories[receipt.Row], receipt)
	}
	for id, place := range placementsOf(histories, running) {
		if wanted.row != "" && wanted.row != id {
			continue
		}
		history := histories[id].Current()
		known, err := s.Ledger.Row(ctx, history, lastKnown(history))
		if err != nil {
			return nil, err
		}
		known.ID = id
		known.Wave = place.wave
		known.Branch = place.branch
		rows = append(rows, &row{Row: known, Repo: r, waveID: cmp.Or(place.waveID, noWave)})
	}
	return rows, nil
}

// placementsOf places a plan's row by the plan's newest version, and any other row by its newest or
// running review.
func placementsOf(histories map[string]loop.History, running []ledger.Running) map[string]placement {
	places, plans := map[string]placement{}, map[string]*loop.LockedPlan{}
	for _, first := range running {
		places[first.Row] = placement{first.Wave, first.Wave, first.Branch}
	}
	for _, lock := range histories[""].Only(loop.LockPlan) {
		plans[lock.Plan.Name] = lock.Plan
	}
	for id, history := range histories {
		if plan := plans[history.Last(loop.Enrol).Subject]; plan != nil {
			for _, wave := range plan.Waves {
				if at := slices.IndexFunc(wave.Rows, func(planned review.PlanRow) bool {
					return planned.ID == id
				}); at >= 0 {
					places[id] = placement{
						plan.Name + "~" + wave.Name, plan.Name + ": " + wave.Name, wave.Rows[at].Branch,
					}
				}
			}
		} else if last := history.Last(loop.Review); last.Exists() {
			places[id] = placement{last.Wave, last.Wave, last.Review.Branch}
		}
	}
	return places
}

// lastKnown estimates a row's current head and inputs. It assumes those of the last review, unless
// a later receipt shows that they changed.
func lastKnown(history loop.History) loop.Now {
	last := history.LastChange()
	if !last.Exists() {
		return loop.Now{}
	}
	changed := history.Last(loop.Lock, loop.Revoke, review.Attest, review.Defer, review.Waive).Seq > last.Seq
	if newest := history.Last(loop.Review); changed || newest.Head != last.Head {
		return loop.Now{Head: newest.Head}
	}
	return loop.Now{Head: last.Head, Inputs: last.Review.Inputs}
}
