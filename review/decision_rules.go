package review

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/prose"
)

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

// digest identifies what the branch does to the file. As in a patch id, the lines around a hunk say
// where it is, so it may shift but not move.
func (f *file) digest() string {
	text := fmt.Sprintf("%q %q %s %s", f.OldPath, f.Path, f.Old.Mode, f.New.Mode)
	if len(f.Hunks) == 0 && f.Old.ID != f.New.ID {
		text += string(f.New.ID)
	}
	const context = 3
	lines := strings.Split(f.after, "\n")
	for _, hunk := range f.Hunks {
		from, to := max(hunk.Line-1-context, 0), hunk.Line-1+len(hunk.Added)+context
		text += fmt.Sprintf("%q%q%q", hunk.Removed, hunk.Added, lines[min(from, len(lines)):min(to, len(lines))])
	}
	return digest(text)
}

func (d *diff) digest() string {
	var all []string
	for _, f := range d.files {
		all = append(all, f.digest())
	}
	return digest(fmt.Sprint(all))
}

// ProtectedContent identifies the branch's changes to protected paths. It is empty if there are none.
func (r *Record) ProtectedContent() string { return protectedContent(r.Findings) }

func protectedContent(findings []Finding) string {
	var all []string
	for _, f := range findings {
		if f.Rule == ruleProtectedPath {
			all = append(all, f.Content)
		}
	}
	if slices.Sort(all); len(all) == 0 {
		return ""
	}
	return digest(fmt.Sprint(all))
}

// decided ranks findings, binds each to its content, and settles those that a decision still covers.
// What stopped the review can't be settled: nothing has been checked.
func (f *facts) decided(findings []Finding) []Finding {
	if findings = ranked(findings); len(f.stops) > 0 || f.diff == nil {
		return findings
	}
	whole := f.diff.digest()
	for i := range findings {
		finding := &findings[i]
		finding.Content = whole
		if slices.Contains([]Rule{ruleProtectedPath, ruleOutOfScope, ruleConflictMarker}, finding.Rule) {
			changed := f.diff.files[slices.IndexFunc(f.diff.files, func(file *file) bool { return slices.Contains(file.Paths(), finding.Path) })]
			if finding.Content = changed.digest(); finding.Rule == ruleProtectedPath {
				finding.Content = digest(finding.Content + string(changed.New.ID))
			}
		}
	}
	protected := protectedContent(findings)
	for _, d := range f.request.Decisions {
		for i := range findings {
			finding := &findings[i]
			settle := func(disposition Disposition, verb string) {
				finding.Disposition, finding.Blocking, finding.Decision = disposition, false, d.ID
				finding.Words = prose.Sentence(fmt.Sprintf("%s by %s: %s", verb, d.By, d.Words))
			}
			switch named := d.Subject == finding.Key && d.Content == finding.Content; {
			case d.Verb == Waive && named:
				settle(Waived, "Waived")
			case d.Verb == Resolve && named && !finding.Blocking:
				settle(Resolved, "Resolved")
			case d.Verb == Endorse && finding.Rule == ruleProtectedPath && (d.Content == protected || (d.Content == "" && d.Subject == string(f.head)+" "+f.base)):
				settle(Waived, "Cleared")
			}
		}
	}
	return findings
}

// overrule applies the newest decision on a criterion. None overrides a probe that fails.
func (f *facts) overrule(criterion string, r ruling) ruling {
	if f.lab == nil || r.status == NotMet || (r.status == Met && !r.weak) {
		return r
	}
	for _, d := range slices.Backward(f.request.Decisions) {
		switch {
		case d.Subject != criterion:
		case d.Verb == Attest && d.Content == f.diff.digest():
			return ruling{status: Met, attested: true, evidence: prose.Sentence(fmt.Sprintf("Attested by %s: %s", d.By, d.Words))}
		case d.Verb == Defer:
			return ruling{status: Deferred, evidence: prose.Sentence(fmt.Sprintf("Deferred by %s: %s", d.By, d.Words))}
		}
	}
	return r
}

// Settled returns the findings that a maintainer has waived or resolved.
func (r *Record) Settled() []Finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Disposition == Unsettled })
}
