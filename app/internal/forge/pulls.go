package forge

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"wavegate/gitops"
)

// Pull is a pull request.
type Pull struct {
	Number   int        `json:"number"`
	State    string     `json:"state"`
	Body     string     `json:"body"`
	MergedAt *string    `json:"merged_at"`
	Merge    gitops.OID `json:"merge_commit_sha"` // once merged, the commit on the base
	Head     Side       `json:"head"`
	Base     Side       `json:"base"`
}

// Side is a pull request's head or base.
type Side struct {
	Ref  string              `json:"ref"`
	SHA  gitops.OID          `json:"sha"`
	Repo *struct{ ID int64 } `json:"repo"` // nil once a fork is deleted
}

// IsOpen reports whether the pull request is neither closed nor merged.
func (p *Pull) IsOpen() bool { return p.State == "open" }

// Branch is the pull request's branch, or "" if that is in a fork.
func (p *Pull) Branch() string {
	if p.Head.Repo == nil || p.Base.Repo == nil || p.Head.Repo.ID != p.Base.Repo.ID {
		return ""
	}
	return p.Head.Ref
}

// Pull returns a pull request.
func (r *Repo) Pull(ctx context.Context, number int) (*Pull, error) {
	pull, err := get[Pull](ctx, r.client, r.path("/pulls/%d", number))
	return &pull, err
}

// PullsFrom lists the pull requests from a branch, closed ones too, oldest first.
func (r *Repo) PullsFrom(ctx context.Context, branch string) (pulls []*Pull, err error) {
	err = eachPage(ctx, r.client, r.path("/pulls"), url.Values{"state": {"all"}, "head": {r.Owner + ":" + branch}},
		func(page []*Pull) bool {
			pulls = append(pulls, slices.DeleteFunc(page, func(p *Pull) bool { return p.Branch() != branch })...)
			return false
		})
	slices.SortFunc(pulls, func(a, b *Pull) int { return a.Number - b.Number })
	return pulls, err
}

// NewPull is a pull request to open. GitHub takes the branch by name, so it may have moved by then.
type NewPull struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  string `json:"head"`
	Base  string `json:"base"`
}

// OpenPull opens a pull request.
func (r *Repo) OpenPull(ctx context.Context, pull NewPull) (*Pull, error) {
	opened, err := write[Pull](ctx, r.client, http.MethodPost, r.path("/pulls"), pull)
	return &opened, err
}

// EditPull replaces a pull request's body.
func (r *Repo) EditPull(ctx context.Context, number int, body string) error {
	_, err := write[empty](ctx, r.client, http.MethodPatch, r.path("/pulls/%d", number), bodyField{body})
	return err
}
