package forge

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/go-github/v62/github"

	"wavegate/gitops"
)

// Kind is what an event means to wavegate.
type Kind string

// The kinds of event. The empty Kind marks an event that wavegate ignores.
const (
	Pushed      Kind = "pushed"       // Branch moved to Head, or was deleted
	PullChanged Kind = "pull-changed" // Pull was opened, pushed to, or given another base or other issues
	PullClosed  Kind = "pull-closed"
	Endorsed    Kind = "endorsed" // a review of Pull approved Head
	Unendorsed  Kind = "unendorsed"
	IssueEdited Kind = "issue-edited"
	Commented   Kind = "commented"
	Clicked     Kind = "clicked" // Re-run, or a button of a check run
	Queued      Kind = "queued"  // a merge group at Branch and Head needs its check
	Dequeued    Kind = "dequeued"
	Reinstalled Kind = "reinstalled" // the installation's tokens are no longer right
)

// Event holds what wavegate needs of a webhook delivery. It only says what may have changed, and
// the job then reads the current state. It is stored in jobs as JSON, so its fields can't be
// renamed.
type Event struct {
	Kind   Kind
	Repo   RepoRef
	Sender User
	Branch string     `json:",omitempty"` // empty for a fork
	Head   gitops.OID `json:",omitempty"`
	Pull   int        `json:",omitempty"`
	Issue  int        `json:",omitempty"`
	Opened bool       `json:",omitempty"`
	Forced bool       `json:",omitempty"`
	Merged bool       `json:",omitempty"`
	// OnDefault means that Branch is the default branch.
	OnDefault bool `json:",omitempty"`
	// ID and Text are the id and body of a comment or a review. For a click, Text names the button.
	ID   int64     `json:",omitempty"`
	Text string    `json:",omitempty"`
	At   time.Time `json:",omitzero"` // when the comment was written
	// Seen is the issue's body at the time of the comment. It is set only if that mentions
	// "relock".
	Seen *string `json:",omitempty"`
	// Base is the base branch of a merge group or a pull request. BaseCommit is a merge group's
	// base commit, or the commit that a merged pull request landed as.
	Base       string     `json:",omitempty"`
	BaseCommit gitops.OID `json:",omitempty"`
	ExternalID string     `json:",omitempty"`
}

// MaxDeliverySize is the largest payload that GitHub sends.
const MaxDeliverySize = 25 << 20

// ErrUnsigned means that a request has no valid signature.
var ErrUnsigned = errors.New("the X-Hub-Signature-256 header is missing or wrong")

// ReadDelivery checks a request's SHA-256 signature, and returns its JSON. It replaces the
// library's reader, which accepts a SHA-1 signature, or none if the secret is empty.
func ReadDelivery(w http.ResponseWriter, r *http.Request, secret string) ([]byte, error) {
	signature := r.Header.Get(github.SHA256SignatureHeader)
	if secret == "" || !strings.HasPrefix(signature, "sha256=") {
		return nil, ErrUnsigned
	}
	if r.ContentLength > MaxDeliverySize {
		return nil, &http.MaxBytesError{Limit: MaxDeliverySize}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxDeliverySize))
	if err != nil {
		return nil, err
	}
	if github.ValidateSignature(signature, body, []byte(secret)) != nil {
		return nil, ErrUnsigned
	}
	if strings.HasPrefix(string(body), "payload=") {
		form, err := url.ParseQuery(string(body))
		return []byte(form.Get("payload")), err
	}
	return body, nil
}

// payload holds the fields that wavegate reads, of all kinds of webhook.
type payload struct {
	Action          string
	Installation    struct{ ID int64 }
	Repository      repository
	Sender          User
	Ref             string
	After           gitops.OID
	Deleted, Forced bool
	Pull            Pull `json:"pull_request"`
	Issue           Issue
	Comment         Comment
	Label           struct{ Name string }
	Changes         struct {
		Base *empty
		Body *struct{ From string }
	}
	Review struct {
		ID          int64
		State, Body string
		User        User
		Commit      gitops.OID `json:"commit_id"`
	}
	Run    checkSubject                `json:"check_run"`
	Suite  checkSubject                `json:"check_suite"`
	Button struct{ Identifier string } `json:"requested_action"`
	Group  struct {
		Head    gitops.OID `json:"head_sha"`
		HeadRef string     `json:"head_ref"`
		Base    gitops.OID `json:"base_sha"`
		BaseRef string     `json:"base_ref"`
	} `json:"merge_group"`
}

type checkSubject struct {
	Head       gitops.OID `json:"head_sha"`
	Branch     string     `json:"head_branch"`
	ExternalID string     `json:"external_id"`
}

