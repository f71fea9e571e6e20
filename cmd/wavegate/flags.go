package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
	"wavegate/review"
)

// format is the value of --format.
type format struct {
	name    string
	choices []string
}

func addFormat(cmd *cobra.Command, more ...string) *format {
	f := &format{"text", append([]string{"text", "json"}, more...)}
	cmd.Flags().Var(f, "format", "print the result as "+strings.Join(f.choices, ", "))
	return f
}

func (f *format) String() string { return f.name }

func (f *format) Type() string { return "FORMAT" }

func (f *format) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return errors.New("use " + strings.Join(f.choices, " or "))
	}
	f.name = name
	return nil
}

func (f *format) isJSON() bool { return f.name == "json" }

func printJSON[T any](value T) error {
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

// printText prints a document unchanged, except that control characters are escaped for a terminal.
func printText(text string) error {
	_, err := fmt.Print(term.New(os.Stdout).Document(text))
	return err
}

// printAs prints a result as JSON or through text, according to the format. It returns the exit
// code as an error, for the verb to return.
func printAs[T any](f *format, result T, text func(*term.Printer, T), code exitCode) error {
	if f.isJSON() {
		return cmp.Or(printJSON(result), error(code))
	}
	text(term.New(os.Stdout), result)
	return code
}

// cloneFlags say where the branches and the policy are.
type cloneFlags struct {
	clone  app.Clone
	config string
}

func addRepoFlag(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "repo", ".", "the clone's `DIR`")
}

func (f *cloneFlags) add(cmd *cobra.Command) {
	addRepoFlag(cmd, &f.clone.Dir)
	cmd.Flags().StringVar(&f.clone.Remote, "remote", "", "`NAME` of the remote that has the branches (default origin)")
	cmd.Flags().BoolVar(&f.clone.Local, "local", false, "use the clone's own branches, not the remote's")
	cmd.Flags().StringVar(&f.config, "config", "", "read the policy from `FILE`, not from the default branch")
	cmd.MarkFlagsMutuallyExclusive("remote", "local")
}

func (f *cloneFlags) read() (_ app.Clone, err error) {
	f.clone.Policy, err = readFile(f.config)
	return f.clone, err
}

const (
	baseUsage  = "the `BRANCH` that it would merge into (default the default branch)"
	issueUsage = "the issue, as a Markdown `FILE`, - for standard input, its number, or another tracker's key"
)

// rowFlags say which row a branch is, and name its issue, report and siblings.
type rowFlags struct {
	cloneFlags
	request       review.Request
	issue, report string
}

func (f *rowFlags) add(cmd *cobra.Command) {
	f.cloneFlags.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.request.Base, "base", "", baseUsage)
	flags.StringVar(&f.request.Row, "id", "", "the row's `ID` (default the issue number in the branch's name)")
	flags.StringVar(&f.request.Wave, "wave", "", "`NAME` of the row's wave")
	flags.StringVar(&f.request.Anchor, "anchor", "", "the `REV` that the row is said to have started from")
	flags.StringVar(&f.request.SHA, "sha", "", "the `SHA` that the head is said to be")
	flags.StringVar(&f.issue, "issue", "", issueUsage)
	flags.StringVar(&f.report, "report", "", "the worker's JSON report `FILE`")
	flags.StringArrayVar(&f.request.Siblings, "sibling", nil,
		"a sibling `BRANCH`; repeatable (default the wave's rows, or the live row branches)")
	flags.StringArrayVar(&f.request.Landed, "landed", nil, "a sibling `BRANCH` that has been merged; repeatable")
}

func (f *rowFlags) read(ctx context.Context, a *app.App, args []string) (app.Clone, review.Request, error) {
	request := f.request
	if len(args) > 0 {
		if err := gitops.CheckBranchName(args[0]); err != nil {
			return app.Clone{}, request, err
		}
		request.Branch = args[0]
	}
	clone, err := f.cloneFlags.read()
	if err != nil {
		return clone, request, err
	}
	request.Report, err = readFile(f.report)
	if err != nil {
		return clone, request, err
	}
	if err := request.Check(); err != nil {
		return clone, request, err
	}
	issue, err := readIssue(ctx, a, clone, f.issue)
	if issue != nil {
		request.Issues, request.Row = []review.Issue{*issue}, cmp.Or(request.Row, issue.Number)
	}
	return clone, request, err
}

// readIssue reads the issue that a flag names. It returns nil for no name.
func readIssue(ctx context.Context, a *app.App, clone app.Clone, name string) (*review.Issue, error) {
	if name == "" {
		return nil, nil
	}
	issue, err := a.ReadIssue(ctx, clone, name)
	return &issue, err
}

// readFile reads the file that a flag names. It returns nil for no name.
func readFile(name string) (*review.File, error) {
	if name == "" {
		return nil, nil
	}
	file, err := app.ReadFile(name)
	return &file, err
}

// withApp runs use with an App that the environment configures.
func withApp(use func(*app.App) error) error {
	config, err := app.ConfigFromEnv()
	if err != nil {
		return err
	}
	a, err := app.New(config)
	if err != nil {
		return err
	}
	defer func() { _ = a.Close() }() // every write has been committed by then
	return use(a)
}

// withClone adds the flags that select a clone to a verb, and runs the verb with that clone open.
func withClone(
	cmd *cobra.Command, run func(ctx context.Context, session cloneSession, args []string) error,
) *cobra.Command {
	var flags cloneFlags
	flags.add(cmd)
	format := addFormat(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withApp(func(a *app.App) (err error) {
			session := cloneSession{app: a, format: format}
			session.clone, err = flags.read()
			if err != nil {
				return err
			}
			session.Desk, err = a.Desk(cmd.Context(), session.clone)
			if err != nil {
				return err
			}
			return run(cmd.Context(), session, args)
		})
	}
	return cmd
}

// cloneSession is an open clone, with what a verb needs to work on it.
type cloneSession struct {
	app.Desk
	app    *app.App
	clone  app.Clone
	format *format
}
