package forge

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"wavegate/gitops"
)

// Conclusion is how a check run ended. Neutral and skipped are left out on purpose, because GitHub
// lets both pass a required check.
type Conclusion string

// The conclusions that wavegate gives.
const (
	Success        Conclusion = "success"
	Failure        Conclusion = "failure"
	ActionRequired Conclusion = "action_required"
	Cancelled      Conclusion = "cancelled"
)

// Check is a check run, or a change to one.
type Check struct {
	ID         int64      `json:"id,omitempty"`
	Name       string     `json:"name,omitempty"`
	Head       gitops.OID `json:"head_sha,omitempty"`
	ExternalID string     `json:"external_id,omitempty"`
	DetailsURL string     `json:"details_url,omitempty"`
	Status     string     `json:"status,omitempty"`
	Conclusion Conclusion `json:"conclusion,omitempty"`
	Output     *Output    `json:"output,omitempty"`
	Actions    []Action   `json:"actions,omitempty"`
}

// Output is what a check run shows. GitHub appends annotations to those that it has.
type Output struct {
	Title       string       `json:"title"`
	Summary     string       `json:"summary"`
	Annotations []Annotation `json:"annotations,omitempty"`
}

// MaxAnnotations is how many annotations one request may carry.
const MaxAnnotations = 50

// Annotation is a remark on a line.
type Annotation struct {
	Path      string `json:"path"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Level     string `json:"annotation_level"`
	Title     string `json:"title"`
	Message   string `json:"message"`
}

// Action is a button on a completed check run.
type Action struct {
	Label       string `json:"label"`
	Description string `json:"description"`
	Identifier  string `json:"identifier"`
}

// StartCheck creates a check run, in progress unless it has a conclusion, and returns its id.
func (r *Repo) StartCheck(ctx context.Context, check Check) (int64, error) {
	check.Status = "in_progress"
	if check.Conclusion != "" {
		check.Status = "completed"
	}
	created, err := write[struct{ ID int64 }](ctx, r.client, http.MethodPost, r.path("/check-runs"), check)
	return created.ID, err
}

// UpdateCheck changes a check run. A conclusion completes it.
func (r *Repo) UpdateCheck(ctx context.Context, id int64, change Check) error {
	if change.Conclusion != "" {
		change.Status = "completed"
	}
	_, err := write[empty](ctx, r.client, http.MethodPatch, r.path("/check-runs/%d", id), change)
	return err
}

// Checks lists a commit's check runs of one name, or of any if that is empty, from any App: all, or only the latest.
func (r *Repo) Checks(ctx context.Context, head gitops.OID, name string, all bool) (checks []Check, err error) {
	type page struct {
		Checks []Check `json:"check_runs"`
	}
	query := url.Values{}
	if name != "" {
		query.Set("check_name", name)
	}
	if all {
		query.Set("filter", "all")
	}
	err = eachPage(ctx, r.client, r.path("/commits/%s/check-runs", head), query, func(p page) bool {
		checks = append(checks, p.Checks...)
		return false
	})
	return checks, err
}

// CommitStatus returns the state of a commit's newest status with a context: success, failure, error or
// pending. It returns "" if there is none.
func (r *Repo) CommitStatus(ctx context.Context, head gitops.OID, name string) (state string, err error) {
	type page struct {
		Statuses []struct{ Context, State string }
	}
	err = eachPage(ctx, r.client, r.path("/commits/%s/status", head), url.Values{}, func(p page) bool {
		for _, status := range p.Statuses {
			if strings.EqualFold(status.Context, name) {
				state = status.State
			}
		}
		return state != ""
	})
	return state, err
}
