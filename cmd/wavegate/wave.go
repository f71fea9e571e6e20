package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
)

func waveCommand() *cobra.Command {
	return group("wave", "Lock a plan, run it with workers, and close it",
		lockCommand(), runCommand(), statusCommand(), rollbackCommand(), closeCommand())
}

func lockCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lock PLAN",
		Short: "Lock a plan file, and its rows' criteria and files",
		Args:  cobra.ExactArgs(1),
	}
	return withClone(cmd, func(ctx context.Context, session cloneSession, args []string) error {
		plan, err := readFile(cmp.Or(args[0], "."))
		if err != nil {
			return err
		}
		locked, err := session.Lock(ctx, *plan)
		if err != nil {
			return err
		}
		return printAs(session.format, locked, printLocked, exitOK)
	})
}

func printLocked(out *term.Printer, plan *app.LockedPlan) {
	out.Line(term.Bold, "Locked the plan "+plan.Name+".")
	for _, wave := range plan.Waves {
		out.Heading(wave.Name)
		for _, row := range wave.Rows {
			out.Item(term.Plain, "  "+row.ID+"  ", row.Branch+", from "+row.Issue)
			printCriteria(out, "     ", plan.Contracts[row.ID])
			printWarnings(out, "     ", plan.Contracts[row.ID])
		}
	}
	out.Heading("Next")
	for _, note := range append(plan.Notes, fmt.Sprintf(`Run "wavegate wave run %s --worker COMMAND".`, plan.Name)) {
		out.Item(term.Plain, "  ", note)
	}
}

func runCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run NAME --worker COMMAND",
		Short: "Take a locked plan as far as it goes without a person",
		Long: `run starts a fresh worker for each row and each fix round, and reviews what it commits. It
resumes wherever the last run stopped, and it never merges.

COMMAND runs through sh, with your own rights, in a fresh worktree on the row's branch. It gets the
brief on standard input.`,
		Args: cobra.ExactArgs(1),
	}
	var options app.WaveOptions
	flags := cmd.Flags()
	flags.StringVar(&options.Worker, "worker", "", "the `COMMAND` that starts a coding agent")
	flags.IntVar(&options.Jobs, "jobs", 8, "work on up to `N` rows at once")
	flags.DurationVar(&options.Timeout, "timeout", 0, "stop a worker after this `TIME` (default never)")
	flags.BoolVar(&options.Push, "push", false, "push each row's branch once it is validated")
	flags.BoolVar(&options.CheckIn, "check-in", false, "pause halfway through each wave")
	return withClone(cmd, func(ctx context.Context, session cloneSession, args []string) error {
		if strings.TrimSpace(options.Worker) == "" {
			return &gitops.InputError{
				Problem: "wave run needs a worker",
				Mend: `name a command that reads a brief and commits, ` +
					`as in --worker 'claude -p --allowedTools Edit,Write,Bash'`,
			}
		} else if options.Jobs < 1 || options.Timeout < 0 {
			return &gitops.InputError{
				Problem: "--jobs must be at least 1, and --timeout can't be negative",
				Mend:    "leave them out for the defaults",
			}
		}
		stderr := term.New(os.Stderr)
		options.Receipt = func(r app.Receipt) { stderr.Step("", r) }
		options.Note = func(note string) { stderr.Line(term.Yellow, note) }
		result, err := session.Run(ctx, args[0], options)
		if err != nil {
			return err
		}
		return printAs(session.format, result, (*term.Printer).Ran, exitForRun(result))
	})
}

func exitForRun(r *app.WaveResult) exitCode {
	switch {
	case r.Halted != "":
		return exitInconclusive
	case r.Count(app.Unachievable) > 0:
		return exitChanges
	case r.Paused != "" || r.Count(app.Validated, app.Landed) < len(r.Rows):
		return exitQuestions
	}
	return exitOK
}

func statusCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "status NAME", Short: "Show where each row of a plan stands", Args: cobra.ExactArgs(1)}
	return withClone(cmd, func(ctx context.Context, session cloneSession, args []string) error {
		board, err := session.Status(ctx, args[0])
		if err != nil {
			return err
		}
		return printAs(session.format, board, (*term.Printer).Board, exitOK)
	})
}

func rollbackCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "rollback NAME",
		Short: "Return a wave's branches to their checkpoints, and keep their commits under refs",
		Long: `rollback takes the rows that were started and aren't validated or, if there is no unfinished row,
those that are. It asks first. It never touches a row that has landed, or the remote.`,
		Args: cobra.ExactArgs(1),
	}
	yes := cmd.Flags().Bool("yes", false, "don't ask")
	rows := cmd.Flags().StringArray("row", nil, "roll back only the row with this `ID`; repeatable")
	return withClone(cmd, func(ctx context.Context, session cloneSession, args []string) error {
		undos, err := session.Rollback(ctx, args[0], *rows, func(undos []app.Undo) error {
			if *yes {
				return nil
			}
			return askToRollBack(ctx, undos)
		})
		if err != nil {
			return err
		}
		return printAs(session.format, rolledBack{undos}, printRolledBack, exitOK)
	})
}

func describe(u app.Undo) string {
	if u.To == "" {
		return fmt.Sprintf("%s (%s): no branch, as before the wave", u.Branch, u.State)
	}
	return fmt.Sprintf("%s (%s): back to %s", u.Branch, u.State, u.To.Short())
}

func askToRollBack(ctx context.Context, undos []app.Undo) error {
	stderr := term.New(os.Stderr)
	for _, u := range undos {
		stderr.Item(term.Bold, "Row "+u.Row+"  ", describe(u))
	}
	_, _ = fmt.Fprint(os.Stderr, "Their commits will be kept under refs/wavegate/abandoned. Roll back? [y/N] ")
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n')
		answered <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case answer := <-answered:
		if slices.Contains([]string{"y", "yes"}, answer) {
			return nil
		}
	}
	stderr.Line(term.Plain, "\nNothing was rolled back. In a script, pass --yes.")
	return exitQuestions
}

type rolledBack struct {
	Rows []app.Undo `json:"rows"`
}

func printRolledBack(out *term.Printer, result rolledBack) {
	if len(result.Rows) == 0 {
		out.Line(term.Plain, "There is nothing to roll back.")
	}
	for _, u := range result.Rows {
		text := describe(u) + "."
		if u.Kept != "" {
			text += " Its commits are kept at " + u.Kept + "."
		}
		if u.Pushed {
			text += " The remote's branch is as it was."
		}
		out.Item(term.Bold, "Row "+u.Row+"  ", text)
	}
}

func closeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "close NAME",
		Short: "Account for every row, and close the plan unless something is open",
		Args:  cobra.ExactArgs(1),
	}
	return withClone(cmd, func(ctx context.Context, session cloneSession, args []string) error {
		closing, err := session.Close(ctx, args[0])
		if err != nil {
			return err
		}
		code := exitOK
		if !closing.Closed {
			code = exitQuestions
		}
		return printAs(session.format, closing, (*term.Printer).Closing, code)
	})
}
