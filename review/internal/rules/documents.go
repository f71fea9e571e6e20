package rules

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/kinds"
	"wavegate/review/internal/match"
	"wavegate/review/internal/record"
)

// usualNames holds the files that a word such as "CHANGELOG" stands for.
var usualNames = map[string]*lazy.Pattern{
	"README":    lazy.Regexp(`(?i)(^|/)readme(\.[\w-]+)*$`),
	"CHANGELOG": lazy.Regexp(`(?i)(^|/)(\.?change(s|log|sets?)|history|news|releases?([-_]?notes)?)(\.[\w-]+)*(/|$)`),
	"ADR":       lazy.Regexp(`(?i)(^|/)(adrs?|decisions)\b`),
	"LICENSE":   lazy.Regexp(`(?i)(^|/)(licen[cs]e|copying)[^/]*$`),
	"LICENCE":   lazy.Regexp(`(?i)(^|/)(licen[cs]e|copying)[^/]*$`),
}

var (
	docsFolder = glob.Set{"**/{doc,docs,man}/**/*.{html,mdx,tex,texi,[1-9]}", "**/*.mdx"}
	pictures   = glob.Set{"**/*.{png,jpg,jpeg,gif,svg}"}
)

// isDocumentFor reports whether a file is one that a part could be speaking of. A task only asks
// for documents, so it is none.
func isDocumentFor(e *evidence.Evidence, part kinds.Part, file string) bool {
	if e.Policy.TaskIn(file) != "" || (lang.IsDocs(file) && isOwnTask(e, file)) {
		return false
	}
	isDocument := (lang.IsDocs(file) || docsFolder.Match(file)) && !pictures.Match(file) && !lang.IsVendored(file)
	if part.Form == kinds.CommentSays || len(part.Names) == 0 {
		return isDocument && part.Form != kinds.CommentSays
	}
	return slices.ContainsFunc(part.Names, func(name string) bool {
		if usual := usualNames[name]; usual != nil {
			return isDocument && usual.MatchString(file)
		}
		return isPathNamed(strings.ToLower(name), strings.ToLower(file))
	})
}

// isPathNamed reports whether a name is the file's path or the end of it, a folder that holds it, or a pattern that matches it.
func isPathNamed(name, file string) bool {
	name = strings.TrimPrefix(name, "./")
	return covers(name, file) || covers("**/"+name, file)
}

// takesComments reports whether a comment in the source can meet the part: "`x` is documented" names no document.
func takesComments(part kinds.Part) bool {
	return part.Form == kinds.CommentSays || (part.Form == kinds.DocumentSays && len(part.Names) == 0 && !namesDocs.MatchString(part.Text))
}

var (
	namesDocs = lazy.Regexp(`(?i)\b(guide|manual|user doc\w*)\b`)
	// saysDocs matches a part that a comment meets only by its own words, and not by the name that it stands beside.
	saysDocs = lazy.Regexp(`(?i)\b(docs?|documentation)\b`)
)

// QuotationFits reports whether a quotation is from a document, or a comment, that a part is about.
func QuotationFits(e *evidence.Evidence, part kinds.Part, quoted evidence.Citation) bool {
	return part.Kind == kinds.Docs && part.Form != kinds.DocumentOmits &&
		(isDocumentFor(e, part, quoted.Path) || (quoted.InComment && takesComments(part)))
}

// passage is a run of lines that the branch added to a document or a comment.
type passage struct {
	path  string
	line  int
	lines []string
	about []string // for a comment, the names that it stands beside
}

var hidden = lazy.Regexp(`(?s)<!--.*?-->`)

// visibleLines returns a document's lines, without the comments that no reader sees.
func visibleLines(text string) []string {
	lineBreaks := func(comment string) string { return strings.Repeat("\n", strings.Count(comment, "\n")) }
	return strings.Split(hidden.ReplaceAllStringFunc(text, lineBreaks), "\n")
}

