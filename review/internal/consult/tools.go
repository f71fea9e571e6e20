package consult

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/prose"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/execute"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/record"
)

// longestResult bounds what one use of a tool adds to a conversation.
const longestResult = 10 << 10

// useTool runs a tool for the judge. Reading and searching go through git, so they reach nothing but
// the head's files.
func (c *conversation) useTool(ctx context.Context, call judge.Call) (step judge.Step) {
	var err error
	switch call.Tool {
	case "read":
		step.Result, err = c.read(ctx, call)
	case "search":
		step.Result, err = c.search(ctx, call.Text)
	case "probe":
		step, err = c.runCommand(ctx, call)
	default:
		step.Result, err = c.openPage(ctx, call)
	}
	if err != nil {
		return judge.Step{Result: prose.Clip(err.Error(), 500), Refused: true}
	}
	step.Result = prose.Clip(step.Result, longestResult)
	return step
}

// file returns the text of a regular file at the head.
func (c *conversation) file(ctx context.Context, name string) (string, error) {
	tree, err := c.filesAt(ctx, name)
	if err != nil {
		return "", err
	} else if !tree[name].IsFile() {
		return "", fmt.Errorf("the head has no file %q", name)
	}
	blobs, err := c.Repo.Blobs(ctx, []gitops.OID{tree[name].ID}, change.LargestSource)
	c.fail(err)
	text, fits := blobs[tree[name].ID]
	if err == nil && (!fits || strings.Contains(text, "\x00")) {
		err = fmt.Errorf("%q is binary, or too large", name)
	}
	return text, err
}

// filesAt lists the head's file of that name, or those in that folder.
func (c *conversation) filesAt(ctx context.Context, name string) (gitops.Tree, error) {
	if !fs.ValidPath(name) || strings.ContainsRune(name, 0) {
		return nil, fmt.Errorf("%q is no path in the repository", name)
	}
	tree, err := c.Repo.Tree(ctx, c.known.Location.Head, name)
	c.fail(err) // a failure of git's is ours, and mustn't pass for a made-up citation
	return tree, err
}

func cleanPath(name string) string { return path.Clean(strings.TrimPrefix(cmp.Or(name, "."), "./")) }

// read returns a file's lines, or a folder's entries.
func (c *conversation) read(ctx context.Context, call judge.Call) (string, error) {
	name := cleanPath(call.Path)
	if tree, err := c.filesAt(ctx, name); err == nil && len(tree) > 0 && !tree[name].Exists() {
		return listFolder(name, tree), nil
	}
	text, err := c.file(ctx, name)
	if err == nil {
		c.opened[name] = record.Source{Name: name, Digest: record.Digest(text)}
	}
	return numberLines(text, call.From), err
}

func listFolder(folder string, files gitops.Tree) string {
	entries := map[string]bool{}
	for file := range files {
		first, _, isFolder := strings.Cut(strings.TrimPrefix(file, folder+"/"), "/")
		entry := path.Join(folder, first)
		if isFolder {
			entry += "/"
		}
		entries[entry] = true
	}
	return strings.Join(slices.Sorted(maps.Keys(entries)), "\n")
}

// numberLines returns as many lines as fit in a result, and says where to go on.
func numberLines(text string, from int) string {
	const roomForOneMore = 1200
	var out strings.Builder
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for n := max(from, 1); n <= len(lines); n++ {
		if out.Len() > longestResult-roomForOneMore {
			fmt.Fprintf(&out, "(it has %d lines; go on from %d)\n", len(lines), n)
			break
		}
		fmt.Fprintf(&out, "%d %.1000s\n", n, lines[n-1])
	}
	return out.String()
}

func (c *conversation) search(ctx context.Context, text string) (string, error) {
	const most = 50
	if len(strings.TrimSpace(text)) < 2 || strings.ContainsAny(text, "\n\x00") {
		return "", errors.New("search for one line's text, of two characters or more")
	}
	var lines []string
	count := 0
	err := c.Repo.Search(ctx, c.known.Location.Head, []string{text}, func(match gitops.Match) {
		count++
		if count <= most {
			lines = append(lines, fmt.Sprintf("%s:%d: %.160s", match.Path, match.Line, strings.TrimSpace(match.Text)))
		}
	})
	return strings.Join(append([]string{prose.Counted(count, "line")}, lines...), "\n"), err
}

// openPage returns the lines of a vendor's document. Only the comparer may use it.
func (c *conversation) openPage(ctx context.Context, call judge.Call) (string, error) {
	const mostPages = 8
	page, known := c.opened[call.URL]
	switch {
	case c.opinion.Role != judge.Comparer || c.Judge.Open == nil:
		return "", errors.New("no page may be opened")
	case !known && c.pagesOpened >= mostPages:
		return "", fmt.Errorf("no more than %d pages may be opened", mostPages)
	case page.Content != "":
		return numberLines(page.Content, call.From), nil
	}
	c.pagesOpened++
	if call.URL == "" {
		return "", errors.New("name the page's url")
	}
	content, err := c.Judge.Open(ctx, call.URL)
	if err != nil {
		return "", err
	}
	c.opened[call.URL] = record.Source{Name: call.URL, Digest: record.Digest(content), Content: content}
	return numberLines(content, call.From), nil
}

// runCommand runs a command at the head, for the judge to see. It proves no criterion.
func (c *conversation) runCommand(ctx context.Context, call judge.Call) (judge.Step, error) {
	executor, job, err := c.prepare(ctx, call.Command, call.Files, "the judge's look")
	if err != nil {
		return judge.Step{}, err
	}
	runs := executor.TryAtHead(ctx, job)
	last := runs.Last()
	showsNothing := !last.ReachedTests() || last.RanNoTest() || runs.Flaky()
	return judge.Step{Result: last.String() + "\n" + last.Output, Failed: runs.Failed(), Refused: showsNothing}, ctx.Err()
}

// prepare returns a command of the judge's, and an executor whose head has the files that it wrote.
// The judge may choose no more than a branch may: one of the policy's test commands, and new test files.
func (c *conversation) prepare(ctx context.Context, line string, written []judge.File, purpose string) (*execute.Executor, evidence.Job, error) {
	command, err := c.known.Policy.ReadCommand(line)
	job := evidence.Job{Command: command, Shown: line, Purpose: purpose}
	if err != nil || c.Executor == nil {
		return nil, job, cmp.Or(err, errors.New("nothing can be run now"))
	}
	contents := map[string]string{}
	for _, file := range written {
		name := cleanPath(file.Path)
		if !isNewTestFile(c.known.Change.Diff, name) {
			return nil, job, fmt.Errorf("%q isn't a new test file, by the policy's tests.files", file.Path)
		}
		contents[name] = file.Content
	}
	executor, err := c.Executor.WithFiles(ctx, contents, c.fail)
	return executor, job, cmp.Or(err, c.err)
}

// isNewTestFile reports whether a test file could be added without changing anything that is there.
func isNewTestFile(d *change.Diff, name string) bool {
	if !fs.ValidPath(name) || strings.ContainsAny(name, "\x00\n\\") || !d.IsTestFile(name) || lang.IsRunnerFile(name) || lang.IsManifest(name) {
		return false
	}
	for existing := range d.Tree {
		if existing == name || strings.HasPrefix(existing, name+"/") || strings.HasPrefix(name, existing+"/") {
			return false
		}
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
}
