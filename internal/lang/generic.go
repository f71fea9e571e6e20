package lang

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

// Parts of patterns that several languages share.
const (
	identifier        = `([\pL_$][\w$]*)`
	upperCaseConstant = `^([A-Z][A-Z\d_]+) ?[:=]`
	skipMarker        = `(?i)\b(?:skip\w*|xfail|xit|xdescribe|todo)\b`
	patchedModule     = `^\w+\.\w+ = `
)

// generic is the language of any file that no other claims. Its patterns accept the common ways of
// many languages, and it holds the conventions that belong to none in particular.
var generic = register(language{
	name:       "Others",
	extensions: strings.Fields(".scala .swift .lua .dart .zig .vue .svelte"),
	rank:       lastRank,
	runners:    []Runner{{Name: "make test", Commands: []string{"make test"}}},
	toolchain: Toolchain{
		Certificates:  []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "GIT_SSL_CAINFO", "CURL_CA_BUNDLE"},
		Mirrors:       []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"},
		Installations: []Installation{{"ASDF_DATA_DIR", ".asdf"}, {"MISE_DATA_DIR", ".local/share/mise"}},
	},

	files: fileKinds{
		tests: []string{
			"**/*_test.*", "**/*.{test,spec}.*",
			"**/{test,tests,testdata,testutil,testutils,testhelper,testhelpers}/**",
			"**/*.{golden,snap,ambr}", "**/*.{golden,approved}.*",
		},
		manifests: []string{"**/composer.json"},
		lockfiles: []string{"**/*.lock", "**/packages.lock.json"},
		runners:   []string{"**/{Makefile,makefile,GNUmakefile,justfile,Justfile,Taskfile.yml}", "**/*.mk"},
		vendored:  []string{"**/{vendor,third_party,dist}/**"},
	},
	detect:       detectMake,
	dependencies: listedDependencies,

	syntax: slashSyntax,
	declaration: lazy.Regexp(`(?m)^[ \t]*(?:(?:export|default|async|pub(?:\(\w+\))?|public|static)\s+)*` +
		`(?:func(?: \([^)]*\))?|def|fn|function\*?|class|type|struct|enum|trait|interface)\s+` + identifier +
		`|^(?:export |pub )?(?:const|var|let|static)\s+` + identifier + `|` + upperCaseConstant + `|` + shellFunction),
	exported: lazy.Regexp(`^(func (\([^)]*\) )?[A-Z]|(type|var|const) [A-Z]|export |module\.exports|\s*pub |\s*public |(async )?(def|class) [A-Za-z])`),

	testStart: lazy.Regexp(`^\s*(?:` + goTest + `|` + defTest + `|` + describedTest + `)`),
	skip:      lazy.Regexp(skipMarker + `|#\[ignore|go:build|\.only\b|` + earlyExit),
	suiteWide: lazy.Regexp(patchedModule + `|sys\.modules|func (?:TestMain|init)\(|\.only\b|\b(?:load_tests|pytest_plugins)\b`),

	missingCode: lazy.Regexp(`No rule to make target`),
})

var (
	slashSyntax = syntax{slashComment, starComment, backQuoted, doubleQuoted, singleQuoted}
	hashSyntax  = syntax{wordComment("#"), tripleQuoted(`"""`), tripleQuoted(`'''`), doubleQuoted, singleQuoted}
)

// These are the generic language, with another syntax or one more mutation.
var (
	_ = register(language{
		name: "Others", rank: lastRank, extensions: strings.Fields(".cs .kt .php"), syntax: slashSyntax,
		mutations: slices.Concat([]mutation{flipBracketedCondition}, valueMutations),
	})
	_ = register(language{name: "Others", rank: lastRank, extensions: strings.Fields(".pl .ex"), syntax: hashSyntax})
	_ = register(language{
		name: "Others", rank: lastRank, extensions: strings.Fields(".yml .yaml .toml .tf .conf .ini"), syntax: hashSyntax,
		isData: true,
	})
)

// listedDependency matches one in a Gemfile, a pom.xml or a Gradle script.
var listedDependency = lazy.Regexp(`(?m)^\s*gem ['"]([\w-]+)|<artifactId>([^<]+)|['"]([\w.-]+:[\w.-]+)[:'"]|\b(libs\.[\w.]+)`)

func listedDependencies(s Source) (found []Dependency, ok bool) {
	if name := path.Base(s.Path); name != "Gemfile" && name != "pom.xml" && !strings.Contains(name, ".gradle") {
		return nil, false
	}
	for _, m := range listedDependency.FindAllStringSubmatch(s.Text, -1) {
		found = append(found, Dependency{Name: strings.Join(m[1:], "")})
	}
	return found, true
}

// detectMake uses a Makefile's own test target where no other kind of project explains the folder.
func detectMake(c *checkout) {
	for _, dir := range c.dirsWith("Makefile", "makefile", "GNUmakefile") {
		if slices.ContainsFunc(c.found.Verify, func(s Step) bool {
			return strings.Contains(s.Name, " tests") && (s.Dir == dir || within(dir, s.Dir) || within(s.Dir, dir))
		}) {
			continue
		}
		makefile := c.read(dir, "Makefile") + c.read(dir, "makefile") + c.read(dir, "GNUmakefile")
		for _, target := range []string{"test", "check", "tests"} {
			if lazy.Regexp(`(?m)^(\w+ )*` + target + `( \w+)* *:([^=]|$)`).MatchString(makefile) {
				c.add("Make", dir, "", Step{Name: "tests", Run: "make " + target})
				c.allow("make " + target)
				break
			}
		}
	}
}
