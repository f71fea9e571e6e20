package main

import (
	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
)

func addServedFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("github", "", "read what the server's ledger holds of `OWNER/REPO`, not a clone")
}

func showCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Show a row's state, its review and its receipts",
		Example: "  wavegate show 42 --format brief      # for its next worker\n" +
			"  wavegate show 42 --format markdown   # the body of its pull request",
		Args: cobra.ExactArgs(1),
	}
	var flags cloneFlags
	flags.add(cmd)
	served, format := addServedFlag(cmd), addFormat(cmd, "brief", "markdown", "sarif", "junit")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withApp(func(a *app.App) error {
			clone, err := flags.read()
			if err != nil {
				return err
			}
			switch shown, err := a.Show(cmd.Context(), clone, *served, args[0]); {
			case err != nil:
				return err
			case format.name == "brief":
				return printText(shown.Brief)
			case format.name == "markdown":
				return printText(shown.PullBody())
			case format.name == "sarif" || format.name == "junit":
				if shown.Record == nil {
					return &gitops.InputError{Problem: "row " + args[0] + " has no review", Mend: "review it first"}
				}
				return printExport(shown.Record, format)
			default:
				return printAs(format, shown, (*term.Printer).Shown, exitOK)
			}
		})
	}
	return cmd
}
