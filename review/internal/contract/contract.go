// Package contract reads what an issue asks for: its criteria, allowed files, risk class and base.
package contract

import (
	"cmp"
	"slices"
	"strings"

	"wavegate/internal/glob"
	"wavegate/review/internal/input"
	"wavegate/review/internal/risk"
)

// Contract is what an issue asks for.
type Contract struct {
	Criteria []Criterion `json:"criteria"`
	Files    []string    `json:"files"`
	Excluded []string    `json:"excluded,omitempty"` // whatever Files says
	Risk     risk.Class  `json:"risk"`
	Base     string      `json:"base,omitempty"`
	// Notes name what looked like part of the contract and wasn't read as such.
	Notes []string `json:"notes,omitempty"`
	// Warnings name the criteria that no branch could meet as they are written.
	Warnings []string `json:"warnings,omitempty"`
}

// Parse reads an issue's Markdown and labels. When it can't tell what the criteria are, it returns
// an InputError, never an empty list.
func Parse(file input.File, labels []string) (Contract, error) {
	c := Contract{Criteria: []Criterion{}, Files: []string{}}
	text, err := file.Text()
	if err != nil {
		return c, err
	}
	fail := func(near, problem, mend string) (Contract, error) {
		line := 0
		if at := strings.Index(text, near); at >= 0 && near != "" {
			line = strings.Count(text[:at], "\n") + 1
		}
		return Contract{Criteria: []Criterion{}, Files: []string{}}, file.Error(line, problem, mend)
	}

	sections, err := sectionsOf(file, text)
	if err != nil {
		return c, err
	}
	for _, s := range sections {
		var f *fault
		switch s.topic {
		case topicFiles:
			f = c.readFiles(s)
		case topicRisk:
			f = c.readRisk(s.firstText())
		case topicBase:
			if name := strings.Trim(s.firstText(), "*_ "+quotes); !strings.Contains(name, " ") {
				c.Base = name
			}
		case topicUnknown, topicCriteria, topicWishes, topicAside:
		}
		if f != nil {
			return fail(f.near, f.problem, f.mend)
		}
	}
	if f := c.settleCriteria(sections); f != nil {
		return fail(f.near, f.problem, f.mend)
	}
	c.classify()
	for _, label := range labels {
		if name, ok := strings.CutPrefix(strings.ToLower(label), "risk/"); ok {
			if class, ok := risk.Parse(name); ok && class.Exceeds(c.Risk) {
				c.Risk = class
			}
		}
	}
	return c, nil
}

// fault is why an issue can't be read. Near is text on the line at fault.
type fault struct{ near, problem, mend string }

// Allows reports whether the contract lets the branch change the file. A folder allows all in it.
func (c Contract) Allows(path string) bool {
	matches := func(globs []string) bool { return slices.Contains(globs, path) || glob.Set(globs).Match(path) }
	return (len(c.Files) == 0 || matches(c.Files)) && !matches(c.Excluded)
}

// Scope says which files the contract allows.
func (c Contract) Scope() string {
	scope := cmp.Or(strings.Join(c.Files, ", "), "any")
	if len(c.Excluded) > 0 {
		scope += ", but not " + strings.Join(c.Excluded, ", ")
	}
	return scope
}
