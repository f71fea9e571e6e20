package ledger

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
)

// Target is something to look at: a branch, a pull request with its branch unless that is a fork's,
// or a merge group.
type Target struct {
	Repo   int64
	Branch string `json:",omitempty"`
	Pull   int    `json:",omitempty"`
	Group  Group  `json:",omitzero"`
}

// Group is a merge group.
type Group struct {
	Head, BaseCommit gitops.OID
	Base             string
}

// Publication is what GitHub shows, or is about to show, of one row or pull request. Each write to GitHub
// is noted here before and after it is made, so that a job which runs again repeats none.
type Publication struct {
	Version   int64 // how often it has been saved
	Row       string
	Target    Target
	Head      gitops.OID // empty once it is no longer live
	State     string     // a digest of all that the conclusion depends on
	Inputs    string     // and of all that the verdict does
	Since     time.Time  // when the head was first seen
	Base      string
	Issues    []int
	Milestone forge.Milestone

	CheckName  string
	ExternalID string
	CheckID    int64
	Concluding bool   // the request that completes the check may have been sent
	Shown      string // a digest of what the completed check shows

	Conclusion forge.Conclusion // its own; empty while it is under review
	Title      string
	Remark     string // what the record doesn't say, as Markdown
	Buttons    []forge.Action
	Record     string // its digest

	Pull          int
	CommentID     int64
	CommentDigest string
	Notice        string // for the comment alone, as Markdown
	Labelled      bool   // the issue may have the replan label from us
}

// Wave names the row's milestone. All that are in none share one name.
func (s Publication) Wave() string { return fmt.Sprint("milestone-", s.Milestone.Number) }

// KeyOf is a served repository's name in the ledger.
func KeyOf(id int64) string { return fmt.Sprint("github:", id) }

// Publications returns all of a repository's, those that have ended too.
func (l *Ledger) Publications(ctx context.Context, repo string) ([]Publication, error) {
	return decode[Publication](l.queryStrings(ctx, `SELECT standing FROM standings WHERE repo = $1`, repo))
}

// ServedRow returns a row as the server last saw it.
func (l *Ledger) ServedRow(ctx context.Context, repo string, pub *Publication) (loop.Row, error) {
	history, err := l.History(ctx, repo, pub.Row)
	if err != nil {
		return loop.Row{}, err
	}
	row, err := l.Row(ctx, history, loop.Now{Head: pub.Head, Inputs: pub.Inputs})
	row.ID, row.Branch, row.Wave = pub.Row, pub.Target.Branch, pub.Milestone.Title
	return row, err
}

// Publication returns a row's standing, which is blank for a new row.
func (l *Ledger) Publication(ctx context.Context, repo, row string) (*Publication, error) {
	pub, err := decodeFirst[Publication](l.queryStrings(ctx, `SELECT standing FROM standings WHERE repo = $1 AND row_id = $2`, repo, row))
	if pub == nil {
		pub = &Publication{Row: row}
	}
	return pub, err
}

// LivePublications returns a repository's live standings: all, or with a head, those at that commit.
func (l *Ledger) LivePublications(ctx context.Context, repo string, head gitops.OID) ([]Publication, error) {
	condition := `head = $2`
	if head == "" {
		condition = `head > $2`
	}
	return decode[Publication](l.queryStrings(ctx, `SELECT standing FROM standings WHERE repo = $1 AND `+condition+` ORDER BY row_id`, repo, string(head)))
}

// ErrStale means that a standing has been saved by another job since it was read. That happens when a row
// goes to another branch.
var ErrStale = errors.New("the row has changed meanwhile")

// SavePublication saves a standing.
func (l *Ledger) SavePublication(ctx context.Context, repo string, pub *Publication) error {
	next := *pub
	next.Version++
	encoded, err := json.Marshal(next)
	if err != nil {
		return err
	}
	err = l.inTx(ctx, func(tx *sql.Tx) error {
		saved, err := execCount(ctx, tx, `INSERT INTO standings (repo, row_id, head, standing, version) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (repo, row_id)
			DO UPDATE SET head = excluded.head, standing = excluded.standing, version = excluded.version WHERE standings.version = excluded.version - 1`,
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

// SaveRepo notes a repository's present name and installation.
func (l *Ledger) SaveRepo(ctx context.Context, repo forge.RepoRef) error {
	encoded, err := json.Marshal(repo)
	if err != nil {
		return err
	}
	return l.exec(ctx, `INSERT INTO repos (id, repo) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET repo = excluded.repo`,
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
