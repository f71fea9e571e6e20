package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"wavegate/fixtures/hub"
)

// site is a user whose origin is on the stand-in GitHub, with the real server installed there.
type site struct {
	*user
	hub     *hub.Hub
	server  *exec.Cmd
	log     string
	address string
}

// newHub gives a user a GitHub with issue 1 on it, and the App's credentials.
func newHub(t *testing.T, more files) *site {
	t.Helper()
	s := &site{user: newUser(t, more)}
	s.hub = must(hub.Start(s.Origin))
	t.Cleanup(func() {
		if err := s.hub.Close(); err != nil {
			t.Error(err)
		}
		s.hub.With(func(state *hub.State) { holdToOpenAPI(t, state.Exchanges) })
	})
	s.Git("remote", "set-url", "origin", s.hub.RemoteFor("writer"))
	s.hub.Open(hub.Issue{Title: "A feature", Body: featureIssue, Author: "maintainer"})
	key := s.file("app.pem", string(s.hub.Key))
	_ = os.Chmod(key, 0o600)
	for name, value := range map[string]string{
		"GITHUB_URL": s.hub.URL, "GITHUB_API_URL": s.hub.APIURL(), "APP_ID": fmt.Sprint(hub.AppID), "PRIVATE_KEY_FILE": key,
		"WEBHOOK_SECRET": s.hub.Secret, "LISTEN": "127.0.0.1:0", "QUIET": "0s",
	} {
		s.env["WAVEGATE_"+name] = value
	}
	if exec.CommandContext(t.Context(), "bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true").Run() != nil {
		s.env["WAVEGATE_SANDBOX"] = "none"
	}
	return s
}

func newSite(t *testing.T, more files) *site {
	t.Helper()
	s := newHub(t, more)
	s.start()
	return s
}

var serving = regexp.MustCompile(`msg=serving address=(\S+)\n`)

func (s *site) start() {
	s.t.Helper()
	path := s.file("log", "")
	log := must(os.OpenFile(path, os.O_WRONLY, 0))
	defer log.Close()
	server := s.command("serve")
	server.Stderr, server.Cancel = log, func() error { return server.Process.Signal(syscall.SIGTERM) }
	if s.server, s.log = server, path; server.Start() != nil {
		s.t.Fatal("the server didn't start")
	}
	s.t.Cleanup(func() {
		if server.ProcessState == nil {
			if _ = server.Wait(); server.ProcessState.ExitCode() != 0 {
				s.t.Errorf("the server ended with %s", server.ProcessState)
			}
		}
		if s.t.Failed() {
			s.t.Logf("the server's log:\n%s", must(os.ReadFile(path)))
		}
	})
	eventually(s.t, "the server listens", func() bool {
		m := serving.FindSubmatch(must(os.ReadFile(path)))
		if m != nil {
			s.address = "http://" + string(m[1])
		}
		return m != nil
	})
	s.hub.With(func(state *hub.State) { state.WebhookURL = s.address + "/webhook" })
}

func (s *site) request(method, url, body string, header ...string) (int, string) {
	request := must(http.NewRequestWithContext(s.t.Context(), method, url, strings.NewReader(body)))
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (s *site) metrics() string {
	_, text := s.request(http.MethodGet, s.address+"/metrics", "")
	return text
}

// settled waits until the server has nothing left to do, and returns GitHub's state.
func (s *site) settled() (state hub.State) {
	s.t.Helper()
	eventually(s.t, "the queue is empty", func() bool { return strings.Contains(s.metrics(), "\nwavegate_jobs_pending 0\n") })
	s.hub.With(func(now *hub.State) { state = *now })
	return state
}

// check returns the check run that counts for a commit, after seeing that it has the conclusion and the texts.
func (s *site) check(head, conclusion string, texts ...string) hub.Check {
	s.t.Helper()
	state := s.settled()
	var latest hub.Check
	for _, check := range state.Checks {
		if check.Conclusion == "" && !check.Foreign {
			s.t.Errorf("a check is unfinished: %+v", check)
		} else if check.Head == head && !check.Foreign {
			latest = *check
		}
	}
	if latest.Conclusion != conclusion {
		s.t.Errorf("want %q, got %+v", conclusion, latest)
	}
	holds(s.t, latest.Title+"\n"+latest.Summary, texts...)
	return latest
}

func (s *site) pulls() []*hub.Issue {
	state := s.settled()
	return state.Pulls()
}

// say comments, and returns the server's reply or else its reactions.
func (s *site) say(number int, login, text string) string {
	s.t.Helper()
	id := s.hub.Say(number, login, text)
	state := s.settled()
	for _, comment := range state.Comments {
		if reply, ok := strings.CutPrefix(comment.Body, fmt.Sprintf("<!-- wavegate:reply %d -->\n", id)); ok {
			return reply
		}
	}
	return strings.Join(state.Comment(id).Reactions, " ")
}

func (s *site) rowComments() (comments []*hub.Comment) {
	for _, comment := range s.settled().Comments {
		if comment.Author == hub.Bot && strings.HasPrefix(comment.Body, "<!-- wavegate:row -->") {
			comments = append(comments, comment)
		}
	}
	return comments
}

// reviews counts those that ran to their end.
func (s *site) reviews() (total int) {
	s.settled()
	for _, m := range regexp.MustCompile(`\nwavegate_reviews_total\S+ (\d+)`).FindAllStringSubmatch(s.metrics(), -1) {
		var n int
		_, _ = fmt.Sscan(m[1], &n)
		total += n
	}
	return total
}

func (s *site) fail(faults ...*hub.Fault) {
	s.hub.With(func(state *hub.State) { state.Faults = append(state.Faults, faults...) })
}

func (s *site) openPull(branch, body string) int {
	return s.hub.Open(hub.Issue{Title: "Mine", Body: body, Author: "writer", Pull: &hub.Pull{Branch: branch, Base: "main"}})
}

// forkCommit makes a commit that the base repository has on no branch.
func (s *site) forkCommit(content files) string {
	head := s.Branch("scratch", featureProof, content)
	s.Git("push", "--quiet", "origin", head+":refs/forks/"+head, ":scratch")
	return head
}

const repoRoute = " /repos/{owner}/{repo}"
