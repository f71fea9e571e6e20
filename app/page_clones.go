package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// pageClones implements pages.Clones with the operations of the command line.
type pageClones struct {
	app     *App
	ctx     context.Context // ends the reviews that it starts
	log     *slog.Logger
	reviews sync.WaitGroup

	running   sync.Map // by rerunKey
	failures  sync.Map // by rerunKey, why the re-run didn't start
	listings  *expirable.LRU[string, []local.Listed]
	addresses *expirable.LRU[string, string]
}

func newPageClones(ctx context.Context, a *App, log *slog.Logger) *pageClones {
	return &pageClones{
		app: a, ctx: ctx, log: log,
		listings:  expirable.NewLRU[string, []local.Listed](100, nil, time.Minute),
		addresses: expirable.NewLRU[string, string](1000, nil, time.Minute),
	}
}

// cloneAt returns the clone that has a git folder.
func cloneAt(dir string) Clone {
	if filepath.Base(dir) == ".git" {
		dir = filepath.Dir(dir)
	}
	return Clone{Dir: dir}
}

func (c *pageClones) List(ctx context.Context, dir string, entries []loop.Entry, since time.Time, mayReuse bool) ([]local.Listed, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	newest := slices.MaxFunc(entries, func(a, b loop.Entry) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) })
	key := fmt.Sprint(dir, len(entries), newest, since)
	if listed, known := c.listings.Get(key); known && mayReuse {
		return listed, nil
	}
	clone, err := c.app.openLocalClone(ctx, cloneAt(dir))
	if err != nil {
		return nil, err
	}
	listed, err := clone.List(ctx, entries, since)
	if err == nil {
		c.listings.Add(key, listed)
	}
	return listed, err
}

func (c *pageClones) Matrix(ctx context.Context, dir string, rows []local.Listed) (*review.Matrix, error) {
	clone := cloneAt(dir)
	if rows[0].History.Last(loop.Enrol).Exists() {
		return c.app.Matrix(ctx, clone, review.MatrixRequest{Wave: rows[0].Wave}, nil)
	}
	var (
		request review.MatrixRequest
		bases   []string
	)
	clone.Local = true
	for _, row := range rows {
		request.Branches, bases = append(request.Branches, row.Branch), append(bases, cmp.Or(row.Record, &review.Record{}).Base)
		clone.Local, clone.Remote = clone.Local && row.Source.IsLocal(), cmp.Or(clone.Remote, row.Source.Remote)
	}
	request.Base = shared(bases)
	return c.app.Matrix(ctx, clone, request, nil)
}

// rerunKey names the re-run of a row's last review.
func rerunKey(dir string, row loop.Row) string {
	return dir + " " + row.ID + " " + row.History.Last(loop.Review).ID
}

func (c *pageClones) Rerun(dir string, row local.Listed) {
	key, clone := rerunKey(dir, row.Row), cloneAt(dir)
	if _, already := c.running.LoadOrStore(key, true); already {
		return
	}
	c.failures.Delete(key)
	clone.Local, clone.Remote = row.Source.Remote == "", row.Source.Remote
	request := review.Request{Branch: row.Branch, Row: row.ID, Base: row.Record.Base, Wave: row.Wave, Afresh: true}
	if row.Source.Checkout {
		request.Commit = row.Head
	}
	c.reviews.Go(func() {
		defer c.running.Delete(key)
		reviewed, err := c.app.Review(c.ctx, clone, request)
		var failure string
		switch fault, isFault := errors.AsType[*gitops.InputError](err); {
		case isFault:
			failure = loop.Refusal(fault)
		case err != nil:
			failure = err.Error()
		case reviewed.Head == "" || reviewed.Standing == nil: // it wasn't stored
			failure = cmp.Or(loop.WhyNotStarted(reviewed.Record), "A worker's review counts for nothing, and WAVEGATE_ROW is set.")
		default:
			c.log.Info("reviewed", "row", row.ID, "outcome", reviewed.Outcome, "headline", reviewed.Headline)
			return
		}
		c.log.Error("the review didn't start", "row", row.ID, "error", failure)
		c.failures.Store(key, failure)
	})
}

func (c *pageClones) RerunFailure(dir string, row loop.Row) string {
	found, _ := c.failures.Load(rerunKey(dir, row))
	failure, _ := found.(string)
	return failure
}

func (c *pageClones) Decide(ctx context.Context, dir string, decision ledger.Decision) error {
	clone, err := c.app.openLocalClone(ctx, cloneAt(dir))
	if err == nil {
		_, err = clone.DecideOn(ctx, decision.Row, decision.Seen, decision.Ruling)
	}
	return err
}

func (c *pageClones) WebAddress(ctx context.Context, dir string) string {
	address, known := c.addresses.Get(dir)
	if clone := cloneAt(dir); !known && clone.isOnGitHub(ctx) {
		var g GitHub
		g.locate(&environment{})
		site, _ := url.Parse(g.URL) // isOnGitHub has checked it
		if owner, name, err := clone.repoOn(ctx, site.Hostname()); err == nil {
			address = site.JoinPath(owner, name).String()
		}
	}
	if !known {
		c.addresses.Add(dir, address)
	}
	return address
}
