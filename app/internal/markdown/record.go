package markdown

import (
	"cmp"
	"fmt"
	"strings"

	"wavegate/review"
)

// BodyLimit is how many bytes of a record go into a check run, a comment or a pull request. GitHub
// allows 65,535, which leaves room for the text around the record.
const BodyLimit = 60_000

// maxText keeps one long criterion or message from crowding out the others.
const maxText = 1500

// Renderer renders records and findings.
type Renderer struct {
	// RulesURL is where the list of rules is served. If it is set, each finding's key links to its rule.
	RulesURL string
}

// Record renders a record in at most limit bytes. What matters most comes first, and whole entries
// are dropped from the end, so a cut never loses the verdict or leaves a block open.
func (m Renderer) Record(r *review.Record, limit int) string {
	const notice = "\n_The rest is cut for length. The ledger holds the whole record._\n"
	var out strings.Builder
	for _, part := range m.parts(r) {
		if out.Len()+len(part)+len(notice) > limit {
			return out.String() + notice
		}
		out.WriteString(part)
	}
	return out.String()
}

// Opening renders the start of a pull request's body: one sentence on what changed, then its size
// and what it touches. Title is the title, and may be empty.
func Opening(r *review.Record, title string) string {
	s := r.Summary
	if s == nil {
		return ""
	}
	trim := func(text string) string { return strings.TrimRight(strings.TrimSpace(text), ".!?:") }
	sentence := cmp.Or(trim(s.Subject), trim(title), "Changes from "+r.Branch)
	title = trim(title)
	if title != "" && !strings.EqualFold(title, sentence) {
		sentence = title + ": " + sentence
	}
	files := fmt.Sprint(len(r.ChangedFiles), " files")
	if len(r.ChangedFiles) == 1 {
		files = "1 file"
	}
	touches := cmp.Or(strings.Join(s.Touches, ", "), "no behaviour, interfaces, commands or docs")
	return fmt.Sprintf("%s.\n\n%s changed, +%d −%d lines. Touches: %s.\n\n",
		Text(Cut(sentence, 400)), files, s.Added, s.Removed, touches)
}

func short(text string) string { return Text(Cut(text, maxText)) }

// parts renders a record as a list of entries, the most important first. Any prefix of the list is
// valid Markdown.
func (m Renderer) parts(r *review.Record) []string {
	summary := fmt.Sprintf("### %s\n\nVerdict: `%s` for %s", Text(r.Headline), r.Outcome, Code(r.Branch))
	if r.Head != "" {
		summary += " at " + r.Head.Short()
	}
	if r.Anchor != "" {
		summary += fmt.Sprintf(", from %s at %s", Code(r.Base), r.Anchor.Short())
	}
	parts := []string{summary + ". " + r.Next() + "\n"}
	section := func(title string, entries []string) {
		if len(entries) > 0 {
			parts = append(append(parts, "\n#### "+title+"\n\n"+entries[0]), entries[1:]...)
		}
	}
	each := func(texts []string, render func(string) string) (entries []string) {
		for _, text := range texts {
			entries = append(entries, render(text))
		}
		return entries
	}

	section("What stopped wavegate",
		each(r.Problems, func(problem string) string { return Block(Cut(problem, 4*maxText)) }))
	section("Blocking", m.findings(r.FindingsThat(review.Question, review.Change)))
	section("Criteria", criteria(r.Criteria))
	section("For a person to look at", m.findings(r.FindingsThat(review.Disclosure)))
	section("Witnesses: tests that fail without the change", witnesses(r.Witnesses))
	section("Advice", m.findings(r.FindingsThat(review.Advice)))

	var settled []string
	for _, f := range r.Settled() {
		said := short(f.Words)
		if f.Disposition != review.Resolved { // a resolved disclosure needs no further reader
			said = short(f.Message) + " " + said
		}
		settled = append(settled, "- "+m.key(f)+" "+said+"\n")
	}
	section("Settled by a maintainer", settled)

	notes := []string{"Checks: " + r.Checks + "."}
	if coverage := review.Coverage(r.Siblings); coverage != "" {
		notes = append(notes, coverage)
	}
	if r.Since != nil {
		notes = append(notes, r.Since.String())
	}
	if m.RulesURL == "" && len(r.FindingsThat(review.Question, review.Change, review.Disclosure)) > 0 {
		notes = append(notes, "`wavegate rules KEY`, or the manual's `docs/rules.md`, says how to fix a finding and who can waive it.")
	}
	section("Notes", each(append(notes, r.Notes...), func(note string) string { return "- " + short(note) + "\n" }))
	return parts
}

