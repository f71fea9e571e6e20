package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/gitops"
	"wavegate/review"
)

// GitHub is where GitHub is, and who the App is there.
type GitHub struct {
	APIURL        string `json:"apiUrl"`
	URL           string `json:"url"`
	AppID         int64  `json:"appId"`
	KeyFile       string `json:"privateKeyFile"`
	WebhookSecret string `json:"webhookSecret"`
	// These are for the pages, which are off without them.
	PublicURL    string `json:"publicUrl,omitempty"`
	ClientID     string `json:"clientId,omitempty"`
	ClientSecret string `json:"clientSecret,omitempty"`
}

func (g GitHub) endpoints() forge.Endpoints { return forge.Endpoints{API: g.APIURL, Web: g.URL} }

func (g GitHub) app() (*forge.App, error) {
	key, err := os.ReadFile(g.KeyFile)
	var client *forge.App
	if err == nil {
		client, err = forge.NewApp(g.AppID, key, g.endpoints())
	}
	if err != nil {
		return nil, &gitops.InputError{Problem: fmt.Sprintf("can't use the private key %s: %v", g.KeyFile, err), Mend: "point WAVEGATE_PRIVATE_KEY_FILE at the .pem file that GitHub gave you"}
	}
	return client, nil
}

func (a *App) credentialsFile() string { return filepath.Join(a.config.Home, "app.json") }

// gitHubFromEnv reads the App's variables. Each that is unset is taken from what setup saved.
func (a *App) gitHubFromEnv() (g GitHub, err error) {
	if saved, err := os.ReadFile(a.credentialsFile()); !errors.Is(err, fs.ErrNotExist) {
		err = cmp.Or(err, json.Unmarshal(saved, &g))
		if err != nil {
			return g, &gitops.InputError{Problem: fmt.Sprintf("can't read %s: %v", a.credentialsFile(), err), Mend: "mend or remove it"}
		}
	}
	const mend = `run "wavegate setup", or set it from the App's page on GitHub`
	var env environment
	g.locate(&env)
	if id := strings.TrimSpace(os.Getenv("WAVEGATE_APP_ID")); id != "" {
		g.AppID, _ = strconv.ParseInt(id, 10, 64)
	}
	if g.AppID <= 0 {
		env.fail("WAVEGATE_APP_ID", mend)
	}
	g.KeyFile = cmp.Or(os.Getenv("WAVEGATE_PRIVATE_KEY_FILE"), g.KeyFile)
	if g.KeyFile == "" {
		env.fail("WAVEGATE_PRIVATE_KEY_FILE", mend)
	}
	g.WebhookSecret = cmp.Or(os.Getenv("WAVEGATE_WEBHOOK_SECRET"), g.WebhookSecret)
	if g.WebhookSecret == "" {
		env.fail("WAVEGATE_WEBHOOK_SECRET", mend)
	}
	g.PublicURL = cmp.Or(env.address("WAVEGATE_PUBLIC_URL"), g.PublicURL)
	g.ClientID, g.ClientSecret = cmp.Or(os.Getenv("WAVEGATE_CLIENT_ID"), g.ClientID), cmp.Or(os.Getenv("WAVEGATE_CLIENT_SECRET"), g.ClientSecret)
	return g, env.err
}

// locate reads GitHub's addresses, which are used as given. Where only one is, the other is on the
// same host: a token for one GitHub must never go to another.
func (g *GitHub) locate(env *environment) {
	web, api := env.address("WAVEGATE_GITHUB_URL"), env.address("WAVEGATE_GITHUB_API_URL")
	if web == "" && api == "" {
		web, api = cmp.Or(g.URL, "https://github.com"), g.APIURL
	}
	if web == "" {
		web = strings.Replace(strings.TrimSuffix(api, "/api/v3"), "://api.", "://", 1)
	}
	g.URL, g.APIURL = web, cmp.Or(api, web+"/api/v3")
	if api == "" && (web == "https://github.com" || strings.HasSuffix(web, ".ghe.com")) {
		g.APIURL = strings.Replace(web, "://", "://api.", 1)
	}
}

// userRepo returns the clone's repository on GitHub, to be read with the user's own token.
func (c Clone) userRepo(ctx context.Context) (*forge.Repo, error) {
	var (
		g   GitHub
		env environment
	)
	g.locate(&env)
	if env.err != nil {
		return nil, env.err
	}
	site, _ := url.Parse(g.URL)
	owner, name, err := c.repoOn(ctx, site.Hostname())
	if err != nil {
		return nil, err
	}
	token := cmp.Or(os.Getenv("GH_TOKEN"), os.Getenv("GITHUB_TOKEN"))
	if token == "" {
		stored, _ := exec.CommandContext(ctx, "gh", "auth", "token", "--hostname", site.Host).Output()
		token = strings.TrimSpace(string(stored))
	}
	return forge.UserRepo(g.endpoints(), token, owner, name), nil
}

