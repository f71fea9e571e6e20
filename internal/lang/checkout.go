package lang

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// Projects is what was found in a checkout, with the commands that check it.
type Projects struct {
	Names         []string
	Env           map[string]string
	Setup, Verify []Step
	TestCommands  []string
}

// Step is a command for a policy's setup or verify.
type Step struct {
	Name, Run, Dir, Results string
	First                   bool
	// Paths are the files whose change calls for it, and Unmatched adds those that no step's paths name.
	// With neither, it always runs.
	Paths     []string
	Unmatched bool
}

// checkout is a folder that is being searched for projects.
type checkout struct {
	found     Projects
	files     fs.FS
	paths     []string
	installed func(program string) bool
}

// notProjects are folders whose manifests belong to dependencies, build output or test data.
var notProjects = strings.Fields(`node_modules vendor third_party testdata fixtures __fixtures__ target dist build
	venv site-packages examples example docs benchmark benchmarks`)

// Detect looks through a checkout. Installed says whether this machine has a program.
func Detect(files fs.FS, installed func(program string) bool) (Projects, error) {
	c := &checkout{found: Projects{Names: []string{}, Env: map[string]string{}}, files: files, installed: installed}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return err
		case err != nil: // a folder that we may not read holds nothing of the project's
			return fs.SkipDir
		case !entry.IsDir():
			c.paths = append(c.paths, name)
		case strings.ContainsAny(entry.Name()[:1], "._") || slices.Contains(notProjects, entry.Name()) || c.has(name, ".git"):
			return fs.SkipDir
		}
		return nil
	})
	// Projects are listed by their language's name. The generic one comes last, and takes what is left.
	detecting := lists.Filter(languages, func(l *language) bool { return l.detect != nil && l != generic })
	slices.SortFunc(detecting, func(a, b *language) int { return cmp.Compare(a.name, b.name) })
	for _, l := range append(detecting, generic) {
		l.detect(c)
	}
	c.found.Names = append([]string{}, lists.Unique(c.found.Names)...)
	return c.found, err
}

// add notes a project, with its setup command, if it has one, and its checks.
func (c *checkout) add(kind, dir, setup string, checks ...Step) {
	if len(checks) == 0 {
		return
	}
	suffix := ""
	if dir != "." {
		suffix = " in " + dir
	}
	c.found.Names = append(c.found.Names, kind+suffix)
	if setup != "" {
		c.found.Setup = append(c.found.Setup, Step{Run: setup, Dir: dir})
	}
	for _, check := range checks {
		check.Name, check.Dir = strings.ToLower(kind)+" "+check.Name+suffix, dir
		c.found.Verify = append(c.found.Verify, check)
	}
}

// allow adds commands that a Proves: line may start with.
func (c *checkout) allow(commands ...string) {
	c.found.TestCommands = lists.Unique(append(c.found.TestCommands, commands...))
}

// extendPath puts a folder, with its colon, at the front of every command's PATH.
func (c *checkout) extendPath(folder string) {
	if !strings.Contains(c.found.Env["PATH"], folder) {
		c.found.Env["PATH"] = folder + cmp.Or(c.found.Env["PATH"], "$PATH")
	}
}

// dirsWith lists the folders that hold one of the files, outer ones first.
func (c *checkout) dirsWith(names ...string) []string {
	named := lists.Filter(c.paths, func(name string) bool { return slices.Contains(names, path.Base(name)) })
	dirs := lists.Unique(lists.Map(named, path.Dir))
	depth := func(dir string) int { return strings.Count(path.Join("/", dir, "x"), "/") }
	slices.SortStableFunc(dirs, func(a, b string) int { return depth(a) - depth(b) })
	return dirs
}

func (c *checkout) has(dir, name string) bool {
	_, err := fs.Stat(c.files, path.Join(dir, name))
	return err == nil
}

// read returns a file's text, or "" if it can't be read.
func (c *checkout) read(dir, name string) string {
	content, _ := fs.ReadFile(c.files, path.Join(dir, name))
	return strings.TrimPrefix(string(content), "\ufeff")
}

// under lists the matching files below dir, but not those below the excluded folders.
func (c *checkout) under(dir string, pattern *lazy.Pattern, excluded ...string) []string {
	return lists.Filter(c.paths, func(name string) bool {
		return within(name, dir) && pattern.MatchString(name) && !withinAny(name, excluded)
	})
}

// nestedIn returns those of the folders that lie below dir.
func nestedIn(dir string, dirs []string) []string {
	return lists.Filter(dirs, func(other string) bool { return other != dir && within(other, dir) })
}

func within(name, dir string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}
