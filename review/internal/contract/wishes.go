package contract

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/review/internal/input"
)

var (
	demand = lazy.Regexp(`(?i)\b(?:should(?:n.t)?|must|shall|also needs?|needs? to)\b`)
	// instruction matches a sentence that gives an order about some code.
	instruction = lazy.Regexp("(?i)^(?:(?:if|when|with|for|on) [^,]+, )?(?:please |also )?(?:add|give|let|make|raise|throw|return|emit|allow|support|expose|accept|reject)\\b.*`")
	request     = lazy.Regexp(`(?i)^please (?:add|give|make|raise|throw|return|allow|support|accept|reject|refuse)\b`)
	// onlySeemsToOrder matches a sentence that starts as an order does, and tellsOfToday an example of the fault.
	onlySeemsToOrder = lazy.Regexp(`(?i)\b(?:let (?:me|us) know|make sure|support for)\b`)
	tellsOfToday     = lazy.Regexp(`(?i)\b(?:currently|now|today|at present|instead of)\b`)
	keepsAsItIs      = lazy.Regexp(`(?i)\b(?:should|must|shall)(?:n.t| not) change\W*$`)
	// illustration matches a sentence that gives an example with a value. In a report, or before any wish, it may be one of the fault.
	illustration = lazy.Regexp(`(?i)^\W*(?:examples?\W*:|for (?:example|instance)\b|e\.g\.).*\d`)
	tellsOfSteps = lazy.Regexp(`(?i)\b(?:steps?|repro\w*|tried|environment|versions?|options|alternatives|examples?)\b`)
)

// Wishes returns what an issue without a list of criteria seems to ask for, and that wasn't read as a
// criterion: its sentences with a word such as "should", its orders and examples, and the items of a list that follows its title.
func Wishes(file input.File, read []Criterion) (wishes []string) {
	const most, fewestWords = 20, 4
	text, err := file.Text()
	if err != nil {
		return nil
	}
	sections := split(outline(asMarkdown(text), 0))
	if slices.ContainsFunc(sections, func(s section) bool { return s.topic == topicCriteria || len(s.checklists()) > 0 }) {
		return nil
	}
	isReport := formOf(sections).isReport
	for i, s := range sections {
		if s.inRecord || s.topic != topicUnknown {
			continue
		}
		listsWishes := !isReport && i <= 1 && s.level <= 1
		for _, b := range s.blocks {
			if len(wishes) >= most {
				break
			} else if b.kind == proseBlock {
				listsWishes = listsWishes && !slices.ContainsFunc(b.lines, tellsOfSteps.MatchString)
				for _, sentence := range sentences(squeeze(b.lines...)) {
					if isWish(sentence) || (len(wishes) > 0 && !isReport && isExample(sentence)) {
						wishes = append(wishes, sentence)
					}
				}
			} else if b.kind == listBlock && listsWishes {
				wishes = append(wishes, lists.Map(b.items, func(it item) string { return squeeze(it.lines...) })...)
			}
		}
	}
	return lists.Filter(wishes[:min(len(wishes), most)], func(wish string) bool {
		return len(strings.Fields(wish)) >= fewestWords && !slices.ContainsFunc(read, func(c Criterion) bool {
			return strings.Contains(wish, c.Text) || strings.Contains(c.Text, wish)
		})
	})
}

func isWish(sentence string) bool {
	asks := demand.MatchString(sentence) || ((instruction.MatchString(sentence) || request.MatchString(sentence)) && !onlySeemsToOrder.MatchString(sentence))
	return asks && !keepsAsItIs.MatchString(sentence) && !hedge.MatchString(sentence) && withoutTemplate(sentence) != ""
}

func isExample(sentence string) bool {
	return illustration.MatchString(sentence) && !tellsOfToday.MatchString(sentence)
}

// Demanded returns a wish from its word such as "should" on, if it has one. What stands before may tell of the fault.
func Demanded(wish string) string {
	if at := demand.FindStringIndex(wish); at != nil {
		return wish[at[0]:]
	}
	return wish
}
