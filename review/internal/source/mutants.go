package source

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
)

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

// mutator holds a file, and the offset of each of its lines and of its end.
type mutator struct {
	path, text, masked string
	offsets            []int
}

// inert matches the lines that no test could be expected to notice.
var inert = lazy.Regexp(`^\s*(?:$|[\[\](){},;\s]+$|(?:import|package|use|pub use|mod|pub mod|from \S+ import|#include|export \{|export \*)\b|#!?\[|(?:\w+ |_ )?"\x01+"$|.*= require\()`)

// Targets returns the mutants of a file's hunks. Content is the file at the head.
func Targets(file, content string, hunks []gitops.Hunk) []Target {
	m := mutator{path: file, text: content, masked: mask(file, content), offsets: []int{0}}
	for line := range strings.Lines(content) {
		m.offsets = append(m.offsets, m.offsets[len(m.offsets)-1]+len(line))
	}
	codeEnd := len(content) - len(rustTests(file, content))
	emptied := m.emptiedFunctions()

	var targets []Target
	for _, hunk := range hunks {
		if hunk.Line+len(hunk.Added) > len(m.offsets) {
			continue
		}
		start, end := m.offsets[hunk.Line-1], min(m.offsets[hunk.Line-1+len(hunk.Added)], codeEnd)
		removed := strings.Join(hunk.Removed, "")
		if start > end || (start == codeEnd && codeEnd < len(content)) || (isInert(m.masked[start:end]) && (isInert(mask(file, removed)) || !m.inCode(start))) {
			continue
		}
		if squash(removed) == squash(content[start:end]) && path.Ext(file) != ".py" {
			continue
		}
		target := Target{Path: file, Line: hunk.Line, Code: firstLine(content[start:end] + removed), Names: m.namesAt(start, end)}
		if start > 0 || end < codeEnd || removed != "" {
			undone := m.mutant(start, end, removed, "the change undone")
			undone.Undeclares = len(Without(Declared(content[start:end]), Declared(removed))) > 0
			target.Mutants = append(target.Mutants, undone)
		}
		for _, mutant := range emptied {
			if mutant.start >= start && mutant.start < end {
				target.Mutants = append(target.Mutants, mutant)
			}
		}
		target.Mutants = append(target.Mutants, m.alterations(start, end)...)
		targets = append(targets, target)
	}
	return targets
}

func isInert(masked string) bool {
	return !slices.ContainsFunc(strings.Split(masked, "\n"), func(line string) bool { return !inert.MatchString(line) })
}

// inCode reports whether the offset is outside any comment that spans lines.
func (m mutator) inCode(offset int) bool {
	rest := strings.TrimLeft(m.text[offset:], " \t\n")
	at := len(m.text) - len(rest)
	return rest == "" || m.masked[at] == m.text[at] || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "#")
}

func squash(text string) string { return strings.Join(strings.Fields(text), "") }

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line
}

func (m mutator) mutant(start, end int, replacement, what string) Mutant {
	line, exact := slices.BinarySearch(m.offsets, start)
	if exact {
		line++
	}
	return Mutant{Path: m.path, Line: line, What: what, original: m.text, start: start, end: end, replacement: replacement}
}

// namesAt returns the name declared last before the span, and those declared in it.
func (m mutator) namesAt(start, end int) []string {
	before := Declared(m.masked[max(start-8000, 0):start])
	return append(before[max(len(before)-1, 0):], Declared(m.masked[start:end])...)
}

// alteration replaces the first group of its pattern.
type alteration struct {
	extensions string // where it applies; empty for everywhere
	pattern    *lazy.Pattern
	replace    func(old string) string
	what       string // empty to quote the replacement
}

// Scripts are the extensions of JavaScript and TypeScript.
const Scripts = ".js .mjs .cjs .jsx .ts .mts .cts .tsx"

var opposites = map[string]string{
	"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "<=": ">", ">=": "<", "&&": "||", "||": "&&", "and": "or", "or": "and",
	"-eq": "-ne", "-ne": "-eq", "-lt": "-ge", "-gt": "-le", "-le": "-gt", "-ge": "-lt",
	"+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "+=",
	"true": "false", "false": "true", "True": "False", "False": "True",
}

func opposite(old string) string { return opposites[old] }

func becomes(text string) func(string) string { return func(string) string { return text } }

