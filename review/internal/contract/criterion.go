package contract

import (
	"slices"
	"strings"

	"wavegate/review/internal/kinds"
)

// Criterion is one thing that must hold.
type Criterion struct {
	Text    string   `json:"text"`
	Probe   string   `json:"probe"`
	Markers []string `json:"markers"`
	// Kind says what sort of evidence it calls for. Of a criterion of several parts, it is the first's.
	Kind kinds.Kind `json:"kind"`
}

const (
	markerPreserved = "preserved"
	markerMinor     = "minor"
	markerNeeds     = "needs: "
)

// Gate returns the marker by which the issue puts the criterion off, if it has one.
func (c Criterion) Gate() string {
	for _, marker := range c.Markers {
		if strings.HasSuffix(marker, "-gated") {
			return marker
		}
	}
	return ""
}

// Needs lists the capabilities that the criterion's probe needs.
func (c Criterion) Needs() (capabilities []string) {
	for _, marker := range c.Markers {
		if name, ok := strings.CutPrefix(marker, markerNeeds); ok {
			capabilities = append(capabilities, name)
		}
	}
	return capabilities
}

// IsMinor reports whether the issue says that the criterion is off the core path.
func (c Criterion) IsMinor() bool { return slices.Contains(c.Markers, markerMinor) }

// IsPreserved reports whether the issue marks the criterion as preserved, or it only says that checks pass.
func (c Criterion) IsPreserved() bool {
	return slices.Contains(c.Markers, markerPreserved) || c.OnlySaysChecksPass()
}

// OnlySaysChecksPass reports whether the criterion says no more than that the tests, the build or the
// linter pass. One word about anything else makes it a criterion like any other.
func (c Criterion) OnlySaysChecksPass() bool {
	return !slices.ContainsFunc(kinds.Read(c.Text, ""), func(p kinds.Part) bool {
		return p.Kind != kinds.Command && p.Form != kinds.OldTestsPass && p.Form != kinds.AllTestsPass && p.Form != kinds.OldTestsUntouched
	})
}

// NamesCommand reports whether a review could run a command on the word of the criterion's author: its
// probe, or one that its text says must pass.
func (c Criterion) NamesCommand() bool {
	return c.Probe != "" || slices.ContainsFunc(PartsOf(c), func(p kinds.Part) bool { return p.Form == kinds.CommandPasses })
}

// PartsOf splits a criterion into the parts that each call for evidence of their own.
func PartsOf(c Criterion) []kinds.Part {
	for _, marker := range c.Markers {
		if slices.Contains(kinds.All(), kinds.Kind(marker)) {
			return kinds.Read(c.Text, kinds.Kind(marker))
		}
	}
	return kinds.Read(c.Text, "")
}
