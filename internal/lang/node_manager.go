package lang

import (
	"cmp"
	"strings"

	"wavegate/internal/lazy"
)

// nodeManager is npm, pnpm or Yarn, with the commands that install a project and test all its packages.
type nodeManager struct{ name, install, testAll string }

// nodeManagerOf tells a project's package manager by its lockfile.
func nodeManagerOf(c *checkout, dir string) nodeManager {
	const npmTestAll = "npm test --workspaces --if-present"
	switch {
	case c.has(dir, "pnpm-lock.yaml") || c.has(dir, "pnpm-workspace.yaml"):
		return nodeManager{"pnpm", "pnpm install --frozen-lockfile", "pnpm --recursive --no-bail test"}
	case c.has(dir, "yarn.lock") && c.has(dir, ".yarnrc.yml"):
		return nodeManager{"yarn", "yarn install --immutable", "yarn workspaces foreach --all run test"}
	case c.has(dir, "yarn.lock"):
		// "yarn workspaces run" fails at a package that lacks the script, and npm reads the same list.
		return nodeManager{"yarn", "yarn install --frozen-lockfile", npmTestAll}
	case c.has(dir, "package-lock.json"):
		return nodeManager{"npm", "npm ci --no-audit --no-fund", npmTestAll}
	}
	return nodeManager{"npm", "npm install --no-package-lock --no-audit --no-fund", npmTestAll}
}

// scriptChecks returns a check for each of the scripts that a package has.
func (m nodeManager) scriptChecks(p nodePackage, scripts ...string) (checks []Step) {
	for _, script := range scripts {
		if p.Scripts[script] != "" {
			checks = append(checks, Step{Name: script, Run: m.name + " run " + script})
		}
	}
	return checks
}

var (
	// pinnedManager matches the "packageManager" of a package.json, without its hash.
	pinnedManager   = lazy.Regexp(`^(pnpm|yarn)@(\d+\.\d+\.\d+(?:-[\w.]+)?)(?:\+|$)`)
	pnpmLockVersion = lazy.Regexp(`(?m)^lockfileVersion: ['"]?(\d+)`)
)

// nodeToolsPath is where setup puts a package manager that the machine lacks.
const nodeToolsPath = "$WAVEGATE_CACHE/node/bin:"

// selfInstall returns the command that installs the manager itself, in the version that the project asks for.
func (m nodeManager) selfInstall(c *checkout, dir string, p nodePackage) string {
	name, version := m.name, "1"
	if m.name == "pnpm" {
		version = "10"
		if lock := pnpmLockVersion.FindStringSubmatch(c.read(dir, "pnpm-lock.yaml")); lock != nil {
			version = cmp.Or(map[string]string{"5": "7", "6": "8"}[lock[1]], version)
		}
	}
	if pinned := pinnedManager.FindStringSubmatch(p.PackageManager); pinned != nil && pinned[1] == m.name {
		version = pinned[2]
	}
	if m.name == "yarn" && version != "1" && !strings.HasPrefix(version, "1.") {
		name = "@yarnpkg/cli-dist"
	}
	return `npm install --global --prefix "$WAVEGATE_CACHE/node" --no-audit --no-fund ` + name + "@" + version
}
