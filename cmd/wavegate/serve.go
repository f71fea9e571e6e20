package main

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"wavegate/app"
)

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the GitHub App",
		Long: `serve takes GitHub's webhooks at POST /webhook, reviews, and posts the verdicts.

It needs WAVEGATE_APP_ID, WAVEGATE_PRIVATE_KEY_FILE and WAVEGATE_WEBHOOK_SECRET, or what
"wavegate setup" saved, and binds WAVEGATE_LISTEN (default 127.0.0.1:8080).`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withApp(func(a *app.App) error {
				config, err := a.ServerConfigFromEnv()
				if err != nil {
					return err
				}
				return a.Serve(cmd.Context(), config, slog.New(slog.NewTextHandler(os.Stderr, nil)), nil)
			})
		},
	}
}
