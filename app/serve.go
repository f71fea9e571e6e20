package app

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/markdown"
	"wavegate/app/internal/pages"
	"wavegate/app/internal/server"
	"wavegate/gitops"
	"wavegate/probe"
)

// ServerConfig is what the server needs beyond Config.
type ServerConfig struct {
	server.Tuning
	GitHub GitHub
	Listen string
	// GrantsFile lists extra access for single repositories' setup commands. It may be empty.
	GrantsFile string
}

// DefaultServerConfig returns a configuration that lacks only GitHub.
func DefaultServerConfig() ServerConfig {
	return ServerConfig{Listen: "127.0.0.1:8080", Tuning: server.Tuning{
		Role:    server.All,
		Workers: 2,
		Quiet:   2 * time.Second,
		Lease:   15 * time.Second,
		Drain:   25 * time.Second,
		Rate:    250,
		Storage: 50 << 30,
	}}
}

// ServerConfigFromEnv reads the server's variables. The App's credentials may also come from the
// file that Setup saved.
func (a *App) ServerConfigFromEnv() (ServerConfig, error) {
	var env environment
	config := DefaultServerConfig()
	config.Listen = cmp.Or(os.Getenv("WAVEGATE_LISTEN"), config.Listen)
	config.GrantsFile = os.Getenv("WAVEGATE_GRANTS_FILE")
	config.Tuning = server.Tuning{
		Role:    cmp.Or(server.Role(os.Getenv("WAVEGATE_ROLE")), config.Role),
		Workers: env.count("WAVEGATE_WORKERS", config.Workers),
		Quiet:   env.duration("WAVEGATE_QUIET", config.Quiet),
		Lease:   env.duration("WAVEGATE_LEASE", config.Lease),
		Drain:   env.duration("WAVEGATE_DRAIN", config.Drain),
		Rate:    env.count("WAVEGATE_LIMIT_RATE", config.Rate),
		Storage: cmp.Or(env.size("WAVEGATE_LIMIT_STORAGE", config.Storage), math.MaxInt64),
	}
	if !slices.Contains([]server.Role{server.All, server.Receiver, server.Worker}, config.Role) {
		env.fail("WAVEGATE_ROLE", "set it to all, receiver or worker")
	}
	if config.Lease < time.Second {
		env.fail("WAVEGATE_LEASE", "write a duration such as 15s; under 11s, a write to GitHub can outlast it")
	}
	var err error
	config.GitHub, err = a.gitHubFromEnv()
	return config, cmp.Or(err, env.err)
}

// Serve runs the GitHub App until ctx ends. If ready is not nil, it is called with the address that
// the server is listening on.
func (a *App) Serve(ctx context.Context, config ServerConfig, log *slog.Logger, ready func(net.Addr)) error {
	client, err := config.GitHub.app()
	if err != nil {
		return err
	}
	if config.Role != server.Receiver {
		if err := a.prepareToReview(ctx, config, log); err != nil {
			return err
		}
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", config.Listen)
	if err != nil {
		return &gitops.InputError{
			Problem: err.Error(),
			Mend:    "set WAVEGATE_LISTEN to a free address, such as 127.0.0.1:8080",
		}
	}
	defer func() { _ = listener.Close() }()
	if ready != nil {
		ready(listener.Addr())
	}
	g := config.GitHub
	return server.Run(ctx, server.Config{
		Tuning:       config.Tuning,
		App:          client,
		Secret:       config.GitHub.WebhookSecret,
		Ledger:       a.ledger,
		Home:         a.config.Home,
		Reserve:      a.config.Limits.Reserve,
		Log:          log,
		IssueCommand: a.config.IssueCommand,
		Review:       a.reviewRow,
		Matrix:       a.matrix,
		Link:         g.link,
		Markdown:     g.renderer(),
		Pages: pages.Served(a.pagesConfig(log, g.URL), g.PublicURL, forge.SignIn{
			Endpoints: g.endpoints(), ClientID: g.ClientID, ClientSecret: g.ClientSecret,
		}),
	}, listener)
}

func (g GitHub) link(repo int64, row string, head gitops.OID) string {
	if g.PublicURL == "" {
		return ""
	}
	return g.PublicURL + pages.ReviewPath(repo, row, head)
}

// renderer links findings to the server's own list of rules, if the server has a public address.
func (g GitHub) renderer() markdown.Renderer {
	if g.PublicURL == "" {
		return markdown.Renderer{}
	}
	return markdown.Renderer{RulesURL: g.PublicURL + pages.RulesPath}
}

// prepareToReview applies the server's stricter defaults, and starts the sandbox. Branches' code
// runs unattended here, so the sandbox is required and setup's network is limited, unless the
// operator says otherwise.
func (a *App) prepareToReview(ctx context.Context, config ServerConfig, log *slog.Logger) (err error) {
	if _, err := gitops.Version(ctx); err != nil {
		return err
	}
	if a.config.Sandbox != probe.ModeNone {
		a.config.Sandbox = probe.ModeBwrap
	}
	if len(a.config.SetupHosts) == 0 {
		a.config.SetupHosts = []string{"default"}
	}
	a.grants, err = readGrants(config.GrantsFile)
	if err != nil {
		return err
	}
	for _, file := range []string{config.GitHub.KeyFile, config.GrantsFile} {
		if path, err := filepath.Abs(file); err == nil && file != "" {
			a.hidden = append(a.hidden, path)
		}
	}
	key, _ := os.ReadFile(config.GitHub.KeyFile) // it has just been read
	a.secrets = []string{
		string(key), config.GitHub.WebhookSecret, config.GitHub.ClientSecret, os.Getenv("WAVEGATE_JUDGE_KEY"),
		a.config.DatabaseURL,
	}
	runner, err := a.startRunner(ctx)
	if err == nil && runner.Unconfined() != "" {
		log.Warn("branches' commands run without a sandbox, so they can read the App's key and reach any host",
			"why", runner.Unconfined())
	}
	return err
}

// Rerun queues a fresh review of a branch, for the server that shares this ledger.
func (a *App) Rerun(ctx context.Context, repo, branch string) error {
	if err := gitops.CheckBranchName(branch); err != nil {
		return err
	}
	id, _, err := server.FindRepo(ctx, a.ledger, repo)
	if err != nil {
		return err
	}
	return server.Rerun(ctx, a.ledger, ledger.Target{Repo: id, Branch: branch}, "the operator")
}
