package forge

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
	"wavegate/gitops"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// TestClient runs the real client against the stand-in GitHub. Its cases share one repository, in
// which the branch "topic" is ahead of main.
func TestClient(t *testing.T) {
	clone := fixtures.NewRepo(t, fixtures.Files{"a.txt": "a\n"})
	head := gitops.OID(clone.Branch("topic", "Add b", fixtures.Files{"b.txt": "b\n"}))
	github := must(hub.Start(clone.Origin))
	t.Cleanup(func() { equal(t, "the stand-in's complaints", github.Close(), nil) })
	ref := RepoRef{ID: hub.RepoID, Owner: hub.Owner, Name: "shop"}
	github.With(func(s *hub.State) {
		ref.Installation = s.Installation
		s.Access["alice"], s.Access["bob"], s.Access["carol"] = "admin", "write", "read"
	})
	app := must(NewApp(hub.AppID, github.Key, Endpoints{API: github.APIURL(), Web: github.URL}))
	repo, ctx := app.Repo(ref), t.Context()
	issue := github.Open(hub.Issue{Title: "A task", Author: "alice"})

	t.Run("a check run is started and completed", func(t *testing.T) {
		id := must(repo.StartCheck(ctx, Check{Name: "gate", Head: head, ExternalID: "ours"}))
		state := func() string {
			check := must(repo.Checks(ctx, head, "gate", true))[0]
			return fmt.Sprintf("%s %s %q", check.ExternalID, check.Status, check.Conclusion)
		}
		equal(t, "started", state(), `ours in_progress ""`)
		equal(t, "update", repo.UpdateCheck(ctx, id, Check{Conclusion: Failure}), nil)
		equal(t, "completed", state(), `ours completed "failure"`)
	})

	t.Run("a pull request is found by its branch, and is no issue", func(t *testing.T) {
		opened := must(repo.OpenPull(ctx, NewPull{Title: "Add b", Head: "topic", Base: "main"}))
		equal(t, "edit", repo.EditPull(ctx, opened.Number, "edited"), nil)
		pull := must(repo.PullsFrom(ctx, "topic"))[0]
		equal(t, "branch and body", pull.Branch()+" "+pull.Body, "topic edited")
		equal(t, "as an issue", must(repo.Issue(ctx, opened.Number)), nil)
		equal(t, "an unknown number", must(repo.Issue(ctx, 999)), nil)
	})

	t.Run("only the App's own comment is found, on any page", func(t *testing.T) {
		for range 101 {
			github.Say(issue, "carol", "<!-- marker --> typed by a person")
		}
		equal(t, "before", must(repo.FindComment(ctx, issue, "<!-- marker -->")), nil)
		must(repo.AddComment(ctx, issue, "<!-- marker --> ours"))
		equal(t, "after", must(repo.FindComment(ctx, issue, "<!-- marker -->")).Body, "<!-- marker --> ours")
	})

	t.Run("a label can be removed twice", func(t *testing.T) {
		for _, step := range []struct {
			on   bool
			want string
		}{{true, "[replan]"}, {false, "[]"}, {false, "[]"}} {
			equal(t, "error", repo.SetLabel(ctx, issue, "replan", step.on), nil)
			equal(t, "labels", fmt.Sprint(must(repo.Issue(ctx, issue)).LabelNames()), step.want)
		}
	})

	t.Run("write access", func(t *testing.T) {
		for login, want := range map[string]bool{"alice": true, "bob": true, "carol": false, "dave": false} {
			equal(t, login, must(repo.CanWrite(ctx, login)), want)
		}
	})

	t.Run("the token for fetching can only read one repository", func(t *testing.T) {
		token := must(repo.FetchToken(ctx))
		github.With(func(s *hub.State) {
			equal(t, "contents", s.Tokens[token].Permissions["contents"], "read")
			equal(t, "checks", s.Tokens[token].Permissions["checks"], "")
			equal(t, "repositories", fmt.Sprint(s.Tokens[token].Repos), "[77]")
		})
	})

	t.Run("a write needs the lease, and a read doesn't", func(t *testing.T) {
		leased := WithLease(ctx, lostLease{ctx})
		before := must(repo.Issue(leased, issue)).Comments
		_, err := repo.AddComment(leased, issue, "too late")
		equal(t, "error", err, errLeaseLost)
		equal(t, "new comments", must(repo.Issue(leased, issue)).Comments-before, 0)
	})

	t.Run("refusals are classified", func(t *testing.T) {
		const mint = "POST /app/installations/{id}/access_tokens"
		for _, tc := range []struct {
			name  string
			fault hub.Fault
			want  Error // without its message; zero for success
		}{
			{"a server error", hub.Fault{Status: 502}, Error{Status: 502}},
			{"no permission", hub.Fault{Status: 403}, Error{Status: 403}},
			{"a rate limit", hub.Fault{Status: 429}, Error{Status: 429, Wait: time.Minute}},
			{
				"a rate limit with a time",
				hub.Fault{Status: 429, Header: map[string]string{"Retry-After": "7"}},
				Error{Status: 429, Wait: 7 * time.Second},
			},
			{"a token that is refused once", hub.Fault{Status: 401}, Error{}},
			{"no installation", hub.Fault{Route: mint, Status: 404}, Error{Status: 404, Uninstalled: true}},
			{"no token for now", hub.Fault{Route: mint, Status: 500}, Error{Status: 500}},
		} {
			if tc.fault.Route == mint {
				app.ForgetTokens(ref.Installation)
			}
			tc.fault.Times = 1
			github.With(func(s *hub.State) { s.Faults = []*hub.Fault{&tc.fault} })
			var got Error
			_, err := app.Repo(ref).Issue(ctx, issue)
			if refusal, ok := errors.AsType[*Error](err); ok {
				got = Error{Status: refusal.Status, Wait: refusal.Wait, Uninstalled: refusal.Uninstalled}
			} else {
				equal(t, tc.name, err, nil)
			}
			equal(t, tc.name, got, tc.want)
		}
	})
}

var errLeaseLost = errors.New("the lease is lost")

type lostLease struct{ ctx context.Context }

func (lostLease) Renew(context.Context) error { return errLeaseLost }

func (l lostLease) Alive() context.Context { return l.ctx }
