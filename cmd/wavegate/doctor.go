package main

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
)

func doctorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check that this machine and this clone can run reviews",
		Args:  cobra.NoArgs,
	}
	var flags cloneFlags
	flags.add(cmd)
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		clone, err := flags.read()
		if err != nil {
			return err
		}
		return withApp(func(a *app.App) error {
			checks := a.Doctor(cmd.Context(), clone)
			if format.isJSON() {
				err = printJSON(map[string][]app.Diagnosis{"checks": checks})
			} else {
				printDiagnoses(term.New(os.Stdout), checks)
			}
			if err == nil && slices.ContainsFunc(checks, func(d app.Diagnosis) bool { return d.Health == app.Broken }) {
				return exitInconclusive
			}
			return err
		})
	}
	return cmd
}

func printDiagnoses(out *term.Printer, checks []app.Diagnosis) {
	styles := map[app.Health]term.Style{app.Healthy: term.Green, app.Weak: term.Yellow, app.Broken: term.Red}
	for _, d := range checks {
		text := d.Detail
		if d.Mend != "" {
			text += "\n→ " + d.Mend
		}
		out.Item(styles[d.Health], fmt.Sprintf("%-5s%-12s", d.Health, d.Name), text)
	}
}
