package ledger

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"

	"wavegate/app/internal/loop"
)

// Fault is one way in which a chain is broken.
type Fault struct {
	Repo    string `json:"repo"`
	Seq     int64  `json:"seq"` // 0 if no one receipt is at fault
	Problem string `json:"problem"`
}

// BrokenError means that the ledger was damaged or tampered with, so nothing may be decided from
// it.
type BrokenError struct{ Fault }

func (e *BrokenError) Error() string {
	return "the ledger's chain is broken: " + e.Problem + `; "wavegate ledger verify" lists every fault`
}

// End is the number and hash of a chain's last receipt. A copy of it that is kept elsewhere reveals
// even a chain that was rewritten as a whole.
type End struct {
	Seq  int64  `json:"receipts"`
	Hash string `json:"hash"`
}

// Chain is a repository's receipts, with the faults that were found in them.
type Chain struct {
	Repo string `json:"repo"`
	End
	Faults   []Fault      `json:"faults"`
	Receipts loop.History `json:"-"` // those that can be read
}

// receiptRow is a row of the table "receipts".
type receiptRow struct {
	seq                        int64
	row, id, verb, entry, hash string
}

// read decodes the receipt. Problem is set if it doesn't match its hash or the columns beside it.
func (s receiptRow) read() (r loop.Receipt, problem string) {
	err := json.Unmarshal([]byte(s.entry), &r)
	r.Hash = s.hash
	switch {
	case err != nil || hash(s.entry) != s.hash || r.Row != s.row || r.ID != s.id || string(r.Verb) != s.verb:
		return loop.Receipt{}, fmt.Sprintf("receipt %d was edited", s.seq)
	case r.Seq != s.seq:
		return r, fmt.Sprintf("receipt %d was reordered: it stands in place %d", r.Seq, s.seq)
	}
	return r, ""
}

// RepoKeys lists the keys of the repositories that have anything in the ledger.
func (l *Ledger) RepoKeys(ctx context.Context) ([]string, error) {
	return l.queryStrings(ctx,
		`SELECT repo FROM chains UNION SELECT repo FROM receipts UNION SELECT repo FROM records ORDER BY 1`)
}

// ChainKeys is a quick RepoKeys for a ledger that is whole.
func (l *Ledger) ChainKeys(ctx context.Context) ([]string, error) {
	return l.queryStrings(ctx, `SELECT repo FROM chains ORDER BY 1`)
}

// checkedInFull is how many of the newest receipts Check reads.
const checkedInFull = 500

// Check returns a BrokenError if any receipt of the repository was removed, or one of the newest was edited or
// moved. It is quick however long the chain is. An older receipt is checked when it is read, and by Chain.
func (l *Ledger) Check(ctx context.Context, repo string) error {
	var end, present int64
	err := l.eachRow(ctx, func(rows *sql.Rows) error { return rows.Scan(&end, &present) },
		`SELECT seq, (SELECT count(*) FROM receipts WHERE repo = $1 AND seq > 0) FROM chains WHERE repo = $1`, repo)
	if err != nil {
		return err
	}
	from := max(end-checkedInFull, 0)
	if present != end { // the whole chain says which are missing
		from = 0
	}
	chain, err := l.chainAfter(ctx, repo, from)
	return cmp.Or(err, chain.Err())
}

// Err returns the chain's first fault as a BrokenError, or nil.
func (c *Chain) Err() error {
	if c == nil || len(c.Faults) == 0 {
		return nil
	}
	return &BrokenError{c.Faults[0]}
}

// Chain reads a repository's receipts, and checks their hashes and links.
func (l *Ledger) Chain(ctx context.Context, repo string) (*Chain, error) {
	return l.chainAfter(ctx, repo, 0)
}

