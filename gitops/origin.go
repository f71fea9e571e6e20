package gitops

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
)

// Origin is where the branches under review live: a remote, a URL, or the repository's own
// branches. It remembers the tips that it last saw. It is not safe for concurrent use.
type Origin struct {
	repo    *Repo
	address string // a remote's name or a URL; empty for local branches
	token   func(context.Context) (string, error)

	namespace string // where its branches are; empty for refs/heads/
	tracked   string // for local branches, the remote whose fetched branches come before them

	tips          map[string]OID
	defaultBranch string
	ownRefs       map[string]OID // the repository's own refs, as of the last Refresh or Pin
	created       []string       // refs that Pin made

	// The default branch and its tip, as CatchUp took them from a remote.
	upstream    string
	upstreamTip OID
}

// Remotes lists the names of the clone's remotes.
func (r *Repo) Remotes() []string { return slices.Clone(r.remotes) }

// KnownBranches lists the clone's own branches, and those that it has fetched from any remote.
func (r *Repo) KnownBranches(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(if)%(symref)%(then)%(else)%(refname)%(end)", "refs/heads/", "refs/remotes/")
	branches := strings.Fields(out)
	for i, ref := range branches {
		for _, remote := range r.remotes {
			ref = strings.TrimPrefix(ref, "refs/remotes/"+remote+"/")
		}
		branches[i] = strings.TrimPrefix(ref, "refs/heads/")
	}
	slices.Sort(branches)
	return slices.Compact(branches), err
}

// RemoteURL returns a remote's address as it is configured, or "" if there is no such remote.
func (r *Repo) RemoteURL(ctx context.Context, name string) (string, error) {
	return r.Setting(ctx, "remote."+name+".url")
}

// Remote lists the branches of a configured remote, with the user's own credentials.
func (r *Repo) Remote(ctx context.Context, name string) (*Origin, error) {
	remotes := r.remotes
	if !slices.Contains(remotes, name) {
		mend := "pass --local to review local branches"
		if len(remotes) > 0 {
			mend = "pass --remote " + strings.Join(remotes, " or --remote ") + ", or " + mend
		}
		return nil, &InputError{fmt.Sprintf("this clone has no remote named %q", name), mend}
	}
	o := &Origin{repo: r, address: name}
	return o, o.Refresh(ctx)
}

// URL lists the branches at an HTTP address. It calls token before each request, and sends the
// result to that address alone.
func (r *Repo) URL(ctx context.Context, url string, token func(context.Context) (string, error)) (*Origin, error) {
	o := &Origin{repo: r, address: url, token: token}
	return o, o.Refresh(ctx)
}

// Local lists the repository's own branches.
func (r *Repo) Local(ctx context.Context) (*Origin, error) {
	o := &Origin{repo: r}
	return o, o.Refresh(ctx)
}

// Fetched lists a remote's branches as they were last fetched, and those of the repository's own that
// the remote lacks. It doesn't ask the remote. With no remote, it is Local.
func (r *Repo) Fetched(ctx context.Context, remote string) (*Origin, error) {
	o := &Origin{repo: r, tracked: remote}
	return o, o.Refresh(ctx)
}

// CatchUp sets a local origin's default branch to a remote's. It also uses the remote's tip, if the
// local branch is missing or is an ancestor of that. The local branch itself isn't moved.
func (o *Origin) CatchUp(ctx context.Context, branch string, tip OID) (err error) {
	behind := true
	if local := o.tips[branch]; local != "" && local != tip {
		behind, err = o.repo.IsAncestor(ctx, local, tip)
	}
	o.upstream, o.defaultBranch = branch, branch
	if behind {
		o.upstreamTip, o.tips[branch] = tip, tip
	}
	return err
}

func (o *Origin) prefix() string { return cmp.Or(o.namespace, "refs/heads/") }

// Repo is the repository that the origin's branches are pinned in.
func (o *Origin) Repo() *Repo { return o.repo }

// IsLocal reports whether the branches are the repository's own.
func (o *Origin) IsLocal() bool { return o.address == "" }

// String names the origin for people.
func (o *Origin) String() string {
	switch {
	case o.IsLocal():
		return "this clone"
	case o.token != nil:
		return "the remote"
	}
	return o.address
}

// Branches lists the branch names in order.
func (o *Origin) Branches() []string { return slices.Sorted(maps.Keys(o.tips)) }

