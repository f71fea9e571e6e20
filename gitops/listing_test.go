package gitops

import (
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

// tappedWriter copies what a server sends.
type tappedWriter struct {
	http.ResponseWriter
	tap func([]byte)
}

func (w tappedWriter) Write(content []byte) (int, error) {
	w.tap(content)
	return w.ResponseWriter.Write(content)
}

// forgeOf returns a sample whose default branch has an unusual name, and which has a tag and a pull request.
func forgeOf(t *testing.T) (sample *fixtures.Repo, want string) {
	t.Helper()
	sample = fixtures.NewRepo(t, files{"a": "1"})
	tip := sample.Branch("développe1", "one", files{"a": "2"})
	sample.Git("push", "--quiet", "origin", tip+":refs/pull/7/head", tip+":refs/tags/v1")
	sample.Git("-C", sample.Origin, "symbolic-ref", "HEAD", "refs/heads/développe1")
	return sample, "[développe1 main] développe1 " + tip
}

func listed(o *Origin) string {
	return fmt.Sprint(o.Branches(), " ", o.DefaultBranch(), " ", o.Tip(o.DefaultBranch()))
}

func TestARemoteSendsOnlyItsBranchesAndItsHead(t *testing.T) {
	gits := map[string]string{"installed": must(exec.LookPath("git"))}
	if current := os.Getenv("CURRENT_GIT"); current != "" {
		gits["current"] = current
	}
	for name, git := range gits {
		t.Run(name, func(t *testing.T) {
			sample, want := forgeOf(t)
			var (
				mu   sync.Mutex
				sent strings.Builder
			)
			backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + sample.Origin}}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				backend.ServeHTTP(tappedWriter{w, func(content []byte) { mu.Lock(); defer mu.Unlock(); sent.Write(content) }}, r)
			}))
			defer server.Close()
			user, tapped := freshClone(t, sample, "--single-branch", "--branch=main"), filepath.Join(t.TempDir(), "sent")
			sample.Git("-C", user, "config", "remote.origin.uploadpack", `f() { git upload-pack "$1" | tee -a `+tapped+`; }; f`)
			sample.Git("-C", user, "remote", "add", "http", server.URL)
			refs := sample.Git("-C", user, "for-each-ref") + sample.Git("-C", user, "count-objects")
			t.Setenv("PATH", filepath.Dir(git)+":"+os.Getenv("PATH"))

			for _, remote := range []string{"origin", "http"} {
				if got := listed(must(must(Open(t.Context(), user)).Remote(t.Context(), remote))); got != want {
					t.Errorf("%s: got %s, want %s", remote, got, want)
				}
			}
			mu.Lock()
			defer mu.Unlock()
			for _, wire := range []string{sent.String(), string(must(os.ReadFile(tapped)))} {
				if strings.Count(wire, " refs/") != 2 || !strings.Contains(wire, "HEAD symref-target:") {
					t.Errorf("the remote sent %q", wire)
				}
			}
			if now := sample.Git("-C", user, "for-each-ref") + sample.Git("-C", user, "count-objects"); now != refs {
				t.Errorf("the listing changed the clone from\n%s\nto\n%s", refs, now)
			}
		})
	}
}

func TestARemoteWithAnOlderProtocolIsListedAllTheSame(t *testing.T) {
	sample, want := forgeOf(t)
	sample.Git("config", "protocol.version", "0")
	if got := listed(remoteOf(t, sample.Dir)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestHalfAListingIsNone(t *testing.T) {
	const start = "packet:        fetch< 0000\npacket:        fetch> command=ls-refs\npacket:        fetch< 12 refs/heads/\\303\\2511\n"
	if listing, whole := readListing(start); whole {
		t.Errorf("got %q", listing)
	}
	if listing, whole := readListing(start + "packet:  upload-pack> 34 refs/heads/b\npacket:        fetch< 0000\n"); !whole || listing != "12\trefs/heads/é1\n" {
		t.Errorf("got %q", listing)
	}
}
