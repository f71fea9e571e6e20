package rules

import "wavegate/review/internal/evidence"

// Family is a group of rules that look at the same evidence. It is a section of the manual's list.
type Family int

// The families, in the order in which their findings are made.
const (
	// Stops holds the rules that end a review before anything is run.
	Stops Family = iota
	Scope
	Verify
	OldTests
	Drift
	Criteria
	Judge
	Disclosures
	Merges
	Advice
)

// family says when a family's rules are looked for.
type family struct {
	title string
	// applies reports whether the review got far enough. If it is nil, the rules always apply.
	applies func(*evidence.Evidence) bool
	// find, which may be nil, makes the findings of those rules that have no Find of their own.
	find func(*evidence.Evidence) []finding
}

func families() []family {
	return []family{
		Stops:       {"The review couldn't start", nil, findStops},
		Scope:       {"What the branch changes", hasOwnChange, findOutOfBounds},
		Verify:      {"The verify commands", hasResults, findInChecks},
		OldTests:    {"Existing tests", hasResults, nil}, // findInChecks makes these, check by check
		Drift:       {"The worker's report", hasReportAndChange, nil},
		Criteria:    {"Criteria", nil, findInCriteria},
		Judge:       {"The judge", nil, findInOpinions},
		Disclosures: {"What others want looked at", nil, nil},
		Merges:      {"Other branches", nil, nil},
		Advice:      {"Further advice", hasChange, nil},
	}
}

func hasChange(e *evidence.Evidence) bool { return e.Change.Diff != nil }

// hasOwnChange leaves out a merge group, whose diff is made of rows that were each reviewed already.
func hasOwnChange(e *evidence.Evidence) bool { return hasChange(e) && !e.Subject.MergeGroup }

func hasResults(e *evidence.Evidence) bool { return e.Results != nil }

func hasReportAndChange(e *evidence.Evidence) bool {
	return e.Task.Report != nil && hasChange(e) && !Stopped(e)
}

// Title is the family's heading in the manual.
func (f Family) Title() string { return families()[f].title }

// findings returns what the family's rules see in the evidence.
func (f Family) findings(e *evidence.Evidence) (findings []finding) {
	about := families()[f]
	if about.applies != nil && !about.applies(e) {
		return nil
	}
	if f == Verify {
		e = withoutAuthorsCriteria(e)
	}
	if about.find != nil {
		findings = about.find(e)
	}
	for _, rule := range defined {
		if rule.Family == f && rule.Find != nil {
			findings = append(findings, rule.Find(rule, e)...)
		}
	}
	return findings
}

// allFindings returns the findings of every family, before any is ranked or settled.
func allFindings(e *evidence.Evidence) (findings []finding) {
	for f := range families() {
		findings = append(findings, Family(f).findings(e)...)
	}
	return findings
}
