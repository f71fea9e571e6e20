package lang

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"wavegate/internal/glob"
	"wavegate/internal/lists"
)

type texts = map[string]string

func detected(t *testing.T, files texts, installed ...string) Projects {
	t.Helper()
	checkout := fstest.MapFS{}
	for name, content := range files {
		checkout[name] = &fstest.MapFile{Data: []byte(content)}
	}
	found, err := Detect(checkout, func(program string) bool { return slices.Contains(installed, program) })
	if err != nil {
		t.Fatal(err)
	}
	return found
}

// wantTested checks, for each changed file, in which folders tests run because of their paths.
func wantTested(t *testing.T, found Projects, want texts) {
	t.Helper()
	for file, dirs := range want {
		steps := lists.Filter(found.Verify, func(s Step) bool { return strings.Contains(s.Name, " tests") && glob.Set(s.Paths).Match(file) })
		if got := strings.Join(lists.Map(steps, func(s Step) string { return s.Dir }), " "); got != dirs {
			t.Errorf("%s is tested in %q, want %q", file, got, dirs)
		}
	}
	if !slices.ContainsFunc(found.Verify, func(s Step) bool { return s.Unmatched && s.Paths == nil }) {
		t.Errorf("nothing tests a file that belongs to no package: %+v", found.Verify)
	}
}

func testedPackage(name, more string) string {
	return `{"name": "` + name + `", "scripts": {"test": "node --test"}` + more + `}`
}

func TestPathsFollowANodeWorkspacesDependencies(t *testing.T) {
	for manager, root := range map[string]texts{
		"npm":  {"package.json": `{"workspaces": ["./p/*/", "!p/old"], "scripts": {"test": "npm test -ws"}}`, "package-lock.json": ""},
		"yarn": {"package.json": `{"workspaces": {"packages": ["p/**", "!p/old"]}}`, "yarn.lock": ""},
		"pnpm": {"package.json": `{}`, "pnpm-workspace.yaml": "packages:\n  - p/*\n  - '!p/old'\n", "pnpm-lock.yaml": ""},
	} {
		t.Run(manager, func(t *testing.T) {
			files := texts{
				"tsconfig.base.json": "", "README.md": "", "node_modules/x/package.json": testedPackage("x", ""),
				"p/app/package.json":   testedPackage("app", `, "dependencies": {"@s/build": "*"}`),
				"p/build/package.json": `{"name": "@s/build", "peerDependencies": {"base": "workspace:@s/core@*"}}`,
				"p/core/package.json":  testedPackage("@s/core", ""),
				"p/hoist/package.json": testedPackage("hoist", `, "devDependencies": {"loop": "*"}`), "p/hoist/a.ts": `import {a} from '@s/core/a'`,
				"p/loop/package.json": testedPackage("loop", ""), "p/loop/test/a.js": `require("../../hoist/a")`,
				"p/old/package.json": testedPackage("old", ""), "p/[x]{,}/package.json": testedPackage("odd", ""),
			}
			const all = "p/[x]{,} p/app p/core p/hoist p/loop"
			want := texts{
				"p/app/a.css": "p/app", "p/build/a.js": "p/app", "p/core/src/a.js": "p/app p/core p/hoist p/loop", "p/loop/a.js": "p/hoist p/loop",
				"p/[x]{,}/a.js": "p/[x]{,}", "p/x/a.js": "", "p/old/a.js": "", "README.md": "", "tsconfig.base.json": all,
			}
			for name, content := range root {
				files[name], want[name] = content, all
			}
			found := detected(t, files)
			wantTested(t, found, want)
			if got := found.Verify[0].Run; got != manager+" test" {
				t.Errorf("a package is tested by %q", got)
			}
		})
	}
}

func TestANodeWorkspaceKeepsWhatItsRootChecks(t *testing.T) {
	const each, whole = "node tests in a, node tests in b, node tests of the whole workspace", "node tests"
	for _, c := range []struct{ scripts, testFile, want string }{
		{`"test": "turbo run test"`, "test/a.js", each},
		{`"test": "vitest", "lint": "eslint"`, "a/a.test.ts", "node lint, " + each},
		{`"test": "vitest"`, "test/a.js", whole + ", " + each},
		{`"test": "vitest"`, "c/c.spec.tsx", whole + ", " + each},
		{`"test": "pnpm -r test && mocha"`, "test/a.js", whole},
	} {
		found := detected(t, texts{
			"package.json": `{"workspaces": ["*"], "scripts": {` + c.scripts + `}}`, c.testFile: "",
			"a/package.json": testedPackage("a", ""), "b/package.json": testedPackage("b", ""), "c/package.json": "{}",
		})
		if got := strings.Join(lists.Map(found.Verify, func(s Step) string { return s.Name }), ", "); got != c.want {
			t.Errorf("%s, with %s: got %s", c.scripts, c.testFile, got)
		}
	}
}

func TestAPackageIsBuiltBeforeThoseThatUseIt(t *testing.T) {
	const builds = `"scripts": {"build": "tsc"}`
	found := detected(t, texts{
		"package.json": `{"workspaces": ["*"]}`, "app/package.json": testedPackage("app", `, "dependencies": {"b": "*"}`),
		"b/package.json": `{"name": "b", "dependencies": {"c": "*"}, ` + builds + `}`, "c/package.json": `{"name": "c", ` + builds + `}`,
		"site/package.json": `{` + builds + `}`,
	})
	steps := lists.Filter(found.Verify, func(s Step) bool { return glob.Set(s.Paths).Match("app/a.js") })
	if got := fmt.Sprint(lists.Map(steps, func(s Step) string { return s.Name })); got != "[node build in c node build in b node tests in app]" || len(found.Verify) != 4 {
		t.Errorf("got %s, of %+v", got, found.Verify)
	}
}

