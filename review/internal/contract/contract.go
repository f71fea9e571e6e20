// Package contract reads what an issue asks for: its criteria, allowed files, risk class and base.
package contract

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wavegate/internal/glob"
	"wavegate/internal/lazy"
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

	sections := split(outline(text))
	for _, s := range sections {
		var f *fault
		switch s.topic {
		case topicCriteria:
			c.Criteria = append(c.Criteria, s.criteria()...)
			for _, sentence := range s.passedOver() {
				c.Notes = append(c.Notes, fmt.Sprintf("%q stands beside the list of criteria, and was not read as one", sentence))
			}
		case topicFiles:
			f = c.readFiles(s)
		case topicRisk:
			f = c.readRisk(s.firstText())
		case topicBase:
			if name := strings.Trim(s.firstText(), "`*_ "); !strings.Contains(name, " ") {
				c.Base = name
			}
		case topicUnknown, topicWishes, topicAside:
		}
		if f != nil {
			return fail(f.near, f.problem, f.mend)
		}
	}
	if f := c.settleCriteria(sections); f != nil {
		return fail(f.near, f.problem, f.mend)
	}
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

// settleCriteria looks elsewhere when no heading named the criteria, and notes the checklists that
// were passed over when one did.
func (c *Contract) settleCriteria(sections []section) *fault {
	const mend = `list the criteria under a heading "## Acceptance criteria"`
	var checklists []section
	for _, s := range sections {
		if s.topic != topicCriteria && s.topic != topicFiles {
			checklists = append(checklists, s.checklists()...)
		}
	}
	if i := slices.IndexFunc(sections, func(s section) bool { return s.topic == topicCriteria }); i >= 0 {
		if len(c.Criteria) == 0 {
			return &fault{sections[i].title, fmt.Sprintf("the section %q holds no criterion", sections[i].title), "list the criteria there, or remove the heading"}
		}
	} else if candidates := slices.DeleteFunc(slices.Clone(checklists), func(s section) bool { return s.topic == topicAside }); len(candidates) > 1 {
		return &fault{candidates[1].firstText(), fmt.Sprintf("there are %d checklists, and no heading says which holds the criteria", len(candidates)), mend}
	} else {
		for _, s := range sections {
			if s.topic == topicWishes && s.hasList() {
				c.Criteria = append(c.Criteria, s.criteria()...)
			} else if s.topic == topicUnknown && len(s.checklists()) > 0 {
				c.Criteria = append(c.Criteria, s.checklists()[0].criteria()...)
			}
		}
		checklists = slices.DeleteFunc(checklists, func(s section) bool { return s.topic == topicUnknown || s.topic == topicWishes })
	}
	for _, s := range checklists {
		c.Notes = append(c.Notes, fmt.Sprintf("the checklist that starts %q was not read as criteria", s.firstText()))
	}
	return nil
}

var (
	codeSpan   = lazy.Regexp("`+([^`]+)`+")
	forbidding = lazy.Regexp("(?i)^[*_`]*(!|(do not|don.t|never|not|no|except|excluding|avoid|must not|leave) )")
	pathLike   = lazy.Regexp(`/|\*|\.\w`)
)

func (c *Contract) readFiles(s section) *fault {
	for _, entry := range s.entries() {
		globs, isExcluded := pathsIn(entry), forbidding.MatchString(entry)
		if len(globs) == 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("%q, under %q, names no file", entry, s.title))
		}
		for _, pattern := range globs {
			pattern = strings.NewReplacer(`\*`, "*", `\_`, "_", `\`, "/").Replace(pattern)
			pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
			if !doublestar.ValidatePattern(pattern) {
				return &fault{entry, fmt.Sprintf("%q is not a valid file pattern", pattern), "close its brackets and braces"}
			}
			if isExcluded {
				c.Excluded = append(c.Excluded, strings.TrimPrefix(pattern, "!"))
			} else {
				c.Files = append(c.Files, pattern)
			}
		}
	}
	return nil
}

// pathsIn finds the paths in a line such as "`a.go`, `b.go` (new)" or "cart/ - the totals".
func pathsIn(entry string) (paths []string) {
	for _, span := range codeSpan.FindAllStringSubmatch(entry, -1) {
		if pathLike.MatchString(span[1]) || strings.HasPrefix(entry, span[0]) {
			paths = append(paths, strings.TrimSpace(span[1]))
		}
	}
	if paths != nil {
		return paths
	}
	words := strings.Fields(entry)
	for _, word := range words {
		word = strings.TrimRight(word, ",;:.")
		if pathLike.MatchString(word) || len(words) == 1 {
			paths = append(paths, word)
		}
	}
	return paths
}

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
