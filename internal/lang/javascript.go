package lang

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var _ = register(language{
	name:        "JavaScript and TypeScript",
	extensions:  strings.Fields(".js .mjs .cjs .jsx .ts .mts .cts .tsx"),
	rank:        4,
	interpreter: "node",
	runners: []Runner{
		nodeTest,
		{Name: "npm test", Commands: []string{"npm test", "npm run test", "pnpm test", "yarn test"}},
		vitest, jest, mocha, tape,
	},
	toolchain: Toolchain{
		Env:           map[string]string{"HUSKY": "0"},
		Certificates:  []string{"NODE_EXTRA_CA_CERTS"},
		Mirrors:       []string{"NPM_CONFIG_REGISTRY", "npm_config_registry", "COREPACK_NPM_REGISTRY"},
		Installations: []Installation{{"VOLTA_HOME", ".volta"}},
	},

	files: fileKinds{
		tests:     []string{"**/{test,tests}.{js,mjs,ts}", "**/*.test-d.ts", "**/{__tests__,__snapshots__,__mocks__}/**"},
		manifests: []string{"**/{package.json,pnpm-workspace.yaml}"},
		lockfiles: []string{"**/{package-lock.json,npm-shrinkwrap.json,pnpm-lock.yaml,bun.lockb}"},
		runners:   nodeRunnerFiles,
		vendored:  []string{"**/node_modules/**", "**/*.min.js"},
		taskList:  "package.json",
	},
	projectFile:  "package.json",
	detect:       detectNode,
	dependencies: nodeDependencies,

	syntax: append(slices.Clone(slashSyntax), tokenRule{literal, "/", regexpEnd}),
	declaration: lazy.Regexp(`(?m)^[ \t]*(?:(?:export|default|async)\s+)*(?:function\*?|class|type|enum|interface)\s+` + identifier +
		`|^(?:export )?(?:const|var|let)\s+` + identifier + `|` + upperCaseConstant),
	exported: lazy.Regexp(`^(export |module\.exports|exports\.|\s*public |class [A-Za-z]|(type|var|const) [A-Z])`),

	testStart:    lazy.Regexp(`^\s*` + describedTest),
	skip:         lazy.Regexp(skipMarker + `|\.only\b`),
	suiteWide:    lazy.Regexp(patchedModule + `|\.only\b`),
	testSettings: map[string]splicer{"package.json": splicePackage},

	mutations: slices.Concat([]mutation{
		flipBracketedCondition,
		{scriptResult, passedThrough(otherScriptValue), anotherValue},
		{scriptResult, becomes("undefined"), undefinedReturned},
	}, valueMutations, []mutation{dropBracedStatement}),

	missingCode: lazy.Regexp(`\b(SyntaxError|ReferenceError)\b|is not a (function|constructor)|is not defined` +
		`|does not provide an export named|Cannot find (module|package)|ERR_MODULE_NOT_FOUND` +
		`|Failed to (load url|resolve import)|Could not find '|Missing script:`),
})

// awaitsValue matches the end of code after which a slash can't divide. A closing bracket and a
// tag's "<" or ">" are left out, since a division or JSX is far likelier there.
var awaitsValue = lazy.Regexp(`(?:^|[(\[{,;:=?&|*%^~]|=>|[^+]\+|[^-]-|(?:^|[^\w)\]])!|` +
	`(?:^|[^\w.$])(?:return|typeof|case|default|in|of|else|void|throw|yield|await))$`)

// regexpEnd reads a regular expression such as /[/']/, without its flags.
func regexpEnd(l *lexer, start int) (int, bool) {
	const longestKeyword = len(" default")
	if l.has(start, "/*") || !awaitsValue.MatchString(l.text[max(l.codeEnd-longestKeyword, 0):l.codeEnd]) {
		return start, false
	}
	inClass, at := false, start+1
	for ; at < len(l.text) && l.text[at] != '\n'; at++ {
		switch c := l.text[at]; {
		case c == '\\' && !l.has(at+1, "\n"):
			at++
		case c == '[' || c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return at + 1, true
		}
	}
	return at, false
}

var scriptResult = lazy.Regexp(`(?:\breturn|=>) (.*[^\s(\[{,;]);?\s*$`)

const otherScriptValue = `(v) => typeof v === 'boolean' ? !v : typeof v === 'number' ? v + 1 : typeof v === 'string' ? 'x' + v.slice(1) + 'x' ` +
	`: Array.isArray(v) ? [...v.slice(1), v[0], v[0]] : v && v.constructor === Object ? Object.fromEntries(Object.keys(v).map((k) => [k, 'x'])) : noOtherValue`

