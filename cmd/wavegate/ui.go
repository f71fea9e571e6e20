package main

import (
	"crypto/rand"
	"log/slog"
	"net"
	"os"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
)

func uiCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "ui", Short: "Browse this machine's reviews and waves, and decide on them", Args: cobra.NoArgs}
	listen := cmd.Flags().String("listen", "127.0.0.1:7717",
		"the loopback `ADDRESS` to serve at; port 0 takes any free one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withApp(func(a *app.App) error {
			secret, log := rand.Text(), slog.New(slog.NewTextHandler(os.Stderr, nil))
			return a.BrowseWithSecret(cmd.Context(), *listen, secret, log, func(address net.Addr) {
				term.New(os.Stdout).Line(term.Plain, "The pages are at http://"+address.String()+"/ until you press Ctrl-C.\n"+
					"A decision there needs this secret: "+secret)
			})
		})
	}
	return cmd
}
