package record

// Verb is a kind of decision.
type Verb string

// The decisions that bear on a verdict.
const (
	Attest  Verb = "attest"  // Subject is a criterion's text, Content the record's
	Defer   Verb = "defer"   // Subject is a criterion's text
	Waive   Verb = "waive"   // Subject is a finding's key, Content the finding's
	Resolve Verb = "resolve" // the same, for a disclosure
	Endorse Verb = "endorse" // an approving review; Content is the record's ProtectedContent, or else Subject is "HEAD BASE"
)

// Decision is a maintainer's word on one thing. It holds as long as the content that it was about.
type Decision struct {
	ID      string `json:"id"`
	Verb    Verb   `json:"verb"`
	By      string `json:"by"`
	Words   string `json:"words,omitempty"`
	Subject string `json:"subject,omitempty"`
	Content string `json:"content,omitempty"`
}
