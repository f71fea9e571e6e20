package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
	"wavegate/gitops"
)

// site is a user whose origin is on the stand-in GitHub, with the real server installed there.
type site struct {
	*user
	*node // the server that was started last by start
	hub   *hub.Hub
	// front is the address that GitHub delivers to. It passes deliveries on to the receiver.
	front    string
	receiver atomic.Pointer[node]
}

// newHub gives a user a GitHub with issue 1 on it, and the App's credentials.
func newHub(t testing.TB, more files) *site {
	t.Helper()
	return hubFor(newUser(t, more))
}

func hubFor(u *user) *site {
	s, t := &site{user: u}, u.t
	s.hub = must(hub.Start(s.Origin))
	t.Cleanup(func() {
		if err := s.hub.Close(); err != nil {
			t.Error(err)
		}
		s.hub.With(func(state *hub.State) { validateExchanges(t, state.Exchanges) })
	})
	s.Git("remote", "set-url", "origin", s.hub.RemoteFor("writer"))
	s.hub.Open(hub.Issue{Title: "A feature", Body: featureIssue, Author: "maintainer"})
	key := s.file("app.pem", string(s.hub.Key))
	_ = os.Chmod(key, 0o600)
	for name, value := range map[string]string{
		"GITHUB_URL": s.hub.URL, "GITHUB_API_URL": s.hub.APIURL(), "APP_ID": fmt.Sprint(hub.AppID), "PRIVATE_KEY_FILE": key,
		"WEBHOOK_SECRET": s.hub.Secret, "LISTEN": "127.0.0.1:0", "QUIET": "0s", "DRAIN": "0s",
	} {
		s.env["WAVEGATE_"+name] = value
	}
	if !hasSandbox() {
		s.env["WAVEGATE_SANDBOX"] = "none"
	}
	front := httptest.NewServer(&httputil.ReverseProxy{
		Rewrite:  func(r *httputil.ProxyRequest) { r.SetURL(must(url.Parse(s.receiver.Load().address))) },
		ErrorLog: log.New(io.Discard, "", 0), Transport: &http.Transport{DisableKeepAlives: true},
	})
	t.Cleanup(front.Close)
	s.front = front.URL + "/webhook"
	return s
}

var hasSandbox = sync.OnceValue(func() bool {
	trial := exec.CommandContext(context.Background(), "bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true")
	return trial.Run() == nil
})

// onBoth runs a test on each database, with a site from newHubOn.
func onBoth(t *testing.T, more files, test func(*testing.T, *site)) {
	t.Parallel()
	for _, database := range []string{"sqlite", "postgres"} {
		t.Run(database, func(t *testing.T) { test(t, newHubOn(t, database, more)) })
	}
}

// newHubOn is newHub for "sqlite" or "postgres", with a short lease, so that a server is soon presumed dead.
func newHubOn(t *testing.T, database string, more files) *site {
	t.Helper()
	s := newHub(t, more)
	s.env["WAVEGATE_LEASE"] = "4s"
	if database == "postgres" {
		s.env["WAVEGATE_DATABASE_URL"] = fixtures.NewPostgres(t)
	}
	return s
}

func (s *site) isShared() bool { return s.env["WAVEGATE_DATABASE_URL"] != "" }

func newSite(t *testing.T, more files) *site {
	t.Helper()
	s := newHub(t, more)
	s.start()
	return s
}

var serving = regexp.MustCompile(`serving\W+address\W+([\d.:]+)\W`)

// node is one process of the server.
type node struct {
	server       *exec.Cmd
	log, address string
}

// start starts the server that takes the deliveries. Variables are as NAME=VALUE.
func (s *site) start(variables ...string) {
	s.t.Helper()
	s.node = s.launch(s.command("serve"), variables...)
	s.connect()
}

func (s *site) connect() {
	s.receiver.Store(s.node)
	s.hub.With(func(state *hub.State) { state.WebhookURL = s.front })
}

// startWorker starts a worker as if on another machine, with a state folder of that name.
func (s *site) startWorker(name string) *node {
	s.t.Helper()
	s.t.Cleanup(func() { _ = gitops.RemoveAll(s.home + "-" + name) })
	return s.launch(s.command("serve"), "WAVEGATE_ROLE=worker", "WAVEGATE_HOME="+s.home+"-"+name)
}

