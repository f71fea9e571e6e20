package contract

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

// heading is a title, read in its place in the issue.
type heading struct {
	title string
	topic topic
	level int
	// inRecord is set in a part that records work or advises on it, such as "QA Results".
	inRecord bool
	// inRemoved is set under a list of requirements that no longer hold.
	inRemoved bool
	// isAboutCriteria is set for a title that mentions the criteria, which stand elsewhere.
	isAboutCriteria bool
}

var (
	recordTitles = titles(`qa results|qa review|qa notes|dev agent record|dev notes|change log|changelog|senior developer review|code review
		review notes|review results|completion notes|final summary|implementation summary|test results|validation results|verification results`)
	// reportingWord makes "Acceptance criteria validation" a report on the criteria.
	reportingWord = lazy.Regexp(`\b(validation|verification|verified|coverage|evidence|review|mapping|traceability|status|met|results?|assessment)\b`)
	// moreFilesTitle adds to the allowed files, but sets no limit by itself.
	moreFilesTitle = lazy.Regexp(`^(new files( to create)?|files to (be )?((create|add|delete|remove|update|edit|extend|modify|change|created|modified|and|or|with tests) ?)+)$`)
	// kindOfRequirements is "Functional requirements" and its kin.
	kindOfRequirements = lazy.Regexp(`^((non ?)?functional|feature|product|business|user) requirements$`)
)

// headingsOf reads the titles among the blocks. The result has an entry for each block.
func headingsOf(blocks []block) []heading {
	headings := make([]heading, len(blocks))
	var parents []heading
	hasCriteria, hasFiles := false, false
	for i, b := range blocks {
		if b.kind != titleBlock {
			continue
		}
		parents = slices.DeleteFunc(parents, func(parent heading) bool { return parent.level >= b.level })
		h := headingOf(b, parents, i == 0)
		hasCriteria = hasCriteria || h.topic == topicCriteria && !h.isAboutCriteria
		hasFiles = hasFiles || h.topic == topicFiles
		headings[i], parents = h, append(parents, h)
	}
	for i := range headings {
		h := &headings[i]
		h.isAboutCriteria = h.isAboutCriteria && hasCriteria
		if h.isAboutCriteria {
			h.topic = topicAside
		} else if hasFiles && moreFilesTitle.MatchString(fold(h.title)) {
			h.topic = topicFiles
		}
	}
	return headings
}

func headingOf(b block, parents []heading, isFirst bool) heading {
	var parent heading
	if len(parents) > 0 {
		parent = parents[len(parents)-1]
	}
	title := b.lines[0]
	key := fold(title)
	h := heading{
		title: title, level: b.level, topic: topicOf(title, b.level < labelLevel || len(title) < 60),
		inRecord:  parent.inRecord || slices.Contains(recordTitles, key),
		inRemoved: parent.inRemoved || strings.HasPrefix(key, "removed requirement"),
	}
	if h.topic == topicCriteria {
		saysMore := topicOf(title, false) != topicCriteria
		isIssueTitle := isFirst && b.level == 1 && len(strings.Fields(key)) > 4
		h.isAboutCriteria = h.inRecord || saysMore && (reportingWord.MatchString(key) || isIssueTitle)
	}
	if h.topic == topicUnknown && !h.inRecord && (kindOfRequirements.MatchString(key) || continuesRequirements(h, parent)) {
		h.topic = topicWishes
	}
	return h
}

// continuesRequirements reports whether a title only groups its parent's requirements.
func continuesRequirements(h, parent heading) bool {
	return parent.topic == topicWishes && !isReportTitle(parent.title) && !isReportTitle(h.title) && !notRequirements.MatchString(fold(h.title)) &&
		!scenarioTitle.MatchString(h.title) && !requirementTitle.MatchString(h.title)
}

var notRequirements = wordSet(`key\sentities assumptions examples? glossary rationale`)
