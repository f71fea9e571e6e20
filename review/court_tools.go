package review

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
	"wavegate/internal/prose"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/policy"
)

// longestResult bounds what one use of a tool adds to a conversation.
const longestResult = 10 << 10

// use runs a tool for the judge. Reading and searching go through git, so they reach nothing but the head's files.
func (e *examiner) use(ctx context.Context, call judge.Call) (step judge.Step) {
	var err error
	switch call.Tool {
	case "read":
		step.Result, err = e.read(ctx, call)
	case "search":
		step.Result, err = e.search(ctx, call.Text)
	case "probe":
		step, err = e.probe(ctx, call)
	default:
		step.Result, err = e.open(ctx, call)
	}
	if err != nil {
		return judge.Step{Result: clip(err.Error(), 500), Refused: true}
	}
	step.Result = clip(step.Result, longestResult)
	return step
}

// file returns the text of a regular file at the head.
func (e *examiner) file(ctx context.Context, name string) (string, error) {
	tree, err := e.tree(ctx, name)
	if err != nil {
		return "", err
	} else if !tree[name].IsFile() {
		return "", fmt.Errorf("the head has no file %q", name)
	}
	blobs, err := e.repo.Blobs(ctx, []gitops.OID{tree[name].ID}, largestSource)
	text, fits := blobs[tree[name].ID]
	if e.err = cmp.Or(e.err, err); err == nil && (!fits || strings.Contains(text, "\x00")) {
		err = fmt.Errorf("%q is binary, or too large", name)
	}
	return text, err
}

func (e *examiner) tree(ctx context.Context, name string) (gitops.Tree, error) {
	if !fs.ValidPath(name) || strings.ContainsRune(name, 0) {
		return nil, fmt.Errorf("%q is no path in the repository", name)
	}
	tree, err := e.repo.Tree(ctx, e.facts.head, name)
	e.err = cmp.Or(e.err, err) // a failure of git's is ours, and mustn't pass for a made-up citation
	return tree, err
}

func cleanPath(name string) string { return path.Clean(strings.TrimPrefix(cmp.Or(name, "."), "./")) }

func (e *examiner) read(ctx context.Context, call judge.Call) (string, error) {
	name := cleanPath(call.Path)
	tree, err := e.tree(ctx, name)
	if err == nil && len(tree) > 0 && !tree[name].Exists() {
		entries := map[string]bool{}
		for file := range tree {
			first, _, isFolder := strings.Cut(strings.TrimPrefix(file, name+"/"), "/")
			entries[path.Join(name, first)+map[bool]string{true: "/"}[isFolder]] = true
		}
		return strings.Join(slices.Sorted(maps.Keys(entries)), "\n"), nil
	}
	text, err := e.file(ctx, name)
	if err == nil {
		e.opened[name] = Source{Name: name, Digest: digest(text)}
	}
	return numberLines(text, call.From), err
}

// numberLines returns as many lines as fit in a result, and says where to go on.
func numberLines(text string, from int) string {
	var out strings.Builder
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for n := max(from, 1); n <= len(lines); n++ {
		if out.Len() > longestResult-1200 {
			fmt.Fprintf(&out, "(it has %d lines; go on from %d)\n", len(lines), n)
			break
		}
		fmt.Fprintf(&out, "%d %.1000s\n", n, lines[n-1])
	}
	return out.String()
}

func (e *examiner) search(ctx context.Context, text string) (string, error) {
	const most = 50
	if len(strings.TrimSpace(text)) < 2 || strings.ContainsAny(text, "\n\x00") {
		return "", errors.New("search for one line's text, of two characters or more")
	}
	var lines []string
	count := 0
	err := e.repo.Search(ctx, e.facts.head, []string{text}, func(match gitops.Match) {
		if count++; count <= most {
			lines = append(lines, fmt.Sprintf("%s:%d: %.160s", match.Path, match.Line, strings.TrimSpace(match.Text)))
		}
	})
	return strings.Join(append([]string{prose.Counted(count, "line")}, lines...), "\n"), err
}

