package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
)

func rerunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rerun OWNER/REPO BRANCH",
		Short: "Have the server review a stuck branch again",
		Long:  "rerun queues a fresh review. Run it with the server's WAVEGATE_HOME or WAVEGATE_DATABASE_URL.",
		Args:  cobra.ExactArgs(2),
	}
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withApp(func(a *app.App) error {
			if err := a.Rerun(cmd.Context(), args[0], args[1]); err != nil {
				return err
			}
			if format.isJSON() {
				return printJSON(map[string]string{"repo": args[0], "branch": args[1], "state": "queued"})
			}
			term.New(os.Stdout).Line(term.Plain,
				fmt.Sprintf("Queued. If %s is a row or has an open pull request, its check will show the new verdict.",
					args[1]))
			return nil
		})
	}
	return cmd
}