// addedPassages returns what the branch wrote in the documents that a part speaks of. A line that only moved doesn't count.
func addedPassages(e *evidence.Evidence, part kinds.Part) (passages []passage) {
	for _, f := range e.Change.Diff.Files {
		isDocument := isDocumentFor(e, part, f.Path) && (!f.IsTest || len(part.Names) > 0) && !isStrayReadme(e, part, f)
		if !isDocument && (!f.IsSource || !takesComments(part)) {
			continue
		}
		said := visibleLines(f.After)
		if !isDocument {
			said = lang.Source{Path: f.Path, Text: f.After}.Comments()
		}
		source, had := strings.Split(f.After, "\n"), map[string]bool{}
		for _, line := range f.Removed() {
			had[words.SingleSpaced(line)] = true
		}
		for _, hunk := range f.Hunks {
			from, to := min(hunk.Line-1, len(said)), min(hunk.Line-1+len(hunk.Added), len(said))
			p := passage{path: f.Path, line: hunk.Line, lines: lists.Map(said[from:to], func(line string) string {
				if had[words.SingleSpaced(line)] {
					return ""
				}
				return line
			})}
			if !isDocument && (part.Form == kinds.CommentSays || !saysDocs.MatchString(part.Text)) {
				p.about = lang.Lines(f.Path, strings.Join(source[max(from-1, 0):min(to+1, len(source))], "\n")).Declared()
			}
			if len(words.In(p.lines...)) > 0 {
				passages = append(passages, p)
			}
		}
	}
	return passages
}

// isStrayReadme reports whether "the README" can't mean the file: it is new, and in a folder where no code changed.
func isStrayReadme(e *evidence.Evidence, part kinds.Part, f *change.File) bool {
	dir := path.Dir(f.Path)
	return slices.Equal(part.Names, []string{"README"}) && !f.Old.Exists() && dir != "." &&
		!e.Change.Diff.Has(func(other *change.File) bool { return other.IsSource && strings.HasPrefix(other.Path, dir+"/") })
}

// assessDocs covers a part about what a document says. Only the document's own lines can meet it.
func assessDocs(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part) assessment {
	if part.Form == kinds.DocumentOmits {
		return assessOmission(e, c, part)
	}
	document, passages := documentName(part), addedPassages(e, part)
	advice := fmt.Sprintf("Write what the criterion asks for in %s.", document)
	if len(passages) == 0 {
		return assessUnwritten(e, part).advising("%s", advice)
	}
	if part.Topic == "" {
		return assessUpdate(e, c, passages)
	}
	var all []string
	for _, p := range passages {
		all = slices.Concat(all, p.lines, p.about)
	}
	part.Topic = owner.ReplaceAllString(part.Topic, "`$1")
	topic := e.Change.Tests.Topic(part.Topic)
	m, lacking := topic.InProse(match.NewText(all...)), lackedNames(part.Topic, all)
	switch {
	case len(lacking) > 0:
		return partial("The lines that the branch adds to %s don't name %s.", document, strings.Join(lacking, ", ")).advising("%s", advice).at(passages[0].path, passages[0].line)
	case !m.IsAbout() && len(topic.Words()) > 0 && isOnlyOneForDocuments(e) && (isAboutIssue(e, c, all) || pointsAtIssue(e, c, part, all)):
		return cite(passages, restOfIssue(e, c)).weakened("But they are only seen to be about the rest of the issue.")
	case !m.IsAbout() && len(topic.Words()) > 0:
		return partial("The lines that the branch adds to %s are about something else.", document).advising("%s", advice).at(passages[0].path, passages[0].line)
	}
	return withEachItem(cite(passages, topic), part.Topic, func(item string) match.Match {
		return e.Change.Tests.Topic(item).InProse(match.NewText(all...))
	})
}