func negated(not string) func(string) string {
	return func(old string) string { return not + "(" + old + ")" }
}

func successor(old string) string {
	n, _ := strconv.Atoi(old)
	return strconv.Itoa(n + 1)
}

var alterations = []alteration{
	{".go .rs", lazy.Regexp(`\bif (?:[^;{]*; )?([^;{]+) \{\s*$`), negated("!"), "the condition flipped"},
	{".py", lazy.Regexp(`^\s*(?:el)?if (.+):\s*$`), negated("not "), "the condition flipped"},
	{Scripts + " .java .c .cc .cpp .cs .kt .php", lazy.Regexp(`\bif \((.+?)\) (?:\{|return|throw)`), negated("!"), "the condition flipped"},
	{".py", lazy.Regexp(`\breturn (.*[^\s(\[{,\\])\s*$`), becomes("None"), "None returned"},
	{Scripts, lazy.Regexp(`(?:\breturn|=>) (.*[^\s(\[{,;]);?\s*$`), becomes("undefined"), "undefined returned"},
	{".rs", lazy.Regexp(`\bfn .*->.*(\{)\s*$`), becomes("{ if true { return Default::default(); }"), "a default returned"},
	{"", lazy.Regexp(` ([=!]==?|[<>]=?|&&|\|\||and|or|-(?:eq|ne|lt|gt|le|ge)) `), opposite, ""},
	{"", lazy.Regexp(`[\w)\]] ?([-+*]=|[-+*%]|//?) ?[\w($]`), opposite, ""},
	{"", lazy.Regexp(`\b(true|false|True|False)\b`), opposite, ""},
	{"", lazy.Regexp(`(?:^|[^\w.$&])(\d{1,9})\b`), successor, ""},
	{"", lazy.Regexp("[\"'`](\x01+)[\"'`]"), becomes("mutant"), "another string"},
	{".py", lazy.Regexp(`^\s+((?:raise .*|[\w.]+\(.*\)|[\w.\[\]]+ = .*[^\s(\[{,\\]))\s*$`), becomes("pass"), "the statement dropped"},
	{".go .rs " + Scripts, lazy.Regexp(`^\s+((?:throw .*|[\w.]+\(.*\)|[\w.\[\]]+ = .*[^\s(\[{,]);?)\s*$`), becomes(""), "the statement dropped"},
}

func (m mutator) alterations(start, end int) (mutants []Mutant) {
	for _, a := range alterations {
		if a.extensions != "" && !slices.Contains(strings.Fields(a.extensions), path.Ext(m.path)) {
			continue
		}
		offset := start
		for line := range strings.Lines(m.masked[start:end]) {
			code := strings.TrimRight(line, "\r\n")
			for _, match := range a.pattern.FindAllStringSubmatchIndex(code, 4) {
				from, to := offset+match[2], offset+match[3]
				old, what := m.text[from:to], a.what
				replacement := a.replace(old)
				if what == "" {
					what = replacement + " for " + old
				}
				if replacement != old && !inert.MatchString(code) {
					mutants = append(mutants, m.mutant(from, to, replacement, what))
				}
			}
			offset += len(line)
		}
	}
	return mutants
}

// emptiedFunctions makes each Go function return zero values at once. That always builds, where
// most edits of a body would leave a variable or an import unused.
func (m mutator) emptiedFunctions() (mutants []Mutant) {
	if path.Ext(m.path) != ".go" {
		return nil
	}
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, m.path, m.text, parser.SkipObjectResolution)
	if err != nil {
		return nil
	}
	offset := func(pos token.Pos) int { return files.File(pos).Offset(pos) }
	for _, declaration := range file.Decls {
		function, ok := declaration.(*ast.FuncDecl)
		if !ok || function.Body == nil || len(function.Body.List) == 0 {
			continue
		}
		var zeros []string
		if results := function.Type.Results; results != nil && len(results.List) > 0 && results.List[0].Names == nil {
			for _, result := range results.List {
				zeros = append(zeros, "*new("+m.text[offset(result.Type.Pos()):offset(result.Type.End())]+")")
			}
		}
		brace := offset(function.Body.Lbrace)
		mutants = append(mutants, m.mutant(brace, brace+1, "{ if true { return "+strings.Join(zeros, ", ")+" };", function.Name.Name+" emptied"))
	}
	return mutants
}
