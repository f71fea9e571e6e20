package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/review"
)

// The names of wavegate's check run. A policy that only observes uses the second.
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

// externalID returns a unique id for a check run, with the target encoded in it. A click on Re-run
// is traced back through it, because GitHub names no pull request for a fork's commit.
func externalID(target ledger.Target) string {
	encoded, _ := json.Marshal(target) // plain data
	return rand.Text()[:10] + string(encoded)
}

// targetOf decodes the target from an id that externalID made.
func targetOf(externalID string) (target ledger.Target, ok bool) {
	return target, len(externalID) > 10 && json.Unmarshal([]byte(externalID[10:]), &target) == nil
}

// ensureCheck makes sure that there is a check run for the snapshot. GitHub can't put a completed
// run back in progress, so a change after completion starts a new run.
func (r *repo) ensureCheck(ctx context.Context, pub *ledger.Publication, snap *snapshot) error {
	name := checkName(r.Project)
	fresh := false
	if pub.Head != snap.head {
		pub.Since = time.Now()
	}
	terms, err := r.fileTerms(ctx, snap.contractRow)
	if err != nil {
		return err
	}
	pub.Milestone, pub.Task, pub.TaskTerms = snap.milestone(), snap.contractRow, terms
	if pub.Head != snap.head || pub.State != snap.state {
		fresh = pub.Head != snap.head || pub.Concluding || pub.CheckName != name
		if fresh {
			leave := r.retire
			if pub.Head == snap.head {
				leave = r.detachCheck
			}
			if err := leave(ctx, pub); err != nil {
				return err
			}
			pub.CheckName, pub.ExternalID = name, externalID(snap.target)
		}
		pub.Target = snap.target
		pub.Head = snap.head
		pub.State = snap.state
		pub.Conclusion = ""
		pub.Record = ""
		pub.Issues = nil
		pub.Base = snap.base
		pub.Inputs = snap.inputs
		pub.Notice, pub.Cause = "", ""
		pub.Policy, pub.NewerPolicy, pub.Maintainers = loop.PolicyOf(r.Project), "", r.Project.Settings().Maintainers
		for _, task := range snap.tasks {
			if task.onGitHub != nil {
				pub.Issues = append(pub.Issues, task.onGitHub.Number)
			}
		}
		if err := r.Ledger.SavePublication(ctx, r.Key, pub); err != nil {
			return err
		}
	}
	if pub.CheckID != 0 {
		return nil
	}
	if !fresh {
		_, err = r.findCheck(ctx, pub)
	}
	if err == nil && pub.CheckID == 0 {
		pub.CheckID, err = r.StartCheck(ctx, forge.Check{
			Name: name, Head: snap.head, ExternalID: pub.ExternalID, DetailsURL: r.Link(r.ID, pub.Row, snap.head),
			Output: &forge.Output{
				Title:   "Reviewing",
				Summary: "Reviewing " + markdown.Code(snap.request.Branch) + " at " + snap.head.Short() + ".",
			},
		})
	}
	if err != nil {
		return err
	}
	return r.Ledger.SavePublication(ctx, r.Key, pub)
}

// findCheck looks the publication's check run up on GitHub, and sets CheckID if it exists. It is
// needed after a write whose reply was lost, which GitHub may have carried out.
func (r *repo) findCheck(ctx context.Context, pub *ledger.Publication) (completed bool, err error) {
	checks, err := r.Checks(ctx, pub.Head, pub.CheckName, true)
	for _, check := range checks {
		if check.ExternalID == pub.ExternalID {
			pub.CheckID, completed = check.ID, check.Conclusion != ""
		}
	}
	return completed, err
}

// retire ends a publication, and gives the others at the same commit new check runs. Their runs may
// show its outcome, and its run may be the latest at that commit.
func (r *repo) retire(ctx context.Context, pub *ledger.Publication) error {
	head := pub.Head
	renewal := review.Decision{ID: "renew-" + loop.Digest(pub.ExternalID)[:16], Verb: verbRenew}
	if err := r.detachCheck(ctx, pub); err != nil || head == "" {
		return err
	}
	return r.recordAndReconcile(ctx, renewal, func(other ledger.Publication) bool { return other.Head == head })
}

// detachCheck cancels a publication's unfinished check run, and clears its check and commit.
func (r *repo) detachCheck(ctx context.Context, pub *ledger.Publication) error {
	if pub.Head == "" {
		return nil
	} else if err := r.cancelCheck(ctx, pub); err != nil {
		return err
	}
	pub.Head = ""
	pub.State = ""
	pub.CheckID = 0
	pub.Concluding = false
	pub.Shown = ""
	pub.Conclusion = ""
	return r.Ledger.SavePublication(ctx, r.Key, pub)
}

// cancelCheck completes a publication's check run as cancelled, unless it is complete already.
func (r *repo) cancelCheck(ctx context.Context, pub *ledger.Publication) (err error) {
	completed := pub.Shown != ""
	if !completed && (pub.CheckID == 0 || pub.Concluding) {
		completed, err = r.findCheck(ctx, pub)
	}
	if err == nil && !completed && pub.CheckID != 0 {
		err = r.UpdateCheck(ctx, pub.CheckID, forge.Check{
			Conclusion: forge.Cancelled,
			Actions:    defaultButtons,
			Output: &forge.Output{
				Title:   "Superseded",
				Summary: "The branch, its base or its issue changed before this review could be published.",
			},
		})
	}
	return err
}

