package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "demo", Short: "Build a small wave of branches, and review it", Args: cobra.NoArgs}
	format := addFormat(cmd)
	keep := cmd.Flags().Bool("keep", false, "keep the sample repository, to try the other verbs on")
	serve := cmd.Flags().Bool("serve", false, "push the wave to a stand-in GitHub, and let the App review it")
	wait := cmd.Flags().Bool("wait", false, "with --serve, keep the App's pages up until Ctrl-C (default on a terminal)")
	cmd.MarkFlagsMutuallyExclusive("serve", "format")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		config, err := app.ConfigFromEnv()
		if err != nil {
			return err
		}
		dir, err := os.MkdirTemp("", "wavegate-demo-")
		if err != nil {
			return err
		}
		if !*keep {
			defer func() { err = cmp.Or(err, gitops.RemoveAll(dir)) }()
		}
		wave := fixtures.NewWave(dir)
		if wave.Err != nil {
			return wave.Err
		}
		if *keep {
			defer term.New(os.Stderr).Line(term.Plain,
				fmt.Sprintf("\nThe clone is %s, and the issues are beside it.", wave.Repo.Dir))
		}
		config.Home = filepath.Join(dir, "state")
		if *serve && config.Sandbox != probe.ModeBwrap {
			// The sample's code is our own, so even the server may run it without a sandbox.
			if _, err := probe.NewRunner(cmd.Context(), probe.Config{
				Home: config.Home, Mode: probe.ModeBwrap,
			}); err != nil {
				config.Sandbox = probe.ModeNone
			}
		}
		config.DatabaseURL = "" // the sample stays out of a real ledger
		a, err := app.New(config)
		if err != nil {
			return err
		}
		if *serve {
			waits := *wait || (!cmd.Flags().Changed("wait") && term.New(os.Stdout).IsTerminal())
			return errors.Join(serveWave(cmd.Context(), a, wave, dir, waits), a.Close())
		}
		return errors.Join(reviewWave(cmd.Context(), a, wave, format), a.Close())
	}
	return cmd
}

func reviewWave(ctx context.Context, a *app.App, wave *fixtures.Wave, format *format) error {
	out, progress := term.New(os.Stdout), term.StartProgress(os.Stderr)
	defer progress.Stop()
	for _, row := range wave.Rows {
		wave.Push(row, wave.Repo.Origin)
	}
	if wave.Err != nil {
		return wave.Err
	}
	var records []*review.Record
	for _, row := range wave.Rows {
		issues := []review.Issue{{File: review.File{Name: "the issue", Content: []byte(row.Issue)}}}
		reviewed, err := a.Review(ctx, app.Clone{Dir: wave.Repo.Dir}, review.Request{
			Branch: row.Branch, Issues: issues, Progress: progress.Report,
		})
		if err != nil {
			return err
		}
		record := reviewed.Record
		records = append(records, record)
		if !format.isJSON() {
			progress.Above(func() {
				out.Heading("━━ " + row.Branch + ": " + row.Story)
				out.Record(record)
			})
		}
		if record.Outcome == review.Inconclusive {
			return errors.New("the demo couldn't be reviewed here: " + record.Problems[0])
		}
	}
	if format.isJSON() {
		return printJSON(map[string][]*review.Record{"records": records})
	}
	progress.Above(func() {
		out.Heading("━━ The wave")
		for _, record := range records {
			out.Item(term.StyleOf(record.Outcome), fmt.Sprintf("%-19s", record.Outcome), record.Branch)
		}
	})
	return nil
}
