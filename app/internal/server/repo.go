package server

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/gitops"
	"wavegate/review"
)

// The decisions that only the App acts on.
const (
	verbTie     review.Verb = "tie"     // Subject is the row's branch
	verbLock    review.Verb = "lock"    // Words is the issue's body, Subject its labels
	verbAsk     review.Verb = "ask"     // Content is the head, Subject the SHA that was claimed, Words a report
	verbVouch   review.Verb = "vouch"   // Subject is an issue's number, Content a digest of its contract
	verbCancel  review.Verb = "cancel"  // Content is the head
	verbOK      review.Verb = "ok"      // Content is a fork's commit
	verbAccept  review.Verb = "accept"  // Content is the record's
	verbDecline review.Verb = "decline" // holds until the next lock
	verbRevoke  review.Verb = "revoke"  // Subject is the id of an endorsement
	verbSee     review.Verb = "see"     // Content is a commit that a fork's pull request has been at
	verbRenew   review.Verb = "renew"   // the row's check must be its commit's latest again
	verbRewind  review.Verb = "rewind"  // the row's base was rewritten, so its diff may be another
	verbDequeue review.Verb = "dequeue" // the merge group is gone
	verbLand    review.Verb = "land"    // Subject is the branch, Content its merged head
)

// repo is one job's view of a repository.
type repo struct {
	*server
	*forge.Repo
	Subject
	writers map[string]bool
}

func ledgerName(id int64) string { return fmt.Sprint("github:", id) }

// repo returns a repository that the server has heard from. It contacts nobody.
func (s *server) repo(ctx context.Context, id int64) (*repo, error) {
	ref, err := s.Ledger.Repo(ctx, id)
	if err != nil {
		return nil, err
	} else if ref == nil {
		return nil, fmt.Errorf("the ledger doesn't know repository %d", id)
	}
	return &repo{server: s, Repo: s.App.Repo(*ref), Subject: Subject{Key: ledgerName(id)}, writers: map[string]bool{}}, nil
}

// fetch reads the remote's branches and policy as they are now.
func (r *repo) fetch(ctx context.Context) (err error) {
	if r.Origin != nil {
		err = r.Origin.Refresh(ctx)
	} else if store, storeErr := gitops.OpenStore(ctx, filepath.Join(r.Stores, fmt.Sprint(r.ID, ".git"))); storeErr != nil {
		return storeErr
	} else {
		r.Origin, err = store.URL(ctx, r.CloneURL(), r.FetchToken)
	}
	if err == nil {
		r.Project, err = review.Open(ctx, r.Origin, nil)
	}
	if err == nil {
		r.projects.Store(r.ID, r.Project)
	}
	return err
}

func (r *repo) canWrite(ctx context.Context, user forge.User) (can bool, err error) {
	can, known := r.writers[user.Login]
	if !known && !user.IsBot() {
		if can, err = r.CanWrite(ctx, user.Login); err == nil {
			r.writers[user.Login] = can
		}
	}
	return can, err
}

// role is what somebody may do. Each includes those before it.
type role int

const (
	roleNone   role = iota // a bot that the policy doesn't list
	roleReader             // anybody who can comment
	roleBot                // may ask for a review
	roleWriter
	roleMaintainer
)

func (r *repo) roleOf(ctx context.Context, user forge.User) (role, error) {
	settings := r.Project.Settings()
	is := func(login string) bool {
		return strings.EqualFold(strings.TrimSuffix(strings.TrimPrefix(login, "@"), "[bot]"), strings.TrimSuffix(user.Login, "[bot]"))
	}
	listed := slices.ContainsFunc(settings.Bots, is)
	switch can, err := r.canWrite(ctx, user); {
	case listed && (user.IsBot() || can): // a person who only shares a bot's name gains nothing
		return roleBot, nil
	case user.IsBot():
		return roleNone, nil
	case !can:
		return roleReader, err
	// While the policy is broken, there is no telling who the maintainers are.
	case settings.Err == nil && (len(settings.Maintainers) == 0 || slices.ContainsFunc(settings.Maintainers, is)):
		return roleMaintainer, nil
	}
	return roleWriter, nil
}

// ties maps each row to its branch.
func (r *repo) ties(ctx context.Context) (map[string]string, error) {
	entries, err := r.Ledger.DecisionsTo(ctx, r.Key, verbTie)
	ties := map[string]string{}
	for _, entry := range entries {
		for row, branch := range ties {
			if branch == entry.Subject {
				delete(ties, row)
			}
		}
		ties[entry.Row] = entry.Subject
	}
	return ties, err
}

// rowOf says which row a branch is: the one that it is tied to, or else by its name.
func (r *repo) rowOf(branch string, ties map[string]string) review.Row {
	for row, tied := range ties {
		if tied == branch {
			return review.Row{ID: row, Issue: row, Matches: true}
		}
	}
	row := r.Project.Row(branch)
	row.Matches = row.Matches && branch != r.Origin.DefaultBranch()
	return row
}

// siblings lists the other rows' branches. One has landed only if its merge was seen, and it hasn't moved since.
func (r *repo) siblings(ctx context.Context, base string) (live, landed []string, err error) {
	ties, err := r.ties(ctx)
	if err != nil {
		return nil, nil, err
	}
	landings, err := r.Ledger.DecisionsTo(ctx, r.Key, verbLand)
	for _, branch := range r.Origin.Branches() {
		switch {
		case !r.rowOf(branch, ties).Matches || branch == base:
		case slices.ContainsFunc(landings, func(e ledger.Entry) bool { return e.Subject == branch && e.Content == string(r.Origin.Tip(branch)) }):
			landed = append(landed, branch)
		default:
			live = append(live, branch)
		}
	}
	return live, landed, err
}

// history is a row's decisions, oldest first.
type history []review.Decision

// last returns the newest decision with one of the verbs and, unless that is empty, the content.
func (h history) last(content string, verbs ...review.Verb) review.Decision {
	for _, d := range slices.Backward(h) {
		if slices.Contains(verbs, d.Verb) && (content == "" || d.Content == content) {
			return d
		}
	}
	return review.Decision{}
}

// accepts reports whether the content has been accepted since the row was last declined.
func (h history) accepts(content string) bool {
	for _, d := range slices.Backward(h) {
		if d.Verb == verbDecline || (d.Verb == verbAccept && d.Content == content) {
			return d.Verb == verbAccept
		}
	}
	return false
}

// onVerdict returns the decisions that bear on the review itself.
func (h history) onVerdict() []review.Decision {
	return slices.DeleteFunc(slices.Clone(h), func(d review.Decision) bool {
		revoked := slices.ContainsFunc(h, func(other review.Decision) bool { return other.Verb == verbRevoke && other.Subject == d.ID })
		return revoked || !slices.Contains([]review.Verb{review.Attest, review.Defer, review.Waive, review.Resolve, review.Endorse}, d.Verb)
	})
}

// digest identifies a value by its JSON.
func digest[T any](value T) string {
	encoded, _ := json.Marshal(value) // only plain data is digested
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}
