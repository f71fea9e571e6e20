package review

import (
	"context"
	"maps"
	"slices"
	"strings"

	"wavegate/internal/glob"
	"wavegate/internal/lists"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/risk"
)

// Needs is what the policy wants of a row beyond its approval.
type Needs struct {
	Plan       bool `json:"plan,omitempty"` // a written one, from the worker
	Nod        bool `json:"nod,omitempty"`  // a person's, to that plan
	Acceptance bool `json:"acceptance,omitempty"`
}

// Needs goes by the declared risk class or the diff's, whichever is higher.
func (p *Project) Needs(r *Record) Needs {
	if r.Risk == nil {
		return p.needs()
	}
	return p.needs(r.Risk.Declared, r.Risk.Derived)
}

func (p *Project) needs(classes ...risk.Class) Needs {
	reach := func(threshold risk.Class) bool {
		return slices.ContainsFunc(append(classes, risk.Mechanical), func(class risk.Class) bool { return class.Reaches(threshold) })
	}
	return Needs{
		Plan: reach(p.policy.PlanFrom) || reach(p.policy.NodFrom), Nod: reach(p.policy.NodFrom),
		Acceptance: p.policy.Confirm == policy.ConfirmAlways || (p.policy.Confirm == policy.ConfirmPublicAPI && reach(risk.PublicAPI)),
	}
}

// Forecast tells what it can from contracts alone, before there is any work to review.
type Forecast struct {
	project *Project
	files   []string // the default branch's
}

// Forecast reads the default branch's files.
func (p *Project) Forecast(ctx context.Context) (Forecast, error) {
	tree, err := p.repo.Tree(ctx, p.defaultTip)
	return Forecast{p, slices.Sorted(maps.Keys(tree))}, err
}

// Needs goes by the declared risk class, and by whether the contract's files are public API.
func (f Forecast) Needs(c Contract) Needs {
	if len(f.named(c, f.project.policy.PublicAPI)) > 0 {
		return f.project.needs(risk.PublicAPI)
	}
	return f.project.needs(c.Risk)
}

// Protected lists the protected paths among the contract's files.
func (f Forecast) Protected(c Contract) []string { return f.named(c, f.project.policy.Protected) }

// Overlap lists the files that both contracts name.
func (f Forecast) Overlap(a, b Contract) []string {
	if len(a.Files) == 0 || len(b.Files) == 0 {
		return nil
	}
	return f.where(slices.Concat(a.Files, b.Files), func(path string) bool { return a.Allows(path) && b.Allows(path) })
}

// named lists what the contract's files have in common with some patterns. An entry that starts with a
// wildcard only fails to rule them out, and so names none.
func (f Forecast) named(c Contract, globs glob.Set) []string {
	c.Files = slices.DeleteFunc(slices.Clone(c.Files), func(entry string) bool {
		return strings.HasPrefix(entry, "*") && !slices.Contains(globs, entry)
	})
	if len(c.Files) == 0 {
		return nil
	}
	return f.where(slices.Concat(c.Files, globs), func(path string) bool { return c.Allows(path) && globs.Match(path) })
}

// where returns the patterns that pass the test as if they were paths, which stand for files yet to be
// made, or else the files that do.
func (f Forecast) where(patterns []string, test func(string) bool) []string {
	fails := func(path string) bool { return !test(path) }
	if found := lists.Unique(slices.DeleteFunc(patterns, fails)); len(found) > 0 {
		return found
	}
	return slices.DeleteFunc(slices.Clone(f.files), fails)
}
