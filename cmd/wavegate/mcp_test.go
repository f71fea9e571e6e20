package main

import (
	"os"
	"path/filepath"
	"testing"

	"wavegate/fixtures"
)

func TestTheOfficialClientUsesTheTools(t *testing.T) {
	fixtures.Need(t, "node", "-e", "require('@modelcontextprotocol/sdk/client/index.js')")
	u := newUser(t, nil)
	u.env["WAVEGATE_ISSUE"] = u.file("issue.md", featureIssue)
	u.Branch("wave/2-other", "Add", files{"feature.sh": "feature=off\n"})
	u.Write(untestedFeature())
	got := u.shell(u.Dir, "node "+must(filepath.Abs("testdata/mcp_client.mjs")))
	holds(t, got.stdout, "tools: check criteria explain siblings\n", "criteria: The feature is there\n", "standard input: true\n", "cancelled\n",
		"check: changes-requested Changes requested 1 2 3\n", "explain: criterion-unproven 1\n", "siblings: wave/2-other predicted-conflict\n")
	left, _ := os.ReadDir(u.Dir + "/.git/worktrees")
	equal(t, "worktrees that the cancelled check left", len(left), 0)
}
