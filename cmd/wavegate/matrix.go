package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
	"wavegate/review"
)

func matrixCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "matrix [BRANCH...]",
		Short: "Predict how every pair of branches merges, and propose a landing order",
		Long: `matrix predicts the merge of every pair of branches. With none named, they are the rows of --wave,
or else the branches that match the policy.

--build also finds branches that merge cleanly and break together. It merges all that it can with the
base's tip, runs the verify commands once, and only if they fail searches among the rows, first those
that the failure points at.`,
	}
	var (
		clone    cloneFlags
		request  review.MatrixRequest
		building review.BuildRequest
	)
	clone.add(cmd)
	format, flags := addFormat(cmd), cmd.Flags()
	flags.StringVar(&request.Base, "base", "", "the `BRANCH` that they would merge into (default the default branch)")
	flags.StringVar(&request.Wave, "wave", "", "take the rows of the wave or plan with this `NAME`")
	flags.StringArrayVar(&request.Branches, "sibling", nil, "one more `BRANCH`; repeatable")
	flags.StringArrayVar(&request.Landed, "landed", nil, "a `BRANCH` that has been merged; repeatable")
	flags.IntVar(&building.MostRuns, "most-runs", 100, "with --build, stop after `N` verify runs; 0 for no limit")
	flags.BoolVar(&building.Keep, "keep", false, "with --build, keep the worktrees")
	build := flags.Bool("build", false, "also find the branches that break together")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if building.MostRuns < 0 {
			return &gitops.InputError{
				Problem: "--most-runs is negative",
				Mend:    "give a number of runs, or 0 for no limit",
			}
		} else if !*build && (building.Keep || flags.Changed("most-runs")) {
			return &gitops.InputError{Problem: "--keep and --most-runs are about a build", Mend: "add --build"}
		}
		return withApp(func(a *app.App) error {
			where, err := clone.read()
			if err != nil {
				return err
			}
			request.Branches = append(args, request.Branches...)
			progress := term.StartProgress(os.Stderr)
			building.Progress = progress.Report
			m, err := a.Matrix(cmd.Context(), where, request, map[bool]*review.BuildRequest{true: &building}[*build])
			progress.Stop()
			if m == nil || cmd.Context().Err() != nil {
				return err
			}
			return cmp.Or(err, printAs(format, m, (*term.Printer).Matrix, exitOK))
		})
	}
	return cmd
}
