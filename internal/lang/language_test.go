package lang

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestEachLanguageIsWholeAndInTheManual(t *testing.T) {
	page, err := os.ReadFile("../../docs/languages.md")
	if err != nil {
		t.Fatal(err)
	}
	claimed := map[string]string{}
	for _, l := range languages {
		names := []string{l.name}
		for _, r := range l.runners {
			names = append(names, r.Name)
			if len(r.Commands) == 0 || (r.Select != nil && (r.Word == "" || (r.Marker == "" && r.BuildFiles == nil))) {
				t.Errorf("the runner %s lacks a command, its word or its marker", r.Name)
			}
			if o := r.Output; o != nil && (o.Summary == nil || o.Failed == nil || o.Count == nil) {
				t.Errorf("the output of %s lacks Summary, Failed or Count", r.Name)
			}
		}
		for _, name := range names {
			if !strings.Contains(strings.ReplaceAll(string(page), "`", ""), "| "+name) {
				t.Errorf("docs/languages.md has no row for %s", name)
			}
		}
		if l.rank == 0 || len(l.extensions) == 0 || len(l.syntax) == 0 {
			t.Errorf("%s lacks its rank, its extensions or its syntax", l.name)
		}
		for _, extension := range l.extensions {
			if other := claimed[extension]; other != "" && l.rank != lastRank {
				t.Errorf("%s and %s both claim %s", other, l.name, extension)
			}
			claimed[extension] = l.name
		}
	}
}

func TestKindsOfFile(t *testing.T) {
	kinds := []struct {
		name string
		is   func(string) bool
	}{
		{"test", TestFiles().Match}, {"code", IsCode}, {"manifest", IsManifest}, {"lockfile", IsLockfile},
		{"runner", IsRunnerFile}, {"vendored", IsVendored}, {"docs", IsDocs}, {"untestable", IsDocsOrConfig},
	}
	for file, want := range map[string]string{
		"cart/total.go": "code", "cart/total_test.go": "test code", "api.pb.go": "code vendored", "go.sum": "manifest lockfile untestable",
		"src/tests.rs": "test code", "a/Cargo.lock": "manifest lockfile untestable", ".cargo/config.toml": "runner untestable",
		"conftest.py": "test code runner untestable", "requirements-dev.txt": "manifest untestable", "test_a.sh": "test code",
		"web/a.spec.tsx": "test code", "vitest.config.ts": "code runner untestable", "node_modules/a/b.js": "code vendored",
		"Main.java": "code", "spec/a/b.rb": "test code", "Makefile": "runner untestable", "deploy.yml": "untestable",
		"CMakeLists.txt": "manifest untestable", "src/test_cart.c": "test code", "a/src/jvmTest/kotlin/A.kt": "test code", "src/SpeedTest/a.js": "code",
		"README": "docs untestable", "notes.txt": "docs untestable", "main.tf": "", "data.csv": "",
	} {
		var got []string
		for _, kind := range kinds {
			if kind.is(file) {
				got = append(got, kind.name)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestRunnersSelectOneTest(t *testing.T) {
	for _, c := range [][4]string{
		{"go test", "cart/a_test.go", "TestA", "./cart -run ^TestA$"},
		{"go test", "a_test.go", "TestA", ". -run ^TestA$"},
		{"cargo test", "src/lib.rs", "adds", "adds"},
		{"python3 -m pytest", "test_a.py", "test_a", "test_a.py -k test_a"},
		{"node --test", "a.test.js", "1+1", `--test-name-pattern=1\+1 a.test.js`},
		{"npx mocha", "a.test.ts", "adds", "a.test.ts -g adds"},
		{"npm test", "a.test.js", "adds", ""},
		{"go test", "test_a.py", "test_a", ""},
	} {
		var got []string
		for _, runner := range RunnersFor(c[0], c[1]) {
			got = append(got, runner.Select(c[1], c[2])...)
		}
		if strings.Join(got, " ") != c[3] {
			t.Errorf("%s on %s: got %q, want %q", c[0], c[1], got, c[3])
		}
	}
}

func TestATestRunsInItsProjectsFolder(t *testing.T) {
	exists := func(file string) bool { return slices.Contains([]string{"web/package.json", "go.mod"}, file) }
	if got := ProjectDir("web/src/a.test.js", exists) + " " + ProjectDir("cart/a_test.go", exists); got != "web ." {
		t.Error(got)
	}
}

func TestDetect(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"[] [] []": {"README.md": "", "testdata/go.mod": "", "testdata/a.go": ""},
		"[Go Go in b] [go mod download] [go vet ./... go test -count=1 -json ./... GOWORK=off go vet ./... GOWORK=off go test -count=1 -json ./...]": {
			"go.work": "use .\n", "go.mod": "require x v1\n", "a.go": "", "b/go.mod": "", "b/b.go": "",
		},
		"[Node] [pnpm install --frozen-lockfile] [pnpm run lint pnpm --recursive --no-bail test]": {
			"package.json": "\ufeff" + `{"scripts": {"lint": "eslint"}}`, "pnpm-workspace.yaml": "", "a/package.json": `{"scripts": {"test": "jest"}}`,
		},
		"[Python] [] [python3 -m unittest discover -v -s tests]": {"tests/test_a.py": "import unittest\n"},
		"[Python Python in api] [python3 -m venv .venv && .venv/bin/pip install --quiet pytest -e '.[dev]'] [pytest --ignore='api' pytest]": {
			"pyproject.toml": "dependencies = ['a']\ndev = ['b']\n", "test_a.py": "", "api/pytest.ini": "", "api/test_b.py": "",
		},
		"[Node in web Rust] [cargo fetch] [node --test cargo test --offline --workspace --no-fail-fast]": {
			"Cargo.toml": "[workspace]\n", "a/Cargo.toml": "", "web/package.json": "{}", "web/a.test.js": "", "Makefile": "test:\n",
		},
		"[Make] [] [make check]": {"Makefile": "test := x\nall check: a\n"},
	} {
		checkout := fstest.MapFS{}
		for name, content := range files {
			checkout[name] = &fstest.MapFile{Data: []byte(content)}
		}
		found, err := Detect(checkout, func(program string) bool { return program == "pytest" || program == "pnpm" })
		commands := func(steps []Step) (runs []string) {
			for _, step := range steps {
				runs = append(runs, step.Run)
			}
			return runs
		}
		if got := fmt.Sprint(found.Names, commands(found.Setup), commands(found.Verify)); got != want || err != nil {
			t.Errorf("%v\n got %s\nwant %s", err, got, want)
		}
	}
}
