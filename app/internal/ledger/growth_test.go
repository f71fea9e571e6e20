package ledger

import (
	"errors"
	"fmt"
	"testing"

	"github.com/pressly/goose/v3"

	"wavegate/app/internal/loop"
)

// ties returns a receipt for each of so many rows, which ties it to its branch.
func ties(rows int) (receipts []loop.Receipt) {
	for n := range rows {
		tie := loop.NewReceipt(loop.Tie, fmt.Sprint("claude/", n), "")
		tie.Row = fmt.Sprint(n)
		receipts = append(receipts, tie)
	}
	return receipts
}

func TestCheckNoticesAMissingReceiptHoweverOld(t *testing.T) {
	onBoth(t, func(t *testing.T, fresh place) {
		unguard := map[goose.Dialect]string{goose.DialectSQLite3: "DROP TRIGGER receipts_stay; DROP TRIGGER receipts_last; ", goose.DialectPostgres: "DROP TRIGGER receipts_stay ON receipts; "}
		for statement, isBroken := range map[string]bool{
			`SELECT 1`:                                         false,
			`DELETE FROM receipts WHERE seq = 7`:               true,
			`DELETE FROM receipts WHERE seq = 600`:             true,
			`DELETE FROM chains`:                               true,
			`UPDATE receipts SET seq = 700 WHERE seq = 7`:      true,
			`UPDATE receipts SET entry = '{}' WHERE seq = 550`: true,
		} {
			l := fresh()()
			check(t, l.AppendAll(t.Context(), "shop", ties(checkedInFull+100)))
			check(t, l.exec(t.Context(), unguard[l.sql.goose]+statement))
			err := l.Check(t.Context(), "shop")
			if _, broken := errors.AsType[*BrokenError](err); broken != isBroken {
				t.Errorf("%s: %v", statement, err)
			}
		}
	})
}

// BenchmarkTies looks up the branch of each open row, as a job does, among all the rows that were ever tied.
func BenchmarkTies(b *testing.B) {
	for _, c := range [][2]int{{50, 50}, {50, 5000}, {500, 500}, {500, 5000}} {
		b.Run(fmt.Sprintf("%d open of %d", c[0], c[1]), func(b *testing.B) {
			l := InHome(b.TempDir())
			defer l.Close()
			must(0, l.AppendAll(b.Context(), "shop", ties(c[1])))
			must(l.Index(b.Context(), "shop"))
			for b.Loop() {
				index := must(l.Index(b.Context(), "shop"))
				for n := range c[0] {
					if index.TiedRow(index.TiedBranch(fmt.Sprint(n))) == "" {
						b.Fatal("a row lost its branch")
					}
				}
			}
		})
	}
}
