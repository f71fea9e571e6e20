package pages

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// stalledAfter is how long a check may wait for its review before the row counts as stuck.
const stalledAfter = 30 * time.Minute

// endedLife is how long after its last push a row that is in no wave is listed, once it has ended.
const endedLife = 14 * 24 * time.Hour

// noWave names the rows that are in none. No wave's name can start so.
const noWave = "-"

// repo is a repository that is served, or a user's clone.
type repo struct {
	Name   string
	Rights forge.Rights
	slug   string
	key    string // in the ledger; a clone's is its git folder
	served bool
}

func servedRepo(ref forge.RepoRef, rights forge.Rights) *repo {
	return &repo{ref.String(), rights, fmt.Sprint(ref.ID), ledger.KeyOf(ref.ID), true}
}

func (r *repo) path(kind, name string) string {
	return "/repos/" + r.slug + "/" + kind + "/" + url.PathEscape(name)
}

// ReviewPath is the page of a served row's review at a commit.
func ReviewPath(id int64, row string, head gitops.OID) string {
	return servedRepo(forge.RepoRef{ID: id}, forge.Rights{}).path("rows", row) + "?head=" + string(head)
}

func (v visit) clones() (clones []*repo, err error) {
	if v.Clones == nil {
		return nil, nil
	}
	keys, err := v.Ledger.Names(v.Context())
	for _, key := range keys {
		if filepath.IsAbs(key) {
			name := filepath.Base(strings.TrimSuffix(key, "/.git"))
			clones = append(clones, &repo{name, forge.Rights{Read: true, Write: true}, "clone-" + loop.Digest(key)[:12], key, false})
		}
	}
	return clones, err
}

// repos lists those that the viewer may read.
func (v visit) repos() ([]*repo, error) {
	rights, err := v.viewer.listed(v.Context())
	if err != nil {
		return nil, err
	}
	all, clonesErr := v.clones()
	refs, err := v.Ledger.Repos(v.Context())
	for _, ref := range refs {
		if rights(ref.ID).Read {
			all = append(all, servedRepo(ref, rights(ref.ID)))
		}
	}
	slices.SortStableFunc(all, func(a, b *repo) int { return strings.Compare(a.Name, b.Name) })
	return all, cmp.Or(clonesErr, err)
}

// repo returns the one that the request names, if the viewer may read it. For an action, GitHub is asked anew.
func (v visit) repo() (*repo, error) {
	id, notServed := strconv.ParseInt(v.PathValue("repo"), 10, 64)
	if notServed != nil {
		clones, err := v.clones()
		if at := slices.IndexFunc(clones, func(r *repo) bool { return r.slug == v.PathValue("repo") }); at >= 0 {
			return clones[at], nil
		}
		return nil, cmp.Or(err, error(errNotFound))
	}
	ref, err := v.Ledger.Repo(v.Context(), id)
	if ref == nil {
		return nil, cmp.Or(err, error(errNotFound))
	}
	rights, err := v.viewer.rights(v.Context(), *ref, v.Method == http.MethodPost)
	if err != nil || !rights.Read {
		return nil, cmp.Or(err, error(errNotFound))
	}
	return servedRepo(*ref, rights), nil
}

// row is a line of a table of rows.
type row struct {
	loop.Row
	Repo     *repo
	Running  *ledger.Running
	waveID   string
	standing *ledger.Standing // nil in a clone
}

func (r *row) Path() string { return r.Repo.path("rows", r.ID) }

func (r *row) waveLink() link {
	return link{cmp.Or(r.Wave, "Rows in no wave"), r.Repo.path("waves", r.waveID)}
}

// Title is its issue's, if that has one.
func (r *row) Title() string { return cmp.Or(r.History.Locked(), &loop.Issue{}).Title }

// HasEnded reports whether its branch or pull request is gone, and it didn't land.
func (r *row) HasEnded() bool {
	return r.standing != nil && r.standing.Head == "" && r.State != loop.Landed && r.State != loop.Unachievable
}

