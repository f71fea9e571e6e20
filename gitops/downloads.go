package gitops

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Source says where a review's commits come from, so that their worktrees can be like real clones.
type Source struct {
	Origin *Origin
	// Trusted is the default branch's tip. Submodules and LFS files come only from addresses that it names.
	Trusted OID
	Base    string // the base branch's name
	// Anchor and Head are the commits that any other in the review is pieced together from.
	Anchor, Head            OID
	SkipSubmodules, SkipLFS bool
}

// Downloads puts submodules and LFS files into worktrees, and caches them. It is safe for concurrent use.
type Downloads struct {
	Source Source
	Dir    string // holds a cache for each address
	Key    string // keeps these caches apart from those that were filled with other credentials
	// The rest applies only to an origin that has a token, as the server's has. Token is sent to that
	// origin's host for submodules, in place of its own. Proxy is the only way to other hosts.
	Token string
	Proxy func() (url string, err error)

	layouts sync.Map // of an OID, a func() (layout, error)
}

// Downloaded is what Fill put into a worktree.
type Downloaded struct {
	Paths      []string // the submodules and LFS files, whose changes Status doesn't show
	ObjectDirs []string // the submodules' objects, which their git directories borrow
}

// checkout is one repository's files in a worktree: the reviewed one's, or a submodule's.
type checkout struct {
	repo    *Repo
	address string // of its remote
	commit  OID
	related []OID // the commits that it was pieced together from
	anchor  OID   // empty for a submodule
	// trusted returns the commit that the default branch has for it. That is empty if it has none.
	trusted func() (OID, error)
	dir     string
	env     []string // selects its index and work tree
	parent  *checkout
}

func (c *checkout) call(args ...string) call { return call{args: args, dir: c.dir, env: c.env} }

// Fill completes a new worktree of commit, in which nothing has run. What can't be fetched is an error.
func (d *Downloads) Fill(ctx context.Context, w *Worktree, commit OID) (got Downloaded, err error) {
	s := d.Source
	if s.Origin == nil || (s.SkipSubmodules && s.SkipLFS) {
		return got, nil
	}
	top := &checkout{
		repo: w.repo, commit: commit, anchor: s.Anchor, dir: w.Path, env: w.call().env,
		trusted: func() (OID, error) { return s.Trusted, nil },
	}
	if s.Head != "" && !slices.Contains([]OID{s.Head, s.Anchor, s.Trusted}, commit) {
		top.related = []OID{s.Head, s.Anchor}
	}
	return got, d.fill(ctx, top, &got)
}

func (d *Downloads) fill(ctx context.Context, c *checkout, got *Downloaded) error {
	var layouts []layout
	for _, commit := range append([]OID{c.commit}, c.related...) {
		l, err := d.layoutOf(ctx, c.repo, commit)
		if err != nil {
			return err
		}
		if len(l.submodules)+len(l.filters) > 0 {
			layouts = append(layouts, l)
		}
	}
	if len(layouts) == 0 {
		return nil
	}
	if c.parent == nil {
		var err error
		if c.address, err = d.Source.Origin.url(ctx); err != nil {
			return err
		}
	}
	if !d.Source.SkipLFS {
		if err := d.fillLFS(ctx, c, layouts, got); err != nil {
			return err
		}
	}
	if d.Source.SkipSubmodules {
		return nil
	}
	return d.fillSubmodules(ctx, c, layouts, got)
}

// url returns the address that relative ones start from. As in git, a clone without a remote is its own.
func (o *Origin) url(ctx context.Context) (string, error) {
	if o.token != nil {
		return o.address, nil
	}
	address, err := o.repo.RemoteURL(ctx, cmp.Or(o.address, "origin"))
	if address = cmp.Or(address, o.repo.dir); isLocalPath(address) && !filepath.IsAbs(address) {
		address = filepath.Join(o.repo.dir, address)
	}
	return address, err
}

