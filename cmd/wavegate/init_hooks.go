package main

import (
	"fmt"
	"slices"
	"strings"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/agents"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/gitops"
	"wavegate/review"
)

func installHooks(draft app.Draft, names []string, dryRun bool) ([]agents.Edit, error) {
	chosen := make([]agents.Agent, len(names))
	for i, name := range names {
		if err := chosen[i].Set(name); err != nil {
			return nil, &gitops.InputError{Problem: fmt.Sprintf("%q is no agent that wavegate has a hook for", name), Mend: err.Error()}
		}
	}
	return agents.Install(strings.TrimSuffix(draft.Path, review.PolicyPath), chosen, dryRun)
}

func printHooks(out *term.Printer, edits []agents.Edit, dryRun bool) {
	for _, edit := range edits {
		switch {
		case !edit.Changed:
			out.Item(term.Bold, "Kept:  ", edit.Path+", which has what is needed")
		case dryRun:
			out.Item(term.Bold, "Would write: ", edit.Path)
		default:
			out.Item(term.Bold, "Wrote: ", edit.Path)
		}
	}
	if !dryRun && slices.ContainsFunc(edits, func(edit agents.Edit) bool { return edit.Changed }) {
		out.Item(term.Bold, "Next:  ", "merge these into the default branch, or a check takes them for the agent's work. "+
			"wavegate must be on the agent's PATH, and Codex asks you to trust a new hook.")
	}
}
