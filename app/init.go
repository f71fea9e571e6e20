package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"wavegate/app/internal/draft"
	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/review"
)

// Draft is a clone's policy, as it is or as init would write it.
type Draft struct {
	Path     string   `json:"path"`
	Projects []string `json:"projects"` // what was detected
	Policy   string   `json:"policy"`
	Exists   bool     `json:"exists"` // the clone had a policy already
}

// DraftPolicy detects the clone's projects, and drafts a policy for them. It writes nothing.
func DraftPolicy(ctx context.Context, dir string) (Draft, error) {
	repo, err := gitops.Open(ctx, dir)
	if err != nil {
		return Draft{}, err
	}
	if repo.Dir() == repo.Store() {
		return Draft{}, &gitops.InputError{Problem: repo.Dir() + " has no files checked out", Mend: "run init in a clone that has"}
	}
	found, err := lang.Detect(os.DirFS(repo.Dir()), func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
	if err != nil {
		return Draft{}, fmt.Errorf("look through %s: %w", repo.Dir(), err)
	}
	branches, err := repo.KnownBranches(ctx)
	if err != nil {
		return Draft{}, err
	}
	d := Draft{Path: filepath.Join(repo.Dir(), review.PolicyPath), Projects: found.Names, Policy: draft.Policy(found, branches)}
	_, err = os.Lstat(d.Path)
	d.Exists = !errors.Is(err, fs.ErrNotExist)
	return d, review.CheckPolicy(review.File{Name: "the drafted policy", Content: []byte(d.Policy)})
}

// Write saves the draft in the clone.
func (d Draft) Write() error {
	root, err := os.OpenRoot(strings.TrimSuffix(d.Path, review.PolicyPath))
	if err == nil {
		err = errors.Join(root.MkdirAll(path.Dir(review.PolicyPath), 0o755), root.WriteFile(review.PolicyPath, []byte(d.Policy), 0o644), root.Close())
	}
	if err != nil {
		return &gitops.InputError{Problem: "can't write the policy: " + err.Error(), Mend: "check that you may write to " + d.Path}
	}
	return nil
}

// Replayed is what a merged change would have got.
type Replayed struct {
	Commit  gitops.OID     `json:"commit"`
	Subject string         `json:"subject"`
	Record  *review.Record `json:"record"`
}

// Replay reviews the last changes that landed on the default branch, newest first, each as the pull
// request that it was. It stores nothing, and leaves no ref.
func (a *App) Replay(ctx context.Context, clone Clone, count int, template review.Request, each func(Replayed)) (err error) {
	request := template
	s, err := a.open(ctx, clone, &request)
	if s.Origin != nil {
		defer func() { err = errors.Join(err, s.Origin.Forget(context.WithoutCancel(ctx))) }()
	}
	if err != nil {
		return err
	}
	commits, err := s.Origin.Repo().Mainline(ctx, s.Origin.Tip(s.Origin.DefaultBranch()), count)
	if err != nil {
		return err
	}
	for i, commit := range commits {
		request := template
		request.Branch, request.Row, request.Iteration, request.NoRow = commit.ID.Short(), "replay", i+1, true
		request.BaseCommit, request.Commit = commit.Parents[0], cmp.Or(append(commit.Parents[1:], commit.ID)...)
		record, err := a.review(ctx, s, request)
		if err != nil {
			return err
		}
		subject, _, _ := strings.Cut(commit.Message, "\n")
		each(Replayed{commit.ID, subject, record})
	}
	return nil
}
