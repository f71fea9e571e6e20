package lang

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

// Flag is a name for a truth value.
type Flag struct {
	Name string
	IsOn bool
}

var (
	setsFlag = lazy.Regexp(`^(?:\s*(?:export|pub|const|static|var|let) )*(\w+)(?:: \w+)? = ((?i:true|false));?\s*$`)
	// guardedReturn gives the negation and the name of a condition under which a function returns nothing.
	guardedReturn = lazy.Regexp(`(?m)^\s*(?:if \(?(!|not )?(?:\w+(?:\.|::))*(\w+)\)?:?\s*\{?\s*return;?\s*\}?|` +
		`(?:return|next) (?:if|(unless)) (?:\w+(?:\.|::))*(\w+))\s*$`)
)

// TurnedFlags returns the constants and top-level values that some added lines set to the opposite of what removed lines did.
func TurnedFlags(removed, added []string) (flags []Flag) {
	const most = 20
	was := map[Flag]bool{}
	for i, line := range slices.Concat(removed, added) {
		if m := setsFlag.FindStringSubmatch(line); m != nil {
			flag := Flag{m[1], strings.EqualFold(m[2], "true")}
			if i < len(removed) {
				was[flag] = true
			} else if was[Flag{flag.Name, !flag.IsOn}] && !was[flag] && len(flags) < most {
				flags = append(flags, flag)
			}
		}
	}
	return flags
}

// ReturnsEarly reports whether a flag makes the lines of a test return before their first assertion.
func ReturnsEarly(file string, lines []string, flag Flag) bool {
	if !words.Mentions(flag.Name, lines...) {
		return false
	}
	assertions := Assertions(file, lines)
	if len(assertions) == 0 {
		return false
	}
	opening := Source{file, strings.Join(lines[:assertions[0].Line], "\n")}.Code()
	return slices.ContainsFunc(guardedReturn.FindAllStringSubmatch(opening, -1), func(m []string) bool {
		return m[2]+m[4] == flag.Name && (m[1]+m[3] == "") == flag.IsOn
	})
}
