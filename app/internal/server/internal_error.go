package server

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/markdown"
	"wavegate/review"
)

// attemptsBeforeReport is how many attempts a look gets before its check says that wavegate is in trouble.
const attemptsBeforeReport = 4

const internalErrorTitle = "Inconclusive: wavegate couldn't do its job"

// isInternalError reports whether an error is neither a reason to wait, nor one that keeps us from GitHub.
func isInternalError(err error) bool {
	refusal, refused := errors.AsType[*forge.Error](err)
	return isFailure(err) && (!refused || (refusal.Wait == 0 && !refusal.Uninstalled))
}

// publishInternalError shuts the gate on the event's commit, and says why. The job goes on trying.
func (rec *reconciler) publishInternalError(ctx context.Context, cause error) error {
	live, err := rec.Ledger.LivePublications(ctx, rec.Key, "")
	known, _ := rec.projects.LoadOrStore(rec.ID, review.Defaults())
	project, _ := known.(*review.Project)
	target, head := rec.job.Target, rec.job.Head
	isOurs := target.Pull != 0 || target.Group.Head != "" || project.Row(target.Branch).Matches
	for _, pub := range live {
		if pub.Target.Branch == target.Branch && (target.Branch != "" || pub.Target.Pull == target.Pull) {
			isOurs, head = true, cmp.Or(head, pub.Head)
			err = errors.Join(err, rec.suspend(ctx, &pub))
		}
	}
	if head == "" || !isOurs {
		return err
	}
	latest, _ := rec.Checks(ctx, head, checkName(project), false) // if that fails, a second check is the lesser harm
	if slices.ContainsFunc(latest, func(c forge.Check) bool { return c.Output != nil && c.Output.Title == internalErrorTitle }) {
		return err
	}
	_, startErr := rec.StartCheck(ctx, forge.Check{
		Name: checkName(project), Head: head, ExternalID: externalID(rec.job.Target), Conclusion: forge.ActionRequired, Actions: []forge.Action{rerunButton},
		Output: &forge.Output{
			Title:   internalErrorTitle,
			Summary: "Nothing counts against the branch, and wavegate will keep trying.\n\n" + markdown.Block(markdown.Cut(cause.Error(), 4000)),
		},
	})
	return errors.Join(err, startErr)
}

// suspend parts a standing from its check, until a look succeeds. It stays live, so that it goes on holding
// back the others at its commit.
func (rec *reconciler) suspend(ctx context.Context, pub *ledger.Publication) error {
	if pub.Title == internalErrorTitle && pub.State == "" {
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
	pub.State, pub.CheckID, pub.Concluding, pub.Shown = "", 0, true, ""
	pub.Conclusion, pub.Title, pub.Remark, pub.Record = forge.ActionRequired, internalErrorTitle, "", ""
	return rec.Ledger.SavePublication(ctx, rec.Key, pub)
}
