package main

import (
	"embed"

	"github.com/spf13/cobra"
)

//go:embed schemas
var schemas embed.FS

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema policy|plan|record",
		Short:     "Print a JSON Schema, for an editor or a script",
		Example:   "  wavegate schema policy > .github/wavegate.schema.json",
		ValidArgs: []string{"policy", "plan", "record"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(_ *cobra.Command, args []string) error {
			schema, err := schemas.ReadFile("schemas/" + args[0] + ".json")
			if err != nil {
				return err
			}
			return printText(string(schema))
		},
	}
}
