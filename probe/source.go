package probe

import (
	"context"
	"fmt"
	"net"
	"path/filepath"
	"sync"

	"wavegate/gitops"
	"wavegate/probe/internal/egress"
)

// submoduleToken names the credential of an Access that is for private submodules. No command gets it.
const submoduleToken = "WAVEGATE_SUBMODULE_TOKEN" //nolint:gosec // The name of a variable, not its value.

// From makes the session's worktrees like clones of the source: they get its base branch, submodules
// and LFS files. Call it before Warm and Checkout.
func (s *Session) From(source gitops.Source) {
	access := s.runner.access
	s.downloads = &gitops.Downloads{
		Source: source, Dir: filepath.Join(s.runner.home, "downloads"), Key: fmt.Sprint(access), Token: access.Env[submoduleToken],
	}
	if len(access.Hosts) > 0 {
		ctx, stop := context.WithCancel(context.Background())
		s.stopProxy = stop
		s.downloads.Proxy = sync.OnceValues(func() (string, error) { return startProxy(ctx, access.Hosts) })
	}
}

// startProxy serves a proxy to the hosts on the loopback until ctx ends, and returns its URL.
func startProxy(ctx context.Context, hosts []string) (string, error) {
	rules, err := egress.Parse(hosts)
	if err != nil {
		return "", err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", fmt.Errorf("start the proxy for downloads: %w", err)
	}
	go egress.NewProxy(rules).Serve(ctx, listener)
	return "http://" + listener.Addr().String(), nil
}

// MoveBase has the worktree's commands find the base branch, and the anchor, at another commit. Call it
// before any has run.
func (w *Worktree) MoveBase(commit gitops.OID) error {
	w.source.Anchor = commit
	w.workspace.Env = baseVariables(w.source)
	return w.source.WriteBase(w.workspace.GitView())
}

// baseVariables tell a command what the branch is compared with.
func baseVariables(source gitops.Source) map[string]string {
	if source.Anchor == "" {
		return nil
	}
	return map[string]string{"WAVEGATE_ANCHOR": string(source.Anchor), "WAVEGATE_BASE": source.Base}
}
