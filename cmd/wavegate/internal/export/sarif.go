// Package export writes a record in the formats that other tools read.
package export

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"wavegate/review"
)

// Log is a SARIF 2.1.0 log, to be written as JSON.
type Log struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type (
	run struct {
		Tool struct {
			Driver driver `json:"driver"`
		} `json:"tool"`
		Invocations []invocation      `json:"invocations"`
		Results     []result          `json:"results"`
		Properties  map[string]string `json:"properties"`
	}
	driver struct {
		Name    string `json:"name"`
		Version string `json:"version"`
		Rules   []rule `json:"rules"`
	}
	rule struct {
		ID          review.Rule `json:"id"`
		Description message     `json:"fullDescription"`
		Help        *message    `json:"help,omitempty"`
	}
	invocation struct {
		Successful    bool           `json:"executionSuccessful"`
		Notifications []notification `json:"toolExecutionNotifications,omitempty"`
	}
	notification struct {
		Level   string  `json:"level"`
		Message message `json:"message"`
	}
	result struct {
		Rule review.Rule `json:"ruleId"`
		notification
		Locations    []location        `json:"locations"`
		Fingerprints map[string]string `json:"partialFingerprints"`
	}
	location struct {
		Physical struct {
			Artifact struct {
				URI string `json:"uri"`
			} `json:"artifactLocation"`
			Region struct {
				Line int `json:"startLine"`
			} `json:"region"`
		} `json:"physicalLocation"`
	}
	message struct {
		Text string `json:"text"`
	}
)

// say escapes text, so that it isn't read as SARIF's links and placeholders.
func say(text string) message {
	return message{
		strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`, "{", "{{", "}", "}}").Replace(strings.TrimSpace(text)),
	}
}

// helpFor returns a rule's entry in the manual, or nil for a rule that this release lacks.
func helpFor(name review.Rule) *message {
	entries := review.Rules(name)
	if len(entries) == 0 {
		return nil
	}
	return new(say(entries[0].Meaning + "\nHow to fix it: " + entries[0].Fix + "\nWho can waive it: " + entries[0].Waiver))
}

// SARIF returns a record's open findings as results. An inconclusive review is a run that failed.
//
// A settled finding is only a notification, because GitHub's code scanning ignores a result's suppressions.
func SARIF(record *review.Record, version string) Log {
	levels := map[review.Effect]string{
		review.Question:   "error",
		review.Change:     "error",
		review.Disclosure: "warning",
		review.Advice:     "note",
	}
	r := run{
		Results: []result{},
		Properties: map[string]string{
			"outcome":  string(record.Outcome),
			"headline": record.Headline,
			"head":     string(record.Head),
		},
	}
	tool := driver{"wavegate", version, []rule{}}
	ran := invocation{Successful: record.Outcome != review.Inconclusive}
	for _, problem := range record.Problems {
		ran.Notifications = append(ran.Notifications, notification{"error", say(problem)})
	}
	for _, f := range record.Findings {
		if f.Disposition == review.Waived || f.Disposition == review.Resolved {
			ran.Notifications = append(ran.Notifications, notification{"note", say(f.Key + ": " + f.Words)})
			continue
		}
		if !slices.ContainsFunc(tool.Rules, func(known rule) bool { return known.ID == f.Rule }) {
			tool.Rules = append(tool.Rules, rule{f.Rule, say(f.Impact), helpFor(f.Rule)})
		}
		r.Results = append(r.Results, result{
			f.Rule, notification{levels[f.Effect], say(f.Message + " " + f.Recommendation)},
			[]location{locate(record, f)}, map[string]string{"wavegate/v1": f.Key},
		})
	}
	r.Tool.Driver, r.Invocations = tool, []invocation{ran}
	return Log{"https://json.schemastore.org/sarif-2.1.0.json", "2.1.0", []run{r}}
}

// locate returns a finding's location. A finding without a file is placed at the first changed
// file, because code scanning rejects a result without a location.
func locate(record *review.Record, f review.Finding) (at location) {
	path := cmp.Or(f.Path, cmp.Or(record.ChangedFiles...), review.PolicyPath)
	at.Physical.Artifact.URI = (&url.URL{Path: path}).String()
	at.Physical.Region.Line = max(f.Line, 1)
	return at
}