func TestSetupInstallsAPackageManagerThatTheMachineLacks(t *testing.T) {
	for want, c := range map[string]struct{ pinned, lock, content string }{
		" pnpm@9.1.0":              {"pnpm@9.1.0+sha512.ab", "pnpm-lock.yaml", ""},
		" pnpm@8":                  {"pnpm@9.1.0; touch x", "pnpm-lock.yaml", "lockfileVersion: '6.0'\n"},
		" yarn@1":                  {"", "yarn.lock", ""},
		" @yarnpkg/cli-dist@4.5.0": {"yarn@4.5.0", "yarn.lock", ""},
	} {
		files := texts{"package.json": testedPackage("a", `, "packageManager": "`+c.pinned+`"`), c.lock: c.content, "test_a.py": "import pytest"}
		found := detected(t, files)
		if !strings.HasSuffix(found.Setup[0].Run, want) || found.Env["PATH"] != ".venv/bin:$WAVEGATE_CACHE/node/bin:$PATH" {
			t.Errorf("want%s, got %+v", want, found)
		}
		if found := detected(t, files, "pnpm", "yarn", "pytest"); len(found.Setup)+len(found.Env["PATH"]) > 0 {
			t.Errorf("with the manager installed: %+v", found)
		}
	}
}

func TestPathsFollowAGoWorkspacesDependencies(t *testing.T) {
	found := detected(t, texts{
		"go.work": "go 1.22\nuse (\n.\n./m/a\n./m/b\n./m/c\n)\n", "go.mod": "module x/root\n", "root.go": "package root", "inner/i.go": "package inner",
		"m/a/go.mod": "module x/root/a\n", "m/a/a.go": "package a",
		"m/b/go.mod": "module x/b\nrequire x/root/a v1.0.0\n", "m/b/b.go": "package b",
		"m/c/go.mod": "module x/c\n", "m/c/c.go": "package c\nimport _ \"x/b/sub\"",
		"m/out/go.mod": "module x/out\n", "m/out/out.go": "package out\nimport _ \"x/c\"",
	})
	wantTested(t, found, texts{
		"m/a/a.go": "m/a m/b m/c", "m/c/c.go": "m/c", "root.go": ".", "inner/i.go": ".", "go.work": ". m/a m/b m/c", "m/new/n.go": "", "m/out/out.go": "",
	})
	if last := found.Verify[len(found.Verify)-1]; len(found.Setup) != 1 || last.Dir != "m/out" || !strings.HasPrefix(last.Run, "GOWORK=off ") {
		t.Errorf("got %+v and %+v", found.Setup, last)
	}
}

func TestPathsFollowACargoWorkspacesDependencies(t *testing.T) {
	crate := func(name, more string) string { return "[package]\nname = '" + name + "'\n" + more }
	files := texts{
		"rs/Cargo.toml":     "[workspace]\nmembers = ['c/*']\nexclude = ['c/out']\n[workspace.dependencies]\nbase = {path = 'c/a', package = 'a'}\n",
		"rs/c/a/Cargo.toml": crate("a", "[target.'cfg(unix)'.build-dependencies]\ngen = {path = '../../gen'}\n"), "rs/gen/Cargo.toml": crate("gen", ""),
		"rs/c/b/Cargo.toml": crate("b", "[dev-dependencies]\nbase.workspace = true\n"),
		"rs/c/c/Cargo.toml": crate("c", ""), "rs/c/c/src/lib.rs": `include_str!("../../b/data.txt")`,
		"rs/c/d/Cargo.toml": crate("d", ""), "rs/c/out/Cargo.toml": crate("out", ""), "rs/.cargo/config.toml": "",
	}
	const all = "rs/c/a rs/c/b rs/c/c rs/c/d rs/gen"
	wantTested(t, detected(t, files), texts{
		"rs/gen/src/lib.rs": "rs/c/a rs/c/b rs/c/c rs/gen", "rs/c/b/src/lib.rs": "rs/c/b rs/c/c", "rs/c/d/src/lib.rs": "rs/c/d", "rs/c/out/src/lib.rs": "",
		"rs/Cargo.toml": all, "rs/Cargo.lock": all, "rs/.cargo/config.toml": all,
	})
	files["rs/c/d/Cargo.toml"] = crate("d; touch x", "")
	if found := detected(t, files); len(found.Verify) != 1 || found.Verify[0].Run != cargoTestAll {
		t.Errorf("a crate's name became a command: %+v", found.Verify)
	}
}

func TestCodeThatReadsKeysGetsATerminal(t *testing.T) {
	for code, want := range (texts{"import rl from 'node:readline'\ninput.on('keypress', move)": "xterm", "import rl from 'node:readline'": ""}) {
		if got := detected(t, texts{"package.json": testedPackage("a", ""), "src/a.ts": code}).Env["TERM"]; got != want {
			t.Errorf("got %q for %s", got, code)
		}
	}
}
