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

// endedTTL is how long after its last push an ended row that is in no wave stays listed.
const endedTTL = 14 * 24 * time.Hour

// noWave is the wave id of rows that are in no wave. No real wave's name can start with it.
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

func (req request) clones() (clones []*repo, err error) {
	if req.Clones == nil {
		return nil, nil
	}
	keys, err := req.Ledger.RepoKeys(req.Context())
	for _, key := range keys {
		if filepath.IsAbs(key) {
			name := filepath.Base(strings.TrimSuffix(key, "/.git"))
			clones = append(clones, &repo{
				name, forge.Rights{Read: true, Write: true}, "clone-" + loop.Digest(key)[:12], key, false,
			})
		}
	}
	return clones, err
}

// repos lists the repositories that the viewer may read.
func (req request) repos() ([]*repo, error) {
	rights, err := req.viewer.listed(req.Context())
	if err != nil {
		return nil, err
	}
	all, clonesErr := req.clones()
	refs, err := req.Ledger.Repos(req.Context())
	for _, ref := range refs {
		if rights(ref.ID).Read {
			all = append(all, servedRepo(ref, rights(ref.ID)))
		}
	}
	slices.SortStableFunc(all, func(a, b *repo) int { return strings.Compare(a.Name, b.Name) })
	return all, cmp.Or(clonesErr, err)
}

// repo returns the repository that the request names, if the viewer may read it. For a POST it
// checks the rights with GitHub, and not in the cache.
func (req request) repo() (*repo, error) {
	id, notServed := strconv.ParseInt(req.PathValue("repo"), 10, 64)
	if notServed != nil {
		clones, err := req.clones()
		if at := slices.IndexFunc(clones, func(r *repo) bool { return r.slug == req.PathValue("repo") }); at >= 0 {
			return clones[at], nil
		}
		return nil, cmp.Or(err, error(errNotFound))
	}
	ref, err := req.Ledger.Repo(req.Context(), id)
	if ref == nil {
		return nil, cmp.Or(err, error(errNotFound))
	}
	rights, err := req.viewer.rights(req.Context(), *ref, req.Method == http.MethodPost)
	if err != nil || !rights.Read {
		return nil, cmp.Or(err, error(errNotFound))
	}
	return servedRepo(*ref, rights), nil
}

// row is a line of a table of rows.
type row struct {
	loop.Row
	Repo        *repo
	Running     *ledger.Running
	waveID      string
	publication *ledger.Publication // nil in a clone
}

func (r *row) Path() string { return r.Repo.path("rows", r.ID) }

func (r *row) waveLink() link {
	return link{cmp.Or(r.Wave, "Rows in no wave"), r.Repo.path("waves", r.waveID)}
}

// Title returns the title of the row's issue, or "".
func (r *row) Title() string { return cmp.Or(r.History.Locked(), &loop.Issue{}).Title }

// HasEnded reports whether its branch or pull request is gone, and it didn't land.
func (r *row) HasEnded() bool {
	return r.publication != nil && r.publication.Head == "" && r.State != loop.Landed && r.State != loop.Unachievable
}

// hasLanded reports whether the row has landed, and its branch hasn't been reviewed at a newer
// commit.
func (r *row) hasLanded() bool {
	landing := r.History.Last(loop.Land)
	return r.State == loop.Landed &&
		(r.Record == nil || r.Record.Head == landing.Head || r.History.Last(loop.Review).Seq < landing.Seq)
}

func (r *row) isLive() bool {
	return !r.hasLanded() && (r.publication == nil || r.publication.Head != "")
}

// IsQueued reports whether its check is waiting for a review that hasn't begun.
func (r *row) IsQueued() bool {
	return r.Running == nil && r.publication != nil && r.publication.Head != "" && r.publication.Conclusion == ""
}

// Stuck says why the row won't move without a person, if it won't.
func (r *row) Stuck() string {
	switch {
	case !r.isLive() || r.Running != nil:
	case r.IsQueued():
		if time.Since(r.publication.Since) > stalledAfter {
			return "Its review has been waiting for over half an hour."
		}
	case r.publication != nil &&
		(r.publication.Conclusion == forge.ActionRequired || r.publication.Conclusion == forge.Cancelled):
		return r.publication.Title
	case r.State == loop.Waiting || r.State == loop.Unachievable:
		return r.Detail
	case r.Record != nil && r.Record.Outcome == review.Inconclusive:
		return r.Record.Headline
	}
	return ""
}

// CanRerun reports whether the viewer may start a new review of the row. That excludes a plan's
// row, which only its wave's own review can validate.
func (r *row) CanRerun() bool {
	mayWork := r.publication != nil ||
		(r.Record != nil && !r.History.Last(loop.Enrol).Exists() && !strings.HasPrefix(r.Branch, "detached-"))
	return r.Repo.Rights.Write && r.isLive() && r.State != loop.Unachievable && r.Running == nil && mayWork
}

// selection picks one row, or the rows of one wave. The zero selection picks all live rows.
type selection struct{ row, wave string }

// rows returns the selected rows. For a clone it doesn't filter by wave, so the caller must.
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
	pubs, err := s.publications(ctx, r, wanted)
	for _, pub := range pubs {
		known, err := s.Ledger.ServedRow(ctx, r.key, &pub)
		if err != nil {
			return nil, err
		}
		rows = append(rows, &row{Row: known, Repo: r, waveID: waveOf(pub), publication: &pub})
	}
	return rows, err
}

func (s *site) publications(ctx context.Context, r *repo, wanted selection) ([]ledger.Publication, error) {
	switch {
	case wanted.row != "":
		pub, err := s.Ledger.Publication(ctx, r.key, wanted.row)
		if pub.Version == 0 {
			return nil, err
		}
		return []ledger.Publication{*pub}, err
	case wanted.wave != "":
		all, err := s.Ledger.Publications(ctx, r.key)
		return slices.DeleteFunc(all, func(s ledger.Publication) bool {
			return waveOf(s) != wanted.wave || (wanted.wave == noWave && s.Head == "" && time.Since(s.Since) > endedTTL)
		}), err
	}
	return s.Ledger.LivePublications(ctx, r.key, "")
}

func waveOf(s ledger.Publication) string {
	if s.Milestone.Number == 0 {
		return noWave
	}
	return s.Wave()
}

// row returns the row that the request names.
func (req request) row() (*row, error) {
	r, err := req.repo()
	if err != nil {
		return nil, err
	}
	rows, err := req.rows(req.Context(), r, selection{row: req.PathValue("row")})
	if len(rows) == 0 {
		return nil, cmp.Or(err, error(errNotFound))
	}
	return rows[0], err
}
