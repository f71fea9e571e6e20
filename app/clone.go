package app

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/markdown"
	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review"
)

// Clone says where the command line finds the branches.
type Clone struct {
	Dir    string
	Remote string       // by default "origin", or the only one
	Local  bool         // use the clone's own branches
	Policy *review.File // in place of the default branch's
}

// Sweep removes the clone's probe worktrees whose review has stopped, and reports on every worktree
// that it saw.
func (a *App) Sweep(ctx context.Context, dir string, expiry time.Duration) ([]probe.Swept, error) {
	repo, err := gitops.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	return probe.Sweep(ctx, repo, probe.SweepOptions{Home: a.config.Home, Expiry: expiry})
}

// Markdown renders a record for GitHub.
func Markdown(record *review.Record) string {
	return markdown.Renderer{}.Record(record, markdown.BodyLimit)
}

// open opens the clone, and completes the request from it. Even with an error, s.Origin is set if
// refs may have been created, so that the caller can remove them.
func (a *App) open(ctx context.Context, clone Clone, request *review.Request) (s loop.Subject, err error) {
	if err := request.Check(); err != nil {
		return s, err
	}
	repo, err := a.openRepo(ctx, clone)
	if err != nil {
		return s, err
	}
	if request.Branch == "" {
		if err := useCheckout(ctx, repo, request); err != nil {
			return s, err
		}
	}
	s, err = a.subject(ctx, clone, repo, request)
	if err != nil {
		return s, err
	}
	origin := s.Origin

	request.Branch = plainName(origin, request.Branch)
	request.Row = cmp.Or(request.Row, s.Project.Row(request.Branch).ID)
	if tip := origin.Tip(request.Branch); request.Commit == "" && tip != "" && !origin.IsLocal() {
		if local := origin.OwnTip(request.Branch); local != "" && local != tip {
			request.Notes = append(request.Notes,
				fmt.Sprintf("The branch was reviewed as it is on %s. Your local one is at another commit, %s.",
					origin, local.Short()))
		}
	}
	return s, nil
}

// plainName strips "refs/heads/" or the remote's name from a branch, if only the short name exists.
func plainName(origin *gitops.Origin, branch string) string {
	for _, prefix := range []string{"refs/heads/", origin.String() + "/"} {
		if name, ok := strings.CutPrefix(branch, prefix); ok && origin.Tip(branch) == "" && origin.Tip(name) != "" {
			return name
		}
	}
	return branch
}

func (a *App) openRepo(ctx context.Context, clone Clone) (*gitops.Repo, error) {
	repo, err := gitops.Open(ctx, clone.Dir)
	if err != nil {
		return nil, err
	}
	if inside, err := filepath.Rel(repo.Dir(), a.config.Home); err == nil && filepath.IsLocal(inside) &&
		!strings.HasPrefix(inside, ".local/state/") {
		return nil, &gitops.InputError{
			Problem: "the state folder " + a.config.Home + " lies inside the repository",
			Mend:    "set WAVEGATE_HOME to a folder outside it",
		}
	}
	return repo, nil
}

// subject opens the branches and the policy. A plan's row gets its plan's settings, so that a
// worker's own check agrees with the wave's review.
func (a *App) subject(
	ctx context.Context, clone Clone, repo *gitops.Repo, request *review.Request,
) (s loop.Subject, err error) {
	c := a.localClone(clone, repo)
	plan, err := c.AsPlanned(ctx, request)
	if err != nil {
		return s, err
	} else if plan != nil && request.Commit != "" {
		return c.Open(ctx, plan)
	}
	s.Key = repo.Store()
	s.Origin, err = clone.origin(ctx, repo, request.Commit != "")
	if err == nil {
		s.Project, err = review.Open(ctx, s.Origin, c.PolicyFor(plan))
	}
	return s, err
}

// useCheckout points the request at the commit that is checked out.
func useCheckout(ctx context.Context, repo *gitops.Repo, request *review.Request) (err error) {
	request.Commit, err = repo.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	} else if request.Commit == "" {
		return &gitops.InputError{Problem: "nothing is checked out here", Mend: "commit your work, or name a branch"}
	}
	branch, err := repo.CurrentBranch(ctx)
	request.Branch = cmp.Or(branch, local.DetachedPrefix+request.Commit.Short())
	if status, err := repo.Status(ctx); err == nil && len(status.Modified)+len(status.Untracked) > 0 {
		request.Notes = append(request.Notes, "The checkout has changes that aren't committed. They were not reviewed.")
	}
	return err
}

// origin returns the branches to review: the remote's or, with Local, the clone's own. If optional
// is set, a clone without a remote also uses its own.
func (c Clone) origin(ctx context.Context, repo *gitops.Repo, optional bool) (*gitops.Origin, error) {
	remote := c.remote(repo)
	if c.Local || (optional && remote == "") {
		return repo.Local(ctx)
	}
	return repo.Remote(ctx, cmp.Or(remote, "origin"))
}

// remote names the remote to use. It is empty if none was asked for, and the clone has none.
func (c Clone) remote(repo *gitops.Repo) string {
	remotes := repo.Remotes()
	if len(remotes) > 1 {
		remotes = []string{"origin"}
	}
	return cmp.Or(c.Remote, strings.Join(remotes, ""))
}
