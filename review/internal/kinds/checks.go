package kinds

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// The checks that a criterion can speak of without giving a command.
const (
	CheckTests = "tests"
	CheckLint  = "lint"
	CheckTypes = "types"
	CheckBuild = "build"
	CheckAll   = "CI"
)

const succeeds = modal + `(?:still |all )?(?:pass(?:es)?|succeeds?|(?:is|are|be|stays?|remains?) (?:green|clean|passing)|exits? (?:with )?(?:code |status )?(?:0|zero)|` +
	`(?:runs?|completes?|finish(?:es)?) (?:cleanly|successfully|without (?:errors?|failures?))|reports? no (?:errors|issues|problems|warnings))` +
	`(?: (?:locally|cleanly|in CI|with(?:out| no| zero) (?:errors|warnings|failures)(?: or warnings)?))*`

var (
	commandPasses = clause(
		`(?:running )?(?P<commands>`+anyMark+`(?:`+listJoin+anyMark+`)*) `+succeeds,
		`(?P<checks>[\w -]+?) (?:(?:with|via|using|under) |\(|: )(?P<commands>`+anyMark+`)\)?`,
	)
	// developerTool matches a command that checks a project. Any other could be the product, whose success is behaviour.
	developerTool = lazy.Regexp(`^(?:[A-Z_]+=\S+ )*(?:(?:npm|pnpm|yarn|bun) (?:run |test|lint|build|check|typecheck|ci\b)|npx |node --test|deno (?:test|lint|check)|` +
		`go (?:test|vet|build)|cargo (?:test|check|clippy|build|fmt|doc)|python3? -m (?:pytest|unittest|mypy|ruff|flake8)|(?:uv|poetry) run |bundle exec |` +
		`(?:make|just|task|tox|nox|pytest|ruff|mypy|pyright|flake8|black|eslint|prettier|tsc|vitest|jest|mocha|golangci-lint|staticcheck|shellcheck|` +
		`mvn|gradle|\./gradlew|\./mvnw|rake|rspec|rubocop|ctest|bats|dotnet (?:test|build)|pre-commit)(?: |$)|` +
		`(?:(?:ba)?sh )?[\w./-]*(?:test|check|lint|verify|\bci\b)[\w./-]*(?:\.sh|/run)(?: |$))`)
)

// readChecks reads a clause that says no more than that some command, or some of the project's checks, pass.
func (s sentence) readChecks(text string) []Part {
	if m := groups(commandPasses, text); m != nil {
		commands := s.namesIn(m["commands"])
		isForeign := func(command string) bool { return !developerTool.MatchString(command) }
		if slices.ContainsFunc(commands, isForeign) || (m["checks"] != "" && readCheckWords(m["checks"]) == nil) {
			return nil
		}
		if parts := readCheckWords(m["checks"]); len(parts) > 0 && parts[0].Form == OldTestsPass {
			return parts
		}
		return []Part{{Kind: Command, Form: CommandPasses, Names: commands}}
	}
	return readCheckWords(text)
}

// commandsIn returns the pieces of code in a text, which a marker has said to be commands.
func (s sentence) commandsIn(text string) (commands []string) {
	for _, marked := range mark.FindAllString(text, -1) {
		if spelt := s.behind(marked); strings.HasPrefix(spelt, "`") {
			commands = append(commands, unquoted(spelt))
		}
	}
	return commands
}

func wordSet(words string) *lazy.Pattern { return clause(strings.Fields(words)...) }

var (
	checkWords = []struct {
		check string
		words *lazy.Pattern
	}{
		{CheckTests, wordSet(`tests? suites? specs? pytest regressions?`)},
		{CheckLint, wordSet(`lint(s|er|ers|ing)? vet eslint clippy ruff gofmt formatt(er|ing) prettier`)},
		{CheckTypes, wordSet(`types? typecheck(s|er|ing)? tsc mypy typescript`)},
		{CheckBuild, wordSet(`builds? compiles?`)},
		{CheckAll, wordSet(`ci checks? pipeline`)},
	}
	successWord = wordSet(`pass(es|ing|ed)? green succeeds? successful(ly)? clean(ly)? compiles? builds errors warnings failures regressions? br(eaks?|oken)`)
	fillerWord  = wordSet(`all the and or existing current other unit integration full whole entire project code still must should continues? to remains? stays?
		keeps? is are be with without no zero new go npm yarn pnpm cargo make run golangci race locally in on unchanged unmodified previously python m node
		there introduced as before pre modifications? changes any`)
	// failureWord says that all is well only after a "no".
	failureWord = wordSet(`errors warnings failures regressions? br(eaks?|oken)`)
	negation    = wordSet(`no zero without`)
	oldWord     = wordSet(`existing current other still continues? remains? stays? keeps? previously before regressions? unchanged unmodified new br(eaks?|oken)`)
	unedited    = lazy.Regexp(`(?i)unchanged|unmodified|without (any )?(modification|changes)`)
	notLetters  = lazy.Regexp(`[^\pL\d¶¬§¤]+`)
)

