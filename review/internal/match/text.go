package match

import (
	"strings"
	"unicode"

	"github.com/kljensen/snowball/english"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

// Text is the words of a test, or of some lines of a document, ready to be searched.
type Text struct {
	stems map[string]bool
	// openings holds the start of each longer stem, so that "param" can be found in "parameters".
	openings map[string]bool
	cites    map[string]bool // the numbers of issues
	values   map[string]bool // the stems of the words for its values; see NewCode
	raw      string
	squeezed string // its letters and digits, in lower case
}

// An abbreviation has at least shortestOpening letters, and at most longestOpening.
const shortestOpening, longestOpening = 4, 7

// NewText splits lines into words, and names into the words that they are made of.
func NewText(lines ...string) Text {
	t := Text{stems: map[string]bool{}, openings: map[string]bool{}, cites: map[string]bool{}, raw: strings.Join(lines, "\n")}
	t.squeezed = squeeze(t.raw)
	for _, m := range citation.FindAllStringSubmatch(t.raw, -1) {
		t.cites[m[1]] = true
	}
	stemmer{}.each(append(wordsForPhrases(t.squeezed), lines...), func(stem string) {
		t.stems[stem] = true
		for n := shortestOpening; n <= longestOpening && n < len(stem)-1; n++ {
			t.openings[stem[:n]] = true
		}
	})
	return t
}

// has reports whether the text has a stem, a longer or shorter form of it, or a word of the same meaning.
func (t Text) has(stem string) bool {
	if t.stems[stem] {
		return true
	}
	if !isLetters(stem) {
		return false
	}
	for n := shortestOpening; n <= longestOpening && n < len(stem)-1; n++ {
		if t.stems[stem[:n]] && !isFiller(stem[:n]) {
			return true
		}
	}
	for _, prefix := range []string{"re", "sub"} { // as in "restart" and "sublist"
		rest := strings.TrimPrefix(stem, prefix)
		if len(rest) >= shortestOpening && (t.stems[rest] || t.stems[prefix+stem]) && !isFiller(rest) {
			return true
		}
	}
	for _, other := range synonyms()[stem] {
		if t.stems[other] {
			return true
		}
	}
	return t.openings[stem]
}

// squeeze keeps only letters and digits, so that "giftWrap" is found in "gift wrap" and in "test_gift_wrap".
func squeeze(text string) string {
	return strings.Map(func(c rune) rune {
		if unicode.IsLetter(c) || unicode.IsDigit(c) {
			return unicode.ToLower(c)
		}
		return -1
	}, text)
}

func isLetters(word string) bool {
	return !strings.ContainsFunc(word, func(c rune) bool { return !unicode.IsLetter(c) })
}

// stemmer remembers the stems of the words that it has seen.
type stemmer map[string]string

// longestWord keeps hashes and encoded data away from the stemmer.
const longestWord = 40

func (s stemmer) stem(word string) string {
	stem, known := s[word]
	if !known {
		stem = word
		if len(word) <= longestWord && isLetters(word) {
			stem = stemOf(word)
		}
		s[word] = stem
	}
	return stem
}

// stemOf also drops a final "e", and folds British endings, which the stemmer leaves apart.
func stemOf(word string) string {
	stem := english.Stem(british.ReplaceAllString(word, "${1}iz$2"), true)
	if len(stem) <= shortestOpening {
		return stem
	} else if strings.HasSuffix(stem, "as") { // the stemmer takes "alias" for a plural, and not "aliases"
		return strings.TrimSuffix(stem, "s")
	}
	return strings.TrimSuffix(stem, "e")
}

var (
	british = lazy.Regexp(`^(.{4,})is(e[sdr]?|ing|ation)$`)
	// name matches a word, a number, or a name whose words are joined by underscores or hyphens.
	name     = lazy.Regexp(`[\pL\d]+(?:[_-]+[\pL\d]+)*`)
	citation = lazy.Regexp(`(?i)(?:#|(?:issues?|bug|gh|pull)[-_/ ]?)(\d+)`)
	// escape is a line break or a tab in a string, whose letter belongs to no word.
	escape = lazy.Regexp(`\\[nrt]`)
)

// each calls use with the stem of each word of the lines. The words of a name count one by one, in
// pairs, and as a whole, since "short_hand", "shortHand" and "shorthand" are one thing.
func (s stemmer) each(lines []string, use func(stem string)) {
	for _, line := range lines {
		if strings.Contains(line, `\`) {
			line = escape.ReplaceAllString(line, " ")
		}
		for _, found := range name.FindAllString(line, -1) {
			pieces := split(found)
			for i, piece := range pieces {
				use(s.stem(piece))
				if i > 0 {
					use(s.stem(pieces[i-1] + piece))
				}
			}
			if len(pieces) > 2 {
				use(s.stem(strings.Join(pieces, "")))
			}
		}
	}
}

// split returns the lower-case words of a name, such as "parse", "url" and "6" for "parseURL6".
func split(name string) []string {
	runes := []rune(name)
	var spaced strings.Builder
	for i, c := range runes {
		endsAcronym := i > 0 && i+1 < len(runes) && unicode.IsUpper(runes[i-1]) && unicode.IsUpper(c) && unicode.IsLower(runes[i+1]) &&
			(runes[i+1] != 's' || (i+2 < len(runes) && unicode.IsLower(runes[i+2]))) // "URLs" is one word
		if i > 0 && (endsAcronym || unicode.IsDigit(c) != unicode.IsDigit(runes[i-1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(c)
	}
	return words.OfName(spaced.String())
}
