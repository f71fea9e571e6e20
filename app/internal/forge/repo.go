package forge

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// RepoRef names a repository. Its id outlasts a rename.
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

// CanWrite asks the permission API. A comment's author_association is no access level.
func (r *Repo) CanWrite(ctx context.Context, login string) (bool, error) {
	if login == "" {
		return false, nil
	}
	reply, err := get[struct{ Permission string }](ctx, r.client, r.path("/collaborators/%s/permission", url.PathEscape(login)))
	if HasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return reply.Permission == "admin" || reply.Permission == "write", err
}

// Issue is an issue, or a pull request seen as one.
type Issue struct {
	Number   int                     `json:"number"`
	Title    string                  `json:"title"`
	Body     string                  `json:"body"`
	User     User                    `json:"user"`
	Labels   []struct{ Name string } `json:"labels"`
	Comments int                     `json:"comments"`
	Pull     *nothing                `json:"pull_request"`
}

// LabelNames lists the issue's labels.
func (i *Issue) LabelNames() (names []string) {
	for _, label := range i.Labels {
		names = append(names, label.Name)
	}
	return names
}

// Issue returns an issue, or nil if the number is no issue's.
func (r *Repo) Issue(ctx context.Context, number int) (*Issue, error) {
	issue, err := get[Issue](ctx, r.client, r.path("/issues/%d", number))
	if HasStatus(err, http.StatusNotFound) || HasStatus(err, http.StatusGone) || issue.Pull != nil {
		return nil, nil
	}
	return &issue, err
}

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID   int64               `json:"id"`
	Body string              `json:"body"`
	User User                `json:"user"`
	At   time.Time           `json:"created_at"`
	App  *struct{ ID int64 } `json:"performed_via_github_app"`
}

type text struct {
	Body string `json:"body"`
}

// FindComment returns the App's own comment that starts with the marker, or nil. Anybody can type
// a marker, so its author is checked too.
func (r *Repo) FindComment(ctx context.Context, number int, marker string) (found *Comment, err error) {
	err = pages(ctx, r.client, r.path("/issues/%d/comments", number), url.Values{}, func(comments []Comment) bool {
		for _, c := range comments {
			if found == nil && strings.HasPrefix(c.Body, marker) && c.User.IsBot() && (c.App == nil || c.App.ID == r.app.id) {
				found = &c
			}
		}
		return found != nil
	})
	return found, err
}

// AddComment comments on an issue or a pull request, and returns the comment's id.
func (r *Repo) AddComment(ctx context.Context, number int, body string) (int64, error) {
	comment, err := write[Comment](ctx, r.client, http.MethodPost, r.path("/issues/%d/comments", number), text{body})
	return comment.ID, err
}

// EditComment replaces a comment's text.
func (r *Repo) EditComment(ctx context.Context, id int64, body string) error {
	_, err := write[nothing](ctx, r.client, http.MethodPatch, r.path("/issues/comments/%d", id), text{body})
	return err
}

// Reaction is an emoji on a comment.
type Reaction string

// The reactions that wavegate uses.
const (
	ThumbsUp Reaction = "+1"
	Confused Reaction = "confused"
)

// React reacts to a comment. Doing so twice changes nothing.
func (r *Repo) React(ctx context.Context, comment int64, reaction Reaction) error {
	_, err := write[nothing](ctx, r.client, http.MethodPost, r.path("/issues/comments/%d/reactions", comment), map[string]Reaction{"content": reaction})
	return err
}
