package rules

import (
	"fmt"
	"slices"

	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/internal/prose"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
)

var protectedPath = define(Rule{
	Name: record.ProtectedPath, Family: Scope, Effect: record.Question, Severity: 8, Binding: FileContent,
	Meaning: "The branch changes a file that the policy lists under `protected`. By default those are the policy itself and the " +
		"CI workflows. On a pull request that is no row, this is only a disclosure, unless the policy sets `strict_prs`.",
	Impact:    "The branch could change the rules that it is judged by.",
	Fix:       "Take the change out of the branch, or ask a maintainer to look at it.",
	OtherWays: "On GitHub, a maintainer's approving review clears it too.",
	Lesson:    "Leave the policy and the other protected files alone.",
	Proposal:  "Narrow the policy's protected.",
})

var outOfScope = define(Rule{
	Name: "out-of-scope", Family: Scope, Effect: record.Change, Severity: 7, Binding: FileChange,
	Meaning: "The branch changes a file that the issue's `Files` section doesn't allow. Tests and lockfiles are always allowed.",
	Impact:  "The change could collide with another row's work.",
	Fix: "Undo the change to that file. If the work needs it, declare it in the worker's report, as a deviation of the class " +
		"`additive` or `cosmetic`. Or add the file to the issue, and have a maintainer run `relock`.",
	Lesson:   "Change only the files that the issue lists, and declare any other as a deviation in your report.",
	Proposal: "Widen the Files of later issues, or the policy's tests.files.",
})

var conflictMarker = define(Rule{
	Name: "conflict-marker", Family: Scope, Effect: record.Change, Severity: 8, Binding: FileChange,
	Meaning: "The branch adds a line that git writes around a conflict, such as `<<<<<<< HEAD`. Test data doesn't count, nor does a new block of code in a document, or a new string, comment or here-document.",
	Impact:  "An unfinished merge would land.",
	Fix:     "Finish the merge, and remove its markers. If a document shows markers as an example, put them in a block of code.",
	Lesson:  "Search your diff for conflict markers before you commit.",
})

var needsRebase = define(Rule{
	Name: "needs-rebase", Family: Scope, Effect: record.Change, Severity: 6,
	Meaning: "The branch changes files that it may not, but the base branch already has those very changes. " +
		"This happens when the branch was stacked on another, which was then squashed and merged.",
	Impact: "The diff holds changes that have landed already.",
	Fix:    "Rebase without the parent's commits: `git rebase --onto BASE PARENTS_LAST_COMMIT`.",
	Lesson: "Leave out the commits of rows that have landed.",
})

var _ = define(Rule{
	Name: "missing-output", Family: Scope, Effect: record.Change, Severity: 7,
	Meaning: "The row's plan lists a file or folder under `outputs`, and the branch doesn't have it.",
	Impact:  "Later rows may count on it.",
	Fix:     "Write the file, and commit it.",
	Lesson:  "Commit every required output.",
	Find: func(rule *Rule, e *evidence.Evidence) (findings []finding) {
		for _, output := range e.Subject.Outputs {
			if !holdsOutput(e.Change.Diff, output) {
				findings = append(findings, rule.finding(output,
					fmt.Sprintf("The plan requires %s, and the head doesn't have it.", output), "Write it, and commit it."))
			}
		}
		return findings
	},
})

var _ = define(Rule{
	Name: "invalid-policy", Family: Scope, Effect: record.Change, Severity: 8,
	Meaning: "The branch changes `.github/wavegate.yml` into a file that wavegate can't read.",
	Impact:  "Once merged, it would stop every review.",
	Fix:     "Correct the line that the finding names. `wavegate review --config FILE` tries a policy out.",
	Lesson:  `If you change the policy, check it with "wavegate review --config".`,
	Find: func(rule *Rule, e *evidence.Evidence) []finding {
		fault := e.Change.PolicyFault
		if fault == nil {
			return nil
		}
		message := "The branch's policy is invalid: " + fault.Problem + "."
		return []finding{rule.finding("", message, prose.Sentence(fault.Mend)).at(policy.Path, 0)}
	},
})

// findOutOfBounds looks at each changed file for what the branch may not do to it.
func findOutOfBounds(e *evidence.Evidence) (findings []finding) {
	var landed []string
	for _, file := range e.Change.Diff.Files {
		for _, path := range file.Paths() {
			faults := pathFaults(e, path)
			// Only what would block is blamed on a missing rebase: a cherry-pick looks the same.
			if slices.ContainsFunc(faults, finding.blocks) && slices.Contains(e.Change.Squashed, file.Path) {
				landed = append(landed, path)
			} else {
				findings = append(findings, faults...)
			}
		}
		if line := addedMarker(file); line > 0 {
			findings = append(findings, conflictMarker.finding(file.Path,
				"The branch adds a conflict marker.", "Finish the merge, and remove its markers.").at(file.Path, line))
		}
	}
	if base := e.Location.Base; len(landed) > 0 {
		findings = append(findings, needsRebase.finding("",
			fmt.Sprintf("The branch still carries changes that %s already has (%s), as after a parent was squashed.", base, prose.Listed(landed, 3)),
			fmt.Sprintf("Rebase it onto %s, leaving out the parent's commits: git rebase --onto %[1]s <the parent's last commit>", base)))
	}
	return findings
}

func pathFaults(e *evidence.Evidence, path string) (findings []finding) {
	if e.Policy.Protected.Match(path) {
		f := protectedPath.finding(path, fmt.Sprintf("The branch changes %s, which the policy protects.", path),
			"Have a maintainer look at this change, or take it out of the branch.").at(path, 0)
		if e.IsLenient() {
			f = f.as(record.Disclosure)
		}
		findings = append(findings, f)
	}
	if !inScope(e, path) {
		findings = append(findings, outOfScope.finding(path,
			fmt.Sprintf("%s is outside the issue's files (%s).", path, e.Task.Contract.Scope()),
			"Undo the change, or declare it as a deviation in the report.").at(path, 0))
	}
	return findings
}

func inScope(e *evidence.Evidence, path string) bool {
	isOutput := slices.ContainsFunc(e.Subject.Outputs, func(output string) bool { return covers(output, path) })
	return isOutput || e.Task.Contract.Allows(path) || e.Policy.TestFiles.Match(path) || lang.IsLockfile(path) ||
		isDeclared(e, path) || isOwnTask(e, path)
}

// covers reports whether a name is the path, a folder that holds it, or a pattern that matches it.
func covers(name, path string) bool { return name == path || glob.Set{name}.Match(path) }

func holdsOutput(d *change.Diff, output string) bool {
	for path := range d.Tree {
		if covers(output, path) {
			return true
		}
	}
	return false
}
