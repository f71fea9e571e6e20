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

// patience is how many attempts a look gets before its check says that wavegate is in trouble.
const patience = 4

const troubleTitle = "Inconclusive: wavegate couldn't do its job"

// isTrouble reports whether an error is neither a reason to wait, nor one that keeps us from GitHub.
func isTrouble(err error) bool {
	refusal, refused := errors.AsType[*forge.Error](err)
	return isFailure(err) && (!refused || (refusal.Wait == 0 && !refusal.Uninstalled))
}

// admitTrouble shuts the gate on the event's commit, and says why. The job goes on trying.
func (l *look) admitTrouble(ctx context.Context, cause error) error {
	live, err := l.Ledger.Live(ctx, l.Key, "")
	known, _ := l.projects.LoadOrStore(l.ID, review.Defaults())
	project, _ := known.(*review.Project)
	target, head := l.job.Target, l.job.Head
	isOurs := target.Pull != 0 || target.Group.Head != "" || project.Row(target.Branch).Matches
	for _, standing := range live {
		if standing.Target.Branch == target.Branch && (target.Branch != "" || standing.Target.Pull == target.Pull) {
			isOurs, head = true, cmp.Or(head, standing.Head)
			err = errors.Join(err, l.suspend(ctx, &standing))
		}
	}
	if head == "" || !isOurs {
		return err
	}
	latest, _ := l.Checks(ctx, head, checkName(project), false) // if that fails, a second check is the lesser harm
	if slices.ContainsFunc(latest, func(c forge.Check) bool { return c.Output != nil && c.Output.Title == troubleTitle }) {
		return err
	}
	_, startErr := l.StartCheck(ctx, forge.Check{
		Name: checkName(project), Head: head, ExternalID: externalID(l.job.Target), Conclusion: forge.ActionRequired, Actions: []forge.Action{rerunButton},
		Output: &forge.Output{
			Title:   troubleTitle,
			Summary: "Nothing counts against the branch, and wavegate will keep trying.\n\n" + markdown.Block(markdown.Cut(cause.Error(), 4000)),
		},
	})
	return errors.Join(err, startErr)
}

// suspend parts a standing from its check, until a look succeeds. It stays live, so that it goes on holding
// back the others at its commit.
func (l *look) suspend(ctx context.Context, standing *ledger.Standing) error {
	if standing.Title == troubleTitle && standing.State == "" {
		return nil
	}
	if err := l.cancelCheck(ctx, standing); err != nil {
		return err
	}
	if standing.Target != l.job.Target {
		if err := l.lookAt(ctx, lookJob{Target: standing.Target}); err != nil {
			return err
		}
	}
	standing.State, standing.CheckID, standing.Concluding, standing.Shown = "", 0, true, ""
	standing.Conclusion, standing.Title, standing.Remark, standing.Record = forge.ActionRequired, troubleTitle, "", ""
	return l.Ledger.Stand(ctx, l.Key, standing)
}
