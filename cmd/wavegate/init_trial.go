package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
	"wavegate/internal/prose"
	"wavegate/review"
)

// tryPolicy runs the clone's policy on its default branch. Whatever keeps it from that becomes the
// trial's need, so that its only error is an interruption.
func tryPolicy(ctx context.Context, clone app.Clone) (*review.Trial, error) {
	var trial review.Trial
	progress := term.StartProgress(os.Stderr)
	err := withApp(func(a *app.App) (err error) {
		trial, err = a.TryPolicy(ctx, clone, progress.Report)
		return err
	})
	progress.Stop()
	if err != nil {
		need := review.TrialNeed{Problem: prose.Sentence(err.Error())}
		if input, ok := errors.AsType[*gitops.InputError](err); ok {
			need.Mend = input.Mend
		}
		trial.Needs = append(trial.Needs, need)
		trial.Commands = append([]review.TrialCommand{}, trial.Commands...)
	}
	return &trial, ctx.Err()
}

// printTrial says what passed, and what is missing. Path is the policy's file.
func printTrial(out *term.Printer, trial *review.Trial, path string) {
	const lead, indent = "Tried: ", "       "
	style := term.Green
	if len(trial.Needs) > 0 {
		style = term.Yellow
	}
	if trial.Commit == "" {
		out.Item(style, lead, "nothing")
	} else {
		out.Item(style, lead, fmt.Sprintf("%s at %s; sandbox: %s", trial.Branch, trial.Commit.Short(), trial.Sandbox))
	}
	for _, c := range trial.Commands {
		out.Item(term.Faint, indent, fmt.Sprintf("%s: %s (%s)", c.Name, c.Result, roughly(c.DurationMs)))
	}
	if trial.Passed+trial.Failed > 0 {
		total := prose.Counted(trial.Passed, "test") + " passed"
		if trial.Failed > 0 {
			total += fmt.Sprintf(" and %d failed", trial.Failed)
		}
		out.Item(style, "Tests: ", total+" in "+roughly(trial.DurationMs))
	}
	for _, need := range trial.Needs {
		text := need.Problem
		if len(need.Commands) > 0 {
			text = prose.Listed(need.Commands, 3) + ": " + text
		}
		if need.Mend != "" {
			text += "\n→ " + need.Mend
		}
		out.Item(term.Red, "Needs: ", text)
		if lines := strings.Split(strings.TrimSpace(need.Output), "\n"); lines[0] != "" {
			const mostLines = 12
			out.Verbatim(term.Faint, indent+"  ", strings.Join(lines[max(len(lines)-mostLines, 0):], "\n"))
		}
	}
	if len(trial.Needs) > 0 {
		out.Item(term.Bold, "Then:  ", `"wavegate init --config `+path+`" tries it again.`)
	}
}

// roughly spells milliseconds to a tenth of a second or, below a second, as they are.
func roughly(ms int64) string {
	d := time.Duration(ms) * time.Millisecond
	if d >= time.Second {
		d = d.Round(100 * time.Millisecond)
	}
	return d.String()
}
