// Package desk is a clone's side of the loop, as package server is GitHub's: it runs plans with workers,
// and records what a maintainer says. It never merges.
package desk

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/worker"
	"wavegate/gitops"
	"wavegate/review"
)

// Config is what a desk is made of.
type Config struct {
	Home     string
	Ledger   *ledger.Ledger
	Repo     *gitops.Repo
	Remote   string       // empty to use none
	Policy   *review.File // in place of the plan's, and of the default branch's
	WorkerOf string       // the row of the worker who is asking, if one is
	// Review is the path that both doors share. It stores the record under inputs.
	Review func(ctx context.Context, subject loop.Subject, request review.Request, inputs string) (*review.Record, error)
	// Envision returns the receipt of what a perfect result looks like, or none if there is no judge.
	Envision   func(ctx context.Context, subject loop.Subject, request review.Request) (loop.Receipt, error)
	FetchIssue func(ctx context.Context, number int) (review.Issue, error)
}

// Desk is one clone.
type Desk struct {
	Config
	key string
	// upstream is the remote's branches, once sync has had an answer.
	upstream *gitops.Origin
}

// New returns a desk. It touches nothing yet.
func New(config Config) *Desk { return &Desk{Config: config, key: config.Repo.Store()} }

func refuse(mend, format string, args ...any) error {
	return &gitops.InputError{Problem: fmt.Sprintf(format, args...), Mend: mend}
}

// upstreamPin holds the remote's default branch as it was last seen.
const upstreamPin = "_upstream"

// sync fetches the remote's default branch, where pull requests land. Work goes on without it, so its
// error is only worth a note.
func (d *Desk) sync(ctx context.Context) error {
	if d.Remote == "" || d.upstream != nil {
		return nil
	}
	origin, err := d.Repo.Remote(ctx, d.Remote)
	if err != nil || origin.DefaultBranch() == "" {
		return err
	}
	pin := &gitops.Pin{Branch: origin.DefaultBranch(), Name: upstreamPin}
	if origin.Pin(ctx, pin); pin.Err == nil {
		d.upstream = origin
	}
	return pin.Err
}

// Open returns the clone's own branches, with the default branch as new as the remote's, and the policy.
// Plan may be nil.
func (d *Desk) Open(ctx context.Context, plan *loop.LockedPlan) (s loop.Subject, err error) {
	s.Key = d.key
	if s.Origin, err = d.Repo.Local(ctx); err != nil {
		return s, err
	}
	branch := cmp.Or(d.upstream, s.Origin).DefaultBranch()
	if d.Remote != "" && branch != "" {
		tip, err := d.Repo.Resolve(ctx, "refs/review/"+upstreamPin)
		if err == nil && tip != "" {
			err = s.Origin.CatchUp(ctx, branch, tip)
		}
		if err != nil {
			return s, err
		}
	}
	s.Project, err = review.Open(ctx, s.Origin, d.PolicyFor(plan))
	return s, err
}

// PolicyFor returns what stands in for the default branch's policy, if anything does. Plan may be nil.
func (d *Desk) PolicyFor(plan *loop.LockedPlan) *review.File {
	if d.Policy == nil && plan != nil && plan.Policy != nil {
		return new(plan.Policy.File())
	}
	return d.Policy
}

// notWorker refuses a worker what only a person may do.
func (d *Desk) notWorker() error {
	if d.WorkerOf != "" {
		return refuse("say in your report what a maintainer should look at", "a worker can't do this: WAVEGATE_ROW is set")
	}
	return nil
}

// maintainer returns the user's name, if the policy lets them decide.
func (d *Desk) maintainer(ctx context.Context, s loop.Subject) (string, error) {
	var names []string
	for _, key := range []string{"github.user", "user.name", "user.email"} {
		name, err := d.Repo.Setting(ctx, key)
		if err != nil {
			return "", err
		}
		names = append(names, name)
	}
	names = append(names, os.Getenv("GIT_AUTHOR_NAME"), os.Getenv("USER"))
	settings := s.Project.Settings()
	if settings.Err != nil || len(settings.Maintainers) == 0 {
		return cmp.Or(append(names, "the operator")...), settings.Err
	}
	for _, login := range settings.Maintainers {
		if at := slices.IndexFunc(names, func(name string) bool { return name != "" && strings.EqualFold(name, strings.TrimPrefix(login, "@")) }); at >= 0 {
			return names[at], nil
		}
	}
	return "", refuse(`if you are one, say so with "git config github.user LOGIN"`, "only the policy's maintainers decide: %s", strings.Join(settings.Maintainers, ", "))
}

// dir returns a folder for this clone's waves.
func (d *Desk) dir(parts ...string) string {
	return filepath.Join(append([]string{d.Home, "waves", loop.Digest(d.key)[:12]}, parts...)...)
}

// hold makes this the only process that runs or changes a plan, until the file is closed.
func (d *Desk) hold(ctx context.Context, plan string) (*os.File, error) {
	if err := os.MkdirAll(d.dir(), 0o700); err != nil {
		return nil, refuse("set WAVEGATE_HOME to a folder that you can write to", "%v", err)
	}
	lease, err := worker.Lease(ctx, d.dir("plan-"+plan+".lock"), false)
	if err == nil && lease == nil {
		err = refuse("wait for it, or stop it", "another wavegate is running the plan %s", plan)
	}
	return lease, err
}

// verify returns a ledger.BrokenError unless every receipt and record is as it was written.
func (d *Desk) verify(ctx context.Context) error {
	chain, err := d.Ledger.Verify(ctx, d.key)
	return cmp.Or(err, chain.Err())
}
