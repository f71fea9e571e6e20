package forge

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"wavegate/gitops"
)

// Issue is an issue, or a pull request seen as one.
type Issue struct {
	Number    int                     `json:"number"`
	State     string                  `json:"state"`
	Title     string                  `json:"title"`
	Body      string                  `json:"body"`
	User      User                    `json:"user"`
	Labels    []struct{ Name string } `json:"labels"`
	Comments  int                     `json:"comments"`
	Pull      *empty                  `json:"pull_request"`
	Milestone Milestone               `json:"milestone"`
}

// LabelNames lists the issue's labels.
func (i *Issue) LabelNames() (names []string) {
	for _, label := range i.Labels {
		names = append(names, label.Name)
	}
	return names
}

// Issue returns an issue, or nil if the number doesn't exist or is a pull request's. An issue that
// was transferred is a gitops.InputError: another repository's text isn't this one's contract.
func (r *Repo) Issue(ctx context.Context, number int) (*Issue, error) {
	issue, err := get[Issue](ctx, r.client, r.path("/issues/%d", number))
	if HasStatus(err, http.StatusNotFound) || HasStatus(err, http.StatusGone) || issue.Pull != nil {
		return nil, nil
	}
	// A renamed repository redirects too, but to its own id. A person's client doesn't know that id.
	if moved, ok := errors.AsType[*Error](err); ok && moved.Status == http.StatusMovedPermanently && r.ID != 0 &&
		!strings.Contains(moved.Location+"/", fmt.Sprintf("/repositories/%d/", r.ID)) {
		return nil, &gitops.InputError{
			Problem: fmt.Sprintf("issue %d was transferred to another repository", number),
			Mend:    "open an issue in this one, and tie the branch or the pull request to that",
		}
	}
	return &issue, err
}

// Milestone is a wave. The zero Milestone is none.
type Milestone struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
}

// IssuesOf lists a milestone's issues, closed ones too, oldest first.
func (r *Repo) IssuesOf(ctx context.Context, milestone Milestone) (issues []*Issue, err error) {
	query := url.Values{"milestone": {strconv.Itoa(milestone.Number)}, "state": {"all"}, "direction": {"asc"}}
	err = eachPage(ctx, r.client, r.path("/issues"), query, func(page []*Issue) bool {
		issues = append(issues, slices.DeleteFunc(page, func(issue *Issue) bool { return issue.Pull != nil })...)
		return false
	})
	return issues, err
}

// SetLabel puts a label on an issue, or takes it off. GitHub makes a label that the repository
// lacks.
func (r *Repo) SetLabel(ctx context.Context, number int, label string, on bool) error {
	if on {
		_, err := write[[]empty](ctx, r.client, http.MethodPost, r.path("/issues/%d/labels", number),
			map[string][]string{"labels": {label}})
		return err
	}
	_, _, err := send[[]empty, empty](ctx, r.client, http.MethodDelete,
		r.path("/issues/%d/labels/%s", number, url.PathEscape(label)), nil)
	if HasStatus(err, http.StatusNotFound) {
		return nil
	}
	return err
}

// Comment is a comment on an issue or a pull request.
type Comment struct {
	ID   int64               `json:"id"`
	Body string              `json:"body"`
	User User                `json:"user"`
	At   time.Time           `json:"created_at"`
	App  *struct{ ID int64 } `json:"performed_via_github_app"`
}

type bodyField struct {
	Body string `json:"body"`
}

// FindComment returns the App's own comment that starts with the marker, or nil. Anybody can type
// a marker, so its author is checked too.
func (r *Repo) FindComment(ctx context.Context, number int, marker string) (found *Comment, err error) {
	err = eachPage(ctx, r.client, r.path("/issues/%d/comments", number), url.Values{}, func(comments []Comment) bool {
		for _, c := range comments {
			if found == nil && strings.HasPrefix(c.Body, marker) && c.User.IsBot() &&
				(c.App == nil || c.App.ID == r.app.id) {
				found = &c
			}
		}
		return found != nil
	})
	return found, err
}

// AddComment comments on an issue or a pull request, and returns the comment's id.
func (r *Repo) AddComment(ctx context.Context, number int, body string) (int64, error) {
	comment, err := write[Comment](ctx, r.client, http.MethodPost, r.path("/issues/%d/comments", number),
		bodyField{body})
	return comment.ID, err
}

// EditComment replaces a comment's text.
func (r *Repo) EditComment(ctx context.Context, id int64, body string) error {
	_, err := write[empty](ctx, r.client, http.MethodPatch, r.path("/issues/comments/%d", id), bodyField{body})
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
	_, err := write[empty](ctx, r.client, http.MethodPost, r.path("/issues/comments/%d/reactions", comment),
		map[string]Reaction{"content": reaction})
	return err
}
