package change

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lists"
	"wavegate/review/internal/match"
)

// Suite is the head's tests, as their files declare them. The zero Suite has none.
type Suite struct {
	// Old holds the tests that the branch didn't touch, in the order in which Index numbers them. So
	// the branch's own tests have no say in which words are rare.
	Old   []Passage
	Index match.Index

	byName map[string][]int
	// imported holds the changed test files that another test file seems to use.
	imported map[string]bool
}

// The most that is read of a repository's tests. Those nearest to the change come first.
const (
	mostSuiteFiles = 2000
	mostSuiteBytes = 8 << 20
)

// ReadSuite reads the head's tests.
func (d *Diff) ReadSuite(ctx context.Context, repo *gitops.Repo) (*Suite, error) {
	const filesAtOnce = 100
	contents, size := map[string]string{}, 0
	for names := range slices.Chunk(d.suiteFiles(), filesAtOnce) {
		blobs, err := repo.Blobs(ctx, lists.Map(names, func(name string) gitops.OID { return d.Tree[name].ID }), LargestSource)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			contents[name] = blobs[d.Tree[name].ID]
			if size += len(contents[name]); size > mostSuiteBytes {
				return d.NewSuite(contents), nil
			}
		}
	}
	return d.NewSuite(contents), nil
}

// suiteFiles returns the head's files that may declare tests.
func (d *Diff) suiteFiles() (names []string) {
	near := map[string]int{}
	for _, f := range d.Files {
		for dir := path.Dir(f.Path); dir != "."; dir = path.Dir(dir) {
			near[dir] = 1
		}
	}
	for name, entry := range d.Tree {
		if entry.IsFile() && lang.IsCode(name) && !lang.IsVendored(name) && (lang.HasTestPart(name) || d.IsTestFile(name)) {
			names = append(names, name)
		}
	}
	nearness := func(name string) int { return near[path.Dir(name)] + near[path.Dir(path.Dir(name))] }
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(nearness(b), nearness(a)), cmp.Compare(a, b)) })
	return names[:min(len(names), mostSuiteFiles)]
}

// NewSuite finds the tests in the contents of the head's files, which are given by their paths.
func (d *Diff) NewSuite(contents map[string]string) *Suite {
	s, changed := &Suite{byName: map[string][]int{}, imported: d.importedTests(contents)}, map[string]*File{}
	for _, f := range d.Files {
		changed[f.Path] = f
	}
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		touched := map[int]bool{}
		if f := changed[name]; f != nil {
			for _, test := range f.TouchedTests {
				touched[test.Line] = true
			}
		}
		file := newOutline(name, contents[name])
		for _, test := range file.tests {
			if !touched[test.Line] {
				s.Old = append(s.Old, file.passage(test))
			}
		}
		if len(file.tests) == 0 && d.IsTestFile(name) && changed[name] == nil {
			s.Old = append(s.Old, file.whole())
		}
	}
	for i, test := range s.Old {
		for _, name := range test.Names() {
			s.byName[name] = append(s.byName[name], i)
		}
		s.Index.Add(test.Text()...)
	}
	return s
}
