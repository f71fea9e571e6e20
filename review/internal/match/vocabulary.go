package match

import (
	"slices"
	"strings"
	"sync"

	"github.com/kljensen/snowball/english"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// fillerWords say that something is changed, or how well, and not what. No test could be told by them.
const fillerWords = `fix bugfix hotfix bug problem regression feat chore refactor perf pr gh
	add handle support allow make ensure improve update change implement use correct correctly incorrect incorrectly proper properly
	wrong wrongly right broken better avoid prevent also always now still must shall should will would could may might cannot
	able possible instead longer work expected unexpected behaviour behavior case test given via e g eg ie etc like such
	doesn don isn aren wasn won didn shouldn t s get got need want one every even well much many certain various minor small
	actually really just simply way thing without within per lib src return dont doesnt cant`

var fillers = sync.OnceValue(func() map[string]bool {
	stems := map[string]bool{}
	for _, word := range strings.Fields(fillerWords) {
		stems[stemOf(word)] = true
	}
	return stems
})

// isFiller takes "issue" as it is spelt, since "issued" and "issuer" are words of a product's own.
func isFiller(word string) bool {
	return english.IsStopWord(word) || word == "issue" || word == "issues" || fillers()[stemOf(word)]
}

// sameMeaning lists words that an issue and a test use for the same thing, one group on a line.
const sameMeaning = `refuse reject deny forbid disallow raise throw
	error err exception raise throw
	invalid malformed bad illegal garbage
	invalid unknown unsupported unrecognized
	crash panic
	print show display output render
	remove delete drop strip
	empty blank
	nil null none undefined
	argument arg
	number num numeric
	string str
	integer int
	message msg
	directory dir folder
	environment env
	command cmd
	option opt
	function func fn
	value val
	duplicate twice repeated
	keep kept preserve retain
	ignore skip
	exit status
	fail error err
	missing absent
	twice idempotent
	modify mutate alter
	accept valid
	write wrote written
	highest largest max
	lowest smallest min
	maximum max
	minimum min
	order sort
	zero 0`

// synonyms maps a stem to the others of its groups.
var synonyms = sync.OnceValue(func() map[string][]string {
	others := map[string][]string{}
	for line := range strings.Lines(sameMeaning) {
		group := lists.Map(strings.Fields(line), stemOf)
		for _, stem := range group {
			others[stem] = append(others[stem], group...)
		}
	}
	return others
})

// samePhrase lists a word of issues, and the phrases that tests have for it, without their spaces.
var samePhrase = map[string][]string{
	"case-insensitive": {"anycase", "ignorecase", "ignorescase", "ignoringcase", "mixedcase", "regardlessofcase"},
	"repeated":         {"morethanonce", "severaltimes", "multipletimes"},
}

// wordsForPhrases returns those of samePhrase that a squeezed text has in other words.
func wordsForPhrases(squeezed string) (found []string) {
	for word, phrases := range samePhrase {
		if slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(squeezed, phrase) }) {
			found = append(found, word)
		}
	}
	return found
}

// praise says how good something is, and not what it is or does.
var praise = lazy.Regexp(`(?i)^(good|great|nice|clean|fine|ok|okay|fast|quick|robust|reliable|readable|maintainable|simple|elegant|intuitive|easy|` +
	`user-friendly|efficient|performant|scalable|secure|stable|solid|quality|high|acceptable|reasonable|performance|code|everything|app|system|` +
	`solution|feature|functionality|done|complete|finished|intended|described|specified|perfectly|smoothly)$`)

// IsVague reports whether a criterion has no word by which a test could be seen to be about it.
func IsVague(criterion string) bool {
	return !slices.ContainsFunc(new(Index).Topic(criterion).Words(), func(word string) bool { return !praise.MatchString(word) })
}