// hasLanded is false for a branch that has moved on since.
func (r *row) hasLanded() bool {
	landing := r.History.Last(loop.Land)
	return r.State == loop.Landed && (r.Record == nil || r.Record.Head == landing.Head || r.History.Last(loop.Review).Seq < landing.Seq)
}

func (r *row) isLive() bool { return !r.hasLanded() && (r.standing == nil || r.standing.Head != "") }

// IsQueued reports whether its check is waiting for a review that hasn't begun.
func (r *row) IsQueued() bool {
	return r.Running == nil && r.standing != nil && r.standing.Head != "" && r.standing.Conclusion == ""
}

// Stuck says why the row won't move without a person, if it won't.
func (r *row) Stuck() string {
	switch {
	case !r.isLive() || r.Running != nil:
	case r.IsQueued():
		if time.Since(r.standing.Since) > stalledAfter {
			return "Its review has been waiting for over half an hour."
		}
	case r.standing != nil && (r.standing.Conclusion == forge.ActionRequired || r.standing.Conclusion == forge.Cancelled):
		return r.standing.Title
	case r.State == loop.Waiting || r.State == loop.Unachievable:
		return r.Detail
	case r.Record != nil && r.Record.Outcome == review.Inconclusive:
		return r.Record.Headline
	}
	return ""
}

// CanRerun leaves out a plan's row, which only its wave's own review can validate.
func (r *row) CanRerun() bool {
	mayWork := r.standing != nil || (r.Record != nil && !r.History.Last(loop.Enrol).Exists() && !strings.HasPrefix(r.Branch, "detached-"))
	return r.Repo.Rights.Write && r.isLive() && r.State != loop.Unachievable && r.Running == nil && mayWork
}

// selection is one row, or those of one wave. The zero selection is all that are live.
type selection struct{ row, wave string }

// rows reads a selection. Of a clone it may return more.
func (s *site) rows(ctx context.Context, r *repo, wanted selection) (rows []*row, err error) {
	running, err := s.Ledger.Running(ctx, r.key)
	if err != nil {
		return nil, err
	}
	if r.served {
		rows, err = s.servedRows(ctx, r, wanted)
	} else {
		rows, err = s.cloneRows(ctx, r, running, wanted)
	}
	for _, row := range rows {
		if at := slices.IndexFunc(running, func(review ledger.Running) bool { return review.Row == row.ID }); at >= 0 {
			row.Running = &running[at]
		}
	}
	slices.SortFunc(rows, func(a, b *row) int { return loop.CompareIDs(a.ID, b.ID) })
	return rows, err
}

func (s *site) servedRows(ctx context.Context, r *repo, wanted selection) (rows []*row, err error) {
	standings, err := s.standings(ctx, r, wanted)
	for _, standing := range standings {
		known, err := s.Ledger.ServedRow(ctx, r.key, &standing)
		if err != nil {
			return nil, err
		}
		rows = append(rows, &row{Row: known, Repo: r, waveID: waveOf(standing), standing: &standing})
	}
	return rows, err
}

func (s *site) standings(ctx context.Context, r *repo, wanted selection) ([]ledger.Standing, error) {
	switch {
	case wanted.row != "":
		standing, err := s.Ledger.Standing(ctx, r.key, wanted.row)
		if standing.Version == 0 {
			return nil, err
		}
		return []ledger.Standing{*standing}, err
	case wanted.wave != "":
		all, err := s.Ledger.Standings(ctx, r.key)
		return slices.DeleteFunc(all, func(s ledger.Standing) bool {
			return waveOf(s) != wanted.wave || (wanted.wave == noWave && s.Head == "" && time.Since(s.Since) > endedLife)
		}), err
	}
	return s.Ledger.Live(ctx, r.key, "")
}

func waveOf(s ledger.Standing) string {
	if s.Milestone.Number == 0 {
		return noWave
	}
	return s.Wave()
}

// row returns the one that the request names.
func (v visit) row() (*row, error) {
	r, err := v.repo()
	if err != nil {
		return nil, err
	}
	rows, err := v.rows(v.Context(), r, selection{row: v.PathValue("row")})
	if len(rows) == 0 {
		return nil, cmp.Or(err, error(errNotFound))
	}
	return rows[0], err
}
