package review

import (
	"crypto/sha256"
	"fmt"

	"wavegate/internal/lazy"
)

// Rule names what a finding is about.
type Rule string

const (
	ruleMissingBranch      Rule = "missing-branch"
	ruleSHAMismatch        Rule = "sha-mismatch"
	ruleBadAnchor          Rule = "bad-anchor"
	ruleUnreadableCriteria Rule = "unreadable-criteria"
	ruleContractChanged    Rule = "contract-changed"
	ruleSecondBranch       Rule = "second-branch"
	ruleHandedBack         Rule = "handed-back"
	ruleProtectedPath      Rule = "protected-path"
	ruleVerifyUnclear      Rule = "verify-unclear"
	ruleUnmeetable         Rule = "criterion-unmeetable"
	ruleJudgeBlock         Rule = "judge-block"
	ruleJudgeRevise        Rule = "judge-revise"
	ruleJudgeRemark        Rule = "judge-remark"
	ruleDocumentedForm     Rule = "documented-form"
	ruleDivergence         Rule = "divergence"
	ruleEmptyDiff          Rule = "empty-diff"
	ruleConflictMarker     Rule = "conflict-marker"
	ruleOutOfScope         Rule = "out-of-scope"
	ruleNeedsRebase        Rule = "needs-rebase"
	ruleInvalidPolicy      Rule = "invalid-policy"
	ruleVerifyFailed       Rule = "verify-failed"
	ruleReportDrift        Rule = "report-drift"
	ruleCriterionFailed    Rule = "criterion-failed"
	ruleCriterionUnproven  Rule = "criterion-unproven"
	ruleTestSilenced       Rule = "test-silenced"
	ruleMissingOutput      Rule = "missing-output"
	ruleCriterionDeferred  Rule = "criterion-deferred"
	ruleWeakEvidence       Rule = "weak-evidence"
	ruleTestChanged        Rule = "test-changed"
	ruleDeviation          Rule = "deviation"
	ruleHint               Rule = "hint"
	rulePreExisting        Rule = "pre-existing-failure"
	ruleFlaky              Rule = "flaky"
	ruleUnguardedChange    Rule = "unguarded-change"
	ruleMissedLocation     Rule = "missed-location"
	ruleRiskExceeded       Rule = "risk-exceeded"
	ruleSiblingConflict    Rule = "sibling-conflict"
	ruleSiblingBreak       Rule = "sibling-break"
	ruleBaseConflict       Rule = "base-conflict"
)

// rules gives each rule's usual effect, its severity from 1 to 10, and why it matters.
var rules = map[Rule]struct {
	effect   Effect
	severity int
	impact   string
}{
	ruleMissingBranch:      {Question, 9, "There is nothing to review."},
	ruleSHAMismatch:        {Question, 9, "A review would be of other code than the worker's."},
	ruleBadAnchor:          {Question, 9, "The branch's own changes can't be told from others'."},
	ruleUnreadableCriteria: {Question, 8, "A criterion could be lost."},
	ruleContractChanged:    {Question, 8, "A criterion could drop out unnoticed."},
	ruleSecondBranch:       {Question, 7, "Two branches could each close the issue."},
	ruleHandedBack:         {Question, 8, "More work on the same issue would likely fail the same way."},
	ruleProtectedPath:      {Question, 8, "The branch could change the rules that it is judged by."},
	ruleVerifyUnclear:      {Question, 7, "An old failure could be hiding a new one."},
	ruleUnmeetable:         {Question, 7, "No fix round could succeed."},
	ruleJudgeBlock:         {Change, 7, "A model that read the change would not merge it, and what it cites is there."},
	ruleJudgeRevise:        {Disclosure, 5, "A model that read the change has a doubt, and what it cites is there."},
	ruleJudgeRemark:        {Advice, 3, "It is a model's word, and no more."},
	ruleDocumentedForm:     {Disclosure, 4, "What can't be run may be wrong in its form."},
	ruleDivergence:         {Advice, 4, "The vendor's side may not take it."},
	ruleEmptyDiff:          {Change, 8, "Merging would change nothing."},
	ruleConflictMarker:     {Change, 8, "An unfinished merge would land."},
	ruleOutOfScope:         {Change, 7, "The change could collide with another row's work."},
	ruleNeedsRebase:        {Change, 6, "The diff holds changes that have landed already."},
	ruleInvalidPolicy:      {Change, 8, "Once merged, it would stop every review."},
	ruleVerifyFailed:       {Change, 9, "The base branch would break."},
	ruleReportDrift:        {Change, 7, "The worker's account can't be relied on."},
	ruleCriterionFailed:    {Change, 9, "The branch doesn't do what the issue asks."},
	ruleCriterionUnproven:  {Change, 7, "Nothing shows that the branch does what the issue asks."},
	ruleTestSilenced:       {Change, 9, "The checks pass only because they no longer look."},
	ruleMissingOutput:      {Change, 7, "Later rows may count on it."},
	ruleCriterionDeferred:  {Disclosure, 4, "Somebody has yet to check it."},
	ruleWeakEvidence:       {Disclosure, 5, "The test might pass whatever the code does."},
	ruleTestChanged:        {Disclosure, 5, "Behaviour that was promised may have changed."},
	ruleDeviation:          {Disclosure, 4, "The branch departs from the issue."},
	ruleHint:               {Disclosure, 3, "No check can settle it."},
	rulePreExisting:        {Advice, 3, "The base branch is already broken."},
	ruleFlaky:              {Advice, 4, "A pass may be luck."},
	ruleUnguardedChange:    {Advice, 3, "It could break later without a test failing."},
	ruleMissedLocation:     {Advice, 4, "These places may refer to something that is gone."},
	ruleRiskExceeded:       {Advice, 4, "The change reaches further than was planned."},
	ruleSiblingConflict:    {Advice, 3, "Whichever lands second will need a rebase."},
	ruleSiblingBreak:       {Advice, 6, "Whichever lands last will break the base branch."},
	ruleBaseConflict:       {Advice, 4, "The pull request can't merge as it stands."},
}

// found makes a finding. Subject tells it from others of its rule, and mustn't hold a line number,
// a count or anything else that shifts while the finding stands.
func found(rule Rule, subject, message, recommendation string) Finding {
	about := rules[rule]
	return Finding{
		Key: string(rule) + "-" + digest(subject)[:6], Rule: rule, Severity: about.severity, Disposition: Unsettled,
		Message: message, Impact: about.impact, Recommendation: recommendation,
	}.as(about.effect)
}

// RuleOf returns the rule of a finding's key.
func RuleOf(key string) Rule { return Rule(keySuffix.ReplaceAllString(key, "")) }

var keySuffix = lazy.Regexp(`-[0-9a-f]{6}(-\d+)?$`)

func (f Finding) as(effect Effect) Finding {
	f.Effect, f.Blocking = effect, effect == Question || effect == Change
	return f
}

func (f Finding) at(path string, line int) Finding {
	f.Path, f.Line = path, line
	return f
}

func (f Finding) showing(output string) Finding {
	f.Output = output
	return f
}

// Place is the finding's "path:line", or as much of it as there is.
func (f Finding) Place() string {
	if f.Line == 0 {
		return f.Path
	}
	return fmt.Sprintf("%s:%d", f.Path, f.Line)
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
