package match

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
)

// Example is an input with its result, as a criterion spells them.
type Example struct{ Input, Value string }

const literal = "`[^`]+`|\"[^\"]+\"|“[^”]+”|-?\\d[\\d.,]*\\d|-?\\d"

var example = lazy.Regexp("(`[^`]+`)(?: (?:now|should|must|shall|will))*" +
	`(?: (?:returns?|gives?|yields?|prints?|outputs?|produces?|equals?|becomes?|is|be|evaluates? to|results? in|→|-+>|=>|===?) )(` + literal + `)(?:[.,;:)]|$| (?:and|or|not|instead|rather|when|for|if)\b)`)

// Examples finds those such as "`split(1000, 3)` returns `[334, 333, 333]`". An input must have a value of its own.
func Examples(criterion string) (examples []Example) {
	for _, m := range example.FindAllStringSubmatch(criterion, -1) {
		if hasValue.MatchString(m[1]) && !placeholder.MatchString(m[1]+m[2]) && len(tokens(m[2])) > 0 {
			examples = append(examples, Example{m[1], m[2]})
		}
	}
	return examples
}

var (
	hasValue = lazy.Regexp(`\b\d|["']`)
	// placeholder matches what stands for any value, such as <name>, FILE or an ellipsis.
	placeholder = lazy.Regexp(`<\w[\w -]*>|\.\.\.|…| (?:N|FILE|DIR|NAME|PATH)\b`)
	token       = lazy.Regexp(`-?\d+|[\pL_]+`)
)

// tokens leaves out punctuation, which differs between an issue's notation and a language's.
func tokens(text string) []string {
	return lists.Map(token.FindAllString(escape.ReplaceAllString(digitGroups.ReplaceAllString(text, "$1$2"), " "), -1), strings.ToLower)
}

var digitGroups = lazy.Regexp(`(\d)_(\d)`)

// Holds reports whether the test, its rows or its data have the words and numbers of a value, in a row.
func (t Test) Holds(value string) bool { return t.Expects(Example{Value: value}) }

var (
	amount  = lazy.Regexp(`^\d+\.\d\d$`)
	decimal = lazy.Regexp(`\b\d+(?:\.\d+)?`)
)

// HoldsResult is Holds, but also finds an amount such as 130.90 as 130.9, or in cents.
func (t Test) HoldsResult(value string) bool {
	if !amount.MatchString(value) {
		return t.Holds(value)
	}
	spellings := []string{strings.TrimSuffix(value, "0"), strings.TrimLeft(strings.Replace(value, ".", "", 1), "0")}
	return t.Holds(value) || slices.ContainsFunc(decimal.FindAllString(digitGroups.ReplaceAllString(t.written(), "$1$2"), -1), func(held string) bool {
		return slices.Contains(spellings, held)
	})
}

// written returns the lines that the branch wrote for the test.
func (t Test) written() string {
	return strings.Join(lists.Map(t.Body, func(text Text) string { return text.raw }), "\n")
}

var number = lazy.Regexp(`\b\d+\b`)

// Spells reports whether the lines that the branch wrote for the test have each piece of code letter for letter, and
// each number of a criterion.
func (t Test) Spells(code []string, criterion string) bool {
	written := t.written()
	return !slices.ContainsFunc(code, func(piece string) bool { return !words.Mentions(piece, written) }) &&
		lists.Covers(number.FindAllString(written, -1), number.FindAllString(criterion, -1))
}

// Expects reports whether the test holds an example's value somewhere else than in its input, and doesn't
// hold that input only against other values.
func (t Test) Expects(example Example) bool {
	wanted, input := runOf(tokens(withoutCallee(example.Value))), runOf(tokens(withoutCallee(example.Input)))
	holds := func(text string) bool {
		return strings.Contains(strings.Replace(runOf(tokens(text)), input, " , ", 1), wanted)
	}
	trying := lists.Filter(strings.Split(t.written(), "\n"), func(line string) bool { return example.Input != "" && strings.Contains(runOf(tokens(line)), input) })
	if len(trying) > 0 && !slices.ContainsFunc(trying, func(line string) bool { return holds(line) || !assertsLiteral(line) }) {
		return false
	}
	return slices.ContainsFunc(append([]Text{t.Title, t.Inherited}, t.Body...), func(text Text) bool { return holds(text.raw) })
}

// equalsLiteral matches an assertion of equality that has a number or a string on its one side.
var equalsLiteral = lazy.Regexp(`(?:== |(?i:equal|_eq!?|\.toBe|\bto eq)\w*[( ](?:.*\), )?)\[?(?:-?\d|["'])`)

var calculation = lazy.Regexp(`[\d"'\]] ?(?:[*+/]|<<|- ) ?[\w("'-]|[\d"']\.[a-z]\w+`)

