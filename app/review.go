package app

import (
	"context"
	"errors"
	"slices"
	"time"

	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// Reviewed is a review's record, with what it means for the row.
type Reviewed struct {
	*review.Record
	// Standing is the row's status after the review. It is nil if the review doesn't count for the
	// row, as for a plan's row that hasn't been handed back.
	Standing *Status `json:"standing,omitempty"`
	// Brief tells a worker what to fix. It is set if the review requested changes.
	Brief string `json:"brief,omitempty"`
}

// Review reviews a branch of a user's clone or, if the request names none, its checked-out commit.
// A row's first issue is locked, and governs its later reviews.
func (a *App) Review(ctx context.Context, clone Clone, request review.Request) (*Reviewed, error) {
	s, err := a.open(ctx, clone, &request)
	var result *Reviewed
	if err == nil {
		result, err = a.manualReview(ctx, clone, s, request)
	}
	if s.Origin != nil && (isInput(err) || (result != nil && result.Head == "")) {
		err = errors.Join(err, s.Origin.Forget(ctx))
	}
	if err != nil && !isInput(err) && ctx.Err() == nil {
		return &Reviewed{Record: review.Failed(request, err)}, nil
	}
	return result, err
}

// manualReview runs a review that a user started from the command line.
func (a *App) manualReview(ctx context.Context, clone Clone, s loop.Subject, request review.Request) (*Reviewed, error) {
	if err := errors.Join(a.ledger.Check(ctx, s.Key), a.findSiblings(ctx, s, &request)); err != nil {
		return nil, err
	}
	history, err := a.ledger.History(ctx, s.Key, request.Row)
	if err != nil {
		return nil, err
	}
	given := request.Issues
	if len(given) == 0 {
		if issue, err := a.issueOfBranch(ctx, clone, s, request.Branch, history.Locked(), false); err != nil {
			return nil, err
		} else if issue != nil {
			request.Issues = []review.Issue{*issue}
		}
	}
	contract := applyHistory(history, &request)
	if last := history.LastReview().Review; last != nil && last.Source != nil && last.Source.OwnPolicy && clone.Policy == nil {
		request.Notes = append(request.Notes, loop.DefaultPolicyNow)
	}
	record, err := a.reviewWithHistory(ctx, s, request)
	if err != nil {
		return nil, err
	}
	result := &Reviewed{Record: record}
	// A worker's check of itself isn't stored, so it can neither cost the row a round nor pass it.
	if request.HandedBack != "" {
		result.Standing = new(history.Status(loop.Now{}))
	} else if a.config.WorkerOf == "" && record.Head != "" {
		history, err = a.storeManualReview(ctx, clone, s, request, record, contract)
		if err != nil {
			return nil, err
		}
		if len(given) == 1 {
			a.rememberIssue(s, placeOf(s.Origin.Repo(), request.Branch), s.Origin.Tip(record.Base), given[0])
		}
		if !history.Last(loop.Enrol).Exists() {
			result.Standing = new(history.Status(loop.Now{Head: record.Head, Inputs: local.ManualInputs(history)}))
		}
	}
	if record.Outcome == review.ChangesRequested && !history.HandedBack().Exists() {
		task, err := a.ledger.Task(ctx, s.Key, history, record)
		result.Brief = task.Brief()
		return result, err
	}
	return result, nil
}

// applyHistory adds the row's locked contract and decisions to a request. It returns the receipts
// that record the request's issue, if that is new or edited.
func applyHistory(history loop.History, request *review.Request) (receipts []loop.Receipt) {
	locked := history.Locked()
	request.Issues = slices.Clone(request.Issues)
	if len(request.Issues) == 0 && locked != nil {
		request.Issues = []review.Issue{locked.ForReview()}
		request.Notes = append(request.Notes, "No issue was given, so the one that the row is locked to was used.")
	} else if len(request.Issues) > 0 {
		switch issue, err := local.TaskOf(request.Issues[0]); {
		case err != nil || request.Issues[0].Missing: // the review says that it can't be read
		case locked == nil:
			receipts = history.FirstLock(issue)
		case loop.Digest(history.Last(loop.Lock, loop.Edit).Issue) != loop.Digest(issue):
			receipts = []loop.Receipt{{Issue: &issue, Decision: review.Decision{Verb: loop.Edit}}}
		}
	}
	history.Govern(request)
	request.HandedBack = history.HandedBack().Reason()
	return receipts
}

// storeManualReview stores a manual review, and returns the row's history after it.
//
// Naming a branch counts as asking for a verdict, so a failure can cost a fix round. A review of
// the checked-out commit costs none, like a push. Nor does a review of a plan's row, whose rounds
// the wave counts.
func (a *App) storeManualReview(
	ctx context.Context, clone Clone, s loop.Subject, request review.Request, record *review.Record, contract []loop.Receipt,
) (loop.History, error) {
	if err := a.ledger.Append(ctx, s.Key, request.Row, contract...); err != nil {
		return nil, err
	}
	history, err := a.ledger.History(ctx, s.Key, request.Row)
	if err != nil {
		return nil, err
	}
	// Only a wave and the App have a worker to ask for a written plan.
	receipt := loop.ReviewReceipt(record, local.ManualInputs(history), review.Needs{
		Acceptance: s.Project.Needs(record).Acceptance,
	})
	receipt.Review.ByHand, receipt.Review.Given = true, loop.GivenIn(request)
	receipt.Review.Source = &loop.Source{Checkout: request.Commit != "", OwnPolicy: clone.Policy != nil}
	if !s.Origin.IsLocal() {
		receipt.Review.Source.Remote = s.Origin.String()
	}
	if err := a.storeReview(ctx, s, request, record, receipt); err != nil {
		return nil, err
	}
	history, err = a.ledger.History(ctx, s.Key, request.Row)
	if err != nil || request.Commit != "" || history.Last(loop.Enrol).Exists() {
		return history, err
	}
	next := history.Asked(receipt, s.Project.Settings().FixRounds)
	return append(history, next...), a.ledger.Append(ctx, s.Key, request.Row, next...)
}

// findSiblings fills in the siblings of a request that names none: the other rows of its wave, or
// else the branches that match the policy. Branches that are recorded as landed go into Landed.
func (a *App) findSiblings(ctx context.Context, s loop.Subject, request *review.Request) error {
	if len(request.Siblings)+len(request.Landed) > 0 {
		return nil
	}
	landings, err := a.ledger.All(ctx, s.Key, loop.Land)
	if err != nil || (request.Wave == "" && len(landings) == 0 && len(s.Origin.Branches()) <= loop.ManyBranches) {
		return err
	}
	var branches []string
	if request.Wave != "" {
		reviews, err := a.ledger.All(ctx, s.Key, loop.Review)
		if err != nil {
			return err
		}
		for _, r := range reviews {
			if r.Wave == request.Wave && r.Row != request.Row {
				branches = append(branches, r.Review.Branch)
			}
		}
	}
	slices.Sort(branches)
	if len(branches) == 0 {
		branches = slices.DeleteFunc(s.Origin.Branches(), func(branch string) bool {
			return !s.Project.Row(branch).Matches || branch == request.Base
		})
	}
	for _, branch := range slices.Compact(branches) {
		if branch != request.Branch && landings.HasLanded(branch, s.Origin.Tip(branch)) {
			request.Landed = append(request.Landed, branch)
		} else {
			request.Siblings = append(request.Siblings, branch)
		}
	}
	if len(request.Siblings) <= loop.ManyBranches {
		return nil
	}
	reviews, err := a.ledger.Newest(ctx, s.Key, recentReviews, loop.Review)
	reviewedAt := map[string]time.Time{}
	for _, r := range reviews {
		reviewedAt[r.Review.Branch] = r.At
	}
	return errors.Join(err, s.LiveFirst(ctx, request.Siblings, reviewedAt))
}

// recentReviews is how many reviews are looked through for the branches that are being worked on.
const recentReviews = 1000

// Siblings predicts a branch's merges with its siblings, without a review. If the branch itself
// can't be confirmed, it returns the findings that say why.
func (a *App) Siblings(
	ctx context.Context, clone Clone, request review.Request,
) (siblings []review.Sibling, stops []review.Finding, err error) {
	s, err := a.open(ctx, clone, &request)
	if err == nil {
		err = a.findSiblings(ctx, s, &request)
	}
	if err == nil {
		siblings, stops, err = s.Project.Siblings(ctx, request)
	}
	if s.Origin != nil && (isInput(err) || len(stops) > 0) {
		err = errors.Join(err, s.Origin.Forget(ctx))
	}
	return siblings, stops, err
}
