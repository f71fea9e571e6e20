package kinds

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// This file gives a behaviour a second reading, by a few telling words and not by its whole form. There
// are more ways to ask for a document or a test than any list of forms can hold. Such a reading is a
// guess, so it never passes a branch without a disclosure.

// readLoosely returns what some clauses of behaviour may mean instead, or nil if none has such words.
func readLoosely(clauses []string) (parts []Part) {
	if isTestTheSubject.MatchString(clauses[0]) && !slices.ContainsFunc(clauses[1:], opensStatement.MatchString) {
		clauses = []string{strings.Join(clauses, " and ")} // the others list what it checks
	}
	var rest []string
	for _, text := range clauses {
		found := newSentence(text).guess()
		for i := range found {
			found[i].Text = text
		}
		if parts = append(parts, found...); found == nil {
			rest = append(rest, text)
		}
	}
	if len(parts) == 0 || len(rest) == 0 {
		return parts
	}
	text := strings.Join(rest, ", ")
	return append([]Part{{Kind: Behaviour, Text: text, Topic: text, Clauses: rest}}, parts...)
}

func (s sentence) guess() []Part {
	for _, read := range []func() []Part{
		s.guessOldTests, s.guessTests, s.guessDependencies, s.guessOldName, s.guessOmission, s.guessDocs, s.guessUntouched,
		s.guessInSource, s.guessFile, s.guessRemovedFlag, s.guessUnexported, s.guessArrangement, s.guessPreserved,
	} {
		if parts := read(); parts != nil {
			return parts
		}
	}
	return nil
}

func anywhere(patterns ...string) *lazy.Pattern {
	return lazy.Regexp(`(?i)` + strings.Join(patterns, "|"))
}

var (
	speaksOfOldTests = anywhere(`\b(?:existing|current|old|present) (?:[\w-]+ ){0,2}(?:tests?|suite)\b`, `\b(?:no|without) (?:test (?:changes|edits)|(?:changes|edits) to (?:the |any )?tests)`)
	staysGreen       = anywhere(`\b(?:pass\w*|green)\b`)
	staysUnedited    = anywhere(`\b(?:untouched|unchanged|unmodified|unedited|left alone|as (?:it is|they are))\b`,
		`(?:\bno|\bnot|n't|\bwithout) (?:\w+ )?(?:chang|edit|modif|touch)\w+`)
)

func (s sentence) guessOldTests() []Part {
	switch {
	case !speaksOfOldTests.MatchString(s.text):
	case staysUnedited.MatchString(s.text):
		return []Part{{Kind: Preserved, Form: OldTestsPass}, {Kind: Constraint, Form: OldTestsUntouched}}
	case staysGreen.MatchString(s.text):
		return []Part{{Kind: Preserved, Form: OldTestsPass}}
	}
	return nil
}

var speaksOfNewTests = anywhere(
	`^(?:\S+ ){0,4}(?:tests?|test cases?|specs?|benchmarks?|fuzz \w+)(?: in (?:\S+ ){0,2}\S+)? `+modal+`(?:`+covers+`|fails? (?:if|when|without)|for|that|which|of|exists?|(?:is|are) added)\b`,
	`\b(?:(?:covered|exercised|pinned|guarded|checked|verified|captured) (?:by|in|with)|has|have|gets?|needs?|comes? with|as) (?:\S+ ){0,3}(?:tests?|test cases?|specs?|test suite)\b`,
	`\b(?:is|are|be) tested\b`, `\btest coverage\b`, `^(?:test|cover) (?:that|the|both|each|every|all)\b`,
)

var (
	isTestTheSubject = anywhere(`^(?:\S+ ){0,3}tests? (?:` + covers + `)\b`)
	opensStatement   = anywhere(`^(?:the|an?|it|they) `, `\b(?:`+auxiliary+`)\b`)
)

func (s sentence) guessTests() []Part {
	if !speaksOfNewTests.MatchString(s.text) {
		return nil
	}
	return []Part{{Kind: Tests, Topic: s.topicWithout(testWords)}}
}

var (
	testWords          = anywhere(`\b(?:`+covers+`|covered|tested|specs?|coverage|regression|unit|cases?|fails? (?:if|when|without))\b`, aPath)
	limitsDependencies = anywhere(`^(?:` + theWork + ` |the (?:crate|package|project|module|library|tool|binary|script) |we |please )?` + modal +
		`(?:no|not|without|zero|only|do(?:es)? ?n[o']t|avoid|uses?|keeps?|stays?|remains?|sticks?|still|has no|adds? no|needs? no|implemented|done|built|standard|stdlib|pure)\b.*` +
		`(?:dependenc|\bdeps\b|third[- ]party|\bcrates?\b|std ?lib|standard library|(?:external|new|extra|npm|pip) (?:packages?|modules?|librar))`)
)

func (s sentence) guessDependencies() []Part {
	if !limitsDependencies.MatchString(s.text) || betweenModules.MatchString(s.text) {
		return nil
	}
	return []Part{{Kind: Constraint, Form: NoNewDependency}}
}

const tellingWord = `(?:` + tells + `|` + told + `|shown|named|stated|updated?|gone|called out|spelled out|written|examples?|entry|section|paragraph|table|line|note)`