// describedTest matches it("…" and test("…", with any of the three quotes.
const describedTest = `(?:await )?(?:x?it|(?:\w+\.)?test)(?:\.\w+)*\(\s*(?:'((?:\\.|[^'])+)'|"((?:\\.|[^"])+)"|` + "`([^`]+)`)"

var nodeTest = Runner{
	Name: "node --test", Commands: []string{"node --test"}, Word: "--test", Marker: "node:test", IsolatesFiles: true,
	Select: func(file, test string) []string {
		return []string{"--test-name-pattern=" + regexp.QuoteMeta(test), file}
	},
	SelectAll: selectFiles,
}

// vitestFile matches a file, after the name of its project if it has one.
const vitestFile = `(?:[| ](?P<project>[^|]+?)[| ] +)?(?P<suite>[^\s|].*?\.\w+)`

var vitest = Runner{
	Name: "Vitest", Commands: []string{"npx vitest"}, Word: "vitest", Marker: "vitest", IsolatesFiles: true,
	Select: selectByFlag("-t"), SelectAll: selectFiles,
	Output: &Output{
		Start:   lazy.Regexp(`^ RUN {2}v\d+\.\d+`),
		Summary: lazy.Regexp(`^(?: Test Files| {6}Tests) {2}(?:(?:\d+ \w+.*)? ?\(\d+\)|no tests)$|^No test files found`),
		Passed: lazy.Regexp(`^ ✓ ` + vitestFile + `(?::\d+:\d+)? > (?P<name>.+?)(?: \d+ms)?(?: \(re(?:try|peat) x\d+\))*` +
			`(?: \d+ MB heap used)?$`),
		Skipped: lazy.Regexp(`^ [↓□] ` + vitestFile + `(?::\d+:\d+)? > (?P<name>.+?)(?: \d+ms(?: \[.*\])?)?$`),
		Failed:  lazy.Regexp(`^ FAIL {2}` + vitestFile + `(?:(?::\d+:\d+)? > (?P<name>.+)| \[ .* \])$`),
		Count:   countVitest,
	},
}

var vitestTotal = lazy.Regexp(`\((\d+)\)$`)

// countVitest reads lines such as "Tests  1 failed | 2 passed (5)". After --bail, the total is
// more than the sum, of the tests or of the files.
func countVitest(summary []string) (counts Counts) {
	incomplete := false
	for _, line := range summary {
		c := CountWords(line)
		if total := vitestTotal.FindStringSubmatch(line); total != nil && words.Number(total[1]) > c.Passed+c.Failed+c.Skipped {
			incomplete = true
		}
		if !strings.Contains(line, "Test Files") {
			counts = c
		}
	}
	counts.Incomplete = incomplete
	return counts
}

var jest = Runner{
	Name: "Jest", Commands: []string{"npx jest"}, Word: "jest", Marker: "jest", IsolatesFiles: true,
	Select: selectByFlag("-t"), SelectAll: selectFiles,
}

var mocha = Runner{
	Name: "Mocha", Commands: []string{"npx mocha"}, Word: "mocha", Marker: "mocha",
	Select: selectByFlag("-g"), SelectAll: selectFiles,
}

// tape prints TAP, and can't pick a test by its name.
var tape = Runner{
	Name: "tape", Commands: []string{"npx tape"}, Word: "tape", Marker: "tape",
	Select: func(file, _ string) []string { return []string{file} }, SelectAll: selectFiles,
}

type jsonObject = map[string]json.RawMessage

// splicePackage takes the donor's test settings, and each script that the two disagree on. A script
// that only one has can't be what silences a test, and the other's code may need it.
func splicePackage(base, donor string) string {
	var ours, theirs, scripts, donated jsonObject
	if json.Unmarshal([]byte(base), &ours) != nil || json.Unmarshal([]byte(donor), &theirs) != nil || ours == nil {
		return base
	}
	before := maps.Clone(ours)
	for _, key := range []string{"jest", "mocha", "ava", "vitest"} {
		delete(ours, key)
		if theirs[key] != nil {
			ours[key] = theirs[key]
		}
	}
	if json.Unmarshal(theirs["scripts"], &donated) == nil && donated != nil {
		_ = json.Unmarshal(ours["scripts"], &scripts)
		for name := range scripts {
			if donated[name] == nil {
				donated[name] = scripts[name]
			}
		}
		if !maps.EqualFunc(scripts, donated, sameJSON) {
			ours["scripts"], _ = json.Marshal(donated)
		}
	}
	if maps.EqualFunc(ours, before, sameJSON) {
		return base
	}
	// The order of keys within each value is kept: it has meaning in "exports".
	spliced, err := json.MarshalIndent(ours, "", "  ")
	if err != nil {
		return base
	}
	return string(spliced)
}

