package change

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/probe"
	"wavegate/review/internal/match"
)

// Find returns the test that a runner named. Dir is where the runner ran. If no declaration is found,
// the entry says what the runner's name for it does, and what the branch added to its file.
func (c *Catalog) Find(reported probe.Failure, dir string) Entry {
	file := c.fileOf(reported, dir)
	found, isDeclared := c.declared(reported, file)
	if !isDeclared {
		found = c.undeclared(reported.Name, file)
	}
	found.Says.Title = match.NewText(slices.Concat([]string{reported.Name, found.Name}, found.Context)...)
	return found
}

// undeclared covers a test whose name is made as it runs, or whose declaration can't be read.
func (c *Catalog) undeclared(reported, file string) Entry {
	if at := slices.IndexFunc(c.byName[""], func(e *Entry) bool { return e.Path == file }); at >= 0 {
		return *c.byName[""][at]
	}
	if own := lists.Filter(c.inProgram(reported), func(e *Entry) bool { return e.Path == file }); len(own) > 0 {
		found := *own[0]
		found.Says = Together(lists.Map(own, func(e *Entry) Entry { return *e }))
		return found
	}
	found := c.entry(Passage{Path: file}, false)
	found.IsTouched = c.diff.Wrote(reported) || (c.files[file] != nil && len(c.files[file].loose) > 0)
	return found
}

// TouchedNamed returns the branch's own tests that a runner's name could stand for.
func (c *Catalog) TouchedNamed(reported string) (entries []*Entry) {
	for _, name := range namesWithin(reported) {
		entries = append(entries, c.byName[name]...)
	}
	if len(entries) == 0 {
		return c.inProgram(reported)
	}
	return entries
}

// inProgram returns the branch's own tests in the file of a program that a runner named as one test.
func (c *Catalog) inProgram(reported string) (entries []*Entry) {
	for _, i := range c.inPrograms {
		if lang.IsProgram(reported, c.Touched[i].Path) {
			entries = append(entries, &c.Touched[i])
		}
	}
	return entries
}

// CountAtAnchor returns how many of the anchor's tests have just that name.
func (c *Catalog) CountAtAnchor(name string) int { return c.atAnchor[name] }

// DeclaresIn reports whether a file has a test that the branch didn't touch, and that a runner's name could stand for.
func (c *Catalog) DeclaresIn(file, reported string) bool {
	return slices.ContainsFunc(c.untouchedNamed(reported), func(p Passage) bool { return p.Path == file })
}

// ScriptsMention reports whether a text stands in an unchanged test file whose tests can't be told apart.
func (c *Catalog) ScriptsMention(text string) bool {
	return slices.ContainsFunc(c.suite.byName[""], func(i int) bool { return words.Mentions(text, c.suite.Old[i].Lines...) })
}

// Spells reports whether a part of a runner's name for a test is written in that test. If its
// declaration isn't found, any test's name counts, and a script that has the whole name.
func (c *Catalog) Spells(reported, part string) bool {
	declared := append(c.untouchedNamed(reported), lists.Map(c.TouchedNamed(reported), func(e *Entry) Passage { return e.Passage })...)
	if len(declared) > 0 {
		return slices.ContainsFunc(declared, func(p Passage) bool { return words.Mentions(part, slices.Concat(p.Context, p.Lines)...) })
	}
	return c.ScriptsMention(Innermost(reported)) || slices.ContainsFunc(c.suite.Old, func(p Passage) bool { return words.Mentions(part, p.Name) })
}

func (c *Catalog) untouchedNamed(reported string) (passages []Passage) {
	for _, name := range namesWithin(reported) {
		passages = append(passages, c.untouched(name, "")...)
	}
	return passages
}

// fileOf returns the test file that a failure points to, or else the only changed one, or "".
func (c *Catalog) fileOf(reported probe.Failure, dir string) string {
	for _, name := range []string{path.Join(dir, reported.Suite), c.diff.Locate(reported, dir)} {
		if c.diff.Tree[name].Exists() && c.diff.HoldsTests(name) {
			return name
		}
	}
	program, _, _ := strings.Cut(reported.Name, " > ")
	if own := c.inProgram(program); len(own) > 0 {
		return own[0].Path
	}
	// A runner that names no file may name a script by its file's stem.
	for _, script := range c.byName[""] {
		if words.Mentions(stemOf(script.Path), reported.Name) {
			return script.Path
		}
	}
	for name := range c.files {
		if len(c.files) == 1 && reported.Path == "" {
			return name
		}
	}
	return ""
}

var nesting = lazy.Regexp(`::| > | › `)

// Innermost returns a reported test's name without those of its groups.
func Innermost(reported string) string {
	names := nesting.Split(reported, -1)
	return names[len(names)-1]
}

// namesWithin returns what the declaration of a reported test could be called, the innermost first.
func namesWithin(reported string) (names []string) {
	for _, name := range slices.Backward(nesting.Split(reported, -1)) {
		names = append(names, name, name[:strings.IndexAny(name+"/", "/[")])
	}
	return lists.Filter(lists.Unique(append([]string{reported}, names...)), func(name string) bool { return name != "" })
}

// declared looks for the test by its name, and then by the line at which it failed.
func (c *Catalog) declared(reported probe.Failure, file string) (Entry, bool) {
	names := namesWithin(reported.Name)
	// A program is its own file's, even if another file has a test of its name.
	for _, anyFile := range []bool{false, !lang.IsProgram(reported.Name, file)} {
		for _, name := range names {
			for _, e := range c.byName[name] {
				if anyFile || e.Path == file {
					return *e, true
				}
			}
			for _, p := range c.untouched(name, file) {
				if anyFile || p.Path == file {
					return c.entry(p, false), true
				}
			}
		}
	}
	if changed := c.files[file]; changed != nil && strings.HasSuffix(file, reported.Path) {
		for _, test := range slices.Backward(changed.tests) {
			if test.First <= reported.Line && reported.Line < test.First+len(test.Lines) {
				at := slices.IndexFunc(c.byName[test.Name], func(e *Entry) bool { return e.Path == file && e.Line == test.Line })
				if at >= 0 {
					return *c.byName[test.Name][at], true
				}
				return c.entry(changed.passage(test), false), true
			}
		}
	}
	return Entry{}, false
}

// untouched returns the tests of a name that the branch left as they were. Without the suite, only
// those of one changed file are known.
func (c *Catalog) untouched(name, file string) []Passage {
	passages := lists.Map(c.suite.byName[name], func(i int) Passage { return c.suite.Old[i] })
	if changed := c.files[file]; changed != nil && len(passages) == 0 {
		return lists.Map(lists.Filter(changed.tests, func(test lang.Test) bool { return test.Name == name }), changed.passage)
	}
	return passages
}
