package lang

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// ctest is started through the build, so that it never runs a program that is older than its source.
var ctest = Runner{
	Name: "CTest", Commands: []string{buildAndTest("build")}, Word: "cmake", BuildFiles: []string{"CMakeLists.txt"},
	Select:    func(file, test string) []string { return ctestSelection([]string{file}, []string{test}) },
	SelectAll: ctestSelection,
}

func buildAndTest(folder string) string { return "cmake --build " + folder + " --target all test" }

var notInPattern = lazy.Regexp(`\W`)

// ctestSelection picks the tests that are named for the files or for the tests in them. The pattern
// goes through make and a shell, so it has a dot for each character that either could read.
func ctestSelection(files, tests []string) []string {
	names := append(lists.Map(files, func(file string) string { return subjectOf(stemOf(file)) }), tests...)
	if slices.Contains(names, "") {
		return []string{"--", "ARGS=-V"}
	}
	patterns := lists.Map(names, func(name string) string { return notInPattern.ReplaceAllString(name, ".") })
	return []string{"--", "ARGS=-V -R '" + strings.Join(lists.Unique(patterns), "|") + "'"}
}

var (
	cmakeFile    = lazy.Regexp(`(^|/)CMakeLists\.txt$|\.cmake$`)
	cmakeProject = lazy.Regexp(`(?im)^\s*project\s*\(`)
	cmakeTests   = lazy.Regexp(`(?im)^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)`)
	// cmakeTestOption matches an option that builds the ordinary tests, and gives its name and its default.
	cmakeTestOption = lazy.Regexp(`(?m)^\s*(?i:option)\s*\(\s*((?:[A-Za-z\d]+_)?(?:(?:BUILD|ENABLE|WITH)_)?(?:UNIT_?)?TEST(?:S|ING)?|\w+_Build[Tt]ests)\s+"[^"]*"\s*([^\s)]*)`)
	cmakeNotTests   = lazy.Regexp(`(?i)^(?:skip|no|disable|fuzz|slow|long|perf\w*|integration|stress|install)_`)
	cmakeDependency = lazy.Regexp(`(?im)^\s*(?:find_package|FetchContent_Declare|ExternalProject_Add|pkg_(?:check|search)_modules?|find_library|CPM(?:Add|Find)Package)` +
		`\s*\(\s*(?:NAME\s+)?"?([^\s)"@#]+)`)
)

func cmakeDependencies(s Source) (found []Dependency, ok bool) {
	if name := path.Base(s.Path); !cmakeFile.MatchString(name) {
		return nil, name == "CMakePresets.json"
	}
	for _, groups := range cmakeDependency.FindAllStringSubmatch(s.Text, -1) {
		found = append(found, Dependency{Name: groups[1]})
	}
	return found, true
}

// detectCMake takes the outermost project of each tree that has tests. Setup configures it, which may
// fetch dependencies, and verify builds it.
func detectCMake(c *checkout) {
	var projects []string
	for _, dir := range c.dirsWith("CMakeLists.txt") {
		own := c.read(dir, "CMakeLists.txt")
		if withinAny(dir, projects) || !cmakeProject.MatchString(own) {
			continue
		}
		projects = append(projects, dir)
		if !slices.ContainsFunc(c.under(dir, cmakeFile), func(name string) bool { return cmakeTests.MatchString(c.read(".", name)) }) {
			continue
		}
		folder := "build"
		if c.has(dir, folder) && !c.has(dir, folder+"/CMakeCache.txt") { // it is one of the project's own
			folder = "_build"
		}
		setup := "cmake -S . -B " + folder
		for _, option := range cmakeTestOption.FindAllStringSubmatch(own, -1) {
			if !strings.EqualFold(option[2], "on") && !cmakeNotTests.MatchString(option[1]) {
				setup += " -D" + option[1] + "=ON"
			}
		}
		c.found.Env["CMAKE_BUILD_PARALLEL_LEVEL"] = "4"
		c.add("CMake", dir, setup, Step{Name: "tests", Run: "cmake --build " + folder + " && ctest --test-dir " + folder + " -V"})
		c.allow(buildAndTest(folder))
	}
}
