package lang

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

// Flag is a name for a truth value, at the top level of a module.
type Flag struct {
	Name, Module string
	IsOn         bool
}

var (
	setsFlag = lazy.Regexp(`^(?:(?:(?:export|pub|const|static|var|let) )*(\w+)|\s+([A-Z][A-Z\d_]+))(?:: \w+)? = ((?i:true|false));?\s*$`)
	// guardedReturn gives the negation, the owner and the name of a condition under which a function returns nothing.
	guardedReturn = lazy.Regexp(`(?m)^\s*(?:if \(?(!|not )?(?:(\w+)(?:\.|::))*(\w+)\)?:?\s*\{?\s*return;?\s*\}?|` +
		`(?:return|next) (?:if|(unless)) (?:(\w+)(?:\.|::))*(\w+))\s*$`)
)

// TurnedFlags returns those that a file's added lines set to the opposite of what its removed lines did.
func TurnedFlags(file string, removed, added []string) (flags []Flag) {
	const most = 20
	was, module := map[Flag]bool{}, strings.TrimSuffix(path.Base(file), path.Ext(file))
	for i, line := range slices.Concat(removed, added) {
		if m := setsFlag.FindStringSubmatch(line); m != nil {
			flag := Flag{m[1] + m[2], module, strings.EqualFold(m[3], "true")}
			if i < len(removed) {
				was[flag] = true
			} else if was[Flag{flag.Name, module, !flag.IsOn}] && !was[flag] && len(flags) < most {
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
		negation, owner, name := m[1]+m[4], m[2]+m[5], m[3]+m[6]
		return name == flag.Name && (owner == "" || strings.EqualFold(owner, flag.Module)) && (negation == "") == flag.IsOn
	})
}
