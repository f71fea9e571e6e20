package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/memo"
	"wavegate/gitops"
	"wavegate/review"
)

// CheckOptions say how a working tree is checked.
type CheckOptions struct {
	// Issue names the task as ReadIssue takes it, and is remembered for the branch. NoIssue checks without
	// a task, and forgets that one. With neither, the check finds the task.
	Issue   string
	NoIssue bool
	Base    string // by default the task's, or else the default branch
	// Full adds the siblings, and whatever else only advises.
	Full     bool
	Progress func(review.Activity) // may be nil
}

// Checked is the result of checking a working tree.
type Checked struct {
	Reviewed
	Task *FoundTask `json:"task"` // nil if there was none
}

// workingTree is a user's files as they are now, ready to be reviewed.
type workingTree struct {
	loop.Subject
	request review.Request
	history loop.History // with the receipts that a review would add, but that a check doesn't store
	task    *FoundTask
	place   string // its branch or, without one, its folder; what is remembered of it is kept under this
	inputs  string // a digest of all that the verdict depends on
}

// Check reviews a clone's working tree as it is. It changes nothing there, and stores no receipt.
func (a *App) Check(ctx context.Context, clone Clone, options CheckOptions) (checked *Checked, err error) {
	err = a.withWorkingTree(ctx, clone, options, func(w *workingTree) error {
		if checked, err = a.check(ctx, w); err == nil {
			a.results().Put(w.place, lastCheck{w.inputs, checked}.encode())
		}
		return err
	})
	if err != nil && !isInput(err) && ctx.Err() == nil {
		return &Checked{Reviewed: Reviewed{Record: review.Failed(review.Request{Branch: "the working tree", Row: "check"}, err)}}, nil
	}
	return checked, err
}

// LastCheck returns the result of the last check on the clone's present branch, or nil.
func (a *App) LastCheck(ctx context.Context, clone Clone) (*Checked, error) {
	repo, err := a.openRepo(ctx, clone)
	if err != nil {
		return nil, err
	}
	branch, err := repo.WorkingBranch(ctx)
	return decodeCheck(a.results().Get(placeOf(repo, branch))).Checked, err
}

// CheckSiblings is Siblings for the working tree.
func (a *App) CheckSiblings(ctx context.Context, clone Clone) (siblings []review.Sibling, stops []review.Finding, err error) {
	err = a.withWorkingTree(ctx, clone, CheckOptions{Full: true}, func(w *workingTree) error {
		siblings, stops, err = w.Project.Siblings(ctx, w.request)
		return err
	})
	return siblings, stops, err
}

// CheckTask returns the task that a check would find, and what it asks for. The task is nil if there is none.
func (a *App) CheckTask(ctx context.Context, clone Clone, options CheckOptions) (task *FoundTask, contract review.Contract, err error) {
	err = a.withWorkingTree(ctx, clone, options, func(w *workingTree) error {
		if task = w.task; task == nil {
			return nil
		}
		issue := w.request.Issues[0]
		contract, err = review.ReadIssue(issue.File, issue.Labels)
		return err
	})
	return task, contract, err
}

func (a *App) check(ctx context.Context, w *workingTree) (*Checked, error) {
	record, err := a.reviewWithHistory(ctx, w.Subject, w.request)
	if err != nil {
		return nil, err
	}
	record.Since = nil // it would compare with the row's last review, and not with the last check
	checked := &Checked{Reviewed{Record: record}, w.task}
	if w.request.HandedBack != "" {
		checked.Standing = new(w.history.Status(loop.Now{}))
	} else if record.Outcome == review.ChangesRequested {
		task, err := a.ledger.Task(ctx, w.Key, w.history, record)
		checked.Brief = task.Brief()
		return checked, err
	}
	return checked, nil
}