var (
	speaksOfDocument = anywhere(`\b(?:readme|change ?log|release notes|docs|documentation|documented|man page)\b`, `¶\d+`)
	speaksOfComment  = anywhere(`\b(?:`+comments+`|doc ?tests?|(?:runnable|doc) examples?|(?:package|module|crate)(?:-level)? (?:comment|doc)s?)\b`, `\bcomments? (?:explain|say|describ)\w*`)
	tellsSomething   = anywhere(`\b` + tellingWord + `\b`)
	// Whatever a document is said to do, it does by what it says.
	documentActs = anywhere(`^(?:the )?(?:readme|change ?log|¶\d+) ` + modal + `\w+s\b`)
	// asksToWrite matches an order that a product is seldom given.
	asksToWrite   = anywhere(`^(?:mention|explain|state that|note that) `)
	documentWords = anywhere(`\bunder \S+`, `\b\w+ (?:section|table|list)\b`, `\b(?:`+tellingWord+`|readme|change ?log|release notes|docs?|documentation|`+comments+`|comments?|runnable)\b`, `¶\d+`)
)

func (s sentence) guessDocs() []Part {
	switch {
	case cites.MatchString(s.text) || byTheProduct.MatchString(s.text):
	case speaksOfComment.MatchString(s.text):
		return []Part{{Kind: Docs, Form: CommentSays, Topic: s.topicWithout(documentWords)}}
	case speaksOfDocument.MatchString(s.text) && tellsSomething.MatchString(s.text), documentActs.MatchString(s.text), asksToWrite.MatchString(s.text):
		documents := s.documentsIn(s.text)
		if len(documents) < 2 {
			return []Part{{Kind: Docs, Form: DocumentSays, Topic: s.topicWithout(documentWords), Names: documents}}
		}
		return lists.Map(documents, func(name string) Part {
			return Part{Kind: Docs, Form: DocumentSays, Topic: s.topicWithout(documentWords), Names: []string{name}}
		})
	}
	return nil
}

var omitsSomething = clause(
	`(?P<documents>`+aDocument+`) `+modal+`(?:stops?|no longer|never) \w+(?: to)? (?P<topic>.+)`,
	`(?:no|none of|nothing in) (?P<documents>`+aDocument+`) (?:still )?(?:`+tells+`)(?: to)? (?P<topic>.+?)(?:,? (?:apart from|except|other than|any ?more).*)?`,
)

func (s sentence) guessOmission() []Part {
	m := groups(omitsSomething, s.text)
	if m == nil {
		return nil
	}
	return []Part{{Kind: Docs, Form: DocumentOmits, Topic: s.topic(m["topic"]), Names: s.documentsIn(m["documents"])}}
}

// topicWithout returns the sentence less the words that only say what kind it is.
func (s sentence) topicWithout(words *lazy.Pattern) string {
	return s.topic(strings.Join(strings.Fields(words.ReplaceAllString(s.text, " ")), " "))
}

var (
	anyPath      = lazy.Regexp(aPath)
	opensWithOne = lazy.Regexp(`(?i)^(?:(?:the|our|a|no|nothing|changes|in|to|under) )*` + aPath)
)

func (s sentence) paths() []string {
	return s.namesIn(strings.Join(anyPath.FindAllString(s.text, -1), " "))
}

func (s sentence) allNames() []string {
	return s.namesIn(strings.Join(anyName.FindAllString(s.text, -1), " "))
}

var onlyDocs = clause(`no (?:source |production )?code changes?`, noChangeTo+`(?:the |any )?code`, `(?:docs|documentation)(?: changes?)?[- ]only`)

func (s sentence) guessUntouched() []Part {
	if onlyDocs.MatchString(s.text) {
		return []Part{{Kind: Constraint, Form: SourceUntouched}}
	} else if !opensWithOne.MatchString(s.text) || !staysUnedited.MatchString(s.text) {
		return nil
	}
	return []Part{{Kind: Constraint, Form: Untouched, Names: s.paths()}}
}

var holdsSetting = anywhere(aPath+` `+modal+`(?:declare|set|list|contain|specifie|pin|define|require|ignore|include|expose|gain|get)s?\b`, aPath+` (?:has|have)\b`,
	`\b(?:is|are) (?:\w+ ){1,2}(?:to \S+ )?(?:in|to) `+aPath+`$`)

func (s sentence) guessFile() []Part {
	if paths := s.paths(); len(paths) == 1 && holdsSetting.MatchString(s.text) {
		return []Part{{Kind: Structure, Form: FileSays, Names: paths, Topic: s.topicWithout(anyPath)}}
	}
	return nil
}

var (
	sourceLoses = clause(`(?P<place>¬\d+) ` + modal + `(?:no longer|do(?:es)? ?n[o']t) (?:mention|import|use|call|reference)s? (?P<what>.+)`)
	sourceGains = clause(`(?:an? new )?(?P<place>¬\d+) ` + modal + `exports? (?P<what>` + anyMark + `(?:` + listJoin + anyMark + `)*)`)
	onlyNames   = clause(names)
)

