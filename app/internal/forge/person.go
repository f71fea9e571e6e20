package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/go-github/v62/github"
	"golang.org/x/oauth2"
)

// SignIn is the App's OAuth flow, which signs people in to the web pages.
type SignIn struct {
	Endpoints
	ClientID, ClientSecret string
	Callback               string
}

func (s SignIn) config() *oauth2.Config {
	return &oauth2.Config{ClientID: s.ClientID, ClientSecret: s.ClientSecret, RedirectURL: s.Callback, Endpoint: oauth2.Endpoint{
		AuthURL:   s.Web + "/login/oauth/authorize",
		TokenURL:  s.Web + "/login/oauth/access_token",
		AuthStyle: oauth2.AuthStyleInParams,
	}}
}

// Address is where a browser goes to sign in. State and verifier must be random, and kept for the
// answer.
func (s SignIn) Address(state, verifier string) string {
	return s.config().AuthCodeURL(state, oauth2.S256ChallengeOption(verifier))
}

// Token trades the code of GitHub's answer for the person's token.
func (s SignIn) Token(ctx context.Context, code, verifier string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	token, err := s.config().Exchange(ctx, code, oauth2.VerifierOption(verifier))
	if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

// Revoke invalidates a person's token.
func (s SignIn) Revoke(ctx context.Context, token string) error {
	c := newClient(s.Endpoints, &github.BasicAuthTransport{Username: s.ClientID, Password: s.ClientSecret})
	_, err := write[empty](ctx, c, http.MethodDelete, "applications/"+url.PathEscape(s.ClientID)+"/token",
		map[string]string{"access_token": token})
	return err
}

// Person is a client that calls GitHub as a signed-in user.
type Person struct{ client client }

// Person returns a client for the owner of the token.
func (s SignIn) Person(token string) Person {
	return Person{UserRepo(s.Endpoints, token, "", "").client}
}

// Login returns the person's GitHub login.
func (p Person) Login(ctx context.Context) (string, error) {
	user, err := get[User](ctx, p.client, "user")
	return user.Login, err
}

// Rights are what a person may do in a repository.
type Rights struct {
	Read  bool `json:"pull"`
	Write bool `json:"push"`
}

type userRepository struct {
	ID          int64
	Permissions Rights
}

// RightsIn returns the person's rights in one repository. If another repository has taken its name,
// it returns none.
func (p Person) RightsIn(ctx context.Context, ref RepoRef) (Rights, error) {
	repo, err := get[userRepository](ctx, p.client, (&Repo{RepoRef: ref}).path(""))
	refusal, refused := errors.AsType[*Error](err)
	if (err == nil && repo.ID != ref.ID) ||
		(refused && refusal.Wait == 0 && refusal.Status < 500 && refusal.Status != http.StatusUnauthorized) {
		return Rights{}, nil
	}
	return repo.Permissions, err
}

// Repos returns the person's rights, by repository id, in those of the App's repositories that the
// person has been given access to.
func (p Person) Repos(ctx context.Context) (map[int64]Rights, error) {
	type (
		installations struct{ Installations []struct{ ID int64 } }
		repositories  struct{ Repositories []userRepository }
	)
	var paths []string
	err := eachPage(ctx, p.client, "user/installations", url.Values{}, func(page installations) bool {
		for _, installation := range page.Installations {
			paths = append(paths, fmt.Sprintf("user/installations/%d/repositories", installation.ID))
		}
		return false
	})
	all := map[int64]Rights{}
	for i := 0; i < len(paths) && err == nil; i++ {
		err = eachPage(ctx, p.client, paths[i], url.Values{}, func(page repositories) bool {
			for _, repo := range page.Repositories {
				all[repo.ID] = repo.Permissions
			}
			return false
		})
		if HasStatus(err, http.StatusForbidden) || HasStatus(err, http.StatusNotFound) { // it is suspended, or just gone
			err = nil
		}
	}
	return all, err
}