// readCheckWords reads "All tests pass" or "No new lint warnings". One word about anything else makes
// it a clause like any other.
func readCheckWords(text string) []Part {
	words := strings.Fields(notLetters.ReplaceAllString(strings.ToLower(text), " "))
	var checks []string
	for _, word := range words {
		known := successWord.MatchString(word) || fillerWord.MatchString(word)
		for _, c := range checkWords {
			if c.words.MatchString(word) {
				checks, known = append(checks, c.check), true
			}
		}
		if !known {
			return nil
		}
	}
	has := func(set *lazy.Pattern) bool { return slices.ContainsFunc(words, set.MatchString) }
	onlyNew := strings.Contains(strings.Join(words, " "), "no new")
	switch checks = lists.Unique(checks); {
	case len(checks) == 0 || !has(successWord) || has(failureWord) != has(negation) && !unedited.MatchString(text):
		return nil
	case slices.Contains(words, "new") && !onlyNew:
		return nil
	case slices.Equal(checks, []string{CheckTests}) && unedited.MatchString(text):
		return []Part{{Kind: Preserved, Form: OldTestsPass}, {Kind: Constraint, Form: OldTestsUntouched}}
	case slices.Equal(checks, []string{CheckTests}) && has(oldWord):
		return []Part{{Kind: Preserved, Form: OldTestsPass}}
	case slices.Equal(checks, []string{CheckTests}):
		return []Part{{Kind: Preserved, Form: AllTestsPass}}
	case onlyNew:
		return []Part{{Kind: Command, Form: NoNewComplaint, Names: checks}}
	}
	return []Part{{Kind: Command, Form: ChecksPass, Names: checks}}
}

const behaviourWord = `(?:(?:the|all|any|existing|current|observable|external|user-visible|runtime|other) )*(?:behaviou?rs?|functionality|features)`

var (
	sameBehaviour = clause(
		`(?:there (?:is|are) )?no (?:changes? (?:in|to|of) `+behaviourWord+`|(?:behaviou?r(?:al)?|functional|breaking) changes?)(?: `+be+`(?:made|introduced))?`,
		behaviourWord+` `+modal+`(?:(?:is|are|be|remains?|stays?) )?(?:unchanged|preserved|(?:exactly )?(?:the same|as (?:it is|it was|before))|identical|intact|unaffected|kept|not (?:changed|affected|broken))`,
		behaviourWord+` `+modal+`(?:still works?|continues? to work|keeps? working|(?:do(?:es)? ?n[o']t|not) change)(?: as before)?`,
		`(?:`+theWork+` )?(?:(?:is|remains|stays|must be) )?(?:fully )?backwards?[- ]compatible`,
		`backwards?[- ]compatibility `+be+`(?:kept|maintained|preserved)`,
		`(?:`+theWork+` )?(?:do(?:es)? ?n[o']t|must not) (?:break|change) `+behaviourWord,
		`(?:nothing|everything) else (?:changes|is unchanged|(?:still )?works(?: as before)?)`,
	)
	oldCallersWork = clause(`(?:(?:all|the|existing|current|old) )*(?:callers|call sites|calls|code that calls)(?:(?: of| to)? ` + anyMark + `)? ` + modal +
		`(?:still |continues? to |keeps? )?(?:compil(?:es?|ing)|builds?|work(?:s|ing)?|(?:is|are) unaffected|needs? no changes?)(?: unchanged| unmodified| as before| without (?:any )?(?:changes|modification))?`)
	asBefore = lazy.Regexp(`(?i)\b(?:still|continues? to|keeps? (?:on )?working)\b|\bas (?:before|today|(?:it|they) (?:do|does|did)(?: before| today| now)?)$` +
		`|\b(?:is|are|be|remains?|stays?) (?:unchanged|unaffected|not affected|the same|(?:left )?as (?:it is|they are))$|\b(?:do(?:es)? ?n[o']t|must not) change$`)
	// subordinate matches the start of a clause whose "still" says nothing about the main one.
	subordinate = lazy.Regexp(`(?i)\b(?:if|when|whenever|that|which|who|whose|where|unless|until|though|although|even|fix(?:es)?|instead)\b`)
	// qualifiedSubject matches "A key that appears once is", after which the main clause goes on.
	qualifiedSubject = lazy.Regexp(`(?i)^(?:\S+ ){1,4}(?:that|which|who|whose) (?:\S+ ){2,8}?(?:(?:is|are|must|should|can) )?$`)
)

func (s sentence) readPreserved(text string) []Part {
	if sameBehaviour.MatchString(text) {
		return []Part{{Kind: Preserved, Form: SameBehaviour}}
	} else if oldCallersWork.MatchString(text) {
		return []Part{{Kind: Preserved, Form: OldCallersWork, Topic: strings.Join(s.namesIn(text), " ")}}
	}
	at := asBefore.FindStringIndex(text)
	if at == nil {
		return nil
	}
	lead := text[:at[0]]
	if subordinate.MatchString(lead) && (!qualifiedSubject.MatchString(lead) || len(subordinate.FindAllString(lead, -1)) > 1 || strings.HasPrefix(strings.ToLower(lead), "fix")) {
		return nil
	}
	return []Part{{Kind: Preserved, Topic: s.spell(text[:at[0]] + text[at[1]:])}}
}
