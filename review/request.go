package review

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"wavegate/gitops"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/progress"
	"wavegate/review/internal/report"
	"wavegate/review/internal/risk"
	"wavegate/review/internal/rowid"
)

// Request says what to review. Only Branch and Row are required.
type Request struct {
	Branch string
	// Commit, which the repository must have, is reviewed in place of the branch's tip.
	Commit    gitops.OID
	Row       string
	Wave      string
	Iteration int
	Base      string // by default the issue's, or else the default branch
	// BaseCommit stands in for the base's tip, to review a change as it once was. It has no siblings.
	BaseCommit gitops.OID
	Anchor     string
	SHA        string  // what the head is said to be
	Issues     []Issue // all their criteria count, in order
	// Description is the pull request's. Without Issues, the branch is held to the criteria in it.
	Description *File
	Report      *File
	// EarlierReports are of the row's earlier attempts. What they disclose of the branch still counts.
	EarlierReports []File
	// ReviewedReports counts the oldest of EarlierReports, which the Previous review was given too.
	// Their judgment calls and focus items end when the branch no longer changes the files that they name.
	ReviewedReports int
	// SupersededReports counts the oldest of EarlierReports, which a later round's report has replaced.
	// Their judgment calls and focus items last only while the files that they name stay untouched.
	SupersededReports int

	// Declared is what the row's earlier reviews were told, oldest first.
	Declared []Declaration

	Outputs []string // files or folders that must exist at the head
	Risk    string
	Hints   []string
	// Siblings and Landed are branches. With neither, the siblings are the policy's live branches.
	Siblings, Landed []string
	// NoRow marks a person's or a bot's pull request, which some rules only disclose.
	NoRow bool
	// Rivals are other branches that answer the same issue.
	Rivals []string
	// HandedBack says why nothing may run for the row.
	HandedBack string
	// MergeGroup asks only whether setup and all verify commands pass.
	MergeGroup bool
	// WorkingTree says that Commit is a snapshot of a working tree. It isn't pinned.
	WorkingTree bool
	// Quick leaves out the siblings, and whatever else only advises.
	Quick bool
	// Decisions are the maintainers', oldest first. Those about other content have no effect.
	Decisions []Decision
	// Previous is the row's last record, if it has one.
	Previous *Record
	// Notes go into the record as they are.
	Notes []string

	// AwaitCheck waits for an existing CI check at the head, and returns its conclusion, or "" if it
	// didn't conclude in time. Without it, such entries of verify are skipped.
	AwaitCheck func(ctx context.Context, name string, timeout time.Duration) (string, error)
	// AwaitStatus does the same for a commit status.
	AwaitStatus func(ctx context.Context, name string, timeout time.Duration) (string, error)

	// Judge, which may be nil, is consulted once the commands have run.
	Judge *Judge
	// Memo, which may be nil, shares runs at the anchor between rows. With Afresh, they are made anew.
	Memo   Memo
	Afresh bool

	Capabilities []string       // what the operator grants to criteria marked "needs"
	Falsify      *time.Duration // in place of the policy's budget
	Jobs         int            // how many commands may run at once
	Keep         bool           // leave the worktrees as the commands left them
	Progress     func(Activity) // may be called from many goroutines
}

// Issue is the text that a contract is read from.
type Issue struct {
	Number string // or another tracker's key; may be empty
	Title  string // may be empty
	File   File
	Labels []string
	// Missing means that there is no issue of that number.
	Missing bool
	// Locked is the issue as it was when its contract was locked, if it has been.
	Locked *Issue
	// Untrusted means that nobody with write access stands behind its probes, so they aren't run.
	Untrusted bool
}

// Check returns a gitops.InputError for whatever is wrong with the request as such. A caller can use
// it to refuse bad input before anything is fetched or stored.
func (r Request) Check() error {
	for _, branch := range slices.Concat([]string{r.Branch, r.Base}, r.Siblings, r.Landed) {
		if err := gitops.CheckBranchName(branch); err != nil && branch != "" {
			return err
		}
	}
	for _, name := range []string{r.Row, r.Wave} {
		if name != "" && !rowid.Valid(name) {
			return &gitops.InputError{Problem: fmt.Sprintf("%q can't name a row or a wave", name), Mend: rowid.Hint}
		}
	}
	if _, known := risk.Parse(r.Risk); !known && r.Risk != "" {
		return &gitops.InputError{Problem: fmt.Sprintf("%q is not a risk class", r.Risk), Mend: "use one of " + strings.Join(risk.Names(), ", ")}
	}
	if r.SHA != "" && !gitops.IsCommitID(r.SHA) {
		return &gitops.InputError{Problem: fmt.Sprintf("%q is not a commit id", r.SHA), Mend: "give at least 7 of its hexadecimal digits"}
	}
	if r.Report != nil {
		_, err := report.Parse(*r.Report)
		return err
	}
	return nil
}

// subject returns the part of the request that rules may see.
func (r Request) subject() evidence.Subject {
	return evidence.Subject{
		Row: r.Row, Wave: r.Wave, Branch: r.Branch, Iteration: r.Iteration, Commit: r.Commit, SHA: r.SHA,
		NoRow: r.NoRow, MergeGroup: r.MergeGroup, WorkingTree: r.WorkingTree, Quick: r.Quick,
		Outputs: r.Outputs, Hints: r.Hints,
		Capabilities: r.Capabilities, Decisions: r.Decisions, Previous: r.Previous,
	}
}

func (r Request) progress() progress.Func { return r.Progress }
