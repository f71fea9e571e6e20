package kinds

import "wavegate/internal/lazy"

const (
	// codeNoun may stand beside a name. Any other noun, such as "header", makes it something that the product handles.
	codeNoun  = `(?:function|method|class|type|struct|interface|constant|variable|helper|module|package|file|folder|directory|directorie|script|workflow|dependency)s?`
	before    = `(?:(?:an?|the|new|old|unused|dead|deprecated|obsolete|legacy) )*(?:` + codeNoun + ` )?`
	after     = `(?: ` + codeNoun + `)?`
	andItsOwn = `(?: and (?:all )?(?:its|their) (?:tests?|uses|usages|callers|references|imports|methods|impls?|helpers))?`
	codebase  = `(?:the )?(?:code ?base|code|repo|repository|source|project|tree|package|library|crate|(?:public )?(?:api|exports))`
	inTheCode = `(?:` + codebase + `(?: and ` + codebase + `)?|(?P<place>` + aPath + `))`
)

var (
	removed = clause(
		before+`(?P<names>`+names+`)`+after+andItsOwn+` (?:`+be+`(?:removed|deleted|gone)(?: from `+inTheCode+`)?|no longer exists?(?: in `+inTheCode+`)?)`,
		`(?:remove|delete) `+before+`(?P<names>`+names+`)`+after+andItsOwn+`(?: from `+inTheCode+`)?`,
		`no (?:references?|calls?|uses?) (?:to|of) (?P<names>`+names+`) remains?(?: in `+inTheCode+`)?`,
	)
	exists = clause(
		before+`(?P<names>`+paths+`)`+after+` (?:`+modal+`exists?|`+be+`(?:added|committed|present|checked in))(?: (?:in|to|at) the (?:repo|repository|project)?(?: ?root)?)?`,
		`add `+before+`(?P<names>`+paths+`)`+after,
	)
	livesIn = clause(
		before+`(?P<names>`+names+`)`+after+andItsOwn+` (?:`+modal+`(?:lives?|resides?) in|`+be+`(?:defined|declared|located) in|`+
			`(?:`+be+`(?:moved|extracted)|moves?)(?: from `+aPath+`)? (?:to|into)) `+before+`(?P<place>`+aPath+`)`,
		`(?:move|extract) `+before+`(?P<names>`+names+`)`+after+andItsOwn+`(?: from `+aPath+`)? (?:to|into) `+before+`(?P<place>`+aPath+`)`,
	)
	renamed = clause(
		before+`(?P<old>`+aName+`)`+after+` `+be+`renamed (?:to|as) (?P<new>`+aName+`)(?: everywhere)?`,
		`rename `+before+`(?P<old>`+aName+`)`+after+` to (?P<new>`+aName+`)(?: everywhere)?`,
	)
)

func (s sentence) readStructure(text string) []Part {
	if m := groups(renamed, text); m != nil {
		return []Part{{Kind: Structure, Form: Removed, Names: s.namesIn(m["old"])}, {Kind: Structure, Form: Exists, Names: s.namesIn(m["new"])}}
	}
	return s.readForms(text, Structure, []formPattern{{Removed, removed}, {Exists, exists}, {LivesIn, livesIn}})
}

// formPattern matches the clauses of one form. Its groups "names" and "place" fill those of a part.
type formPattern struct {
	form    Form
	pattern *lazy.Pattern
}

func (s sentence) readForms(text string, kind Kind, forms []formPattern) []Part {
	for _, f := range forms {
		if m := groups(f.pattern, text); m != nil {
			return []Part{{Kind: kind, Form: f.form, Names: s.namesIn(m["names"]), Place: unquoted(s.spell(m["place"]))}}
		}
	}
	return nil
}