func sameJSON(a, b json.RawMessage) bool {
	return words.Unspaced(string(a)) == words.Unspaced(string(b))
}

// nodePackage is what detection reads of a package.json.
type nodePackage struct {
	Scripts, Dependencies, DevDependencies map[string]string
	Workspaces                             json.RawMessage
	Name, PackageManager                   string
}

func (p nodePackage) hasTests() bool {
	return p.Scripts["test"] != "" && !strings.Contains(p.Scripts["test"], "no test specified")
}

func nodeDependencies(s Source) (found []Dependency, ok bool) {
	var p struct{ Dependencies, PeerDependencies, OptionalDependencies, DevDependencies map[string]string }
	if path.Base(s.Path) != "package.json" || json.Unmarshal([]byte(s.Text), &p) != nil {
		return nil, path.Base(s.Path) == "pnpm-workspace.yaml"
	}
	return slices.Concat(dependenciesIn(p.Dependencies, false), dependenciesIn(p.PeerDependencies, false),
		dependenciesIn(p.OptionalDependencies, false), dependenciesIn(p.DevDependencies, true)), true
}

func detectNode(c *checkout) {
	var workspaces []string
	for _, dir := range c.dirsWith("package.json") {
		var p nodePackage
		if json.Unmarshal([]byte(c.read(dir, "package.json")), &p) != nil {
			continue
		}
		for _, runner := range []string{"vitest", "jest", "mocha", "tape", "tap", "ava"} {
			if p.DevDependencies[runner] != "" {
				c.allow("npx " + runner)
			}
		}
		if strings.Contains(p.Scripts["test"], "--test") {
			c.allow("node --test")
		}
		if withinAny(dir, workspaces) {
			continue
		}
		isWorkspace := p.Workspaces != nil || c.has(dir, "pnpm-workspace.yaml")
		if isWorkspace {
			workspaces = append(workspaces, dir)
		}
		addNodeProject(c, dir, p, isWorkspace)
	}
}

var (
	nodeSource   = lazy.Regexp(`\.[cm]?[jt]sx?$`)
	nodeTestFile = lazy.Regexp(`(\.test|(^|/)test/.*)\.[cm]?js$`)
)

// usesReadline reports whether code reads keys from a terminal.
func usesReadline(code string) bool {
	return strings.Contains(code, "readline") && strings.Contains(code, "keypress")
}

func addNodeProject(c *checkout, dir string, p nodePackage, isWorkspace bool) {
	manager := nodeManagerOf(c, dir)
	if len(p.Dependencies)+len(p.DevDependencies) == 0 && !isWorkspace {
		manager.install = ""
	}
	before := len(c.found.Setup)
	added := isWorkspace && addNodeWorkspace(c, dir, p, manager) || addNodePackage(c, dir, p, manager, isWorkspace)
	if added && slices.ContainsFunc(c.under(dir, nodeSource), func(file string) bool { return usesReadline(c.read(".", file)) }) {
		c.found.Env["TERM"] = "xterm" // under the sandbox's "dumb", Node ignores the keys that such tests press
	}
	if added && manager.name != "npm" && !c.installed(manager.name) {
		c.found.Setup = slices.Insert(c.found.Setup, before, Step{Run: manager.selfInstall(c, dir, p)})
		c.extendPath(nodeToolsPath)
	}
}

// addNodePackage checks a package, or a workspace as one. It reports whether it found a way to.
func addNodePackage(c *checkout, dir string, p nodePackage, manager nodeManager, isWorkspace bool) bool {
	checks := manager.scriptChecks(p, "build", "typecheck", "lint")
	switch {
	case p.hasTests():
		checks = append(checks, Step{Name: "tests", Run: manager.name + " test"})
		c.allow(manager.name + " test")
	case isWorkspace:
		checks = append(checks, Step{Name: "tests", Run: manager.testAll})
		c.allow(manager.name + " test")
	case len(c.under(dir, nodeTestFile)) > 0:
		checks = append(checks, Step{Name: "tests", Run: "node --test"})
		c.allow("node --test")
	}
	c.add("Node", dir, manager.install, checks...)
	return len(checks) > 0
}
