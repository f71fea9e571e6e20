package ledger

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pressly/goose/v3"

	"wavegate/app/internal/loop"
	"wavegate/fixtures"
	"wavegate/review"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// place makes an empty database, and returns the way to open it as one more process would.
type place func() (open func() *Ledger)

// onBoth runs a test on each kind of database.
func onBoth(t *testing.T, test func(*testing.T, place)) {
	for _, kind := range []string{"sqlite", "postgres"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, func() func() *Ledger { return newPlace(t, kind) })
		})
	}
}

func newPlace(t *testing.T, kind string) func() *Ledger {
	where := t.TempDir()
	if kind == "postgres" {
		where = fixtures.NewPostgres(t)
	}
	return func() *Ledger {
		l := InHome(where)
		if kind == "postgres" {
			l = must(InPostgres(where))
		}
		t.Cleanup(func() { _ = l.Close() })
		return l
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// sample adds five receipts, of which the third is a review's.
func sample(t *testing.T, l *Ledger) *Ledger {
	record := &review.Record{ID: "r", Row: "1", Outcome: review.ChangesRequested}
	check(t, l.Append(t.Context(), "shop", "1", loop.NewReceipt(loop.Enrol, "", ""), loop.NewReceipt(loop.Guard, "", "")))
	check(t, l.Store(t.Context(), "shop", loop.ReviewReceipt(record, "", review.Needs{}), record))
	check(t, l.Append(t.Context(), "shop", "1", loop.NewReceipt(loop.Decline, "", "no"), loop.NewReceipt(loop.Pause, "", "")))
	return l
}

func TestVerifyFindsWhatWasDone(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		const rehash = "REHASH"
		unguard := map[goose.Dialect]string{goose.DialectSQLite3: "DROP TRIGGER receipts_stay; DROP TRIGGER receipts_last; ", goose.DialectPostgres: "DROP TRIGGER receipts_stay ON receipts; "}
		for statement, want := range map[string]string{
			`SELECT 1`: "",
			`UPDATE receipts SET entry = replace(entry, '"no"', '"ok"')`:                         "receipt 4 was edited",
			`UPDATE receipts SET entry = replace(entry, '"no"', '"ok"');` + rehash:               "receipt 4 was edited: it isn't the one that receipt 5 follows",
			`UPDATE receipts SET entry = replace(entry, '"at"', '"At"') WHERE seq = 5;` + rehash: "receipt 5 was edited or added: the chain was noted to end otherwise",
			`UPDATE receipts SET row_id = '2' WHERE seq = 4`:                                     "receipt 4 was edited",
			`UPDATE receipts SET entry = '{' WHERE seq = 1`:                                      "receipt 1 was edited",
			`DELETE FROM receipts WHERE seq = 1`:                                                 "receipt 1 is missing",
			`DELETE FROM receipts WHERE seq = 4`:                                                 "receipt 4 is missing",
			`DELETE FROM receipts WHERE seq > 3`:                                                 "receipts 4 to 5 are missing",
			`DELETE FROM receipts; DELETE FROM chains`:                                           "the receipt of record",
			`UPDATE receipts SET seq = 9 WHERE seq = 1; UPDATE receipts SET seq = 1 WHERE seq = 2; UPDATE receipts SET seq = 2 WHERE seq = 9`: "receipt 2 was reordered: it stands in place 1",
			`UPDATE records SET record = replace(record, 'changes-requested', 'approve')`:                                                     "the record of receipt 3 was edited",
			`DELETE FROM records`: "the record of receipt 3 is missing",
		} {
			l := sample(t, fresh()())
			edit, hides := strings.CutSuffix(statement, rehash)
			check(t, l.exec(t.Context(), unguard[l.sql.goose]+edit))
			entries, _ := l.queryStrings(t.Context(), `SELECT entry FROM receipts`)
			for i := 0; hides && i < len(entries); i++ {
				check(t, l.exec(t.Context(), `UPDATE receipts SET hash = $1 WHERE entry = $2`, hash(entries[i]), entries[i]))
			}
			names, err := l.RepoKeys(t.Context())
			check(t, err)
			chain, err := l.Verify(t.Context(), names[0])
			check(t, err)
			if (want == "") != (len(chain.Faults) == 0) || (want != "" && !strings.HasPrefix(chain.Faults[0].Problem, want)) {
				t.Errorf("%s: got %v, want %q", statement, chain.Faults, want)
			}
			_, readErr := l.History(t.Context(), "shop", "1")
			for _, err := range []error{readErr, l.Append(t.Context(), "shop", "1", loop.NewReceipt(loop.Accept, "", ""))} {
				if _, broken := errors.AsType[*BrokenError](err); broken != (want != "") {
					t.Errorf("%s: using it gave %v", statement, err)
				}
			}
		}
	})
}

func TestReceiptsAreImmutable(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		l := sample(t, fresh()())
		for _, statement := range []string{`UPDATE receipts SET verb = 'accept'`, `DELETE FROM receipts`} {
			if err := l.exec(t.Context(), statement); err == nil || !strings.Contains(err.Error(), "immutable") {
				t.Errorf("%s: %v", statement, err)
			}
		}
	})
}

func TestWritersShareOneChainAndARepeatAddsNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		open := fresh()
		var writers sync.WaitGroup
		for range 4 {
			writers.Go(func() {
				l := open()
				for i := range 10 {
					repeated := loop.Receipt{Decision: review.Decision{ID: fmt.Sprint(i), Verb: loop.Guard}}
					if err := errors.Join(l.Append(t.Context(), "shop", "1", repeated, loop.NewReceipt(loop.Pause, "", "")), l.Check(t.Context(), "shop")); err != nil {
						t.Error(err)
					}
				}
			})
		}
		writers.Wait()
		l := open()
		if chain, err := l.Verify(t.Context(), "shop"); err != nil || chain.Err() != nil || chain.Seq != 50 {
			t.Errorf("%v: %+v", err, chain)
		}
	})
}

func TestALedgerFromANewerReleaseIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		open := fresh()
		l := sample(t, open())
		check(t, l.exec(t.Context(), `INSERT INTO goose_db_version (version_id, is_applied) VALUES (999, TRUE)`))
		if _, err := open().History(t.Context(), "shop", "1"); err == nil || !strings.Contains(err.Error(), "a newer wavegate wrote it") {
			t.Errorf("got %v", err)
		}
	})
}
