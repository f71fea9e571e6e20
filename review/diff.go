package review

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/probe"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/source"
)

// diff is the change from the anchor to the head, with what each file is for.
type diff struct {
	policy *policy.Policy
	files  []*file
	tree   gitops.Tree // the head's
}

// file is one changed file. Before and after are empty for a binary or very large one.
type file struct {
	gitops.Change
	before, after string

	isTest   bool // by the policy's tests.files
	isRunner bool // decides what a verify command runs
	isSource bool // code that the tests are about
	targets  []source.Target
	// The tests that it declares at the anchor and at the head.
	oldTests, newTests []source.Test
}

const largestSource = 2 << 20

func readDiff(ctx context.Context, repo *gitops.Repo, anchor, head gitops.OID, p *policy.Policy) (*diff, error) {
	// The tree comes first: its listing can be stopped at its limit, where git holds a whole diff at once.
	tree, err := repo.Tree(ctx, head)
	if err != nil {
		return nil, err
	}
	changes, err := repo.Diff(ctx, anchor, head)
	if err != nil {
		return nil, err
	}
	d := &diff{policy: p, tree: tree}
	var wanted, callers []gitops.OID
	for _, change := range changes {
		for _, entry := range []gitops.Entry{change.Old, change.New} {
			if entry.IsFile() && !policy.IsVendored(change.Path) && !policy.IsLockfile(change.Path) {
				wanted = append(wanted, entry.ID)
			}
		}
	}
	for name, entry := range d.tree {
		if entry.IsFile() && !policy.IsVendored(name) && (policy.IsRunnerFile(name) || path.Base(name) == "package.json") {
			callers = append(callers, entry.ID)
		}
	}
	contents, err := repo.Blobs(ctx, slices.Concat(wanted, callers), largestSource)
	if err != nil {
		return nil, err
	}
	var calls []string
	for _, id := range callers {
		calls = append(calls, contents[id])
	}
	for _, step := range p.Verify {
		calls = append(calls, step.Run)
	}
	for _, change := range changes {
		f := &file{Change: change, before: contents[change.Old.ID], after: contents[change.New.ID]}
		f.classify(p, calls)
		d.files = append(d.files, f)
	}
	return d, nil
}

var (
	checkScript = lazy.Regexp(`(?i)(^|[^a-z])(tests?|runtests?|checks?|ci|lint|verify)([^a-z]|$)`)
	looseScript = lazy.Regexp(`^((scripts?|tools|ci)/[^/]+|(run[-_]?)?(tests?|lint))\.([cm]?[jt]s|py|rb|pl)$`)
	generated   = lazy.Regexp(`(?m)^\W+(Code generated .* DO NOT EDIT|@generated)`)
)

// classify works out what the file is for. Calls are the texts through which verify could start it.
func (f *file) classify(p *policy.Policy, calls []string) {
	if policy.IsVendored(f.Path) && !p.TestFiles.Match(f.Path) {
		return
	}
	f.isTest = p.TestFiles.Match(f.Path)
	isScript := checkScript.MatchString(f.OldPath) && (path.Ext(f.OldPath) == ".sh" || strings.HasPrefix(f.before, "#!") || (!f.isTest && looseScript.MatchString(f.OldPath)))
	f.isRunner = policy.IsRunnerFile(f.Path) || (isScript && source.Mentions(path.Base(f.OldPath), calls...)) ||
		(policy.IsManifest(f.Path) && f.restoredPart() != "")
	f.isSource = (policy.IsCode(f.Path) || strings.HasPrefix(f.after, "#!")) && !f.isTest && !f.isRunner && !policy.IsManifest(f.Path)
	if f.isSource && f.New.IsFile() && !generated.MatchString(f.after) {
		f.targets = source.Targets(f.Path, f.after, f.Hunks)
	}
	if f.isTest || f.hasInlineTests() {
		f.oldTests, f.newTests = source.Tests(f.OldPath, f.before), source.Tests(f.Path, f.after)
	}
}

func (f *file) hasInlineTests() bool { return f.isSource && source.HasTestPart(f.Path) }

// restoredPart returns the file with the anchor's tests or test settings in it, if it mixes those
// with other things and the branch changed them.
func (f *file) restoredPart() string {
	if (f.before == "" && !policy.IsManifest(f.Path)) || f.after == "" || !source.HasTestPart(f.Path) {
		return ""
	}
	if restored := source.Splice(f.Path, f.after, f.before); restored != f.after {
		return restored
	}
	return ""
}

func (f *file) added() (lines []string) {
	for _, hunk := range f.Hunks {
		lines = append(lines, hunk.Added...)
	}
	return lines
}

func (f *file) removed() (lines []string) {
	for _, hunk := range f.Hunks {
		lines = append(lines, hunk.Removed...)
	}
	return lines
}

// touchedTests returns the file's tests that are new or differ from the anchor's.
func (f *file) touchedTests() []source.Test {
	return slices.DeleteFunc(slices.Clone(f.newTests), func(test source.Test) bool {
		return slices.ContainsFunc(f.oldTests, func(old source.Test) bool { return slices.Equal(old.Lines, test.Lines) })
	})
}

