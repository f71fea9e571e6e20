package server

import (
	"context"
	"errors"
	"slices"

	"github.com/riverqueue/river"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// maxBuilds bounds the verify runs that one state of a wave may cost.
const maxBuilds = 40

// wave is the live rows that share a base and a milestone, or that share a base and have none.
type wave struct {
	name, base string
	rows       []ledger.Publication
	blocked    []string // the branches that their reviews keep from landing
}

// workForesight merges and verifies each wave's rows together, to find branches that pass alone and
// fail in combination. It builds each state of a wave once.
func (s *workerSession) workForesight(ctx context.Context, job *river.Job[foresightJob]) error {
	return s.withRepo(ctx, job.JobRow, job.Args.Repo, background, func(ctx context.Context, r *repo) error {
		return runCoalesced(ctx, s, job, func(foresightJob) error {
			// Save the forecasts before the build, which can wait long for a slot, and again with
			// its results.
			for _, step := range []func(context.Context) error{r.saveForecasts, r.buildWaves, r.saveForecasts} {
				if err := step(ctx); err != nil {
					return err
				}
			}
			return nil
		})
	})
}

func (r *repo) buildWaves(ctx context.Context) error {
	waves, err := r.buildableWaves(ctx)
	if err != nil || len(waves) == 0 {
		return err
	}
	if r.Project == nil {
		err = r.fetch(ctx)
	}
	if err != nil || !r.Project.Settings().Foresight {
		return err
	}
	for _, w := range waves {
		// Skip a wave whose branches have moved. It is built when its new verdicts are in.
		if err := r.buildWave(ctx, w); err != nil && !errors.Is(err, errSuperseded) {
			return err
		}
	}
	return nil
}

// liveWaves groups the live rows into waves. It leaves out pull requests and merge groups.
func (r *repo) liveWaves(ctx context.Context) (waves []*wave, err error) {
	live, err := r.Ledger.LivePublications(ctx, r.Key, "")
	for _, s := range live {
		if s.Target.Pull != 0 || s.Target.Group.Head != "" {
			continue
		}
		at := slices.IndexFunc(waves, func(w *wave) bool { return w.name == s.Wave() && w.base == s.Base })
		if at < 0 {
			at, waves = len(waves), append(waves, &wave{name: s.Wave(), base: s.Base})
		}
		waves[at].rows = append(waves[at].rows, s)
	}
	return waves, err
}

// buildableWaves returns the waves in which every row has a verdict, and at least two rows passed
// their own verify commands. It drops the other rows from them.
func (r *repo) buildableWaves(ctx context.Context) ([]*wave, error) {
	waves, err := r.liveWaves(ctx)
	waves = slices.DeleteFunc(waves, func(w *wave) bool {
		return slices.ContainsFunc(w.rows, func(s ledger.Publication) bool { return s.Shown == "" })
	})
	for _, w := range waves {
		w.rows = slices.DeleteFunc(w.rows, func(s ledger.Publication) bool {
			history, historyErr := r.Ledger.History(ctx, r.Key, s.Row)
			step, evidence := history.Gate(loop.Now{Head: s.Head, Inputs: s.Inputs})
			err = errors.Join(err, historyErr)
			return step == loop.ToReview || !evidence.Exists() || evidence.Content == "" ||
				history.HasLanded(s.Target.Branch, s.Head) ||
				slices.Contains(evidence.Review.Blocked, "verify-failed")
		})
	}
	return slices.DeleteFunc(waves, func(w *wave) bool { return len(w.rows) < 2 }), err
}

// buildWave builds one wave, unless its current state has been built. If there are or were breaks,
// it queues a refresh of the advice.
func (r *repo) buildWave(ctx context.Context, w *wave) error {
	request := review.MatrixRequest{Base: w.base, Wave: w.name}
	state := []string{string(r.Origin.Tip(w.base)), r.Project.Settings().Digest}
	for _, s := range w.rows {
		if r.Origin.Tip(s.Target.Branch) != s.Head || state[0] == "" {
			return errSuperseded
		}
		request.Branches = append(request.Branches, s.Target.Branch)
		state = append(state, s.Target.Branch, string(s.Head))
	}
	index, err := r.index(ctx)
	if err != nil {
		return err
	}
	last := index.LastBuild(w.name, w.base)
	known := last.Breaks()
	if last.Content != loop.Digest(state) {
		m, err := r.Matrix(ctx, r.Subject, request, &review.BuildRequest{
			MostRuns: maxBuilds,
			Turn:     func(ctx context.Context) (func(), error) { return r.waitForBuildSlot(ctx, w) },
		})
		if err != nil {
			return err
		}
		built := loop.BuildReceipt(w.name, m)
		built.Content = loop.Digest(state)
		known = append(known, m.Breaks...)
		if err := r.Ledger.Append(ctx, r.Key, "", built); err != nil {
			return err
		}
		r.log.Info("built a wave", "wave", w.name, "rows", len(w.rows), "runs", m.VerifyRuns, "breaks", len(m.Breaks),
			"notes", m.Notes)
	}
	if len(known) == 0 {
		return nil
	}
	return r.queueCoalesced(ctx, adviceJob{Repo: r.ID, Foreseen: true})
}

// waitForBuildSlot takes a review slot once no review is waiting for one. It returns errSuperseded
// if one of the wave's rows has moved in the meantime.
func (r *repo) waitForBuildSlot(ctx context.Context, w *wave) (release func(), err error) {
	r.releaseAPISlot()
	release, err = r.waitFor(ctx, &r.reviewSlots, background)
	if err != nil {
		return nil, err
	}
	for _, was := range w.rows {
		if now, err := r.Ledger.Publication(ctx, r.Key, was.Row); err != nil || now.Head != was.Head {
			release()
			return nil, errors.Join(err, errSuperseded)
		}
	}
	return release, nil
}

// currentBreaks returns the breaks that the last build of a row's wave found, and that still stand.
func (r *repo) currentBreaks(ctx context.Context, s *ledger.Publication) ([]review.Break, error) {
	index, err := r.index(ctx)
	if err != nil {
		return nil, err
	}
	return loop.History{index.LastBuild(s.Wave(), s.Base)}.CurrentBreaks(s.Base, r.Origin.Tip), nil
}
