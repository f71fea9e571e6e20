package local

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review"
)

// ManualInputs returns the digest of inputs under which a manual review is stored. It covers the
// row's rulings and its locked contract.
func ManualInputs(history loop.History) string {
	return history.Inputs(func(rulings string) string { return loop.Digest([]string{rulings, history.Last(loop.Lock).ID}) })
}

// loadedRow is a row as read from the ledger, with its repository and branch.
type loadedRow struct {
	loop.Row
	subject   loop.Subject
	base      string
	head      gitops.OID  // its branch's tip, if it has one
	source    loop.Source // where that was found, unless the row is in a plan
	planState *rowState   // nil unless the row is in a plan
}

// loader works out the states of a clone's rows, for the command line and the pages alike. It asks each
// remote once.
type loader struct {
	*Clone
	views    map[string]view           // by plan
	subject  *loop.Subject             // for the rows of no plan
	origins  map[string]*gitops.Origin // by remote, with "" for the clone; nil if it doesn't answer
	policies map[string]string         // by remote
}

func (c *Clone) newLoader(ctx context.Context) (*loader, error) {
	if err := c.Ledger.Check(ctx, c.key); err != nil {
		return nil, err
	}
	_ = c.fetchUpstream(ctx)
	own, err := c.Repo.Local(ctx)
	return &loader{c, map[string]view{}, nil, map[string]*gitops.Origin{c.Remote: c.upstream, "": own}, map[string]string{}}, err
}

// loadRow finds a row by its id or its branch.
func (c *Clone) loadRow(ctx context.Context, name string) (loadedRow, error) {
	l, err := c.newLoader(ctx)
	if err != nil {
		return loadedRow{}, err
	}
	return l.load(ctx, strings.TrimPrefix(name, "#"))
}

func (l *loader) load(ctx context.Context, name string) (loaded loadedRow, err error) {
	if s, err := l.findPlannedRow(ctx, func(s plannedRow) bool { return s.ID == name || s.Branch == name }); err != nil {
		return loaded, err
	} else if s != nil {
		return l.loadPlanned(ctx, *s)
	}
	history, err := l.historyOf(ctx, name)
	if err != nil {
		return loaded, err
	}
	if l.subject == nil {
		subject, err := l.Open(ctx, nil)
		if err != nil {
			return loaded, err
		}
		l.subject = &subject
	}
	last := history.LastReview()
	reviewed := cmp.Or(last.Review, &loop.Reviewed{})
	source, now := l.follow(ctx, last.Head, reviewed)
	now.Inputs = ManualInputs(history)
	loaded = loadedRow{subject: *l.subject, base: reviewed.Base, head: now.Head, source: source}
	loaded.Row, err = l.Ledger.Row(ctx, history, now)
	loaded.ID, loaded.Wave, loaded.Branch = history[0].Row, last.Wave, reviewed.Branch
	return loaded, err
}

// historyOf returns the receipts of the row with an id or, if there is none, of the row that last had a branch.
func (l *loader) historyOf(ctx context.Context, name string) (loop.History, error) {
	history, err := l.Ledger.History(ctx, l.key, name)
	if err != nil || (len(history) > 0 && name != "") {
		return history, err
	}
	if id, err := l.Ledger.RowOfBranch(ctx, l.key, name); err != nil {
		return nil, err
	} else if id != "" {
		return l.Ledger.History(ctx, l.key, id)
	}
	index, err := l.Ledger.Index(ctx, l.key)
	if err != nil {
		return nil, err
	}
	ids := lists.Map(index.Entries(), func(entry loop.Entry) string { return entry.ID })
	slices.SortFunc(ids, loop.CompareIDs)
	return nil, inputError("review it first, or lock its plan; the rows so far: "+cmp.Or(prose.Listed(ids, 5), "none"),
		"this clone's ledger has no row %q", name)
}

func (l *loader) loadPlanned(ctx context.Context, s plannedRow) (loaded loadedRow, err error) {
	v, known := l.views[s.plan.Name]
	if !known {
		if v, err = l.view(ctx, s.plan); err != nil {
			return loaded, err
		}
		l.views[s.plan.Name] = v
	}
	return l.loadPlannedRow(ctx, v, s)
}

func (c *Clone) loadPlannedRow(ctx context.Context, v view, s plannedRow) (loadedRow, error) {
	state, err := c.readRowState(ctx, v, s)
	if err != nil {
		return loadedRow{}, err
	}
	row, err := c.boardRow(ctx, state)
	return loadedRow{Row: row, subject: v.Subject, base: state.base, head: state.now.Head, planState: state}, err
}