// conclusionOrder lists conclusions from best to worst. The empty one is a running review, which
// keeps others at its commit from passing.
var conclusionOrder = []forge.Conclusion{forge.Success, "", forge.Cancelled, forge.ActionRequired, forge.Failure}

// completeCheck completes the publication's check run. GitHub attaches checks to commits, so every
// completed run at a commit gets the worst conclusion of the live rows and pull requests there.
func (r *repo) completeCheck(ctx context.Context, pub *ledger.Publication) error {
	return r.withLock(ctx, ledger.LockName(fmt.Sprint(r.ID, " commit ", pub.Head)), func() error {
		return r.writeChecksAtCommit(ctx, pub)
	})
}

// writeChecksAtCommit does the work of completeCheck, under the commit's lock.
func (r *repo) writeChecksAtCommit(ctx context.Context, pub *ledger.Publication) error {
	all, err := r.Ledger.LivePublications(ctx, r.Key, pub.Head)
	if err != nil {
		return err
	}
	all = slices.DeleteFunc(all, func(s ledger.Publication) bool { return s.CheckName != pub.CheckName })
	worst := slices.MaxFunc(all, func(a, b ledger.Publication) int {
		return slices.Index(conclusionOrder, a.Conclusion) - slices.Index(conclusionOrder, b.Conclusion)
	})
	// Write the others first, so that a retry still updates them: it skips them once ours is saved.
	for _, other := range all {
		if other.Row != pub.Row && other.Shown != "" && pub.Shown == "" {
			if err := r.writeCheck(ctx, &other, worst, false); err != nil {
				return err
			}
		}
	}
	return r.writeCheck(ctx, pub, worst, true)
}

// writeCheck updates a publication's check run with the worst conclusion at its commit. If own is
// set, it skips a write that would change nothing, and saves the publication. Otherwise it only
// writes, because that publication belongs to another job.
func (r *repo) writeCheck(ctx context.Context, pub *ledger.Publication, worst ledger.Publication, own bool) error {
	record, summary, err := r.render(ctx, pub)
	if err != nil {
		return err
	}
	change := forge.Check{
		Conclusion: pub.Conclusion,
		Actions:    pub.Buttons,
		Output:     &forge.Output{Title: markdown.Cut(pub.Title, 250), Summary: summary},
	}
	if worst.Conclusion != pub.Conclusion {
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
		return r.UpdateCheck(ctx, pub.CheckID, change)
	} else if shown == pub.Shown {
		return nil
	}

	// GitHub appends annotations, so they go only with the request that first completes the run.
	completed := pub.Shown != ""
	if !completed && pub.Concluding {
		completed, err = r.findCheck(ctx, pub)
		if err != nil {
			return err
		}
	}
	pub.Concluding = true
	if !completed && record != nil {
		change.Output.Annotations = annotations(record)
	}
	if err := r.Ledger.SavePublication(ctx, r.Key, pub); err != nil {
		return err
	}
	err = r.UpdateCheck(ctx, pub.CheckID, change)
	if forge.HasStatus(err, http.StatusUnprocessableEntity) && len(change.Output.Annotations) > 0 { // the summary has them all
		r.log.Warn("GitHub refused a check, so it is sent without its annotations", "error", err)
		change.Output.Annotations = nil
		err = r.UpdateCheck(ctx, pub.CheckID, change)
	}
	if err != nil {
		return err
	}
	pub.Shown = shown
	return r.Ledger.SavePublication(ctx, r.Key, pub)
}

// render returns a publication's record, which may be nil, and its text as Markdown.
func (r *repo) render(ctx context.Context, pub *ledger.Publication) (*review.Record, string, error) {
	record, err := r.Ledger.Record(ctx, pub.Record)
	if record == nil {
		return nil, pub.Remark, err
	}
	remark := remarkOf(pub)
	return record, strings.TrimSpace(remark + "\n\n" + r.Markdown.Record(record, markdown.BodyLimit-len(remark))), err
}

// remarkOf returns what is said above a publication's record.
func remarkOf(pub *ledger.Publication) string {
	if pub.NewerPolicy == "" || pub.Record == "" {
		return pub.Remark
	}
	return "**" + loop.PolicyChanged + "** A push or `/wavegate rerun` starts that.\n\n" + pub.Remark
}

func annotations(record *review.Record) (all []forge.Annotation) {
	levels := map[review.Effect]string{
		review.Question:   "failure",
		review.Change:     "failure",
		review.Disclosure: "warning",
		review.Advice:     "notice",
	}
	for _, f := range record.FindingsThat(review.Question, review.Change, review.Disclosure, review.Advice) {
		if f.Path != "" && len(all) < forge.MaxAnnotations {
			line := max(f.Line, 1)
			all = append(all, forge.Annotation{
				Path: f.Path, StartLine: line, EndLine: line, Level: levels[f.Effect], Title: f.Key,
				Message: markdown.Cut(markdown.Plain(f.Message+" "+f.Recommendation), 4000),
			})
		}
	}
	return all
}
