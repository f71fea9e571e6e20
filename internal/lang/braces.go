package lang

import (
	"strings"

	"wavegate/internal/lazy"
)

// This file reads the functions of Java, C and C++, which end at a brace however they are indented.

// bracedBlock is a declaration with its body, by the indexes of its lines.
type bracedBlock struct{ declared, end int }

// bracedBlockAt returns the block that a line declares. It fails on a declaration that has no body.
// One that never closes runs to the end of the text.
func bracedBlockAt(masked []string, declared int) (bracedBlock, bool) {
	const longestHeading = 12 // lines
	braces, brackets := 0, 0
	for i := declared; i < len(masked); i++ {
		for _, c := range masked[i] {
			switch {
			case c == '(':
				brackets++
			case c == ')':
				brackets--
			case braces == 0 && brackets > 0: // such as the array in a parameter's annotation
			case c == '{':
				braces++
			case c == '}' && braces == 1:
				return bracedBlock{declared, i + 1}, true
			case c == '}' && braces > 1:
				braces--
			case braces == 0 && (c == ';' || c == '}'):
				return bracedBlock{}, false
			}
		}
		if braces == 0 && i-declared >= longestHeading {
			return bracedBlock{}, false
		}
	}
	return bracedBlock{declared, len(masked)}, braces > 0
}

var (
	// typedFunction matches the heading of a function, and gives the last word of its result's type.
	typedFunction = lazy.Regexp(`^\s*(?:[\w:<>,.?\[\]*&@]+ +)*?(?:[A-Z_]+\()?([\w:<>\[\]]+[ *&]*?)\)? +([*&]*)[\w:]+ ?\([^;]*(?:$|\{)`)
	// statementWord matches a line whose first word shows that it declares nothing.
	statementWord = lazy.Regexp(`^\s*(?:\} *)?(?:return|new|else|throw|case|assert|yield|if|for|while|switch|catch|try|do|delete)\b`)
	returned      = lazy.Regexp(`\breturn ([^;]+);`)
	numberType    = lazy.Regexp(`^(?:std::)?(?:int|long|short|unsigned|float|double|Integer|Long|Double|s?size_t|u?int\d+_t)$`)
	truthType     = lazy.Regexp(`(?i)bool(?:ean)?$`)
)

// otherTypedResults returns a mutant for each number, truth value or string that a function returns.
func otherTypedResults(m *mutator) (mutants []Mutant) {
	offset, resultType := 0, ""
	for line := range strings.Lines(m.mask) {
		code := strings.TrimRight(line, "\r\n")
		if groups := typedFunction.FindStringSubmatch(code); groups != nil && !statementWord.MatchString(code) {
			resultType = groups[1] + groups[2]
		}
		if at := returned.FindStringSubmatchIndex(code); at != nil {
			from, to := offset+at[2], offset+at[3]
			if other := otherValueOf(resultType, m.Text[from:to]); other != "" {
				mutants = append(mutants, m.mutant(from, to, other, anotherValue))
			}
		}
		offset += len(line)
	}
	return mutants
}

// otherValueOf returns an expression of the same type with another value, or "" if the type has none.
func otherValueOf(resultType, result string) string {
	switch {
	case numberType.MatchString(resultType):
		return "(" + result + ") + 1"
	case truthType.MatchString(resultType):
		return "!(" + result + ")"
	case resultType == "String":
		return `"x" + (` + result + ")"
	case resultType == "std::string", resultType == "string":
		return `"x" + ` + resultType + "(" + result + ")"
	}
	return ""
}

// bracedMutations suit Java, C and C++.
var bracedMutations = []mutation{
	flipCondition(`\bif ?\((.+?)\)(?:\s*\{|\s*$| (?:return|throw|goto|break|continue)\b)`, "!"),
	comparisonTurned,
	// Spaces on one side alone mark a pointer, and not a product.
	{lazy.Regexp(`[\w)\]] ([-+*]=|[-+*%/]) [\w(]`), opposite, ""},
	{lazy.Regexp(`[\w)\]]([-+*]=|[-+*%/])[\w(]`), opposite, ""},
	truthTurned, numberRaised, stringReplaced,
	dropStatement(`^\s+((?:throw .*|[\w.:>-]+\(.*\)|[\w.\[\]>-]+ [-+|]?= .*[^\s(\[{,]));\s*$`, ""),
}
