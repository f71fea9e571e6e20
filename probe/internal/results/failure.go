package results

import (
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var (
	place        = lazy.Regexp(`([\w@./+-]+\.[a-z]\w{0,4})(?::|", line | line )(\d+)`)
	libraryPlace = lazy.Regexp(`^/|^\.\./|node_modules/|site-packages/`)
	complaint    = lazy.Regexp(`^(?:E {2,}(\S.*)|(\w*(?:Error|Exception)\b.*: .*|assertion .*)|(?:error|message): ['"]?([^|>].*?)['"]?)$`)
)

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
			failure.Path, failure.Line, provisional = path, words.Number(m[2]), strings.HasPrefix(line, "location:")
		}
	}
	failure.Unbuilt = lang.LacksCode(failure.Message) || (failure.Message == "" && slices.ContainsFunc(details, lang.LacksCode))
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
				Kind: Diagnostic, Path: strings.TrimPrefix(path, "./"), Line: words.Number(line),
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
}, "|"))

// missingTool names the program that a run couldn't find. One with a path doesn't count: that is a
// file of the repository's, which the branch answers for.
func missingTool(lines []string, exitCode int) string {
	for _, line := range slices.Backward(lines) {
		if m := notFound.FindStringSubmatch(line); m != nil && (m[2] == "" || exitCode == 126 || exitCode == 127 || exitCode == 2) {
			return m[1] + m[2] + m[3]
		}
		if runner := lang.MissingRunner(line); runner != "" {
			return runner
		}
	}
	return ""
}
