package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/probe"
)

func sweepCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "sweep",
		Short: "Remove the probe worktrees of reviews that have stopped",
		Args:  cobra.NoArgs,
	}
	var dir string
	addRepoFlag(cmd, &dir)
	format := addFormat(cmd)
	expiry := cmd.Flags().Duration("expiry", probe.DefaultExpiry, "remove a dirty worktree too once it is this `OLD`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withApp(func(a *app.App) error {
			swept, err := a.Sweep(cmd.Context(), dir, *expiry)
			if err != nil {
				return err
			}
			code := exitOK
			if slices.ContainsFunc(swept, func(s probe.Swept) bool { return s.Fate == probe.FateFailed }) {
				code = exitInconclusive
			}
			return printAs(format, sweeping{swept}, printSwept, code)
		})
	}
	return cmd
}

type sweeping struct {
	Worktrees []probe.Swept `json:"worktrees"`
}

func printSwept(out *term.Printer, result sweeping) {
	swept := result.Worktrees
	fates := map[probe.Fate]int{}
	for _, s := range swept {
		fates[s.Fate]++
		out.Item(term.Bold, fmt.Sprintf("%-10s", s.Fate), fmt.Sprintf("%s (%s)", s.Path, s.Reason))
	}
	out.Line(term.Plain, fmt.Sprintf("Worktrees seen: %d, removed: %d.", len(swept), fates[probe.FateRemoved]))
	if fates[probe.FateDirty] > 0 {
		out.Line(term.Plain, `When you have looked at the dirty ones, "wavegate sweep --expiry 0" removes them.`)
	}
}
