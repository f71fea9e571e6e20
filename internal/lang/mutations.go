package lang

import (
	"cmp"
	"strconv"

	"wavegate/internal/lazy"
)

// mutation replaces the first group of its pattern, in one masked line.
type mutation struct {
	pattern *lazy.Pattern
	replace func(old string) string
	what    string // if empty, the replacement is quoted
}

func (m mutation) describe(old, replacement string) string {
	return cmp.Or(m.what, replacement+" for "+old)
}

// The descriptions of the mutants that take a result away, and of those that give another of its type.
const (
	noneReturned      = "None returned"
	undefinedReturned = "undefined returned"
	defaultReturned   = "a default returned"
	emptied           = " emptied"
	anotherValue      = "another value returned"
)

// passedThrough hands a result to a function that gives another value of its type. For a type that it
// has none of, the function names something undefined, so that the mutant counts as one that doesn't build.
func passedThrough(function string) func(string) string {
	return func(result string) string { return "(" + function + ")((" + result + "))" }
}

// valueMutations change an operator, a truth value, a number, a string or a call that keeps its operand's type. They suit any language.
var valueMutations = []mutation{comparisonTurned, arithmeticTurned, truthTurned, numberRaised, stringReplaced, negationDropped, callDropped, extremeTurned}

var (
	comparisonTurned = mutation{lazy.Regexp(` ([=!]==?|[<>]=?|&&|\|\||and|or|-(?:eq|ne|lt|gt|le|ge)) `), opposite, ""}
	arithmeticTurned = mutation{lazy.Regexp(`[\w)\]] ?([-+*]=|[-+*%]|//?) ?[\w($]`), opposite, ""}
	truthTurned      = mutation{lazy.Regexp(`\b(true|false|True|False)\b`), opposite, ""}
	numberRaised     = mutation{lazy.Regexp(`(?:^|[^\w.$&])(\d{1,9})\b`), plusOne, ""}
	stringReplaced   = mutation{lazy.Regexp("[\"'`](\x01+)[\"'`]"), becomes("mutant"), "another string"}
	negationDropped  = mutation{lazy.Regexp(`(?:[(|] ?|[=>] |\breturn )(!)[\w(]`), becomes(""), "the negation dropped"}
	callDropped      = mutation{lazy.Regexp(`[\w)\]}](\.(?:sort|toSorted|reverse|rev|uniq|compact|abs|[lr]?strip|trim(?:Start|End)?|lower|upper|downcase|upcase|to(?:Lower|Upper)Case)(?:\(\))?)(?:[.,;)\] ]|$)`), becomes(""), "the call dropped"}
	extremeTurned    = mutation{lazy.Regexp(`\b(min|max)\(`), opposite, ""}
)

// The mutations that languages with braces share.
var (
	flipBareCondition      = flipCondition(`\bif (?:[^;{]*; )?([^;{]+) \{\s*$`, "!")
	flipBracketedCondition = flipCondition(`\bif \((.+?)\) (?:\{|return|throw)`, "!")
	dropBracedStatement    = dropStatement(`^\s+((?:throw .*|[\w.]+\(.*\)|[\w.\[\]]+ = .*[^\s(\[{,]);?)\s*$`, "")
)

func flipCondition(pattern, not string) mutation {
	return mutation{lazy.Regexp(pattern), func(old string) string { return not + "(" + old + ")" }, "the condition flipped"}
}

func dropStatement(pattern, emptyStatement string) mutation {
	return mutation{lazy.Regexp(pattern), becomes(emptyStatement), "the statement dropped"}
}

var opposites = map[string]string{
	"==": "!=", "!=": "==", "===": "!==", "!==": "===", "<": ">=", ">": "<=", "<=": ">", ">=": "<",
	"&&": "||", "||": "&&", "and": "or", "or": "and",
	"-eq": "-ne", "-ne": "-eq", "-lt": "-ge", "-gt": "-le", "-le": "-gt", "-ge": "-lt",
	"+": "-", "-": "+", "*": "+", "/": "*", "//": "*", "%": "*", "+=": "-=", "-=": "+=", "*=": "+=",
	"true": "false", "false": "true", "True": "False", "False": "True", "min": "max", "max": "min",
}

func opposite(old string) string { return opposites[old] }

func becomes(text string) func(string) string { return func(string) string { return text } }

func plusOne(digits string) string {
	n, _ := strconv.Atoi(digits) // the pattern allows nine digits at most
	return strconv.Itoa(n + 1)
}
