package pages

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/golang-lru/v2/expirable"

	"wavegate/app/internal/forge"
)

// CallbackPath is where GitHub sends a browser back to, under the public address.
const CallbackPath = "/signed-in"

const (
	sessionTTL, attemptTTL     = 8 * time.Hour, 10 * time.Minute
	rightsTTL, maxCachedRights = time.Minute, 10_000
)

// session is a signed-in user. It is kept in an encrypted cookie, so any machine can read it, and
// the ledger holds nobody's token.
type session struct{ Login, Token, CSRF string }

// signInAttempt is a sign-in that is under way.
type signInAttempt struct{ State, Verifier, Next string }

type rightsKey struct {
	token string
	repo  int64
}

// signIn authenticates the site's viewers through GitHub's OAuth flow.
type signIn struct {
	*site
	github             forge.SignIn
	sessions, attempts secureCookie
	rights             *expirable.LRU[rightsKey, forge.Rights]
	lists              *expirable.LRU[string, map[int64]forge.Rights]
}

// Served returns the server's pages, for a public address. Without that address or the App's OAuth
// client, every page says that the pages are off.
func Served(config Config, public string, github forge.SignIn) http.Handler {
	address, err := url.Parse(public)
	if err != nil || public == "" || github.ClientID == "" || github.ClientSecret == "" {
		s := newSite(config, "")
		s.authenticate = func(*http.Request) (*viewer, error) {
			return nil, &problem{
				status: http.StatusNotFound,
				Title:  "The pages are off",
				Text: "Nobody can sign in until the operator sets `WAVEGATE_PUBLIC_URL`, " +
					"`WAVEGATE_CLIENT_ID` and `WAVEGATE_CLIENT_SECRET`.",
			}
		}
		return s.handler()
	}
	github.Callback = public + CallbackPath
	in := &signIn{
		site:     newSite(config, address.Path),
		github:   github,
		sessions: newSecureCookie("wavegate-session", address, github.ClientSecret, sessionTTL),
		attempts: newSecureCookie("wavegate-sign-in", address, github.ClientSecret, attemptTTL),
		rights:   expirable.NewLRU[rightsKey, forge.Rights](maxCachedRights, nil, rightsTTL),
		lists:    expirable.NewLRU[string, map[int64]forge.Rights](maxCachedRights/100, nil, rightsTTL),
	}
	in.authenticate = in.viewerOf
	in.mux.HandleFunc("GET /sign-in", in.begin)
	in.mux.HandleFunc("GET "+CallbackPath, func(w http.ResponseWriter, r *http.Request) {
		if err := in.finish(w, r); err != nil {
			in.Log.Warn("a sign-in failed", "error", err)
			request{site: in.site, Request: r}.fail(w, &problem{
				http.StatusForbidden, "You weren't signed in",
				"The sign-in was refused, took too long, or began in another browser.", "/",
			})
		}
	})
	in.handle("POST /sign-out", in.signOut)
	return in.handler()
}

func signedOut(r *http.Request) *problem {
	next := "/"
	if r.Method == http.MethodGet {
		next = r.URL.RequestURI()
	}
	return &problem{
		http.StatusUnauthorized, "Sign in",
		"These pages show the reviews of the repositories that you can read on GitHub. " +
			"If the App is private, GitHub lets only members of its owner sign in.", next,
	}
}

func (in *signIn) viewerOf(r *http.Request) (*viewer, error) {
	s, err := readCookie[session](in.sessions, r)
	if err != nil {
		return nil, signedOut(r)
	} else if ended, err := in.Ledger.IsSignedOut(r.Context(), s.CSRF); ended || err != nil {
		return nil, cmp.Or(err, error(signedOut(r)))
	}
	person := in.github.Person(s.Token)
	return &viewer{
		Login: s.Login, CSRF: s.CSRF,
		rights: func(ctx context.Context, repo forge.RepoRef, afresh bool) (forge.Rights, error) {
			if afresh {
				in.rights.Remove(rightsKey{s.Token, repo.ID})
			}
			return cached(in.rights, rightsKey{s.Token, repo.ID}, func() (forge.Rights, error) {
				return person.RightsIn(ctx, repo)
			})
		},
		listed: func(ctx context.Context) (func(int64) forge.Rights, error) {
			all, err := cached(in.lists, s.Token, func() (map[int64]forge.Rights, error) { return person.Repos(ctx) })
			return func(repo int64) forge.Rights { return all[repo] }, err
		},
	}, nil
}

func cached[Key comparable, Value any](
	cache *expirable.LRU[Key, Value], key Key, ask func() (Value, error),
) (Value, error) {
	if value, known := cache.Get(key); known {
		return value, nil
	}
	value, err := ask()
	if err == nil {
		cache.Add(key, value)
	}
	return value, err
}

// begin redirects the browser to GitHub to sign in.
func (in *signIn) begin(w http.ResponseWriter, r *http.Request) {
	a := signInAttempt{State: rand.Text(), Verifier: rand.Text() + rand.Text(), Next: ownPath(r.URL.Query().Get("next"))}
	writeCookie(in.attempts, w, a)
	http.Redirect(w, r, in.github.Address(a.State, a.Verifier), http.StatusSeeOther)
}

// finish handles GitHub's callback, and starts the session.
func (in *signIn) finish(w http.ResponseWriter, r *http.Request) error {
	a, err := readCookie[signInAttempt](in.attempts, r)
	if err != nil {
		return err
	} else if r.URL.Query().Get("state") != a.State {
		return errors.New("the answer is to another request")
	}
	in.attempts.clear(w)
	s := session{CSRF: rand.Text()}
	s.Token, err = in.github.Token(r.Context(), r.URL.Query().Get("code"), a.Verifier)
	if err != nil {
		return err
	}
	s.Login, err = in.github.Person(s.Token).Login(r.Context())
	if err != nil {
		return err
	}
	writeCookie(in.sessions, w, s)
	in.redirect(w, r, a.Next)
	return nil
}

// signOut ends the session in the ledger, where every server sees it, so that no copy of the cookie works.
// It also revokes the token, and clears the cookie.
func (in *signIn) signOut(req request, w http.ResponseWriter) error {
	s, err := readCookie[session](in.sessions, req.Request)
	if err == nil {
		err = in.Ledger.SignOut(req.Context(), s.CSRF)
	}
	if err != nil { // the cookie stays, so that its owner can try again
		return err
	}
	if err := in.github.Revoke(req.Context(), s.Token); err != nil {
		in.Log.Warn("a token wasn't revoked", "login", s.Login, "error", err)
	}
	in.sessions.clear(w)
	in.redirect(w, req.Request, "/")
	return nil
}