// isOnGitHub reports whether the clone's issues are known to be on GitHub. A remote that is a folder
// counts only if the operator has named a GitHub.
func (c Clone) isOnGitHub(ctx context.Context) bool {
	var (
		g   GitHub
		env environment
	)
	if g.locate(&env); env.err != nil {
		return false
	}
	site, _ := url.Parse(g.URL)
	if _, _, err := c.repoOn(ctx, site.Hostname()); err != nil {
		return false
	} else if os.Getenv("GH_REPO")+os.Getenv("WAVEGATE_GITHUB_URL")+os.Getenv("WAVEGATE_GITHUB_API_URL") != "" {
		return true
	}
	repo, err := gitops.Open(ctx, c.Dir)
	if err != nil {
		return false
	}
	address, _ := repo.RemoteURL(ctx, c.remote(repo))
	host, _, _, _ := gitops.SplitAddress(address)
	return host != ""
}

// ClosedIssues reads the issues of the clone's repository that a pull request's body closes.
func (a *App) ClosedIssues(ctx context.Context, clone Clone, body string) (issues []review.Issue, err error) {
	repo, err := clone.userRepo(ctx)
	if err != nil {
		return nil, err
	}
	numbers := repo.Closes(body)
	if len(numbers) > forge.MostClosed {
		return nil, &gitops.InputError{Problem: fmt.Sprintf("the pull request closes more than %d issues", forge.MostClosed), Mend: "split it"}
	}
	issues = make([]review.Issue, len(numbers))
	for i := 0; i < len(numbers) && err == nil; i++ {
		issues[i], err = fetchIssue(ctx, repo, numbers[i])
	}
	return issues, err
}

// FetchIssue reads an issue of the clone's repository on GitHub.
func (a *App) FetchIssue(ctx context.Context, clone Clone, number int) (review.Issue, error) {
	repo, err := clone.userRepo(ctx)
	if err != nil {
		return review.Issue{}, err
	}
	return fetchIssue(ctx, repo, number)
}

func fetchIssue(ctx context.Context, repo *forge.Repo, number int) (review.Issue, error) {
	issue, err := repo.Issue(ctx, number)
	if forge.HasStatus(err, http.StatusMovedPermanently) {
		return review.Issue{}, &gitops.InputError{
			Problem: fmt.Sprintf("issue %d of %s was transferred, or the repository was renamed", number, repo),
			Mend:    "after a rename, update the remote's address; otherwise name an issue of this repository",
		}
	}
	if refusal, refused := errors.AsType[*forge.Error](err); (err == nil && issue == nil) || (refused && refusal.Status < 500 && refusal.Wait == 0) {
		return review.Issue{}, &gitops.InputError{
			Problem: fmt.Sprintf("can't read issue %d of %s: %v", number, repo, cmp.Or(err, errors.New("GitHub shows no such issue"))),
			Mend:    `check the number; for a private repository set GH_TOKEN or run "gh auth login"; or pass the issue as a file`,
		}
	} else if err != nil {
		return review.Issue{}, err
	}
	// The user asks for this review, so its probes run whoever wrote them.
	file := review.File{Name: fmt.Sprint("issue ", number), Content: []byte(issue.Body)}
	return review.Issue{Number: strconv.Itoa(number), Title: issue.Title, File: file, Labels: issue.LabelNames()}, nil
}

// repoOn names the clone's repository on a GitHub host: by GH_REPO, or else by its remote's address.
func (c Clone) repoOn(ctx context.Context, host string) (owner, name string, err error) {
	if owner, name, ok := strings.Cut(os.Getenv("GH_REPO"), "/"); ok && !strings.Contains(name, "/") {
		return owner, name, nil
	}
	repo, err := gitops.Open(ctx, c.Dir)
	if err != nil {
		return "", "", err
	}
	remote := c.remote(repo)
	address, err := repo.RemoteURL(ctx, remote)
	remoteHost, owner, name, ok := gitops.SplitAddress(address)
	// An alias in ssh's configuration often holds the host's name, as in github.com-work.
	if err == nil && (!ok || (remoteHost != "" && !strings.Contains(remoteHost, host))) {
		err = &gitops.InputError{
			Problem: fmt.Sprintf("the clone has no remote %q on %s to read an issue from", remote, host),
			Mend:    "set GH_REPO to OWNER/REPO, or WAVEGATE_GITHUB_URL for GitHub Enterprise Server, or pass the issue as a file",
		}
	}
	if err != nil {
		return "", "", err
	}
	return owner, name, nil
}
