package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"wavegate/app"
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

// rowFlags say which row a branch is, and what stands beside it.
type rowFlags struct {
	cloneFlags
	request       review.Request
	issue, report string
}

func (f *rowFlags) add(cmd *cobra.Command) {
	f.cloneFlags.add(cmd)
	flags := cmd.Flags()
	flags.StringVar(&f.request.Base, "base", "", "the `BRANCH` that it would merge into (default the default branch)")
	flags.StringVar(&f.request.Row, "id", "", "the row's `ID` (default the issue number in the branch's name)")
	flags.StringVar(&f.request.Wave, "wave", "", "`NAME` of the row's wave")
	flags.StringVar(&f.request.Anchor, "anchor", "", "the `REV` that the row is said to have started from")
	flags.StringVar(&f.request.SHA, "sha", "", "the `SHA` that the head is said to be")
	flags.StringVar(&f.issue, "issue", "", "the issue, as a Markdown `FILE`, - for standard input, or its number on GitHub")
	flags.StringVar(&f.report, "report", "", "the worker's JSON report `FILE`")
	flags.StringArrayVar(&f.request.Siblings, "sibling", nil, "a sibling `BRANCH`; repeatable (default the wave's rows, or the live row branches)")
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
	if request.Report, err = readFile(f.report); err != nil {
		return clone, request, err
	}
	if number, err := strconv.Atoi(strings.TrimPrefix(f.issue, "#")); err == nil && number > 0 {
		if err := request.Check(); err != nil {
			return clone, request, err
		}
		issue, err := a.FetchIssue(ctx, clone, number)
		request.Issues, request.Row = []review.Issue{issue}, cmp.Or(request.Row, issue.Number)
		return clone, request, err
	}
	issue, err := readFile(f.issue)
	if issue != nil {
		request.Issues = []review.Issue{{File: *issue}}
	}
	return clone, request, err
}

// readFile reads a file that a flag names. It returns nil for no name, and standard input for "-".
func readFile(name string) (*review.File, error) {
	if name == "" {
		return nil, nil
	}
	read := os.ReadFile
	if name == "-" {
		name, read = "standard input", func(string) ([]byte, error) { return io.ReadAll(os.Stdin) }
	}
	content, err := read(name)
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, &gitops.InputError{Problem: fmt.Sprintf("can't read %s: %v", name, fault.Err), Mend: "check the path; it is taken from the current folder"}
	}
	return &review.File{Name: name, Content: content}, err
}

// withApp runs use with an App that the environment configures.
func withApp(use func(*app.App) error) error {
	config, err := app.ConfigFromEnv()
	if err != nil {
		return err
	}
	a := app.New(config)
	defer func() { _ = a.Close() }() // every write has been committed by then
	return use(a)
}
