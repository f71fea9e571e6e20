package match

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// Example is an input with its result, as a criterion spells them.
type Example struct{ Input, Value string }

const literal = "`[^`]+`|\"[^\"]+\"|“[^”]+”|-?\\d[\\d.,]*\\d|-?\\d"

var example = lazy.Regexp("(`[^`]+`)(?: (?:now|should|must|shall|will))*" +
	`(?: (?:returns?|gives?|yields?|prints?|outputs?|produces?|equals?|becomes?|is|be|evaluates? to|results? in|→|-+>|=>|===?) )(` + literal + `)(?:[.,;)]|$| (?:and|or|not|instead|rather|when|for|if)\b)`)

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
// Of a call, the arguments are enough, since a table of cases has them apart from its name.
func (t Test) Holds(value string) bool {
	if _, arguments, isCall := strings.Cut(value, "("); isCall && len(tokens(arguments)) > 0 {
		value = arguments
	}
	wanted := tokens(value)
	return slices.ContainsFunc(append([]Text{t.Title, t.Inherited}, t.Body...), func(text Text) bool {
		return strings.Contains(" "+strings.Join(tokens(text.raw), " ")+" ", " "+strings.Join(wanted, " ")+" ")
	})
}
