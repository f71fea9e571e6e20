package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/internal/prose"
)

// Target is what a review is about: a branch, a pull request (with its branch, unless that is in a
// fork), or a merge group. Its JSON is stored and digested, so its fields can't be renamed.
type Target struct {
	Repo   int64
	Branch string `json:",omitempty"`
	Pull   int    `json:",omitempty"`
	Group  Group  `json:",omitzero"`
}

// Group is a merge group of GitHub's merge queue.
type Group struct {
	Head, BaseCommit gitops.OID
	Base             string
}

// Decision is a ruling that somebody made on a row's page. It is stored in jobs, so its fields can't be renamed.
type Decision struct {
	Ruling  loop.Ruling
	Target  Target // of a served row
	Row, By string
	Seen    string // as loop.History.Seen returned it for the page
}

// Publication is what GitHub shows, or is about to show, for one row or pull request. It is saved
// before and after each write to GitHub, so that a retried job repeats no write.
//
// It is stored as JSON in the table "standings", so its fields can't be renamed.
type Publication struct {
	Version   int64 // how often it has been saved
	Row       string
	Target    Target
	Head      gitops.OID // empty once it is no longer live: its branch or pull request is gone
	State     string     // a digest of everything that the conclusion depends on
	Inputs    string     // a digest of everything that the verdict depends on
	Since     time.Time  // when the head was first seen
	Base      string
	Issues    []int
	Milestone forge.Milestone
	// Task is the id of the row's task, and TaskTerms a digest of its file, if it has one.
	Task, TaskTerms string `json:",omitempty"`
	// Policy is the one that the conclusion was reached under, and NewerPolicy the default branch's, if that
	// has changed since. Maintainers are those of the newest.
	Policy, NewerPolicy string   `json:",omitempty"`
	Maintainers         []string `json:",omitempty"`

	CheckName  string
	ExternalID string
	CheckID    int64
	Concluding bool   // the request that completes the check may have been sent
	Shown      string // a digest of what the completed check shows

	Conclusion forge.Conclusion // of this row alone; empty while it is under review
	Title      string
	Remark     string // Markdown to show in addition to the record
	Cause      string `json:",omitempty"` // why nothing was reviewed, as plain text
	Buttons    []forge.Action
	Record     string // the record's digest

	Pull          int
	CommentID     int64
	CommentDigest string
	Notice        string // Markdown to show only in the issue's comment
	Labelled      bool   // wavegate may have put the replan label on the issue
}

// Wave returns the name of the row's wave, from its milestone. All rows without one share a name.
func (s Publication) Wave() string { return fmt.Sprint("milestone-", s.Milestone.Number) }

// Now returns the state of the row's branch and inputs, as the server last saw it.
func (s Publication) Now() loop.Now {
	now := loop.Now{Head: s.Head, Inputs: s.Inputs, Policy: cmp.Or(s.NewerPolicy, s.Policy), Gone: s.Head == "" && s.Version > 0}
	if s.Record == "" && s.Head != "" && s.Conclusion != "" { // something kept it from being reviewed
		now.Obstacle = prose.Ended(s.Title)
	}
	return now
}

// KeyOf returns the ledger's key for the GitHub repository with the id.
func KeyOf(id int64) string { return fmt.Sprint("github:", id) }

// Publications returns all of a repository's publications, including those that are no longer live.
func (l *Ledger) Publications(ctx context.Context, repo string) ([]Publication, error) {
	return decode[Publication](l.queryStrings(ctx, `SELECT standing FROM standings WHERE repo = $1`, repo))
}

// ServedRow returns a row as the server last saw it.
func (l *Ledger) ServedRow(ctx context.Context, repo string, pub *Publication) (loop.Row, error) {
	history, err := l.HistoryUnder(ctx, repo, pub.Row, pub.Task)
	if err != nil {
		return loop.Row{}, err
	}
	row, err := l.Row(ctx, history, pub.Now())
	row.ID = pub.Row
	row.Branch = pub.Target.Branch
	row.Wave = pub.Milestone.Title
	return row, err
}

// Publication returns a row's publication. For a new row, only its Row is set.
func (l *Ledger) Publication(ctx context.Context, repo, row string) (*Publication, error) {
	pub, err := decodeFirst[Publication](l.queryStrings(ctx,
		`SELECT standing FROM standings WHERE repo = $1 AND row_id = $2`, repo, row))
	if pub == nil {
		pub = &Publication{Row: row}
	}
	return pub, err
}

// LivePublications returns a repository's live publications at head, or all of them if head is
// empty.
func (l *Ledger) LivePublications(ctx context.Context, repo string, head gitops.OID) ([]Publication, error) {
	condition := `head = $2`
	if head == "" {
		condition = `head > $2`
	}
	return decode[Publication](l.queryStrings(ctx,
		`SELECT standing FROM standings WHERE repo = $1 AND `+condition+` ORDER BY row_id`, repo, string(head)))
}

// ErrStale means that another job has saved a publication since it was read. That happens when a
// row moves to another branch.
var ErrStale = errors.New("the row has changed meanwhile")

// SavePublication saves a publication and increments its Version, or returns ErrStale.
func (l *Ledger) SavePublication(ctx context.Context, repo string, pub *Publication) error {
	next := *pub
	next.Version++
	encoded, err := json.Marshal(next)
	if err != nil {
		return err
	}
	err = l.inTx(ctx, func(tx *sql.Tx) error {
		saved, err := execCount(ctx, tx, `INSERT INTO standings (repo, row_id, head, standing, version)
			VALUES ($1, $2, $3, $4, $5) ON CONFLICT (repo, row_id)
			DO UPDATE SET head = excluded.head, standing = excluded.standing, version = excluded.version
			WHERE standings.version = excluded.version - 1`,
			repo, next.Row, string(next.Head), string(encoded), next.Version)
		if err == nil && saved == 0 {
			return ErrStale
		}
		return err
	})
	if err == nil {
		*pub = next
	}
	return err
}

// SaveRepo stores a repository's current name and installation.
func (l *Ledger) SaveRepo(ctx context.Context, repo forge.RepoRef) error {
	encoded, err := json.Marshal(repo)
	if err != nil {
		return err
	}
	return l.exec(ctx,
		`INSERT INTO repos (id, repo) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET repo = excluded.repo`,
		repo.ID, string(encoded))
}

// Repo returns the repository with the id, or nil.
func (l *Ledger) Repo(ctx context.Context, id int64) (*forge.RepoRef, error) {
	return decodeFirst[forge.RepoRef](l.queryStrings(ctx, `SELECT repo FROM repos WHERE id = $1`, id))
}

// Repos returns the repositories that the server has heard from, newest first.
func (l *Ledger) Repos(ctx context.Context) ([]forge.RepoRef, error) {
	return decode[forge.RepoRef](l.queryStrings(ctx, `SELECT repo FROM repos ORDER BY id DESC`))
}
