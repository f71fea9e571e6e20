package gitops

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"wavegate/fixtures"
)

const lfsContent = "a large file\n"

var lfsOID = fmt.Sprintf("%x", sha256.Sum256([]byte(lfsContent)))

// host serves this machine's repositories by their paths, and one LFS file, to whoever gives a password.
type host struct {
	*httptest.Server
	passwords sync.Map
}

func newHost(t *testing.T) *host {
	t.Helper()
	h, backend := &host{}, &cgi.Handler{
		Path: must(exec.LookPath("git")), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=/", "GIT_HTTP_EXPORT_ALL=1"},
	}
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, given := r.BasicAuth()
		h.passwords.Store(password, true)
		switch {
		case r.URL.Path == "/object":
			_, _ = fmt.Fprint(w, lfsContent)
		case !given:
			w.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/objects/batch"):
			w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
			_, _ = fmt.Fprintf(w, `{"objects": [{"oid": %q, "size": %d, "actions": {"download": {"href": %q}}}]}`, lfsOID, len(lfsContent), h.URL+"/object")
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(h.Close)
	return h
}

// saw reports whether a request had the password, which is empty for one without.
func (h *host) saw(password string) bool {
	_, seen := h.passwords.Load(password)
	return seen
}

// fillAsServer fetches a sample's branch from the host into a store, and returns the worktree that Fill made of it.
func fillAsServer(t *testing.T, h *host, sample *fixtures.Repo, branch string, d *Downloads) (string, error) {
	t.Helper()
	store := must(OpenStore(t.Context(), t.TempDir()))
	origin := must(store.URL(t.Context(), h.URL+sample.Origin, func(context.Context) (string, error) { return "app-token", nil }))
	base, head := &Pin{Branch: "main", Name: "base"}, &Pin{Branch: branch, Name: "head"}
	origin.Pin(t.Context(), base, head)
	w := must(store.AddWorktree(t.Context(), filepath.Join(t.TempDir(), "work"), head.Tip, "test"))
	d.Source, d.Dir = Source{Origin: origin, Trusted: base.Tip, Anchor: base.Tip, Head: head.Tip}, t.TempDir()
	_, err := d.Fill(t.Context(), w, head.Tip)
	return w.Path, err
}

func withSubmodule(t *testing.T, lib *fixtures.Repo, address string) *fixtures.Repo {
	t.Helper()
	sample := fixtures.NewRepo(t, files{".gitmodules": "[submodule \"lib\"]\n\tpath = lib\n\turl = " + address + "\n"})
	sample.Git("update-index", "--add", "--cacheinfo", "160000,"+lib.Git("rev-parse", "main")+",lib")
	sample.Git("commit", "--quiet", "--message", "Add the library")
	sample.Push("main")
	return sample
}

func TestTheServersTokenGoesOnlyToItsOwnHost(t *testing.T) {
	t.Parallel()
	own, other, lib := newHost(t), newHost(t), fixtures.NewRepo(t, files{"lib.txt": "lib\n"})

	dir, err := fillAsServer(t, own, withSubmodule(t, lib, own.URL+lib.Origin), "main", &Downloads{Token: "granted"})
	if content, _ := os.ReadFile(filepath.Join(dir, "lib", "lib.txt")); err != nil || string(content) != "lib\n" || !own.saw("granted") {
		t.Errorf("on its own host: got %q, %v", content, err)
	}

	_, err = fillAsServer(t, own, withSubmodule(t, lib, other.URL+lib.Origin), "main", &Downloads{Token: "granted"})
	if err == nil || !other.saw("") || other.saw("granted") || other.saw("app-token") {
		t.Errorf("on another host: got %v", err)
	}

	if _, err = fillAsServer(t, own, withSubmodule(t, lib, lib.Origin), "main", &Downloads{}); err == nil || !strings.Contains(err.Error(), "only over HTTP") {
		t.Errorf("on the server's disk: got %v", err)
	}
}

func TestTheServerReachesOtherHostsOnlyThroughItsProxy(t *testing.T) {
	t.Parallel()
	own, other, proxy, lib := newHost(t), newHost(t), newHost(t), fixtures.NewRepo(t, files{"lib.txt": "lib\n"})
	_, err := fillAsServer(t, own, withSubmodule(t, lib, other.URL+lib.Origin), "main", &Downloads{Proxy: func() (string, error) { return proxy.URL, nil }})
	if err == nil || other.saw("") || !proxy.saw("") {
		t.Errorf("got %v; the host was asked: %v", err, other.saw(""))
	}
}

func TestABranchCantChooseTheLFSServer(t *testing.T) {
	t.Parallel()
	fixtures.Need(t, "git-lfs", "version")
	own, other := newHost(t), newHost(t)
	sample := fixtures.NewRepo(t, files{
		".gitattributes": "*.bin filter=lfs\n", "whole.bin": "committed whole\n",
		"a.bin": fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", lfsOID, len(lfsContent)),
	})
	redirect := files{".lfsconfig": "[lfs]\n\turl = " + other.URL + "/lfs\n"}
	sample.Branch("redirect", "Use another server", redirect)
	dir, err := fillAsServer(t, own, sample, "redirect", &Downloads{})
	if content, _ := os.ReadFile(filepath.Join(dir, "a.bin")); err != nil || string(content) != lfsContent || other.saw("") {
		t.Errorf("got %q, %v; the other server was asked: %v", content, err, other.saw(""))
	}

	sample.Branch("main", "Use another server", redirect)
	if _, err := fillAsServer(t, own, sample, "main", &Downloads{}); err == nil || !other.saw("") || other.saw("app-token") {
		t.Errorf("once the default branch names it: got %v; it was asked: %v, with the token: %v", err, other.saw(""), other.saw("app-token"))
	}
}