// withEachItem tells a person of an item of a topic's list, if no more than half of its words are found.
func withEachItem(a assessment, topic string, find func(item string) match.Match) assessment {
	for _, item := range listItem.Split(topic, -1) {
		m := find(item)
		if missing := lists.Filter(m.Missing, func(word string) bool { return !describing.MatchString(word) }); len(missing) >= max(len(m.Found), 1) {
			return a.weakened("But they have no word of %q.", strings.Join(missing, " "))
		}
	}
	return a
}

var (
	listItem = lazy.Regexp(`,? and |, `)
	// describing matches a word that says what sort of thing a name is, or how it is told.
	describing = lazy.Regexp(`(?i)^(?:new|flag|option|command|function|method|field|parameter|argument|variable|setting|key|endpoint|example|usage|section|table|entry|short|path|value|input|output)s?$`)
	// owner matches the type before a method's name, which a text about that method may leave out.
	owner     = lazy.Regexp("`[A-Z][a-z]\\w*(?:\\.|::)(\\w{4,})")
	namedCode = lazy.Regexp("`([^`\\s]+)`|(?:^|\\s)(--\\w[\\w-]*)")
)

// piecesOfCode returns the flags and the pieces of code that a text gives.
func piecesOfCode(text string) []string {
	return lists.Map(namedCode.FindAllStringSubmatch(text, -1), func(m []string) string { return strings.TrimSuffix(m[1]+m[2], "()") })
}

// lackedNames returns the flags and the pieces of code that a topic gives, and that the lines don't have.
func lackedNames(topic string, lines []string) []string {
	lacking := lists.Filter(piecesOfCode(topic), func(name string) bool { return !words.Mentions(name, lines...) })
	return lists.Map(lacking, func(name string) string { return "`" + name + "`" })
}

// cite quotes the added line that is most about a topic.
func cite(passages []passage, topic match.Topic) assessment {
	var best assessment
	score := -1.0
	for _, p := range passages {
		for i, line := range p.lines {
			if m := topic.InProse(match.NewText(line)); m.Score > score && len(words.In(line)) > 0 {
				best, score = met("The branch adds %s:%d: %.160q.", p.path, p.line+i, words.SingleSpaced(line)).at(p.path, p.line+i), m.Score
			}
		}
	}
	return best
}

// restOfIssue returns what the issue's title and criteria are about.
func restOfIssue(e *evidence.Evidence, c evidence.ChosenProbe) match.Topic {
	rest := lists.Map(e.Task.Issues, func(issue evidence.Issue) string { return issue.Title })
	for _, other := range append([]evidence.ChosenProbe{c}, e.Probes.Chosen...) {
		rest = append(rest, lists.Map(other.Parts, func(p kinds.Part) string { return p.Topic + " " + p.Place })...)
		for _, p := range lists.Filter(other.Parts, func(p kinds.Part) bool { return p.Kind == kinds.Structure }) {
			rest = append(rest, p.Names...)
		}
	}
	return e.Change.Tests.Topic(strings.Join(rest, " "))
}

// codeIn returns the flags and the pieces of code that a text gives, and nothing else.
func codeIn(text string) string { return strings.Join(namedCode.FindAllString(text, -1), " ") }

// namedByOthers returns the flags and the pieces of code that the other criteria give.
func namedByOthers(e *evidence.Evidence, c evidence.ChosenProbe) string {
	others := lists.Filter(e.Probes.Chosen, func(other evidence.ChosenProbe) bool { return other.Criterion.Text != c.Criterion.Text })
	return codeIn(strings.Join(lists.Map(others, func(other evidence.ChosenProbe) string { return other.Criterion.Text }), " "))
}

// isAboutIssue reports whether some lines are about the issue as a whole or its title, or have all that its other criteria name.
func isAboutIssue(e *evidence.Evidence, c evidence.ChosenProbe, lines []string) bool {
	text, names := match.NewText(lines...), namedByOthers(e, c)
	return restOfIssue(e, c).InProse(text).IsAbout() || (names != "" && len(lackedNames(names, lines)) == 0) || slices.ContainsFunc(e.Task.Issues, func(issue evidence.Issue) bool {
		m := e.Change.Tests.Topic(issue.Title).InProse(text)
		return m.IsAbout() && len(m.Found) > 1
	})
}