func (d *diff) changes() (changes []gitops.Change) {
	for _, f := range d.files {
		changes = append(changes, f.Change)
	}
	return changes
}

// paths lists every path that changed, both sides of a rename among them.
func (d *diff) paths() []string {
	paths := []string{}
	for _, f := range d.files {
		paths = append(paths, f.Paths()...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func (d *diff) has(test func(*file) bool) bool { return slices.ContainsFunc(d.files, test) }

func (d *diff) changesRunner() bool { return d.has(func(f *file) bool { return f.isRunner }) }

// changesOnlyTests reports whether the branch changes tests, and nothing that they could be about.
func (d *diff) changesOnlyTests() bool {
	onlyTests := func(f *file) bool {
		return f.isTest || (f.hasInlineTests() && f.before != "" && source.Splice(f.Path, f.after, f.before) == f.before)
	}
	return d.has(onlyTests) && !d.has(func(f *file) bool { return !onlyTests(f) && !policy.IsDocs(f.Path) && !policy.IsLockfile(f.Path) })
}

func (d *diff) changesOnlyDocsOrConfig() bool {
	return !d.has(func(f *file) bool { return f.isTest || !policy.IsDocsOrConfig(f.Path) })
}

// wrote reports whether the branch may have added or changed the test that a runner named. It says
// no only when the declarations of all the tests that the branch did touch are in plain sight.
func (d *diff) wrote(reported string) bool {
	is := func(test source.Test) bool { return test.Is(reported) }
	return d.has(func(f *file) bool {
		touched := f.touchedTests()
		if slices.ContainsFunc(touched, is) {
			return true
		}
		// Data, a helper or a table of cases changed, or the tests are declared in a way that we can't read.
		return f.isTest && f.New.Exists() && len(touched) == 0 && (len(f.newTests) == 0 || slices.ContainsFunc(f.newTests, is))
	})
}

// namesSomethingNew reports whether a test of the branch's mentions a symbol or a file that the branch
// added. Its absence alone can fail the test on the control.
func (d *diff) namesSomethingNew(reported string) bool {
	var fresh []string
	for _, f := range d.files {
		if f.isSource {
			fresh = append(fresh, source.Without(source.Declared(f.after), source.Declared(f.before))...)
		}
		if !f.isTest && !f.Old.Exists() {
			fresh = append(fresh, path.Base(f.Path))
		}
	}
	return d.has(func(f *file) bool {
		return slices.ContainsFunc(f.touchedTests(), func(test source.Test) bool {
			body := test.Body()
			if len(body) == 0 {
				body = test.Lines
			}
			return test.Is(reported) && slices.ContainsFunc(fresh, func(name string) bool { return name != test.Name && source.Mentions(name, body...) })
		})
	})
}

// targets lists the source hunks that can be mutated.
func (d *diff) targets() (targets []source.Target) {
	for _, f := range d.files {
		targets = append(targets, f.targets...)
	}
	return slices.DeleteFunc(targets, func(target source.Target) bool { return len(target.Mutants) == 0 })
}

// vanished returns the declared names, compound names and strings that the branch took out of its source.
func (d *diff) vanished() []string {
	var remaining []string
	gone := map[string]bool{}
	for _, f := range d.files {
		if !f.isSource {
			continue
		}
		remaining = append(remaining, source.Code(f.Path, []string{f.after}), strings.Join(source.Strings(f.Path, []string{f.after}), "\n"))
		code := source.Code(f.OldPath, f.removed())
		compound := slices.DeleteFunc(source.Words(code), func(word string) bool { return len(source.NameParts(word)) < 2 })
		for _, name := range slices.Concat(source.Declared(code), compound, source.Strings(f.OldPath, f.removed())) {
			gone[name] = len(name) >= 3 && !slices.ContainsFunc(f.oldTests, func(test source.Test) bool { return test.Name == name })
		}
	}
	words := map[string]bool{}
	for _, word := range source.Words(remaining...) {
		words[word] = true
	}
	maps.DeleteFunc(gone, func(name string, counts bool) bool {
		return !counts || words[name] || source.Mentions(name, remaining...)
	})
	return slices.Sorted(maps.Keys(gone))
}

// locate turns the path that a tool printed, from dir or from a package's folder, into the repository's.
func (d *diff) locate(failure probe.Failure, dir string) string {
	if failure.Path == "" {
		return ""
	}
	var best string
	for name := range d.tree {
		folder := path.Dir(name)
		inSuite := strings.HasSuffix(failure.Suite, "/"+strings.TrimPrefix(folder, dir+"/"))
		if inSuite && strings.HasSuffix(name, "/"+failure.Path) && len(name) > len(best) {
			best = name
		}
	}
	for _, name := range []string{best, path.Join(dir, failure.Path), failure.Path} {
		if d.tree[name].Exists() {
			return name
		}
	}
	return failure.Path
}
