package pages

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"wavegate/app/internal/forge"
)

// CallbackPath is where GitHub sends a browser back to, under the public address.
const CallbackPath = "/signed-in"

const (
	sessionLife, attemptLife = 8 * time.Hour, 10 * time.Minute
	rightsLife, mostRights   = time.Minute, 10_000
)

// session lives in an encrypted cookie, so every machine knows it, and the ledger holds no person's token.
type session struct{ Login, Token, CSRF string }

// attempt is a sign-in that is under way.
type attempt struct{ State, Verifier, Next string }

type rightsKey struct {
	token string
	repo  int64
}

// door lets people in through GitHub.
type door struct {
	*site
	github             forge.SignIn
	sessions, attempts jar
	rights             *expirable.LRU[rightsKey, forge.Rights]
	lists              *expirable.LRU[string, map[int64]forge.Rights]
}

// Served returns the server's pages, at a public address. Without that and the App's client, they only say so.
func Served(config Config, public string, github forge.SignIn) http.Handler {
	address, err := url.Parse(public)
	if err != nil || public == "" || github.ClientID == "" || github.ClientSecret == "" {
		s := newSite(config, "")
		s.admit = func(*http.Request) (*viewer, error) {
			return nil, &problem{status: http.StatusNotFound, Title: "The pages are off", Text: "Nobody can sign in until the operator sets `WAVEGATE_PUBLIC_URL`, `WAVEGATE_CLIENT_ID` and `WAVEGATE_CLIENT_SECRET`."}
		}
		return s.handler()
	}
	github.Callback = public + CallbackPath
	d := &door{
		site: newSite(config, address.Path), github: github,
		sessions: newJar("wavegate-session", address, github.ClientSecret, sessionLife), attempts: newJar("wavegate-sign-in", address, github.ClientSecret, attemptLife),
		rights: expirable.NewLRU[rightsKey, forge.Rights](mostRights, nil, rightsLife), lists: expirable.NewLRU[string, map[int64]forge.Rights](mostRights/100, nil, rightsLife),
	}
	d.admit = d.viewerOf
	d.mux.HandleFunc("GET /sign-in", d.begin)
	d.mux.HandleFunc("GET "+CallbackPath, func(w http.ResponseWriter, r *http.Request) {
		if err := d.finish(w, r); err != nil {
			d.Log.Warn("a sign-in failed", "error", err)
			visit{site: d.site, Request: r}.fail(w, &problem{http.StatusForbidden, "You weren't signed in", "The sign-in was refused, took too long, or began in another browser.", "/"})
		}
	})
	d.handle("POST /sign-out", d.signOut)
	return d.handler()
}

func signedOut(r *http.Request) *problem {
	next := "/"
	if r.Method == http.MethodGet {
		next = r.URL.RequestURI()
	}
	return &problem{http.StatusUnauthorized, "Sign in", "These pages show the reviews of the repositories that you can read on GitHub.", next}
}

func (d *door) viewerOf(r *http.Request) (*viewer, error) {
	s, err := take[session](d.sessions, r)
	if err != nil {
		return nil, signedOut(r)
	}
	person := d.github.Person(s.Token)
	return &viewer{
		Login: s.Login, CSRF: s.CSRF,
		rights: func(ctx context.Context, repo forge.RepoRef, afresh bool) (forge.Rights, error) {
			if afresh {
				d.rights.Remove(rightsKey{s.Token, repo.ID})
			}
			return remembered(d.rights, rightsKey{s.Token, repo.ID}, func() (forge.Rights, error) { return person.RightsIn(ctx, repo) })
		},
		listed: func(ctx context.Context) (func(int64) forge.Rights, error) {
			all, err := remembered(d.lists, s.Token, func() (map[int64]forge.Rights, error) { return person.Repos(ctx) })
			return func(repo int64) forge.Rights { return all[repo] }, err
		},
	}, nil
}

func remembered[Key comparable, Value any](cache *expirable.LRU[Key, Value], key Key, ask func() (Value, error)) (Value, error) {
	if value, known := cache.Get(key); known {
		return value, nil
	}
	value, err := ask()
	if err == nil {
		cache.Add(key, value)
	}
	return value, err
}

func (d *door) begin(w http.ResponseWriter, r *http.Request) {
	a := attempt{State: rand.Text(), Verifier: rand.Text() + rand.Text(), Next: "/"}
	// Only our own pages: a browser reads some other paths as another site's address.
	if next := r.URL.Query().Get("next"); strings.HasPrefix(next, "/repos/") && len(next) < 1000 && !strings.Contains(next, `\`) && !strings.Contains(next, "..") {
		a.Next = next
	}
	put(d.attempts, w, a)
	http.Redirect(w, r, d.github.Address(a.State, a.Verifier), http.StatusSeeOther)
}

func (d *door) finish(w http.ResponseWriter, r *http.Request) error {
	a, err := take[attempt](d.attempts, r)
	if err != nil {
		return err
	} else if r.URL.Query().Get("state") != a.State {
		return errors.New("the answer is to another request")
	}
	d.attempts.empty(w)
	s := session{CSRF: rand.Text()}
	if s.Token, err = d.github.Token(r.Context(), r.URL.Query().Get("code"), a.Verifier); err != nil {
		return err
	}
	if s.Login, err = d.github.Person(s.Token).Login(r.Context()); err != nil {
		return err
	}
	put(d.sessions, w, s)
	d.redirect(w, r, a.Next)
	return nil
}

// signOut also revokes the token, since a copy of the cookie would go on working.
func (d *door) signOut(v visit, w http.ResponseWriter) error {
	s, err := take[session](d.sessions, v.Request)
	if err == nil {
		err = d.github.Revoke(v.Context(), s.Token)
	}
	if err != nil {
		d.Log.Warn("a token wasn't revoked", "login", s.Login, "error", err)
	}
	d.sessions.empty(w)
	d.redirect(w, v.Request, "/")
	return nil
}