// follow finds a row's branch and policy where its last review found them. It keeps the reviewed commit
// if the branch is gone. If its remote doesn't answer, it goes by the last fetch.
func (l *loader) follow(ctx context.Context, head gitops.OID, reviewed *loop.Reviewed) (source loop.Source, now loop.Now) {
	branch := reviewed.Branch
	if reviewed.Source != nil {
		source = *reviewed.Source
	} else {
		source = l.guessSource(ctx, head, branch)
	}
	if !source.OwnPolicy || l.Policy != nil {
		now.Policy = l.policyOn(ctx, source.Remote)
	}
	if remote := cmp.Or(source.Remote, l.Remote); source.IsLocal() && l.tip(ctx, "", branch) == "" && l.tip(ctx, remote, branch) != "" {
		source.Remote, source.Checkout = remote, false // it was pushed, and then deleted here
	}
	where := source.Remote
	if source.IsLocal() {
		where = ""
	}
	if l.origin(ctx, where) == nil {
		now.Head, now.RemoteAway = l.lastKnownTip(ctx, where, branch, head), true
		return source, now
	}
	tip := l.tip(ctx, where, branch)
	now.Head, now.Gone = cmp.Or(tip, head), tip == "" && head != "" && !IsDetached(branch)
	return source, now
}

// lastKnownTip returns a branch's tip as it was last fetched or pushed, or else the clone's own. It returns
// the reviewed commit if that is newer.
func (l *loader) lastKnownTip(ctx context.Context, remote, branch string, reviewed gitops.OID) gitops.OID {
	tip, _ := l.Repo.Resolve(ctx, "refs/remotes/"+remote+"/"+branch)
	if tip = cmp.Or(tip, l.tip(ctx, "", branch)); tip == "" || l.isOnAny(ctx, tip, []gitops.OID{reviewed}) {
		return reviewed
	}
	return tip
}

// DetachedPrefix starts the name under which a commit on no branch is reviewed.
const DetachedPrefix = "detached-"

// IsDetached reports whether a reviewed branch's name stands for a commit on no branch.
func IsDetached(branch string) bool { return strings.HasPrefix(branch, DetachedPrefix) }

// guessSource is for a review of the first release, which didn't store where it had looked.
func (l *loader) guessSource(ctx context.Context, head gitops.OID, branch string) loop.Source {
	has := func(tip gitops.OID) bool { return tip != "" && l.isOnAny(ctx, head, []gitops.OID{tip}) }
	own, pushed := l.tip(ctx, "", branch), l.tip(ctx, l.Remote, branch)
	if pushed == "" || (pushed != head && (own == head || (has(own) && !has(pushed)))) {
		return loop.Source{}
	}
	return loop.Source{Remote: l.Remote}
}

// origin returns a remote's branches, or the clone's own for "". It returns nil if the remote can't be asked.
func (l *loader) origin(ctx context.Context, remote string) *gitops.Origin {
	if _, asked := l.origins[remote]; !asked && l.Remote != "" {
		l.origins[remote] = nil
		if origin, err := l.Repo.Remote(ctx, remote); err == nil {
			l.origins[remote] = origin
		}
	}
	return l.origins[remote]
}

func (l *loader) tip(ctx context.Context, remote, branch string) gitops.OID {
	if origin := l.origin(ctx, remote); origin != nil {
		return origin.Tip(branch)
	}
	return ""
}

// mayHave reports whether the clone or its remote has a branch. With several remotes, or one that doesn't answer, it can't tell.
func (l *loader) mayHave(ctx context.Context, branch string) bool {
	return l.origin(ctx, l.Remote) == nil || len(l.Repo.Remotes()) > 1 || l.tip(ctx, "", branch)+l.tip(ctx, l.Remote, branch) != ""
}

// policyOn identifies the policy that a review of a remote's branch would have now. It returns "" if that can't be read.
func (l *loader) policyOn(ctx context.Context, remote string) string {
	if remote == l.Remote && l.origin(ctx, remote) == nil { // the clone's is as new as the last fetch
		return loop.PolicyOf(l.subject.Project)
	}
	if _, known := l.policies[remote]; !known && l.origin(ctx, remote) != nil {
		l.policies[remote] = ""
		if project, err := review.Open(ctx, l.origins[remote], l.Policy); err == nil {
			l.policies[remote] = loop.PolicyOf(project)
		}
	}
	return l.policies[remote]
}