// Tip returns the branch's tip as last seen, or the zero OID if there is no such branch.
func (o *Origin) Tip(branch string) OID { return o.tips[branch] }

// IsFetched reports whether a branch of Fetched is the remote's.
func (o *Origin) IsFetched(branch string) bool {
	return o.ownRefs["remotes/"+o.tracked+"/"+branch] != ""
}

// OwnTip returns the tip of the repository's own branch of that name, as last seen.
func (o *Origin) OwnTip(branch string) OID { return o.ownRefs["heads/"+branch] }

// DefaultBranch names the default branch. It is empty when that can't be told.
func (o *Origin) DefaultBranch() string { return o.defaultBranch }

// Refresh lists the branches again.
func (o *Origin) Refresh(ctx context.Context) error {
	list := o.listRemote
	if o.IsLocal() {
		list = o.listLocal
	}
	// Pin will need the repository's own refs, so they are listed while the origin answers.
	var listing sync.WaitGroup
	listing.Go(func() { o.ownRefs, _ = o.repo.listOwnRefs(ctx) })
	tips, candidates, err := list(ctx)
	listing.Wait()
	if err != nil {
		return err
	}
	candidates = append([]string{o.upstream}, candidates...)
	if o.upstreamTip != "" {
		tips[o.upstream] = o.upstreamTip
	}
	o.tips, o.defaultBranch = tips, ""
	for _, name := range append(candidates, "main", "master", "trunk") {
		if tips[name] != "" {
			o.defaultBranch = name
			break
		}
	}
	return nil
}

func (o *Origin) listLocal(ctx context.Context) (tips map[string]OID, defaults []string, err error) {
	tips, err = o.repo.refs(ctx, "refs/heads/")
	if err != nil {
		return nil, nil, err
	}
	if o.tracked != "" {
		fetched, err := o.repo.refs(ctx, "refs/remotes/"+o.tracked+"/")
		if err != nil {
			return nil, nil, err
		}
		delete(fetched, "HEAD")
		maps.Copy(tips, fetched)
	}
	out, err := o.repo.git(ctx, "for-each-ref", "--format=%(symref:lstrip=3)", "refs/remotes/"+cmp.Or(o.tracked, "*")+"/HEAD")
	return tips, strings.Fields(out), err
}

// runRemote runs a git command that talks to the origin, with its token if it has one.
func (o *Origin) runRemote(ctx context.Context, c call) (string, error) {
	if o.token != nil {
		token, err := o.token(ctx)
		if err != nil {
			return "", err
		}
		c.token = token
		c.config = slices.Concat(tokenHeader(o.address, token), []setting{tokenHelper(o.address)}, stallSettings)
	}
	return o.repo.output(ctx, c)
}

// refs maps the refs under prefix, without it, to their values.
func (r *Repo) refs(ctx context.Context, prefix string) (map[string]OID, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(objectname)%09%(refname)", prefix)
	return parseRefs(out, prefix), err
}

func parseRefs(listing, prefix string) map[string]OID {
	refs := map[string]OID{}
	for line := range strings.Lines(listing) {
		hex, ref, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
		name, under := strings.CutPrefix(ref, prefix)
		if id, err := ParseOID(hex); err == nil && under {
			refs[name] = id
		}
	}
	return refs
}

// CheckBranchName returns an InputError unless name could be a branch's.
func CheckBranchName(name string) error {
	if strings.HasPrefix(name, "-") {
		return &InputError{
			fmt.Sprintf("%q looks like a flag, and git allows no such branch name", name),
			"check the spelling, or rename the branch so that it doesn't start with a dash",
		}
	}
	bad := name == "@" || name == "HEAD" || strings.HasSuffix(name, ".") ||
		strings.Contains(name, "..") || strings.Contains(name, "@{") ||
		strings.ContainsFunc(name, func(c rune) bool { return c <= ' ' || strings.ContainsRune("~^:?*[\\\x7f", c) })
	for part := range strings.SplitSeq(name, "/") {
		bad = bad || part == "" || strings.HasPrefix(part, ".") || strings.HasSuffix(part, ".lock")
	}
	if bad {
		return &InputError{fmt.Sprintf("%q is not a branch name", name), `name a branch as "git branch" lists it`}
	}
	return nil
}
