package review

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Verdict is the record's short, strict form, as verdict.schema.json describes it.
type Verdict struct {
	Verdict            Outcome        `json:"verdict"`
	BranchReviewed     string         `json:"branchReviewed"`
	RiskClass          string         `json:"riskClass"`
	WorkerReportDigest string         `json:"workerReportDigest"`
	ACVerification     []Verification `json:"acVerification"`
	ReviewerFocusItems []string       `json:"reviewerFocusItems"`
	LintTestSummary    string         `json:"lintTestSummary"`
	GitStateSane       bool           `json:"gitStateSane"`

	DocumentedFormComparison *Comparison `json:"documentedFormComparison,omitempty"`
}

// Verification is one criterion in a verdict.
type Verification struct {
	AC       string `json:"ac"`
	Met      Status `json:"met"`
	Evidence string `json:"evidence"`
}

//go:embed verdict.schema.json
var schemaJSON []byte

var schema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	const name = "urn:wavegate:verdict"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaJSON))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
})

// validate holds the verdict's JSON against the schema.
func (v *Verdict) validate() error {
	compiled, err := schema()
	if err != nil {
		return fmt.Errorf("compile the verdict's schema: %w", err)
	}
	encoded, err := json.Marshal(v)
	if err != nil {
		return err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	return compiled.Validate(document)
}

// seal withdraws a verdict that the schema refuses, so that nobody ever sees one.
func (r *Record) seal() {
	if r.Verdict == nil {
		return
	}
	if err := r.Verdict.validate(); err != nil {
		r.Verdict, r.Outcome, r.Headline = nil, Inconclusive, "Inconclusive: the verdict was malformed"
		r.Problems = append(r.Problems, "The verdict fails its schema, which is a fault in wavegate: "+err.Error())
	}
}
