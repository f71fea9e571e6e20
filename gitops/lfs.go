package gitops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"wavegate/internal/lazy"
)

// lfsPointer is what git stores in place of an LFS file.
type lfsPointer struct {
	oid  string
	size int64
}

const maxPointerBytes = 1024

var pointerText = lazy.Regexp(`^version https://(?:git-lfs|hawser)\.github\.com/spec/v1\r?\noid sha256:([0-9a-f]{64})\r?\nsize (\d{1,15})\s*$`)

func parsePointer(text string) (lfsPointer, bool) {
	m := pointerText.FindStringSubmatch(text)
	if m == nil {
		return lfsPointer{}, false
	}
	size, _ := strconv.ParseInt(m[2], 10, 64) // the pattern allows only digits that fit
	return lfsPointer{m[1], size}, true
}

// in returns the pointer's file in a git directory, and whether it is there.
func (p lfsPointer) in(gitDir string) (path string, found bool) {
	path = filepath.Join(gitDir, "lfs", "objects", p.oid[:2], p.oid[2:4], p.oid)
	info, err := os.Stat(path)
	return path, err == nil && info.Size() == p.size
}

// fillLFS replaces a checkout's LFS pointers with their files.
func (d *Downloads) fillLFS(ctx context.Context, c *checkout, layouts []layout, got *Downloaded) error {
	pointers, err := c.repo.pointers(ctx, c.commit, layouts)
	if err != nil || len(pointers) == 0 {
		return err
	}
	files, err := d.findLFS(ctx, c, pointers)
	if err != nil {
		return fmt.Errorf("can't fetch the LFS files: %w", err)
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return fmt.Errorf("open the worktree: %w", err)
	}
	defer func() { _ = root.Close() }()
	paths := slices.Sorted(maps.Keys(pointers))
	for _, path := range paths {
		if err := cmp.Or(ctx.Err(), copyOver(root, path, files[pointers[path]])); err != nil {
			return fmt.Errorf("write the LFS file %q: %w", path, err)
		}
		got.Paths = append(got.Paths, filepath.Join(c.dir, path))
	}
	// Without the filter, git would take each of them for a modified pointer.
	hide := c.call("update-index", "--assume-unchanged", "-z", "--stdin")
	hide.stdin = strings.Join(paths, "\x00") + "\x00"
	_, err = c.repo.output(ctx, hide)
	return err
}

// pointers returns a commit's LFS pointers by their paths. A file that was committed whole has none.
func (r *Repo) pointers(ctx context.Context, commit OID, layouts []layout) (map[string]lfsPointer, error) {
	if !slices.ContainsFunc(layouts, func(l layout) bool { return len(l.filters) > 0 }) {
		return nil, nil
	}
	files, err := r.listFiles(ctx, commit, func(path []byte) bool {
		return slices.ContainsFunc(layouts, func(l layout) bool { return l.isLFS(string(path)) })
	})
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(_ string, entry Entry) bool { return !entry.IsFile() })
	texts, err := r.Blobs(ctx, files.ids(), maxPointerBytes)
	pointers, total := map[string]lfsPointer{}, int64(0)
	for path, entry := range files {
		if p, ok := parsePointer(texts[entry.ID]); ok && p.size > 0 {
			pointers[path], total = p, total+p.size
		}
		if total > maxLFSBytes {
			return nil, fmt.Errorf("the LFS files have more than %d GiB; if the tests don't need them, set checkout.lfs to false in the policy", maxLFSBytes>>30)
		}
	}
	return pointers, err
}

