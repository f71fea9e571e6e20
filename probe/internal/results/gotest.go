package results

import (
	"encoding/json"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var (
	goTestStart = lazy.Regexp(`^=== (?:RUN|CONT|NAME) +(\S+)`)
	goTestEnd   = lazy.Regexp(`^\s*--- (PASS|FAIL|SKIP): (\S+) \(`)
	goPackage   = lazy.Regexp(`^(ok|FAIL|\?) *\t(\S+)\s+(\d.*|\(cached\).*|\[.*)$`)
	goStatuses  = map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}
)

// goEvent is one line of go test -json.
type goEvent struct{ Action, Package, Test, Output string }

// goRun collects the tests of one package.
type goRun struct {
	names  []string
	status map[string]Status
	output map[string][]string // by test; "" holds the package's own
}

func newGoRun() *goRun { return &goRun{status: map[string]Status{}, output: map[string][]string{}} }

func (g *goRun) end(test string, status Status) {
	if g.status[test] == "" {
		g.names = append(g.names, test)
	}
	g.status[test] = status
}

// readGo reads go test's output, JSON or text, and returns the lines that aren't its tests'.
func (r *Results) readGo(lines []string) (rest []string) {
	packages := map[string]*goRun{}
	for _, line := range lines {
		var event goEvent
		if !strings.HasPrefix(line, `{"`) || json.Unmarshal([]byte(line), &event) != nil || event.Action == "" {
			rest = append(rest, line)
			continue
		}
		text := strings.TrimSuffix(event.Output, "\n")
		if event.Package == "" {
			rest = append(rest, text) // the compiler's
			continue
		}
		if packages[event.Package] == nil {
			packages[event.Package] = newGoRun()
		}
		run := packages[event.Package]
		switch status := goStatuses[event.Action]; {
		case event.Action == "output":
			run.output[event.Test] = append(run.output[event.Test], text)
		case status != "" && event.Test != "":
			run.end(event.Test, status)
		case status != "":
			r.addGoPackage(event.Package, run, status == Failed)
			delete(packages, event.Package)
		}
	}
	return r.readGoText(rest)
}

func (r *Results) readGoText(lines []string) (rest []string) {
	run, test, start := newGoRun(), "", -1
	for i, line := range lines {
		if m := goPackage.FindStringSubmatch(line); m != nil {
			run.output[""] = append(run.output[""], line)
			r.addGoPackage(m[2], run, m[1] == "FAIL")
			run, test, start = newGoRun(), "", -1
			continue
		}
		if m := goTestStart.FindStringSubmatch(line); m != nil {
			test = m[1]
		} else if m := goTestEnd.FindStringSubmatch(line); m != nil {
			test = m[2]
			run.end(test, goStatuses[strings.ToLower(m[1])])
		}
		switch {
		case test == "":
			rest = append(rest, line)
		case start < 0:
			start = i
		}
		run.output[test] = append(run.output[test], line)
	}
	if start >= 0 { // no package line followed, so these weren't Go's after all
		rest = append(rest, lines[start:]...)
	}
	return rest
}

func (r *Results) addGoPackage(pkg string, run *goRun, failed bool) {
	r.Readable = true
	said := func(texts ...string) bool {
		return slices.ContainsFunc(run.output[""], func(line string) bool {
			return goPackage.MatchString(line) && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(line, text) })
		})
	}
	switch {
	case said("(cached)"):
		r.Cached = true
		return
	case said("[no tests to run]"): // a parent passes even when the pattern matches none of its subtests
		return
	case said("[build failed]", "[setup failed]"):
		r.Failures = append(r.Failures, Failure{Kind: BuildError, Suite: pkg, Message: "doesn't build", Unbuilt: true})
		return
	}

	// A parent counts only when it failed by itself: it "passes" when all its subtests skip.
	parents, blamed := map[string]bool{}, map[string]bool{}
	for _, name := range run.names {
		for i, c := range name {
			if c == '/' {
				parents[name[:i]] = true
				blamed[name[:i]] = blamed[name[:i]] || run.status[name] == Failed
			}
		}
	}
	failedBefore := r.Failed
	for _, name := range run.names {
		status := run.status[name]
		if blamed[name] || (parents[name] && status != Failed) {
			continue
		}
		r.add(Test{Suite: pkg, Name: name, Status: status})
		if status == Failed {
			r.Failures = append(r.Failures, goFailure(pkg, name, run.output[name]))
		}
	}
	if message := run.panicMessage(); failed && (message != "" || r.Failed == failedBefore) {
		r.Failures = append(r.Failures, Failure{Kind: Crash, Suite: pkg, Message: message})
	}
}

func (g *goRun) panicMessage() string {
	var messages []string
	for _, lines := range g.output {
		for _, line := range lines {
			if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
				messages = append(messages, line)
			}
		}
	}
	if len(messages) == 0 {
		return ""
	}
	return slices.Min(messages)
}

var goLocation = lazy.Regexp(`^\s+(\S+\.go):(\d+):?(?: \+0x\w+| (.*))?$`)

// goFailure points at the last thing that the test said, or else into its own file in a stack trace.
func goFailure(pkg, name string, output []string) Failure {
	failure := Failure{Kind: TestFailure, Suite: pkg, Name: name}
	for _, line := range output {
		m := goLocation.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		if inTrace := strings.HasPrefix(line, "\t"); !inTrace || (failure.Path == "" && strings.HasSuffix(m[1], "_test.go")) {
			failure.Path, failure.Line, failure.Message = m[1], words.Number(m[2]), m[3]
		}
	}
	return failure
}
