package main

import (
	"cmp"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/export"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/review"
)

// reviewFormats are those of a review or a check, beside text and JSON.
var reviewFormats = []string{"verdict", "markdown", "brief", "sarif", "junit"}

func reviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review [BRANCH]",
		Short: "Review a branch as it is on the remote, or the checked-out commit",
		Example: `  wavegate review wave/42-discount --issue issue.md
  wavegate review --issue issue.md --format json`,
		Args: cobra.MaximumNArgs(1),
	}
	var row rowFlags
	row.add(cmd)
	format, flags := addFormat(cmd, reviewFormats...), cmd.Flags()
	flags.StringVar(&row.request.Risk, "risk", "", "the declared risk `CLASS`, in place of the issue's")
	flags.StringArrayVar(&row.request.Hints, "hint", nil, "`TEXT` that a person should look into; repeatable")
	flags.BoolVar(&row.request.Keep, "keep", false, "skip the sweep, and keep the probe worktrees")
	flags.BoolVar(&row.request.Afresh, "afresh", false,
		"run everything at the anchor again, even if another row just has")
	closes := flags.String("pull-body", "",
		"in place of --issue, those on GitHub that the pull request's body in `FILE` closes, or else its own criteria")
	cmd.MarkFlagsMutuallyExclusive("issue", "pull-body")
	falsify := flags.Duration("falsify", 0,
		"how long to try mutants for advice, in place of the policy's `TIME`; 0 for not at all")

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withApp(func(a *app.App) error {
			clone, request, err := row.read(cmd.Context(), a, args)
			if err != nil {
				return err
			}
			if body, err := readFile(*closes); err != nil {
				return err
			} else if body != nil {
				request.Description = &review.File{Name: "the description", Content: body.Content}
				request.Issues, err = a.ClosedIssues(cmd.Context(), clone, string(body.Content))
				if err != nil {
					return err
				}
			}
			if flags.Changed("falsify") {
				request.Falsify = new(max(*falsify, time.Duration(0)))
			}
			progress := term.StartProgress(os.Stderr)
			request.Progress = progress.Report
			reviewed, err := a.Review(cmd.Context(), clone, request)
			progress.Stop()
			if err != nil {
				return err
			}
			code := exitForReviewed(reviewed)
			if format.name == "text" {
				term.New(os.Stdout).Reviewed(reviewed)
				return code
			}
			return cmp.Or(printReviewed(reviewed, reviewed, format), error(code))
		})
	}
	return cmd
}

func exitForReviewed(reviewed *app.Reviewed) exitCode {
	if reviewed.Standing != nil && reviewed.Standing.State == app.Unachievable {
		return exitChanges
	}
	return exitFor(reviewed.Outcome)
}

// printReviewed prints any format but text. Whole is what JSON shows.
func printReviewed[T any](reviewed *app.Reviewed, whole T, format *format) error {
	record := reviewed.Record
	// Print the problems to stderr too, so that a person who is watching a script sees them.
	stderr := term.New(os.Stderr)
	for _, problem := range record.Problems {
		stderr.Line(term.Plain, "wavegate: "+problem)
	}
	if record.Head == "" {
		printStops(record.FindingsThat(review.Question))
	}
	switch format.name {
	case "sarif", "junit":
		return printExport(record, format)
	case "verdict":
		return printJSON(record.Verdict)
	case "markdown":
		return printText(app.Markdown(record))
	case "brief":
		return printText(reviewed.Brief)
	}
	return printJSON(whole)
}

func printExport(record *review.Record, format *format) error {
	if format.name == "sarif" {
		return printJSON(export.SARIF(record, version()))
	}
	report, err := export.JUnit(record)
	if err != nil {
		return err
	}
	return printText(report)
}

// printStops prints the findings that kept a review from starting.
func printStops(stops []review.Finding) {
	stderr := term.New(os.Stderr)
	for _, stop := range stops {
		stderr.Line(term.Plain, fmt.Sprintf("wavegate: %s: %s\nhint: %s", stop.Rule, stop.Message, stop.Recommendation))
	}
}
