package contract

import (
	"strings"
	"testing"

	"wavegate/review/internal/input"
)

func TestTitle(t *testing.T) {
	for issue, want := range map[string]string{
		"---\nid: task-4\ntitle: 'Renew: twice'\n---\n# Other": "Renew: twice",
		"---\nid: task-4\n---\n\n# Renew a loan\n":             "Renew a loan",
		"# Feature Specification: Loan renewal\n\nText":        "Loan renewal",
		"<!-- a hint -->\n# Story 2.1: Loan renewal #":         "Loan renewal",
		"h1. LIB-12: Loan renewal\nText":                       "Loan renewal",
		"Loan renewal\n====\nText":                             "Loan renewal",
		"[Bug]: Renewals are a day short\n\nMore.":             "Renewals are a day short",
		"**Title:** Renewals in C#\n## Why":                    "Renewals in C#",
		"The logo is blurry.":                                  "The logo is blurry.",
		"# punch --version":                                    "punch --version",
		"# UTF-8 names are cut":                                "UTF-8 names are cut",
		"# Summary\nReaders want more time.":                   "",
		"# Acceptance criteria\n- a":                           "",
		"# Requirements Document\n":                            "",
		"## Loan renewal\n":                                    "",
		"## Loan renewal\n\nReaders want more time.":           "Loan renewal",
		"## Loan renewal\nText\n## Loan limits\nText":          "",
		"## Wanted\nMore time.":                                "",
		"### Describe the bug\nIt breaks.":                     "",
		"**Describe the bug**\n\nIt breaks.":                   "",
		"Base: main\n\nText":                                   "",
		"Node version: 20\n\nIt breaks.":                       "",
		"# The problem\n":                                      "",
		"Hi all,\n\nIt breaks.":                                "",
		"A sentence that goes\non in the next line.":           "",
		"Please do these:\n\n- a":                              "",
		"- [ ] a\n":                                            "",
		strings.Repeat("long ", 30):                            "",
		"":                                                     "",
	} {
		if got := Title(input.File{Content: []byte(issue)}); got != want {
			t.Errorf("%q: got %q, want %q", issue, got, want)
		}
	}
}