// assertsLiteral reports whether a line says all that it expects of a call.
func assertsLiteral(line string) bool {
	return equalsLiteral.MatchString(line) && !calculation.MatchString(line) &&
		strings.Count(line, "(")+strings.Count(line, "[") == strings.Count(line, ")")+strings.Count(line, "]")
}

// withoutCallee leaves only the arguments of a call, since a table of cases has them apart from its name.
func withoutCallee(value string) string {
	if _, arguments, isCall := strings.Cut(value, "("); isCall && len(tokens(arguments)) > 0 {
		return arguments
	}
	return value
}

var (
	statedNumber = lazy.Regexp(`(?i)\b\d[^.;]*? (?:is|be|returns?|gives?|yields?|prints?|reports?|becomes?|equals?|costs?|comes to|defaults to) (?:an? \w+ of )?` +
		"`?" + `(-?\d+(?:\.\d+)?)[a-zµ]{0,3}` + "`?" + `(?:[.,;)](?: |$)|$| (?:and|not|instead|rather|when|for|if)\b)`)
	quotedResult = lazy.Regexp("(?i)\\d (?:is|gives|becomes|prints as) (`[^`<]*\\d[^`<]*`)")
)

// Results finds the outcome of an example whose input is in prose, as in "for 1ms to 20ms it is 19ms".
// It leaves out 0 and 1, which any test has.
func Results(criterion string) (values []string) {
	for _, m := range slices.Concat(statedNumber.FindAllStringSubmatch(criterion, -1), quotedResult.FindAllStringSubmatch(criterion, -1)) {
		if m[1] != "0" && m[1] != "1" {
			values = append(values, m[1])
		}
	}
	return values
}

var (
	exitStatus = lazy.Regexp("(?i)\\bexit(?:s| status| code)?(?: (?:is|with|status|code|must|should|be))* `?([2-9]|\\d{2,3})\\b")
	// compared matches a whole number on the expected side of an assertion.
	compared = lazy.Regexp(`(?:[=!]=|-eq|\b(?:toBe|toEqual|eq)\(?|(?i:equal)\(.*,) ?(\d+)(?:[^.\w]|$)`)
)

// ExitStatus returns the one that a criterion gives, or "". It leaves out 0 and 1, which any test has.
func ExitStatus(criterion string) string {
	if m := exitStatus.FindStringSubmatch(criterion); m != nil {
		return m[1]
	}
	return ""
}

// ComparesWith reports whether an assertion that the branch wrote for the test expects a whole number.
func (t Test) ComparesWith(number string) bool {
	return slices.ContainsFunc(compared.FindAllStringSubmatch(t.written(), -1), func(m []string) bool { return m[1] == number })
}

func runOf(tokens []string) string { return " " + strings.Join(tokens, " ") + " " }

// run returns the text's words and numbers in order, each between spaces.
func (t Text) run() string { return runOf(tokens(t.raw)) }

func (t Text) hasRun(run string) bool { return strings.Contains(t.run(), run) }

var (
	quoted = lazy.Regexp("`[^`\n]+`|\"[^\"\n]+\"|“[^”\n]+”")
	// call matches a function's signature, which every test of that function has.
	call = lazy.Regexp(`^[\w.:]+(?:\([\w, .]*\))?$`)
)

// Quotations returns the texts of three or more words that some prose quotes, cut at what stands for any value.
func Quotations(prose string) Topic { return quotations(quoted.FindAllString(prose, mostTerms), 3) }

// codeLine matches a fenced block, or a line that is indented as code.
var codeLine = lazy.Regexp("(?m)^ {0,3}```(?s:.*?)^ {0,3}```|^(?: {4}|\\t)[^-*+\\s].*")

// Inputs returns what a report may give as the input that shows a fault: its quotations, from two
// words, and the lines of its code.
func Inputs(report string) Topic {
	lines := strings.Split(strings.Join(codeLine.FindAllString(report, mostTerms), "\n"), "\n")
	return append(quotations(quoted.FindAllString(report, mostTerms), 2), quotations(lines[:min(len(lines), mostTerms)], 5)...)
}

func quotations(texts []string, fewestWords int) (topic Topic) {
	const weight = 2
	for _, found := range texts {
		for _, piece := range placeholder.Split(strings.Trim(found, "`\"“”"), -1) {
			if piece = strings.TrimSpace(piece); len(tokens(piece)) >= fewestWords && (!call.MatchString(piece) || hasValue.MatchString(piece)) {
				topic = append(topic, term{spelt: `"` + piece + `"`, stem: runOf(tokens(piece)), form: quotation, weight: weight})
			}
		}
	}
	return topic
}
