package policy

import (
	"path"
	"regexp"
	"strings"
	"sync"

	"wavegate/internal/lazy"
	"wavegate/review/internal/rowid"
)

// This file reads a task's id from the name of a branch or a file.

// The placeholders of a pattern.
const (
	numberPlace = "{id}"
	keyPlace    = "{key}"
)

// Row reports whether the branch is a row's, and returns the task's id in its name, if the
// pattern has one. A key is so easily read into a name that an earlier match without an id rules it out.
func (p *Policy) Row(branch string) (issue string, isRow bool) {
	for _, pattern := range p.Branches {
		star := `.*`
		if hasKey := strings.Contains(pattern, keyPlace); hasKey && isRow {
			continue
		} else if hasKey {
			star = `.*?` // or it would take the key's first letters
		}
		id, matches := match(template{pattern, star}, branch)
		if id != "" {
			return id, true
		}
		isRow = isRow || matches
	}
	return "", isRow
}

// TaskPattern names the files that each hold a task.
type TaskPattern string

// ID returns the id of the task that a file holds, or "".
func (t TaskPattern) ID(file string) string {
	id, _ := match(template{string(t), `[^/]*?`}, file)
	return id
}

// Takes reports whether the pattern's placeholder is for ids of that form.
func (t TaskPattern) Takes(id string) bool {
	return strings.Contains(string(t), numberPlace) == rowid.IsIssueNumber(id)
}

// Folder returns the deepest folder that holds all of the pattern's files.
func (t TaskPattern) Folder() string {
	return path.Dir(string(t[:strings.IndexAny(string(t), "*{")]) + "x")
}

// TaskIn returns the id of the task that a file holds, or "".
func (p *Policy) TaskIn(file string) string {
	for _, pattern := range p.Tasks {
		if id := pattern.ID(file); id != "" {
			return id
		}
	}
	return ""
}

// template is a pattern, and the expression that its stars stand for.
type template struct{ pattern, star string }

// expressions holds each template's expression, since it is matched against every branch or file.
var expressions sync.Map

func match(t template, name string) (id string, matches bool) {
	known, _ := expressions.Load(t)
	compiled, ok := known.(*lazy.Pattern)
	if !ok {
		folders := t.star + t.star + "/"
		if strings.HasPrefix(t.star, "[^/]") {
			folders = `(?:.*/)?`
		}
		parts := strings.NewReplacer(`\{id\}`, `0*([1-9]\d{0,8})`, `\{key\}`, "("+rowid.KeyForm+")", `\*\*/`, folders, `\*`, t.star)
		compiled = lazy.Regexp("^" + parts.Replace(regexp.QuoteMeta(t.pattern)) + "$")
		expressions.Store(t, compiled)
	}
	m := compiled.FindStringSubmatch(name)
	if len(m) > 1 {
		id = rowid.OfTask(m[1])
	}
	return id, m != nil
}
