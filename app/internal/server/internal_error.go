package server

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/review"
)

// attemptsBeforeReport is how many times a reconcile job fails before its check shows the error.
const attemptsBeforeReport = 4

const internalErrorTitle = "Inconclusive: wavegate couldn't do its job"

// isInternalError reports whether err is a failure that can be shown on a check. A rate limit or an
// uninstalled App is not, because the check couldn't be written.
func isInternalError(err error) bool {
	refusal, refused := errors.AsType[*forge.Error](err)
	return isFailure(err) && (!refused || (refusal.Wait == 0 && !refusal.Uninstalled))
}

// publishFailure posts a blocking check that shows why wavegate couldn't review, and returns its commit. It needs
// neither git nor the policy.
func (rec *reconciler) publishFailure(ctx context.Context, title, outlook string, cause error) (gitops.OID, error) {
	live, err := rec.Ledger.LivePublications(ctx, rec.Key, "")
	known, _ := rec.projects.LoadOrStore(rec.ID, review.Defaults())
	project, _ := known.(*review.Project)
	target, head := rec.job.Target, rec.job.Head
	isOurs := target.Pull != 0 || target.Group.Head != "" || project.Row(target.Branch).Matches
	for _, pub := range live {
		if pub.Target.Branch == target.Branch && (target.Branch != "" || pub.Target.Pull == target.Pull) {
			isOurs, head = true, cmp.Or(head, pub.Head)
			err = errors.Join(err, rec.suspend(ctx, &pub, title, cause))
		}
	}
	if head == "" || !isOurs {
		return head, err
	}
	latest, _ := rec.Checks(ctx, head, checkName(project), false) // if this fails, a duplicate check does little harm
	if slices.ContainsFunc(latest, func(c forge.Check) bool {
		return c.Output != nil && c.Output.Title == title
	}) {
		return head, err
	}
	_, startErr := rec.StartCheck(ctx, forge.Check{
		Name:       checkName(project),
		Head:       head,
		ExternalID: externalID(rec.job.Target),
		Conclusion: forge.ActionRequired,
		Actions:    []forge.Action{rerunButton},
		Output: &forge.Output{
			Title:   title,
			Summary: outlook + "\n\n" + markdown.Block(markdown.Cut(cause.Error(), 4000)),
		},
	})
	return head, errors.Join(err, startErr)
}

// suspend detaches a publication from its check run, until a reconcile succeeds. The publication
// stays live, so that it still keeps others at its commit from passing.
func (rec *reconciler) suspend(ctx context.Context, pub *ledger.Publication, title string, cause error) error {
	if pub.Title == title && pub.State == "" {
		return nil
	}
	if err := rec.cancelCheck(ctx, pub); err != nil {
		return err
	}
	if pub.Target != rec.job.Target {
		if err := rec.queueReconcile(ctx, reconcileJob{Target: pub.Target}); err != nil {
			return err
		}
	}
	pub.State = ""
	pub.CheckID = 0
	pub.Concluding = true
	pub.Shown = ""
	pub.Conclusion = forge.ActionRequired
	pub.Title = title
	pub.Remark, pub.Cause = "", markdown.Cut(cause.Error(), 4000)
	pub.Record = ""
	return rec.Ledger.SavePublication(ctx, rec.Key, pub)
}
