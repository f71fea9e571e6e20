package change

import (
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/policy"
)

// This file finds the scripts that the verify commands run.

var (
	// started matches a file in the place of a command, or of an interpreter's script.
	started = lazy.Regexp(`(?m)(?:^|[;&|]|\b(?:then|do|exec) )\s*(?:\w+=\S* +)*(?:(?:(?:ba|da|z)?sh|node|python3?|ruby|perl|tsx|go run)(?: -[a-bd-ln-z]+)* +)?([\w./-]*[./][\w-]+)(?:\s|$|[;&|])`)
	// startedByShell matches one that a script or a Makefile hands to a shell. Others may be the product.
	startedByShell = lazy.Regexp(`\b(?:ba|da)?sh(?: -\w+)* +([\w./-]+\.(?:ba)?sh)\b`)
	fileName       = lazy.Regexp(`[\w-]+(?:\.\w+)+`)
	testFolder     = lazy.Regexp(`\b(?:tests?|spec)/`)
)

// scriptsOf returns the files that the verify commands themselves start.
func scriptsOf(p *policy.Policy) []string {
	return startedIn(p, func(step policy.Step) []string { return []string{step.Run} })
}

// ScriptsOf returns the text of those that one command starts.
func (d *Diff) ScriptsOf(step policy.Step) []string {
	own := lists.Filter(d.scripts, func(script string) bool { return words.Mentions(path.Base(script), step.Run) })
	return lists.Map(own, func(script string) string { return d.starters[script] })
}

// filesStarted returns those that they start through the anchor's scripts and tasks too.
func (d *Diff) filesStarted(p *policy.Policy) []string { return startedIn(p, d.AnchorCommands) }

func startedIn(p *policy.Policy, linesOf func(policy.Step) []string) (files []string) {
	for _, step := range lists.Filter(p.Verify, func(step policy.Step) bool { return p.RunsTests(step) || !step.MayBuild() }) {
		for _, line := range linesOf(step) {
			for _, m := range started.FindAllStringSubmatch(strings.TrimLeft(line, "\t@"), -1) {
				files = append(files, path.Join(step.Dir, m[1]))
			}
		}
	}
	return files
}

// startsTests reports whether a script has a command with a folder of tests, or with a test runner.
func startsTests(script string) bool {
	lines := linesRun(script)
	return slices.ContainsFunc(lines, testFolder.MatchString) ||
		slices.ContainsFunc(lang.TestCommands(), func(command string) bool { return words.Mentions(command, lines...) })
}

// scriptStarters returns the files through which a verify command could start a script.
func scriptStarters(tree gitops.Tree, scripts []string) (starters []string) {
	for name, entry := range tree {
		if entry.IsFile() && !lang.IsVendored(name) && (lang.CanStartScripts(name) || slices.Contains(scripts, name)) {
			starters = append(starters, name)
		}
	}
	return starters
}

// isStarted reports whether a verify command runs the file, by itself or through a shell. Any other
// that it starts may be the product, and counts only if it started tests in turn.
func (d *Diff) isStarted(f *File) bool {
	file := f.OldPath
	for name, text := range d.starters {
		for _, m := range startedByShell.FindAllStringSubmatch(text, -1) {
			isListed := slices.Contains(d.scripts, name) || strings.Contains(ruleOf(text, m[0]), "test")
			if isListed && !d.testFiles.Match(name) && (path.Clean(m[1]) == file || path.Join(path.Dir(name), m[1]) == file) {
				return true
			}
		}
	}
	builds := policy.Step{Run: file}.MayBuild()
	return slices.Contains(d.scripts, file) || (slices.Contains(d.startedByTasks, file) && !builds && startsTests(f.Before))
}

var testAffix = lazy.Regexp(`^test[_-]|[_-](?:test|spec)$`)

// picksTests reports whether a verify command's script reads the file, as data or as a module beside it,
// and the branch changes a line of it that names one of the anchor's test files.
func (d *Diff) picksTests(f *File) bool {
	isRead := slices.ContainsFunc(d.scripts, func(script string) bool {
		if lang.IsCode(f.OldPath) {
			return path.Dir(script) == path.Dir(f.OldPath) && words.Mentions(stemOf(f.OldPath), linesRun(d.starters[script])...)
		}
		return words.Mentions(path.Base(f.OldPath), linesRun(d.starters[script])...)
	})
	if !isRead || lang.IsManifest(f.Path) {
		return false
	}
	changed := map[string]bool{}
	for _, line := range slices.Concat(f.Added(), f.Removed()) {
		changed[strings.Trim(line, "#-, \t\r\n\"'")] = true
		for _, name := range fileName.FindAllString(line, -1) {
			changed[name] = true
		}
	}
	for name := range d.Tree {
		isNamed := changed[path.Base(name)] || changed[stemOf(name)] || changed[testAffix.ReplaceAllString(stemOf(name), "")]
		if isNamed && stemOf(name) != "" && d.testFiles.Match(name) && (d.File(name) == nil || d.File(name).Old.Exists()) {
			return true
		}
	}
	return false
}

// ruleOf returns the line that has a command, with the line that names its Makefile's rule.
func ruleOf(text, command string) string {
	lines := strings.Split(text[:strings.Index(text, command)], "\n")
	for _, line := range slices.Backward(lines) {
		if !strings.HasPrefix(line, "\t") {
			return line
		}
	}
	return ""
}
