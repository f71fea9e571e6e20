package rules

import (
	"slices"
	"strings"

	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/review/internal/change"
)

// This file tells the markers of an unfinished merge from those that are only quoted.

// markerLine leaves out a row of equals signs, which also underlines headings.
var markerLine = lazy.Regexp(`^(<{7}|>{7}|\|{7})( \S.*)?\r?\n?$`)

var (
	dataFiles   = glob.Set{"**/{testdata,fixture,fixtures,__fixtures__,__snapshots__}/**", "**/*.{patch,diff,snap}"}
	aboutMerges = lazy.Regexp(`(?i)merge|conflict`)
	fence       = lazy.Regexp("^ {0,3}(```+|~~~+|----$)")
	samples     = glob.Set{"**/spec/{samples,data,files}/**"}
	// taggedBlock matches the start of one in HTML or in Org.
	taggedBlock  = lazy.Regexp(`(?i)^\s*(?:<pre\b[^>]*>(?:<code\b[^>]*>)?\s*$|#\+begin_(src|example)\b)`)
	blockComment = lazy.Regexp(`^\s*(?:=begin|/\*|"""|''')`)
	hereDocument = lazy.Regexp(`[^<]<<-? ?['"\\]?([A-Za-z_]\w*)`)
)

// addedMarker returns the line of the first conflict marker that the branch added, or 0. Test data may
// hold conflicts on purpose, and so may a document's block of code, and a string.
func addedMarker(f *change.File) int {
	if dataFiles.Match(f.Path) || !slices.ContainsFunc(f.Added(), markerLine.MatchString) {
		return 0
	}
	quoted := quotedLines(f)
	for _, hunk := range f.Hunks {
		for i, line := range hunk.Added {
			if markerLine.MatchString(line) && !quoted[hunk.Line+i] {
				return hunk.Line + i
			}
		}
	}
	return 0
}

// quotedLines returns, by number, the lines of a file's blocks of code and strings that the branch wrote
// from their start, and those of test data that is new or about conflicts. A real conflict lies inside a block that was there before.
func quotedLines(f *change.File) map[int]bool {
	added, quoted := map[int]bool{}, map[int]bool{}
	for _, hunk := range f.Hunks {
		for i := range hunk.Added {
			added[hunk.Line+i] = true
		}
	}
	isFixture := (f.IsTest || (samples.Match(f.Path) && !f.Old.Exists())) && !lang.IsCode(f.Path) &&
		(!f.Old.Exists() || aboutMerges.MatchString(f.Path) || slices.ContainsFunc(strings.Split(f.Before, "\n"), markerLine.MatchString))
	code, opened, inBlock := strings.Split(lang.Source{Path: f.Path, Text: f.After}.Code(), "\n"), 0, false
	closer := "" // of the open fence or here-document
	for i, line := range strings.Split(f.After, "\n") {
		switch opens := blockOpenedBy(f.Path, line); {
		case closer != "":
			if closesBlock(line, closer) {
				inBlock, closer = false, ""
			}
		case opens != "":
			inBlock, opened, closer = true, i+1, opens
		case lang.IsCode(f.Path) && strings.TrimSpace(line) != "":
			wasIn := inBlock
			if inBlock = strings.TrimSpace(code[i]) == ""; !inBlock || (blockComment.MatchString(line) && !wasIn) {
				opened = i + 1
			}
		}
		quoted[i+1] = (inBlock && added[opened]) || isFixture
	}
	return quoted
}

// blockOpenedBy returns what closes the fence or the here-document that a line opens, or "".
func blockOpenedBy(file, line string) string {
	var m []string
	if tagged := taggedBlock.FindStringSubmatch(line); tagged != nil && !lang.IsCode(file) {
		if tagged[1] == "" {
			return "</pre>"
		}
		return "#+end_" + strings.ToLower(tagged[1])
	} else if lang.IsDocs(file) {
		m = fence.FindStringSubmatch(line)
	} else if strings.HasSuffix(file, "sh") || strings.HasSuffix(file, ".bats") {
		m = hereDocument.FindStringSubmatch(line)
	}
	if m == nil {
		return ""
	}
	return m[1]
}

func closesBlock(line, closer string) bool {
	if strings.ContainsAny(closer, "<#") {
		return strings.Contains(strings.ToLower(line), closer)
	}
	rest, found := strings.CutPrefix(strings.TrimSpace(line), closer)
	return found && strings.Trim(rest, "`~") == ""
}