func (e *examiner) open(ctx context.Context, call judge.Call) (_ string, err error) {
	const mostPages = 8
	page, known := e.opened[call.URL]
	switch {
	case e.Role != judge.Comparer || e.judge.Open == nil:
		return "", errors.New("no page may be opened")
	case !known && e.pages >= mostPages:
		return "", fmt.Errorf("no more than %d pages may be opened", mostPages)
	case !known || page.Content == "":
		if e.pages++; call.URL == "" {
			return "", errors.New("name the page's url")
		}
		if page.Content, err = e.judge.Open(ctx, call.URL); err != nil {
			return "", err
		}
		page.Name, page.Digest = call.URL, digest(page.Content)
		e.opened[call.URL] = page
	}
	return numberLines(page.Content, call.From), nil
}

// probe runs a command at the head, for the judge to see. It proves no criterion.
func (e *examiner) probe(ctx context.Context, call judge.Call) (step judge.Step, err error) {
	b, j, err := e.benchFor(ctx, call.Command, call.Files)
	if err != nil {
		return step, err
	}
	j.purpose = "the judge's look"
	runs := b.try(ctx, b.trees.head, j)
	if e.bench.absorb(b); ctx.Err() != nil {
		return step, ctx.Err()
	}
	last := runs.last()
	// One that didn't get as far as checking anything shows nothing, either way.
	return judge.Step{Result: last.String() + "\n" + last.Output, Failed: runs.failed(), Refused: !last.built() || last.ranNoTest() || runs.flaky()}, nil
}

// benchFor returns a bench of its own for a probe of the judge's, whose head has the files that it wrote.
// The judge may choose no more than a branch may: one of the policy's test commands, and new test files.
func (e *examiner) benchFor(ctx context.Context, line string, written []judge.File) (*bench, job, error) {
	f := *e.facts
	command, err := f.readCommand(line)
	if err != nil || e.bench == nil {
		return nil, job{}, cmp.Or(err, errors.New("nothing can be run now"))
	}
	files := gitops.Tree{}
	for _, file := range written {
		name := cleanPath(file.Path)
		if !f.mayWrite(name) {
			return nil, job{}, fmt.Errorf("%q isn't a new test file, by the policy's tests.files", file.Path)
		}
		id, err := e.repo.WriteBlob(ctx, file.Content)
		if err != nil {
			return nil, job{}, err
		}
		files[name] = gitops.Entry{Mode: "100644", ID: id}
	}
	if f.head, err = e.repo.Overlay(ctx, f.head, files); err == nil && len(files) > 0 {
		f.diff, err = readDiff(ctx, e.repo, f.anchor, f.head, f.policy)
	}
	if err != nil {
		return nil, job{}, err
	}
	// Its worktrees are its own, so that nothing which it leaves in one can sway another's run.
	b := newBench(e.bench.session, e.repo, &f)
	f.request.Memo, b.abort = nil, func(err error) { e.err = cmp.Or(e.err, err) }
	b.layOutTrees(ctx)
	return b, *f.probeJob(command, line), e.err
}

// mayWrite reports whether a file could be added without changing anything that is there.
func (f *facts) mayWrite(name string) bool {
	if !fs.ValidPath(name) || strings.ContainsAny(name, "\x00\n\\") || !f.policy.TestFiles.Match(name) || policy.IsRunnerFile(name) || policy.IsManifest(name) {
		return false
	}
	for existing := range f.diff.tree {
		if existing == name || strings.HasPrefix(existing, name+"/") || strings.HasPrefix(name, existing+"/") {
			return false
		}
	}
	return !slices.ContainsFunc(strings.Split(name, "/"), func(part string) bool { return strings.EqualFold(part, ".git") })
}

// absorb adds another bench's runs to this one's.
func (b *bench) absorb(other *bench) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.runs = append(b.runs, other.runs...)
}
