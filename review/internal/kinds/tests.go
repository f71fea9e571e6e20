package kinds

const (
	someTests = `(?:(?:an?|the|new|more|some|at least one|existing|relevant|appropriate|corresponding|missing|additional|comprehensive|automated|failing|` +
		`unit|integration|regression|e2e|end-to-end|snapshot|property|table|table-driven|and|or)[ /-])*(?:tests?|test cases?|specs?|test coverage)`
	toCover  = `(?:for|of|on|around|covering|verifying|(?:to|that|which) (?:` + covers + `))(?: that)?`
	covers   = `(?:cover|check|exercise|assert|prove|show|reproduce|demonstrate|confirm|guard|validate|pin|ensure|test)s?|verif(?:y|ies)`
	andGreen = `(?: and (?:they |it )?(?:all )?(?:pass(?:es|ing)?|(?:are|is) green))?`
)

var asksForTests = clause(
	`(?:there (?:is|are) )?`+someTests+`(?: `+toCover+` (?P<topic>.+?))? `+be+
		`(?:added|written|included|updated|extended|provided|exists?|in place|present|added or updated|added/updated)(?: `+toCover+` (?P<topic>.+?))?`+andGreen,
	`(?:there is|add) `+someTests+` that (?P<topic>.+)`,
	someTests+` `+modal+`(?:`+covers+`)(?: that)? (?P<topic>.+?)`+andGreen,
	`(?:(?:add|write|include|create|update|extend|provide|adds|includes|has|there is|there are) )?`+someTests+`(?: `+toCover+` (?P<topic>.+?))?`+andGreen,
	`(?:(?P<topic>.+?) )??`+be+`(?:(?:covered|tested|verified|checked) (?:by|with|in) `+someTests+`|unit[- ]tested)`,
	`(?P<topic>.+?) `+modal+`(?:has|have|comes? with) `+someTests,
	`(?:all |the )*new (?:and existing )?`+someTests+` `+modal+`pass(?:es)?(?: locally)?`,
	`tests?(?:\([^)]*\))?: (?P<topic>.+)`,
)

func (s sentence) readTests(text string) []Part {
	m := groups(asksForTests, text)
	if m == nil {
		return nil
	}
	return []Part{{Kind: Tests, Topic: s.topic(m["topic"])}}
}
