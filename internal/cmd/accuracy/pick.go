package main

import (
	"context"
	"errors"
	"regexp"
	"strings"

	"wavegate/gitops"
)

const (
	maxCommits = 20000 // how far back to look
	maxFiles   = 10
	maxLines   = 400 // added and removed
)

// The rule has patterns of its own, so that a change to wavegate never changes what it is measured on.
var (
	saysFix = regexp.MustCompile(`(?i)\b(fix(es|ed|ing)?|(bug|hot)fix|bugs?|regression|crash(es)?|panics?|prevents?|handles?|` +
		`correct(s|ly)?|avoids?|ensures?|preserves?|rejects?|incorrect(ly)?|wrong|broken|do not|don't|no longer)\b`)
	closesIssue = regexp.MustCompile(`(?i)\b(fix(es|ed)?|close[sd]?|resolve[sd]?):? +(#|https://github\.com/\S+/issues/)\d+`)
	saysUpkeep  = regexp.MustCompile(`(?i)^(revert|merge|release|docs?)\b|\bbump|\bdeps\b|dependabot|\btypos?\b|\bspelling\b|lint\b`)
	// onlyCites matches a subject that gives an issue's number, and doesn't say what it asks.
	onlyCites = regexp.MustCompile(`(?i)^(https?://\S+|\W|\d|fix(es|ed)?|close[sd]?|resolve[sd]?|for|bug|issue|gh)*$`)
	testPath  = regexp.MustCompile(`(^|/)(tests?|__tests__|spec|testdata)/|_test\.(go|py)$|(^|/)test_[^/]*\.py$|\.(test|spec)\.[cm]?[jt]sx?$`)
	codePath  = regexp.MustCompile(`\.(go|py|rs|[cm]?[jt]sx?)$`)
)

// findFixes returns the newest fixes with tests on the first-parent history of HEAD.
func findFixes(ctx context.Context, repo *gitops.Repo, count int) (fixes []fix, err error) {
	head, err := repo.Resolve(ctx, "HEAD")
	if err != nil {
		return nil, err
	}
	commits, err := repo.Mainline(ctx, head, maxCommits)
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		if len(fixes) == count {
			break
		}
		f, found, err := fixOf(ctx, repo, commit)
		if err != nil {
			return nil, err
		}
		if found {
			fixes = append(fixes, f)
		}
	}
	return fixes, nil
}

// fixOf returns the fix that a commit makes or merges, if it is one.
func fixOf(ctx context.Context, repo *gitops.Repo, c gitops.Commit) (f fix, found bool, err error) {
	if !describesFix(c.Message) || len(c.Parents) > 2 {
		return f, false, nil
	}
	subject := subjectOf(c.Message)
	f = fix{parent: c.Parents[0], commit: c.ID, title: subject, issue: subjectIssue(subject)}
	if len(c.Parents) == 2 {
		bases, err := repo.MergeBases(ctx, c.Parents[0], c.Parents[1])
		if err != nil || len(bases) != 1 {
			return f, false, err
		}
		f.parent, f.commit = bases[0], c.Parents[1]
	}
	changes, err := repo.Diff(ctx, f.parent, f.commit)
	if _, tooLarge := errors.AsType[*gitops.InputError](err); tooLarge {
		return f, false, nil
	}
	return f, isSmallWithTests(changes), err
}

// subjectOf returns a message's first line or, for the merge of a pull request, its title.
func subjectOf(message string) string {
	subject, body, _ := strings.Cut(strings.TrimSpace(message), "\n")
	if strings.HasPrefix(subject, "Merge pull request") && body != "" {
		subject, _, _ = strings.Cut(strings.TrimSpace(body), "\n")
	}
	return oneLine(subject)
}

func describesFix(message string) bool {
	subject := subjectOf(message)
	return !saysUpkeep.MatchString(subject) && !onlyCites.MatchString(subject) && (saysFix.MatchString(subject) || closesIssue.MatchString(message))
}

// isSmallWithTests reports whether a change of modest size touches source and adds lines to tests.
func isSmallWithTests(changes []gitops.Change) bool {
	lines, touchesSource, addsToTests := 0, false, false
	for _, change := range changes {
		isTest := testPath.MatchString(change.Path)
		touchesSource = touchesSource || (!isTest && codePath.MatchString(change.Path))
		for _, hunk := range change.Hunks {
			lines += len(hunk.Added) + len(hunk.Removed)
			addsToTests = addsToTests || (isTest && len(hunk.Added) > 0)
		}
	}
	return touchesSource && addsToTests && len(changes) <= maxFiles && lines <= maxLines
}
