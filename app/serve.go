package app

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"time"

	"wavegate/app/internal/server"
	"wavegate/gitops"
	"wavegate/probe"
)

// ServerConfig is what the server needs beyond Config.
type ServerConfig struct {
	GitHub  GitHub
	Listen  string
	Workers int           // reviews at once
	Quiet   time.Duration // how long a branch must rest before it is reviewed
}

// ServerConfigFromEnv reads the server's variables, or for the App's own, what setup saved.
func (a *App) ServerConfigFromEnv() (ServerConfig, error) {
	var env environment
	config := ServerConfig{
		Listen:  cmp.Or(os.Getenv("WAVEGATE_LISTEN"), "127.0.0.1:8080"),
		Workers: env.count("WAVEGATE_WORKERS", 2),
		Quiet:   env.duration("WAVEGATE_QUIET", 2*time.Second),
	}
	if os.Getenv("WAVEGATE_DATABASE_URL") != "" {
		env.err = &gitops.InputError{Problem: "WAVEGATE_DATABASE_URL is set, and this wavegate has no PostgreSQL support", Mend: "unset it to use SQLite under WAVEGATE_HOME"}
	}
	var err error
	config.GitHub, err = a.gitHubFromEnv()
	return config, cmp.Or(err, env.err)
}

// Serve runs the GitHub App until ctx ends. Ready, which may be nil, is told the address that it binds.
func (a *App) Serve(ctx context.Context, config ServerConfig, log *slog.Logger, ready func(net.Addr)) error {
	client, err := config.GitHub.app()
	if err != nil {
		return err
	}
	if _, err := gitops.Version(ctx); err != nil {
		return err
	}
	// Branches' code runs here with nobody watching, so only the operator's word lifts the sandbox.
	if a.hidden = config.GitHub.KeyFile; a.config.Sandbox != probe.ModeNone {
		a.config.Sandbox = probe.ModeBwrap
	}
	runner, err := a.startRunner(ctx)
	if err != nil {
		return err
	}
	if runner.Unconfined() != "" {
		log.Warn("branches' commands run without a sandbox, and can read the App's key", "why", runner.Unconfined())
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return &gitops.InputError{Problem: err.Error(), Mend: "set WAVEGATE_LISTEN to a free address, such as 127.0.0.1:8080"}
	}
	defer func() { _ = listener.Close() }()
	if ready != nil {
		ready(listener.Addr())
	}
	return server.Run(ctx, server.Config{
		App: client, Secret: config.GitHub.WebhookSecret, Ledger: a.ledger, Stores: filepath.Join(a.config.Home, "stores"),
		Workers: config.Workers, Quiet: config.Quiet, Log: log, Review: a.reviewRow, Matrix: a.matrix,
	}, listener)
}

// Rerun has the server that shares this state folder review a branch afresh.
func (a *App) Rerun(ctx context.Context, repo, branch string) error {
	if err := gitops.CheckBranchName(branch); err != nil {
		return err
	}
	return server.Rerun(ctx, a.ledger, repo, branch, "the operator")
}
