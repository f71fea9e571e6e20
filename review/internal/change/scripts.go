package change

import (
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/words"
	"wavegate/review/internal/policy"
)

// This file finds the scripts that the verify commands run.

var (
	// started matches a file in the place of a command, or of an interpreter's script.
	started = lazy.Regexp(`(?m)(?:^|[;&|]|\b(?:then|do|exec) )\s*(?:\w+=\S* +)*(?:(?:(?:ba|da|z)?sh|node|python3?|ruby|perl|tsx|go run)(?: -[a-bd-ln-z]+)* +)?([\w./-]*[./][\w-]+)(?:\s|$|[;&|])`)
	// startedByShell matches one that a script or a Makefile hands to a shell. Others may be the product.
	startedByShell = lazy.Regexp(`\b(?:ba|da)?sh(?: -\w+)* +([\w./-]+\.(?:ba)?sh)\b`)
)

// scriptsOf returns the files that the verify commands themselves start.
func scriptsOf(p *policy.Policy) (files []string) {
	for _, step := range p.Verify {
		for _, m := range started.FindAllStringSubmatch(step.Run, -1) {
			if p.RunsTests(step) || !step.MayBuild() {
				files = append(files, path.Join(step.Dir, m[1]))
			}
		}
	}
	return files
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

// isStarted reports whether a verify command runs the file, by itself or through a shell.
func (d *Diff) isStarted(file string) bool {
	for name, text := range d.starters {
		for _, m := range startedByShell.FindAllStringSubmatch(text, -1) {
			isListed := slices.Contains(d.scripts, name) || strings.Contains(ruleOf(text, m[0]), "test")
			if isListed && !d.testFiles.Match(name) && (path.Clean(m[1]) == file || path.Join(path.Dir(name), m[1]) == file) {
				return true
			}
		}
	}
	return slices.Contains(d.scripts, file)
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

// StartsScriptWith reports whether a command starts a script that has a line of some sort, or a task whose line is.
func (d *Diff) StartsScriptWith(command string, is func(line string) bool) bool {
	for name, text := range d.starters {
		for line := range strings.Lines(text) {
			if is(line) && (words.Mentions(name, command) || strings.Contains(ruleOf(text, line)+line, "test")) {
				return true
			}
		}
	}
	return false
}
