// Package local is a clone's side of the loop, as package server is GitHub's: it runs plans with workers,
// and records what a maintainer says. It never merges.
package local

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

// Clone is one clone.
type Clone struct {
	Config
	key string
	// upstream is the remote's branches, once sync has had an answer.
	upstream *gitops.Origin
}

// New returns a desk. It touches nothing yet.
func New(config Config) *Clone { return &Clone{Config: config, key: config.Repo.Store()} }

func inputError(hint, format string, args ...any) error {
	return &gitops.InputError{Problem: fmt.Sprintf(format, args...), Mend: hint}
}

// upstreamPin holds the remote's default branch as it was last seen.
const upstreamPin = "_upstream"

// fetchUpstream fetches the remote's default branch, where pull requests land. Work goes on without it, so its
// error is only worth a note.
func (c *Clone) fetchUpstream(ctx context.Context) error {
	if c.Remote == "" || c.upstream != nil {
		return nil
	}
	origin, err := c.Repo.Remote(ctx, c.Remote)
	if err != nil || origin.DefaultBranch() == "" {
		return err
	}
	pin := &gitops.Pin{Branch: origin.DefaultBranch(), Name: upstreamPin}
	if origin.Pin(ctx, pin); pin.Err == nil {
		c.upstream = origin
	}
	return pin.Err
}

// Open returns the clone's own branches, with the default branch as new as the remote's, and the policy.
// Plan may be nil.
func (c *Clone) Open(ctx context.Context, plan *loop.LockedPlan) (s loop.Subject, err error) {
	s.Key = c.key
	if s.Origin, err = c.Repo.Local(ctx); err != nil {
		return s, err
	}
	branch := cmp.Or(c.upstream, s.Origin).DefaultBranch()
	if c.Remote != "" && branch != "" {
		tip, err := c.Repo.Resolve(ctx, "refs/review/"+upstreamPin)
		if err == nil && tip != "" {
			err = s.Origin.CatchUp(ctx, branch, tip)
		}
		if err != nil {
			return s, err
		}
	}
	s.Project, err = review.Open(ctx, s.Origin, c.PolicyFor(plan))
	return s, err
}

// PolicyFor returns what stands in for the default branch's policy, if anything does. Plan may be nil.
func (c *Clone) PolicyFor(plan *loop.LockedPlan) *review.File {
	if c.Policy == nil && plan != nil && plan.Policy != nil {
		return new(plan.Policy.File())
	}
	return c.Policy
}

// refuseWorker refuses a worker what only a person may do.
func (c *Clone) refuseWorker() error {
	if c.WorkerOf != "" {
		return inputError("say in your report what a maintainer should look at", "a worker can't do this: WAVEGATE_ROW is set")
	}
	return nil
}

// maintainer returns the user's name, if the policy lets them decide.
func (c *Clone) maintainer(ctx context.Context, s loop.Subject) (string, error) {
	var names []string
	for _, key := range []string{"github.user", "user.name", "user.email"} {
		name, err := c.Repo.Setting(ctx, key)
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
	return "", inputError(`if you are one, say so with "git config github.user LOGIN"`, "only the policy's maintainers decide: %s", strings.Join(settings.Maintainers, ", "))
}

// dir returns a folder for this clone's waves.
func (c *Clone) dir(parts ...string) string {
	return filepath.Join(append([]string{c.Home, "waves", loop.Digest(c.key)[:12]}, parts...)...)
}

// lockPlanFile makes this the only process that runs or changes a plan, until the file is closed.
func (c *Clone) lockPlanFile(ctx context.Context, plan string) (*os.File, error) {
	if err := os.MkdirAll(c.dir(), 0o700); err != nil {
		return nil, inputError("set WAVEGATE_HOME to a folder that you can write to", "%v", err)
	}
	lock, err := worker.LockFile(ctx, c.dir("plan-"+plan+".lock"), false)
	if err == nil && lock == nil {
		err = inputError("wait for it, or stop it", "another wavegate is running the plan %s", plan)
	}
	return lock, err
}

// verify returns a ledger.BrokenError unless every receipt and record is as it was written.
func (c *Clone) verify(ctx context.Context) error {
	chain, err := c.Ledger.Verify(ctx, c.key)
	return cmp.Or(err, chain.Err())
}
