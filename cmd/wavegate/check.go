package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Review the working tree as it is, with its uncommitted and untracked files",
		Long: `check changes no file, index, stash or branch, spends no fix round, and validates nothing.

Its task is the first of these: --issue, WAVEGATE_ISSUE, the issue last given for this branch, or the one
in the branch's name. With none, it checks all that needs no criteria.`,
		Example: "  wavegate check\n  wavegate check --issue ENG-142 --full",
		Args:    cobra.NoArgs,
	}
	var (
		where   cloneFlags
		options app.CheckOptions
	)
	where.add(cmd)
	format, flags := addFormat(cmd, reviewFormats...), cmd.Flags()
	flags.StringVar(&options.Issue, "issue", "", issueUsage)
	flags.BoolVar(&options.NoIssue, "no-issue", false, "check without a task, and forget the one last given for this branch")
	flags.StringVar(&options.Base, "base", "", baseUsage)
	flags.BoolVar(&options.Full, "full", false, "add the siblings, and whatever else only advises")
	cmd.MarkFlagsMutuallyExclusive("issue", "no-issue")

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withApp(func(a *app.App) error {
			clone, err := where.read()
			if err != nil {
				return err
			}
			progress := term.StartProgress(os.Stderr)
			options.Progress = progress.Report
			checked, err := a.Check(cmd.Context(), clone, options)
			progress.Stop()
			if err != nil {
				return err
			}
			code := exitForReviewed(&checked.Reviewed)
			if format.name == "text" {
				term.New(os.Stdout).Checked(checked)
				return code
			}
			return cmp.Or(printReviewed(&checked.Reviewed, checked, format), error(code))
		})
	}
	return cmd
}