var definiteNoun = lazy.Regexp(`(?i)^(?:the|this) (?:new )?\pL+$`)

// pointsAtIssue reports whether a topic is a word such as "the unit", which stands for what the rest of the issue adds, and
// some lines have a word of that.
func pointsAtIssue(e *evidence.Evidence, c evidence.ChosenProbe, part kinds.Part, lines []string) bool {
	return definiteNoun.MatchString(part.Topic) && hasWord(restOfIssue(e, c).InProse(match.NewText(lines...)))
}

// isOnlyOneForDocuments reports whether no second criterion could account for what the branch wrote in documents.
func isOnlyOneForDocuments(e *evidence.Evidence) bool {
	return len(lists.Filter(e.Probes.Chosen, func(c evidence.ChosenProbe) bool { return c.Has(kinds.Docs) })) == 1
}

// assessUpdate covers "The README is updated". That doesn't say with what, so the rest of the issue does.
func assessUpdate(e *evidence.Evidence, c evidence.ChosenProbe, passages []passage) assessment {
	topic := restOfIssue(e, c)
	a := cite(passages, topic)
	if len(topic.Words()) > 0 && !slices.ContainsFunc(passages, func(p passage) bool { return len(topic.InProse(match.NewText(p.lines...)).Found) > 0 }) {
		return a.weakened("But the added lines share no word with the rest of the issue.")
	}
	return a
}

// assessUnwritten covers a document that the branch adds nothing to.
func assessUnwritten(e *evidence.Evidence, part kinds.Part) assessment {
	cuts := changedFiles(e, func(f *change.File) bool {
		return isDocumentFor(e, part, f.OldPath) && len(words.In(f.Removed()...)) > len(words.In(f.Added()...))
	})
	switch {
	case part.Topic == "" && len(cuts) > 0:
		return met("The branch takes %s out of %s:%d.", prose.Counted(len(cuts[0].Removed()), "line"), cuts[0].OldPath, cuts[0].Hunks[0].Line)
	case part.Optional:
		return assessedAs(record.Deferred, "Not checked: the branch adds nothing to %s, and only a person can say whether it should.", documentName(part))
	}
	topic := e.Change.Tests.Topic(part.Topic)
	for _, file := range slices.Sorted(maps.Keys(e.Change.Lookup.Contents)) {
		for i, line := range visibleLines(e.Change.Lookup.Contents[file]) {
			if isDocumentFor(e, part, file) && len(lackedNames(part.Topic, []string{line})) == 0 && topic.InProse(match.NewText(line)).Score == 1 {
				return partial("The branch adds nothing to %s, though %s:%d may say it already.", documentName(part), file, i+1).at(file, i+1)
			}
		}
	}
	return notMet("The branch adds nothing to %s.", documentName(part))
}

func documentName(part kinds.Part) string {
	switch {
	case part.Form == kinds.CommentSays:
		return "a comment or a docstring"
	case len(part.Names) == 0:
		return "the documentation"
	case usualNames[part.Names[0]] != nil:
		return "the " + strings.Join(part.Names, " or the ")
	}
	return strings.Join(part.Names, " or ")
}

// documentsToRead returns the head's documents whose whole text a part is held against.
func documentsToRead(e *evidence.Evidence, part kinds.Part) []string {
	const most = 200
	files := lists.Filter(slices.Sorted(maps.Keys(e.Change.Diff.Tree)), func(file string) bool { return e.Change.Diff.Tree[file].IsFile() && isDocumentFor(e, part, file) })
	slices.SortStableFunc(files, func(a, b string) int { return len(path.Dir(a)) - len(path.Dir(b)) })
	return files[:min(len(files), most)]
}
