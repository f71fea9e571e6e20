package results

import (
	"encoding/json"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

var (
	// Either may follow what a test printed without a final newline.
	goTestStart = lazy.Regexp(`^(?:\S.*)?=== (?:RUN|CONT|NAME) +(\S+)$`)
	goTestEnd   = lazy.Regexp(`^(.*)--- (PASS|FAIL|SKIP): (\S+) \([^()]*\)$`)
	goPackage   = lazy.Regexp(`^(ok|FAIL|\?) *\t(\S+)\s+(\d.*|\(cached\).*|\[.*)$`)
	goStatuses  = map[string]Status{"pass": Passed, "fail": Failed, "skip": Skipped}
)

// goEvent is one line of go test -json.
type goEvent struct{ Action, Package, Test, Output string }

// goRun collects the tests of one package.
type goRun struct {
	names   []string
	started map[string]bool
	status  map[string]Status
	output  map[string][]string // by test; "" holds the package's own
}

func newGoRun() *goRun {
	return &goRun{started: map[string]bool{}, status: map[string]Status{}, output: map[string][]string{}}
}

// end records a result. Under -count a test has several, and a failure outweighs the others.
func (g *goRun) end(test string, status Status) {
	if g.status[test] == "" {
		g.names = append(g.names, test)
	}
	if g.status[test] != Failed {
		g.status[test] = status
	}
}

// isResult tells the result of a test from a line that only quotes one. Before is the text ahead of it.
func (g *goRun) isResult(before, test string) bool {
	top, _, _ := strings.Cut(test, "/")
	switch {
	case strings.TrimSpace(before) == "":
		return len(g.started) == 0 || g.started[top]
	case len(g.started) == 0: // without -v, where what a test logs is indented
		return indentOf(before) == 0
	}
	return g.started[top] && g.status[test] == "" && !goLog.MatchString(before)
}

// readGoJSON reads the events of go test -json, and returns the lines that aren't its tests'.
func (r *Results) readGoJSON(lines []string) (rest []string) {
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
		case event.Action == "run":
			run.started[event.Test] = true
		case status != "" && event.Test != "":
			run.end(event.Test, status)
		case status != "":
			r.addGoPackage(event.Package, run, status == Failed)
			delete(packages, event.Package)
		}
	}
	return rest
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
		if m := submatchAround(goTestStart, "=== ", line); m != nil {
			test = m[1]
			run.started[test] = true
		} else if m := submatchAround(goTestEnd, "--- ", line); m != nil && run.isResult(m[1], m[3]) {
			test = m[3]
			run.end(test, goStatuses[strings.ToLower(m[2])])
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

// submatchAround spares a pattern that can start anywhere the many lines that lack its fixed text.
func submatchAround(pattern *lazy.Pattern, fixed, line string) []string {
	if !strings.Contains(line, fixed) {
		return nil
	}
	return pattern.FindStringSubmatch(line)
}

func (r *Results) addGoPackage(pkg string, run *goRun, failed bool) {
	r.Readable, pkg = true, bounded(pkg)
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
		for i, c := range name[:min(len(name), longestHeading)] {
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
	if !failed {
		return
	}
	panicked, message := run.panicMessage()
	if r.Failed > failedBefore && message != "" {
		// With -json, the panic of a subtest is printed as its parent's.
		if last := &r.Failures[len(r.Failures)-1]; strings.HasPrefix(last.Name, panicked+"/") {
			*last = goFailure(pkg, last.Name, run.output[panicked])
		}
	}
	if message != "" || r.Failed == failedBefore {
		r.Failures = append(r.Failures, Failure{Kind: Crash, Suite: pkg, Message: message})
	}
	r.StoppedEarly = r.StoppedEarly || message != "" || run.leftOneOpen()
}

// leftOneOpen reports whether a test started and never ended, as when it calls os.Exit.
func (g *goRun) leftOneOpen() bool {
	for test := range g.started {
		if g.status[test] == "" && !strings.HasPrefix(test, "Benchmark") {
			return true
		}
	}
	return false
}

func isPanic(line string) bool {
	return strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")
}

// panicMessage returns a panic's first line, and the test in whose output it is.
func (g *goRun) panicMessage() (test, message string) {
	for name, lines := range g.output {
		if at := slices.IndexFunc(lines, isPanic); at >= 0 && (message == "" || name < test) {
			test, message = name, lines[at]
		}
	}
	return test, message
}

var (
	goLog   = lazy.Regexp(`^(?:\S.*?)? {4,}(\S+\.go):(\d+):(?: (.*))?$`)
	goFrame = lazy.Regexp(`^\t(\S+_test\.go):(\d+)(?: \+0x\w+)?$`)
)

// goFailure points at a panic, in the test's own file, or else at the last thing that the test said.
func goFailure(pkg, name string, output []string) Failure {
	failure := Failure{Kind: TestFailure, Suite: pkg, Name: name}
	var said []string
	continues := false
	for i, line := range output {
		if isPanic(line) {
			said = []string{line}
			if at := slices.IndexFunc(output[i:], goFrame.MatchString); at >= 0 {
				m := goFrame.FindStringSubmatch(output[i+at])
				failure.Path, failure.Line = m[1], words.Number(m[2])
			}
			break
		}
		if m := goLog.FindStringSubmatch(line); m != nil {
			failure.Path, failure.Line, said, continues = m[1], words.Number(m[2]), []string{m[3]}, true
		} else if continues = continues && indentOf(line) >= 8 && !goTestEnd.MatchString(line); continues {
			said = append(said, line)
		}
	}
	if said == nil { // an example, or a test that printed why and called Fail
		said = lists.Filter(output, func(line string) bool { return !goFraming.MatchString(line) })
	}
	failure.Message = opening(said)
	return failure
}

var goFraming = lazy.Regexp(`^=== [A-Z]+ |--- FAIL: |^FAIL$|^exit status \d+$`)
