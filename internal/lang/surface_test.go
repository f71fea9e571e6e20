package lang

import (
	"strings"
	"testing"
)

func TestDependencies(t *testing.T) {
	for _, c := range []struct{ path, text, want string }{
		{"go.mod", "module a\nrequire (\n\tb.io/c v1.0.0\n\td.io/e v1.0.0 // indirect\n)\n", "b.io/c"},
		{"web/package.json", `{"dependencies": {"a": "1"}, "peerDependencies": {"b": "1"}, "devDependencies": {"c": "1"}}`, "a b c(dev)"},
		{"Cargo.toml", "[dependencies]\na = \"1\"\n[dev-dependencies.b]\nversion = \"1\"\n[target.x.dependencies]\nc = \"1\"\n", "c a b(dev)"},
		{"pyproject.toml", "[project]\ndependencies = [\"Foo_Bar[x]>=2\"]\n[project.optional-dependencies]\ntest = [\"pytest\"]\n", "foo-bar pytest(dev)"},
		{"pyproject.toml", "[tool.poetry.dependencies]\na = \"1\"\n", "a"},
		{"requirements-dev.txt", "# tools\nruff==1\n-r requirements.txt\n", "ruff(dev)"},
		{"Gemfile", "gem 'rails', '~> 7'\n", "rails"},
		{"build.gradle.kts", `implementation("org.a:b:1.0")`, "org.a:b"},
		{"package.json", `{"dependencies": `, "unread"},
		{"setup.py", "setup(install_requires=deps)", "unread"},
	} {
		found, ok := Source{c.path, c.text}.Dependencies()
		var got []string
		for _, d := range found {
			got = append(got, d.Name+map[bool]string{true: "(dev)"}[d.ForDevelopment])
		}
		if !ok {
			got = []string{"unread"}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: want %s, got %s", c.path, c.want, got)
		}
	}
}

func TestExported(t *testing.T) {
	const goSource = "package a\ntype T struct{ A, b int }\ntype u struct{}\nfunc (T) M() { var Local int }\nfunc (u) N() {}\nconst C, d = 1, 2\n"
	for _, c := range []struct{ path, text, want string }{
		{"a/a.go", goSource, "T.A T T.M C"},
		{"internal/a/a.go", goSource, ""},
		{"a.js", "export function a(x) {}\nfunction b() {}\nexport const c = 1\nexport {\n  b,\n}\n// export function d() {}\n", "b a c"},
		{"a.js", "module.exports = { a, b }\nexports.c = 1\n", "a b c"},
		{"a.js", "export * from './b.js'\nexport const { p, q } = b\n", "* from './b.js' p q"},
		{"a.py", "def a():\n    pass\ndef _b():\n    pass\nclass C:\n    pass\n", "a C"},
		{"src/lib.rs", "pub fn a() {}\nfn b() {}\npub(crate) fn c() {}\npub struct D;\n", "a D"},
	} {
		var got []string
		for _, export := range (Source{c.path, c.text}).Exported() {
			got = append(got, export.Name)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: want %s, got %s", c.path, c.want, got)
		}
	}
}
