package review

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"wavegate/review/internal/policy"
	"wavegate/review/internal/source"
)

// selector says how a test runner is told to run one test of one file.
type selector struct {
	runner     string // a word of the command
	extensions string
	marker     string // text that shows a file to be written for this runner
	args       func(file, name string) []string
}

func byPattern(flag string) func(file, name string) []string {
	return func(file, name string) []string { return []string{file, flag, regexp.QuoteMeta(name)} }
}

var selectors = []selector{
	{"go", ".go", "testing", func(file, name string) []string {
		return []string{strings.TrimSuffix("./"+path.Dir(file), "/."), "-run", "^" + name + "$"}
	}},
	{"cargo", ".rs", "#[test]", func(_, name string) []string { return []string{name} }},
	{"pytest", ".py", "pytest", byPattern("-k")},
	{"unittest", ".py", "unittest", byPattern("-k")},
	{"--test", source.Scripts, "node:test", func(file, name string) []string {
		return []string{"--test-name-pattern=" + regexp.QuoteMeta(name), file}
	}},
	{"vitest", source.Scripts, "vitest", byPattern("-t")},
	{"jest", source.Scripts, "jest", byPattern("-t")},
	{"mocha", source.Scripts, "mocha", byPattern("-g")},
}

// testCommands orders the policy's test commands: first those that verify uses.
func (f *facts) testCommands() []string {
	unused := func(command string) int {
		if slices.ContainsFunc(f.policy.Verify, func(step policy.Step) bool { return strings.Contains(step.Run, command) }) {
			return 0
		}
		return 1
	}
	return slices.SortedStableFunc(slices.Values(f.policy.TestCommands), func(a, b string) int { return unused(a) - unused(b) })
}

// selectorFor picks the test command that suits a file. It is empty if none is known to.
func (f *facts) selectorFor(file *file) (command string, best selector) {
	for _, candidate := range f.testCommands() {
		for _, s := range selectors {
			if !slices.Contains(strings.Fields(candidate), s.runner) || !slices.Contains(strings.Fields(s.extensions), path.Ext(file.Path)) {
				continue
			}
			if command == "" || (!strings.Contains(file.after, best.marker) && strings.Contains(file.after, s.marker) && command != f.testCommands()[0]) {
				command, best = candidate, s
			}
		}
	}
	return command, best
}

func (f *facts) likeliestTestCommand() string {
	for _, file := range f.diff.files {
		if command, _ := f.selectorFor(file); command != "" {
			return command
		}
	}
	return cmp.Or(append(f.testCommands(), "<a test command>")...)
}

// candidates returns a command for each test that the branch wrote.
func (f *facts) candidates() (lines []string) {
	for _, file := range f.diff.files {
		dir := path.Dir(file.Path)
		for dir != "." && !slices.ContainsFunc([]string{"go.mod", "package.json", "pyproject.toml", "Cargo.toml"}, func(name string) bool {
			return f.diff.tree[path.Join(dir, name)].Exists()
		}) {
			dir = path.Dir(dir)
		}
		command, selector := f.selectorFor(file)
		add := func(command string, args ...string) {
			for _, arg := range args {
				command += " " + quote(arg)
			}
			lines = append(lines, commandIn(dir, command))
		}
		relative := strings.TrimPrefix(file.Path, dir+"/")
		if command != "" {
			for _, test := range file.touchedTests() {
				add(command, selector.args(relative, test.Name)...)
			}
		} else if file.isTest && file.New.IsFile() && policy.IsCode(file.Path) && len(f.policy.TestCommands) > 0 {
			add(f.testCommands()[0], relative)
		}
	}
	return lines
}

// suggest tries the branch's new tests one by one, if some criterion could use one. It returns the
// commands that pass at the head and fail on the control, so each is known to work as a Proves: line.
func (b *bench) suggest(ctx context.Context, l *lab) (suggestions []string) {
	const most = 8
	f := *b.facts
	if f.lab = l; ctx.Err() != nil || !slices.ContainsFunc(f.choices, func(c choice) bool {
		return c.chosenBy != byIssue && !c.criterion.IsPreserved() && f.rule(c).status == Partial
	}) {
		return nil
	}
	lines := f.candidates()
	for _, line := range lines[:min(len(lines), most)] {
		command, err := f.readCommand(line)
		if err != nil {
			continue
		}
		e := &experiment{job: *f.probeJob(command, line), byBranch: true, contrast: true}
		e.job.purpose = "look for a probe"
		if b.experiment(ctx, e); ctx.Err() != nil || f.ruleByProbe(choice{}, e).status != Met {
			continue
		}
		// A test that is some other criterion's whole proof is spoken for.
		if tests := e.ownPasses(f.diff); len(tests) == 0 || !slices.ContainsFunc(f.choices, func(c choice) bool {
			return c.job != nil && f.rule(c).status == Met && slices.Equal(l.experiments[c.key()].ownPasses(f.diff), tests)
		}) {
			suggestions = append(suggestions, line)
		}
	}
	return suggestions
}
