package rules

import (
	"strings"
	"testing"

	"wavegate/internal/lists"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/risk"
)

// selected names the setup and verify entries that a change of some files calls for.
func selected(text, changed string, changes ...func(*evidence.Evidence)) string {
	edits := files{}
	for name := range strings.FieldsSeq(changed) {
		edits[name] = "a = 1\n"
	}
	e := seenUnder(must(policy.Parse(file(text))), shop, edits, changes...)
	names := lists.Map(SelectSetup(e), func(step policy.Step) string { return step.Name })
	for _, c := range lists.Filter(SelectChecks(e), func(c evidence.Check) bool { return c.Skipped == "" }) {
		names = append(names, c.Step.Name)
	}
	return strings.Join(names, " ")
}

func TestPathsApplyWhereOnlyUsersMakeTheRiskHigh(t *testing.T) {
	const (
		packages = "setup: [{run: fetch, paths: [api]}]\nverify:\n- {run: web, paths: [web]}\n- {run: api, paths: [api]}\n"
		browser  = packages + "- {run: browser, user_facing: true, paths: [e2e]}\n"
	)
	for _, c := range []struct{ policy, changed, want string }{
		{packages, "web/a.css", "web"},
		{packages, "web/a.tsx web/a.ts", "web"},
		{packages, "other/a.css", "fetch web api"},
		{packages, "web/a.css web/1.sql", "fetch web api"},
		{packages, "web/a.css web/a/a.ts web/b/b.ts web/c/c.ts", "fetch web api"},
		{packages + "public_api: [web]", "web/a.css", "fetch web api"},
		{browser, "web/a.css", "fetch web browser"},
		{browser, "web/a.ts", "web"},
	} {
		if got := selected(c.policy, c.changed); got != c.want {
			t.Errorf("%s runs %q, want %q, under\n%s", c.changed, got, c.want, c.policy)
		}
	}
	if got := selected(packages, "web/a.css", func(e *evidence.Evidence) { e.Risk.Declared = risk.CrossFeature }); got != "fetch web api" {
		t.Errorf("with a declared risk: %q", got)
	}
}

func TestAFileOfNoPackageRunsTheFallback(t *testing.T) {
	const workspace = `verify:
- {run: lint, dir: js}
- {run: build, dir: js/a, paths: [js/a], unmatched: true}
- {run: a, dir: js/a, paths: [js/a]}
- {run: b, dir: js/b, paths: [js/b]}
- {run: whole, dir: js, unmatched: true}
- {run: py, dir: py}
- {run: go, paths: ["**/*.go"]}
`
	for changed, want := range map[string]string{
		"js/b/b.js":                "lint b py",
		"js/b/b.js js/note.md":     "lint b py",
		"js/b/b.js testdata/a.txt": "lint build b whole py",
		"js/b/b.js js/new/n.js":    "lint build b whole py",
		"README.md":                "lint build whole py",
		"other/a.css":              "lint build whole py",
		"py/a.py":                  "lint py",
		"a.go":                     "lint py go",
		"js/new/n.go":              "lint whole py go",
		"js/b/1.sql":               "lint build a b py go",
		"1.sql":                    "lint build a b whole py go",
	} {
		names := strings.NewReplacer(" in js/a", "", " in js/b", "", " in js", "", " in py", "")
		if got := names.Replace(selected(workspace, changed)); got != want {
			t.Errorf("%s runs %q, want %q", changed, got, want)
		}
	}
	p := must(policy.Parse(file(workspace)))
	if known, unknown := WithoutSpareFallbacks(p, []string{"js/a/a.js"}), WithoutSpareFallbacks(p, []string{"js/c/c.js"}); len(known.Verify) != 6 || len(unknown.Verify) != 7 {
		t.Errorf("got %d and %d entries", len(known.Verify), len(unknown.Verify))
	}
}