func criteria(criteria []review.Criterion) (rows []string) {
	marks := map[review.Status]string{review.Met: "✅", review.NotMet: "❌", review.Partial: "⚠️", review.Deferred: "⏸️"}
	header := "| | Criterion | Status | Evidence |\n|---|---|---|---|\n"
	for i, c := range criteria {
		evidence := short(c.Evidence)
		if c.Kind != "" {
			evidence = "_" + Text(string(c.Kind)) + ":_ " + evidence
		}
		rows = append(rows,
			fmt.Sprintf("%s| %d | %s | %s %s | %s |\n", header, i+1, short(c.Text), marks[c.Status], c.Status, evidence))
		header = ""
	}
	return rows
}

func witnesses(all []review.Witness) (entries []string) {
	const most, longestName = 20, 200
	for _, w := range all[:min(len(all), most)] {
		entry := "- " + Code(Cut(w.Test, longestName))
		if w.Path != "" && w.Path != w.Test {
			entry += " in " + Code(Cut(w.Place(), longestName))
		}
		entries = append(entries, entry+"\n")
	}
	if len(all) > most {
		entries = append(entries, fmt.Sprintf("- and %d more\n", len(all)-most))
	}
	return entries
}

func (m Renderer) findings(findings []review.Finding) (entries []string) {
	for _, f := range findings {
		entries = append(entries, m.Finding(f))
	}
	return entries
}

// key renders a finding's key, as a link to its rule where there is a page to link to.
func (m Renderer) key(f review.Finding) string {
	if m.RulesURL == "" {
		return "`" + f.Key + "`"
	}
	return fmt.Sprintf("[`%s`](<%s#%s>)", f.Key, m.RulesURL, f.Rule)
}

// Finding renders one finding as a list item.
func (m Renderer) Finding(f review.Finding) string {
	item := "- " + m.key(f) + " "
	if f.Path != "" {
		item += Code(Cut(f.Place(), maxText)) + " "
	}
	advice, lines, _ := strings.Cut(f.Recommendation, "\n")
	item += short(f.Message) + " " + short(advice) + "\n"
	if lines != "" {
		item += indented(Block(Cut(lines, maxText)))
	}
	if f.Before+f.After != "" {
		item += indented("<table><tr><th>Before</th><th>After</th></tr><tr>" + cell(f.Before) + cell(f.After) + "</tr></table>\n")
	}
	if f.Output != "" && (f.Blocking || f.Rule == "sibling-break") {
		item += indented("<details><summary>Output</summary>\n\n" + Block(Cut(f.Output, 3*maxText)) + "\n</details>\n")
	}
	return item
}

// cell renders code in a table. The empty lines let Markdown be read inside the HTML.
func cell(code string) string {
	return "<td>\n\n" + Block(Cut(cmp.Or(code, "(nothing)"), maxText)) + "\n</td>"
}

func indented(block string) string {
	return "\n  " + strings.ReplaceAll(strings.TrimSuffix(block, "\n"), "\n", "\n  ") + "\n\n"
}

// Explanation renders all that is known of one finding.
func (m Renderer) Explanation(f review.Finding) string {
	f.Blocking = true // so that its output is shown
	text := m.Finding(f) + "\nWhy it matters: " + Text(strings.TrimSpace(f.Impact+" "+f.Words)) + "\n"
	for _, rule := range review.Rules(f.Rule) {
		text += "\nHow to fix it: " + rule.Fix + "\n\nWho can waive it: " + rule.Waiver + "\n"
	}
	return text
}

// Siblings renders the predicted merges with a branch's siblings as a table.
func Siblings(siblings []review.Sibling) string {
	if len(siblings) == 0 {
		return "The branch has no siblings."
	}
	text := short(review.Coverage(siblings)) + "\n\n| Sibling | Status | Conflicts |\n|---|---|---|\n"
	for _, s := range siblings {
		row := fmt.Sprintf("| %s | %s | %s |\n", Code(s.Branch), s.Status, short(strings.Join(s.Files, ", ")))
		if len(text)+len(row) < BodyLimit {
			text += row
		}
	}
	return text
}

// LastFindings renders what was open at a row's last review.
func (m Renderer) LastFindings(r *review.Record) string {
	text := fmt.Sprintf("\n#### The last review, of %s\n\n%s\n\n", r.Head.Short(), Text(r.Headline))
	for _, entry := range m.findings(r.FindingsThat(review.Question, review.Change, review.Disclosure)) {
		if len(text)+len(entry) < BodyLimit/2 {
			text += entry
		}
	}
	return text
}

// List renders a titled list in about limit bytes, and counts what doesn't fit.
func List(title string, lines []string, limit int) string {
	text := "\n#### " + title + "\n\n"
	if len(lines) == 0 {
		return text + "None.\n"
	}
	for i, line := range lines {
		item := "- " + Text(Cut(line, 500)) + "\n"
		if len(text)+len(item) > limit {
			return text + fmt.Sprintf("- and %d more\n", len(lines)-i)
		}
		text += item
	}
	return text
}
