package contract

import (
	"slices"

	"wavegate/internal/lists"
	"wavegate/review/internal/input"
)

// ParseDescription reads the criteria that a pull request sets for itself: those under a heading that names
// them, and that none of the templates has. Its other checklists are plans and promises. The branch's author
// wrote all this, so markers, files, a risk class and a base have no effect.
func ParseDescription(file input.File, templates []input.File) (Contract, error) {
	c := Contract{Criteria: []Criterion{}, Files: []string{}}
	own, err := namedCriteria(file)
	boilerplate := map[string]bool{}
	for _, template := range templates {
		given, _ := namedCriteria(template) // one that isn't text is in no description
		for _, criterion := range given {
			boilerplate[fold(criterion.Text)] = true
		}
	}
	for _, criterion := range own {
		if !boilerplate[fold(criterion.Text)] && !confirmation.MatchString(criterion.Text) && !aboutFiling.MatchString(criterion.Text) {
			c.Criteria = append(c.Criteria, Criterion{Text: criterion.Text, Probe: criterion.Probe, Markers: []string{}})
		}
	}
	c.classify()
	return c, err
}

func namedCriteria(file input.File) ([]Criterion, error) {
	text, err := file.Text()
	if err != nil {
		return nil, err
	}
	sections, err := sectionsOf(file, text)
	named := lists.Filter(sections, func(s section) bool { return s.topic == topicCriteria })
	return slices.Concat(lists.Map(named, func(s section) []Criterion {
		criteria, _ := s.criteria()
		return criteria
	})...), err
}
