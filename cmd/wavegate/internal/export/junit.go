package export

import (
	"encoding/xml"
	"fmt"
	"strings"

	"wavegate/review"
)

type (
	suite struct {
		Name     string     `xml:"name,attr"`
		Tests    int        `xml:"tests,attr"`
		Failures int        `xml:"failures,attr"`
		Errors   int        `xml:"errors,attr"`
		Skipped  int        `xml:"skipped,attr"`
		Cases    []testCase `xml:"testcase"`
	}
	testCase struct {
		Class   string  `xml:"classname,attr"`
		Name    string  `xml:"name,attr"`
		File    string  `xml:"file,attr,omitempty"`
		Seconds float64 `xml:"time,attr"`
		Ending  *ending
		Output  string `xml:"system-out,omitempty"`
	}
	// ending is a failure, error or skipped element, according to XMLName. A passing case has none.
	ending struct {
		XMLName xml.Name
		Message string `xml:"message,attr"`
		Text    string `xml:",chardata"`
	}
)

// add adds a case to the suite. Kind is "failure", "error" or "skipped", or empty for a pass.
func (s *suite) add(c testCase, kind, message, text string) {
	if count := map[string]*int{"failure": &s.Failures, "error": &s.Errors, "skipped": &s.Skipped}[kind]; count != nil {
		*count++
		c.Ending = &ending{xml.Name{Local: kind}, message, text}
	} else {
		c.Output = strings.TrimSpace(message + "\n" + text)
	}
	c.Class = "wavegate." + s.Name
	s.Tests, s.Cases = s.Tests+1, append(s.Cases, c)
}

// JUnit returns a record as a test report, which fails exactly if the outcome isn't approve. It has
// a case for the verdict, for each criterion, and for each finding that blocks or discloses.
func JUnit(record *review.Record) (string, error) {
	verdict := suite{Name: "verdict"}
	criteria := suite{Name: "criteria"}
	findings := suite{Name: "findings"}
	kind := map[review.Outcome]string{
		review.ChangesRequested:  "failure",
		review.QuestionsBlocking: "failure",
		review.Inconclusive:      "error",
	}[record.Outcome]
	verdict.add(testCase{Name: "verdict", Seconds: float64(record.DurationMs) / 1000}, kind, record.Headline,
		strings.Join(append([]string{record.Next()}, record.Problems...), "\n"))
	for i, c := range record.Criteria {
		kind := "skipped" // deferred, disclosed or waived, or never reached
		if c.Status == review.Met {
			kind = ""
		} else if c.Status != review.Deferred && verdict.Failures > 0 {
			kind = "failure"
		}
		criteria.add(testCase{Name: fmt.Sprint(i+1, ". ", c.Text)}, kind, string(c.Status), c.Evidence)
	}
	for _, f := range record.FindingsThat(review.Question, review.Change, review.Disclosure) {
		kind := "skipped"
		if f.Blocking {
			kind = "failure"
		}
		findings.add(testCase{Name: f.Key, File: f.Path}, kind, f.Message,
			strings.TrimSpace(f.Recommendation+"\n\n"+f.Output))
	}
	encoded, err := xml.MarshalIndent(struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		Suites  []suite  `xml:"testsuite"`
	}{Name: "wavegate " + record.Branch, Suites: []suite{verdict, criteria, findings}}, "", "  ")
	return xml.Header + string(encoded) + "\n", err
}
