package lang

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

var _ = register(language{
	name:        "Ruby",
	extensions:  []string{".rb"},
	rank:        8,
	interpreter: "ruby",
	runners:     []Runner{rspec, minitest},
	toolchain: Toolchain{
		Inherited:     []string{"RBENV_VERSION"},
		Installations: []Installation{{"RBENV_ROOT", ".rbenv"}},
	},

	files: fileKinds{
		tests:     []string{"**/*_spec.rb", "**/spec/**/*.rb", "**/spec/{fixtures,support}/**"},
		manifests: []string{"**/{Gemfile,*.gemspec}"},
		runners:   []string{"**/{Rakefile,.rspec}"},
	},
	projectFile: "Gemfile",
	detect:      detectRuby,

	syntax: syntax{
		lineComment("#"),
		delimited{kind: comment, opens: "\n=begin", closes: "\n=end", multiline: true}.rule(),
		{literal, "\n", rubyDocumentEnd},
		doubleQuoted, singleQuoted,
		{literal, "/", regexpEnd},
	},
	declaration: lazy.Regexp(`(?m)^[ \t]*(?:(?:private |protected )?def +(?:self\.)?|(?:class|module) +(?:\w+::)*)([\pL_]\w*)|^[ \t]*([A-Z][A-Z\d_]+) ?= `),
	exported:    lazy.Regexp(`^\s*(class|module) [A-Z]`),

	parseTests: rubyTests,
	skip: lazy.Regexp(`^\s*(?:RSpec\.)?x` + rubyBlock + `|` + rubyFocus + `|(?:^|[{;]|\b(?:do|then))\s*(?:skip|pending|omit)\b(?:[ (][^=]|\s*$)` +
		`|^\s*(?:RSpec\.)?` + rubyBlock + `.*, *(?::(?:skip|pending)\b|(?:skip|pending|if|unless):)`),
	suiteWide: lazy.Regexp(rubyFocus + `|\bRSpec\.configure\b|^(?:exit|at_exit)\b`),
	assertions: assertionStyle{
		declares: lazy.Regexp(`^\s*(?:RSpec\.)?[xf]?(?:it|specify|example|scenario|test|describe|context)\b[^{]*$|^\s*allow\(`),
		also:     lazy.Regexp(`\b(?:refute\w*|flunk|is_expected|must_\w+|wont_\w+)\b`),
		existence: lazy.Regexp(`(?:\.(?:not_to|to_not) (?:be_nil|be_empty|eq\(nil\))|\.to (?:be_an?|be_(?:an_)?instance_of|be_(?:a_)?kind_of|respond_to)[ (][\w:]+\)?|\.wont_be_nil)$` +
			`|^(?:refute_nil|refute_empty|assert_(?:not_nil|kind_of|instance_of|respond_to))\b`),
		success: lazy.Regexp(`\.(?:to be_truthy|(?:not_to|to_not) raise_error)$|^assert_nothing_raised\b`),
	},

	mutations: slices.Concat([]mutation{
		flipCondition(`(?:^\s*|\S )(?:if|elsif|unless) (.*?[^\s(\[{,\\&|])(?: then\b.*|\s*)$`, "!"),
	}, valueMutations, []mutation{
		dropStatement(`^\s+((?:raise .*[^\s(\[{,\\]|[\w.@]+[!?]?\(.*\)|[\w.@\[\]:]+ (?:[-+]?=|<<) .*[^\s(\[{,\\|]))\s*$`, "nil"),
	}),
	parseMutants: otherRubyResults,

	missingCode: lazy.Regexp(`\b(NoMethodError|LoadError)\b|ArgumentError:? .*(wrong number of arguments|(unknown|missing) keyword)`),
	missingTool: lazy.Regexp(`^bundler: command not found: (\S+)$`),
})

const (
	// rubyBlock matches the start of an example or a group.
	rubyBlock = `(?:it|specify|example|scenario|describe|context)(?:\(| ['"{A-Z]| do\b)`
	// rubyFocus matches one that is to run alone.
	rubyFocus = `^\s*(?:RSpec\.)?(?:f` + rubyBlock + `|` + rubyBlock + `.*, *(?::focus\b|focus:))`
)

var rubyDocument = lazy.Regexp(`<<[~-]?['"]?([A-Z][A-Z\d_]*)`)

