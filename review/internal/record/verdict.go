package record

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
