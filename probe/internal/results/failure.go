package results

import (
	"cmp"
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

// testFailure reads a failed test's message and place from the lines that describe it. The place is
// the first in the test's file, which may be unknown, or else the first in the project.
func testFailure(test Test, file string, details []string) Failure {
	failure := Failure{Kind: TestFailure, Suite: test.Suite, Name: test.Name}
	for i, line := range details {
		line = uncommented(line)
		if m := complaint.FindStringSubmatch(line); m != nil && failure.Message == "" {
			failure.Message = m[1] + m[2] + m[3]
		} else if line == "error: |-" && i+1 < len(details) {
			failure.Message = strings.TrimSpace(details[i+1])
		}
	}
	failure.Path, failure.Line = placeOf(file, details)
	failure.Unbuilt = lang.LacksCode(failure.Message) || (failure.Message == "" && slices.ContainsFunc(details, lang.LacksCode))
	return failure
}

// thrownFailure is testFailure for details that start with the message, as a JavaScript error does.
func thrownFailure(test Test, file string, details []string) Failure {
	failure := testFailure(test, file, details)
	failure.Message = cmp.Or(opening(details), failure.Message)
	return failure
}

// loadFailure is a file of tests that failed before any of them ran.
func loadFailure(file string, details []string) Failure {
	failure := testFailure(Test{Suite: file}, file, details)
	failure.Kind, failure.Unbuilt, failure.Message = BuildError, true, cmp.Or(failure.Message, opening(details))
	return failure
}

func uncommented(line string) string {
	return strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(line), "#"))
}

// afterMessage matches where a message is over: a stack, a quotation of the source, or a rule.
var afterMessage = lazy.Regexp(`^(?:at .*(?::\d+\)?|\))(?: \{)?$|❯ |>? *\d+ ?\||⎯{3}|stack backtrace:|note: run with)`)

// opening joins the first lines of a message. It cuts no line, since half a secret wouldn't be masked.
func opening(details []string) string {
	const most = 8
	var message []string
	for _, line := range details {
		line = strings.TrimSpace(line)
		if len(message) == most || afterMessage.MatchString(line) {
			break
		} else if line != "" {
			message = append(message, line)
		}
	}
	return strings.Join(message, " ")
}

var lineAfterFile = lazy.Regexp(`^(?::|", line | line )(\d+)`)

func placeOf(file string, details []string) (path string, line int) {
	for _, text := range details {
		// A file's name may hold anything, so it is looked for as it is.
		if at := strings.Index(text, file); file != "" && at >= 0 && !words.InName(text, at-1) && !strings.Contains(text, "node_modules/") {
			if m := lineAfterFile.FindStringSubmatch(text[at+len(file):]); m != nil {
				return file, words.Number(m[1])
			}
		}
		if path == "" {
			path, line = projectPlace(text)
		}
	}
	return path, line
}

// projectPlace returns the place that a line names, unless that lies in a library.
func projectPlace(text string) (path string, line int) {
	m := place.FindStringSubmatch(text)
	if m == nil || libraryPlace.MatchString(m[1]) || strings.Contains(text, "node:") {
		return "", 0
	}
	return strings.TrimPrefix(m[1], "./"), words.Number(m[2])
}

// outermostFile returns the project's file in which a JavaScript stack starts, which is the test's.
func outermostFile(details []string) string {
	for _, text := range slices.Backward(details) {
		if path, _ := projectPlace(text); path != "" && strings.HasPrefix(strings.TrimSpace(text), "at ") {
			return path
		}
	}
	return ""
}

var (
	// path:3:7: message, from most compilers and linters, and path(3,7): message, from tsc.
	plainDiagnostic = lazy.Regexp(`^(?:vet: )?([\w@./+-]+\.\w+)(?::(\d+)(?::\d+)?:?|\((\d+),\d+\):) +(\S.*)$`)
	// Maven's form of javac's messages, and the linker's, which has no line.
	mavenDiagnostic  = lazy.Regexp(`^\[ERROR\] ([\w@./+-]+\.\w+):\[(\d+),\d+\] (\S.*)$`)
	linkerDiagnostic = lazy.Regexp(`^(?:\S*ld: )?([\w@./+-]+\.\w+):(?:(\d+):?)?(?:\(\S+\):)? (undefined reference to .*)$`)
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
	file, repeated := "", map[string]bool{} // Maven prints each message twice
	for i, line := range lines {
		if m := plainDiagnostic.FindStringSubmatch(line); m != nil {
			add(m[1], m[2]+m[3], m[4])
		} else if m := mavenDiagnostic.FindStringSubmatch(line); m != nil {
			if !repeated[line] {
				add(m[1], m[2], m[3])
			}
			repeated[line] = true
		} else if m := linkerDiagnostic.FindStringSubmatch(line); m != nil {
			add(m[1], m[2], m[3])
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
