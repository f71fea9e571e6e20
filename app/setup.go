package app

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"maps"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/pages"
	"wavegate/gitops"
)

// The minimum permissions and events that the App needs. Check events come with the checks
// permission, and need no subscription.
var (
	permissions = map[string]string{
		"checks":        "write",
		"contents":      "read",
		"issues":        "write",
		"merge_queues":  "read",
		"metadata":      "read",
		"pull_requests": "write",
	}
	// statusPermission is asked for too, though only a policy with a status entry needs it.
	statusPermission = "statuses"

	events = []string{"issue_comment", "issues", "merge_group", "pull_request", "pull_request_review", "push"}
)

// Signup says how to register the App.
type Signup struct {
	PublicURL    string // where GitHub reaches the server
	Name         string
	Organization string // empty for the user's own account
	Listen       string // where the browser is sent, on this machine
	Dispatch     bool   // ask to write contents, which a repository_dispatch event needs
}

// Registered is the outcome of Setup.
type Registered struct {
	AppID       int64  `json:"appId"`
	Credentials string `json:"credentials"` // the file that holds them
	InstallURL  string `json:"installUrl"`
}

var signupPage = template.Must(template.New("").Parse(`<!doctype html><meta charset="utf-8"><title>Register wavegate</title>
<form method="post" action="{{.Action}}"><input type="hidden" name="manifest" value="{{.Manifest}}">
<p>GitHub will show the App's name, and ask you to confirm.</p><button>Register the App</button></form>`))

// Setup registers the App through GitHub's manifest flow, and saves its credentials where only the
// user can read them. Visit is given the address that a browser must open.
func (a *App) Setup(ctx context.Context, signup Signup, visit func(address string)) (Registered, error) {
	var (
		g   GitHub
		env environment
	)
	g.locate(&env)
	if env.err != nil {
		return Registered{}, env.err
	}
	if err := a.checkSignup(signup); err != nil {
		return Registered{}, err
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", signup.Listen)
	if err != nil {
		return Registered{}, &gitops.InputError{Problem: err.Error(), Mend: "pass a free address as --listen"}
	}
	// Only somebody who was shown the secret path can start the flow, or end it with a code.
	state := rand.Text()
	own := "http://" + listener.Addr().String() + "/" + state
	manifest, err := signup.manifest(own + "/done")
	if err != nil {
		return Registered{}, errors.Join(err, listener.Close())
	}
	action := g.URL + "/settings/apps/new?state=" + state
	if signup.Organization != "" {
		action = strings.Replace(action, "/settings/",
			"/organizations/"+url.PathEscape(signup.Organization)+"/settings/", 1)
	}

	codes := make(chan string, 1)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /"+state, func(w http.ResponseWriter, _ *http.Request) {
		_ = signupPage.Execute(w, struct{ Action, Manifest string }{action, string(manifest)})
	})
	mux.HandleFunc("GET /"+state+"/done", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("state") != state || r.FormValue("code") == "" {
			http.Error(w, "This answer isn't to the request that wavegate made.", http.StatusBadRequest)
			return
		}
		select {
		case codes <- r.FormValue("code"):
		default:
		}
		http.Error(w, "GitHub has answered. Go back to the terminal.", http.StatusOK)
	})
	web := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second}
	go func() { _ = web.Serve(listener) }()
	defer func() { _ = web.Shutdown(ctx) }()

	g.PublicURL = strings.TrimSuffix(signup.PublicURL, "/")
	visit(own)
	select {
	case code := <-codes:
		return a.register(ctx, g, code)
	case <-ctx.Done():
		return Registered{}, ctx.Err()
	case <-time.After(time.Hour): // GitHub's own limit for the flow
		return Registered{}, errors.New("GitHub gave no answer within an hour")
	}
}

// checkSignup looks for problems before the App is created, because GitHub hands out its key only
// once.
func (a *App) checkSignup(signup Signup) error {
	address, err := url.Parse(signup.PublicURL)
	if err != nil || !strings.HasPrefix(address.Scheme, "http") || address.Hostname() == "" ||
		address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback() {
		return &gitops.InputError{
			Problem: fmt.Sprintf("GitHub can't send webhooks to %q", signup.PublicURL),
			Mend:    "pass the server's public address as --url, or set WAVEGATE_PUBLIC_URL; a tunnel's address will do",
		}
	}
	if _, err := os.Stat(a.credentialsFile()); err == nil {
		return &gitops.InputError{
			Problem: "an App is registered already, in " + a.credentialsFile(),
			Mend:    "move that file away to register another",
		}
	}
	trial := filepath.Join(a.config.Home, "setup-trial")
	if err := errors.Join(os.MkdirAll(a.config.Home, 0o700), os.WriteFile(trial, nil, 0o600),
		os.Remove(trial)); err != nil {
		return &gitops.InputError{
			Problem: "can't write to " + a.config.Home,
			Mend:    "set WAVEGATE_HOME to a folder that you can write to",
		}
	}
	return nil
}

func (s Signup) manifest(redirect string) ([]byte, error) {
	public := strings.TrimSuffix(s.PublicURL, "/")
	permissions := maps.Clone(permissions)
	permissions[statusPermission] = "read"
	if s.Dispatch {
		permissions["contents"] = "write"
	}
	return json.Marshal(struct {
		Name        string            `json:"name"`
		URL         string            `json:"url"`
		Hook        map[string]string `json:"hook_attributes"`
		Redirect    string            `json:"redirect_url"`
		Callbacks   []string          `json:"callback_urls"`
		Public      bool              `json:"public"`
		Permissions map[string]string `json:"default_permissions"`
		Events      []string          `json:"default_events"`
	}{
		cmp.Or(s.Name, "wavegate"), public, map[string]string{"url": public + "/webhook"}, redirect,
		[]string{public + pages.CallbackPath}, false, permissions, events,
	})
}

// register trades GitHub's code for the App's credentials, and saves them.
func (a *App) register(ctx context.Context, g GitHub, code string) (Registered, error) {
	registration, err := forge.Register(ctx, g.endpoints(), code)
	if err != nil {
		return Registered{}, err
	}
	g.AppID = registration.ID
	g.WebhookSecret = registration.WebhookSecret
	g.ClientID = registration.ClientID
	g.ClientSecret = registration.ClientSecret
	g.KeyFile = filepath.Join(a.config.Home, fmt.Sprintf("app-%d.pem", g.AppID))
	saved, err := json.MarshalIndent(g, "", "  ") //nolint:gosec // Saving the secrets is the purpose.
	if err == nil {
		err = errors.Join(os.WriteFile(g.KeyFile, []byte(registration.PEM), 0o600),
			os.WriteFile(a.credentialsFile(), saved, 0o600))
	}
	return Registered{g.AppID, a.credentialsFile(), registration.URL + "/installations/new"}, err
}