// findLFS returns a file on this machine for each pointer, and downloads those that it lacks.
func (d *Downloads) findLFS(ctx context.Context, c *checkout, pointers map[string]lfsPointer) (map[lfsPointer]string, error) {
	trusted, err := d.trustedLayout(ctx, c)
	if err != nil {
		return nil, err
	}
	files, err := d.ownLFS(ctx, c, pointers, trusted)
	if err != nil {
		return nil, err
	}
	cache, err := d.cacheFor(ctx, "lfs "+cmp.Or(trusted.lfsURL, c.address), "sha1")
	if err != nil {
		return nil, err
	}
	return files, cache.withLock(ctx, func() error {
		missing := takeCached(cache, pointers, files)
		if len(missing) == 0 {
			return nil
		}
		removeUnused(cache.store, "lfs/objects/*/*/*")
		err := d.downloadLFS(ctx, cache, c, trusted.lfsURL, missing)
		if missing = takeCached(cache, pointers, files); len(missing) == 0 {
			return nil
		}
		return fmt.Errorf("%q is missing: %w", slices.Min(slices.Collect(maps.Keys(missing))), cmp.Or(err, errors.New("its size isn't the pointer's")))
	})
}

// takeCached adds the cache's files to those that were found, and returns the pointers that still have none.
func takeCached(cache *Repo, pointers map[string]lfsPointer, files map[lfsPointer]string) map[string]lfsPointer {
	missing := map[string]lfsPointer{}
	for path, p := range pointers {
		if file, found := p.in(cache.store); found && os.Chtimes(file, time.Time{}, time.Now()) == nil {
			files[p] = file
		} else if files[p] == "" {
			missing[path] = p
		}
	}
	return missing
}

// ownLFS returns the files that the user's clone has. For a branch on a remote it takes only the default
// branch's, since any other may never have been pushed.
func (d *Downloads) ownLFS(ctx context.Context, c *checkout, pointers map[string]lfsPointer, trusted layout) (_ map[lfsPointer]string, err error) {
	files, origin := map[lfsPointer]string{}, d.Source.Origin
	if c.parent != nil || origin.token != nil {
		return files, nil
	}
	if !origin.IsLocal() {
		pointers, err = c.repo.pointers(ctx, d.Source.Trusted, []layout{trusted})
	}
	for _, p := range pointers {
		if file, found := p.in(c.repo.store); found {
			files[p] = file
		}
	}
	return files, err
}

// downloadLFS has git-lfs fetch files into the cache. It is shown a commit of only their pointers, and so
// never reads the branch's .lfsconfig.
func (d *Downloads) downloadLFS(ctx context.Context, cache *Repo, c *checkout, lfsURL string, pointers map[string]lfsPointer) error {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		return errors.New("git-lfs is not installed; install it or, if the tests need no LFS files, set checkout.lfs to false in the policy")
	}
	token := ""
	if c.parent != nil {
		token = d.Token
	}
	address, fetch, err := d.reach(ctx, cmp.Or(lfsURL, c.address), token)
	if err != nil {
		return err
	}
	const ref = "refs/wanted"
	var wanted strings.Builder
	wanted.WriteString("commit " + ref + "\ncommitter wavegate <wavegate@invalid> 0 +0000\ndata 0\n")
	for _, p := range pointers {
		text := fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", p.oid, p.size)
		fmt.Fprintf(&wanted, "M 100644 inline %s\ndata %d\n%s", p.oid, len(text), text)
	}
	if err := removeLockFiles(cache.store); err != nil {
		return err
	} else if _, err := cache.output(ctx, call{args: []string{"fast-import", "--quiet", "--force"}, stdin: wanted.String()}); err != nil {
		return err
	}
	if isLocalPath(address) {
		address = "file://" + address
	}
	fetch.args = []string{"lfs", "fetch", "origin", ref}
	fetch.config = append(fetch.config, setting{"remote.origin.url", address}, setting{"lfs.storage", "lfs"},
		setting{"lfs.fetchinclude", ""}, setting{"lfs.fetchexclude", ""}, setting{"lfs.fetchrecentalways", "false"})
	if lfsURL != "" {
		fetch.config = append(fetch.config, setting{"lfs.url", address})
	}
	_, err = cache.output(ctx, fetch)
	return err
}

// copyOver gives a file the content of another, and keeps its mode. It isn't a link, since commands may write to it.
func copyOver(root *os.Root, path, source string) error {
	from, err := os.Open(source)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	to, err := root.OpenFile(path, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		return err
	}
	_, err = io.Copy(to, from)
	return errors.Join(err, to.Close())
}
