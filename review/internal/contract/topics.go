package contract

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"wavegate/internal/lazy"
	"wavegate/review/internal/input"
)

// topic is what a heading announces.
type topic int

const (
	topicUnknown  topic = iota
	topicCriteria       // the criteria, beyond doubt
	topicWishes         // the criteria, if nothing else claims to be
	topicFiles
	topicRisk
	topicBase
	topicAside // never the criteria
)

// criteriaPhrases mean the criteria wherever they stand in a title.
var criteriaPhrases = titles(`acceptance criteria|acceptance criterion|acceptance tests|acceptance conditions|acceptance checklist
	definition of done|success criteria|exit criteria|completion criteria|done criteria|conditions of satisfaction
	acceptance scenarios|acceptance requirements|conditions of acceptance|criteria for acceptance|criteria for completion|criteria for success
	criteria for done|criteria of done|definition of complete|definition of success|requirements for completion|completion requirements
	escenarios de aceptación|cenários de aceitação|scénarios d'acceptation|criterios de éxito|critérios de sucesso|erfolgskriterien
	验收场景|成功标准|受け入れシナリオ|成功基準
	criterios de aceptación|criterio de aceptación|definición de hecho|definición de terminado
	critérios de aceitação|critérios de aceite|definição de pronto|critères d'acceptation|critères de validation|critères d'acceptance
	akzeptanzkriterien|abnahmekriterien|criteri di accettazione|acceptatiecriteria|kryteria akceptacji|akceptační kritéria
	acceptanskriterier|akseptansekriterier|acceptkriterier|hyväksymiskriteerit|kabul kriterleri|kriteria penerimaan|tiêu chí chấp nhận
	критерии приёмки|критерии готовности|критерії приймання|критерії прийняття|معايير القبول
	验收标准|验收条件|驗收標準|驗收條件|完成标准|受け入れ基準|受け入れ条件|受入基準|受入条件|完了条件|完了の定義|인수 조건|인수 기준|수용 기준|완료 조건|완료 기준`)

// wholeTitles mean their topic only as the whole title.
var wholeTitles = map[topic][]string{
	topicCriteria: titles(`acceptance|criteria|ac|acs|a/c|dod|done when|done means|this is done when|complete when|done if
		this is complete when|this issue is done when|this task is done when|this issue can be closed when|what does done look like|what done looks like`),
	topicWishes: titles(`requirements|expected outcome|expected outcomes|expected behavior|expected behaviour|requisitos|anforderungen|exigences|要件|需求
		what we need|what i need|what is needed|what's needed|what we want|what i want|must have|must haves`),
	topicFiles: titles(`files|allowed files|files allowed|files in scope|files to change|files to modify|files to touch|archivos|fichiers|dateien|arquivos`),
	topicRisk:  titles(`risk|risk class|riesgo|risque|risiko|risco`),
	topicBase:  titles(`base|base branch`),
	topicAside: titles(`note|notes|technical notes|implementation notes|out of scope|not in scope|non goals|nice to have|nice to haves|stretch goals|future work|tasks|subtasks|implementation|implementation plan
		references|links|related|related issues|dependencies|blocked by|context|additional context|background|questions|open questions|screenshots
		steps to reproduce|prerequisites|preflight checklist|code of conduct|anything else|notas|tareas|tarefas|tâches|aufgaben|notizen|hinweise`),
}

func titles(list string) []string {
	var keys []string
	for title := range strings.FieldsFuncSeq(list, func(c rune) bool { return c == '|' || c == '\n' }) {
		keys = append(keys, fold(title))
	}
	return keys
}

var decoration = lazy.Regexp(`\(.*?\)|（.*?）|:[a-z_]+: `)

// fold reduces a title to its words: no case, accents, numbers, emoji or remarks in brackets.
func fold(title string) string {
	if strings.ContainsAny(title, "(（:") {
		title = decoration.ReplaceAllString(title, " ")
	}
	return strings.Join(strings.Fields(strings.Map(func(c rune) rune {
		switch {
		case unicode.Is(unicode.Mn, c):
			return -1
		case unicode.IsLetter(c):
			return unicode.ToLower(c)
		}
		return ' '
	}, norm.NFD.String(title))), " ")
}

var numberedCriterion = lazy.Regexp(`(?i)^\W*AC[- ]?\d+`)

// topicOf reads a title. A heading may say more than its topic; a plain line may not, or any
// sentence that mentions the criteria would start them.
func topicOf(title string, isHeading bool) topic {
	if !isHeading && len(title) > 4*longestTitle && !strings.ContainsAny(title, "(（") {
		return topicUnknown
	}
	topic := topicOfWords(fold(title), isHeading)
	if topic == topicUnknown || numberedCriterion.MatchString(title) || scenarioTitle.MatchString(title) || requirementTitle.MatchString(title) {
		return topicUnknown
	}
	return topic
}

func topicOfWords(key string, isHeading bool) topic {
	for topic, keys := range wholeTitles {
		if slices.Contains(keys, key) {
			return topic
		}
	}
	if isMisspelt(key, criteriaPhrases) {
		return topicCriteria
	}
	if isHeading && slices.ContainsFunc(criteriaPhrases, func(phrase string) bool { return strings.Contains(key, phrase) }) {
		return topicCriteria
	}
	return topicUnknown
}

// isMisspelt reports whether a folded title is one of the phrases, with a typo in eight letters at most.
func isMisspelt(key string, phrases []string) bool {
	length := utf8.RuneCountInString(key)
	if length < 8 {
		return slices.Contains(phrases, key)
	}
	letters := lettersOf(key)
	return slices.ContainsFunc(phrases, func(phrase string) bool {
		// Each typo changes the length by one at most, and brings one new letter at most.
		if gap := length - utf8.RuneCountInString(phrase); max(gap, -gap) > length/8 {
			return false
		} else if other := lettersOf(phrase); max(bits.OnesCount64(letters&^other), bits.OnesCount64(other&^letters)) > length/8 {
			return false
		}
		_, typos := input.Nearest(key, []string{phrase})
		return typos <= length/8
	})
}

// lettersOf returns the set of a text's letters. Some letters share a bit.
func lettersOf(text string) (set uint64) {
	for _, c := range text {
		set |= 1 << (c % 64)
	}
	return set
}

// wordSet matches any one of some patterns, which are separated by white space.
func wordSet(words string) *lazy.Pattern {
	return lazy.Regexp(`^(` + strings.Join(strings.Fields(words), "|") + `)$`)
}
