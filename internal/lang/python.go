package lang

import (
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

var _ = register(language{
	name:        "Python",
	extensions:  []string{".py"},
	rank:        3,
	interpreter: "python3",
	runners:     []Runner{pytest, unittest},
	toolchain: Toolchain{
		Env: map[string]string{
			// Bytecode is keyed by size and whole seconds, so it could outlive a quick edit of its source.
			"PYTHONDONTWRITEBYTECODE": "1",
			// Lists every result, also under -qq, which drops the counts.
			"PYTEST_ADDOPTS": "-rfEpsxX",
		},
		Inherited:     []string{"PYENV_VERSION"},
		Certificates:  []string{"PIP_CERT", "REQUESTS_CA_BUNDLE"},
		Mirrors:       []string{"PIP_INDEX_URL", "UV_DEFAULT_INDEX"},
		Installations: []Installation{{"PYENV_ROOT", ".pyenv"}},
	},

	files: fileKinds{
		tests:     []string{"**/{test_*,conftest,test,tests}.py"},
		manifests: []string{"**/{pyproject.toml,setup.py,setup.cfg,Pipfile}", "**/requirements*.txt", "**/requirements/*.txt"},
		runners:   []string{"**/{noxfile.py,conftest.py,pytest.ini,.pytest.ini,tox.ini,.flake8,ruff.toml,mypy.ini}"},
	},
	projectFile:  "pyproject.toml",
	detect:       detectPython,
	dependencies: pythonDependencies,

	syntax:        syntax{lineComment("#"), tripleQuoted(`"""`), tripleQuoted(`'''`), doubleQuoted, singleQuoted},
	indentMatters: true,
	declaration:   lazy.Regexp(`(?m)^[ \t]*(?:async\s+)?(?:def|class|type)\s+` + identifier + `|` + upperCaseConstant),
	exported:      lazy.Regexp(`^(async )?(def|class) [A-Za-z]`),

	testStart:    lazy.Regexp(`^\s*` + defTest),
	skip:         lazy.Regexp(skipMarker),
	suiteWide:    lazy.Regexp(patchedModule + `|sys\.modules|\b(?:load_tests|pytest_plugins)\b`),
	testSettings: map[string]splicer{"pyproject.toml": splicePytestSection, "setup.cfg": splicePytestSection},

	mutations: slices.Concat([]mutation{
		flipCondition(`^\s*(?:el)?if (.+):\s*$`, "not "),
		{pythonResult, passedThrough(otherPythonValue), anotherValue},
		{pythonResult, becomes("None"), noneReturned},
	}, valueMutations, []mutation{
		dropStatement(`^\s+((?:raise .*|[\w.]+\(.*\)|[\w.\[\]]+ = .*[^\s(\[{,\\]))\s*$`, "pass"),
	}),

	missingCode: lazy.Regexp(`\b(ImportError|ModuleNotFoundError|NameError|SyntaxError|IndentationError)\b` +
		`|AttributeError: .*(has no attribute|does not have the attribute)` +
		`|unexpected keyword argument|takes .* positional arguments? but|missing \d+ required|can't open file`),
	missingTool: lazy.Regexp(`^\S*python[\d.]*: No module named (\w+)$`),
})

var pythonResult = lazy.Regexp(`\b(?:return|yield) (.*[^\s(\[{,\\])\s*$`)

const otherPythonValue = `lambda v: (not v) if isinstance(v, bool) else v + 1 if isinstance(v, (int, float)) else "x" + v[1:] + "x" if isinstance(v, str) ` +
	`else v[1:] + v[:1] * 2 if type(v) in (list, tuple) and v else dict.fromkeys(v) if type(v) is dict and v else no_other_value`

const defTest = `(?:async )?def (test\w*)\(`

var pytest = Runner{
	Name: "pytest", Word: "pytest", Marker: "pytest",
	Commands:   []string{"pytest", "python -m pytest", "python3 -m pytest", "uv run pytest"},
	PicksFiles: true,
	Select:     selectByFlag("-k"),
	SelectAll: func(files, tests []string) []string {
		args := append([]string{"--continue-on-collection-errors"}, files...)
		if len(tests) == 0 {
			return args
		}
		return append(args, "-k", strings.Join(tests, " or "))
	},
}

var unittest = Runner{
	Name: "unittest", Word: "unittest", Marker: "unittest",
	Commands:  []string{"python -m unittest", "python3 -m unittest"},
	Select:    selectByFlag("-k"),
	SelectAll: func(files, _ []string) []string { return append([]string{"-v"}, files...) },
	Output: &Output{
		Start:   lazy.Regexp(`^\w+ \([\w.]+\) \.\.\. |^(?:FAIL|ERROR): [\w.]+ \([\w.]+\)`),
		Summary: lazy.Regexp(`^(Ran \d+ tests? in [\d.]+s|OK \(.*=\d+\)|FAILED \(.*=\d+\))$`),
		Passed:  lazy.Regexp(`^(?P<name>\w+) \((?P<suite>[\w.]+)\) \.\.\. ok$`),
		Skipped: lazy.Regexp(`^(?P<name>\w+) \((?P<suite>[\w.]+)\) \.\.\. (?:skipped|expected failure)`),
		Failed:  lazy.Regexp(`^(?:FAIL|ERROR): (?P<name>[\w.]+) \((?P<suite>[\w.]+)\)`),
		Count:   countUnittest,
	},
}

var unittestCount = lazy.Regexp(`^Ran (\d+)|([a-z][a-z ]+)=(\d+)`)

// countUnittest adds up lines such as "Ran 3 tests" and "FAILED (failures=1, skipped=1)".
func countUnittest(summary []string) (counts Counts) {
	ran := 0
	for _, line := range summary {
		for _, groups := range unittestCount.FindAllStringSubmatch(line, -1) {
			ran += words.Number(groups[1])
			if groups[2] == "skipped" || groups[2] == "expected failures" {
				counts.Skipped += words.Number(groups[3])
			} else {
				counts.Failed += words.Number(groups[3])
			}
		}
	}
	counts.Passed = max(ran-counts.Failed-counts.Skipped, 0)
	return counts
}

var pytestSection = lazy.Regexp(`(?m)^\[tool[.:]pytest.*\n(?:[^\[\n].*\n?|\n)*`)

func splicePytestSection(base, donor string) string {
	section := func(text string) string { return strings.Join(pytestSection.FindAllString(text, -1), "") }
	if words.Unspaced(section(base)) == words.Unspaced(section(donor)) {
		return base
	}
	return pytestSection.ReplaceAllString(base, "") + "\n" + section(donor)
}

var (
	pythonTestFile     = lazy.Regexp(`(^|/)(test_[^/]*|[^/]*_test|tests?)\.py$`)
	pytestStyle        = lazy.Regexp(`(?m)^(def test|import pytest|from pytest|class Test\w*:)`)
	declaresDependency = lazy.Regexp(`(?m)^\s*(dependencies|install_requires)\s*=\s*(\[\s*["'#\w]|[a-zA-Z]|\n +\w)|poetry\.dependencies`)
)

// requirement matches the name in a line such as "requests[socks]>=2", or the address in "-e git+https://…".
var requirement = lazy.Regexp(`^\s*(?:(?:-e +)?(\w+\+?\w*://\S+)|([A-Za-z\d][\w.-]*))`)

func pythonDependencies(s Source) (found []Dependency, ok bool) {
	add := func(lines []string, forDevelopment bool) {
		for _, line := range lines {
			if m := requirement.FindStringSubmatch(line); m != nil {
				found = append(found, Dependency{m[1] + strings.ToLower(strings.NewReplacer("_", "-", ".", "-").Replace(m[2])), forDevelopment})
			}
		}
	}
	if path.Ext(s.Path) == ".txt" {
		add(strings.Split(s.Text, "\n"), developmentWord.MatchString(s.Path))
		return found, true
	}
	type table = map[string]any
	var p struct {
		Project struct {
			Dependencies []string
			Extras       map[string][]string `toml:"optional-dependencies"`
		}
		Groups map[string][]any `toml:"dependency-groups"`
		Tool   struct {
			Poetry struct {
				Dependencies table
				Dev          table `toml:"dev-dependencies"`
				Group        map[string]struct{ Dependencies table }
			}
		}
	}
	if path.Base(s.Path) != "pyproject.toml" || toml.Unmarshal([]byte(s.Text), &p) != nil {
		return nil, false
	}
	add(p.Project.Dependencies, false)
	for extra, lines := range p.Project.Extras {
		add(lines, developmentWord.MatchString(extra))
	}
	for _, entries := range p.Groups {
		add(lists.Map(entries, func(entry any) string { text, _ := entry.(string); return text }), true)
	}
	for _, group := range p.Tool.Poetry.Group {
		found = append(found, dependenciesIn(group.Dependencies, true)...)
	}
	return slices.Concat(found, dependenciesIn(p.Tool.Poetry.Dependencies, false), dependenciesIn(p.Tool.Poetry.Dev, true)), true
}

var developmentWord = lazy.Regexp(`(?i)dev|test|lint|docs?\b|typing`)

func isTestFolder(name string) bool { return name == "tests" || name == "test" }

func detectPython(c *checkout) {
	dirs := c.dirsWith("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "pytest.ini", "tox.ini")
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return isTestFolder(path.Base(dir)) })
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	for _, dir := range dirs {
		nested := nestedIn(dir, dirs)
		if tests := c.under(dir, pythonTestFile, nested...); len(tests) > 0 {
			addPythonProject(c, dir, tests, nested)
		}
	}
}

