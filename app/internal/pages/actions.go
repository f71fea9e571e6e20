package pages

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/review"
)

// The limits of one form.
const maxDecisions, maxWords, maxForm = 200, 4000, 256 << 10

func nothingDone(status int, text string) *problem {
	return &problem{status: status, Title: "Nothing was done", Text: text}
}

// rerun handles the button that starts a fresh review of a row.
func (req request) rerun(w http.ResponseWriter) error {
	r, err := req.row()
	switch {
	case err != nil:
	case !r.Repo.Rights.Write:
		err = nothingDone(http.StatusForbidden, "Starting a review takes write access to the repository.")
	case r.Running != nil: // a second click
	case r.Ended:
		err = nothingDone(http.StatusConflict, "The branch `"+r.Branch+"` is gone, so there is nothing to review.")
	case !r.CanRerun():
		err = nothingDone(http.StatusConflict, "This row has ended, was handed back, or is a plan's. "+r.Detail)
	case r.publication != nil:
		err = req.Rerun(req.Context(), r.publication.Target, cmp.Or(req.viewer.Login, "the operator"))
	default:
		req.Clones.Rerun(r.Repo.key, r.listed)
	}
	if err == nil {
		req.redirect(w, req.Request, fmt.Sprint(r.Path(), "?asked=", len(r.History.Only(loop.Review))))
	}
	return err
}

// pick is a choice that was ticked, and what came of it.
type pick struct {
	ledger.Decision
	Repo    *repo
	Refusal string // empty if it was recorded
}

func (p *pick) Path() string { return p.Repo.path("rows", p.Row) }

// decide handles the form with which a maintainer takes one decision or several.
func (req request) decide(w http.ResponseWriter) error {
	picks, err := req.readPicks()
	if err != nil {
		return err
	}
	// The pages are either a clone's or a server's, and checkDecider lets through only their own rows.
	if picks[0].Repo.served {
		err = req.decideServed(picks)
	} else {
		err = req.decideInClones(picks)
	}
	if err != nil {
		return err
	} else if slices.ContainsFunc(picks, func(p *pick) bool { return p.Refusal != "" }) {
		return render(req, w, http.StatusConflict, "decided", page[[]*pick]{Title: "Not everything was recorded", Body: picks})
	}
	req.redirect(w, req.Request, ownPath(req.PostFormValue("back")))
	return nil
}

// readPicks reads the form, and refuses it as a whole unless it is complete and the viewer may send it.
func (req request) readPicks() (picks []*pick, err error) {
	words, values := strings.TrimSpace(req.PostFormValue("words")), req.PostForm["pick"]
	switch {
	case len(values) == 0 || len(values) > maxDecisions:
		return nil, nothingDone(http.StatusBadRequest, fmt.Sprintf("Tick at least one decision, and at most %d.", maxDecisions))
	case words == "" || len(words) > maxWords || strings.ContainsRune(words, 0):
		return nil, nothingDone(http.StatusBadRequest, fmt.Sprintf("Say why, in at most %d bytes of text.", maxWords))
	}
	repos := map[string]*repo{}
	for _, value := range values {
		fields, _ := url.ParseQuery(value) // what it lacks is refused below
		slug := fields.Get("repo")
		if repos[slug] == nil {
			if repos[slug], err = req.repo(slug); err != nil {
				return nil, err
			}
		}
		p := &pick{Repo: repos[slug], Decision: ledger.Decision{
			Row: fields.Get("row"), By: req.viewer.Login, Seen: fields.Get("seen"),
			Ruling: loop.Ruling{Verb: review.Verb(fields.Get("verb")), Target: fields.Get("target"), Words: words},
		}}
		if err := cmp.Or(req.checkDecider(p.Repo), p.checkAmong(picks)); err != nil {
			return nil, err
		}
		picks = append(picks, p)
	}
	return picks, nil
}

// checkDecider refuses a viewer who can't be a maintainer. The policy's list is checked when the decision is taken.
func (req request) checkDecider(r *repo) error {
	switch {
	case r.served && req.viewer.Login == "":
		return nothingDone(http.StatusForbidden, "Nobody signs in to these pages, so they decide nothing on a server's rows. "+
			"Use the server's own pages, or a slash-command.")
	case !r.Rights.Write:
		return nothingDone(http.StatusForbidden, "Deciding takes a maintainer, with write access to the repository.")
	case !r.served && (req.Secret == "" || subtle.ConstantTimeCompare([]byte(strings.TrimSpace(req.PostFormValue("secret"))), []byte(req.Secret)) != 1):
		return nothingDone(http.StatusForbidden, "A decision needs the secret that `wavegate ui` printed when it started.")
	}
	return nil
}

// checkAmong refuses a pick that no page offers, or that contradicts an earlier one.
func (p *pick) checkAmong(earlier []*pick) error {
	takesTarget, offered := map[review.Verb]bool{loop.Accept: false, loop.Decline: false, review.Waive: true, review.Resolve: true, review.Attest: true}[p.Ruling.Verb]
	if !offered || p.Seen == "" || takesTarget != (len(strings.Fields(p.Ruling.Target)) == 1) {
		return nothingDone(http.StatusBadRequest, "The form holds something that is no decision.")
	}
	for _, other := range earlier {
		if other.Repo == p.Repo && other.Row == p.Row && (p.Ruling.Verb == loop.Decline || other.Ruling.Verb == loop.Decline) {
			return nothingDone(http.StatusBadRequest, "Row "+p.Row+" can't be declined and have another decision at once.")
		}
	}
	return nil
}

func (req request) decideServed(picks []*pick) error {
	decisions := make([]ledger.Decision, len(picks))
	for i, p := range picks {
		pub, err := req.Ledger.Publication(req.Context(), p.Repo.key, p.Row)
		if err != nil || pub.Version == 0 {
			return cmp.Or(err, error(errNotFound))
		}
		p.Target = pub.Target
		decisions[i] = p.Decision
	}
	refusals, err := req.Decide(req.Context(), decisions)
	for i, refusal := range refusals {
		picks[i].Refusal = refusal
	}
	return err
}

func (req request) decideInClones(picks []*pick) error {
	for _, p := range picks {
		err := req.Clones.Decide(req.Context(), p.Repo.key, p.Decision)
		if fault, ok := errors.AsType[*gitops.InputError](err); ok {
			p.Refusal = loop.Refusal(fault)
		} else if err != nil {
			p.Refusal = err.Error()
		}
	}
	return req.Context().Err()
}
