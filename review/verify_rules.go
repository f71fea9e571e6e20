package review

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/prose"
	"wavegate/probe"
)

// standing is how a check at the head compares with the anchor.
type standing int

const (
	notRun standing = iota
	passing
	failing     // the branch broke it
	emptied     // it passes, but runs none of the tests that it ran at the anchor
	preExisting // it fails as it did at the anchor
	unclear     // it fails at both, and the failures can't be told apart
	unstartable // this machine can't run it at either
)

// judgement is a check's standing, with the failures that it rests on.
type judgement struct {
	standing standing
	failures []probe.Failure
}

// judge is the design's Verify table.
func (c *check) judge(d *diff) judgement {
	if len(c.head) == 0 {
		return judgement{standing: notRun}
	}
	head := c.head.last()
	if head.OK() {
		if c.lacksTests() && c.anchor.last().Passed+c.anchor.last().Failed > 0 {
			return judgement{standing: emptied}
		}
		return judgement{standing: passing}
	}
	anchor := c.anchor.last()
	switch {
	case head.brokenSetup != "" && anchor.brokenSetup != "", head.MissingTool != "" && head.MissingTool == anchor.MissingTool:
		return judgement{standing: unstartable}
	case anchor.OK(), head.brokenSetup != "", head.MissingTool != "", head.unfinished() && !anchor.unfinished():
		return judgement{failing, head.Failures}
	case head.ranNoTest() && anchor.ranNoTest():
		return judgement{standing: preExisting}
	}
	fresh := newFailures(head, anchor, d)
	switch {
	case len(fresh) > 0 && len(newFailures(c.head[0], anchor, d)) > 0 && !anchor.unfinished():
		return judgement{failing, fresh}
	case head.AllNamed() && !head.unfinished() && !anchor.unfinished() && head.Problem == "":
		return judgement{preExisting, c.head.failures()}
	}
	return judgement{standing: unclear}
}

// newFailures returns the head's failures that the anchor lacks. A second copy of an old diagnostic
// is new; an old one in a renamed file isn't.
func newFailures(head, anchor attempt, d *diff) (fresh []probe.Failure) {
	old := map[string]int{}
	for _, failure := range anchor.Failures {
		id := failure.ID()
		for _, f := range d.files {
			if f.OldPath != f.Path {
				id = strings.Replace(id, f.OldPath, f.Path, 1)
			}
		}
		old[id]++
	}
	for _, failure := range head.Failures {
		if old[failure.ID()]--; old[failure.ID()] < 0 {
			fresh = append(fresh, failure)
		}
	}
	return fresh
}

// findings returns what the check's runs at the head and the anchor show, and what stopped it.
func (c *check) findings(d *diff) (findings []Finding, problem string) {
	j, name := c.judge(d), c.step.Name
	if j.standing == notRun {
		return nil, ""
	}
	head := c.head.last()
	if lucky := newFailures(c.head[0], head, d); c.head.flaky() || (j.standing == preExisting && len(lucky) > 0) {
		findings = append(findings, found(ruleFlaky, "verify "+name,
			fmt.Sprintf("%q failed%s, and then passed when run again.", name, naming(lucky)), "Find what makes it fail at times.").showing(c.head[0].Output))
	}
	switch j.standing {
	case notRun, passing:
	case unstartable:
		if head.brokenSetup != "" {
			return nil, fmt.Sprintf("The setup command %q fails at the anchor too:\n%s", head.brokenSetup, head.Output)
		}
		return nil, fmt.Sprintf("%q needs %s, which is missing or doesn't start on this machine.", name, head.MissingTool)
	case emptied:
		findings = append(findings, found(ruleVerifyFailed, name+" ran nothing",
			fmt.Sprintf("%q exits with 0, but no test ran. At the anchor: %s.", name, c.anchor.last()), "Make the command run the tests again.").showing(head.Output))
	case preExisting:
		findings = append(findings, found(rulePreExisting, name,
			fmt.Sprintf("%q fails at the anchor too, in the same way%s.", name, naming(j.failures)), "Mend it on the base branch."))
	case unclear:
		findings = append(findings, found(ruleVerifyUnclear, name,
			fmt.Sprintf("%q fails at the head (%s) and at the anchor (%s), and the failures can't be told apart.", name, head, c.anchor.last()),
			"Compare the two outputs in the record. Mend the base branch, or have the command print results that name its tests.").showing(head.Output))
	case failing:
		findings = append(findings, c.breakages(j.failures, d)...)
	}
	return findings, ""
}

func naming(failures []probe.Failure) string {
	if len(failures) == 0 {
		return ""
	}
	return " (" + prose.Listed(failureNames(failures), 5) + ")"
}

// breakages makes a finding of each failure, so that each keeps a key and a place of its own.
func (c *check) breakages(failures []probe.Failure, d *diff) (findings []Finding) {
	const most = 20
	head, name, mend := c.head.last(), c.step.Name, "Mend it, and check with: "+commandIn(c.step.Dir, c.step.Run)
	if head.brokenSetup != "" {
		return []Finding{found(ruleVerifyFailed, "setup "+head.brokenSetup,
			fmt.Sprintf("The setup command %q %s at the head, and works at the anchor.", head.brokenSetup, attempt{Result: head.Result}),
			"Mend what the branch changed in the dependencies or the build.").showing(head.Output)}
	}
	if slices.ContainsFunc(failures, func(f probe.Failure) bool { return f.Kind == probe.Diagnostic }) {
		failures = slices.DeleteFunc(slices.Clone(failures), func(f probe.Failure) bool { return f.Kind == probe.BuildError })
	}
	for _, failure := range failures[:min(len(failures), most)] {
		what := failureName(failure)
		switch failure.Kind {
		case probe.TestFailure:
			what += " fails"
		case probe.Diagnostic:
			what = "an error"
		case probe.BuildError, probe.Crash:
		}
		message := strings.TrimSuffix(fmt.Sprintf("In %q, %s: %s", name, what, failure.Message), ": ")
		findings = append(findings, found(ruleVerifyFailed, name+" "+failure.ID(), prose.Sentence(message), mend).at(d.locate(failure, c.step.Dir), failure.Line))
	}
	switch {
	case len(failures) > most:
		findings = append(findings, found(ruleVerifyFailed, name, fmt.Sprintf("%q has %d more failures.", name, len(failures)-most), mend))
	case len(failures) == 0 || head.unfinished():
		findings = append(findings, found(ruleVerifyFailed, name, fmt.Sprintf("%q at the head: %s. At the anchor: %s.", name, head, c.anchor.last()), mend))
	}
	findings[0].Output = head.Output
	return findings
}

// summary says in one line how the verify commands went.
func (f *facts) summary() string {
	switch {
	case f.lab == nil:
		return "not run"
	case len(f.policy.Verify) == 0:
		return "no verify profile"
	}
	var parts []string
	for _, c := range f.lab.checks {
		part := "skipped, " + c.skipped
		if len(c.head) > 0 {
			part = c.head.last().String()
		}
		if c.head.flaky() {
			part += " (flaky)"
		} else if c.judge(f.diff).standing == preExisting {
			part += " (as at the anchor)"
		}
		parts = append(parts, c.step.Name+": "+part)
	}
	for _, a := range f.awaited {
		parts = append(parts, a.String())
	}
	return strings.Join(parts, "; ")
}