func addPythonProject(c *checkout, dir string, tests, nested []string) {
	usesPytest := c.has(dir, "pytest.ini") || strings.Contains(c.read(dir, "pyproject.toml"), "pytest") ||
		slices.ContainsFunc(tests, func(name string) bool { return pytestStyle.MatchString(c.read(".", name)) })
	setup := pythonSetup(c, dir, usesPytest)
	// Relative paths serve each project of the repository, since commands run in its folder.
	c.found.Env["PYTHONPATH"] = ".:src"
	if setup != "" {
		c.extendPath(".venv/bin:")
	}
	run := "pytest"
	if usesPytest || setup != "" {
		c.allow("pytest", "python -m pytest", "python3 -m pytest")
		for _, other := range nested {
			run += " --ignore='" + strings.TrimPrefix(other, dir+"/") + "'"
		}
	} else {
		c.allow("python3 -m unittest", "python -m unittest")
		run = "python3 -m unittest discover -v"
		folder, _, _ := strings.Cut(strings.TrimPrefix(tests[0], dir+"/"), "/")
		if isTestFolder(folder) && !c.has(dir, folder+"/__init__.py") {
			run += " -s " + folder
		}
	}
	c.add("Python", dir, setup, Step{Name: "tests", Run: run})
}

// pythonSetup makes a virtual environment in the worktree, unless there is nothing to install.
func pythonSetup(c *checkout, dir string, usesPytest bool) string {
	if c.has(dir, "uv.lock") && c.installed("uv") {
		return "uv sync --frozen --all-extras"
	}
	var wanted, upgrade string
	for _, name := range []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt", "tests/requirements.txt"} {
		if strings.TrimSpace(c.read(dir, name)) != "" {
			wanted += " -r " + name
		}
	}
	manifest := c.read(dir, "pyproject.toml") + c.read(dir, "setup.cfg") + c.read(dir, "setup.py")
	if declaresDependency.MatchString(manifest) {
		extra := ""
		if name := pythonTestGroup(manifest); name != "" {
			extra = "[" + name + "]"
		}
		wanted += " -e '." + extra + "'"
	}
	_, groups, _ := strings.Cut(manifest, "[dependency-groups]")
	if group := pythonTestGroup(groups); group != "" { // --group is newer than most Pythons' own pip
		upgrade, wanted = " && .venv/bin/pip install --quiet --upgrade pip", wanted+" --group "+group
	}
	if wanted == "" && (!usesPytest || c.installed("pytest")) {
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
