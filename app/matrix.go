package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/memo"
	"wavegate/gitops"
	"wavegate/review"
)

// anchorRunCache caches the results of commands at an anchor. They expire after an hour, because a
// machine's toolchains can change.
func (a *App) anchorRunCache() memo.DiskCache {
	return memo.DiskCache{Dir: filepath.Join(a.config.Home, "caches", "anchors"), TTL: time.Hour}
}

// mergeCache caches the results of trial merges.
func (a *App) mergeCache() memo.DiskCache {
	return memo.DiskCache{Dir: filepath.Join(a.config.Home, "caches", "merges"), TTL: 7 * 24 * time.Hour}
}

// Matrix predicts how every pair of a clone's branches would merge. If build is not nil, it also
// finds the branches that break together. If only the build fails, it returns the matrix with the
// error.
func (a *App) Matrix(
	ctx context.Context, clone Clone, request review.MatrixRequest, build *review.BuildRequest,
) (m *review.Matrix, err error) {
	rows := review.Request{Siblings: request.Branches, Landed: request.Landed, Base: request.Base, Wave: request.Wave}
	s, err := a.openWave(ctx, clone, &rows)
	if err == nil {
		request.Branches, request.Landed, request.Base = rows.Siblings, rows.Landed, rows.Base
		m, err = a.matrix(ctx, s, request, build)
	}
	if err == nil {
		err = a.applyLedger(ctx, s, request.Wave, m)
	}
	if s.Origin != nil && isInput(err) {
		err = errors.Join(err, s.Origin.Forget(ctx))
	}
	return m, err
}

// applyLedger gives a clone's matrix the breaks of earlier builds under the same policy, or stores those of
// its own. It also puts the blocked rows last.
func (a *App) applyLedger(ctx context.Context, s loop.Subject, wave string, m *review.Matrix) error {
	blocked, err := a.blockedBranches(ctx, s, m)
	if err != nil {
		return err
	}
	m.Block(blocked)
	policy := loop.PolicyOf(s.Project)
	if m.VerifyRuns == 0 {
		builds, err := a.ledger.All(ctx, s.Key, loop.Build)
		builds = slices.DeleteFunc(builds, func(r loop.Receipt) bool { return r.Content != policy })
		m.Recall(builds.CurrentBreaks(m.Base, s.Origin.Tip))
		return err
	} else if a.config.WorkerOf == "" {
		built := loop.BuildReceipt(wave, m)
		built.Content = policy
		return a.ledger.Append(ctx, s.Key, "", built)
	}
	return nil
}

// blockedBranches returns the branches of a matrix whose rows are blocked at their tips.
func (a *App) blockedBranches(ctx context.Context, s loop.Subject, m *review.Matrix) (blocked []string, err error) {
	index, err := a.ledger.Index(ctx, s.Key)
	if err != nil {
		return nil, err
	}
	for _, row := range m.Rows {
		id := index.ReviewedRow(row.Branch)
		if id == "" {
			continue
		}
		history, err := a.ledger.History(ctx, s.Key, id)
		if err != nil {
			return nil, err
		} else if history.Blocks(s.Origin.Tip(row.Branch)) {
			blocked = append(blocked, row.Branch)
		}
	}
	return blocked, nil
}

// openWave opens a clone. If the request names no siblings, it adds the rows of its wave.
func (a *App) openWave(ctx context.Context, clone Clone, rows *review.Request) (s loop.Subject, err error) {
	if err := rows.Check(); err != nil {
		return s, err
	}
	repo, err := a.openRepo(ctx, clone)
	if err != nil {
		return s, err
	}
	if rows.Wave != "" && len(rows.Siblings) == 0 {
		if planned, isPlanned, err := a.localClone(clone, repo).OpenWave(ctx, rows); isPlanned || err != nil {
			return planned, err
		}
	}
	s.Key = repo.Store()
	s.Origin, err = clone.origin(ctx, repo, false)
	if err != nil {
		return s, err
	}
	s.Project, err = review.Open(ctx, s.Origin, clone.Policy)
	if err != nil {
		return s, err
	}
	if rows.Wave != "" && len(rows.Siblings) == 0 {
		reviews, err := a.ledger.All(ctx, s.Key, loop.Review)
		if err != nil {
			return s, err
		}
		bases := map[string]string{} // of each row's last review
		for _, r := range reviews {
			if r.Wave == rows.Wave {
				bases[r.Row] = r.Review.Base
			}
		}
		if len(bases) == 0 {
			return s, &gitops.InputError{
				Problem: fmt.Sprintf("no plan or review knows the wave %q", rows.Wave),
				Mend:    "check its name, or name the branches",
			}
		}
		rows.Base = cmp.Or(rows.Base, shared(slices.Collect(maps.Values(bases))))
	}
	for i, branch := range rows.Siblings {
		rows.Siblings[i] = plainName(s.Origin, branch)
	}
	return s, a.findSiblings(ctx, s, rows)
}

// shared returns the name that all are, or "" if they differ.
func shared(names []string) string {
	if names = slices.Compact(names); len(names) == 1 {
		return names[0]
	}
	return ""
}

// matrix predicts merges through the cache, and optionally builds. Both front ends use it.
func (a *App) matrix(
	ctx context.Context, s loop.Subject, request review.MatrixRequest, build *review.BuildRequest,
) (*review.Matrix, error) {
	key := s.Key + " " + request.Wave + " " + request.Base
	request.Answers = new(gitops.Answers)
	if json.Unmarshal(a.mergeCache().Get(key), request.Answers) != nil {
		request.Answers = new(gitops.Answers)
	}
	m, err := s.Project.Matrix(ctx, request)
	if err != nil {
		return nil, err
	}
	if answers, err := json.Marshal(request.Answers); err == nil && len(request.Answers.Pairs) > 0 {
		a.mergeCache().Put(key, answers)
	}
	if build == nil {
		return m, nil
	}
	swept := *build
	swept.Turn = func(ctx context.Context) (_ func(), err error) {
		release := func() {}
		if build.Turn != nil {
			release, err = build.Turn(ctx)
		}
		return func() {
			_ = a.sweepAfter(ctx, s) // the next sweep retries whatever this one leaves
			release()
		}, err
	}
	return m, s.Project.Build(ctx, a.runnerFor(s), m, swept)
}
