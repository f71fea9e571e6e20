package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"wavegate/app/internal/loop"
	"wavegate/review"
)

func hash(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// Append adds receipts to a row, or to the repository if row is empty. It adds all of them or none.
// A receipt without an id gets one, and a receipt with an id that the row already has is dropped.
func (l *Ledger) Append(ctx context.Context, repo, row string, receipts ...loop.Receipt) error {
	for i := range receipts {
		receipts[i].Row = row
	}
	return l.AppendAll(ctx, repo, receipts)
}

// AppendAll is like Append, but takes each receipt's row from the receipt.
func (l *Ledger) AppendAll(ctx context.Context, repo string, receipts []loop.Receipt) error {
	if len(receipts) == 0 {
		return nil
	}
	return l.inTx(ctx, func(tx *sql.Tx) error { return l.appendToChain(ctx, tx, repo, receipts...) })
}

// appendToChain numbers and hashes the receipts, and links them to the repository's chain.
func (l *Ledger) appendToChain(ctx context.Context, tx *sql.Tx, repo string, receipts ...loop.Receipt) error {
	if err := l.knownBroken(repo); err != nil {
		return err
	}
	var end End
	// The update changes nothing but locks the chain's row, so concurrent appends run one at a
	// time.
	err := tx.QueryRowContext(ctx,
		`INSERT INTO chains (repo, seq, hash) VALUES ($1, 0, '') ON CONFLICT (repo) DO UPDATE SET seq = chains.seq
		RETURNING seq, hash`, repo).Scan(&end.Seq, &end.Hash)
	if err != nil {
		return err
	}
	for _, r := range receipts {
		r.Seq = end.Seq + 1
		r.At = time.Now().UTC()
		r.Previous = end.Hash
		r.Hash = ""
		r.ID = cmp.Or(r.ID, NewID())
		entry, err := json.Marshal(r)
		if err != nil {
			return err
		}
		next := End{r.Seq, hash(string(entry))}
		added, err := execCount(ctx, tx,
			`INSERT INTO receipts (repo, seq, row_id, id, verb, entry, hash) VALUES ($1, $2, $3, $4, $5, $6, $7)
			ON CONFLICT (repo, row_id, id) DO NOTHING`,
			repo, r.Seq, r.Row, r.ID, string(r.Verb), string(entry), next.Hash)
		if err != nil {
			return err
		} else if added > 0 {
			end = next
		}
	}
	_, err = tx.ExecContext(ctx, `UPDATE chains SET seq = $2, hash = $3 WHERE repo = $1`, repo, end.Seq, end.Hash)
	return err
}

// NewID returns an id for a receipt.
func NewID() string { return strings.ToLower(rand.Text()[:16]) }

// Store saves a review's record, and appends its receipt and the next receipts, in one transaction.
// It fills in the record's digest in receipt.Review.
func (l *Ledger) Store(
	ctx context.Context, repo string, receipt loop.Receipt, record *review.Record, next ...loop.Receipt,
) error {
	encoded, err := json.Marshal(record)
	if err != nil {
		return err
	}
	receipt.Review.Digest = hash(string(encoded))
	return l.inTx(ctx, func(tx *sql.Tx) error {
		if _, err := tx.ExecContext(ctx,
			`INSERT INTO records (digest, repo, record) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			receipt.Review.Digest, repo, string(encoded)); err != nil {
			return err
		}
		return l.appendToChain(ctx, tx, repo, append([]loop.Receipt{receipt}, next...)...)
	})
}

// Record returns the record with the digest, or nil if the digest is empty.
func (l *Ledger) Record(ctx context.Context, digest string) (*review.Record, error) {
	if digest == "" {
		return nil, nil
	}
	texts, err := l.queryStrings(ctx, `SELECT record FROM records WHERE digest = $1`, digest)
	if err == nil && (len(texts) == 0 || hash(texts[0]) != digest) {
		return nil, &BrokenError{Fault{Problem: fmt.Sprintf("the record %.12s is missing, or was edited", digest)}}
	}
	return decodeFirst[review.Record](texts, err)
}

// RecordOf returns the record that a receipt refers to, or nil if it refers to none.
func (l *Ledger) RecordOf(ctx context.Context, receipt loop.Receipt) (*review.Record, error) {
	if receipt.Review == nil {
		return nil, nil
	}
	return l.Record(ctx, receipt.Review.Digest)
}

// History returns a row's receipts, from its latest loop.Enrol on.
func (l *Ledger) History(ctx context.Context, repo, row string) (loop.History, error) {
	all, err := l.FullHistory(ctx, repo, row)
	return all.Current(), err
}

// HistoryUnder is History for a further branch or pull request of a task. It adds the receipts about the
// contract from the task's own row.
func (l *Ledger) HistoryUnder(ctx context.Context, repo, row, task string) (loop.History, error) {
	history, err := l.History(ctx, repo, row)
	if err != nil || task == "" || task == row {
		return history, err
	}
	own, err := l.History(ctx, repo, task)
	history = append(history, own.Only(loop.Lock, loop.Decline, loop.HandBack, loop.Propose, loop.ApprovePlan)...)
	slices.SortFunc(history, func(a, b loop.Receipt) int { return cmp.Compare(a.Seq, b.Seq) })
	return history, err
}

// RowOfBranch returns the row under which a branch was last reviewed, or "". It spares a command that shows one row
// from building the Index.
func (l *Ledger) RowOfBranch(ctx context.Context, repo, branch string) (string, error) {
	name, _ := json.Marshal(branch) // a string
	// Inside any other field, the quotes would be escaped.
	rows, err := l.queryStrings(ctx, `SELECT row_id FROM receipts WHERE repo = $1 AND verb || '' = $2 AND replace(entry, $3, '') <> entry
		ORDER BY seq DESC LIMIT 1`, repo, string(loop.Review), `"branch":`+string(name))
	return strings.Join(rows, ""), err
}

// FullHistory returns all receipts with the row's id, including those of earlier rows that had it.
func (l *Ledger) FullHistory(ctx context.Context, repo, row string) (loop.History, error) {
	return l.receipts(ctx, repo, `row_id = $2`, row)
}

// All returns a repository's receipts with any of the verbs.
func (l *Ledger) All(ctx context.Context, repo string, verbs ...review.Verb) (all loop.History, err error) {
	for _, verb := range verbs {
		some, err := l.receipts(ctx, repo, `verb = $2`, string(verb))
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	slices.SortFunc(all, func(a, b loop.Receipt) int { return cmp.Compare(a.Seq, b.Seq) })
	return all, nil
}

// Newest is All, but for only the last count receipts of each verb.
func (l *Ledger) Newest(ctx context.Context, repo string, count int, verbs ...review.Verb) (all loop.History, err error) {
	for _, verb := range verbs {
		some, err := l.receipts(ctx, repo, `seq IN (SELECT seq FROM receipts WHERE repo = $1 AND verb = $2 ORDER BY seq + 0 DESC LIMIT $3)`, string(verb), count)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	slices.SortFunc(all, func(a, b loop.Receipt) int { return cmp.Compare(a.Seq, b.Seq) })
	return all, nil
}

// receipts reads the receipts that match a condition, and checks each against its own hash. It
// doesn't check the links between them; Verify does.
func (l *Ledger) receipts(ctx context.Context, repo, condition string, values ...any) (history loop.History, err error) {
	if err := l.knownBroken(repo); err != nil {
		return nil, err
	}
	// They are sorted here. With ORDER BY, SQLite would walk the repository's whole chain, and use no other index.
	defer func() { slices.SortFunc(history, func(a, b loop.Receipt) int { return cmp.Compare(a.Seq, b.Seq) }) }()
	err = l.eachRow(ctx, func(rows *sql.Rows) error {
		var s receiptRow
		if err := rows.Scan(&s.seq, &s.row, &s.id, &s.verb, &s.entry, &s.hash); err != nil {
			return err
		}
		r, problem := s.read()
		history = append(history, r)
		if problem != "" {
			return &BrokenError{Fault{repo, s.seq, problem}}
		}
		return nil
	}, `SELECT seq, row_id, id, verb, entry, hash FROM receipts WHERE repo = $1 AND `+condition,
		append([]any{repo}, values...)...)
	return history, err
}

// recentlyLearnt is how many of the newest reviews and waivers a lesson or a proposal is drawn from.
const recentlyLearnt = 200

// Learn appends the lessons and proposals that a repository's receipts now call for.
func (l *Ledger) Learn(ctx context.Context, repo string) error {
	all, err := l.Newest(ctx, repo, recentlyLearnt, loop.Review, review.Waive, loop.Lesson, loop.Proposal)
	if err != nil {
		return err
	}
	return l.Append(ctx, repo, "", loop.Learn(all)...)
}

// Row builds a row's entry for a board, and loads the record to show with it.
func (l *Ledger) Row(ctx context.Context, history loop.History, now loop.Now) (loop.Row, error) {
	record, err := l.RecordOf(ctx, history.Showing(now))
	return history.RowOf(now, record), err
}

// Task returns the task for the next worker of a row that is not in a plan. Record may be nil.
func (l *Ledger) Task(
	ctx context.Context, repo string, history loop.History, record *review.Record,
) (loop.Task, error) {
	lessons, err := l.All(ctx, repo, loop.Lesson)
	return loop.Task{
		History: history,
		Branch:  cmp.Or(record, &review.Record{}).Branch,
		Lessons: lessons,
		Record:  record,
	}, err
}
