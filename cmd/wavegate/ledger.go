package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
)

func ledgerCommand() *cobra.Command {
	return group("ledger", "Verify the receipts, back them up, or move them",
		verifyCommand(), backupCommand(), moveCommand())
}

type verification struct {
	OK     bool         `json:"ok"`
	Chains []*app.Chain `json:"chains"`
}

func verifyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Find any receipt or record that was edited, removed or moved",
		Args:  cobra.NoArgs,
	}
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withApp(func(a *app.App) error {
			chains, err := a.VerifyLedger(cmd.Context())
			return reportChains(format, chains, err)
		})
	}
	return cmd
}

func moveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "move [FILE]", Short: "Copy the SQLite ledger, or a backup, into PostgreSQL", Args: cobra.MaximumNArgs(1),
		Long: `move copies the ledger in WAVEGATE_HOME, or the one in FILE, into the empty database at
WAVEGATE_DATABASE_URL, with its unfinished jobs, and verifies the copy. Stop the server first.
The file is kept.`,
	}
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withApp(func(a *app.App) error {
			chains, err := a.MoveLedger(cmd.Context(), append(args, "")[0])
			return reportChains(format, chains, err)
		})
	}
	return cmd
}

func reportChains(format *format, chains []*app.Chain, err error) error {
	if err != nil {
		return err
	} else if slices.ContainsFunc(chains, func(c *app.Chain) bool { return c.Err() != nil }) {
		return printAs(format, verification{false, chains}, printVerification, exitInconclusive)
	}
	return printAs(format, verification{true, chains}, printVerification, exitOK)
}

func printVerification(out *term.Printer, v verification) {
	for _, chain := range v.Chains {
		if chain.Err() == nil {
			out.Item(term.Green, "ok      ",
				fmt.Sprintf("%s: %d receipts, ending in %s", chain.Repo, chain.Seq, chain.Hash))
		}
		for _, fault := range chain.Faults {
			out.Item(term.Red, "broken  ", chain.Repo+": "+fault.Problem)
		}
	}
	if len(v.Chains) == 0 {
		out.Line(term.Plain, "The ledger holds no receipts.")
	} else if !v.OK {
		out.Line(term.Plain,
			"Nothing passes on a broken chain. Restore the ledger from a backup, or move it aside to start afresh.")
	}
}

func backupCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the ledger to a new file, even while it is in use",
		Args:  cobra.ExactArgs(1),
	}
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withApp(func(a *app.App) error {
			if err := a.BackUpLedger(cmd.Context(), args[0]); err != nil {
				return err
			}
			return printAs(format, map[string]string{"file": args[0]}, func(out *term.Printer, _ map[string]string) {
				out.Line(term.Plain,
					"Saved "+args[0]+
						". To restore it, stop wavegate, "+
						"and put it in WAVEGATE_HOME in place of ledger.db and its -wal and -shm files;"+
						` for PostgreSQL, run "wavegate ledger move" on it.`)
			}, exitOK)
		})
	}
	return cmd
}
