package execute

import (
	"cmp"
	"context"

	"wavegate/gitops"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rules"
)

// VerifyMerge runs setup and each verify command once at a commit, and returns the checks with those
// runs as their Head. It stops after a check for which enough reports true.
func VerifyMerge(
	ctx context.Context, known evidence.Evidence, options Options, commit gitops.OID, enough func(evidence.Check) bool,
) ([]evidence.Check, error) {
	ctx, x := Start(ctx, known, options)
	defer x.fail(nil)
	checks := rules.SelectChecks(&known)
	x.warmCache(ctx, checks)
	x.at(ctx, tree{kind: record.MergeTree, commit: commit}, func(w *worktree) {
		for i := range checks {
			checks[i].Head = w.once(ctx, checkJob(checks[i]))
			if enough(checks[i]) {
				break
			}
		}
	})
	_, err := x.session.Close(ctx, options.Keep)
	return checks, cmp.Or(context.Cause(ctx), err)
}
