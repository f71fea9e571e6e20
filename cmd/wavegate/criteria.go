package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review"
)

func criteriaCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "criteria FILE",
		Short: "Show how an issue is read, from a file, or by its number or key",
		Args:  cobra.ExactArgs(1),
	}
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withApp(func(a *app.App) error {
			issue, err := readIssue(cmd.Context(), a, app.Clone{Dir: "."}, cmp.Or(args[0], `""`))
			if err != nil {
				return err
			}
			contract, err := review.ReadIssue(issue.File, issue.Labels)
			if err != nil {
				return err
			}
			return printAs(format, contract, printContract, exitOK)
		})
	}
	return cmd
}

func printContract(out *term.Printer, contract review.Contract) {
	printCriteria(out, "", contract)
	out.Line(term.Plain, "")
	out.Item(term.Bold, "Files: ", contract.Scope())
	out.Item(term.Bold, "Risk:  ", cmp.Or(string(contract.Risk), "derived from the diff"))
	if contract.Base != "" {
		out.Item(term.Bold, "Base:  ", contract.Base)
	}
	for _, note := range contract.Notes {
		out.Item(term.Yellow, "Note:  ", note)
	}
	printWarnings(out, "", contract)
}

// printCriteria gives each criterion its number, its kind, and its other markers.
func printCriteria(out *term.Printer, indent string, contract review.Contract) {
	if len(contract.Criteria) == 0 {
		out.Item(term.Plain, indent, "The issue has no criteria.")
	}
	for i, criterion := range contract.Criteria {
		text := criterion.Text
		if markers := lists.Without(criterion.Markers, []string{string(criterion.Kind)}); len(markers) > 0 {
			text += " (" + strings.Join(markers, ", ") + ")"
		}
		if criterion.Probe != "" {
			text += "\nprobe: " + criterion.Probe
		}
		out.Item(term.Bold, fmt.Sprintf("%s%d. %-11s", indent, i+1, criterion.Kind), text)
	}
}

func printWarnings(out *term.Printer, indent string, contract review.Contract) {
	for _, warning := range contract.Warnings {
		out.Item(term.Yellow, indent+"Warning: ", prose.Sentence(warning))
	}
}
