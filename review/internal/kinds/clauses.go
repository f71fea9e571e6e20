package kinds

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

var (
	// condition matches the opening of "When a code has expired, it is refused", and of a scenario.
	condition = lazy.Regexp(`(?i)^(?:scenario|given|when|if|after|once|while)\b(?:.*\bthen,? |[^,]*, )`)
	scenario  = lazy.Regexp(`(?i)^(?:scenario|given)\b`)
	// addition is a further demand in brackets.
	addition = lazy.Regexp(`(?i) \(and ([^()]*)\)`)
	// fullStop always ends a clause.
	fullStop = lazy.Regexp(`(?i)[.;] (?:and |also )?| [-–—+] |,? (?:but|while|whereas|plus|so that|because|and then|and also) |, (?:then|so|yet) `)
	// joint ends a clause only if another follows.
	joint = lazy.Regexp(`(?i),? (?:and|as well as|&) |[,:] `)
	// tail is a demand that trails a clause, as in "…, with tests".
	tail = lazy.Regexp(`(?i),? \(?(?:(?:with|including) ((?:(?:a|unit|regression|new) )*tests?|docs|documentation)|(without (?:adding )?(?:any )?new dependencies))\)?$`)
	// callersFollow adds nothing to a rename, a move or a removal: the old name must be gone from them too.
	callersFollow = lazy.Regexp(`(?i)[,;]? (?:and |with )?(?:update )?(?:(?:all|its|their|the|every) )*(?:caller|call site|use|usage|reference|import)s?(?: ` + be + `(?:updated|adjusted))?$`)
	// abbreviation ends in a full stop, and ends no clause.
	abbreviation = lazy.Regexp(`(?i)\b(e\.g|i\.e|etc|vs|cf)\. `)
)

// parts reads each clause of the sentence.
func (s sentence) parts() (parts []Part) {
	text := abbreviation.ReplaceAllString(s.text, "$1 ")
	if main := callersFollow.ReplaceAllString(text, ""); main != text && s.readStructure(main) != nil {
		return s.readClause(main)
	}
	if isTestOf.MatchString(text) || onlySaysThat.MatchString(text) { // all that follows is what the test checks, or the document says
		return s.readClause(text)
	}
	text = addition.ReplaceAllString(text, ", and $1")
	opening := condition.FindString(text)
	if first, rest, found := strings.Cut(text, ". "); found && opening != "" && len(opening) < len(first) && !scenario.MatchString(text) {
		return append(sentence{first, s.spelt}.parts(), sentence{rest, s.spelt}.parts()...)
	}
	for _, piece := range fullStop.Split(text[len(opening):], -1) {
		parts = append(parts, s.readClauses(piece)...)
	}
	if opening == "" {
		return parts
	}
	// What holds under a condition is something that the product does, whatever it sounds like.
	whole := Part{Kind: Behaviour, Text: s.spell(text), Topic: s.spell(text)}
	if !slices.ContainsFunc(parts, func(p Part) bool { return p.Kind != Preserved || (p.Form != Free && p.Form != SameBehaviour) }) {
		whole.Kind = Preserved
	}
	return []Part{whole}
}

// readClauses reads text that has no full stop.
func (s sentence) readClauses(text string) []Part {
	if parts := s.readShared(text); parts != nil {
		return parts
	}
	if parts := s.readClause(text); parts[0].Topic == "" { // a fixed phrase, which may hold an "and" of its own
		return parts
	}
	for _, at := range joint.FindAllStringIndex(text, -1) {
		left, right := text[:at[0]], text[at[1]:]
		next := joint.Split(right, 2)[0]
		joined := text[at[0]:at[1]]
		endsClause := s.isClause(left) || (startsWithVerb.MatchString(next) && joined != ", ") || s.standsApart(left, joined, next)
		if (documentIsSubject.MatchString(left) && goesOn.MatchString(next)) || (joined == ": " && opensWithExample.MatchString(next) && s.readClause(left)[0].Kind == Behaviour) {
			continue
		}
		isOpening := joined == ", " && detail.MatchString(left) && !hasVerb.MatchString(left) // as "Without the flag" is
		head, _, _ := strings.Cut(left, ",")
		isSubject := joined == ", " && startsWithVerb.MatchString(next) && !hasVerb.MatchString(head) // as "Bad spans, such as -2d" is
		if endsClause && !isOpening && !isSubject && !detail.MatchString(next) && strings.Contains(left, " ") && (strings.Contains(next, " ") || strings.HasSuffix(next, "ed")) && s.isClause(next) && !embedded.MatchString(next) {
			return append(s.readClause(left), s.readClauses(right)...)
		}
	}
	if m := tail.FindStringSubmatch(text); m != nil && s.readClause(text)[0].Kind == Behaviour {
		demand := m[2]
		if m[1] != "" {
			demand = "add " + m[1]
		}
		return append(s.readClause(strings.TrimSuffix(text, m[0])), s.readClause(demand)...)
	}
	return s.readClause(text)
}

