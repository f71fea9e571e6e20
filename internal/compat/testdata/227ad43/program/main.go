// Command program uses the release's API as another module would. A test compiles it.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"time"

	"wavegate/app"
	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review"
)

// memo keeps nothing.
type memo struct{}

func (memo) Once(_ context.Context, _ string, _ func([]byte) bool, produce func() []byte) []byte {
	return produce()
}

// echo is a model that repeats the last message.
type echo struct{}

func (echo) Ask(_ context.Context, conversation []review.Message, _ int) (review.Reply, error) {
	last := conversation[len(conversation)-1]
	return review.Reply{Text: string(last.From) + last.Text, Model: "echo", PromptTokens: 1, AnswerTokens: 1}, nil
}

var (
	_ review.Memo  = memo{}
	_ review.Model = echo{}
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx := context.Background()
	repo := must(gitops.Open(ctx, "."))
	project := must(review.Open(ctx, must(repo.Local(ctx)), nil))
	var runner review.Runner = func(ctx context.Context) (*probe.Runner, error) {
		return probe.NewRunner(ctx, probe.Config{Home: os.Args[1], Mode: probe.ModeAuto, Limits: probe.Limits{}})
	}

	record, err := project.Review(ctx, runner, request())
	if err != nil {
		record = review.Failed(request(), err)
	}
	describe(record)
	fmt.Println(project.Needs(record) == review.Needs{Plan: true}, app.Markdown(sample()))
	contracts(ctx, project)
	merges(ctx, project, runner, record)
	run(ctx, must(runner(ctx)), repo, record.Head)
	stored(ctx)
}

func request() review.Request {
	issue := review.Issue{Number: "7", File: review.File{Name: "issue.md", Content: []byte("## Acceptance criteria\n- [ ] It works\n")}}
	r := review.Request{
		Branch: "wave/7-x", Row: "7", Iteration: 2, Issues: []review.Issue{issue}, Previous: sample(), Memo: memo{},
		Decisions: []review.Decision{{ID: "1", Verb: review.Waive, By: "ann", Subject: "key"}, {Verb: review.Attest}},
		Judge: &review.Judge{
			Model: echo{}, Budget: review.Budget{Tokens: 1000, Calls: 2, Time: time.Minute},
			Precedents: []review.Precedent{{Words: "Keep it small"}},
		},
		Falsify:  new(time.Duration),
		Progress: func(a review.Activity) { fmt.Println(a.Name, a.Result) },
	}
	if err := r.Check(); err != nil {
		log.Fatal(err)
	}
	return r
}

func sample() *review.Record {
	finding := review.Finding{Key: "k", Rule: review.RuleOf("k"), Effect: review.Change, Disposition: review.Unsettled}
	return &review.Record{
		SchemaVersion: review.SchemaVersion, Outcome: review.ChangesRequested, StartedAt: time.Now(),
		Summary:  &review.Summary{Subject: "Add x", Touches: []string{"code"}},
		Criteria: []review.Criterion{{Status: review.NotMet, Written: []review.WrittenFile{{Path: "x_test.go"}}}},
		Findings: []review.Finding{finding},
		Excerpts: map[string][]review.DiffLine{"k": {{Number: 1, Added: true, Text: "x"}}},
		Since:    &review.Since{Iteration: 1, Resolved: []review.Finding{finding}},
		Risk:     &review.Risk{Derived: "cosmetic", Reach: review.Score{Score: 1}},
		Runs:     []review.Run{{Tree: review.ControlTree, Tests: &review.Counts{Failed: 1}}},
		Siblings: []review.Sibling{{Branch: "wave/8-y", Status: review.PredictedConflict}},
		Judge: &review.Judged{
			Position: "proceed", Hearings: []review.Hearing{{Role: "prover"}},
			Claims: []review.Claim{{Text: "It works"}}, Sources: []review.Source{{Name: "README.md"}},
		},
		Verdict: &review.Verdict{
			Verdict: review.ChangesRequested, ACVerification: []review.Verification{{AC: "It works", Met: review.Partial}},
			DocumentedFormComparison: &review.Comparison{Divergences: []review.Divergence{{Deliberate: true}}},
		},
	}
}

