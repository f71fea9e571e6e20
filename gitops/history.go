package gitops

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"
)

// Commit is one commit and its whole message.
type Commit struct {
	ID      OID
	Parents []OID
	Message string
}

// Resolve returns the commit that rev names, or the zero OID if it names none.
func (r *Repo) Resolve(ctx context.Context, rev string) (OID, error) {
	id, err := r.oid(ctx, call{args: []string{"rev-parse", "--quiet", "--verify", "--end-of-options", rev + "^{commit}"}})
	if exitedWithOne(err) {
		return "", nil
	}
	return id, err
}

// CurrentBranch names the checked-out branch. It is empty when HEAD is detached.
func (r *Repo) CurrentBranch(ctx context.Context) (string, error) {
	out, err := r.git(ctx, "symbolic-ref", "--quiet", "HEAD")
	if exitedWithOne(err) {
		return "", nil
	}
	return strings.TrimPrefix(strings.TrimSpace(out), "refs/heads/"), err
}

// WorkingBranch is CurrentBranch, and also names a branch that is being rebased.
func (r *Repo) WorkingBranch(ctx context.Context) (string, error) {
	if branch, err := r.CurrentBranch(ctx); branch != "" || err != nil {
		return branch, err
	}
	out, err := r.git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "rebase-merge/head-name", "--git-path", "rebase-apply/head-name")
	for path := range strings.Lines(out) {
		name, _ := os.ReadFile(strings.TrimSuffix(path, "\n")) // there is none unless a rebase is under way
		if branch, found := strings.CutPrefix(strings.TrimSpace(string(name)), "refs/heads/"); found {
			return branch, nil
		}
	}
	return "", err
}

// BranchMade returns when a branch's reflog begins, which is the zero time if it has none.
func (r *Repo) BranchMade(ctx context.Context, branch string) time.Time {
	out, _ := r.git(ctx, "log", "--walk-reflogs", "--date=unix", "--format=%gd", "refs/heads/"+branch, "--") // it fails for no branch
	var seconds int64
	if _, err := fmt.Sscanf(out[strings.LastIndex(out, "{")+1:], "%d", &seconds); err != nil {
		return time.Time{}
	}
	return time.Unix(seconds, 0)
}

// CommitTimes returns when those of the commits were made that the repository has.
func (r *Repo) CommitTimes(ctx context.Context, commits []OID) (map[OID]time.Time, error) {
	var asked strings.Builder
	for _, commit := range commits {
		asked.WriteString(string(commit) + "\n")
	}
	out, err := r.output(ctx, call{args: []string{"rev-list", "--no-walk", "--timestamp", "--ignore-missing", "--stdin"}, stdin: asked.String()})
	times := map[OID]time.Time{}
	for line := range strings.Lines(out) {
		var (
			seconds int64
			commit  string
		)
		if _, err := fmt.Sscan(line, &seconds, &commit); err == nil {
			times[OID(commit)] = time.Unix(seconds, 0)
		}
	}
	return times, err
}

// IsAncestor reports whether ancestor is commit or in its history.
func (r *Repo) IsAncestor(ctx context.Context, ancestor, commit OID) (bool, error) {
	if ancestor == commit && commit != "" {
		return true, nil
	}
	_, err := r.git(ctx, "merge-base", "--is-ancestor", string(ancestor), string(commit))
	if exitedWithOne(err) {
		return false, nil
	}
	return err == nil, err
}

// MergeBases returns every best common ancestor: none for unrelated histories, and several after
// criss-cross merges.
func (r *Repo) MergeBases(ctx context.Context, a, b OID) ([]OID, error) {
	out, err := r.git(ctx, "merge-base", "--all", string(a), string(b))
	if err != nil && !exitedWithOne(err) {
		return nil, err
	}
	return parseOIDs(out)
}

// Commits lists the commits that head has and none of the others have, newest first.
func (r *Repo) Commits(ctx context.Context, head OID, others ...OID) ([]Commit, error) {
	return r.list(ctx, revisionLines([]OID{head}, others), "--topo-order")
}

// Mainline lists the newest commits of tip's first-parent history, without the root commit.
func (r *Repo) Mainline(ctx context.Context, tip OID, count int) ([]Commit, error) {
	return r.list(ctx, revisionLines([]OID{tip}, nil), "--first-parent", "--min-parents=1", fmt.Sprint("--max-count=", count))
}

func (r *Repo) list(ctx context.Context, revisions string, flags ...string) ([]Commit, error) {
	args := append([]string{"rev-list", "--stdin", "--no-commit-header", "--format=%H %P%n%B%x00"}, flags...)
	out, err := r.output(ctx, call{args: args, stdin: revisions})
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for _, entry := range fields(strings.TrimSuffix(out, "\n")) {
		hex, message, _ := strings.Cut(strings.TrimPrefix(entry, "\n"), "\n")
		ids, err := parseOIDs(hex)
		if err != nil || len(ids) == 0 {
			return nil, fmt.Errorf("git rev-list printed %q", hex)
		}
		commits = append(commits, Commit{ids[0], ids[1:], message})
	}
	return commits, nil
}

// AlreadyMade returns the paths of those changes for which a commit in from..to wrote the same content.
func (r *Repo) AlreadyMade(ctx context.Context, from, to OID, changes []Change) ([]string, error) {
	if from == to {
		return nil, nil
	}
	commits, err := r.git(ctx, "rev-list", string(to), "^"+string(from))
	if err != nil || commits == "" {
		return nil, err
	}
	c := r.withoutAttributes("diff-tree", "--stdin", "-r", "-z", "--no-commit-id", "--no-renames")
	c.stdin = commits
	out, err := r.output(ctx, c)
	if err != nil {
		return nil, err
	}
	made, err := parseRawDiff(out)
	if err != nil {
		return nil, err
	}
	results := map[string][]Entry{}
	for _, change := range made {
		results[change.Path] = append(results[change.Path], change.New)
	}
	var paths []string
	for _, change := range changes {
		if slices.Contains(results[change.Path], change.New) {
			paths = append(paths, change.Path)
		}
	}
	return paths, nil
}

func revisionLines(include, exclude []OID) string {
	var lines strings.Builder
	for _, id := range include {
		fmt.Fprintf(&lines, "%s\n", id)
	}
	for _, id := range exclude {
		fmt.Fprintf(&lines, "^%s\n", id)
	}
	return lines.String()
}
