package app

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/pages"
	"wavegate/app/internal/server"
	"wavegate/gitops"
)

func (a *App) pagesConfig(log *slog.Logger, gitHubURL string) pages.Config {
	return pages.Config{
		Ledger: a.ledger, Log: log, GitHubURL: gitHubURL,
		Rerun: func(ctx context.Context, target ledger.Target, by string) error {
			return server.Rerun(ctx, a.ledger, target, by)
		},
		Decide: func(ctx context.Context, decisions []ledger.Decision) ([]string, error) {
			return server.Decide(ctx, a.ledger, decisions)
		},
	}
}

// Browse serves the ledger's pages on a loopback address until ctx ends. It calls ready with the
// address that it is listening on. The pages take no decision.
func (a *App) Browse(ctx context.Context, listen string, log *slog.Logger, ready func(net.Addr)) error {
	return a.BrowseWithSecret(ctx, listen, "", log, ready)
}

// BrowseWithSecret is Browse with pages on which whoever knows the secret decides about a clone's rows, in
// the name of that clone's user. The secret must be too long to guess.
func (a *App) BrowseWithSecret(ctx context.Context, listen, secret string, log *slog.Logger, ready func(net.Addr)) error {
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
	g, _ := a.gitHubFromEnv() // only its address is needed, for links
	config, clones := a.pagesConfig(log, g.URL), newPageClones(ctx, a, log)
	config.Clones, config.Secret = clones, secret
	defer clones.reviews.Wait()
	web := &http.Server{Handler: pages.Local(config), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = web.Close() })
	ready(listener.Addr())
	if err := web.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
