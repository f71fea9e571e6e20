package pages

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/gitops"
)

// repo is a repository that is served, or a user's clone.
type repo struct {
	Name   string
	Rights forge.Rights
	slug   string
	key    string // in the ledger; a clone's is its git folder
	web    string // its address on GitHub; empty if that isn't known
	served bool
}

func (s *site) servedRepo(ref forge.RepoRef, rights forge.Rights) *repo {
	r := &repo{Name: ref.String(), Rights: rights, slug: fmt.Sprint(ref.ID), key: ledger.KeyOf(ref.ID), served: true}
	if s.GitHubURL != "" {
		r.web = s.GitHubURL + "/" + url.PathEscape(ref.Owner) + "/" + url.PathEscape(ref.Name)
	}
	return r
}

func (r *repo) path(kind, name string) string {
	return "/repos/" + r.slug + "/" + kind + "/" + url.PathEscape(name)
}

// ReviewPath is the page of a served row's review at a commit.
func ReviewPath(id int64, row string, head gitops.OID) string {
	return (&repo{slug: fmt.Sprint(id)}).path("rows", row) + "?head=" + string(head)
}

// repos lists the repositories that the viewer may read.
func (req request) repos() ([]*repo, error) {
	rights, err := req.viewer.listed(req.Context())
	if err != nil {
		return nil, err
	}
	all, clonesErr := req.clones()
	refs, err := req.Ledger.Repos(req.Context())
	for _, ref := range refs {
		if rights(ref.ID).Read {
			all = append(all, req.servedRepo(ref, rights(ref.ID)))
		}
	}
	slices.SortStableFunc(all, func(a, b *repo) int { return strings.Compare(a.Name, b.Name) })
	return all, cmp.Or(clonesErr, err)
}

// repo returns the repository with a slug, if the viewer may read it. For a POST it checks the rights with
// GitHub, and not in the cache.
func (req request) repo(slug string) (*repo, error) {
	id, notServed := strconv.ParseInt(slug, 10, 64)
	if notServed != nil {
		clones, err := req.clones()
		if at := slices.IndexFunc(clones, func(r *repo) bool { return r.slug == slug }); at >= 0 {
			return clones[at], nil
		}
		return nil, cmp.Or(err, error(errNotFound))
	}
	ref, err := req.Ledger.Repo(req.Context(), id)
	if ref == nil {
		return nil, cmp.Or(err, error(errNotFound))
	}
	rights, err := req.viewer.rights(req.Context(), *ref, req.Method == http.MethodPost)
	if err != nil || !rights.Read {
		return nil, cmp.Or(err, error(errNotFound))
	}
	return req.servedRepo(*ref, rights), nil
}
