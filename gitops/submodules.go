package gitops

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wavegate/internal/lists"
)

// fillSubmodules checks out the submodules that the layouts declare and the commit has.
func (d *Downloads) fillSubmodules(ctx context.Context, c *checkout, layouts []layout, got *Downloaded) error {
	declared := map[string]submodule{}
	for _, l := range slices.Backward(layouts) {
		maps.Copy(declared, l.submodules)
	}
	if len(declared) == 0 {
		return nil
	}
	pins, err := c.repo.pins(ctx, c.commit, declared)
	if err != nil {
		return err
	}
	for _, path := range slices.Sorted(maps.Keys(pins)) {
		if len(got.ObjectDirs) >= maxSubmodules {
			return fmt.Errorf("the commit has more than %d submodules", maxSubmodules)
		}
		entry, err := d.trustedEntry(ctx, c, path, declared[path])
		if err == nil && !entry.optional {
			err = d.fillSubmodule(ctx, c, path, entry, pins[path], got)
		}
		if err != nil {
			return fmt.Errorf("submodule %q: %w", path, err)
		}
	}
	return nil
}

// pins returns the commits that a commit has at the submodules' paths.
func (r *Repo) pins(ctx context.Context, commit OID, declared map[string]submodule) (map[string]OID, error) {
	tree, err := r.listFiles(ctx, commit, func(path []byte) bool {
		_, ok := declared[string(path)]
		return ok
	})
	pins := map[string]OID{}
	for path, entry := range tree {
		if parseMode(entry.Mode) == filemode.Submodule {
			pins[path] = entry.ID
		}
	}
	return pins, err
}

// trustedLayout returns the layout that the default branch has for a checkout.
func (d *Downloads) trustedLayout(ctx context.Context, c *checkout) (layout, error) {
	trusted, err := c.trusted()
	if err != nil {
		return layout{}, err
	}
	return d.layoutOf(ctx, c.repo, trusted)
}

// trustedEntry returns the default branch's entry for a submodule, with its address resolved. That is the
// one with the same address or, if the default branch has moved the submodule since the anchor, the same path.
func (d *Downloads) trustedEntry(ctx context.Context, c *checkout, path string, asked submodule) (submodule, error) {
	address := resolveAddress(c.address, asked.url)
	for level := c; level != nil; level = level.parent {
		trusted, err := d.trustedLayout(ctx, level)
		if err != nil {
			return asked, err
		}
		for _, at := range append([]string{path}, slices.Sorted(maps.Keys(trusted.submodules))...) {
			if entry := trusted.submodules[at]; entry.url != "" && resolveAddress(level.address, entry.url) == address {
				return submodule{entry.name, address, entry.optional && asked.optional}, nil
			}
		}
	}
	trusted, trustedErr := d.trustedLayout(ctx, c)
	atAnchor, err := d.layoutOf(ctx, c.repo, c.anchor)
	if err := errors.Join(trustedErr, err); err != nil {
		return asked, err
	}
	if moved := trusted.submodules[path]; moved.url != "" && atAnchor.submodules[path].url == asked.url {
		return submodule{moved.name, resolveAddress(c.address, moved.url), moved.optional}, nil
	}
	return asked, fmt.Errorf("the default branch's .gitmodules doesn't name %q, so nothing is fetched from there; "+
		"merge that entry of .gitmodules first", withoutLogin(asked.url))
}

func (d *Downloads) fillSubmodule(ctx context.Context, parent *checkout, path string, entry submodule, pin OID, got *Downloaded) error {
	cache, err := d.cacheFor(ctx, entry.url, pin.format())
	if err != nil {
		return err
	}
	if err := d.fetchPin(ctx, cache, entry, pin); err != nil {
		return err
	}
	dir := filepath.Join(parent.dir, path)
	// Where names differ only in case, a link may have taken the folder's place.
	if resolved, err := filepath.EvalSymlinks(dir); err != nil || resolved != dir {
		return errors.New("its path isn't a folder of the worktree")
	}
	gitDir, objects := filepath.Join(dir, ".git"), filepath.Join(cache.store, "objects")
	c := &checkout{
		repo: cache, address: entry.url, commit: pin, dir: dir, parent: parent,
		env:     []string{"GIT_WORK_TREE=" + dir, "GIT_INDEX_FILE=" + filepath.Join(gitDir, "index")},
		trusted: sync.OnceValues(func() (OID, error) { return d.trustedPin(ctx, parent, cache, entry) }),
	}
	// The view ends the history at the pin, however much of it the cache has.
	if err := os.Mkdir(gitDir, 0o750); err != nil {
		return fmt.Errorf("make its git directory: %w", err)
	} else if err := (view{pin, []string{objects}, map[string]string{"shallow": string(pin) + "\n"}}).write(gitDir); err != nil {
		return err
	}
	if _, err := cache.output(ctx, c.call("read-tree", "-u", "--reset", string(pin))); err != nil {
		return err
	}
	got.Paths, got.ObjectDirs = append(got.Paths, dir), append(got.ObjectDirs, objects)
	return d.fill(ctx, c, got)
}

// trustedPin fetches and returns the commit at which the default branch has a submodule, if it has one.
func (d *Downloads) trustedPin(ctx context.Context, parent *checkout, cache *Repo, entry submodule) (OID, error) {
	l, err := d.trustedLayout(ctx, parent)
	if err != nil || len(l.submodules) == 0 {
		return "", err
	}
	trusted, _ := parent.trusted() // trustedLayout has called it
	pins, err := parent.repo.pins(ctx, trusted, l.submodules)
	paths := lists.Filter(slices.Sorted(maps.Keys(pins)), func(path string) bool {
		return resolveAddress(parent.address, l.submodules[path].url) == entry.url
	})
	if err != nil || len(paths) == 0 {
		return "", err
	}
	return pins[paths[0]], d.fetchPin(ctx, cache, entry, pins[paths[0]])
}

// fetchPin brings a submodule's commit into its cache, without its history.
func (d *Downloads) fetchPin(ctx context.Context, cache *Repo, entry submodule, pin OID) error {
	ref := "refs/pins/" + string(pin)
	if _, err := cache.git(ctx, "show-ref", "--quiet", "--verify", ref); !exitedWithOne(err) {
		return err
	}
	address, remote, err := d.reach(ctx, entry.url, d.Token)
	if err != nil {
		return err
	}
	fetch := func(depth, from string, refspecs ...string) error {
		remote.args = append([]string{"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--depth=" + depth, "--", from}, refspecs...)
		_, err := cache.output(ctx, remote)
		return err
	}
	// A local branch may pin a commit that only this clone has. One on a remote must have pushed it.
	own := filepath.Join(d.Source.Origin.repo.store, "modules", entry.name)
	return cache.withLock(ctx, func() error {
		if err := removeLockFiles(cache.store); err != nil {
			return err
		}
		if d.Source.Origin.IsLocal() && filepath.IsLocal(entry.name) && fetch("1", own, string(pin)+":"+ref) == nil {
			return nil
		}
		err := fetch("1", address, string(pin)+":"+ref)
		const allHistory = "2147483647"
		if err != nil && fetch(allHistory, address, "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*") == nil { // some servers send only what a ref leads to
			if _, err = cache.git(ctx, "update-ref", ref, string(pin)+"^{commit}"); err != nil {
				err = errors.New("it hasn't been pushed there")
			}
		}
		if err != nil {
			return fmt.Errorf("can't fetch commit %s from %s: %w; if the tests need no submodules, set checkout.submodules to false in the policy",
				pin.Short(), withoutLogin(address), err)
		}
		return nil
	})
}
