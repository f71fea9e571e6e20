package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// Installed is a file or folder that setup left in a worktree, and that a cache keeps for the next ones.
type Installed struct {
	Path string // in the worktree
	Kept string // in the cache
}

// Copy copies a file, or a folder with all that is in it. It follows no link.
func Copy(ctx context.Context, from, to string) error {
	if out, err := exec.CommandContext(ctx, "cp", "-a", from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("copy %s: %w: %s", from, err, out)
	}
	return nil
}

// HasRoomFor reports whether a path of the worktree is free, and in a real folder.
func (s *Workspace) HasRoomFor(path string) bool {
	_, err := os.Lstat(filepath.Join(s.Work, path))
	return errors.Is(err, os.ErrNotExist) && s.isRealFolder(filepath.Dir(path))
}

// isRealFolder reports whether a path of the worktree is a folder, to which no link leads.
func (s *Workspace) isRealFolder(path string) bool {
	resolved, err := filepath.EvalSymlinks(filepath.Join(s.Work, path))
	return err == nil && resolved == filepath.Join(s.Work, path) && isDir(resolved)
}

// install puts the workspace's installed files in place. With overlays, a folder isn't copied, but gets
// a mount point and a private layer.
func (s *Sandbox) install(ctx context.Context, ws *Workspace) error {
	for _, item := range ws.Installed {
		kept, target := filepath.Join(ws.Cache, item.Kept), filepath.Join(ws.Work, item.Path)
		info, err := os.Lstat(kept)
		switch layer := filepath.Join(ws.Dir, layerOf(len(ws.mounted))); {
		case err != nil:
		case !s.overlay:
			err = os.Rename(filepath.Join(ws.Home(), item.Kept), target)
		case !info.IsDir():
			err = Copy(ctx, kept, target)
		default:
			ws.mounted = append(ws.mounted, item)
			err = errors.Join(os.Mkdir(target, 0o700), os.Mkdir(layer, 0o700), os.Mkdir(layer+"-work", 0o700))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func layerOf(n int) string { return "layer-" + strconv.Itoa(n) }

// addInstalled mounts the installed folders. An earlier command may have put a link on the way to one,
// which bubblewrap would follow, so that one is left out.
func (m *mounts) addInstalled(ws *Workspace, private, cache string) {
	for n, item := range ws.mounted {
		if layer := filepath.Join(private, layerOf(n)); ws.isRealFolder(item.Path) {
			m.add("--overlay-src", filepath.Join(cache, item.Kept), "--overlay", layer, layer+"-work", filepath.Join(insideWork, item.Path))
		}
	}
}