// downloadTTL is how long a download is kept after its last use.
const downloadTTL = 7 * 24 * time.Hour

// cacheFor returns the bare repository that holds what was downloaded from an address. Local branches have
// their own, since they may bring commits that were never pushed.
func (d *Downloads) cacheFor(ctx context.Context, address, format string) (*Repo, error) {
	owner := d.Source.Origin.repo
	name := sha256.Sum256(fmt.Appendf(nil, "%q %t %q %q %q", owner.store, d.Source.Origin.IsLocal(), d.Key, address, format))
	dir := filepath.Join(d.Dir, fmt.Sprintf("%x", name[:8]))
	if err := errors.Join(os.MkdirAll(d.Dir, 0o700), os.MkdirAll(dir, 0o750), os.Chtimes(dir, time.Time{}, time.Now())); err != nil {
		return nil, fmt.Errorf("make a cache for downloads: %w", err)
	}
	cache := &Repo{
		dir: dir, store: dir, format: format, config: slices.Clone(neutralSettings),
		env: append(slices.Clone(owner.env), "GIT_DIR="+dir, "GIT_ALLOW_PROTOCOL=file:git:http:https:ssh"),
	}
	err := cache.withLock(ctx, func() error {
		// World-readable, for the sandbox's user. The folder around it is private.
		_, err := cache.git(ctx, "init", "--quiet", "--bare", "--template=", "--shared=0644", "--object-format="+format)
		return err
	})
	if err != nil {
		return nil, err
	}
	keys, err := cache.configuredKeys(ctx)
	cache.configure(keys)
	return cache, err
}

// removeUnused removes the matching files and folders that haven't been used for downloadTTL.
func removeUnused(dir, pattern string) {
	matches, _ := filepath.Glob(filepath.Join(dir, pattern))
	for _, path := range matches {
		if info, err := os.Stat(path); err == nil && time.Since(info.ModTime()) > downloadTTL {
			_ = RemoveAll(path) // if this fails, the next download tries again
		}
	}
}

// reach returns the address to download from, and a call that is set up for it.
//
// A user's clone reaches it as the user's git would. The server reaches only HTTP addresses, since its
// disk and its keys aren't one repository's to use, and sends a token only to the origin's own host.
func (d *Downloads) reach(ctx context.Context, address, token string) (string, call, error) {
	removeUnused(d.Dir, "*")
	o := d.Source.Origin
	if o.token == nil {
		config, err := o.repo.networkSettings(ctx)
		return address, call{config: config}, err
	}
	origin, err := url.Parse(o.address)
	if err != nil {
		return "", call{}, fmt.Errorf("read the origin's address: %w", err)
	}
	target, err := overHTTP(address, origin)
	if err != nil {
		return "", call{}, err
	}
	c := call{config: slices.Clone(stallSettings), env: []string{"GIT_ALLOW_PROTOCOL=http:https"}}
	switch {
	case target.Scheme == origin.Scheme && strings.EqualFold(target.Host, origin.Host):
		if c.token = token; token == "" {
			c.token, err = o.token(ctx)
		}
		c.config = append(c.config, tokenHelper(origin.Scheme+"://"+origin.Host))
	case d.Proxy != nil:
		var proxy string
		proxy, err = d.Proxy()
		c.config, c.env = append(c.config, setting{"http.proxy", proxy}), append(c.env, "no_proxy=", "NO_PROXY=")
	}
	return target.String(), c, err
}

// networkSettings returns what the clone's own configuration says about reaching remotes.
func (r *Repo) networkSettings(ctx context.Context) (settings []setting, err error) {
	out, err := r.git(ctx, "config", "--local", "--includes", "-z", "--get-regexp", `^(http\.|credential\.|url\.|core\.sshcommand$)`)
	if exitedWithOne(err) {
		return nil, nil
	}
	for _, entry := range fields(out) {
		key, value, _ := strings.Cut(entry, "\n")
		settings = append(settings, setting{key, value})
	}
	return settings, err
}