// guessInSource reads what a named file of source is to have or to lose.
func (s sentence) guessInSource() []Part {
	gains, loses := groups(sourceGains, s.text), groups(sourceLoses, s.text)
	switch {
	case gains != nil:
		return []Part{{Kind: Structure, Form: LivesIn, Names: s.namesIn(gains["what"]), Place: s.namesIn(gains["place"])[0]}}
	case loses == nil:
		return nil
	case onlyNames.MatchString(loses["what"]) && !anyPath.MatchString(loses["what"]):
		return []Part{{Kind: Structure, Form: Removed, Names: s.namesIn(loses["what"]), Place: s.namesIn(loses["place"])[0]}}
	}
	return []Part{{Kind: Structure, Form: Arranged, Names: s.namesIn(loses["place"])}}
}

var removesFlag = anywhere(`^(?:the )?`+names+`(?: (?:option|flag|switch)s?)? `+be+`(?:removed|gone|dropped)$`, `^(?:remove|drop) (?:the )?`+names+`(?: (?:option|flag|switch)s?)?$`)

func (s sentence) guessRemovedFlag() []Part {
	if !removesFlag.MatchString(strings.TrimSuffix(s.text, ".")) {
		return nil
	}
	flags := s.allNames()
	if slices.ContainsFunc(flags, func(name string) bool { return !strings.HasPrefix(name, "--") }) {
		return nil
	}
	return []Part{{Kind: Structure, Form: Removed, Names: flags}}
}

var unexports = clause(before + names + after + ` ` + be + `no longer (?:exported|public|part of the public api)`)

func (s sentence) guessUnexported() []Part {
	if !unexports.MatchString(s.text) || len(s.paths()) > 0 {
		return nil
	}
	return []Part{{Kind: Structure, Form: Unexported, Names: s.allNames()}}
}

var oldNameIsGone = anywhere(`^(?:nothing|no (?:\w+ ){1,2}?)(?: ?(?:else|still))? ?(?:uses?|imports?|calls?|mentions?|references?|refers? to) the old (?:name|path|module)`,
	`^the old (?:name|path|module)s? `+be+`(?:gone|removed|no longer used)\b`, `^no (?:trace|references?|uses?|mentions?) (?:of|to) the old (?:name|path|module)`)

func (s sentence) guessOldName() []Part {
	if !oldNameIsGone.MatchString(s.text) {
		return nil
	}
	return []Part{{Kind: Structure, Form: OldNameGone}}
}

var (
	speaksOfArrangement = anywhere(
		`\b(?:helpers?|named constants?|magic (?:numbers?|strings?)|dead code|refactor\w*|re-?export\w*|unexported|inlined|copy-?pasted?|type (?:hints|annotations))\b`,
		`\b(?:duplicat\w+|repeated) (?:code|logic)\b|\b(?:code|logic|duplication)\b.*\b(?:duplicated|shared|repeated|once|gone)\b`,
		`\b(?:own|single|one|shared|common|separate|private|new) (?:function|method|module|package|class|implementation|code path|source file)s?\b|\b(?:in|to) one place\b`,
		`\b(?:lives?|moves?|moved|extracted|defined|split)(?: out)?(?: of \S+)? (?:in|at|to|into) (?:\S+ ){0,3}`+aPath,
		`\b(?:test file|module|function|method|class) is (?:re)?named\b`,
		`\b(?:extracted (?:in)?to|reuses?|delegates? to|built on|in terms of) (?:\S+ ){0,2}`+aName,
	)
	anyName = lazy.Regexp(aName)
)

func (s sentence) guessArrangement() []Part {
	if !speaksOfArrangement.MatchString(s.text) {
		return nil
	}
	return []Part{{Kind: Structure, Form: Arranged, Names: s.allNames()}}
}

var (
	comparesWithBefore = anywhere(`\b(?:as|than|like) (?:before|today|now|at present|(?:it|they) (?:do|does|did|is|are|was|were|always))\b`,
		`\b(?:unchanged|unaffected|no changes? (?:in|to|for))\b`, `\bwhat `+aName+` did\b`,
		`\b(?:stays?|remains?) (?:put|the default)$|\bas now$|\bmeans no change$`,
		`^(?:the )?same (?:output|results?)\b|^(?:the )?(?:output|results?) (?:is|are|stays?|remains?) (?:exactly |byte[- ]for[- ]byte |byte-)?(?:the same|identical)$`)
	// leavesAlone matches a thing that the product does to its input.
	leavesAlone = anywhere(`\b(?:leav|left|return|pass|print|cop(?:y|ie)|writ|keep|kept)\w* .*\bunchanged\b`)
)

func (s sentence) guessPreserved() []Part {
	if !comparesWithBefore.MatchString(s.text) || slices.ContainsFunc([]*lazy.Pattern{leavesAlone, insteadOfBefore}, func(p *lazy.Pattern) bool { return p.MatchString(s.text) }) {
		return nil
	}
	return []Part{{Kind: Preserved, Topic: s.topicWithout(comparesWithBefore)}}
}

var insteadOfBefore = anywhere(`\b(?:instead|rather|not|than|no longer)\b`)
