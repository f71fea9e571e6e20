package change

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/match"
)

// Catalog finds the declaration of a test that a runner named, and what that test says. It is safe for
// concurrent use, since it never changes.
type Catalog struct {
	diff  *Diff
	suite *Suite
	// Touched holds the tests that the branch added or changed. A changed script that declares none is one test.
	Touched []Entry
	byName  map[string][]*Entry
	// inPrograms holds the indexes of those of Touched whose file may be built into a program of its own.
	inPrograms []int
	// atAnchor counts the anchor's tests by their names.
	atAnchor map[string]int
	files    map[string]*changedTests
	// data holds the changed lines of the test files that declare no test: snapshots, tables and helpers.
	data   map[string]match.Text
	change match.Text
}

// Entry is a test of the head.
type Entry struct {
	Passage
	Says match.Test
	// IsTouched means that the branch added or changed it.
	IsTouched bool
	// Added holds those of its lines that the branch wrote.
	Added []string
}

// changedTests is a changed file that holds tests.
type changedTests struct {
	outline
	added map[int]bool // by line, from 1
	// loose holds the added lines that stand in no test, such as the rows of a shared table.
	loose []string
	says  match.Text // of the loose lines
}

// NewCatalog prepares the lookups. The suite may be the zero Suite.
func NewCatalog(d *Diff, suite *Suite) *Catalog {
	c := &Catalog{
		diff: d, suite: suite, byName: map[string][]*Entry{}, files: map[string]*changedTests{}, data: map[string]match.Text{},
		change: match.NewText(d.changedSource()...), atAnchor: countAtAnchor(d, suite),
	}
	holders := lists.Filter(d.Files, func(f *File) bool { return f.New.Exists() && (f.IsTest || len(f.TouchedTests) > 0) })
	for _, f := range holders {
		if len(f.NewTests) == 0 {
			c.data[f.Path] = match.NewText(slices.Concat([]string{path.Base(f.Path)}, withoutImports(f.Added()), withoutImports(f.Removed()))...)
		}
		if lang.IsCode(f.Path) || strings.HasPrefix(f.After, "#!") || path.Ext(f.Path) == ".bats" {
			c.files[f.Path] = newChangedTests(f)
		}
	}
	for _, f := range holders {
		switch file := c.files[f.Path]; {
		case file == nil:
		case len(f.NewTests) == 0 && len(f.Added()) > 0 && !f.IsRunner:
			c.Touched = append(c.Touched, c.entry(file.whole(), true))
		default:
			for _, test := range f.TouchedTests {
				c.Touched = append(c.Touched, c.entry(file.passage(test), true))
			}
		}
	}
	for i := range c.Touched {
		if file := c.Touched[i].Path; lang.IsProgram(stemOf(file), file) {
			c.inPrograms = append(c.inPrograms, i)
		}
		for _, name := range c.Touched[i].Names() {
			c.byName[name] = append(c.byName[name], &c.Touched[i])
		}
	}
	return c
}

func countAtAnchor(d *Diff, suite *Suite) map[string]int {
	counts, changed := map[string]int{}, map[string]bool{}
	count := func(test lang.Test) {
		for _, name := range test.Names() {
			counts[name]++
		}
	}
	for _, f := range d.Files {
		changed[f.Path] = f.IsTest || f.HasInlineTests()
		for _, test := range f.OldTests {
			count(test)
		}
	}
	for _, test := range suite.Old {
		if !changed[test.Path] && test.Name != "" {
			count(test.Test)
		}
	}
	return counts
}

// changedSource returns the lines of source that the branch added or removed, and the names that they stand in.
func (d *Diff) changedSource() (lines []string) {
	for _, f := range d.Sources() {
		var tests []string
		for _, test := range f.TouchedTests {
			tests = append(tests, test.Lines...)
		}
		added := lists.Map(f.Added(), func(line string) string { return strings.TrimSuffix(line, "\n") })
		lines = slices.Concat(lines, lists.Without(added, tests), f.Removed())
		for _, target := range f.Targets {
			lines = append(lines, target.Names...)
		}
	}
	return lines
}

// importing matches a line that only brings in a name, or that hands a test to its runner.
var importing = lazy.Regexp(`^\s*(import|from \S+ import|use|package|#include|RUN_TEST|cmocka_unit_test\w*)\b|^require(_relative)? ['"]|= require\(|^\s*"[\w./-]+"\s*$`)

func withoutImports(lines []string) []string {
	return lists.Filter(lines, func(line string) bool { return strings.TrimSpace(line) != "" && !importing.MatchString(line) })
}

func newChangedTests(f *File) *changedTests {
	file := &changedTests{outline: newOutline(f.Path, f.After), added: map[int]bool{}}
	inTest := make([]bool, len(file.lines)+1)
	for _, test := range file.tests {
		for i := range test.Lines {
			inTest[test.First+i] = true
		}
		for i := range file.commentAbove(test) {
			inTest[test.First-1-i] = true
		}
	}
	for _, hunk := range f.Hunks {
		for i, line := range hunk.Added {
			file.added[hunk.Line+i] = true
			if hunk.Line+i < len(inTest) && !inTest[hunk.Line+i] && f.IsTest && len(file.tests) > 0 {
				file.loose = append(file.loose, line)
			}
		}
	}
	file.loose = withoutImports(file.loose)
	file.says = match.NewCode(file.withoutIdle(inTest)...)
	return file
}