// rubyDocumentEnd reads a here-document, from the end of the line that announces it to the end of its last.
func rubyDocumentEnd(l *lexer, start int) (int, bool) {
	above := l.text[strings.LastIndexByte(l.text[:start], '\n')+1 : start]
	if !strings.Contains(above, "<<") || l.codeEnd <= start-len(above) { // which is so for a comment
		return start, false
	}
	groups := rubyDocument.FindStringSubmatch(above)
	if groups == nil {
		return start, false
	}
	end := start + 1
	for line := range strings.Lines(l.text[end:]) {
		if end += len(line); strings.TrimSpace(line) == groups[1] {
			return end, true
		}
	}
	return end, false
}

var (
	rubyTestStart = lazy.Regexp(`^\s*(?:def (test_\w*[?!]?)|[xf]?(?:it|specify|example|scenario|test|should)[ (]\s*(?:'((?:\\.|[^'\\])+)'|"((?:\\.|[^"\\])+)")` +
		`|[xf]?(?:it|specify|example) (\{|do\b))`)
	rubyExpectation = lazy.Regexp(`(?m)(?:\.|\b)(to|not_to|to_not|should|should_not) (.*?)(?: \})?\s*$`)
)

// rubyTests finds the examples of RSpec and the tests of Minitest.
func rubyTests(s Source) ([]Test, bool) {
	tests := s.testsByIndent(rubyTestStart, nil)
	for i, test := range tests {
		test.Lines, test.First = test.Lines[test.Line-test.First:], test.Line // a line that starts with @ is no decorator
		if test.Name == "{" || test.Name == "do" {
			test.Name = generatedName(test.Lines)
		}
		tests[i] = test
	}
	return tests, true
}

// generatedName returns what RSpec calls an example that has no description, as far as its text tells.
func generatedName(lines []string) string {
	const mostLines = 10
	groups := rubyExpectation.FindStringSubmatch(strings.Join(lines[:min(len(lines), mostLines)], "\n"))
	if groups == nil {
		return "example"
	}
	verb := "is expected to "
	if strings.Contains(groups[1], "not") {
		verb = "is expected not to "
	}
	return verb + words.SingleSpaced(strings.NewReplacer("(", " ", ")", " ", "'", `"`, "be_", "be ").Replace(groups[2]))
}

var (
	rubyReturn = lazy.Regexp(`\breturn (.*?[^\s(\[{,\\])(?: (?:if|unless) .*|\s*)$`)
	// rubyValue matches a line that is one whole expression.
	rubyValue   = lazy.Regexp(`^\s+([\w@"'(\[!:-].*?)(?: (?:if|unless) .*|\s*)$`)
	rubyKeyword = lazy.Regexp(`^\s*(?:end|return|raise|def|else|rescue|ensure|begin|yield|super|private)\b`)
	// rubyContinues matches a line whose expression goes on in the next.
	rubyContinues = lazy.Regexp(`[,\\.(\[{+*&=-]\s*$|\|\|\s*$`)
)

// otherRubyValue names something undefined for a type that it has no other value of, as passedThrough expects.
const otherRubyValue = `->(v) { case v when true, false then !v when Numeric then v + 1 when String then "x#{v[1..-1]}x" when Symbol then :"x#{v}" ` +
	`when Array then v.drop(1) + [v[0], v[0]] when Hash then v.empty? ? no_other_value : v.transform_values { "x" } else no_other_value end }`

// otherRubyResults returns a mutant for each result of a method: one that is returned, or its last line's.
func otherRubyResults(m *mutator) (mutants []Mutant) {
	lines, methodDepth := strings.Split(m.mask, "\n"), -1
	for i, line := range lines {
		if strings.HasPrefix(strings.TrimSpace(line), "def ") {
			methodDepth = indent(line)
		}
		at := rubyReturn.FindStringSubmatchIndex(line)
		endsMethod := i > 0 && i+1 < len(lines) && strings.TrimSpace(lines[i+1]) == "end" && indent(lines[i+1]) == methodDepth
		if at == nil && endsMethod && !rubyKeyword.MatchString(line) && !rubyContinues.MatchString(lines[i-1]) {
			at = rubyValue.FindStringSubmatchIndex(line)
		}
		if at != nil {
			from, to := m.offsets[i]+at[2], m.offsets[i]+at[3]
			mutants = append(mutants, m.mutant(from, to, "("+otherRubyValue+").call(("+m.Text[from:to]+"))", anotherValue))
		}
	}
	return mutants
}
