package record

import "wavegate/review/internal/shellwords"

// PurposeSetup is the Purpose of a run of one of the policy's setup commands.
const PurposeSetup = "setup"

// Tree names the kind of tree that a command ran in.
type Tree string

// The kinds of tree.
const (
	HeadTree     Tree = "head"
	ControlTree  Tree = "control"
	AnchorTree   Tree = "anchor"
	MutantTree   Tree = "mutant"
	MergeTree    Tree = "merge"    // several rows, merged with the base's tip
	RestoredTree Tree = "restored" // the head's code, with the anchor's tests and test runner
)

// Run is one command that the review ran.
type Run struct {
	Command    string  `json:"command"`
	Dir        string  `json:"dir"`
	Tree       Tree    `json:"tree"`
	Purpose    string  `json:"purpose"`
	Worktree   string  `json:"worktree"`
	ExitCode   int     `json:"exitCode"`
	TimedOut   bool    `json:"timedOut,omitempty"`
	StartMs    int64   `json:"startMs"` // after the start of the review that made it
	DurationMs int64   `json:"durationMs"`
	Tests      *Counts `json:"tests,omitempty"` // nil when no results could be read
	Output     string  `json:"output"`
}

// Line is the run as a shell's command line, from the repository's root.
func (r Run) Line() string { return shellwords.InDir(r.Dir, r.Command) }

// Counts is how a run's tests ended.
type Counts struct {
	Passed  int `json:"passed"`
	Failed  int `json:"failed"`
	Skipped int `json:"skipped"`
}
