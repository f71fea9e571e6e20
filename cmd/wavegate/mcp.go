package main

import (
	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/tools"
)

func mcpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools criteria, check, explain and siblings to a coding agent, over standard input and output",
		Args:  cobra.NoArgs,
	}
	var where cloneFlags
	where.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return withApp(func(a *app.App) error {
			clone, err := where.read()
			if err != nil {
				return err
			}
			return tools.Serve(cmd.Context(), a, clone, version())
		})
	}
	return cmd
}
