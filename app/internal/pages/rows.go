package pages

import (
	"cmp"
	"slices"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// stalledAfter is how long a check may wait for its review before the row counts as stuck.
const stalledAfter = 30 * time.Minute

// endedTTL is how long after its last push an ended row that is in no wave stays listed.
const endedTTL = 14 * 24 * time.Hour

// noWave is the wave id of rows that are in no wave. No real wave's name can start with it.
const noWave = "-"

// waveName is a wave's id in addresses, and its title.
type waveName struct{ id, title string }

func (w waveName) linkIn(r *repo) link {
	return link{cmp.Or(w.title, "Rows in no wave"), r.path("waves", w.id)}
}

// row is a line of a table of rows.
type row struct {
	loop.Row
	Repo        *repo
	Running     *ledger.Running
	head        gitops.OID // of its branch; empty if there is none
	wave        waveName
	publication *ledger.Publication // nil in a clone
	listed      local.Listed        // only in a clone
	mayDecide   bool                // the viewer could be its maintainer
}

func (r *row) Path() string { return r.Repo.path("rows", r.ID) }

func (r *row) waveLink() link { return r.wave.linkIn(r.Repo) }

// Title returns the title of the row's issue, or "".
func (r *row) Title() string { return cmp.Or(r.History.Locked(), &loop.Issue{}).Title }

// HasEnded reports whether its branch or pull request is gone, and it neither landed nor was handed back.
func (r *row) HasEnded() bool { return r.Ended && r.State != loop.Unachievable }

// hasLanded reports whether the row has landed, and its branch hasn't been reviewed at a newer
// commit.
func (r *row) hasLanded() bool {
	landing := r.History.Last(loop.Land)
	return r.State == loop.Landed &&
		(r.Record == nil || r.Record.Head == landing.Head || r.History.Last(loop.Review).Seq < landing.Seq)
}

func (r *row) isLive() bool {
	return !r.hasLanded() && !r.Ended && (r.publication == nil || r.publication.Head != "")
}

// IsQueued reports whether its check is waiting for a review that hasn't begun.
func (r *row) IsQueued() bool {
	return r.Running == nil && r.publication != nil && r.publication.Head != "" && r.publication.Conclusion == ""
}

// Label is the word that the row is shown and filtered by. It is its state, unless there is more to say.
func (r *row) Label() string {
	switch {
	case r.Running != nil:
		return "reviewing"
	case r.IsQueued():
		return "queued"
	case r.HasEnded():
		return "ended"
	case r.Blocked && r.State == loop.InProgress && !r.PolicyChanged:
		return "blocked"
	}
	return string(r.State)
}

// Stuck says why the row needs a person, if it does.
func (r *row) Stuck() string {
	switch pub := r.publication; {
	case !r.isLive() || r.Running != nil:
	case r.IsQueued():
		if time.Since(pub.Since) > stalledAfter {
			return "Its review has been waiting for over half an hour."
		}
	case r.State == loop.Unachievable:
		return "Handed back. " + r.Detail
	case r.PolicyChanged || r.State == loop.Waiting:
		return r.Detail
	case pub != nil && (pub.Conclusion == forge.ActionRequired || pub.Conclusion == forge.Cancelled):
		return pub.Title
	case r.Record != nil && r.Record.Outcome == review.Inconclusive:
		return r.Record.Headline
	case r.State == loop.Validated && len(r.Disclosures) > 0:
		return "It has " + prose.Counted(len(r.Disclosures), "open disclosure") + "."
	case pub == nil && r.State == loop.InProgress && r.CanRerun() && r.awaitsReviewOfDecision():
		return "A decision counts only from its next review."
	}
	return ""
}

// awaitsReviewOfDecision reports whether the last review is older than a decision that could change its outcome.
func (r *row) awaitsReviewOfDecision() bool {
	return r.History.After(loop.Review).Last(review.Attest, review.Defer, review.Waive, loop.Lock).Exists()
}

// CanRerun reports whether the viewer may start a new review of the row. That excludes a plan's
// row, which only its wave's own review can validate.
func (r *row) CanRerun() bool {
	mayWork := r.publication != nil || (r.Record != nil && r.head != "" && !r.History.Last(loop.Enrol).Exists() && !local.IsDetached(r.Branch))
	return r.Repo.Rights.Write && r.isLive() && r.State != loop.Unachievable && r.Running == nil && mayWork
}

// selection picks one row, or the rows of one wave. The zero selection picks the open rows.
type selection struct{ row, wave string }

func (req request) rows(r *repo, wanted selection) (rows []*row, err error) {
	running, err := req.Ledger.Running(req.Context(), r.key)
	if err != nil {
		return nil, err
	}
	if r.served {
		rows, err = req.servedRows(r, wanted)
	} else {
		rows, err = req.cloneRows(r, running, wanted)
	}
	for _, row := range rows {
		if at := slices.IndexFunc(running, func(review ledger.Running) bool { return review.Row == row.ID }); at >= 0 {
			row.Running = &running[at]
		}
		row.mayDecide = req.offersDecisions(row)
	}
	slices.SortFunc(rows, func(a, b *row) int { return loop.CompareIDs(a.ID, b.ID) })
	return rows, err
}

func (req request) servedRows(r *repo, wanted selection) (rows []*row, err error) {
	pubs, err := req.publications(r, wanted)
	for _, pub := range pubs {
		known, err := req.Ledger.ServedRow(req.Context(), r.key, &pub)
		if err != nil {
			return nil, err
		}
		rows = append(rows, &row{Row: known, Repo: r, head: pub.Head, wave: waveName{waveOf(pub), known.Wave}, publication: &pub})
	}
	return rows, err
}

func (req request) publications(r *repo, wanted selection) ([]ledger.Publication, error) {
	switch {
	case wanted.row != "":
		pub, err := req.Ledger.Publication(req.Context(), r.key, wanted.row)
		if pub.Version == 0 {
			return nil, err
		}
		return []ledger.Publication{*pub}, err
	case wanted.wave != "":
		all, err := req.Ledger.Publications(req.Context(), r.key)
		return slices.DeleteFunc(all, func(s ledger.Publication) bool {
			return waveOf(s) != wanted.wave || (wanted.wave == noWave && s.Head == "" && time.Since(s.Since) > endedTTL)
		}), err
	}
	return req.Ledger.LivePublications(req.Context(), r.key, "")
}

func waveOf(s ledger.Publication) string {
	if s.Milestone.Number == 0 {
		return noWave
	}
	return s.Wave()
}

// row returns the row that the request names.
func (req request) row() (*row, error) {
	r, err := req.repo(req.PathValue("repo"))
	if err != nil {
		return nil, err
	}
	rows, err := req.rows(r, selection{row: req.PathValue("row")})
	if len(rows) == 0 {
		return nil, cmp.Or(err, error(errNotFound))
	}
	return rows[0], err
}
