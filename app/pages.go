package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/pages"
	"wavegate/app/internal/server"
	"wavegate/gitops"
	"wavegate/review"
)

func (a *App) pagesConfig(log *slog.Logger) pages.Config {
	return pages.Config{Ledger: a.ledger, Log: log, Rerun: func(
		ctx context.Context, target ledger.Target, by string,
	) error {
		return server.Rerun(ctx, a.ledger, target, by)
	}}
}

// Browse serves the ledger's pages on a loopback address until ctx ends. It calls ready with the
// address that it is listening on.
func (a *App) Browse(ctx context.Context, listen string, log *slog.Logger, ready func(net.Addr)) error {
	const mend = "pass a free loopback address as --listen, such as 127.0.0.1:0"
	if host, _, err := net.SplitHostPort(listen); err != nil || !pages.IsLoopback(host) {
		return &gitops.InputError{
			Problem: "the pages take no login here, so they can't be served at " + listen,
			Mend:    mend,
		}
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", listen)
	if err != nil {
		return &gitops.InputError{Problem: err.Error(), Mend: mend}
	}
	config, clones := a.pagesConfig(log), &pageClones{app: a, ctx: ctx, log: log}
	config.Clones = clones
	defer clones.reviews.Wait()
	web := &http.Server{Handler: pages.Local(config), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	ready(listener.Addr())
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// pageClones implements pages.Clones with the operations of the command line.
type pageClones struct {
	app     *App
	ctx     context.Context // ends the reviews that it starts
	log     *slog.Logger
	reviews sync.WaitGroup
	running sync.Map // by git folder and row
}

// cloneOf returns the clone at dir, set to where the records' branches were reviewed: the remote,
// unless one of the branches or commits exists only locally.
func cloneOf(ctx context.Context, dir string, records ...*review.Record) (Clone, *gitops.Origin, error) {
	clone := Clone{Dir: dir}
	if filepath.Base(dir) == ".git" {
		clone.Dir = filepath.Dir(dir)
	}
	repo, err := gitops.Open(ctx, clone.Dir)
	if err != nil {
		return clone, nil, err
	}
	origin, err := clone.origin(ctx, repo, true)
	clone.Local = err != nil || origin.IsLocal() || slices.ContainsFunc(records, func(r *review.Record) bool {
		return origin.Tip(r.Branch) != r.Head && (origin.Tip(r.Branch) == "" || origin.OwnTip(r.Branch) == r.Head) &&
			origin.OwnTip(r.Branch) != ""
	})
	if clone.Local {
		origin, err = repo.Local(ctx)
	}
	return clone, origin, err
}

func (c *pageClones) Matrix(ctx context.Context, dir string, records []*review.Record) (*review.Matrix, error) {
	clone, _, err := cloneOf(ctx, dir, records...)
	if err != nil {
		return nil, err
	}
	request := review.MatrixRequest{Base: records[0].Base}
	for _, record := range records {
		request.Branches = append(request.Branches, record.Branch)
	}
	return c.app.Matrix(ctx, clone, request, nil)
}

func (c *pageClones) Rerun(dir string, last *review.Record) error {
	clone, origin, err := cloneOf(c.ctx, dir, last)
	if err != nil {
		return err
	} else if origin.Tip(last.Branch) == "" {
		return &gitops.InputError{Problem: "The branch " + last.Branch + " is gone", Mend: "there is nothing to review"}
	} else if _, already := c.running.LoadOrStore(dir+" "+last.Row, true); already {
		return nil
	}
	c.reviews.Go(func() {
		defer c.running.Delete(dir + " " + last.Row)
		reviewed, err := c.app.Review(c.ctx, clone, review.Request{
			Branch: last.Branch, Row: last.Row, Base: last.Base, Wave: last.Wave, Afresh: true,
		})
		if err != nil {
			c.log.Error("the review didn't start", "row", last.Row, "error", err)
		} else {
			c.log.Info("reviewed", "row", last.Row, "outcome", reviewed.Outcome, "headline", reviewed.Headline)
		}
	})
	return nil
}
