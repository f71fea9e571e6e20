package results

import (
	"slices"
	"strconv"
	"strings"

	"wavegate/internal/lazy"
)

var (
	place        = lazy.Regexp(`([\w@./+-]+\.[a-z]\w{0,4})(?::|", line | line )(\d+)`)
	libraryPlace = lazy.Regexp(`^/|^\.\./|node_modules/|site-packages/`)
	complaint    = lazy.Regexp(`^(?:E {2,}(\S.*)|(\w*(?:Error|Exception)\b.*: .*|assertion .*)|(?:error|message): ['"]?([^|>].*?)['"]?)$`)
)

// missingCode matches the ways in which a language without a compiler says "this doesn't build".
var missingCode = lazy.Regexp(strings.Join([]string{
	`\b(ImportError|ModuleNotFoundError|NameError|SyntaxError|IndentationError|ReferenceError|NoMethodError|LoadError)\b`,
	`AttributeError: .*(has no attribute|does not have the attribute)`,
	`unexpected keyword argument|takes .* positional arguments? but|missing \d+ required`,
	`is not a (function|constructor)|is not defined|does not provide an export named`,
	`Cannot find (module|package)|ERR_MODULE_NOT_FOUND|Failed to (load url|resolve import)|Could not find '`,
	`can't open file|cannot open .*No such file|: (command )?not found$|No rule to make target|Missing script:`,
	`^error: (could not compile|no test target)|COMPILATION ERROR|undefined reference to`,
}, "|"))

func lacksCode(line string) bool {
	return missingCode.MatchString(line) && !strings.Contains(line, "'NoneType' object")
}

// testFailure reads a failed test's place and message from the lines that describe it.
func testFailure(test Test, details []string) Failure {
	failure := Failure{Kind: TestFailure, Suite: test.Suite, Name: test.Name}
	provisional := false // Node first says where the test starts; its stack has the line that failed
	for i, line := range details {
		line = strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "#"))
		if m := complaint.FindStringSubmatch(line); m != nil && failure.Message == "" {
			failure.Message = m[1] + m[2] + m[3]
		} else if line == "error: |-" && i+1 < len(details) {
			failure.Message = strings.TrimSpace(details[i+1])
		}
		m := place.FindStringSubmatch(line)
		if m == nil || libraryPlace.MatchString(m[1]) || strings.Contains(line, "node:") {
			continue
		}
		if path := strings.TrimPrefix(m[1], "./"); failure.Path == "" || (provisional && path == failure.Path) {
			failure.Path, failure.Line, provisional = path, number(m[2]), strings.HasPrefix(line, "location:")
		}
	}
	failure.Unbuilt = lacksCode(failure.Message) || (failure.Message == "" && slices.ContainsFunc(details, lacksCode))
	return failure
}

// loadFailure is a file of tests that failed before any of them ran.
func loadFailure(file string, details []string) Failure {
	failure := testFailure(Test{Suite: file}, details)
	failure.Kind, failure.Unbuilt = BuildError, true
	return failure
}

var (
	// path:3:7: message, from most compilers and linters, and path(3,7): message, from tsc.
	plainDiagnostic = lazy.Regexp(`^(?:vet: )?([\w@./+-]+\.\w+)(?::(\d+)(?::\d+)?:?|\((\d+),\d+\):) +(\S.*)$`)
	// The second line of a message from rustc or ruff.
	arrowDiagnostic = lazy.Regexp(`^ *--> ([\w@./+-]+):(\d+):\d+$`)
	// ESLint names a file, then lists its messages.
	listedFile       = lazy.Regexp(`^[\w@./+-]+\.\w+$`)
	listedDiagnostic = lazy.Regexp(`^ +(\d+):\d+ +error +(.*)$`)
	aside            = lazy.Regexp(`^(warning|note|help|info)\b|^in \S+$|Warning: `)
)

// diagnostics finds the errors that compilers and linters tie to a line.
func diagnostics(lines []string) []Failure {
	var found []Failure
	add := func(path, line, message string) {
		if !aside.MatchString(message) && !strings.HasPrefix(path, "/") {
			found = append(found, Failure{
				Kind: Diagnostic, Path: strings.TrimPrefix(path, "./"), Line: number(line),
				Message: strings.Join(strings.Fields(message), " "), Unbuilt: true,
			})
		}
	}
	file := ""
	for i, line := range lines {
		if m := plainDiagnostic.FindStringSubmatch(line); m != nil {
			add(m[1], m[2]+m[3], m[4])
		} else if m := arrowDiagnostic.FindStringSubmatch(line); m != nil && i > 0 {
			add(m[1], m[2], lines[i-1])
		} else if m := listedDiagnostic.FindStringSubmatch(line); m != nil && file != "" {
			add(file, m[1], m[2])
		} else if listedFile.MatchString(line) {
			file = line
		}
	}
	return found
}

var notFound = lazy.Regexp(strings.Join([]string{
	`^(?:/usr/bin/)?env: ['‘]?([\w.+-]+)['’]?: (?:No such file|Permission denied)`,
	`^\S+: (?:(?:line )?\d+: )?(?:\S+: )?([\w.+-]+): (?:(?:command )?not found|Permission denied)$`,
	`^make\S*: ([\w.+-]+): (?:No such file or directory|Command not found)$`,
	`^\S*python[\d.]*: No module named (\w+)$`,
}, "|"))

// missingTool names the program that a run couldn't find. One with a path doesn't count: that is a
// file of the repository's, which the branch answers for.
func missingTool(lines []string, exitCode int) string {
	for _, line := range slices.Backward(lines) {
		if m := notFound.FindStringSubmatch(line); m != nil && (m[2] == "" || exitCode == 126 || exitCode == 127 || exitCode == 2) {
			return m[1] + m[2] + m[3] + m[4]
		}
	}
	return ""
}

// number reads digits that a pattern has matched. No digits are zero. It is capped, so that no sum overflows.
func number(digits string) int {
	n, _ := strconv.ParseInt(digits, 10, 32)
	return int(n)
}
