package contract

import (
	"fmt"
	"slices"
	"strings"
)

// settleCriteria reads the criteria: those under a heading that names them, or else what the issue asks for
// in other ways. It notes what it passes over.
func (c *Contract) settleCriteria(sections []section) *fault {
	expected := expectations(sections)
	named := slices.IndexFunc(sections, func(s section) bool { return s.topic == topicCriteria })
	if named < 0 {
		return c.readUnnamed(sections, expected)
	}
	// A definition of done is often the same for every issue, so it doesn't replace what a report expects.
	read := make([]reading, len(sections))
	isSpecific := false
	for i, s := range sections {
		if s.topic == topicCriteria {
			read[i].criteria, read[i].passedOver = s.criteria()
			isSpecific = isSpecific || len(read[i].criteria) > 0 && !slices.Contains(generalTitles, fold(s.title))
		}
	}
	for i, s := range sections {
		switch {
		case s.topic == topicCriteria:
			c.take(read[i])
		case !isSpecific && len(expected[i].criteria) > 0:
			c.take(expected[i])
		case s.topic == topicFiles:
		case len(s.checklists()) > 0:
			c.noteChecklists(s.checklists())
		case s.isAboutCriteria && len(s.blocks) > 0, len(expected[i].criteria) > 0, s.topic == topicWishes && s.hasList(),
			!s.inRecord && scenarioTitle.MatchString(s.title):
			c.noteSection(s)
		}
	}
	if title := sections[named].title; len(c.Criteria) == 0 {
		return &fault{title, fmt.Sprintf("the section %q holds no criterion", title), "list the criteria there, or remove the heading"}
	}
	return nil
}

var generalTitles = titles(`definition of done|dod`)

// reading is what a section gave.
type reading struct {
	criteria   []Criterion
	passedOver []string // sentences beside the criteria
}

func (c *Contract) take(r reading) {
	c.Criteria = append(c.Criteria, r.criteria...)
	for _, sentence := range r.passedOver {
		c.Notes = append(c.Notes, fmt.Sprintf("%q stands beside the list of criteria, and was not read as one", sentence))
	}
}

// readUnnamed reads an issue in which no heading names the criteria. They are what it expects, its
// requirements and scenarios, and its only checklist.
func (c *Contract) readUnnamed(sections []section, expected []reading) *fault {
	form, checklists := formOf(sections), 0
	var second section
	for i, s := range sections {
		c.take(expected[i])
		lists := s.checklistsBeside(expected[i])
		switch {
		case s.topic == topicFiles, len(expected[i].criteria) > 0 && len(lists) == 0 && (s.topic != topicWishes || s.isExpectation()):
		case s.isExpectation() && len(expected[i].criteria) == 0:
			c.Notes = append(c.Notes, fmt.Sprintf("the section %q says nothing that was read as a criterion", s.title))
			c.noteChecklists(s.checklists())
		case s.topic == topicWishes && s.hasList() && !s.isExpectation() && !slices.ContainsFunc(lists, form.owns):
			c.Criteria = c.Criteria[:len(c.Criteria)-len(expected[i].criteria)] // the list has them too
			found, _ := s.criteria()
			c.take(reading{criteria: found})
		case s.inRemoved:
			if requirementTitle.MatchString(s.title) {
				c.noteSection(s)
			}
		case len(lists) > 0:
			for _, list := range lists {
				if s.topic != topicUnknown || s.inRecord || form.owns(list) {
					c.noteChecklists([]section{list})
					continue
				}
				if checklists++; checklists == 2 {
					second = list
				}
				c.take(reading{criteria: fromLedItems(nil, list.blocks[0].items)})
			}
		case form.isReport || s.inRecord || s.topic != topicUnknown && s.topic != topicWishes:
		case requirementTitle.MatchString(s.title):
			if !hasScenario(sections[i+1:]) { // scenarios spell their requirement out
				c.take(reading{criteria: s.requirement()})
			}
		default:
			c.take(reading{criteria: s.scenarios()})
		}
	}
	if checklists > 1 {
		return &fault{second.firstText(), fmt.Sprintf("there are %d checklists, and no heading says which holds the criteria", checklists),
			`list the criteria under a heading "## Acceptance criteria"`}
	}
	if len(c.Criteria) == 0 {
		for _, s := range sections {
			if !s.inRecord {
				c.take(s.saidExpectations())
			}
		}
	}
	return nil
}

// checklistsBeside returns the section's checklists that a reading of it didn't take.
func (s section) checklistsBeside(r reading) []section {
	taken := map[string]bool{}
	for _, criterion := range r.criteria {
		taken[criterion.Text] = true
	}
	return slices.DeleteFunc(s.checklists(), func(list section) bool {
		return len(taken) > 0 && slices.ContainsFunc(fromLedItems(nil, list.blocks[0].items), func(c Criterion) bool { return taken[c.Text] })
	})
}

// hasScenario reports whether a scenario comes before the next requirement.
func hasScenario(sections []section) bool {
	i := slices.IndexFunc(sections, func(s section) bool {
		return scenarioTitle.MatchString(s.title) || requirementTitle.MatchString(s.title)
	})
	return i >= 0 && scenarioTitle.MatchString(sections[i].title) && len(sections[i].scenarios()) > 0
}

func (c *Contract) noteChecklists(checklists []section) {
	for _, s := range checklists {
		c.Notes = append(c.Notes, fmt.Sprintf("the checklist that starts %q was not read as criteria", s.firstText()))
	}
}

func (c *Contract) noteSection(s section) {
	if s.title != "" {
		c.Notes = append(c.Notes, fmt.Sprintf("the section %q was not read as criteria", strings.Trim(s.title, "*_: ")))
	}
}
