package review

import (
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/rowid"
)

// TaskID returns the id that a text spells, such as "42" for "#42" or "ENG-142" for "eng-142". It returns
// "" for any other text.
func TaskID(text string) string { return rowid.OfTask(strings.TrimPrefix(text, "#")) }

// Heading returns the issue's title or, if it has none, the one that its text starts with.
func (i Issue) Heading() string {
	if i.Title != "" {
		return i.Title
	}
	return contract.Title(i.File)
}

// Task reads the default branch's file for a task. It returns nil if the policy's tasks have no pattern
// for such an id, and an issue that is Missing if no file matches.
func (p *Project) Task(ctx context.Context, id string) (issue *Issue, err error) {
	for _, pattern := range p.policy.Tasks {
		if !pattern.Takes(id) {
			continue
		}
		tree, err := p.repo.Tree(ctx, p.defaultTip, pattern.Folder())
		if err != nil {
			return nil, err
		}
		switch files := lists.Filter(slices.Sorted(maps.Keys(tree)), func(file string) bool { return tree[file].IsFile() && pattern.ID(file) == id }); len(files) {
		case 0:
			issue = &Issue{Number: id, Missing: true}
		case 1:
			content, _, err := p.repo.ReadFile(ctx, p.defaultTip, files[0])
			return &Issue{Number: id, File: File{Name: p.origin.DefaultBranch() + ":" + files[0], Content: content}}, err
		default:
			return nil, &gitops.InputError{
				Problem: fmt.Sprintf("task %s has several files: %s", id, prose.Listed(files, 3)),
				Mend:    "rename all but one, or narrow the policy's tasks",
			}
		}
	}
	return issue, nil
}

// TaskIn returns the id of the task that a file holds by the policy's tasks, or "".
func (p *Project) TaskIn(file string) string { return p.policy.TaskIn(file) }

// Described returns the criteria that a pull request's description sets for itself. Those that the
// default branch's templates have are left out.
func (p *Project) Described(ctx context.Context, description File) (Contract, error) {
	if c, err := contract.ParseDescription(description, nil); err != nil || len(c.Criteria) == 0 {
		return c, err
	}
	templates, err := p.pullTemplates(ctx)
	if err != nil {
		return Contract{}, err
	}
	return contract.ParseDescription(description, templates)
}

// pullTemplates reads the templates for pull requests, from the places where GitHub looks for them.
func (p *Project) pullTemplates(ctx context.Context) ([]File, error) {
	const name, largest = "pull_request_template", 64 << 10
	tree, err := p.repo.Tree(ctx, p.defaultTip)
	if err != nil {
		return nil, err
	}
	var ids []gitops.OID
	for file, entry := range tree {
		folder, _, isTemplate := strings.Cut(strings.ToLower(file), name)
		if isTemplate && entry.IsFile() && slices.Contains([]string{".", ".github", "docs"}, path.Clean(folder)) {
			ids = append(ids, entry.ID)
		}
	}
	texts, err := p.repo.Blobs(ctx, ids, largest)
	return lists.Map(slices.Collect(maps.Values(texts)), func(text string) File { return File{Name: name, Content: []byte(text)} }), err
}

// withDescription gives a task that has no issue the criteria of the request's description, if it has any.
func (r *pipeline) withDescription(ctx context.Context, task evidence.Task) (evidence.Task, error) {
	if len(task.Issues) > 0 || r.request.Description == nil {
		return task, nil
	}
	c, err := r.Described(ctx, *r.request.Description)
	if err != nil || len(c.Criteria) == 0 {
		return task, err
	}
	task.Issues = []evidence.Issue{{File: *r.request.Description, Untrusted: true}}
	task.Contract, task.IssueOf, task.ByAuthor = c, make([]int, len(c.Criteria)), true
	return task, nil
}
