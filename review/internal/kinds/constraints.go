package kinds

import "wavegate/internal/lazy"

const (
	// addsNo opens "No new X", "It adds no X" and "Doesn't introduce any new X".
	addsNo = `(?:there (?:is|are) no|no|zero|without(?: adding)?|(?:` + theWork + ` )?(?:(?:adds?|introduces?|needs?|requires?) no|` +
		`(?:do(?:es)? ?n[o']t|(?:must|should) not) (?:add|introduce|need|require)))(?: (?:any|an?|new|additional|extra|more))*`
	areAdded     = `(?: ` + be + `(?:added|introduced|required|needed))?`
	ofPackages   = `(?: (?:external|third-party|npm|go|python|pip|cargo|package))*`
	dependencies = ` (?:dependenc(?:y|ies)|deps|librar(?:y|ies)|crates?|gems?)`
	forThis      = `(?: for (?:this|that|it))?`
	publicAPI    = `(?:the )?(?:\w+'s )?(?:(?:public|exported) (?:api|interface)(?: surface)?|(?:public )?exports)`
	isUntouched  = ` ` + modal + `(?:(?:is|are|be|remains?|stays?) (?:left )?(?:untouched|unchanged|unmodified|alone)|untouched|unchanged|` +
		`(?:(?:is|are) not|isn't|aren't|not be) (?:touched|changed|modified|edited)|(?:do(?:es)? ?n[o']t|not) change)`
	isChanged  = ` (?:` + be + `(?:touched|changed|modified|edited)|changes?)`
	noChangeTo = `(?:(?:there are )?no (?:changes?|edits?|modifications?)(?: (?:is|are) made)? (?:to|in|under)|` +
		`(?:` + theWork + ` )?(?:do(?:es)? ?n[o']t|(?:must|should) not) (?:touch|change|modify|edit)) `
	theFiles = `(?:the )?(?:(?:files?|anything|everything|code) (?:in|under) )?(?P<names>` + paths + `)` + after
	oldTests = `(?:the |any )?(?:existing|old|current) tests?(?: (?:and|or) (?:the |their )?(?:golden files?|goldens|fixtures|snapshots))?`
	source   = `(?:the |any )?(?:production|source|non-test|application) code`
)

var constraints = []formPattern{
	{NoNewDependency, clause(
		addsNo+ofPackages+dependencies+areAdded+forThis, `(?:the )?dependencies`+isUntouched,
		`(?:do ?n[o']t|(?:must|should) not) (?:add|pull in|bring in) (?:an?|any) (?:[\w-]+ ){0,2}(?:dependency|library|crate)`+forThis,
		`(?:the \w+|it) `+modal+`(?:stays?|remains?|is still) (?:dependency-free|zero-dependency|free of dependencies)`+forThis,
		`(?:uses? )?(?:only (?:the )?(?:standard library|stdlib)|(?:the )?(?:standard library|stdlib) only)(?: is used)?`+forThis,
	)},
	{NoNewRuntimeDependency, clause(addsNo + ofPackages + ` (?:runtime|production)` + ofPackages + dependencies + areAdded)},
	{NoNewExport, clause(addsNo + ` (?:exports|(?:exported|public) (?:names?|symbols?|identifiers?|functions?|types?|apis?)(?: surface)?)` + areAdded)},
	{SameExports, clause(
		publicAPI+isUntouched, noChangeTo+publicAPI, `no public api changes?`,
		`(?:the )?signatures? of (?P<names>`+names+`)`+isUntouched, noChangeTo+`(?:the )?signatures? of (?P<names>`+names+`)`,
		`(?P<names>`+names+`)(?:'s signature`+isUntouched+`| `+modal+`keeps? (?:its|their) (?:current )?signatures?)`,
	)},
	{Untouched, clause(theFiles+isUntouched, noChangeTo+theFiles, `(?:nothing|no files?) (?:in|under) `+theFiles+isChanged)},
	{OnlyTouched, clause(
		`only `+theFiles+isChanged, `(?:no changes?|nothing|no files?) outside(?: of)? `+theFiles+`(?:`+isChanged+`)?`,
		`(?:the |all )?(?:changes? (?:is|are)|diff is) (?:limited|confined|restricted) to `+theFiles,
	)},
	{OldTestsUntouched, clause(oldTests+isUntouched, noChangeTo+oldTests, `no `+oldTests+isChanged)},
	{SourceUntouched, clause(source+isUntouched, noChangeTo+source, `no `+source+isChanged)},
}

// betweenModules matches a dependency that no manifest shows.
var betweenModules = lazy.Regexp(`(?i)circular|cyclic|hidden|global|internal`)

func (s sentence) readConstraint(text string) []Part {
	if betweenModules.MatchString(text) {
		return nil
	}
	return s.readForms(text, Constraint, constraints)
}
