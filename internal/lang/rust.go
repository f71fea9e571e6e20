package lang

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var _ = register(language{
	name:       "Rust",
	extensions: []string{".rs"},
	rank:       2,
	runners: []Runner{{
		Name: "cargo test", Commands: []string{"cargo test"}, Word: "cargo", Marker: "#[test]",
		Select:    func(_, test string) []string { return []string{test} },
		SelectAll: func(_, tests []string) []string { return append([]string{"--no-fail-fast", "--"}, tests...) },
	}},
	toolchain: Toolchain{
		Inherited:     []string{"RUSTUP_TOOLCHAIN"},
		Caches:        []string{"CARGO_HOME"},
		Certificates:  []string{"CARGO_HTTP_CAINFO"},
		Installations: []Installation{{"RUSTUP_HOME", ".rustup"}},
	},

	files: fileKinds{
		tests:     []string{"**/{test,tests}.rs"},
		manifests: []string{"**/Cargo.toml"},
		runners:   []string{"**/.cargo/config*"},
	},
	projectFile:  "Cargo.toml",
	detect:       detectRust,
	dependencies: rustDependencies,

	syntax: syntax{
		slashComment,
		delimited{kind: comment, opens: "/*", closes: "*/", multiline: true, nests: true}.rule(),
		{literal, `"`, rustStringEnd},
		{literal, `'`, rustCharacterEnd},
	},
	declaration: lazy.Regexp(`(?m)^[ \t]*(?:(?:default|async|pub(?:\(\w+\))?)\s+)*(?:fn|type|struct|enum|trait)\s+` + identifier +
		`|^(?:pub )?(?:const|let|static)\s+` + identifier),
	exported: lazy.Regexp(`^(\s*pub |(type|const) [A-Z])`),

	parseTests:    func(s Source) ([]Test, bool) { return s.testsByIndent(rustFunction, rustTestAttribute), true },
	skip:          lazy.Regexp(skipMarker + `|#\[ignore`),
	inlineTests:   rustTestModule.FindString,
	compilesTests: true,

	mutations: slices.Concat([]mutation{
		flipBareCondition,
		{lazy.Regexp(`\bfn .*->.*(\{)\s*$`), becomes("{ if true { return Default::default(); }"), defaultReturned},
	}, valueMutations, []mutation{dropBracedStatement}),

	missingCode: lazy.Regexp(`^error: (could not compile|no test target)`),
})

var (
	rustFunction      = lazy.Regexp(`^\s*(?:async )?fn (\w+)\(`)
	rustTestAttribute = lazy.Regexp(`test\]`)
	// rustTestModule matches the test module that ends a file.
	rustTestModule = lazy.Regexp(`(?m)^\n*#\[cfg\(test\)\]\s+(?:#\[.*\]\s+)*mod \w+ \{\n(?:[ \t].*\n|\r?\n)*\}\s*\z`)
)

// rustStringEnd reads a string from its opening quote to its closing one. A raw string, such as
// r#"a"b"#, has no escapes, and closes only at a quote with as many hashes.
func rustStringEnd(l *lexer, start int) (int, bool) {
	prefix := strings.TrimRight(l.text[:start], "#")
	hashes := l.text[len(prefix):start]
	prefix, isRaw := strings.CutSuffix(prefix, "r")
	if strings.HasSuffix(prefix, "b") || strings.HasSuffix(prefix, "c") {
		prefix = prefix[:len(prefix)-1]
	}
	if !isRaw || words.InName(prefix, len(prefix)-1) {
		return delimited{opens: `"`, closes: `"`, escapes: true, multiline: true}.end(l, start)
	}
	end, ok := delimited{opens: `"`, closes: `"` + hashes, multiline: true}.end(l, start)
	if ok {
		end -= len(hashes)
	}
	return end, ok
}

// rustCharacterEnd reads a character such as 'a' or '\n'. A quote that opens none is a lifetime's.
func rustCharacterEnd(l *lexer, start int) (int, bool) {
	rest := l.text[start+1:]
	_, size := utf8.DecodeRuneInString(rest)
	if strings.HasPrefix(rest, `\`) {
		size = 2
	}
	if size < len(rest) && rest[size] == '\'' && rest[0] != '\'' && rest[0] != '\n' {
		return start + size + 2, true
	}
	if strings.HasPrefix(rest, `\`) { // a longer escape, such as '\u{e9}'
		return singleQuoted.end(l, start)
	}
	return start, false
}

// cargoTables are the tables of dependencies that a Cargo.toml, its workspace and each of its targets have.
type cargoTables struct {
	Dependencies map[string]any
	Build        map[string]any `toml:"build-dependencies"`
	Dev          map[string]any `toml:"dev-dependencies"`
}

func rustDependencies(s Source) (found []Dependency, ok bool) {
	var manifest cargoManifest
	if path.Base(s.Path) != "Cargo.toml" || toml.Unmarshal([]byte(s.Text), &manifest) != nil {
		return nil, false
	}
	for _, t := range append(slices.Collect(maps.Values(manifest.Target)), manifest.cargoTables, manifest.Workspace.cargoTables) {
		found = slices.Concat(found, dependenciesIn(t.Dependencies, false), dependenciesIn(t.Build, false), dependenciesIn(t.Dev, true))
	}
	return found, true
}

func detectRust(c *checkout) {
	var workspaces []string
	for _, dir := range c.dirsWith("Cargo.toml") {
		if withinAny(dir, workspaces) || path.Base(dir) == "fuzz" {
			continue
		}
		isWorkspace := strings.Contains(c.read(dir, "Cargo.toml"), "[workspace")
		if isWorkspace {
			workspaces = append(workspaces, dir)
		}
		c.found.Env["CARGO_TARGET_DIR"] = "$WAVEGATE_CACHE/target"
		if !isWorkspace || !addCargoWorkspace(c, dir) {
			c.add("Rust", dir, "cargo fetch", Step{Name: "tests", Run: cargoTestAll})
		}
		c.allow("cargo test")
	}
}
