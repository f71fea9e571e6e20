package contract

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"wavegate/internal/glob"
	"wavegate/internal/lazy"
)

const quotes = "`\"'“”‘’„‚«»"

var (
	codeSpan = lazy.Regexp("`+([^`]+)`+")
	// quotedSpan matches code too, so that quotes within it are passed over. An apostrophe opens no span.
	quotedSpan = lazy.Regexp("`+[^`]+`+|" + `["“”„«][^"“”„«»]+["“”»]|\B['‘’‚][^'‘’‚]+['‘’]\B`)
	forbidding = lazy.Regexp("(?i)^[*_" + quotes + "]*(!|(do not|don.t|never|not|no|except|excluding|avoid|must not|leave) )")
	exception  = lazy.Regexp(`(?i)[\s(](except|excluding|but not)\s`)
	pathLike   = lazy.Regexp(`/|\*|\.\w`)
	separators = lazy.Regexp(`^([\s,;.!\[\]]|\band\b)*$`)
)

func unquote(c rune) rune {
	if strings.ContainsRune(quotes, c) {
		return -1
	}
	return c
}

func (c *Contract) readFiles(s section) *fault {
	for _, entry := range s.entries() {
		named, excepted := entry, ""
		if at := exception.FindStringIndex(entry); at != nil {
			named, excepted = entry[:at[0]], strings.TrimRight(entry[at[1]:], ").")
		}
		globs, isExcluded := pathsIn(named), forbidding.MatchString(entry)
		count := len(globs)
		if !isExcluded && pathLike.MatchString(excepted) { // an exception to an exclusion stays excluded
			globs = append(globs, pathsIn(excepted)...)
		}
		if len(globs) == 0 {
			c.Notes = append(c.Notes, fmt.Sprintf("%q, under %q, names no file", entry, shorten(s.title, longestTitle)))
		}
		for i, written := range globs {
			pattern := strings.NewReplacer(`\*`, "*", `\_`, "_", `\`, "/").Replace(strings.TrimPrefix(written, "!"))
			pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/")
			if glob.HasTooManyChoices(pattern) {
				return &fault{entry, fmt.Sprintf("a file pattern's braces stand for more than %d patterns", glob.MaxChoices), "use * instead"}
			}
			if !doublestar.ValidatePattern(pattern) {
				if strings.Contains(pattern, " ") && !strings.HasPrefix(strings.TrimLeft(entry, quotes), written) { // code in a remark, such as "items []cart.Item"
					continue
				}
				return &fault{entry, fmt.Sprintf("%q is not a valid file pattern", pattern), "close its brackets and braces"}
			}
			if isExcluded || i >= count || strings.HasPrefix(written, "!") {
				c.Excluded = append(c.Excluded, pattern)
			} else {
				c.Files = append(c.Files, pattern)
			}
		}
	}
	return nil
}

// pathsIn finds the paths in a line such as "`a.go`, 'b.go' (new)" or "cart/ - the totals". Beside a
// path in backticks, bare words are a remark.
func pathsIn(entry string) (paths []string) {
	entry = strings.TrimSpace(entry)
	rest := quotedSpan.ReplaceAllString(entry, " ")
	onlySpans, hasCode := separators.MatchString(rest), false
	for _, span := range quotedSpan.FindAllStringIndex(entry, -1) {
		path := strings.Trim(entry[span[0]:span[1]], " "+quotes)
		if path != "" && (pathLike.MatchString(path) || span[0] == 0 || onlySpans) {
			paths, hasCode = append(paths, path), hasCode || entry[span[0]] == '`'
		}
	}
	if hasCode || onlySpans {
		return paths
	}
	words := strings.Fields(rest)
	for _, word := range words {
		word = strings.Trim(strings.TrimRight(word, ",;:."), quotes)
		isEmphasis := rest != entry && strings.Trim(word, "*") == ""
		if (pathLike.MatchString(word) || len(words) == 1 && rest == entry) && !isEmphasis {
			paths = append(paths, word)
		}
	}
	return paths
}
