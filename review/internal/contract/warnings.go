package contract

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/glob"
	"wavegate/internal/lists"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
)

// classify gives each criterion its kind, and warns of those that no branch could meet.
func (c *Contract) classify() {
	parts := lists.Map(c.Criteria, PartsOf)
	var untouched glob.Set
	for _, p := range slices.Concat(parts...) {
		if p.Form == kinds.Untouched {
			untouched = append(untouched, p.Names...)
		}
	}
	allManual := len(c.Criteria) > 0
	for i, criterion := range c.Criteria {
		c.Criteria[i].Kind = kinds.Of(parts[i])
		isOpen := criterion.Probe == "" && criterion.Gate() == ""
		for _, p := range parts[i] {
			allManual = allManual && isOpen && p.Kind == kinds.Manual && !p.Marked
			if why := c.whyUnmeetable(p, untouched); why != "" && isOpen {
				c.Warnings = append(c.Warnings, fmt.Sprintf("criterion %d %s", i+1, why))
			}
		}
	}
	if allManual {
		c.Warnings = append(c.Warnings, "every criterion is for a person to check, so no branch is approved until a maintainer attests one")
	}
	c.Warnings = lists.Unique(c.Warnings)
}

// whyUnmeetable continues "criterion 2 …", with what to do about it. It is empty if a branch could meet the part.
func (c *Contract) whyUnmeetable(p kinds.Part, untouched glob.Set) string {
	const otherWays = `give it a "probe:", or mark it (manual)`
	switch needed := filesToChange(p); {
	case p.Kind == kinds.Behaviour && match.IsVague(p.Topic):
		return "names nothing that a test could be about; say what should happen, " + otherWays
	case p.Form == kinds.Free && slices.Contains([]kinds.Kind{kinds.Command, kinds.Structure, kinds.Constraint}, p.Kind):
		return fmt.Sprintf("is marked (%s), but is of no form that wavegate can check; reword it, %s", p.Kind, otherWays)
	case len(needed) == 0 || p.Optional:
	case !slices.ContainsFunc(needed, c.allowsSome):
		return fmt.Sprintf("needs a change to %s, which is outside the issue's files (%s); add it there", strings.Join(p.Names, " or "), c.Scope())
	case !slices.ContainsFunc(needed, func(name string) bool { return !untouched.Match(name) }):
		return fmt.Sprintf("needs a change to %s, which another criterion wants untouched; drop one of the two", needed[0])
	}
	return ""
}

// filesToChange returns the paths of which a branch must change one to meet a part, as far as its words tell.
func filesToChange(p kinds.Part) (paths []string) {
	switch {
	case p.Form == kinds.LivesIn:
		return []string{p.Place}
	case p.Form == kinds.Exists || p.Form == kinds.Removed:
		return lists.Filter(p.Names, kinds.IsPath)
	case p.Kind != kinds.Docs:
		return nil
	}
	for _, name := range p.Names {
		if paths = append(paths, name); !strings.ContainsAny(name, "./") { // a word such as README
			paths = append(paths, name+".md", name+".rst", name+".txt", "docs/"+name+".md")
		}
	}
	return paths
}

// allowsSome reports whether the contract allows a file of that name, at that path or in some folder.
func (c *Contract) allowsSome(name string) bool {
	return c.Allows(name) || slices.ContainsFunc(c.Files, func(pattern string) bool {
		folder, _, isGlob := strings.Cut(pattern, "*")
		isBare := !strings.Contains(strings.TrimSuffix(name, "/"), "/")
		return strings.HasSuffix(strings.ToLower(pattern), "/"+strings.ToLower(name)) || strings.EqualFold(pattern, name) ||
			strings.HasPrefix(pattern, name) || (isBare && isGlob && !kinds.IsProjectDocument(name) && c.Allows(folder+name))
	})
}
