// Command wavegate reviews branches, and believes nothing that they say about themselves.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
	"wavegate/review"
)

// exitCode is the program's exit status. It is also an error, which a verb returns to exit without
// a further message.
type exitCode int

const (
	exitOK           exitCode = 0
	exitChanges      exitCode = 1
	exitUsage        exitCode = 2
	exitQuestions    exitCode = 3
	exitInconclusive exitCode = 4
	exitInterrupted  exitCode = 130
)

func (c exitCode) Error() string { return fmt.Sprint("exit ", int(c)) }

func exitFor(outcome review.Outcome) exitCode {
	switch outcome {
	case review.Approve:
		return exitOK
	case review.ChangesRequested:
		return exitChanges
	case review.QuestionsBlocking:
		return exitQuestions
	case review.Inconclusive:
	}
	return exitInconclusive
}

// group returns a verb that only holds other verbs. It fails for a mistyped one, where Cobra's
// default would print the help and succeed.
func group(use, short string, verbs ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		cmd.SetOut(os.Stderr)
		return cmp.Or(cmd.Help(), error(exitUsage))
	}}
	cmd.AddCommand(verbs...)
	return cmd
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "wavegate",
		Short: "Review branches by re-running their checks and proving their criteria",
		Long: `wavegate reviews a branch, and believes nothing that it says about itself.

Exit codes: 0 approve, 1 changes-requested or a row handed back, 2 wrong usage or an
unreadable file, 3 questions-blocking or waiting for a person, 4 inconclusive.`,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	root.AddCommand(checkCommand(), hookCommand(), mcpCommand(), reviewCommand(), criteriaCommand(), siblingsCommand(), matrixCommand(), initCommand(),
		doctorCommand(), sweepCommand(), demoCommand(),
		setupCommand(), serveCommand(), uiCommand(), rerunCommand(), waveCommand(), relockCommand(), landCommand(),
		showCommand(), rulesCommand(), logCommand(), ledgerCommand(), judgeCommand(), schemaCommand())
	root.AddCommand(rulingCommands()...)
	addCompletions(root)
	return root
}

func main() { os.Exit(int(run())) }

// run runs the command line, prints any error with its hint, and returns the exit code.
func run() exitCode {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the program at once

	started := false
	root := rootCommand()
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmd.ValidateFlagGroups()
		started = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	if code, said := errors.AsType[exitCode](err); said || err == nil {
		return code
	}

	stderr := term.New(os.Stderr)
	if ctx.Err() != nil {
		stderr.Line(term.Plain, "wavegate: stopped")
		return exitInterrupted
	}
	stderr.Line(term.Plain, "wavegate: "+err.Error())
	if input, ok := errors.AsType[*gitops.InputError](err); ok {
		stderr.Line(term.Plain, "hint: "+input.Mend)
		return exitUsage
	} else if !started {
		hint := fmt.Sprintf("hint: see \"%s --help\"", cmd.CommandPath())
		if strings.Contains(cmd.Use, "BRANCH") && strings.HasPrefix(err.Error(), "unknown") {
			hint += "; if that was meant as a branch, git allows no name that starts with a dash"
		}
		stderr.Line(term.Plain, hint)
		return exitUsage
	}
	return exitInconclusive
}
