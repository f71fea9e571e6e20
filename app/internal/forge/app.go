package forge

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"
)

// App is the GitHub App. It is safe for concurrent use.
type App struct {
	id        int64
	key       []byte
	endpoints Endpoints
	own       client // authenticated as the App itself
	observe   func(Response)

	mu     sync.Mutex
	tokens map[tokenKey]*tokenSource
}

// tokenKey identifies a token. With a repo it is the read-only token for fetching that repository,
// and without one it is the installation's own.
type tokenKey struct{ installation, repo int64 }

// tokenSource renews one token, and has a client that uses it.
type tokenSource struct {
	transport *ghinstallation.Transport
	client    client
}

// NewApp returns an App, after checking the private key. It makes no request.
func NewApp(id int64, key []byte, endpoints Endpoints) (*App, error) {
	a := &App{id: id, key: key, endpoints: endpoints, tokens: map[tokenKey]*tokenSource{}, observe: func(Response) {}}
	signer, err := a.signer()
	if err != nil {
		return nil, errors.New("it is not an RSA private key in PEM form")
	}
	a.own = newClient(endpoints, observedTransport{signer, a, 0})
	return a, nil
}

// Response summarises the outcome of one API request, for metrics.
type Response struct {
	Installation int64 // 0 for the App itself
	Status       int   // 0 if no response arrived
	Remaining    int   // requests left this hour; -1 if GitHub didn't say
}

// Observe sets the function that is called with every Response. Call it before any request is made.
func (a *App) Observe(report func(Response)) { a.observe = report }

// observedTransport reports each response to the App's observer.
type observedTransport struct {
	http.RoundTripper
	app          *App
	installation int64
}

func (w observedTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := w.RoundTripper.RoundTrip(request)
	observed := Response{Installation: w.installation, Remaining: -1}
	if err == nil {
		observed.Status = response.StatusCode
		if remaining, err := strconv.Atoi(response.Header.Get("X-Ratelimit-Remaining")); err == nil {
			observed.Remaining = remaining
		}
	}
	w.app.observe(observed)
	return response, err
}

// ID is the App's id.
func (a *App) ID() int64 { return a.id }

// signer returns a transport that authenticates as the App. It makes a new one each time, because
// installations that share one race when they renew their tokens.
func (a *App) signer() (*ghinstallation.AppsTransport, error) {
	signer, err := ghinstallation.NewAppsTransport(tokenTrimmer{}, a.id, a.key)
	if err == nil {
		signer.BaseURL = a.endpoints.API
	}
	return signer, err
}

func (a *App) tokenSource(key tokenKey) *tokenSource {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.tokens[key] == nil {
		signer, _ := a.signer() // NewApp has parsed the same key
		transport := ghinstallation.NewFromAppsTransport(signer, key.installation)
		// Without options the request's body would be null, which GitHub's schema rejects.
		transport.InstallationTokenOptions = (&github.InstallationTokenOptions{})
		if key.repo != 0 {
			transport.InstallationTokenOptions.RepositoryIDs = []int64{key.repo}
			transport.InstallationTokenOptions.Permissions = &github.InstallationPermissions{Contents: new("read")}
		}
		a.tokens[key] = &tokenSource{
			transport, newClient(a.endpoints, observedTransport{transport, a, key.installation}),
		}
	}
	return a.tokens[key]
}

// ForgetTokens drops an installation's tokens. The library renews one when it expires, but never
// when it is refused.
func (a *App) ForgetTokens(installation int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.tokens, func(key tokenKey, _ *tokenSource) bool { return key.installation == installation })
}

// tokenTrimmer removes the list of repositories from the reply to a token request, because the
// library fails to parse their custom properties.
type tokenTrimmer struct{}

func (tokenTrimmer) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || !strings.HasSuffix(request.URL.Path, "/access_tokens") ||
		response.StatusCode != http.StatusCreated {
		return response, err
	}
	var token struct {
		Token     string `json:"token"`
		ExpiresAt string `json:"expires_at"`
	}
	if err := errors.Join(json.NewDecoder(response.Body).Decode(&token), response.Body.Close()); err != nil {
		return nil, fmt.Errorf("read a token's reply: %w", err)
	}
	trimmed, err := json.Marshal(token)
	response.Body = io.NopCloser(bytes.NewReader(trimmed))
	response.ContentLength = int64(len(trimmed))
	return response, err
}

// Registration is what GitHub knows of the App.
type Registration struct {
	ID          int64             `json:"id"`
	Slug        string            `json:"slug"`
	URL         string            `json:"html_url"`
	Permissions map[string]string `json:"permissions"`
	Events      []string          `json:"events"`
	// These come only with a new registration.
	PEM           string `json:"pem"`
	WebhookSecret string `json:"webhook_secret"`
	ClientID      string `json:"client_id"`
	ClientSecret  string `json:"client_secret"`
}

// Registration fetches the App's settings from GitHub, which also shows that the key is valid.
func (a *App) Registration(ctx context.Context) (Registration, error) {
	return get[Registration](ctx, a.own, "app")
}

// Register ends the manifest flow: it trades GitHub's code for the new App's credentials.
func Register(ctx context.Context, endpoints Endpoints, code string) (Registration, error) {
	path := "app-manifests/" + url.PathEscape(code) + "/conversions"
	registration, _, err := send[Registration, empty](ctx, newClient(endpoints, http.DefaultTransport), http.MethodPost,
		path, nil)
	return registration, err
}

// Repo returns a client for a repository of an installation.
func (a *App) Repo(ref RepoRef) *Repo {
	return &Repo{RepoRef: ref, app: a, client: a.tokenSource(tokenKey{installation: ref.Installation}).client}
}

// CloneURL returns the repository's git URL. It is built from the configured address, never from
// one in a payload, which could send the token elsewhere.
func (r *Repo) CloneURL() string {
	return r.app.endpoints.Web + "/" + url.PathEscape(r.Owner) + "/" + url.PathEscape(r.Name) + ".git"
}

// FetchToken returns a token that can read this repository's contents, and do nothing else.
func (r *Repo) FetchToken(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	token, err := r.app.tokenSource(tokenKey{r.Installation, r.ID}).transport.Token(ctx)
	return token, classify(err)
}

// Relocate asks for the repository's present name. If the installation no longer has it, the error
// is an Error that says Uninstalled.
func (r *Repo) Relocate(ctx context.Context) (moved RepoRef, err error) {
	type page struct{ Repositories []repository }
	err = eachPage(ctx, r.client, "installation/repositories", url.Values{}, func(p page) bool {
		for _, repo := range p.Repositories {
			if repo.ID == r.ID {
				moved = repo.ref(r.Installation)
			}
		}
		return moved.ID != 0
	})
	if err == nil && moved.ID == 0 {
		err = &Error{
			Status:      http.StatusNotFound,
			Message:     "the installation no longer has " + r.String(),
			Uninstalled: true,
		}
	}
	return moved, err
}

// UserRepo returns a client that reads a repository with a person's own token, which may be empty.
func UserRepo(endpoints Endpoints, token, owner, name string) *Repo {
	c := newClient(endpoints, http.DefaultTransport)
	if token != "" {
		c.api = c.api.WithAuthToken(token)
	}
	return &Repo{RepoRef: RepoRef{Owner: owner, Name: name}, client: c}
}
