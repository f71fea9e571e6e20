package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wavegate/gitops"
)

// addCompletions sets up shell completion for a verb and its subcommands. It infers what an
// argument or a flag takes from the placeholder in its help, such as BRANCH or FILE.
func addCompletions(cmd *cobra.Command) {
	if strings.Contains(cmd.Use, "BRANCH") && cmd.Flags().Lookup("repo") != nil {
		cmd.ValidArgsFunction = completeBranch
	} else if cmd.ValidArgs == nil && !strings.Contains(cmd.Use, "FILE") && !strings.Contains(cmd.Use, "PLAN") {
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		complete := cobra.NoFileCompletions
		switch name, _ := pflag.UnquoteUsage(flag); name {
		case "FILE", "DIR", "COMMAND":
			return
		case "BRANCH":
			complete = completeBranch
		}
		if format, ok := flag.Value.(*format); ok {
			complete = cobra.FixedCompletions(format.choices, cobra.ShellCompDirectiveNoFileComp)
		}
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails only for a flag that doesn't exist
	})
	for _, verb := range cmd.Commands() {
		addCompletions(verb)
	}
}

// completeBranch offers the branches that the clone knows, without contacting a remote.
func completeBranch(cmd *cobra.Command, _ []string, typed string) (branches []string, _ cobra.ShellCompDirective) {
	dir, _ := cmd.Flags().GetString("repo")
	if repo, err := gitops.Open(cmd.Context(), dir); err == nil {
		branches, _ = repo.KnownBranches(cmd.Context())
	}
	return slices.DeleteFunc(branches, func(branch string) bool { return !strings.HasPrefix(branch, typed) }),
		cobra.ShellCompDirectiveNoFileComp
}
