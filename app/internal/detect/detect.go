// Package detect recognises the projects in a checkout, and drafts a policy that checks them.
package detect

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"wavegate/internal/lazy"
)

// Found is the projects of a checkout, and the commands that check them.
type Found struct {
	Names []string

	env           map[string]string
	setup, verify []step
	testCommands  []string

	files     fs.FS
	paths     []string
	installed func(program string) bool
}

type step struct {
	name, run, dir, results string
	first                   bool
}

// notProjects are folders whose manifests belong to dependencies, build output or test data.
var notProjects = strings.Fields("node_modules vendor third_party testdata fixtures __fixtures__ target dist build venv site-packages examples example docs benchmark benchmarks")

// Projects looks through a checkout. Installed says whether this machine has a program.
func Projects(files fs.FS, installed func(program string) bool) (*Found, error) {
	f := &Found{Names: []string{}, env: map[string]string{}, files: files, installed: installed}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case name == ".":
			return err
		case err != nil: // a folder that we may not read holds nothing of the project's
			return fs.SkipDir
		case !entry.IsDir():
			f.paths = append(f.paths, name)
		case strings.ContainsAny(entry.Name()[:1], "._") || slices.Contains(notProjects, entry.Name()) || f.has(name, ".git"):
			return fs.SkipDir
		}
		return nil
	})
	f.findGo()
	f.findNode()
	f.findPython()
	f.findRust()
	f.findMake()
	return f, err
}

// dirsWith lists the folders that hold one of the files, outer ones first.
func (f *Found) dirsWith(names ...string) (dirs []string) {
	for _, name := range f.paths {
		if slices.Contains(names, path.Base(name)) && !slices.Contains(dirs, path.Dir(name)) {
			dirs = append(dirs, path.Dir(name))
		}
	}
	depth := func(dir string) int { return strings.Count(path.Join("/", dir, "x"), "/") }
	slices.SortStableFunc(dirs, func(a, b string) int { return depth(a) - depth(b) })
	return dirs
}

func (f *Found) has(dir, name string) bool {
	_, err := fs.Stat(f.files, path.Join(dir, name))
	return err == nil
}

func (f *Found) read(dir, name string) string {
	content, _ := fs.ReadFile(f.files, path.Join(dir, name))
	return strings.TrimPrefix(string(content), "\ufeff")
}

// under lists the files below dir whose path matches.
func (f *Found) under(dir string, pattern *lazy.Pattern) []string {
	return slices.DeleteFunc(slices.Clone(f.paths), func(name string) bool { return !within(name, dir) || !pattern.MatchString(name) })
}

func within(name, dir string) bool { return dir == "." || strings.HasPrefix(name, dir+"/") }

func withinAny(name string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(name, dir) })
}

// add notes a project, with its setup command, if it has one, and its checks.
func (f *Found) add(kind, dir, setup string, checks ...step) {
	if len(checks) == 0 {
		return
	}
	suffix := ""
	if dir != "." {
		suffix = " in " + dir
	}
	f.Names = append(f.Names, kind+suffix)
	if setup != "" {
		f.setup = append(f.setup, step{run: setup, dir: dir})
	}
	for _, check := range checks {
		check.name, check.dir = strings.ToLower(kind)+" "+check.name+suffix, dir
		f.verify = append(f.verify, check)
	}
}

func (f *Found) allow(commands ...string) {
	for _, command := range commands {
		if !slices.Contains(f.testCommands, command) {
			f.testCommands = append(f.testCommands, command)
		}
	}
}

// YAML is the policy.
func (f *Found) YAML() string {
	var out strings.Builder
	out.WriteString("# How wavegate reviews this repository. It is read from the default branch.\nversion: 1\n")
	if len(f.env) > 0 {
		out.WriteString("\nenv:\n")
		for _, name := range slices.Sorted(maps.Keys(f.env)) {
			fmt.Fprintf(&out, "  %s: %s\n", name, scalar(f.env[name]))
		}
	}
	writeSteps(&out, "# Runs first in each worktree. Only these commands have the network.\nsetup:", f.setup)
	writeSteps(&out, "# Must pass at the head.\nverify:", f.verify)
	if len(f.verify) == 0 {
		out.WriteString("\n# No project was recognised. Until commands are listed here, reviews run no tests.\n# verify:\n#   - name: tests\n#     run: ./run-tests\n")
		return out.String()
	}
	if len(f.testCommands) > 0 {
		out.WriteString("\ntests:\n  # A commit's \"Proves: N COMMAND\" line must start with one of these.\n  commands:\n")
		for _, command := range f.testCommands {
			fmt.Fprintf(&out, "    - %s\n", scalar(command))
		}
	}
	return out.String()
}

func writeSteps(out *strings.Builder, heading string, steps []step) {
	if len(steps) > 0 {
		out.WriteString("\n" + heading + "\n")
	}
	for _, s := range steps {
		lead := "  - "
		for _, field := range [][2]string{{"name", s.name}, {"run", s.run}, {"dir", s.dir}, {"results", s.results}} {
			if field[1] != "" && field[1] != "." {
				fmt.Fprintf(out, "%s%s: %s\n", lead, field[0], scalar(field[1]))
				lead = "    "
			}
		}
		if s.first {
			out.WriteString("    first: true\n")
		}
	}
}

var plainScalar = lazy.Regexp(`^[A-Za-z][\w ./=&-]*[\w./]$`)

func scalar(text string) string {
	if plainScalar.MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
