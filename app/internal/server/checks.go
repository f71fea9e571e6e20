package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/review"
)

const (
	gateName      = "wavegate"
	observingName = "wavegate (observing)"
)

func checkName(project *review.Project) string {
	if project.Settings().Observe {
		return observingName
	}
	return gateName
}

// externalID tells one check run from all others, and says what its Re-run is about. GitHub names no
// pull request for a fork's commit.
func externalID(target ledger.Target) string {
	encoded, _ := json.Marshal(target) // plain data
	return rand.Text()[:10] + string(encoded)
}

func targetOf(externalID string) (target ledger.Target, ok bool) {
	return target, len(externalID) > 10 && json.Unmarshal([]byte(externalID[10:]), &target) == nil
}

// begin makes sure that the plan's state has a check run. A completed run can't be put back in
// progress, so a new state gets a new one.
func (r *repo) begin(ctx context.Context, standing *ledger.Standing, p *plan) error {
	name := checkName(r.Project)
	fresh := false
	if standing.Head != p.head {
		standing.Since = time.Now()
	}
	if standing.Milestone = p.milestone(); standing.Head != p.head || standing.State != p.state {
		if fresh = standing.Head != p.head || standing.Concluding || standing.CheckName != name; fresh {
			leave := r.retire
			if standing.Head == p.head {
				leave = r.drop
			}
			if err := leave(ctx, standing); err != nil {
				return err
			}
			standing.CheckName, standing.ExternalID = name, externalID(p.target)
		}
		standing.Target, standing.Head, standing.State, standing.Conclusion, standing.Record, standing.Issues = p.target, p.head, p.state, "", "", nil
		standing.Base, standing.Inputs, standing.Notice = p.base, p.inputs, ""
		for _, issue := range p.issues {
			standing.Issues = append(standing.Issues, issue.Number)
		}
		if err := r.Ledger.Stand(ctx, r.Key, standing); err != nil {
			return err
		}
	}
	if standing.CheckID != 0 {
		return nil
	}
	var err error
	if !fresh {
		_, err = r.findCheck(ctx, standing)
	}
	if err == nil && standing.CheckID == 0 {
		standing.CheckID, err = r.StartCheck(ctx, forge.Check{
			Name: name, Head: p.head, ExternalID: standing.ExternalID, DetailsURL: r.Link(r.ID, standing.Row, p.head),
			Output: &forge.Output{Title: "Reviewing", Summary: "Reviewing " + markdown.Code(p.request.Branch) + " at " + p.head.Short() + "."},
		})
	}
	if err != nil {
		return err
	}
	return r.Ledger.Stand(ctx, r.Key, standing)
}

// findCheck asks what became of a write whose answer was lost. GitHub may have made it all the same.
func (r *repo) findCheck(ctx context.Context, standing *ledger.Standing) (completed bool, err error) {
	checks, err := r.Checks(ctx, standing.Head, standing.CheckName, true)
	for _, check := range checks {
		if check.ExternalID == standing.ExternalID {
			standing.CheckID, completed = check.ID, check.Conclusion != ""
		}
	}
	return completed, err
}

// retire ends a standing. The others at its commit may have shown its outcome, and its run may be
// the latest there, so they get new runs.
func (r *repo) retire(ctx context.Context, standing *ledger.Standing) error {
	head, renewal := standing.Head, review.Decision{ID: "renew-" + loop.Digest(standing.ExternalID)[:16], Verb: verbRenew}
	if err := r.drop(ctx, standing); err != nil || head == "" {
		return err
	}
	return r.note(ctx, renewal, func(other ledger.Standing) bool { return other.Head == head })
}

// drop parts a standing from its check, and from its commit.
func (r *repo) drop(ctx context.Context, standing *ledger.Standing) error {
	if standing.Head == "" {
		return nil
	} else if err := r.cancelCheck(ctx, standing); err != nil {
		return err
	}
	standing.Head, standing.State, standing.CheckID, standing.Concluding, standing.Shown, standing.Conclusion = "", "", 0, false, "", ""
	return r.Ledger.Stand(ctx, r.Key, standing)
}

// cancelCheck concludes a standing's own check, if that is unfinished.
func (r *repo) cancelCheck(ctx context.Context, standing *ledger.Standing) (err error) {
	completed := standing.Shown != ""
	if !completed && (standing.CheckID == 0 || standing.Concluding) {
		completed, err = r.findCheck(ctx, standing)
	}
	if err == nil && !completed && standing.CheckID != 0 {
		err = r.UpdateCheck(ctx, standing.CheckID, forge.Check{Conclusion: forge.Cancelled, Actions: usual, Output: &forge.Output{
			Title: "Superseded", Summary: "The branch, its base or its issue changed before this review could be published.",
		}})
	}
	return err
}

// rank orders conclusions from best to worst. A review that is still running holds the others back.
var rank = []forge.Conclusion{forge.Success, "", forge.Cancelled, forge.ActionRequired, forge.Failure}

