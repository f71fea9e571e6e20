package pages

import (
	"cmp"
	"fmt"
	"slices"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// chooseReview picks the record to show: the one that the URL names by id or commit, or else the
// current one. It never shows another commit's verdict for a commit that has none.
func (req request) chooseReview(p *reviewPage) (err error) {
	r, id := p.Row, req.URL.Query().Get("review")
	present := cmp.Or(r.Record, &review.Record{}).Head
	if r.publication != nil && r.publication.Head != "" {
		present = r.publication.Head
	}
	p.Head = cmp.Or(gitops.OID(req.URL.Query().Get("head")), present)
	if p.Head != present {
		if _, err := gitops.ParseOID(string(p.Head)); err != nil {
			return errNotFound
		}
	}
	p.Current = id == "" && p.Head == present
	if p.Current {
		if r.publication == nil || r.publication.Head == "" {
			p.Record = r.Record
			return nil
		}
		p.Record, err = req.Ledger.Record(req.Context(), r.publication.Record)
		return err
	}
	for _, receipt := range slices.Backward(r.History.Only(loop.Review)) {
		if receipt.ID == id || (id == "" && receipt.Head == p.Head) {
			p.Head = receipt.Head
			p.Record, err = req.Ledger.RecordOf(req.Context(), receipt)
			return err
		}
	}
	if id != "" {
		return errNotFound
	}
	return nil
}

// findBlockingRow looks for another row at the same commit that keeps this row's check from
// passing.
func (req request) findBlockingRow(p *reviewPage) error {
	own := p.Row.publication
	if own == nil || own.Conclusion != forge.Success {
		return nil
	}
	all, err := req.Ledger.LivePublications(req.Context(), p.Row.Repo.key, own.Head)
	for _, other := range all {
		if other.Conclusion != forge.Success && other.CheckName == own.CheckName {
			p.heldBy = other.Row
		}
	}
	return err
}

// addNotices says what a person who pressed Re-run, or is about to, must know.
func (req request) addNotices(p *reviewPage) error {
	r := p.Row
	if p.Record != nil && slices.Contains(p.Record.Notes, loop.DefaultPolicyNow) {
		p.Notices = append(p.Notices, loop.DefaultPolicyNow)
	}
	if !p.Current {
		return nil
	} else if r.publication != nil {
		if !p.Asked {
			return nil
		}
		workers, err := req.Ledger.Workers(req.Context())
		if workers == 0 {
			p.Notices = append(p.Notices, "No worker is alive, so the review can't start yet.")
		}
		return err
	}
	if failure := req.Clones.RerunFailure(r.Repo.key, r.Row); failure != "" {
		p.Notices, p.Asked = append(p.Notices, "The re-run didn't start. "+failure), false
	}
	if r.listed.Source.OwnPolicy && r.CanRerun() {
		p.Notices = append(p.Notices, "This review had its policy from `--config`. Re-run uses the default branch's policy.")
	}
	return nil
}

// fillBanner sets the banner's headline, tone and next step. The row's current state takes
// precedence over the verdict of its review.
func (p *reviewPage) fillBanner() {
	r := p.Row
	p.Headline = "Not reviewed"
	p.Tone = "idle"
	p.Next = "No review of this commit has ended."
	if p.Record != nil {
		p.Headline = p.Record.Headline
		p.Tone = tone(string(p.Record.Outcome))
		p.Next = p.Record.Next()
	}
	switch pub := r.publication; {
	case !p.Current:
		p.Next = ""
	case r.Running != nil || r.IsQueued():
		p.Headline = "Reviewing"
		p.Tone = "idle"
		p.Next = "Nothing yet. This page follows the review as it runs."
		p.Record = nil
		if r.IsQueued() {
			p.Headline = "Waiting for its turn"
		}
		if pub == nil {
			p.Head = ""
		}
	case r.HasEnded():
		p.Headline = "Ended. Its last review: " + p.Headline
		p.Tone = "idle"
		p.Next = "Nothing. Its branch, pull request or merge group is gone."
	case r.hasLanded():
		p.Next = "Nothing. " + r.Detail
	case r.State == loop.Unachievable:
		p.Headline = "Handed back"
		p.Tone = "bad"
		p.Next = r.Detail + " Plan it anew, and have a maintainer `relock` it."
	case pub != nil && pub.Head != "" && p.Record == nil:
		p.Headline = pub.Title
		p.Tone = "warn"
		p.Next = cmp.Or(pub.Cause, "The commit's check on GitHub says why, and what would let it go on.")
	case r.PolicyChanged:
		p.Headline = "The policy has changed"
		p.Tone = "warn"
		p.Next = r.Detail + " The review below no longer counts, and none starts unasked."
	case pub == nil && p.Record != nil && r.head != "" && r.head != p.Record.Head && r.State == loop.InProgress:
		p.Headline = "Due for another review"
		p.Tone = "idle"
		p.Next = "The branch has moved to " + r.head.Short() + " since the review below."
	case r.State == loop.Waiting && r.Needs != loop.ToAnswer:
		p.Headline = "Waiting for a person. " + p.Headline
		p.Tone = "warn"
		p.Next = r.Detail
		if r.Needs == loop.ToAccept || r.Needs == loop.ToApprovePlan {
			p.Next += " A maintainer answers with `accept` or `decline`."
		}
	case p.Record != nil && (p.Record.Outcome == review.Approve || r.awaitsReviewOfDecision()) &&
		(r.State == loop.InProgress || r.State == loop.Pending):
		p.Headline = "Due for another review"
		p.Tone = "idle"
		p.Next = "The branch, its issue or a decision has changed since the review below, which no longer counts."
	case p.heldBy != "":
		p.Tone = "warn"
		p.Next = "The check waits for row " + p.heldBy + ", which is at the same commit and hasn't passed."
	case pub != nil && r.State == loop.Validated && pub.Target.Group.Head != "":
		p.Next = "Nothing. The merge queue may go on."
	case pub != nil && r.State == loop.Validated && pub.Pull+pub.Target.Pull != 0:
		p.Next = fmt.Sprintf("Pull request #%d is ready for a person.", cmp.Or(pub.Target.Pull, pub.Pull))
		if len(r.Disclosures) > 0 {
			p.Next += " They should look at the disclosures first."
		}
	}
}