// ParseEvent parses a delivery of the named GitHub event. If wavegate has no use for it, the
// Event's Kind is empty.
func ParseEvent(name string, body []byte) (Event, error) {
	read, known := readers[name]
	if !known {
		return Event{}, nil
	}
	var p payload
	if err := json.Unmarshal(body, &p); err != nil {
		return Event{}, fmt.Errorf("this is not a %s event: %w", name, err)
	}
	e := read(p)
	e.Repo = p.Repository.ref(p.Installation.ID)
	if e.Sender.Login == "" {
		e.Sender = p.Sender
	}
	if e.Kind == "" || e.Repo.Installation == 0 || (e.Repo.ID == 0 && e.Kind != Reinstalled) {
		return Event{}, nil
	}
	for _, id := range []gitops.OID{e.Head, e.BaseCommit} {
		if _, err := gitops.ParseOID(string(id)); err != nil && id != "" {
			return Event{}, err
		}
	}
	// PostgreSQL stores no NUL.
	e.Text = strings.ReplaceAll(e.Text, "\x00", "\ufffd")
	if e.Seen != nil {
		e.Seen = new(strings.ReplaceAll(*e.Seen, "\x00", "\ufffd"))
	}
	return e, nil
}

// when returns e if the condition holds, and otherwise the Event that is ignored.
func when(condition bool, e Event) Event {
	if !condition {
		return Event{}
	}
	return e
}

func (p payload) is(actions ...string) bool { return slices.Contains(actions, p.Action) }

// isOwnEdit reports whether an edit of a pull request's body changed only the verdict, as the App's do.
// Somebody else's could have hidden a closing keyword there.
func isOwnEdit(p payload) bool {
	return p.Sender.IsBot() && AuthorsPart(p.Changes.Body.From) == AuthorsPart(p.Pull.Body)
}

// readers convert a payload to an Event, by the name of GitHub's event.
var readers = map[string]func(payload) Event{
	"push": func(p payload) Event {
		branch, isBranch := strings.CutPrefix(p.Ref, "refs/heads/")
		e := Event{Kind: Pushed, Branch: branch, Forced: p.Forced, OnDefault: branch == p.Repository.DefaultBranch}
		if !p.Deleted {
			e.Head = p.After
		}
		return when(isBranch && !strings.HasPrefix(branch, "gh-readonly-queue/"), e)
	},
	"pull_request": func(p payload) Event {
		e := Event{
			Kind:   PullChanged,
			Pull:   p.Pull.Number,
			Branch: p.Pull.Branch(),
			Head:   p.Pull.Head.SHA,
			Opened: p.is("opened"),
			Merged: p.Pull.MergedAt != nil,
		}
		if p.is("closed") {
			e.Kind = PullClosed
			e.Base = p.Pull.Base.Ref
			e.BaseCommit = p.Pull.Merge
		}
		// Any of the author's text may hold criteria. Rewriting the verdict is the App's own edit.
		edited := p.Changes.Base != nil || (p.Changes.Body != nil && !isOwnEdit(p))
		return when(p.is("opened", "reopened", "synchronize", "closed") || (p.is("edited") && edited), e)
	},
	"pull_request_review": func(p payload) Event {
		e := Event{
			Kind:   Endorsed,
			Pull:   p.Pull.Number,
			Branch: p.Pull.Branch(),
			Head:   p.Review.Commit,
			Base:   p.Pull.Base.Ref,
			ID:     p.Review.ID,
			Text:   p.Review.Body,
			Sender: p.Review.User,
		}
		if p.is("dismissed") {
			e.Kind = Unendorsed
		}
		return when(p.is("dismissed") || (p.is("submitted") && strings.EqualFold(p.Review.State, "approved")), e)
	},
	"issues": func(p payload) Event {
		relabelled := p.is("labeled", "unlabeled") && strings.HasPrefix(strings.ToLower(p.Label.Name), "risk/")
		return when(relabelled || p.is("milestoned", "demilestoned", "closed", "reopened", "transferred") || (p.is("edited") && p.Changes.Body != nil),
			Event{Kind: IssueEdited, Issue: p.Issue.Number})
	},
	"issue_comment": func(p payload) Event {
		e := Event{
			Kind:   Commented,
			Issue:  p.Issue.Number,
			ID:     p.Comment.ID,
			Text:   p.Comment.Body,
			Sender: p.Comment.User,
			At:     p.Comment.At,
		}
		if p.Issue.Pull != nil {
			e.Pull = p.Issue.Number
		} else if strings.Contains(strings.ToLower(e.Text), "relock") {
			e.Seen = &p.Issue.Body
		}
		return when(p.is("created") && strings.Contains(strings.ToLower(e.Text), "/wavegate"), e)
	},
	"check_run": func(p payload) Event {
		return when(p.is("rerequested", "requested_action"), Event{
			Kind:       Clicked,
			Head:       p.Run.Head,
			ExternalID: p.Run.ExternalID,
			Text:       p.Button.Identifier,
		})
	},
	"check_suite": func(p payload) Event {
		return when(p.is("rerequested"), Event{Kind: Clicked, Head: p.Suite.Head, Branch: p.Suite.Branch})
	},
	"merge_group": func(p payload) Event {
		e := Event{
			Kind:       Queued,
			Head:       p.Group.Head,
			BaseCommit: p.Group.Base,
			Branch:     strings.TrimPrefix(p.Group.HeadRef, "refs/heads/"),
			Base:       strings.TrimPrefix(p.Group.BaseRef, "refs/heads/"),
		}
		if p.is("destroyed") {
			e.Kind = Dequeued
		}
		return when(p.is("checks_requested", "destroyed"), e)
	},
	"installation":              func(payload) Event { return Event{Kind: Reinstalled} },
	"installation_repositories": func(payload) Event { return Event{Kind: Reinstalled} },
}
