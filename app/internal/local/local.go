// Package local drives the state machine of package loop from a user's clone, as package server
// does from GitHub. It runs plans with workers, and records maintainers' decisions. It never
// merges.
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

// Config holds a Clone's settings and dependencies.
type Config struct {
	Home     string
	Ledger   *ledger.Ledger
	Repo     *gitops.Repo
	Remote   string       // empty to use none
	Policy   *review.File // in place of the plan's, and of the default branch's
	WorkerOf string       // the row of the worker that is running wavegate, if one is
	// Review reviews a row, and stores the record under inputs. The server uses the same function.
	Review func(
		ctx context.Context, subject loop.Subject, request review.Request, inputs string,
	) (*review.Record, error)
	// Envision asks the judge to describe an ideal result. It returns the zero receipt without a
	// judge.
	Envision func(ctx context.Context, subject loop.Subject, request review.Request) (loop.Receipt, error)
	// FetchIssue reads a task by its number or its key.
	FetchIssue func(ctx context.Context, project *review.Project, id string) (review.Issue, error)
}

// Clone runs the plans and records the decisions of one git clone.
type Clone struct {
	Config
	key string // the repository's key in the ledger
	// upstream is the remote's branches. It is nil until fetchUpstream succeeds.
	upstream *gitops.Origin
}

// New returns a Clone. It reads and writes nothing yet.
func New(config Config) *Clone { return &Clone{Config: config, key: config.Repo.Store()} }

// inputError returns a gitops.InputError with a formatted problem and a hint.
func inputError(hint, format string, args ...any) error {
	return &gitops.InputError{Problem: fmt.Sprintf(format, args...), Mend: hint}
}

// upstreamPin names the ref that holds the remote's default branch as it was last fetched.
const upstreamPin = "_upstream"

// fetchUpstream fetches the remote's default branch, where pull requests land. Callers can work
// without it, so they may ignore the error.
func (c *Clone) fetchUpstream(ctx context.Context) error {
	if c.Remote == "" || c.upstream != nil {
		return nil
	}
	origin, err := c.Repo.Remote(ctx, c.Remote)
	if err != nil || origin.DefaultBranch() == "" {
		return err
	}
	pin := &gitops.Pin{Branch: origin.DefaultBranch(), Name: upstreamPin}
	origin.Pin(ctx, pin)
	if pin.Err == nil {
		c.upstream = origin
	}
	return pin.Err
}

// Open returns the clone's own branches and its policy. The default branch is advanced to the
// remote's, as it was last fetched. Plan may be nil.
func (c *Clone) Open(ctx context.Context, plan *loop.LockedPlan) (s loop.Subject, err error) {
	s.Key = c.key
	s.Origin, err = c.Repo.Local(ctx)
	if err != nil {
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

// PolicyFor returns the policy that overrides the default branch's, or nil. Plan may be nil.
func (c *Clone) PolicyFor(plan *loop.LockedPlan) *review.File {
	if c.Policy == nil && plan != nil && plan.Policy != nil {
		return new(plan.Policy.File())
	}
	return c.Policy
}

// refuseWorker returns an error if a worker is running wavegate. It guards what only a person may
// do.
func (c *Clone) refuseWorker() error {
	if c.WorkerOf != "" {
		return inputError("say in your report what a maintainer should look at",
			"a worker can't do this: WAVEGATE_ROW is set")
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
		if at := slices.IndexFunc(names, func(name string) bool {
			return name != "" && strings.EqualFold(name, strings.TrimPrefix(login, "@"))
		}); at >= 0 {
			return names[at], nil
		}
	}
	return "", inputError(`if you are one, say so with "git config github.user LOGIN"`,
		"only the policy's maintainers decide: %s", strings.Join(settings.Maintainers, ", "))
}

// dir returns a folder for this clone's waves.
func (c *Clone) dir(parts ...string) string {
	return filepath.Join(append([]string{c.Home, "waves", loop.Digest(c.key)[:12]}, parts...)...)
}

// lockPlanFile takes the file lock that lets only one process run or change a plan. Closing the
// returned file releases it.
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
