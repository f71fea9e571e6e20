package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
)

type receiptLog struct {
	Receipts []app.Receipt `json:"receipts"`
}

func logCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log [ID]",
		Short: "List the receipts of a repository or a row, oldest first",
		Args:  cobra.MaximumNArgs(1),
	}
	var clone app.Clone
	addRepoFlag(cmd, &clone.Dir)
	served, format := addServedFlag(cmd), addFormat(cmd)
	wave := cmd.Flags().String("wave", "", "only the steps of the wave with this `NAME`")
	lessons := cmd.Flags().Bool("lessons", false, "only the lessons in briefs, and the changes that are proposed")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withApp(func(a *app.App) error {
			chain, err := a.Log(cmd.Context(), clone, *served)
			if err != nil {
				return err
			}
			receipts, err := chain.Receipts.Select(strings.Join(args, ""), *wave)
			if err != nil {
				return cmp.Or(chain.Err(), err)
			}
			receipts = slices.DeleteFunc(receipts, func(r app.Receipt) bool { return *lessons && !r.IsLearnt() })
			printed := printAs(format, receiptLog{receipts}, func(out *term.Printer, log receiptLog) {
				out.Receipts(log.Receipts)
				if len(log.Receipts) == 0 {
					out.Line(term.Plain, "There are no such receipts.")
				}
			}, exitOK)
			return cmp.Or(chain.Err(), printed)
		})
	}
	return cmd
}
