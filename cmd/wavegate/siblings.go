package main

import (
	"os"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/review"
)

func siblingsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "siblings BRANCH",
		Short: "Predict how a branch merges with the others in flight",
		Args:  cobra.MaximumNArgs(1),
	}
	var row rowFlags
	row.add(cmd)
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withApp(func(a *app.App) error {
			clone, request, err := row.read(cmd.Context(), a, args)
			if err != nil {
				return err
			}
			siblings, stops, err := a.Siblings(cmd.Context(), clone, request)
			switch {
			case err != nil:
				return err
			case len(stops) > 0:
				printStops(stops)
				return exitQuestions
			case format.isJSON():
				return printJSON(map[string][]review.Sibling{"siblings": siblings})
			case len(siblings) == 0:
				term.New(os.Stdout).Line(term.Plain, "The branch has no siblings.")
			default:
				term.New(os.Stdout).Siblings("", siblings)
			}
			return nil
		})
	}
	return cmd
}