var (
	isTestOf        = lazy.Regexp(`(?i)^(?:there is |add )?an? (?:\w+ )?test (?:that|for|(?:` + covers + `) that) [^,.;]*(?:: [^.;]*)?$`)
	sharedPredicate = lazy.Regexp(`(?i)^(.+?) ((?:(?:is|are|all|have been|must be|should be) )?(?:added|updated|included|written|pass|succeed|added or updated))(?: to match| accordingly)?$`)
	sharedVerb      = lazy.Regexp(`(?i)^(add|update|write|include) (.+)$`)
)

// readShared reads "Tests and docs are updated" as two clauses. It returns nil unless each is of a known form.
func (s sentence) readShared(text string) (parts []Part) {
	var clauses []string
	if m := sharedPredicate.FindStringSubmatch(text); m != nil {
		clauses = lists.Map(joint.Split(m[1], -1), func(subject string) string { return subject + " " + m[2] })
	} else if m := sharedVerb.FindStringSubmatch(text); m != nil {
		clauses = lists.Map(joint.Split(m[2], -1), func(object string) string { return m[1] + " " + object })
	}
	for _, clause := range clauses {
		parts = append(parts, s.readClause(clause)...)
	}
	if len(clauses) < 2 || slices.ContainsFunc(parts, func(p Part) bool { return p.Kind == Behaviour || p.Topic != "" }) {
		return nil
	}
	return parts
}

const (
	auxiliary = `is|are|was|were|be|has|have|must|shall|should|can|cannot|will|may|does|do|\w+n't|no longer|still|now|never|always`
	// commonVerb leaves out words that are as often nouns, such as "list" and "error".
	commonVerb = `(?:work|return|print|reject|refuse|accept|throw|raise|fail|exit|show|appear|happen|validate|enforce|honour|honor|respect|` +
		`ignore|send|write|read|save|create|delete|remove|add|fix|make|allow|prevent|handle|use|get|give|take|run|start|stop|open|` +
		`implement|support|emit|render|display|parse|convert|load|expire|resolve|respond|keep|become)s?|succeeds?|pass(?:es)?|retr(?:y|ies)|appl(?:y|ies)`
)

var (
	startsWithVerb = lazy.Regexp(`(?i)^(?:` + auxiliary + `)\b`)
	// hasVerb also takes a word for a verb if it ends like one, and an object follows it.
	hasVerb = lazy.Regexp(`(?i)\b(?:` + auxiliary + `|` + commonVerb + `)\b|\w(?:s|ed) (?:it|them|the|an?|all|each|every|no|its|their|when|if|up|out|off|\d+|` + anyMark + `)(?: |$)` +
		`|^(?:the|an?|it|` + anyMark + `) (?:\w+ )?\w+[^su]s (?:[^oift ]|.[^fno ])|^(?:it|they|we|you|this) `)
	verbAsNoun = lazy.Regexp(`(?i)\b(the|an?|its|their) (?:` + commonVerb + `)\b`)
	// goesOn matches a verb with no subject of its own, as in "The README lists the flags and gives an example".
	goesOn            = lazy.Regexp(`(?i)^(?:` + tells + `|uses) `)
	documentIsSubject = lazy.Regexp(`(?i)^` + aDocument + ` `)
	opensWithExample  = lazy.Regexp(`^¤`)
	// detail matches what only qualifies the clause before it, though a word in it may look like a verb.
	detail = lazy.Regexp(`(?i)^(?:with|without|in|as|at|on|under|from|for) `)
	// embedded matches a clause that is the object of another, as in "… explains what it does and how it fails".
	embedded = lazy.Regexp(`(?i)^(?:how|what|why|when|where|whether|which|that|including|such as|e\.g|i\.e|for example|like)\b`)
)

// isClause tells a statement from a list's item, such as "their defaults".
func (s sentence) isClause(text string) bool {
	const longestItem = 6 // words
	return hasVerb.MatchString(verbAsNoun.ReplaceAllString(text, "$1 x")) || len(strings.Fields(text)) > longestItem || s.readClause(text)[0].Kind != Behaviour
}

var singularVerb = lazy.Regexp(`(?i) (?:is|was|has|gets) `)

