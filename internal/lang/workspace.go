package lang

import (
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// workspace is a set of packages that one tool builds together. It works out which files each package's
// checks depend on. In doubt a package uses another, since that costs only time.
type workspace struct {
	checkout *checkout
	root     string
	// files are all below the root. Unlike the checkout's paths, they take in a package called "docs".
	files   []string
	members []*member
	// shared holds the patterns of the files that concern every package.
	shared []string
}

// member is a package of a workspace.
type member struct {
	dir, name string
	uses      []*member
}

// newWorkspace lists the files below root, without what was installed or built there.
func newWorkspace(c *checkout, root string) *workspace {
	w := &workspace{checkout: c, root: root}
	_ = fs.WalkDir(c.files, root, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir
		case !entry.IsDir():
			w.files = append(w.files, name)
		case name == root:
		case entry.Name() == ".git" || entry.Name() == "node_modules" || c.has(name, ".git") || c.has(name, "CACHEDIR.TAG"):
			return fs.SkipDir
		}
		return nil
	})
	return w
}

// dirsMatching lists the folders that hold a manifest, and that the patterns name. A pattern starts at
// the workspace's root, and one with a leading "!" leaves folders out.
func (w *workspace) dirsMatching(manifest string, patterns []string) (dirs []string) {
	for _, file := range w.files {
		if path.Base(file) != manifest || path.Dir(file) == w.root {
			continue
		}
		named, excluded := false, false
		for _, pattern := range patterns {
			plain, excludes := strings.CutPrefix(pattern, "!")
			if doublestar.MatchUnvalidated(path.Clean(plain), strings.TrimPrefix(path.Dir(file), w.root+"/")) {
				named, excluded = true, excluded || excludes
			}
		}
		if named && !excluded {
			dirs = append(dirs, path.Dir(file))
		}
	}
	return dirs
}

// share notes the files in the root that concern every package: those for which wanted reports true.
func (w *workspace) share(wanted func(name string) bool) {
	for _, file := range w.files {
		if path.Dir(file) == w.root && wanted(path.Base(file)) {
			w.shared = append(w.shared, literalPattern(file))
		}
	}
}

// shareFolder notes a folder in the root that concerns every package, if it is there.
func (w *workspace) shareFolder(name string) {
	if w.checkout.has(w.root, name) {
		w.shared = append(w.shared, path.Join(literalPattern(w.root), name, "**"))
	}
}

// named returns the package with that name, or nil.
func (w *workspace) named(name string) *member {
	if at := slices.IndexFunc(w.members, func(m *member) bool { return m.name == name }); at >= 0 && name != "" {
		return w.members[at]
	}
	return nil
}

// owner returns the innermost package that holds a file or a folder, or nil.
func (w *workspace) owner(name string) (owner *member) {
	for _, m := range w.members {
		if (name == m.dir || within(name, m.dir)) && (owner == nil || within(m.dir, owner.dir)) {
			owner = m
		}
	}
	return owner
}

// use notes that m depends on another package, which may be nil.
func (m *member) use(other *member) {
	if other != nil && other != m && !slices.Contains(m.uses, other) {
		m.uses = append(m.uses, other)
	}
}

// needs returns a package and all that it depends on, however indirectly, each after those that it uses.
func (m *member) needs() (all []*member) {
	seen := map[*member]bool{}
	var visit func(*member)
	visit = func(m *member) {
		if !seen[m] {
			seen[m] = true
			for _, other := range m.uses {
				visit(other)
			}
			all = append(all, m)
		}
	}
	visit(m)
	return all
}

// climbingPath matches a path that starts by leaving its folder, as in "../core/index.js".
var climbingPath = lazy.Regexp(`["'\x60\s:=](\.\./[^"'\x60\s]*)`)

// readSources adds the dependencies that no manifest declares: a relative path into another package,
// and the names that imports finds in a file, if it isn't nil. Hoisting and go.work let both work.
func (w *workspace) readSources(imports func(Source) []string) {
	for _, file := range w.files {
		m := w.owner(file)
		isText := IsCode(file) || slices.Contains([]string{".json", ".toml", ".css", ".scss"}, path.Ext(file))
		if m == nil || !isText || IsLockfile(file) || IsVendored(strings.TrimPrefix(file, m.dir+"/")) {
			continue
		}
		source := Source{file, w.checkout.read(".", file)}
		if strings.Contains(source.Text, "../") {
			for _, match := range climbingPath.FindAllStringSubmatch(source.Text, -1) {
				if target := path.Join(path.Dir(file), match[1]); fs.ValidPath(target) {
					m.use(w.owner(target))
				}
			}
		}
		if imports != nil {
			for _, name := range imports(source) {
				m.use(w.imported(name))
			}
		}
	}
}

// imported returns the package whose name is the longest start of an import path, or nil.
func (w *workspace) imported(name string) *member {
	for ; name != "." && name != "/"; name = path.Dir(name) {
		if m := w.named(name); m != nil {
			return m
		}
	}
	return nil
}

// pathsOf returns the patterns of the files that the checks of some packages depend on.
func (w *workspace) pathsOf(members ...*member) (patterns []string) {
	for _, m := range members {
		for _, needed := range slices.Backward(m.needs()) {
			patterns = append(patterns, w.filesOf(needed.dir)...)
		}
	}
	return lists.Unique(append(patterns, w.shared...))
}

// filesOf returns the patterns of a folder's files, without those of the packages below it.
func (w *workspace) filesOf(dir string) []string {
	dirs := lists.Map(w.members, func(m *member) string { return m.dir })
	if len(nestedIn(dir, dirs)) == 0 {
		return []string{path.Join(literalPattern(dir), "**")}
	}
	var folders []string
	for _, file := range w.files {
		if folder, _, isBelow := strings.Cut(strings.TrimPrefix(file, dir+"/"), "/"); isBelow && within(file, dir) {
			folders = append(folders, path.Join(dir, folder))
		}
	}
	patterns := []string{path.Join(literalPattern(dir), "*")}
	for _, folder := range lists.Without(lists.Unique(folders), dirs) {
		patterns = append(patterns, w.filesOf(folder)...)
	}
	return patterns
}

var patternSyntax = lazy.Regexp(`[*?\[\]{}\\]|^!`)

// literalPattern returns a pattern that matches a path. A policy's patterns have no escapes, so each
// character that would mean something becomes a wildcard for one.
func literalPattern(name string) string { return patternSyntax.ReplaceAllString(name, "?") }

// addWhole adds the command that tests all packages. It runs for a file that belongs to none of those
// in the policy, such as the first file of a new one.
func (w *workspace) addWhole(kind, setup string, tests Step) {
	tests.Name, tests.Unmatched = "tests of the whole workspace", true
	w.checkout.add(kind, w.root, setup, tests)
}
