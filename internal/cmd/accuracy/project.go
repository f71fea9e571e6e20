package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wavegate/gitops"
)

// maxFileBytes limits a policy, a list of cases and an issue.
const maxFileBytes = 1 << 20

// project is a clone, with the fixes to review.
type project struct {
	name   string
	repo   *gitops.Repo
	policy string // empty for the one that init drafts
	fixes  []fix
}

// fix is a merged change, from parent to commit.
type fix struct {
	parent, commit gitops.OID
	title          string
	issue          string // in Markdown
}

// subjectIssue is an issue whose one criterion is a subject line.
func subjectIssue(subject string) string { return "## Acceptance criteria\n- [ ] " + subject + "\n" }

func openProjects(ctx context.Context, clones []string, count int) (projects []*project, err error) {
	for _, clone := range clones {
		p, err := openProject(ctx, clone, count)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", clone, err)
		}
		if slices.ContainsFunc(projects, func(other *project) bool { return other.name == p.name }) {
			return nil, fmt.Errorf("two clones are named %s; rename one", p.name)
		}
		projects = append(projects, p)
	}
	return projects, nil
}

func openProject(ctx context.Context, clone string, count int) (*project, error) {
	dir, err := filepath.Abs(clone)
	if err != nil {
		return nil, err
	}
	p := &project{name: filepath.Base(dir)}
	if p.repo, err = gitops.Open(ctx, dir); err != nil {
		return nil, err
	}
	if p.policy, err = readFile(dir + ".policy.yml"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	list, err := readFile(dir + ".cases.json")
	switch {
	case errors.Is(err, fs.ErrNotExist):
		p.fixes, err = findFixes(ctx, p.repo, count)
	case err == nil:
		p.fixes, err = listedFixes(ctx, p.repo, list, filepath.Dir(dir))
	}
	return p, err
}

// listedCase is an entry of CLONE.cases.json.
type listedCase struct {
	Parent string `json:"parent"`
	Fix    string `json:"fix"`
	Title  string `json:"title"`
	Issue  string `json:"issue"`
}

func listedFixes(ctx context.Context, repo *gitops.Repo, list, dir string) (fixes []fix, err error) {
	var cases []listedCase
	decoder := json.NewDecoder(strings.NewReader(list))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&cases); err != nil {
		return nil, fmt.Errorf("the list of cases: %w", err)
	}
	seen := map[gitops.OID]bool{}
	for i, c := range cases {
		f, err := c.resolve(ctx, repo, dir)
		if err != nil {
			return nil, fmt.Errorf("case %d: %w", i+1, err)
		}
		if seen[f.commit] {
			return nil, fmt.Errorf("case %d: %s is listed twice", i+1, c.Fix)
		}
		seen[f.commit] = true
		fixes = append(fixes, f)
	}
	return fixes, nil
}

func (c listedCase) resolve(ctx context.Context, repo *gitops.Repo, dir string) (f fix, err error) {
	if f.parent, err = repo.Resolve(ctx, c.Parent); err != nil {
		return f, err
	}
	if f.commit, err = repo.Resolve(ctx, c.Fix); err != nil {
		return f, err
	}
	newest, err := repo.Mainline(ctx, f.commit, 1)
	if err != nil {
		return f, err
	}
	if len(newest) == 0 {
		return f, fmt.Errorf("%s is a root commit", c.Fix)
	}
	title := oneLine(c.Title)
	f.title = cmp.Or(title, subjectOf(newest[0].Message))
	if c.Issue == "" {
		f.issue = subjectIssue(f.title)
		return f, nil
	}
	f.issue, err = readFile(filepath.Join(dir, c.Issue))
	if title != "" {
		f.issue = "# " + title + "\n\n" + f.issue
	}
	return f, err
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func readFile(name string) (string, error) {
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if len(content) > maxFileBytes {
		return "", fmt.Errorf("%s is over %d MiB", name, maxFileBytes>>20)
	}
	return string(content), err
}
