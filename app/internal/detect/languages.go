package detect

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

var goFile = lazy.Regexp(`\.go$`)

// findGo checks each module by itself, since ./... stops at a nested one, in a workspace too.
func (f *Found) findGo() {
	modules := f.dirsWith("go.mod")
	for _, dir := range modules {
		nested := slices.DeleteFunc(slices.Clone(modules), func(other string) bool { return other == dir || !within(other, dir) })
		if !slices.ContainsFunc(f.under(dir, goFile), func(name string) bool { return !withinAny(name, nested) }) {
			continue
		}
		tool := "go"
		if work := f.read(".", "go.work"); work != "" && !slices.ContainsFunc(strings.Fields(work), func(word string) bool { return path.Clean(word) == dir }) {
			tool = "GOWORK=off go"
		}
		setup := tool + " mod download"
		if f.has(dir, "vendor/modules.txt") || !strings.Contains(f.read(dir, "go.mod"), "require") {
			setup = ""
		}
		f.add("Go", dir, setup, step{name: "vet", run: tool + " vet ./...", first: true}, step{name: "tests", run: tool + " test -count=1 -json ./...", results: "go-json"})
		f.allow("go test")
	}
}

type nodePackage struct {
	Scripts, Dependencies, DevDependencies map[string]string
	Workspaces                             json.RawMessage
}

var nodeTest = lazy.Regexp(`(\.test|(^|/)test/.*)\.[cm]?js$`)

func (f *Found) findNode() {
	var workspaces []string
	for _, dir := range f.dirsWith("package.json") {
		var p nodePackage
		if json.Unmarshal([]byte(f.read(dir, "package.json")), &p) != nil {
			continue
		}
		for _, runner := range []string{"vitest", "jest", "mocha", "tape", "tap", "ava"} {
			if p.DevDependencies[runner] != "" {
				f.allow("npx " + runner)
			}
		}
		if strings.Contains(p.Scripts["test"], "--test") {
			f.allow("node --test")
		}
		if withinAny(dir, workspaces) {
			continue
		}
		isWorkspace := p.Workspaces != nil || f.has(dir, "pnpm-workspace.yaml")
		if isWorkspace {
			workspaces = append(workspaces, dir)
		}
		manager, setup, testAll := f.nodeManager(dir)
		if len(p.Dependencies)+len(p.DevDependencies) == 0 && !isWorkspace {
			setup = ""
		}
		var checks []step
		for _, script := range []string{"build", "typecheck", "lint"} {
			if p.Scripts[script] != "" {
				checks = append(checks, step{name: script, run: manager + " run " + script})
			}
		}
		switch test := p.Scripts["test"]; {
		case test != "" && !strings.Contains(test, "no test specified"):
			checks = append(checks, step{name: "tests", run: manager + " test"})
			f.allow(manager + " test")
		case isWorkspace:
			checks = append(checks, step{name: "tests", run: testAll})
			f.allow(manager + " test")
		case len(f.under(dir, nodeTest)) > 0:
			checks = append(checks, step{name: "tests", run: "node --test"})
			f.allow("node --test")
		}
		f.add("Node", dir, setup, checks...)
	}
}

func (f *Found) nodeManager(dir string) (name, install, testAll string) {
	switch {
	case f.has(dir, "pnpm-lock.yaml") || f.has(dir, "pnpm-workspace.yaml"):
		return "pnpm", "pnpm install --frozen-lockfile", "pnpm --recursive --no-bail test"
	case f.has(dir, "yarn.lock") && f.has(dir, ".yarnrc.yml"):
		return "yarn", "yarn install --immutable", "yarn workspaces foreach --all run test"
	case f.has(dir, "yarn.lock"):
		return "yarn", "yarn install --frozen-lockfile", "yarn workspaces run test"
	case f.has(dir, "package-lock.json"):
		install = "npm ci --no-audit --no-fund"
	default:
		install = "npm install --no-package-lock --no-audit --no-fund"
	}
	return "npm", install, "npm test --workspaces --if-present"
}

var (
	pythonTest         = lazy.Regexp(`(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$`)
	pythonDependencies = lazy.Regexp(`(?m)^\s*(dependencies|install_requires)\s*=\s*(\[\s*["'#\w]|[a-zA-Z]|\n +\w)|poetry\.dependencies`)
	pytestStyle        = lazy.Regexp(`(?m)^(def test|import pytest|from pytest|class Test\w*:)`)
)