// conclude completes the standing's check. A check belongs to a commit, so every completed run there
// is given the worst outcome among the live rows and pull requests at it.
func (r *repo) conclude(ctx context.Context, standing *ledger.Standing) error {
	return r.exclusively(ctx, ledger.Lane(fmt.Sprint(r.ID, " commit ", standing.Head)), func() error { return r.showWorst(ctx, standing) })
}

func (r *repo) showWorst(ctx context.Context, standing *ledger.Standing) error {
	all, err := r.Ledger.Live(ctx, r.Key, standing.Head)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(s ledger.Standing) bool { return s.CheckName != standing.CheckName })
	worst := slices.MaxFunc(all, func(a, b ledger.Standing) int {
		return slices.Index(rank, a.Conclusion) - slices.Index(rank, b.Conclusion)
	})
	// The others first: if ours is a success, it mustn't be noted as shown while theirs are stale.
	for _, other := range all {
		if other.Row != standing.Row && other.Shown != "" && standing.Shown == "" {
			if err := r.show(ctx, &other, worst, false); err != nil {
				return err
			}
		}
	}
	return r.show(ctx, standing, worst, true)
}

// show writes a standing's check, unless it shows that already. Another row's standing belongs to its
// own job, so it isn't saved from here, and its check is written only when ours has changed.
func (r *repo) show(ctx context.Context, standing *ledger.Standing, worst ledger.Standing, own bool) error {
	record, summary, err := r.render(ctx, standing)
	if err != nil {
		return err
	}
	change := forge.Check{Conclusion: standing.Conclusion, Actions: standing.Buttons, Output: &forge.Output{Title: markdown.Cut(standing.Title, 250), Summary: summary}}
	if worst.Conclusion != standing.Conclusion {
		change.Conclusion = cmp.Or(worst.Conclusion, forge.ActionRequired)
		why := "is still under review"
		if worst.Conclusion != "" {
			why = "got: " + worst.Title
		}
		change.Output.Title = markdown.Cut(fmt.Sprintf("%s, at the same commit, %s", worst.Row, why), 250)
		change.Output.Summary = "**" + markdown.Text(change.Output.Title) + "**\n\n" + summary
	}
	shown := loop.Digest(change)
	if !own {
		return r.UpdateCheck(ctx, standing.CheckID, change)
	} else if shown == standing.Shown {
		return nil
	}

	// GitHub appends annotations, so they go only with the request that first completes the run.
	completed := standing.Shown != ""
	if !completed && standing.Concluding {
		if completed, err = r.findCheck(ctx, standing); err != nil {
			return err
		}
	}
	if standing.Concluding = true; !completed && record != nil {
		change.Output.Annotations = annotations(record)
	}
	if err := r.Ledger.Stand(ctx, r.Key, standing); err != nil {
		return err
	}
	if err := r.UpdateCheck(ctx, standing.CheckID, change); err != nil {
		return err
	}
	standing.Shown = shown
	return r.Ledger.Stand(ctx, r.Key, standing)
}

// render returns a standing's record, if it has one, and its text.
func (r *repo) render(ctx context.Context, standing *ledger.Standing) (*review.Record, string, error) {
	record, err := r.Ledger.Record(ctx, standing.Record)
	if record == nil {
		return nil, standing.Remark, err
	}
	return record, strings.TrimSpace(standing.Remark + "\n\n" + markdown.Record(record, markdown.BodyLimit-len(standing.Remark))), err
}

func annotations(record *review.Record) (all []forge.Annotation) {
	levels := map[review.Effect]string{review.Question: "failure", review.Change: "failure", review.Disclosure: "warning", review.Advice: "notice"}
	for _, f := range record.FindingsThat(review.Question, review.Change, review.Disclosure, review.Advice) {
		if f.Path != "" && len(all) < forge.MostAnnotations {
			line := max(f.Line, 1)
			all = append(all, forge.Annotation{
				Path: f.Path, StartLine: line, EndLine: line, Level: levels[f.Effect], Title: f.Key,
				Message: markdown.Cut(markdown.Plain(f.Message+" "+f.Recommendation), 4000),
			})
		}
	}
	return all
}

// awaitCheck returns the function by which a review waits for another check of the commit. The review
// has run its own commands by then, so it gives up its slot.
func (r *repo) awaitCheck(head gitops.OID, release func()) func(context.Context, string, time.Duration) (string, error) {
	return func(ctx context.Context, name string, timeout time.Duration) (string, error) {
		release()
		deadline := time.Now().Add(timeout)
		for pause := time.Second; ; pause = min(2*pause, time.Minute) {
			checks, err := r.Checks(ctx, head, name, false)
			// Several Apps or workflows may use one name, and then all must have passed.
			if err == nil && len(checks) > 0 && !slices.ContainsFunc(checks, func(c forge.Check) bool { return c.Conclusion == "" }) {
				failed := slices.IndexFunc(checks, func(c forge.Check) bool { return c.Conclusion != forge.Success })
				return string(checks[max(failed, 0)].Conclusion), nil
			}
			if time.Now().After(deadline) {
				return "", err
			}
			select {
			case <-ctx.Done():
				return "", ctx.Err()
			case <-time.After(min(pause, time.Until(deadline))):
			}
		}
	}
}