func (s *site) launch(server *exec.Cmd, variables ...string) *node {
	s.t.Helper()
	n := &node{server: server, log: s.file("log", "")}
	log := must(os.OpenFile(n.log, os.O_WRONLY, 0))
	defer log.Close()
	server.Env, server.Stderr = append(server.Env, variables...), log
	server.Cancel = func() error {
		return errors.Join(server.Process.Signal(syscall.SIGTERM), server.Process.Signal(syscall.SIGCONT))
	}
	if server.Start() != nil {
		s.t.Fatal("the server didn't start")
	}
	s.t.Cleanup(func() {
		if server.ProcessState == nil {
			_ = server.Wait()
			if server.ProcessState.ExitCode() != 0 {
				s.t.Errorf("the server ended with %s", server.ProcessState)
			}
		}
		if text := n.logged(); s.t.Failed() || strings.Contains(text, "DATA RACE") {
			s.t.Errorf("the server's log ends:\n%s", text[max(len(text)-20_000, 0):])
		}
	})
	eventually(s.t, "the server listens", func() bool {
		m := serving.FindStringSubmatch(n.logged())
		if m != nil {
			n.address = "http://" + m[1]
		} else if strings.Contains(n.logged(), "wavegate: ") {
			s.t.Fatal("the server gave up")
		}
		return m != nil
	})
	return n
}

func (n *node) logged() string { return string(must(os.ReadFile(n.log))) }

// end signals the process, and waits until it has ended.
func (n *node) end(signal syscall.Signal) {
	_ = n.server.Process.Signal(signal)
	_ = n.server.Wait()
}

func (s *site) awaitLog(n *node, text string) {
	s.t.Helper()
	eventually(s.t, "the log says "+text, func() bool { return strings.Contains(n.logged(), text) })
}

func (s *site) ready() string {
	status, text := s.request(http.MethodGet, s.address+"/readyz", "")
	return fmt.Sprint(status, " ", strings.TrimSpace(text))
}

// calls returns the API calls about the repository, and the tokens for them.
func (s *site) calls() []hub.Exchange {
	return slices.DeleteFunc(slices.Clone(s.settled().Exchanges), func(e hub.Exchange) bool { return strings.Contains(e.Route, "/app/hook/") })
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
	_, text := s.request(http.MethodGet, s.address+"/metrics", "", "Accept-Encoding", "identity")
	return text
}

// metricsInterval is the time between two readings of the metrics, each of which costs the server
// several queries. The queue stores the ends of its jobs only four times a second.
const metricsInterval = 100 * time.Millisecond

var (
	pendingJobs  = regexp.MustCompile(`\nwavegate_jobs_pending (\d+)\n`)
	reviewTotals = regexp.MustCompile(`\nwavegate_reviews_total\S+ (\d+)`)
)

// settled waits until the server has nothing left to do, and returns GitHub's state.
func (s *site) settled() (state hub.State) {
	s.t.Helper()
	// Each new low and each review starts the deadline again, so a long queue on a busy machine isn't taken for a hang.
	for fewest, reviews := math.MaxInt, ""; fewest > 0; {
		poll(s.t, metricsInterval, "the queue shrinks", func() bool {
			metrics := s.metrics()
			m := pendingJobs.FindStringSubmatch(metrics)
			if m == nil { // the ledger didn't answer
				return false
			}
			before, reviewsBefore := fewest, reviews
			fewest, reviews = min(fewest, must(strconv.Atoi(m[1]))), fmt.Sprint(reviewTotals.FindAllString(metrics, -1))
			return fewest < before || reviews != reviewsBefore
		})
	}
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
	for _, m := range reviewTotals.FindAllStringSubmatch(s.metrics(), -1) {
		var n int
		_, _ = fmt.Sscan(m[1], &n)
		total += n
	}
	return total
}

func (s *site) fail(faults ...*hub.Fault) {
	s.hub.With(func(state *hub.State) { state.Faults = append(state.Faults, faults...) })
}

func (s *site) openIssue() {
	s.hub.Open(hub.Issue{Title: "A feature", Body: featureIssue, Author: "maintainer"})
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
