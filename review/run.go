package review

import (
	"cmp"
	"context"

	"wavegate/probe"
	"wavegate/review/internal/consult"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/execute"
	"wavegate/review/internal/rules"
)

// run runs the branch's commands, consults the judge, and tries mutants on a branch that nothing
// blocks. If anything fails on our side, it returns no results, and only the log of what was run.
func (r *pipeline) run(ctx context.Context, start func() (*probe.Runner, error), e evidence.Evidence) (evidence.Execution, error) {
	runner, err := start()
	if err != nil {
		return evidence.Execution{}, err
	}
	request := r.request
	ctx, executor := execute.Start(ctx, e, execute.Options{
		Runner: runner, Repo: r.repo, Origin: r.origin, DefaultTip: r.defaultTip, Started: r.started,
		Jobs: request.Jobs, Keep: request.Keep, Memo: request.Memo, Afresh: request.Afresh, Progress: request.Progress,
	})
	e.Results = executor.Run(ctx)
	if !request.MergeGroup && ctx.Err() == nil && request.Judge != nil {
		e.Judge = consult.Consult(ctx, &e, consult.Options{
			Judge: request.Judge, Repo: r.repo, DefaultTip: r.defaultTip, Executor: executor, Progress: request.Progress,
		})
	}
	if !request.MergeGroup && !request.Quick && ctx.Err() == nil && rules.WouldApprove(&e) {
		e.Results.Mutation = executor.Falsify(ctx, e.Results, request.Falsify)
	}
	if e.Log, err = executor.Close(ctx); err != nil {
		e.Results = nil
	}
	return e.Execution, err
}

// awaitChecks waits for the verify entries that name an existing CI check. It comes last, so that the
// other CI has had the review's own time to finish.
func (r *pipeline) awaitChecks(ctx context.Context, e evidence.Evidence) (_ []evidence.Awaited, err error) {
	for _, step := range e.Policy.Verify {
		if step.Check == "" {
			continue
		}
		a, await := evidence.Awaited{Step: step, Skipped: rules.WhySkip(&e, step)}, r.request.AwaitCheck
		if step.IsStatus {
			await = r.request.AwaitStatus
		}
		switch {
		case a.Skipped != "":
		case await == nil:
			a.Skipped = evidence.NeedsApp
		case !rules.WouldApprove(&e):
			a.Skipped = evidence.AlreadyBlocked
		default:
			end := r.request.progress().Begin("wait for the " + a.Kind() + " " + step.Check)
			if a.Conclusion, err = await(ctx, step.Check, step.Timeout); err != nil {
				return e.Awaited, err
			}
			end(a.String())
		}
		e.Awaited = append(e.Awaited, a)
	}
	return e.Awaited, nil
}

// Envision asks the judge what a perfect result looks like, before there is any work. The request needs
// only its issues, its base and its judge.
func (p *Project) Envision(ctx context.Context, request Request) (vision string, used Judged, err error) {
	e := p.newEvidence(request)
	e.Task, e.Location.Head = readIssues(request.Issues), p.defaultTip
	if p.origin.IsLocal() {
		e.Location.Head = cmp.Or(p.origin.Tip(e.Task.Contract.Base), p.defaultTip)
	}
	return consult.Envision(ctx, e, consult.Options{Judge: request.Judge, Repo: p.repo, Progress: request.Progress})
}
