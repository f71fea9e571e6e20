package server

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/markdown"
	"wavegate/review"
)

// patience is how many attempts a look gets before its check says that wavegate is in trouble.
const patience = 4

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
			err = errors.Join(err, l.retire(ctx, &standing))
		}
	}
	if head == "" || !isOurs {
		return err
	}
	const title = "Inconclusive: wavegate couldn't do its job"
	latest, _ := l.Checks(ctx, head, checkName(project), false) // if that fails, a second check is the lesser harm
	if slices.ContainsFunc(latest, func(c forge.Check) bool { return c.Output != nil && c.Output.Title == title }) {
		return err
	}
	_, startErr := l.StartCheck(ctx, forge.Check{
		Name: checkName(project), Head: head, ExternalID: externalID(l.job.Target), Conclusion: forge.ActionRequired, Actions: []forge.Action{rerunButton},
		Output: &forge.Output{
			Title:   title,
			Summary: "Nothing counts against the branch, and wavegate will keep trying.\n\n" + markdown.Block(markdown.Cut(cause.Error(), 4000)),
		},
	})
	return errors.Join(err, startErr)
}
