package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"wavegate/gitops"
)

// RepoRef identifies a repository. Its ID stays the same when it is renamed.
type RepoRef struct {
	ID           int64
	Installation int64
	Owner, Name  string
}

func (r RepoRef) String() string { return r.Owner + "/" + r.Name }

// Repo is a client for one repository.
type Repo struct {
	RepoRef
	app    *App
	client client
}

func (r *Repo) path(format string, args ...any) string {
	return "repos/" + url.PathEscape(r.Owner) + "/" + url.PathEscape(r.Name) + fmt.Sprintf(format, args...)
}

type repository struct {
	ID            int64  `json:"id"`
	Name          string `json:"name"`
	Owner         User   `json:"owner"`
	DefaultBranch string `json:"default_branch"`
}

func (r repository) ref(installation int64) RepoRef {
	return RepoRef{r.ID, installation, r.Owner.Login, r.Name}
}

// User is a person or a bot.
type User struct {
	Login string `json:"login"`
	Type  string `json:"type"`
}

// IsBot reports whether the user is an App.
func (u User) IsBot() bool { return u.Type == "Bot" || strings.HasSuffix(u.Login, "[bot]") }

// CanWrite reports whether a user has write access. It asks the permission API, because a comment's
// author_association is not an access level.
func (r *Repo) CanWrite(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	reply, err := get[struct{ Permission string }](ctx, r.client,
		r.path("/collaborators/%s/permission", url.PathEscape(login)))
	if HasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return reply.Permission == "admin" || reply.Permission == "write", err
}

// FixOrder is the client_payload of a repository_dispatch event.
type FixOrder struct {
	ID     string     `json:"id"` // the same if the event had to be sent twice
	Row    string     `json:"row"`
	Branch string     `json:"branch"`
	Head   gitops.OID `json:"head"`
	Round  int        `json:"round"`
	Brief  string     `json:"brief"`
}

// Dispatch sends a repository_dispatch event. The App needs permission to write contents for that.
func (r *Repo) Dispatch(ctx context.Context, eventType string, order FixOrder) error {
	_, err := write[empty](ctx, r.client, http.MethodPost, r.path("/dispatches"), struct {
		Type    string   `json:"event_type"`
		Payload FixOrder `json:"client_payload"`
	}{eventType, order})
	return err
}
