// Package tools serves wavegate to a coding agent, by the Model Context Protocol. Its tools only look:
// none of them records a maintainer's decision.
package tools

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/review"
)

const instructions = `wavegate reviews every branch of this repository. Call criteria to see what your task asks for, and check ` +
	`before you finish. Only a person can settle a finding whose effect is "question".`

// Serve answers on standard input and output, until the agent closes them or ctx ends.
func Serve(ctx context.Context, a *app.App, clone app.Clone, version string) error {
	server := mcp.NewServer(&mcp.Implementation{Name: "wavegate", Version: version}, &mcp.ServerOptions{Instructions: instructions})
	t := tools{a, clone}
	add(ctx, server, "criteria", "Show the task's acceptance criteria as wavegate reads them, and the files that may change.", t.criteria)
	add(ctx, server, "check", "Review the working tree as it is: run the project's checks, and look for the evidence of each criterion. "+
		"It changes no file, and takes about as long as the tests.", t.check)
	add(ctx, server, "explain", "Show a finding of the last check in full, and what its rule means.", t.explain)
	add(ctx, server, "siblings", "Predict which of the other unmerged branches the working tree would conflict with.", t.siblings)
	return server.Run(ctx, &mcp.StdioTransport{})
}

// add registers a tool whose calls end with serving, and whose errors carry their hints.
func add[In, Out any](serving context.Context, server *mcp.Server, name, description string, handle mcp.ToolHandlerFor[In, Out]) {
	tool := &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	mcp.AddTool(server, tool, func(ctx context.Context, call *mcp.CallToolRequest, in In) (*mcp.CallToolResult, Out, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(serving, cancel)()
		result, out, err := handle(ctx, call, in)
		if input, ok := errors.AsType[*gitops.InputError](err); ok {
			err = fmt.Errorf("%w\nhint: %s", err, input.Mend)
		}
		return result, out, err
	})
}

type tools struct {
	app   *app.App
	clone app.Clone
}

type taskInput struct {
	Issue string `json:"issue,omitempty" jsonschema:"The task's file, number or key, which is remembered for the branch. By default wavegate finds it."`
}

func (in taskInput) check() error {
	if in.Issue == "-" || strings.HasPrefix(in.Issue, "/dev/") {
		return errors.New("standard input carries the protocol, so name the task's file, number or key")
	}
	return nil
}

type criteriaOutput struct {
	Task string `json:"task" jsonschema:"Empty if there is none."`
	review.Contract
}

func (t tools) criteria(ctx context.Context, _ *mcp.CallToolRequest, in taskInput) (_ *mcp.CallToolResult, out criteriaOutput, err error) {
	if err := in.check(); err != nil {
		return nil, out, err
	}
	task, contract, err := t.app.CheckTask(ctx, t.clone, app.CheckOptions{Issue: in.Issue})
	if task == nil {
		contract.Notes = []string{"There is no task. Name one as the argument issue."}
	} else {
		out.Task = task.Name
	}
	out.Contract = contract
	return nil, out, err
}

type checkInput struct {
	taskInput
	Full bool `json:"full,omitempty" jsonschema:"Add the siblings, and whatever else only advises."`
}

type checkOutput struct {
	Outcome  review.Outcome     `json:"outcome" jsonschema:"approve, changes-requested, questions-blocking or inconclusive"`
	Headline string             `json:"headline"`
	Task     *app.FoundTask     `json:"task"`
	Criteria []review.Criterion `json:"criteria"`
	Findings []findingSummary   `json:"findings" jsonschema:"The open ones, with the most urgent first."`
	Problems []string           `json:"problems,omitempty" jsonschema:"What kept wavegate from doing its job."`
	Notes    []string           `json:"notes,omitempty"`
}

// findingSummary leaves a finding's output to explain.
type findingSummary struct {
	Key            string        `json:"key"`
	Effect         review.Effect `json:"effect"`
	Place          string        `json:"place,omitempty"`
	Message        string        `json:"message"`
	Recommendation string        `json:"recommendation"`
}

func (t tools) check(ctx context.Context, call *mcp.CallToolRequest, in checkInput) (*mcp.CallToolResult, checkOutput, error) {
	if err := in.check(); err != nil {
		return nil, checkOutput{}, err
	}
	checked, err := t.app.Check(ctx, t.clone, app.CheckOptions{Issue: in.Issue, Full: in.Full, Progress: progressOf(ctx, call)})
	if err != nil {
		return nil, checkOutput{}, err
	}
	findings := lists.Map(term.ByUrgency(checked.Record), func(f review.Finding) findingSummary {
		return findingSummary{f.Key, f.Effect, f.Place(), f.Message, f.Recommendation}
	})
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: term.CheckedText(checked)}}}, checkOutput{
		Outcome: checked.Outcome, Headline: checked.Headline, Task: checked.Task, Criteria: checked.Criteria,
		Findings: append([]findingSummary{}, findings...), Problems: checked.Problems, Notes: checked.Notes,
	}, nil
}

// progressOf returns what notifies the caller of each activity, or nil if it didn't ask for that.
func progressOf(ctx context.Context, call *mcp.CallToolRequest) func(review.Activity) {
	token := call.Params.GetProgressToken()
	if token == nil {
		return nil
	}
	var (
		mu    sync.Mutex // the counts must arrive in order
		count float64
	)
	return func(activity review.Activity) {
		mu.Lock()
		defer mu.Unlock()
		count++
		message := strings.TrimSuffix(activity.Name+": "+activity.Result, ": ")
		// The check goes on whether or not anybody listens.
		_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: count, Message: message})
	}
}

type explainInput struct {
	Key string `json:"key" jsonschema:"A finding's key, or the name of a rule."`
}

type explainOutput struct {
	Rule     review.Rule      `json:"rule"`
	Meaning  string           `json:"meaning"`
	Impact   string           `json:"impact"`
	Fix      string           `json:"fix"`
	Findings []review.Finding `json:"findings" jsonschema:"Those of the last check that the key names."`
}

func (t tools) explain(ctx context.Context, _ *mcp.CallToolRequest, in explainInput) (*mcp.CallToolResult, explainOutput, error) {
	key := strings.ToLower(strings.Trim(in.Key, "` "))
	rules := review.Rules(review.RuleOf(key))
	if len(rules) == 0 {
		return nil, explainOutput{}, fmt.Errorf("%.80q names no finding and no rule; check lists the findings' keys", in.Key)
	}
	rule := rules[0]
	out := explainOutput{rule.Name, rule.Meaning, rule.Impact, rule.Fix, []review.Finding{}}
	last, err := t.app.LastCheck(ctx, t.clone)
	if last != nil {
		out.Findings = append(out.Findings, lists.Filter(last.Findings, func(f review.Finding) bool { return f.Key == key || string(f.Rule) == key })...)
	}
	return nil, out, err
}

type siblingsOutput struct {
	Siblings []review.Sibling `json:"siblings"`
	Coverage string           `json:"coverage,omitempty"`
}

func (t tools) siblings(ctx context.Context, _ *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, siblingsOutput, error) {
	siblings, stops, err := t.app.CheckSiblings(ctx, t.clone)
	if len(stops) > 0 {
		err = &gitops.InputError{Problem: stops[0].Message, Mend: stops[0].Recommendation}
	}
	return nil, siblingsOutput{append([]review.Sibling{}, siblings...), review.Coverage(siblings)}, err
}