func (f *Found) findPython() {
	dirs := f.dirsWith("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini")
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return path.Base(dir) == "tests" || path.Base(dir) == "test" })
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	for i, dir := range dirs {
		inner := slices.DeleteFunc(slices.Clone(dirs[i+1:]), func(other string) bool { return !within(other, dir) })
		tests := slices.DeleteFunc(f.under(dir, pythonTest), func(name string) bool { return withinAny(name, inner) })
		if len(tests) == 0 {
			continue
		}
		usesPytest := slices.ContainsFunc(tests, func(name string) bool { return pytestStyle.MatchString(f.read(".", name)) }) ||
			strings.Contains(f.read(dir, "pyproject.toml"), "pytest") || f.has(dir, "pytest.ini")
		setup := f.pythonSetup(dir, usesPytest)
		// Relative paths serve each project of the repository, since commands run in its folder.
		if f.env["PYTHONPATH"] = ".:src"; setup != "" {
			f.env["PATH"] = ".venv/bin:$PATH"
		}
		run := "pytest"
		if usesPytest || setup != "" {
			f.allow("pytest", "python -m pytest", "python3 -m pytest")
			for _, other := range inner {
				run += " --ignore='" + strings.TrimPrefix(other, dir+"/") + "'"
			}
		} else {
			run = "python3 -m unittest discover -v"
			if folder := strings.Split(strings.TrimPrefix(tests[0], dir+"/"), "/")[0]; (folder == "tests" || folder == "test") && !f.has(dir, folder+"/__init__.py") {
				run += " -s " + folder
			}
			f.allow("python3 -m unittest", "python -m unittest")
		}
		f.add("Python", dir, setup, step{name: "tests", run: run})
	}
}

// pythonSetup makes a virtual environment in the worktree, unless there is nothing to install.
func (f *Found) pythonSetup(dir string, usesPytest bool) string {
	if f.has(dir, "uv.lock") && f.installed("uv") {
		return "uv sync --frozen --all-extras"
	}
	var wanted string
	for _, name := range []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "tests/requirements.txt"} {
		if strings.TrimSpace(f.read(dir, name)) != "" {
			wanted += " -r " + name
		}
	}
	manifest := f.read(dir, "pyproject.toml") + f.read(dir, "setup.cfg") + f.read(dir, "setup.py")
	if pythonDependencies.MatchString(manifest) {
		extra := ""
		if name := pythonTestGroup(manifest); name != "" {
			extra = "[" + name + "]"
		}
		wanted += " -e '." + extra + "'"
	}
	upgrade := ""
	if _, groups, ok := strings.Cut(manifest, "[dependency-groups]"); ok {
		if group := pythonTestGroup(groups); group != "" { // --group is newer than most Pythons' own pip
			upgrade, wanted = " && .venv/bin/pip install --quiet --upgrade pip", wanted+" --group "+group
		}
	}
	if wanted == "" && (!usesPytest || f.installed("pytest")) {
		return ""
	}
	return "python3 -m venv .venv" + upgrade + " && .venv/bin/pip install --quiet pytest" + wanted
}

// pythonTestGroup names the extra or the group that holds what tests need.
func pythonTestGroup(manifest string) string {
	for _, name := range []string{"test", "tests", "testing", "dev"} {
		if lazy.Regexp(`(?m)^` + name + `\s*=`).MatchString(manifest) {
			return name
		}
	}
	return ""
}

func (f *Found) findRust() {
	var workspaces []string
	for _, dir := range f.dirsWith("Cargo.toml") {
		if withinAny(dir, workspaces) || path.Base(dir) == "fuzz" {
			continue
		}
		if strings.Contains(f.read(dir, "Cargo.toml"), "[workspace") {
			workspaces = append(workspaces, dir)
		}
		f.env["CARGO_TARGET_DIR"] = "$WAVEGATE_CACHE/target"
		f.add("Rust", dir, "cargo fetch", step{name: "tests", run: "cargo test --offline --workspace --no-fail-fast"})
		f.allow("cargo test")
	}
}

// findMake uses a Makefile's own test target where no other kind of project explains the folder.
func (f *Found) findMake() {
	for _, dir := range f.dirsWith("Makefile", "makefile", "GNUmakefile") {
		if slices.ContainsFunc(f.verify, func(s step) bool {
			return strings.Contains(s.name, " tests") && (s.dir == dir || within(dir, s.dir) || within(s.dir, dir))
		}) {
			continue
		}
		makefile := f.read(dir, "Makefile") + f.read(dir, "makefile") + f.read(dir, "GNUmakefile")
		for _, target := range []string{"test", "check", "tests"} {
			if lazy.Regexp(`(?m)^(\w+ )*` + target + `( \w+)* *:([^=]|$)`).MatchString(makefile) {
				f.add("Make", dir, "", step{name: "tests", run: "make " + target})
				f.allow("make " + target)
				break
			}
		}
	}
}