// chainAfter is Chain without the first receipts.
func (l *Ledger) chainAfter(ctx context.Context, repo string, skipped int64) (*Chain, error) {
	c := &Chain{Repo: repo, End: End{Seq: skipped}, Faults: []Fault{}}
	// The end is read first, since others may append meanwhile.
	var noted End
	err := l.eachRow(ctx, func(rows *sql.Rows) error { return rows.Scan(&noted.Seq, &noted.Hash) },
		`SELECT seq, hash FROM chains WHERE repo = $1`, repo)
	if err != nil {
		return nil, err
	}
	sound := skipped == 0 // whether the previous receipt is known to be intact
	err = l.eachRow(ctx, func(rows *sql.Rows) error {
		var (
			s      receiptRow
			latest int64
		)
		if err := rows.Scan(&s.seq, &s.row, &s.id, &s.verb, &s.entry, &s.hash, &latest); err != nil {
			return err
		}
		r, problem := s.read()
		switch {
		case s.seq > c.Seq+1:
			c.missing(s.seq - 1)
		case problem == "" && sound && r.Previous != c.Hash:
			c.fault(s.seq-1,
				fmt.Sprintf("receipt %d was edited: it isn't the one that receipt %d follows", s.seq-1, s.seq))
		}
		if problem == "" && (s.seq > latest || (s.seq == noted.Seq && s.hash != noted.Hash)) {
			problem = fmt.Sprintf("receipt %d was edited or added: the chain was noted to end otherwise", s.seq)
		}
		sound, c.End = problem == "", (End{s.seq, s.hash})
		if !sound {
			c.fault(s.seq, problem)
		}
		if r.Exists() {
			c.Receipts = append(c.Receipts, r)
		}
		return nil
	}, `SELECT seq, row_id, id, verb, entry, hash, COALESCE((SELECT seq FROM chains WHERE repo = $1), 0)
		FROM receipts WHERE repo = $1 AND seq > $2 ORDER BY seq`, repo, cmp.Or(skipped, math.MinInt64))
	if noted.Seq > c.Seq {
		c.missing(noted.Seq)
	}
	return c, err
}

func (c *Chain) fault(seq int64, problem string) {
	c.Faults = append(c.Faults, Fault{c.Repo, seq, problem})
}

// missing records a fault for the receipts that are absent between the last one read and upTo.
func (c *Chain) missing(upTo int64) {
	if from := c.Seq + 1; from == upTo {
		c.fault(from, fmt.Sprintf("receipt %d is missing", from))
	} else {
		c.fault(from, fmt.Sprintf("receipts %d to %d are missing", from, upTo))
	}
}

// Verify is like Chain, and also checks each record against its receipt. If it finds a fault, this
// Ledger refuses to read or append the repository's receipts until a later call finds none.
func (l *Ledger) Verify(ctx context.Context, repo string) (*Chain, error) {
	// List the records before reading the receipts, so that a review stored in between doesn't look
	// like a record without a receipt.
	listed, err := l.queryStrings(ctx, `SELECT digest FROM records WHERE repo = $1`, repo)
	if err != nil {
		return nil, err
	}
	c, err := l.Chain(ctx, repo)
	if err != nil {
		return nil, err
	}
	orphans := map[string]bool{}
	for _, digest := range listed {
		orphans[digest] = true
	}
	for _, r := range c.Receipts.Only(loop.Review, loop.Advise) {
		delete(orphans, r.Review.Digest)
		if texts, err := l.queryStrings(ctx,
			`SELECT record FROM records WHERE digest = $1`, r.Review.Digest); err != nil {
			return nil, err
		} else if len(texts) == 0 {
			c.fault(r.Seq, fmt.Sprintf("the record of receipt %d is missing", r.Seq))
		} else if hash(texts[0]) != r.Review.Digest {
			c.fault(r.Seq, fmt.Sprintf("the record of receipt %d was edited", r.Seq))
		}
	}
	if len(c.Faults) == 0 { // otherwise these belong to damaged receipts, which are reported already
		for _, digest := range slices.Sorted(maps.Keys(orphans)) {
			c.fault(0, fmt.Sprintf("the receipt of record %.12s is missing", digest))
		}
	}
	l.cacheFaults(c)
	return c, nil
}

// VerifyReceipts is like Verify, but skips the records. They are far larger than the receipts, and
// each is checked when it is read.
func (l *Ledger) VerifyReceipts(ctx context.Context, repo string) (*Chain, error) {
	c, err := l.Chain(ctx, repo)
	if err == nil {
		l.cacheFaults(c)
	}
	return c, err
}

// cacheFaults remembers whether a chain is broken, for knownBroken.
func (l *Ledger) cacheFaults(c *Chain) {
	if len(c.Faults) > 0 {
		l.broken.Store(c.Repo, c.Err())
	} else {
		l.broken.Delete(c.Repo)
	}
}

func (l *Ledger) knownBroken(repo string) error {
	found, _ := l.broken.Load(repo)
	err, _ := found.(error)
	return err
}