// withWorkingTree opens the working tree for use, and then removes the refs that this made.
func (a *App) withWorkingTree(ctx context.Context, clone Clone, options CheckOptions, use func(*workingTree) error) error {
	w := &workingTree{request: review.Request{WorkingTree: true, Quick: !options.Full, Base: options.Base, Progress: options.Progress}}
	err := a.openWorkingTree(ctx, clone, options, w)
	if err == nil {
		err = use(w)
	}
	if w.Origin != nil {
		_ = w.Origin.Forget(context.WithoutCancel(ctx)) // a ref that stays does no harm
	}
	return err
}

// openWorkingTree fills in the branches, the policy, the task and the snapshot.
func (a *App) openWorkingTree(ctx context.Context, clone Clone, options CheckOptions, w *workingTree) error {
	request := &w.request
	repo, err := a.openRepo(ctx, clone)
	if err = cmp.Or(request.Check(), err); err != nil {
		return err
	}
	branch, err := repo.WorkingBranch(ctx)
	if err != nil {
		return err
	}
	w.Key, w.place, request.Branch = repo.Store(), placeOf(repo, branch), cmp.Or(branch, "detached")
	leaveOut, err := a.openPolicy(ctx, clone, repo, w)
	if err != nil {
		return err
	}
	if err := a.keepAnchor(ctx, w); err != nil {
		return err
	}
	if err := a.addTask(ctx, clone, options, w); err != nil {
		return err
	}
	if path := pathIn(repo, cmp.Or(w.task, &FoundTask{}).Name); w.task != nil && path != "" {
		leaveOut = append(leaveOut, path)
	}
	snapshot, err := repo.Snapshot(ctx, leaveOut...)
	if err != nil {
		return err
	}
	request.Commit = snapshot.Commit
	request.Notes = append(request.Notes, "This was a check of the working tree. It validates nothing, and a push is still reviewed in full.")
	if options.Full {
		err = a.findSiblings(ctx, w.Subject, request)
	}
	return cmp.Or(err, w.digestInputs(ctx, snapshot))
}

// openPolicy opens the branches and the default branch's policy. If that has none, it takes the working
// tree's or drafts one, and returns the policy's path, which is no part of the change then.
func (a *App) openPolicy(ctx context.Context, clone Clone, repo *gitops.Repo, w *workingTree) (leaveOut []string, err error) {
	c := a.localClone(clone, repo)
	plan, err := c.AsPlanned(ctx, &w.request)
	if err != nil {
		return nil, err
	} else if plan != nil {
		w.Subject, err = c.Open(ctx, plan)
		return nil, err
	}
	if w.Origin, err = clone.branchesForCheck(ctx, repo, &w.request); err != nil {
		return nil, err
	}
	if w.Project, err = review.Open(ctx, w.Origin, clone.Policy); err != nil || w.Project.Settings().Digest != "" {
		return nil, err
	}
	draft, err := DraftPolicy(ctx, repo.Dir())
	policy, used := review.File{Name: "the drafted policy", Content: []byte(draft.Policy)}, `what "wavegate init" would write`
	if draft.Exists {
		policy, err = ReadFile(draft.Path)
		used = "the working tree's"
	}
	if err != nil {
		return nil, err
	}
	w.request.Notes = append(w.request.Notes, "The default branch has no policy yet, so "+used+" was used.")
	w.Project, err = review.Open(ctx, w.Origin, &policy)
	return []string{review.PolicyPath}, err
}

