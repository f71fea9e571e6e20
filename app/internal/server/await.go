package server

import (
	"context"
	"net/http"
	"slices"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/gitops"
)

// await returns the function with which a review waits for another CI's result at the commit. Ask returns
// "" while there is none. The review has run its own commands by then, so its slot is released first.
func await(
	head gitops.OID, release func(), ask func(ctx context.Context, head gitops.OID, name string) (string, error),
) func(context.Context, string, time.Duration) (string, error) {
	return func(ctx context.Context, name string, timeout time.Duration) (string, error) {
		release()
		deadline := time.Now().Add(timeout)
		for pause := time.Second; ; pause = min(2*pause, time.Minute) {
			conclusion, err := ask(ctx, head, name)
			lacksPermission := forge.HasStatus(err, http.StatusForbidden) && isInternalError(err)
			if conclusion != "" || lacksPermission || time.Now().After(deadline) {
				return conclusion, err
			} else if !sleep(ctx, min(pause, time.Until(deadline))) {
				return "", ctx.Err()
			}
		}
	}
}

// checkConclusion returns how the check runs of a name ended. Several Apps or workflows may use one name,
// and then all must have passed.
func (r *repo) checkConclusion(ctx context.Context, head gitops.OID, name string) (string, error) {
	checks, err := r.Checks(ctx, head, name, false)
	if err != nil || len(checks) == 0 || slices.ContainsFunc(checks, func(c forge.Check) bool { return c.Conclusion == "" }) {
		return "", err
	}
	failed := slices.IndexFunc(checks, func(c forge.Check) bool { return c.Conclusion != forge.Success })
	return string(checks[max(failed, 0)].Conclusion), nil
}

func (r *repo) statusConclusion(ctx context.Context, head gitops.OID, name string) (string, error) {
	state, err := r.CommitStatus(ctx, head, name)
	if state == "pending" {
		return "", err
	}
	return state, err
}
