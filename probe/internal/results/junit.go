package results

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/joshdk/go-junit"

	"wavegate/internal/words"
)

// ReadJUnit takes the tests from JUnit XML reports, and the rest from the command's output.
func ReadJUnit(reports [][]byte, output, root string, exitCode int) (Results, error) {
	var r Results
	for _, report := range reports {
		suites, err := junit.Ingest(report)
		if err != nil {
			return Results{}, fmt.Errorf("not JUnit XML: %w", err)
		}
		r.addSuites(suites, root)
	}
	if len(reports) == 0 && exitCode == 0 {
		return Results{}, errors.New("the command wrote no results file")
	}
	r.Readable = len(reports) > 0
	r.explain(clean(output, root), exitCode)
	return r, nil
}

func (r *Results) addSuites(suites []junit.Suite, root string) {
	for _, suite := range suites {
		r.addSuites(suite.Suites, root)
		for _, c := range suite.Tests {
			test := Test{Suite: cmp.Or(c.Classname, suite.Name), Name: c.Name, Status: Failed}
			switch c.Status {
			case junit.StatusPassed:
				test.Status = Passed
			case junit.StatusSkipped:
				test.Status = Skipped
			case junit.StatusFailed, junit.StatusError:
			}
			if test.Status != Failed {
				if !scriptName.MatchString(c.Name) {
					r.add(test)
				}
				continue
			}
			details := clean(c.Message, root)
			if c.Error != nil {
				details = slices.Concat(details, clean(c.Error.Error(), root))
			}
			if scriptName.MatchString(c.Name) || c.Message == "collection failure" {
				r.Failures = append(r.Failures, loadFailure(c.Name, details))
				continue
			}
			failure := testFailure(test, details)
			failure.Message = cmp.Or(details[0], failure.Message)
			if file := c.Properties["file"]; failure.Path == "" && file != "" {
				failure.Path, failure.Line = strings.TrimPrefix(file, root+"/"), words.Number(c.Properties["line"])
			}
			r.add(test)
			r.Failures = append(r.Failures, failure)
		}
	}
}