// withoutIdle returns the loose lines that may speak for the file's tests. A check that never runs doesn't.
func (f *changedTests) withoutIdle(inTest []bool) []string {
	if len(f.loose) == 0 {
		return nil
	}
	return lists.Without(lists.Map(f.loose, func(line string) string { return strings.TrimSuffix(line, "\n") }), f.idleChecks(inTest))
}

// entry sorts what a test says by how much it tells. Of a test that the branch changed, that is the
// changed lines. One that it didn't touch can only show the change through its data, or as it is.
func (c *Catalog) entry(p Passage, isTouched bool) Entry {
	text, file := p.Text(), c.files[p.Path]
	says := match.Test{Title: match.NewText(append([]string{p.Name}, p.Context...)...), Support: []match.Text{match.NewText(text[0]), c.change}}
	own := p.Lines
	if file != nil && (isTouched || len(file.loose) > 0) {
		own = nil
		for i, line := range p.Lines {
			if file.added[max(p.First, 1)+i] {
				own = append(own, line)
			}
		}
		says.Inherited, says.Body = match.NewText(p.Lines...), []match.Text{file.says}
	}
	if p.Name == "" { // a script is named by its file
		says.Title = match.NewText(stemOf(p.Path))
	}
	says.Body = append(says.Body, match.NewCode(own...))
	for name, data := range c.data {
		if name != p.Path && (words.Mentions(stemOf(name), p.Lines...) || (!isTouched && c.files[name] == nil)) {
			says.Body = append(says.Body, data)
		}
	}
	if !isTouched {
		own = nil
	}
	return Entry{p, says, isTouched, own}
}

// stemOf returns a file's name without its folder and extensions.
func stemOf(file string) string {
	stem, _, _ := strings.Cut(path.Base(file), ".")
	return stem
}

// AddsOutsideTests reports whether the branch adds to a test file anything but tests and imports.
func (c *Catalog) AddsOutsideTests(file string) bool {
	return len(c.AddedOutsideTests(file)) > 0
}

// AddedOutsideTests returns those lines.
func (c *Catalog) AddedOutsideTests(file string) []string {
	if c.files[file] == nil {
		return nil
	}
	return c.files[file].loose
}

// Data returns what the branch adds to tests without touching any: rows of a shared table, and data.
func (c *Catalog) Data() (entries []Entry) {
	for _, f := range c.diff.Files {
		_, isData := c.data[f.Path]
		if (isData && c.files[f.Path] == nil) || (len(f.TouchedTests) == 0 && c.AddsOutsideTests(f.Path)) {
			says := match.Test{Title: match.NewText(stemOf(f.Path)), Body: []match.Text{match.NewCode(withoutImports(f.Added())...)}}
			entries = append(entries, Entry{Passage: Passage{Path: f.Path}, Says: says, IsTouched: true})
		}
	}
	return entries
}

// Likeliest returns the tests that could be about a topic: the branch's own, and the best of the others.
func (c *Catalog) Likeliest(topic match.Topic) []Entry {
	const most = 30
	old := lists.Map(c.suite.Index.Likeliest(topic, most), func(i int) Entry {
		p := c.suite.Old[i]
		says := match.Test{Title: match.NewText(append([]string{p.Name}, p.Context...)...), Body: []match.Text{match.NewText(p.Text()...)}}
		return Entry{Passage: p, Says: says}
	})
	return append(old, c.Touched...)
}

// Untouched returns the tests that are as they were at the anchor.
func (c *Catalog) Untouched() []Passage { return c.suite.Old }

// Topic picks out the words of a criterion, and weighs them by the repository's tests.
func (c *Catalog) Topic(criterion string) match.Topic { return c.suite.Index.Topic(criterion) }

// overTable matches the start of a loop over a table of cases.
var overTable = lazy.Regexp(`parametrize|\.each\b|\bsubTest\(|\.Run\(|\.forEach\(|^\s*for\b|@ParameterizedTest|\bTEST_P\(`)

// Cases estimates how many things the branch has the test check: one for each assertion that it wrote,
// and one more for a table.
func (e Entry) Cases() int {
	cases := max(len(lang.Assertions(e.Path, e.Added)), 1)
	if slices.ContainsFunc(e.Added, overTable.MatchString) {
		cases++
	}
	return cases
}

// Stem returns the name of the test's file, without its folder and extensions.
func (e Entry) Stem() string { return stemOf(e.Path) }

// Together returns what some tests say between them. There must be at least one.
func Together(tests []Entry) match.Test {
	all := tests[0].Says
	all.Body = slices.Clone(all.Body)
	for _, test := range tests[1:] {
		all.Body = append(append(all.Body, test.Says.Title), test.Says.Body...)
	}
	return all
}
