package lang

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"wavegate/internal/glob"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/yamlsize"
)

// nodeWorkspace is a workspace of npm, pnpm or Yarn.
type nodeWorkspace struct {
	*workspace
	top      nodePackage
	packages map[*member]nodePackage
}

// nodeSettings matches the names of the files in a root that configure every package.
var nodeSettings = lazy.Regexp(`^(\.(npmrc|yarnrc.*|pnpmfile.*|nvmrc|node-version|babelrc.*|swcrc|env.*)|[tj]sconfig.*\.json|.+\.config\.\w+)$`)

func readNodeWorkspace(c *checkout, root string, top nodePackage) *nodeWorkspace {
	w := &nodeWorkspace{newWorkspace(c, root), top, map[*member]nodePackage{}}
	for _, dir := range w.dirsMatching("package.json", nodeMemberPatterns(c, root, top)) {
		var p nodePackage
		if json.Unmarshal([]byte(c.read(dir, "package.json")), &p) == nil {
			m := &member{dir: dir, name: p.Name}
			w.members, w.packages[m] = append(w.members, m), p
		}
	}
	for _, m := range w.members {
		manifest := Source{"package.json", c.read(m.dir, "package.json")}
		dependencies, _ := nodeDependencies(manifest)
		for _, dependency := range dependencies {
			m.use(w.named(dependency.Name))
		}
		for _, alias := range nodeAlias.FindAllStringSubmatch(manifest.Text, -1) {
			m.use(w.named(alias[1]))
		}
	}
	w.readSources(nodeImports)
	w.share(func(name string) bool {
		return slices.Contains(nodeManifests, name) || nodeRunnerFiles.Match(name) || nodeSettings.MatchString(name)
	})
	w.shareFolder("patches")
	return w
}

var nodeManifests = strings.Fields("package.json package-lock.json npm-shrinkwrap.json pnpm-workspace.yaml pnpm-lock.yaml yarn.lock")

var nodeRunnerFiles = glob.Set{"**/{jest,vitest,vite,ava,karma,eslint}.{config,conf,workspace,setup}.*", "**/.{mocharc,eslintrc}*"}

// nodeMemberPatterns reads pnpm's list of packages, or else either form of "workspaces".
func nodeMemberPatterns(c *checkout, root string, top nodePackage) (patterns []string) {
	var listed struct {
		Packages []string `json:"packages"`
	}
	if c.has(root, "pnpm-workspace.yaml") {
		if text := c.read(root, "pnpm-workspace.yaml"); yamlsize.Check(text) == nil {
			_ = yaml.Unmarshal([]byte(text), &listed)
		}
	} else if json.Unmarshal(top.Workspaces, &patterns) != nil {
		_ = json.Unmarshal(top.Workspaces, &listed)
	}
	return append(patterns, listed.Packages...)
}

var (
	// nodeAlias matches a dependency under another name, such as "workspace:core@*".
	nodeAlias  = lazy.Regexp(`"(?:workspace|npm):(@?[^"@]+)@`)
	nodeImport = lazy.Regexp(`(?:from|import|require)[ (]+['"]([@\w][^'"\s]*)`)
)

func nodeImports(s Source) []string {
	return lists.Map(nodeImport.FindAllStringSubmatch(s.Text, -1), func(m []string) string { return m[1] })
}

var (
	// runsMembers matches a command that runs a script of each package.
	runsMembers = lazy.Regexp(`\b(turbo|lerna|nx|wsrun)\b|\bworkspaces\b|\b(npm|pnpm|yarn)\b[^&;|]* (-r|-ws?|-F|--recursive|--filter|--workspace)\b`)
	anyNodeTest = lazy.Regexp(`(\.(test|spec)|(^|/)(tests?|__tests__)/.*|(^|/)test)\.[cm]?[jt]sx?$`)
)

// rootTestsItself reports whether the root's test script may run tests that no package's script does.
func (w *nodeWorkspace) rootTestsItself() bool {
	if !w.top.hasTests() || (runsMembers.MatchString(w.top.Scripts["test"]) && !strings.ContainsAny(w.top.Scripts["test"], "&;")) {
		return false
	}
	return slices.ContainsFunc(w.checkout.under(w.root, anyNodeTest), func(file string) bool { return !w.packages[w.owner(file)].hasTests() })
}

// addNodeWorkspace runs each package's scripts by themselves, after those of the root. It reports false,
// and adds nothing, unless there are several packages, and their own scripts are how they are tested.
func addNodeWorkspace(c *checkout, root string, top nodePackage, manager nodeManager) bool {
	w := readNodeWorkspace(c, root, top)
	tested := lists.Filter(w.members, func(m *member) bool { return w.packages[m].hasTests() })
	rootTests := w.rootTestsItself()
	if len(w.members) < 2 || len(tested) == 0 || (rootTests && runsMembers.MatchString(top.Scripts["test"])) {
		return false
	}
	checks := manager.scriptChecks(top, "build", "typecheck", "lint")
	if rootTests {
		checks = append(checks, Step{Name: "tests", Run: manager.name + " test"})
	}
	c.add("Node", root, "", checks...)
	if top.Scripts["build"] == "" {
		w.addBuilds(manager, tested)
	}
	// A script that the root has covers the packages too.
	own := lists.Filter([]string{"typecheck", "lint"}, func(script string) bool { return top.Scripts[script] == "" })
	for _, m := range tested {
		checks := append(manager.scriptChecks(w.packages[m], own...), Step{Name: "tests", Run: manager.name + " test"})
		for i := range checks {
			checks[i].Paths = w.pathsOf(m)
		}
		c.add("Node", m.dir, "", checks...)
	}
	w.addWhole("Node", manager.install, Step{Run: manager.testAll})
	c.allow(manager.name + " test")
	return true
}

// addBuilds builds each package that a tested one needs, after those that it uses, whenever such tests run.
func (w *nodeWorkspace) addBuilds(manager nodeManager, tested []*member) {
	for _, m := range (&member{uses: tested}).needs() {
		for _, build := range manager.scriptChecks(w.packages[m], "build") {
			users := lists.Filter(tested, func(user *member) bool { return slices.Contains(user.needs(), m) })
			build.Paths, build.Unmatched = w.pathsOf(users...), true
			w.checkout.add("Node", m.dir, "", build)
		}
	}
}