func describe(r *review.Record) {
	switch r.Outcome {
	case review.Approve, review.QuestionsBlocking, review.Inconclusive:
		fmt.Println(r.Next(), r.Exercised(), r.ProtectedContent(), r.Since.String(), r.Risk.Reasons())
	}
	seen := map[review.Finding]review.Rule{}
	for _, finding := range append(r.FindingsThat(review.Question, review.Disclosure, review.Advice), r.Settled()...) {
		seen[finding] = finding.Rule
		fmt.Println(finding.Place(), finding.Disposition == review.Waived)
	}
	for _, run := range r.Runs {
		fmt.Println(run.Line(), run == review.Run{})
	}
	for _, hearing := range r.Judge.Hearings {
		fmt.Println(hearing.Steps[0].Tool, hearing.Steps[0].Call.Files, r.Judge.Calls, r.Judge.Usage.Model)
	}
	fmt.Println(review.Coverage(r.Siblings), string(must(json.Marshal(r))))
}

func contracts(ctx context.Context, project *review.Project) {
	locked := review.Contract{Criteria: []review.ContractCriterion{{Text: "It works"}}, Files: []string{"*.go"}, Risk: "cosmetic"}
	read := must(review.ReadIssue(request().Issues[0].File, nil))
	fmt.Println(review.Difference(locked, read), read.Allows("x.go"), read.Scope(), read.Criteria[0].IsPreserved())

	var forecast review.Forecast = must(project.Forecast(ctx))
	fmt.Println(forecast.Needs(read).Nod, forecast.Overlap(locked, read), forecast.Protected(read))

	var account review.Account = must(review.ReadReport(review.File{}))
	var settings review.Settings = project.Settings()
	plan := review.Plan{Name: "p", Waves: []review.PlanWave{{Rows: []review.PlanRow{{ID: "7"}}}}}
	fmt.Println(account.NextSteps, settings.Notify.Dispatch, plan, project.Row("wave/7-x") == review.Row{ID: "7"})
}

func merges(ctx context.Context, project *review.Project, runner review.Runner, old *review.Record) {
	var m *review.Matrix = must(project.Matrix(ctx, review.MatrixRequest{Branches: []string{"a", "b"}}))
	m.Rows = append(m.Rows, review.MatrixRow{Sibling: review.Sibling{Branch: "c", Status: review.AtAnchor}})
	m.Pairs = append(m.Pairs, review.Pair{A: "a", B: "c", Status: review.PredictedClean})
	m.Recall([]review.Break{{Branches: []string{"a", "b"}, Heads: []gitops.OID{old.Head, m.BaseTip}, Check: "tests"}})
	if err := project.Build(ctx, runner, m, review.BuildRequest{MostRuns: 4}); err != nil {
		log.Fatal(err)
	}
	describe(must(project.Refresh(ctx, old, m.Order, nil, m.Breaks)))
}

func run(ctx context.Context, runner *probe.Runner, repo *gitops.Repo, head gitops.OID) {
	session := runner.Session(repo, probe.Stamp{Row: "7", Iteration: 1})
	defer session.Close(ctx, false)
	var result probe.Result = must(must(session.Checkout(ctx, head)).Run(ctx, probe.Command{Line: "make test"}))
	var results probe.Results = result.Results
	for _, test := range append(result.Tests, probe.Test{Name: "x", Status: probe.Skipped}) {
		fmt.Println(test.Name, test.Status == probe.Passed)
	}
	for _, failure := range append(results.Failures, probe.Failure{Kind: probe.BuildError}) {
		fmt.Println(failure.Kind == probe.TestFailure, result.OK())
	}
}

func stored(ctx context.Context) {
	a := must(app.New(must(app.ConfigFromEnv())))
	defer a.Close()
	reviewed := must(a.Review(ctx, app.Clone{Dir: ".", Local: true}, request()))
	describe(reviewed.Record)
	shown := must(a.Show(ctx, app.Clone{Dir: "."}, "", reviewed.Row))
	fmt.Println(shown.State == app.Validated, shown.PullBody(), len(shown.Receipts))
}
