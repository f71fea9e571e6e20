package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/review"
)

func rulesCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "rules [KEY...]",
		Short:     "Explain a finding: what happened, how to fix it, and who can waive it",
		Long:      "KEY is a finding's key, or the name of its rule. With none, every rule is explained.",
		Example:   "  wavegate rules test-silenced",
		ValidArgs: lists.Map(review.Rules(), func(rule review.RuleInfo) string { return string(rule.Name) }),
		RunE: func(cmd *cobra.Command, keys []string) error {
			names := lists.Map(keys, func(key string) review.Rule { return review.RuleOf(strings.ToLower(strings.Trim(key, "`"))) })
			for i, name := range names {
				if len(review.Rules(name)) == 0 {
					return &gitops.InputError{
						Problem: fmt.Sprintf("%q names no rule", keys[i]),
						Mend:    "use one of " + strings.Join(cmd.ValidArgs, ", "),
					}
				}
			}
			term.New(os.Stdout).Rules(review.Rules(names...))
			return nil
		},
	}
}
