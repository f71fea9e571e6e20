// Package pages shows the ledger in a browser. It needs no git store, so any process can serve it.
package pages

import (
	"bytes"
	"context"
	"crypto/subtle"
	"embed"
	"errors"
	"html/template"
	"io/fs"
	"log/slog"
	"net/http"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
)

//go:embed templates assets
var files embed.FS

// Config holds the dependencies of the pages.
type Config struct {
	Ledger *ledger.Ledger
	Log    *slog.Logger
	// Rerun starts a fresh review of a served row.
	Rerun func(ctx context.Context, target ledger.Target, by string) error
	// Decide takes decisions about served rows. For each it returns why it wasn't recorded, or "".
	Decide func(ctx context.Context, decisions []ledger.Decision) ([]string, error)
	// GitHubURL is the site that has the served repositories. It may be empty.
	GitHubURL string
	// Clones is nil on the server, which shows none. A decision on a clone's row needs Secret, and
	// none is taken if that is empty.
	Clones Clones
	Secret string
}

// refreshHeader marks the requests with which an open page keeps itself up to date.
const refreshHeader = "X-Refresh"

// viewer is the user who makes a request.
type viewer struct {
	Login string // empty where nobody signs in
	CSRF  string
	// rights returns the viewer's rights in a repository, cached for a minute unless afresh is set.
	rights func(ctx context.Context, repo forge.RepoRef, afresh bool) (forge.Rights, error)
	// listed fetches the viewer's rights in all repositories at once, and returns a lookup
	// function.
	listed func(ctx context.Context) (func(repo int64) forge.Rights, error)
}

// site holds the routes and templates of the pages.
type site struct {
	Config
	base         string // the path prefix of the pages, without a trailing slash
	authenticate func(*http.Request) (*viewer, error)
	pages        map[string]*template.Template
	mux          *http.ServeMux
}

// request is one HTTP request, with its viewer.
type request struct {
	*site
	*http.Request
	viewer *viewer
}

// page is what the layout needs.
type page[Body any] struct {
	Title   string
	Trail   []link
	Refresh int // seconds between refreshes; 0 for none
	Viewer  *viewer
	Form    *decisionForm // nil if the page offers no decision
	Body    Body
}

type link struct{ Text, Path string }

// problem is an error that has a page of its own.
type problem struct {
	status      int
	Title, Text string
	SignIn      string // the path to return to after signing in, if that would help
}

func (p *problem) Error() string { return p.Title }

// errNotFound is also returned for what the viewer may not see, so that nobody learns what exists.
var errNotFound = &problem{
	status: http.StatusNotFound,
	Title:  "Not found",
	Text:   "There is no such page, or it belongs to a repository that you can't read.",
}

func newSite(config Config, base string) *site {
	s := &site{Config: config, base: base, pages: map[string]*template.Template{}, mux: http.NewServeMux()}
	for _, name := range []string{"overview", "wave", "review", "rules", "problem", "decided"} {
		s.pages[name] = template.Must(template.New("layout.html").Funcs(s.functions()).ParseFS(files,
			"templates/layout.html", "templates/"+name+".html"))
	}
	assets, _ := fs.Sub(files, "assets") // it is embedded
	s.mux.Handle("GET /assets/{name}", http.StripPrefix("/assets/", http.FileServerFS(assets)))
	s.mux.HandleFunc("GET "+RulesPath, s.rules)
	s.handle("GET /{$}", request.overview)
	s.handle("GET /repos/{repo}/waves/{wave}", request.wave)
	s.handle("GET /repos/{repo}/rows/{row}", request.review)
	s.handle("POST /repos/{repo}/rows/{row}/rerun", request.rerun)
	s.handle("POST /decide", request.decide)
	s.handle("/", func(request, http.ResponseWriter) error { return errNotFound })
	return s
}

// handle adds a route that requires authentication. Any method but GET and HEAD also requires the
// viewer's CSRF token.
func (s *site) handle(pattern string, answer func(request, http.ResponseWriter) error) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, maxForm)
		viewer, err := s.authenticate(r)
		if err == nil && r.Method != http.MethodGet && r.Method != http.MethodHead &&
			subtle.ConstantTimeCompare([]byte(r.PostFormValue("csrf")), []byte(viewer.CSRF)) != 1 {
			err = nothingDone(http.StatusForbidden, "The form was out of date, too large, or from another site. Reload the page, and try again.")
		}
		req := request{s, r, viewer}
		if err == nil {
			err = answer(req, w)
		}
		if err != nil {
			req.fail(w, err)
		}
	})
}

// fail renders an error as a page.
func (req request) fail(w http.ResponseWriter, err error) {
	shown, known := errors.AsType[*problem](err)
	if broken, ok := errors.AsType[*ledger.BrokenError](err); ok {
		shown = &problem{
			status: http.StatusInternalServerError,
			Title:  "The ledger's chain is broken",
			Text: "Nothing in it can be believed: " + broken.Problem +
				". `wavegate ledger verify` lists every fault.",
		}
	} else if forge.HasStatus(err, http.StatusUnauthorized) {
		shown, req.viewer = signedOut(req.Request), nil
	} else if !known {
		req.Log.Warn("a page failed", "path", req.URL.Path, "error", err)
		shown = &problem{
			status: http.StatusServiceUnavailable,
			Title:  "This page can't be shown now",
			Text:   "GitHub or the ledger didn't answer. The server's log says more.",
		}
	}
	if err := render(req, w, shown.status, "problem", page[*problem]{Title: shown.Title, Body: shown}); err != nil {
		http.Error(w, shown.Title, shown.status)
	}
}

func render[Body any](req request, w http.ResponseWriter, status int, name string, p page[Body]) error {
	var whole bytes.Buffer
	p.Viewer = req.viewer
	if err := req.pages[name].Execute(&whole, p); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = whole.WriteTo(w) // an error means that the browser has disconnected
	return nil
}

// ownPath returns a path that a browser gave, or "/" unless it is of our pages. A browser would read some
// other paths as another site's address.
func ownPath(path string) string {
	if (strings.HasPrefix(path, "/repos/") || strings.HasPrefix(path, "/?")) && len(path) < 1000 &&
		!strings.Contains(path, `\`) && !strings.Contains(path, "..") {
		return path
	}
	return "/"
}

func (s *site) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.base+path, http.StatusSeeOther)
}

// handler wraps the routes with security headers and cross-origin protection. It accepts paths with
// or without the base prefix, since a proxy may strip it.
func (s *site) handler() http.Handler {
	routes := http.NewCrossOriginProtection().Handler(s.mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for name, value := range map[string]string{
			"Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; " +
				"img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
			"X-Content-Type-Options":       "nosniff",
			"Referrer-Policy":              "same-origin",
			"Cache-Control":                "no-store",
			"Cross-Origin-Resource-Policy": "same-origin",
		} {
			w.Header().Set(name, value)
		}
		if s.base != "" && strings.HasPrefix(r.URL.Path, s.base+"/") {
			http.StripPrefix(s.base, routes).ServeHTTP(w, r)
		} else {
			routes.ServeHTTP(w, r)
		}
	})
}
