package lang

import (
	"strings"

	"wavegate/internal/lazy"
)

var _ = register(language{
	name:       "Java",
	extensions: []string{".java"},
	rank:       6,
	runners:    []Runner{maven, gradle},
	toolchain: Toolchain{
		// A daemon would outlive its command, and the build cache would replay the results of tests.
		Appended:      map[string]string{"GRADLE_OPTS": "-Dorg.gradle.daemon=false -Dorg.gradle.caching=false"},
		Caches:        []string{"GRADLE_USER_HOME"},
		Installations: []Installation{{Variable: "JAVA_HOME"}},
	},

	files: fileKinds{
		tests:     []string{"**/src/{*Test,testFixtures}/{java,kotlin,resources}/**"},
		manifests: []string{"**/pom.xml", "**/{build,settings}.gradle*", "**/libs.versions.toml"},
		lockfiles: []string{"**/gradle.lockfile"},
		runners:   []string{"**/{mvnw,gradlew}", "**/.mvn/*.config"},
	},
	detect: detectJava,

	syntax: syntax{
		slashComment, starComment,
		delimited{kind: literal, opens: `"""`, closes: `"""`, escapes: true, multiline: true}.rule(),
		doubleQuoted, singleQuoted,
	},
	declaration: lazy.Regexp(`(?m)^[ \t]*` + javaModifier + `*(?:class|interface|enum|record|@interface) +` + identifier +
		`|^[ \t]*` + javaModifier + `+(?:<[^()=\n]*> +)?` + javaType + ` +` + identifier + ` ?\(` +
		`|^[ \t]*(?:void|boolean|int|long|double|[A-Z]` + javaType + `) +` + identifier + ` ?\(` +
		`|^[ \t]*` + javaModifier + `+` + javaType + ` +([A-Z][A-Z\d_]+) ?=`),
	exported: lazy.Regexp(`^\s*(public|protected) `),

	parseTests: javaTests,
	skip: lazy.Regexp(`@(?:[\w.]+\.)?(?:Disabled\w*|Ignore|Enabled(?:If|On|For|In)\w*)\b|\bassum(?:e[A-Z]\w*|ingThat)\(|\bAssumptions\.abort\(` +
		`|\benabled ?= ?false|\b(?:Skip|TestAborted|AssumptionViolated)Exception\b`),
	assertions: assertionStyle{
		declares: lazy.Regexp(`^\s*(?:@(?:\w+ +)|` + javaModifier + `)*void +\w+ ?\(|^\s*@\w+\s*$|^\s*@Test ?\(timeout[^,]*$`),
		also:     lazy.Regexp(`\bfail\(`),
		existence: lazy.Regexp(`^(?:\w+\.)*(?:assert(?:NotNull|InstanceOf)\(.*\)|assertTrue\([^&|]*(?: != null| instanceof \w+)\)` +
			`|assertThat\(.*(?:\)\.(?:isNotNull|isNotEmpty|isInstanceOf)|, (?:is\()?(?:notNullValue|instanceOf))\([\w.]*\)+);?$`),
		success: lazy.Regexp(`^(?:\w+\.)*(?:assertTrue\(true\)|assertDoesNotThrow\(.*);?$`),
	},
	compilesTests: true,
	testsInClass:  true,

	mutations:    bracedMutations,
	parseMutants: otherTypedResults,

	missingCode: lazy.Regexp(`COMPILATION ERROR|\b(?:NoSuchMethodError|NoSuchFieldError|NoClassDefFoundError)\b`),
})

const (
	javaModifier = `(?:(?:public|protected|private|static|final|abstract|default|synchronized|native|sealed) +)`
	javaType     = `[\w.]*(?:<[^()=\n]*>)?(?:\[\])*`
)

var (
	javaMethod = lazy.Regexp(`^\s*(?:@\w+(?:\(.*\))? +)*` + javaModifier + `*(?:void|\w+<.*>) +([\pL_$][\pL\d_$]*) ?\(`)
	// javaTestMark matches the annotation of a test, or the heading of one for JUnit 3.
	javaTestMark = lazy.Regexp(`@(?:[\w.]+\.)?(?:\w*Test|TestFactory|TestTemplate|Theory|Property)\b|^\s*public void test\w*\(\)`)
	javaHook     = lazy.Regexp(`@(?:Before|After)`)
	displayName  = lazy.Regexp(`@DisplayName\("((?:\\.|[^"\\])+)"\)`)
)

// javaTests finds the methods that JUnit or TestNG would run. Each starts at its first annotation.
func javaTests(s Source) (tests []Test, _ bool) {
	lines, masked := strings.Split(s.Text, "\n"), strings.Split(s.masked(), "\n")
	first, brackets := -1, 0 // of the annotations that are being read
	for i := 0; i < len(masked); i++ {
		code := strings.TrimSpace(masked[i])
		if first < 0 && code != "" {
			first = i
		}
		method := javaMethod.FindStringSubmatch(masked[i])
		if method == nil && (code == "" || code[0] == '@' || brackets > 0) {
			brackets = max(brackets+strings.Count(code, "(")-strings.Count(code, ")"), 0)
			continue
		}
		if heading := strings.Join(masked[first:i+1], "\n"); method != nil && javaTestMark.MatchString(heading) && !javaHook.MatchString(heading) {
			if block, ok := bracedBlockAt(masked, i); ok {
				tests, i = append(tests, Test{method[1], i + 1, first + 1, lines[first:block.end]}), block.end-1
			}
		}
		first, brackets = -1, 0
	}
	return tests, true
}

// ClassFile returns the end of the path of the file that declares a class, such as shop/Cart.java for
// shop.Cart$Line. It is empty if the name is no class's.
func ClassFile(class string) string {
	if !className.MatchString(class) {
		return ""
	}
	outer, _, _ := strings.Cut(class, "$")
	return strings.ReplaceAll(outer, ".", "/") + ".java"
}

var className = lazy.Regexp(`^(?:[a-z_]\w*\.)*[A-Z][\w$]*$`)
