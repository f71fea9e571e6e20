package main

import (
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/gitops"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `serve takes GitHub's webhooks at POST /webhook, reviews, and posts the verdicts.

It needs WAVEGATE_APP_ID, WAVEGATE_PRIVATE_KEY_FILE and WAVEGATE_WEBHOOK_SECRET, or what
"wavegate setup" saved, and binds WAVEGATE_LISTEN (default 127.0.0.1:8080).
With WAVEGATE_DATABASE_URL, any number of servers share one PostgreSQL.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withApp(func(a *app.App) error {
				config, err := a.ServerConfigFromEnv()
				if err != nil {
					return err
				}
				log, err := serverLog()
				if err != nil {
					return err
				}
				return a.Serve(cmd.Context(), config, log, nil)
			})
		},
	}
}

func serverLog() (*slog.Logger, error) {
	switch format := os.Getenv("WAVEGATE_LOG_FORMAT"); format {
	case "", "text":
		return slog.New(slog.NewTextHandler(os.Stderr, nil)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(os.Stderr, nil)), nil
	default:
		return nil, &gitops.InputError{
			Problem: fmt.Sprintf("WAVEGATE_LOG_FORMAT can't be %q", format),
			Mend:    "set it to text or json",
		}
	}
}
