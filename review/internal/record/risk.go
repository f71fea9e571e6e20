package record

import (
	"slices"

	"wavegate/review/internal/risk"
)

// Risk is how much scrutiny a change calls for. It only ever adds checks.
type Risk struct {
	Declared   risk.Class `json:"declared,omitempty"`
	Derived    risk.Class `json:"derived"`
	High       bool       `json:"high"`
	UserFacing Score      `json:"userFacing"`
	Lasting    Score      `json:"lastingEffects"`
	Breakage   Score      `json:"breakage"`
	Reach      Score      `json:"reach"`
}

// Score is one dimension of risk, from 0 to 3.
type Score struct {
	Score   int      `json:"score"`
	Reasons []string `json:"reasons"`
}

// Reasons lists what the change does that raised any score.
func (r *Risk) Reasons() []string {
	reasons := slices.Concat(r.UserFacing.Reasons, r.Lasting.Reasons, r.Breakage.Reasons, r.Reach.Reasons)
	if r.Declared.Exceeds(r.Derived) {
		reasons = append(reasons, "is declared "+string(r.Declared))
	}
	return reasons
}
