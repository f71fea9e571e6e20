package lang

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// This file knows how Maven and Gradle fetch dependencies and run tests.

var maven = Runner{
	Name: "Maven", Commands: []string{"mvn test", "./mvnw test"}, Word: "mvn", Wrapper: "./mvnw",
	BuildFiles: []string{"pom.xml"}, Reports: "**/target/surefire-reports/TEST-*.xml",
	Select: func(file, test string) []string { return mavenSelection(stemOf(file) + "*#" + test) },
	SelectAll: func(files, _ []string) []string {
		return mavenSelection(lists.Map(files, func(file string) string { return stemOf(file) + "," + stemOf(file) + "$*" })...)
	},
}

// mavenMayMatchNothing lets a module pass in which no test is selected. Surefire 3 renamed the property.
const mavenMayMatchNothing = "-DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"

func mavenSelection(patterns ...string) []string {
	return append(strings.Fields("-B -o --fail-at-end "+mavenMayMatchNothing), "-Dtest="+strings.Join(patterns, ","))
}

// mavenFetch follows the command that fetches what the tests need. Surefire fetches its provider only
// once it has found a class of tests, so it is given all classes and no method. Code that doesn't
// compile is left for verify to report.
const mavenFetch = " -B -q test '-Dtest=*#noTestAtAll' " + mavenMayMatchNothing + " -Dmaven.compiler.failOnError=false -Dmaven.test.failure.ignore"

var gradle = Runner{
	Name: "Gradle", Commands: []string{"gradle test", "./gradlew test"}, Word: "gradle", Wrapper: "./gradlew",
	BuildFiles: strings.Fields("settings.gradle settings.gradle.kts build.gradle build.gradle.kts"),
	Reports:    "**/build/test-results/**/TEST-*.xml",
	Select: func(file, test string) []string {
		return []string{"--offline", gradleTask(file), "--tests", "*" + stemOf(file) + "*." + test}
	},
	SelectAll: func(files, _ []string) []string {
		args := []string{"--offline", "--continue"}
		for _, task := range lists.Unique(lists.Map(files, gradleTask)) {
			args = append(args, task)
			for _, file := range lists.Filter(files, func(file string) bool { return gradleTask(file) == task }) {
				args = append(args, "--tests", "*"+stemOf(file)+"*")
			}
		}
		return args
	},
}

// gradleTask returns the test task of the project that holds a file, taking projects to be named for their folders.
func gradleTask(file string) string {
	project, _, found := strings.Cut("/"+strings.TrimPrefix(file, "./"), "/src/")
	if !found {
		return "test"
	}
	return strings.ReplaceAll(project, "/", ":") + ":test"
}

// gradleFetch is an init script whose task downloads all that a build depends on, and compiles nothing.
// Only what the tests run with must be found, since some plugins have configurations that never resolve.
const gradleFetch = `allprojects { p -> p.task("fetchForTests").doLast { p.configurations.findAll { it.canBeResolved }.each { c -> ` +
	`c.incoming.artifactView { it.lenient(c.name != "testRuntimeClasspath") }.files.files } } }`

var jvmTestFile = lazy.Regexp(`(^|/)(src/)?tests?/.*\.(java|kt|groovy|scala)$`)

// detectJava takes the outermost build of each tree, which runs those within it. Where both tools could, Maven does.
func detectJava(c *checkout) {
	var builds []string
	for _, dir := range c.dirsWith(slices.Concat(maven.BuildFiles, gradle.BuildFiles)...) {
		if withinAny(dir, builds) || inTestFolder(dir) || len(c.under(dir, jvmTestFile)) == 0 {
			continue
		}
		builds = append(builds, dir)
		// A JVM sizes its heap by the machine's memory, and not by the limit that the sandbox sets.
		c.found.Env["JDK_JAVA_OPTIONS"] = "-XX:MaxRAM=8g"
		if c.has(dir, "pom.xml") {
			addMavenProject(c, dir)
		} else {
			addGradleProject(c, dir)
		}
	}
}

func addMavenProject(c *checkout, dir string) {
	program := maven.Word
	if c.has(dir, "mvnw") && !c.installed(program) {
		program = maven.Wrapper
	}
	c.add("Maven", dir, program+mavenFetch, Step{Name: "tests", Run: program + " test -B -o --fail-at-end", Results: "junit:" + maven.Reports})
	c.allow(program + " test")
}

func addGradleProject(c *checkout, dir string) {
	program := gradle.Word
	if c.has(dir, "gradlew") {
		program = gradle.Wrapper
	}
	setup := `script=$(mktemp); echo '` + gradleFetch + `' >$script; ` +
		program + ` --no-daemon -q -I $script -Dorg.gradle.configuration-cache=false fetchForTests`
	c.add("Gradle", dir, setup, Step{Name: "tests", Run: program + " test --no-daemon --offline --continue", Results: "junit:" + gradle.Reports})
	c.allow(program) // with no task, so that a command can name one project's
}
