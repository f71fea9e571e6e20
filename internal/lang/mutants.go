package lang

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// Hunk is a run of replaced lines, which keep their endings. A gitops.Hunk converts to it.
type Hunk struct {
	Line    int // where Added starts, from 1
	Removed []string
	Added   []string
}

// Mutant is a file with one hunk undone or slightly altered.
type Mutant struct {
	Path string
	Line int
	What string // the alteration, in words
	// Undeclares means that it takes a new name away, which even a test that checks nothing may notice.
	Undeclares bool

	original    string
	start, end  int
	replacement string
}

// KeepsType reports whether a test must check a value to notice the mutant. Any test notices that a
// name or a result is gone.
func (m Mutant) KeepsType() bool {
	return !m.Undeclares && !strings.HasSuffix(m.What, emptied) && !slices.Contains([]string{noneReturned, undefinedReturned, defaultReturned}, m.What)
}

// Content is the mutated file.
func (m Mutant) Content() []byte {
	return []byte(m.original[:m.start] + m.replacement + m.original[m.end:])
}

func (m Mutant) String() string { return fmt.Sprintf("%s:%d with %s", m.Path, m.Line, m.What) }

// Target is one hunk that changes behaviour, with its mutants, the likeliest to be noticed first.
type Target struct {
	Path    string
	Line    int
	Code    string   // its first line
	Names   []string // of what it declares or lies in
	Mutants []Mutant
}

// mutator makes the mutants of one file.
type mutator struct {
	Source
	language *language
	mask     string
	offsets  []int    // of each line, and of the end
	codeEnd  int      // where inline tests start, or else the end
	parsed   []Mutant // the language's own, for the whole file
}

// Targets returns the mutants of a file's hunks. The source is the whole file, after the change.
func (s Source) Targets(hunks []Hunk) (targets []Target) {
	m := &mutator{Source: s, language: languageOf(s.Path), mask: s.masked(), offsets: []int{0}, codeEnd: len(s.Text)}
	for line := range strings.Lines(s.Text) {
		m.offsets = append(m.offsets, m.offsets[len(m.offsets)-1]+len(line))
	}
	if tests := m.language.inlineTests; tests != nil {
		m.codeEnd -= len(tests(s.Text))
	}
	if parse := m.language.parseMutants; parse != nil {
		m.parsed = parse(m)
	}
	for _, hunk := range hunks {
		if hunk.Line+len(hunk.Added) > len(m.offsets) {
			continue
		}
		start, end := m.offsets[hunk.Line-1], min(m.offsets[hunk.Line-1+len(hunk.Added)], m.codeEnd)
		if removed := Lines(s.Path, hunk.Removed...); m.changesBehaviour(start, end, removed) {
			targets = append(targets, m.target(hunk.Line, start, end, removed))
		}
	}
	return targets
}

// changesBehaviour reports whether a span that replaced some lines is more than tests, comments,
// imports or layout.
func (m *mutator) changesBehaviour(start, end int, removed Source) bool {
	if start > end || (start == m.codeEnd && m.codeEnd < len(m.Text)) {
		return false
	}
	if isInert(m.mask[start:end]) && (isInert(removed.masked()) || !m.inCode(start)) {
		return false
	}
	return m.language.indentMatters || words.Unspaced(removed.Text) != words.Unspaced(m.Text[start:end])
}

func (m *mutator) target(line, start, end int, removed Source) Target {
	added := Source{m.Path, m.Text[start:end]}
	code, _, _ := strings.Cut(strings.TrimSpace(added.Text+removed.Text), "\n")
	target := Target{Path: m.Path, Line: line, Code: code, Names: m.namesAt(start, end)}
	if isWholeNewFile := start == 0 && end == m.codeEnd && removed.Text == ""; !isWholeNewFile {
		undone := m.mutant(start, end, removed.Text, "the change undone")
		undone.Undeclares = !lists.Covers(removed.Declared(), added.Declared())
		target.Mutants = append(target.Mutants, undone)
	}
	inSpan := func(mutant Mutant) bool { return mutant.start >= start && mutant.start < end }
	target.Mutants = slices.Concat(target.Mutants, lists.Filter(m.parsed, inSpan), m.mutations(start, end))
	return target
}

// inert matches the masked lines that no test could be expected to notice, in any language: blank
// ones, brackets, imports and attributes.
var inert = lazy.Regexp(`^\s*(?:$|[\[\](){},;\s]+$|` +
	`(?:import|package|use|pub use|mod|pub mod|from \S+ import|#include)\b|export [{*]|` +
	`#!?\[|(?:\w+ |_ )?"\x01+"$|.*= require\(|require(?:_relative)? ['"]|end\s*$|@Override\s*$|#pragma )`)

func isInert(masked string) bool {
	return !slices.ContainsFunc(strings.Split(masked, "\n"), func(line string) bool { return !inert.MatchString(line) })
}

// inCode reports whether the offset is outside any comment that spans lines.
func (m *mutator) inCode(offset int) bool {
	rest := strings.TrimLeft(m.Text[offset:], " \t\n")
	at := len(m.Text) - len(rest)
	opensComment := strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "#")
	return rest == "" || m.mask[at] == m.Text[at] || opensComment
}

func (m *mutator) mutant(start, end int, replacement, what string) Mutant {
	line, exact := slices.BinarySearch(m.offsets, start)
	if exact {
		line++
	}
	return Mutant{Path: m.Path, Line: line, What: what, original: m.Text, start: start, end: end, replacement: replacement}
}

// namesAt returns the name declared last before the span, and those declared in it.
func (m *mutator) namesAt(start, end int) []string {
	const lookBack = 8000
	before := Source{m.Path, m.mask[max(start-lookBack, 0):start]}.Declared()
	return append(before[max(len(before)-1, 0):], Source{m.Path, m.mask[start:end]}.Declared()...)
}

// mutations applies each of the language's mutations to each line of a span.
func (m *mutator) mutations(start, end int) (mutants []Mutant) {
	const mostPerLine = 4
	edits := m.language.mutations
	if edits == nil {
		edits = valueMutations
	}
	for _, edit := range edits {
		offset := start
		for line := range strings.Lines(m.mask[start:end]) {
			code := strings.TrimRight(line, "\r\n")
			for _, match := range edit.pattern.FindAllStringSubmatchIndex(code, mostPerLine) {
				from, to := offset+match[2], offset+match[3]
				old := m.Text[from:to]
				if replacement := edit.replace(old); replacement != old && !inert.MatchString(code) {
					mutants = append(mutants, m.mutant(from, to, replacement, edit.describe(old, replacement)))
				}
			}
			offset += len(line)
		}
	}
	return mutants
}
