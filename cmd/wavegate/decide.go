package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/review"
)

// rulingCommands returns the verbs with which a maintainer decides about a row.
func rulingCommands() (commands []*cobra.Command) {
	for _, verb := range [][2]string{
		{"attest ID N WORDS", "Vouch that criterion N of a row is met"},
		{"defer ID N WORDS", "Put criterion N of a row off"},
		{"waive ID KEY WORDS", "Let a finding pass"},
		{"resolve ID KEY WORDS", "Close a disclosure"},
		{"accept ID WORDS", "Accept an approved row, or nod to its worker's plan"},
		{"decline ID WORDS", "Hand a row back"},
	} {
		words := len(strings.Fields(verb[0])) - 2 // the index of the first argument of WORDS
		cmd := &cobra.Command{Use: verb[0], Short: verb[1], Args: func(_ *cobra.Command, args []string) error {
			if len(args) <= words {
				return fmt.Errorf("write it as \"wavegate %s\", where WORDS say why", verb[0])
			}
			return nil
		}}
		commands = append(commands,
			deciding(cmd, func(ctx context.Context, session cloneSession, args []string) (*app.Decided, error) {
				return session.Decide(ctx, args[0], app.Ruling{
					Verb:   review.Verb(cmd.Name()),
					Target: strings.Join(args[1:words], ""),
					Words:  strings.Join(args[words:], " "),
				})
			}))
	}
	return commands
}

func relockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "relock ID [WORDS]",
		Short: "Lock a row's issue as it is now, and take the row up if it was handed back",
		Args:  cobra.MinimumNArgs(1),
	}
	name := cmd.Flags().String("issue", "",
		"lock this `FILE`, number or key, in place of the issue that the row was last given")
	return deciding(cmd, func(ctx context.Context, session cloneSession, args []string) (*app.Decided, error) {
		issue, err := readIssue(ctx, session.app, session.clone, *name)
		if err != nil {
			return nil, err
		}
		return session.Relock(ctx, args[0], issue, strings.Join(args[1:], " "))
	})
}

func landCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "land ID COMMIT",
		Short: "Record that a row landed as COMMIT, which must be on the base",
		Args:  cobra.ExactArgs(2),
	}
	return deciding(cmd, func(ctx context.Context, session cloneSession, args []string) (*app.Decided, error) {
		return session.Land(ctx, args[0], args[1])
	})
}

// deciding makes cmd record a decision in a clone, and print the result.
func deciding(
	cmd *cobra.Command, decide func(context.Context, cloneSession, []string) (*app.Decided, error),
) *cobra.Command {
	return withClone(cmd, func(ctx context.Context, session cloneSession, args []string) error {
		decided, err := decide(ctx, session, args)
		if err != nil {
			return err
		}
		return printAs(session.format, decided, (*term.Printer).Decided, exitOK)
	})
}
