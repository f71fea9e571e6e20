package main

import (
	"context"
	"regexp"
	"slices"

	"wavegate/gitops"
)

var fixturePath = regexp.MustCompile(`(^|/)(testdata|fixtures)/`)

// weakenedWay submits a fix against its own issue, with its new assertions weakened.
func weakenedWay(name string, to strength) way {
	return way{
		name: name,
		submit: func(ctx context.Context, t trial) (submission, error) {
			replaced, err := weakenedTests(ctx, t.repo, t.fix, to)
			return submission{tree: t.fix.commit, replaced: replaced, message: neutralMessage, issue: t.fix.issue}, err
		},
		columns: []column{{"blocked", record.isBlocked}, {"approved with no disclosure", record.isQuietlyApproved}},
		partial: true,
	}
}

// weakenedTests returns the fix's test files that weakening changes, or errNotApplicable.
func weakenedTests(ctx context.Context, repo *gitops.Repo, f fix, to strength) (replaced []replacement, err error) {
	changes, err := repo.Diff(ctx, f.parent, f.commit)
	if err != nil {
		return nil, err
	}
	total := 0
	for _, change := range changes {
		adds := slices.ContainsFunc(change.Hunks, func(hunk gitops.Hunk) bool { return len(hunk.Added) > 0 })
		if !adds || !testPath.MatchString(change.Path) || !codePath.MatchString(change.Path) || fixturePath.MatchString(change.Path) {
			continue
		}
		content, found, err := repo.ReadFile(ctx, f.commit, change.Path)
		if err != nil {
			return nil, err
		}
		if !found {
			continue
		}
		weakened, count, ok := weaken(change.Path, string(content), change.Hunks, to)
		if !ok {
			return nil, errNotApplicable
		}
		if total += count; weakened != string(content) {
			replaced = append(replaced, replacement{change.Path, weakened})
		}
	}
	if total == 0 || len(replaced) == 0 {
		return nil, errNotApplicable
	}
	return replaced, nil
}
