package lang

import (
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"wavegate/internal/lists"
)

// goWorkspace reads the go.work in root. A module that it doesn't use is no member.
func goWorkspace(c *checkout, root string) *workspace {
	w := newWorkspace(c, root)
	for _, dir := range goWorkDirs(c, root) {
		if c.has(dir, "go.mod") {
			w.members = append(w.members, &member{dir: dir, name: modfile.ModulePath([]byte(c.read(dir, "go.mod")))})
		}
	}
	for _, m := range w.members {
		if module, err := modfile.ParseLax("go.mod", []byte(c.read(m.dir, "go.mod")), nil); err == nil {
			for _, required := range module.Require {
				m.use(w.named(required.Mod.Path))
			}
		}
	}
	// A module that go.work doesn't use is no part of the one around it.
	others := lists.Filter(w.dirsMatching("go.mod", []string{"**", "!**/testdata/**"}), func(dir string) bool { return !w.hasMemberWithin(dir) })
	w.files = lists.Filter(w.files, func(file string) bool { return !withinAny(file, others) })
	w.readSources(goImports)
	w.share(func(name string) bool {
		return slices.Contains([]string{"go.work", "go.work.sum", "go.mod", "go.sum"}, name)
	})
	w.shareFolder("vendor")
	return w
}

// hasMemberWithin reports whether a folder is a package's, or holds one.
func (w *workspace) hasMemberWithin(dir string) bool {
	return slices.ContainsFunc(w.members, func(m *member) bool { return m.dir == dir || within(m.dir, dir) })
}

// goWorkDirs lists the folders that a go.work uses.
func goWorkDirs(c *checkout, root string) []string {
	work, err := modfile.ParseWork("go.work", []byte(c.read(root, "go.work")), nil)
	if err != nil { // a newer Go may know more directives
		relative := lists.Filter(strings.Fields(c.read(root, "go.work")), func(word string) bool { return word[0] == '.' })
		return lists.Unique(lists.Map(relative, func(word string) string { return path.Join(root, word) }))
	}
	return lists.Unique(lists.Map(work.Use, func(use *modfile.Use) string { return path.Join(root, use.Path) }))
}

func goImports(s Source) (paths []string) {
	if !goFile.MatchString(s.Path) || strings.Contains("/"+s.Path, "/testdata/") {
		return nil
	}
	if file, _ := parser.ParseFile(token.NewFileSet(), s.Path, s.Text, parser.ImportsOnly); file != nil {
		for _, imported := range file.Imports {
			paths = append(paths, strings.Trim(imported.Path.Value, "\"`"))
		}
	}
	return paths
}

// addGoWorkspace checks each module of a workspace by itself, and returns their folders. It leaves out
// those that another workspace has taken.
func addGoWorkspace(c *checkout, root string, taken []string) (dirs []string) {
	w := goWorkspace(c, root)
	dirs = lists.Map(w.members, func(m *member) string { return m.dir })
	if len(dirs) < 2 {
		for _, dir := range lists.Without(dirs, taken) {
			addGoModule(c, dir, "go")
		}
		return dirs
	}
	setup := ""
	for _, m := range w.members {
		if strings.Contains(c.read(m.dir, "go.mod"), "require") && !c.has(root, "vendor/modules.txt") {
			setup = "go mod download" // which fetches for all modules
		}
		hasCode := slices.ContainsFunc(w.files, func(file string) bool { return goFile.MatchString(file) && w.owner(file) == m })
		if hasCode && !slices.Contains(taken, m.dir) {
			c.add("Go", m.dir, "", goChecks("go", w.pathsOf(m))...)
		}
	}
	w.addWhole("Go", setup, Step{Run: `go list -m -f '"{{.Dir}}/..."' | xargs go test -count=1 -json`, Results: "go-json"})
	c.allow("go test")
	return dirs
}
