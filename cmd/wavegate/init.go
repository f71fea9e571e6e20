package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/agents"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
	"wavegate/review"
)

// initResult is what init prints as JSON.
type initResult struct {
	app.Draft
	Agents  string         `json:"agents"` // for AGENTS.md
	Written bool           `json:"written"`
	Hooks   []agents.Edit  `json:"hooks,omitempty"`
	Trial   *review.Trial  `json:"trial,omitempty"`
	Replay  []app.Replayed `json:"replay,omitempty"`
}

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write a policy for the projects in this clone",
		Long: "init detects the projects and workspaces in this clone, and writes " + review.PolicyPath + `.

It then tries that policy on the default branch, in the sandbox, and says how many tests passed or what
is missing. What it finds doesn't change the exit code. With --config, it writes nothing, and tries
that file.

With --hook, it also installs a Stop hook and instructions for that coding agent, and keeps a policy that exists.`,
		Args: cobra.NoArgs,
	}
	var flags cloneFlags
	flags.add(cmd)
	format := addFormat(cmd)
	force := cmd.Flags().Bool("force", false, "replace the policy that is there")
	dryRun := cmd.Flags().Bool("dry-run", false, "print the policy, and write nothing")
	noTrial := cmd.Flags().Bool("no-trial", false, "don't try the policy")
	replay := cmd.Flags().Uint16("replay", 0, "then show what the last `N` merged changes would have got")
	hooks := cmd.Flags().StringSlice("hook", nil, "install the hook for `AGENT`: "+agents.Names()+"; repeatable")
	cmd.MarkFlagsMutuallyExclusive("hook", "config")
	cmd.MarkFlagsMutuallyExclusive("hook", "replay")

	onlyPassage := cmd.Flags().Bool("agents", false, "print only the passage for AGENTS.md")
	for _, other := range []string{"force", "dry-run", "no-trial", "replay", "format", "hook"} {
		cmd.MarkFlagsMutuallyExclusive("agents", other)
	}

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *onlyPassage {
			return printText("\n" + agents.Instructions) // the file that it is added to may not end its last line
		}
		clone, err := flags.read()
		if err != nil {
			return err
		}
		draft, err := app.DraftPolicy(cmd.Context(), clone.Dir)
		if err != nil {
			return err
		}
		result := initResult{
			Draft:   draft,
			Agents:  agents.Instructions,
			Written: !*dryRun && clone.Policy == nil && (*force || !draft.Exists),
		}
		out := term.New(os.Stdout)
		if result.Hooks, err = installHooks(draft, *hooks, *dryRun); err != nil {
			return err
		} else if len(result.Hooks) > 0 && draft.Exists && !*force {
			return printAs(format, result, func(out *term.Printer, r initResult) { printHooks(out, r.Hooks, *dryRun) }, exitOK)
		} else if !format.isJSON() && len(result.Hooks) > 0 {
			defer printHooks(out, result.Hooks, *dryRun)
		}
		switch {
		case result.Written:
			err = draft.Write()
		case *dryRun || clone.Policy != nil:
		case *replay == 0:
			err = &gitops.InputError{
				Problem: draft.Path + " exists already",
				Mend:    "pass --force to replace it, or --dry-run to see what init would write",
			}
		default:
			clone.Policy, err = readFile(draft.Path)
		}
		if err != nil {
			return err
		}
		showsDraft := clone.Policy == nil && !format.isJSON()
		if showsDraft {
			printDraft(out, result)
		}
		clone.Policy = cmp.Or(clone.Policy, &review.File{Name: review.PolicyPath, Content: []byte(draft.Policy)})
		if !*noTrial && !*dryRun && (result.Written || *replay == 0) {
			if result.Trial, err = tryPolicy(cmd.Context(), clone); err != nil {
				return err
			} else if !format.isJSON() {
				printTrial(out, result.Trial, clone.Policy.Name)
			}
		}
		if showsDraft && result.Written {
			printNextSteps(out, result)
		}
		if *replay > 0 {
			result.Replay, err = runReplay(cmd.Context(), clone, int(*replay), !format.isJSON())
		}
		if err == nil && format.isJSON() {
			return printJSON(result)
		}
		return err
	}
	return cmd
}

func printDraft(out *term.Printer, result initResult) {
	if !result.Written {
		out.Verbatim(term.Plain, "", result.Policy)
		return
	}
	out.Item(term.Bold, "Found: ",
		cmp.Or(strings.Join(result.Projects, ", "),
			"no project with checks that wavegate knows; add your own under verify"))
	out.Item(term.Bold, "Wrote: ", result.Path)
}

func printNextSteps(out *term.Printer, result initResult) {
	out.Item(term.Bold, "Next:  ", `merge it into the default branch, which reviews read it from. Until then, "wavegate check" uses `+
		"this file, and review needs --config "+review.PolicyPath+".")
	if len(result.Hooks) == 0 {
		out.Item(term.Bold, "Agents: ", `"wavegate init --hook AGENT" has one check its work before it stops: `+agents.Names()+".")
	}
}

func runReplay(ctx context.Context, clone app.Clone, count int, show bool) (all []app.Replayed, err error) {
	out, progress := term.New(os.Stdout), term.StartProgress(os.Stderr)
	approved, disclosed := 0, 0
	err = withApp(func(a *app.App) error {
		return a.Replay(ctx, clone, count, review.Request{Progress: progress.Report, Falsify: new(time.Duration)},
			func(change app.Replayed) {
				all = append(all, change)
				if change.Record.Outcome == review.Approve {
					approved++
				}
				if len(change.Record.FindingsThat(review.Disclosure)) > 0 {
					disclosed++
				}
				if show {
					progress.Above(func() { printReplayed(out, change) })
				}
			})
	})
	progress.Stop()
	if err == nil && show {
		out.Heading(fmt.Sprintf("%d of %d changes would have been approved; %d carry a disclosure.",
			approved, len(all), disclosed))
	}
	return all, err
}

func printReplayed(out *term.Printer, change app.Replayed) {
	out.Item(term.StyleOf(change.Record.Outcome), fmt.Sprintf("%s %-19s", change.Commit.Short(), change.Record.Outcome),
		change.Subject)
	for _, problem := range change.Record.Problems {
		out.Item(term.Plain, "    ", problem)
	}
	for _, f := range change.Record.Findings {
		out.Item(term.Faint, fmt.Sprintf("    %s: ", f.Rule), strings.TrimSpace(f.Place()+" "+f.Message))
	}
}