// standsApart reports whether words in which no verb is known, such as "Refunds cost nothing", are yet no
// part of the next clause's subject.
func (s sentence) standsApart(left, joined, next string) bool {
	const shortestClause = 3 // words
	if len(strings.Fields(left)) < shortestClause || len(strings.Fields(next)) < shortestClause || s.readClause(next)[0].Kind == Behaviour {
		return false
	}
	listOfTwo := strings.HasPrefix(joined, ", and") && !strings.Contains(left, ",") // would have no comma
	return listOfTwo || singularVerb.MatchString(next) || s.readClause(left + joined + next)[0].Kind == Behaviour
}

var ifNeeded = lazy.Regexp(`(?i),? \(?(?:if|where|as|when) (?:needed|necessary|applicable|appropriate|relevant|required)\)?$`)

// readClause returns one part, or two where a clause says two things, as a rename does.
func (s sentence) readClause(text string) []Part {
	text = strings.TrimSpace(text)
	spelt, plain := s.spell(text), ifNeeded.ReplaceAllString(text, "")
	readers := []func(string) []Part{s.readChecks, s.readConstraint, s.readTests, s.readDocs, s.readStructure, readManual, s.readPreserved}
	for _, read := range readers {
		parts := read(plain)
		for i := range parts {
			parts[i].Text, parts[i].Optional = spelt, plain != text
		}
		if parts != nil {
			return parts
		}
	}
	return s.readWithoutAside(text)
}

// aside matches a remark at the end of a clause.
var aside = lazy.Regexp(`(?i)(?: \([^()]*\)|,? (?:(?:together |along )?with|including) [^,]*)$`)

// readWithoutAside reads "No new dependencies (so no parser library)". The remark mustn't hide a demand of the product.
func (s sentence) readWithoutAside(text string) []Part {
	spelt, remark := s.spell(text), aside.FindString(text)
	if main := strings.TrimSuffix(text, remark); remark != "" && main != "" {
		parts := s.readClause(main)
		isDemand := hasVerb.MatchString(remark) && !advises.MatchString(remark)
		if kind := parts[0].Kind; (kind == Docs || kind == Constraint || kind == Structure) && !isDemand {
			for i := range parts {
				parts[i].Text = spelt
				if form := parts[i].Form; (form == Removed || form == LivesIn) && goesAlong.MatchString(remark) {
					parts[i].Names = append(parts[i].Names, s.namesIn(remark)...)
				}
			}
			return parts
		}
	}
	return []Part{{Kind: Behaviour, Text: spelt, Topic: spelt}}
}

// goesAlong matches a remark that only names more code to which the same happens.
var goesAlong = clause(`,? (?:(?:together|along) with|including) (?:its |their )?` + before + names + after)

var advises = lazy.Regexp(`(?i)^ \((?:please |so )?(?:do ?n[o']t|no|use)\b`)

// clause compiles patterns of which one must match a whole clause, in any case.
func clause(patterns ...string) *lazy.Pattern {
	return lazy.Regexp(`(?i)^(?:` + strings.Join(patterns, "|") + `)$`)
}

// groups matches a clause, and joins what the groups of each name hold. It returns nil if there is no match.
func groups(pattern *lazy.Pattern, text string) map[string]string {
	m := pattern.FindStringSubmatch(text)
	if m == nil {
		return nil
	}
	found := map[string]string{}
	for i, name := range pattern.SubexpNames() {
		if name != "" && m[i] != "" {
			found[name] = strings.TrimSpace(found[name] + " " + m[i])
		}
	}
	return found
}

// Pieces of patterns.
const (
	// be may be left out, as in "README updated".
	be      = `(?:(?:is|are|was|were|gets?|ha(?:s|ve) been|(?:must|should|shall|will) be) )?(?:(?:now|also|all|fully|properly|clearly) )?`
	modal   = `(?:(?:must|should|shall|will|now|also) )*`
	theWork = `(?:(?:the|this|all) )?(?:(?:new|final) )?(?:pr|pull request|changes?|code|work|implementation|feature|story|solution|fix|patch|it|this)`
)

// vague matches a topic that only points at the rest of the issue.
var vague = clause(`(?:(?:all|both|the|this|these|that|new|added|changed|above|any|its) )*` +
	`(?:it|them|this|these|both|examples?|above|changes?|fix|features?|behaviou?rs?|functionality|code|logic|bug|issue|regression|work|usage|` +
	`(?:edge |error )?cases?|options?|flags?|functions?|methods?|commands?|scenarios?|acceptance criteria|criteria|implementation)?`)

func (s sentence) topic(piece string) string {
	if vague.MatchString(piece) {
		return ""
	}
	return s.spell(piece)
}