// branchesForCheck asks the remote only if it was named, for the siblings, or if the clone lacks its default branch.
func (c Clone) branchesForCheck(ctx context.Context, repo *gitops.Repo, request *review.Request) (*gitops.Origin, error) {
	remote := c.remote(repo)
	if c.Local {
		remote = ""
	} else if c.Remote != "" {
		return repo.Remote(ctx, remote)
	}
	fetched, err := repo.Fetched(ctx, remote)
	if err != nil {
		return nil, err
	}
	if remote != "" && (!request.Quick || fetched.DefaultBranch() == "") {
		if origin, err := repo.Remote(ctx, remote); err != nil {
			request.Notes = append(request.Notes, "The remote's branches are as they were last fetched: "+err.Error()+".")
		} else if origin.DefaultBranch() != "" {
			return origin, nil
		}
	}
	if fetched.DefaultBranch() != "" {
		return fetched, nil
	}
	base, branches := cmp.Or(request.Base, "develop"), fetched.Branches()
	if len(branches) == 1 && remote == "" {
		base = branches[0]
	}
	if len(branches) == 0 {
		return nil, &gitops.InputError{Problem: "nothing is committed yet", Mend: "commit the project as it was before the change"}
	} else if fetched.Tip(base) == "" {
		return nil, &gitops.InputError{
			Problem: "there is no default branch to compare the work with", Mend: "name one main, master, trunk or develop, or pass --base",
		}
	}
	return fetched, fetched.CatchUp(ctx, base, fetched.Tip(base))
}

// keepAnchor is for work on a default branch that no remote has, whose commits move the base itself. Those
// that were made since a check that didn't approve still count as the change.
func (a *App) keepAnchor(ctx context.Context, w *workingTree) error {
	branch := w.request.Branch
	if branch != cmp.Or(w.request.Base, w.Origin.DefaultBranch()) || !w.Origin.IsLocal() || w.Origin.IsFetched(branch) {
		return nil
	}
	if last := decodeCheck(a.results().Get(w.place)).Checked; last != nil && last.Outcome != review.Approve && len(last.ChangedFiles) > 0 {
		if isBelow, err := w.Origin.Repo().IsAncestor(ctx, last.Anchor, w.baseTip()); isBelow || err != nil {
			w.request.BaseCommit = last.Anchor
			return err
		}
	}
	w.request.Notes = append(w.request.Notes, "This is the default branch, and no remote has it, so only what isn't committed was checked.")
	return nil
}

func (w *workingTree) baseTip() gitops.OID {
	return cmp.Or(w.request.BaseCommit, w.Origin.Tip(cmp.Or(w.request.Base, w.Origin.DefaultBranch())))
}

// digestInputs leaves the commits out, but for those that name a probe, so that committing the same files changes nothing.
func (w *workingTree) digestInputs(ctx context.Context, snapshot gitops.Snapshot) error {
	baseTip := w.baseTip()
	if baseTip == "" {
		return nil // the review says so
	}
	repo := w.Origin.Repo()
	anchors, err := repo.MergeBases(ctx, snapshot.Commit, baseTip)
	commits, listErr := repo.Commits(ctx, snapshot.Commit, baseTip)
	terms := []string{
		string(snapshot.Tree), loop.Digest(anchors), w.Project.Settings().Digest, loop.Digest(w.request.Issues),
		w.history.Rulings(), w.request.HandedBack, loop.Digest(w.history.Declared()),
	}
	for _, commit := range slices.DeleteFunc(commits, func(c gitops.Commit) bool { return !strings.Contains(strings.ToLower(c.Message), "proves:") }) {
		terms = append(terms, commit.Message)
	}
	w.inputs = loop.Digest(terms)
	return errors.Join(err, listErr)
}

func placeOf(repo *gitops.Repo, branch string) string {
	return repo.Store() + "\x00" + cmp.Or(branch, repo.Dir())
}

// results holds the last check of each place.
func (a *App) results() memo.DiskCache {
	return memo.DiskCache{Dir: filepath.Join(a.config.Home, "checks", "results"), TTL: 24 * time.Hour}
}

// lastCheck is a check, with the digest of its inputs.
type lastCheck struct {
	Inputs  string
	Checked *Checked
}

func (c lastCheck) encode() []byte {
	encoded, _ := json.Marshal(c) // it is plain data
	return encoded
}

// decodeCheck returns the zero value for what can't be read.
func decodeCheck(encoded []byte) (c lastCheck) {
	if json.Unmarshal(encoded, &c) != nil || c.Checked == nil || c.Checked.Record == nil {
		return lastCheck{}
	}
	return c
}
