package change

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/policy"
)

// This file follows a verify command through the anchor's scripts, package tasks and Makefile rules.

// task is some text that a command can start by a name.
type task struct {
	name, text string
	by         *lazy.Pattern // matches a line that may start it; nil if any may
}

var (
	packageManager = lazy.Regexp(`\b(?:p?npm|yarn|bun|run-[sp])\b`)
	// makeLine matches a call of make, or the line that heads a rule and lists its prerequisites.
	makeLine = lazy.Regexp(`(?i)\b(?:g?make|just)\b|^[^\s=]+:`)
	makeRule = lazy.Regexp(`(?m)^(\w[\w./-]*)[\w ./-]*:(?:[^=\n].*)?(?:\n[\t ].*)*$|^(\w+) *[:?+]?=.*`)
	// unrun matches a comment, and a message that holds no command.
	unrun = lazy.Regexp("(?:^|\\s)#.*|^\\s*//.*|\\b(?:echo|printf) (?:[^;&|$`]|\\$[^(])*")
)

// AnchorCommands returns the lines that a verify command runs at the anchor, its own among them.
func (d *Diff) AnchorCommands(step policy.Step) []string {
	lines, waiting := linesRun(step.Run), d.anchorTasks(step.Dir)
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		waiting = slices.DeleteFunc(waiting, func(t task) bool {
			isStarted := t.isStartedBy(line)
			if isStarted {
				lines = append(lines, linesRun(t.text)...)
			}
			return isStarted
		})
	}
	return lines
}

func linesRun(text string) []string {
	return lists.Map(strings.Split(text, "\n"), func(line string) string { return unrun.ReplaceAllString(line, "") })
}

func (t task) isStartedBy(line string) bool {
	if t.by == nil {
		return words.Mentions(t.name, line)
	}
	isSeparator := func(c rune) bool { return strings.ContainsRune(" \t;&|()'\"", c) }
	return strings.Contains(line, t.name) && t.by.MatchString(line) && slices.Contains(strings.FieldsFunc(line, isSeparator), t.name)
}

// anchorTasks returns the verify commands' scripts, and the tasks of the files in a folder.
func (d *Diff) anchorTasks(dir string) (tasks []task) {
	for name, text := range d.starters {
		if f := d.File(name); f != nil {
			text = f.Before
		}
		var manifest struct{ Scripts map[string]string }
		switch {
		case slices.Contains(d.scripts, name):
			tasks = append(tasks, task{name: path.Base(name), text: text})
		case path.Dir(name) != path.Clean(dir) && path.Ext(name) != ".mk":
		case json.Unmarshal([]byte(text), &manifest) == nil:
			for script, command := range manifest.Scripts {
				tasks = append(tasks, task{script, command, packageManager})
			}
		case !lang.IsCode(name):
			tasks = append(tasks, makeTasks(text)...)
		}
	}
	return tasks
}

// makeTasks returns a Makefile's rules and variables.
func makeTasks(text string) (tasks []task) {
	for _, m := range makeRule.FindAllStringSubmatch(text, -1) {
		if m[1] != "" {
			tasks = append(tasks, task{m[1], m[0], makeLine})
		} else {
			tasks = append(tasks, task{name: m[2], text: m[0]})
		}
	}
	return tasks
}
