package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"wavegate/fixtures"
)

type files = fixtures.Files

func accuracy(t *testing.T, args ...string) (string, error) {
	t.Helper()
	var stdout bytes.Buffer
	err := run(t.Context(), args, &stdout, io.Discard)
	return stdout.String(), err
}

func write(t *testing.T, file, content string) {
	t.Helper()
	if err := save(file, content); err != nil {
		t.Fatal(err)
	}
}

// holds checks that a text has each of the parts, whatever the spacing.
func holds(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(oneLine(text), oneLine(part)) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

// constant is a change that sets a Python constant to 1, and tests that.
func constant(name string) files {
	return files{
		name + ".py": "VALUE = 1\n",
		"tests/test_" + name + ".py": fmt.Sprintf("import unittest\nimport %s\n\n\nclass Case(unittest.TestCase):\n"+
			"    def test_%[1]s_value(self):\n        self.assertEqual(%[1]s.VALUE, 1)\n", name),
	}
}

func TestPicksTheNewestSmallFixesWithTests(t *testing.T) {
	repo := fixtures.NewRepo(t, files{"README.md": "A library\n"})
	repo.Commit("Fix the oldest", constant("oldest"))
	base := repo.Commit("Add a feature", constant("feature"))
	repo.Git("checkout", "-b", "topic")
	repo.Commit("Fix half of it", constant("half"))
	merged := repo.Commit("Tidy", constant("rest"))
	repo.Git("checkout", "main")
	repo.Commit("Fix only source", files{"feature.py": "VALUE = 2\n"})
	repo.Git("merge", "--no-ff", "-m", "Merge pull request #1 from a/topic\n\nHandle both halves", "topic")
	repo.Commit("Fix only a test and a page", files{"tests/test_more.py": "pass\n", "README.md": "A good library\n"})
	repo.Commit("Fix by deleting a test", files{"oldest.py": "VALUE = 2\n", "tests/test_more.py": fixtures.Deleted})
	parent := repo.Commit("Fix everything", files{"large.py": strings.Repeat("pass\n", maxLines), "tests/test_large.py": "pass\n"})
	newest := repo.Commit("Fix the newest", constant("newest"))

	got, err := accuracy(t, "-list", "-n", "2", repo.Dir)
	name := filepath.Base(repo.Dir)
	want := fmt.Sprintf("%s\t%s\t%s\tFix the newest\n%s\t%s\t%s\tHandle both halves\n", name, parent, newest, name, base, merged)
	if got != want || err != nil {
		t.Errorf("got %v\n%swant\n%s", err, got, want)
	}
}

func TestListedCases(t *testing.T) {
	repo := fixtures.NewRepo(t, files{"README.md": "A library\n"})
	repo.Commit("Set the tax", constant("tax"))
	repo.Commit("Set the fee", constant("fee"))
	write(t, filepath.Join(filepath.Dir(repo.Dir), "fee.md"), "It should be 1.\n")
	write(t, repo.Dir+".cases.json", `[{"parent": "HEAD~2", "fix": "HEAD~1"},
		{"parent": "HEAD~1", "fix": "HEAD", "title": "The fee is wrong", "issue": "fee.md"}]`)
	p, err := openProject(t.Context(), repo.Dir, 1)
	if err != nil || len(p.fixes) != 2 {
		t.Fatalf("got %+v, %v", p, err)
	}
	for i, want := range []string{"## Acceptance criteria\n- [ ] Set the tax\n", "# The fee is wrong\n\nIt should be 1.\n"} {
		if p.fixes[i].issue != want {
			t.Errorf("got %q, want %q", p.fixes[i].issue, want)
		}
	}

	const one = `{"parent": "HEAD~1", "fix": "HEAD"}`
	for list, want := range map[string]string{
		`[{"parent": "HEAD~1", "fix": "nowhere"}]`:                  "case 1",
		`[{"parent": "HEAD~1", "fix": "HEAD", "issue": "lost.md"}]`: "lost.md",
		`[{"parent": "HEAD~1", "commit": "HEAD"}]`:                  "commit",
		"[" + one + "," + one + "]":                                 "listed twice",
		"[" + one + "]":                                             "needs two fixes",
		strings.Repeat(" ", maxFileBytes+1):                         "over 1 MiB",
	} {
		write(t, repo.Dir+".cases.json", list)
		_, err := accuracy(t, "-out", t.TempDir(), repo.Dir)
		holds(t, fmt.Sprint(err), want)
	}
}

func TestBadArguments(t *testing.T) {
	for args, want := range map[string]string{
		"-out x":                    "at least one clone",
		"clone":                     "-out",
		"-list -jobs 0 clone":       "at least 1",
		"-list -ways own,all clone": `no way "all"`,
	} {
		_, err := accuracy(t, strings.Fields(args)...)
		holds(t, fmt.Sprint(err), want)
	}
}

func TestMeasuresTheRealProgram(t *testing.T) {
	if testing.Short() {
		t.Skip("-short: it builds wavegate, and makes many reviews")
	}
	fixtures.Need(t, "python3", "--version")
	binary, out := filepath.Join(t.TempDir(), "wavegate"), t.TempDir()
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-w", "-o", binary, "wavegate/cmd/wavegate").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	repo := fixtures.NewRepo(t, files{
		"pyproject.toml": "[project]\nname = \"shop\"\n", "tax.py": "VALUE = 0\n", "fee.py": "VALUE = 0\n",
		"tests/__init__.py": "", "tests/test_old.py": "import unittest\n",
	})
	taxFix := constant("tax")
	taxFix["tests/test_tax.py"] = strings.Replace(taxFix["tests/test_tax.py"], "assertEqual(tax.VALUE, 1)", "assertFalse(tax.VALUE - 1)", 1)
	tax := repo.Commit("Fix the tax", taxFix)[:12]
	fee := repo.Commit("Fix the fee", constant("fee"))[:12]
	repo.Commit("Need a library", files{"tests/__init__.py": "import not_installed\n"})
	unrunnable := repo.Commit("Fix the tip", constant("tip"))[:12]
	// The issues name their probes, so that the verdicts don't depend on how wavegate matches words.
	var cases []string
	for _, c := range [][2]string{{tax, "tax"}, {fee, "fee"}, {unrunnable, "tip"}} {
		write(t, filepath.Join(filepath.Dir(repo.Dir), c[1]+".md"),
			subjectIssue("The "+c[1]+" is charged")+"  - probe: `python3 -m unittest tests/test_"+c[1]+".py`\n")
		cases = append(cases, fmt.Sprintf(`{"parent": "%s~1", "fix": "%[1]s", "issue": "%s.md"}`, c[0], c[1]))
	}
	write(t, repo.Dir+".cases.json", "["+strings.Join(cases, ",")+"]")
	state := func() string {
		return repo.Git("for-each-ref") + repo.Git("count-objects") + repo.Git("status", "--short")
	}
	before, name := state(), filepath.Base(repo.Dir)
	measured := func(ways string) string {
		t.Helper()
		table, err := accuracy(t, "-wavegate", binary, "-out", out, "-ways", ways, repo.Dir)
		if err != nil {
			t.Fatal(err)
		}
		return table
	}
	saved := func(parts ...string) string {
		content, _ := os.ReadFile(filepath.Join(out, filepath.Join(parts...)))
		return string(content)
	}

	table := measured("own,other,other+proves")
	holds(t, table, name+" 2 1 2 (100.0%) 2 (100.0%) 0 (0.0%)", "all 2 1 2 (100.0%)")
	if !strings.HasSuffix(oneLine(table), strings.Repeat(" 0 (0.0%)", 3)) {
		t.Errorf("another fix's issue was met:\n%s", table)
	}
	holds(t, saved("summary.tsv"), tax+" met approve", fee+" met approve", unrunnable+" left-out")
	holds(t, saved(name, tax, "other.md"), "The fee is charged")
	holds(t, saved(name, tax, "other+proves.inputs"), "Proves: 1 python3 -m unittest tests/test_tax.py")
	holds(t, saved(name, tax, "own.json"), neutralMessage)

	// Weakened, a test passes without its fix. The tax's assertion expects no value, so it can only be stripped.
	holds(t, measured("own,stripped,something"), "applied blocked approved with no disclosure",
		"2 2 (100.0%) 0 (0.0%) 1 1 (100.0%) 0 (0.0%) all")
	holds(t, saved("summary.tsv"), notApplied+" Fix the tax")
	holds(t, saved(name, fee, "something.inputs"), `replaced "tests/test_fee.py"`)
	if state() != before {
		t.Error("the clone changed")
	}

	// A saved record is used until an input changes, unless its suite couldn't run.
	write(t, filepath.Join(out, name, fee, "own.json"), `{"outcome": "inconclusive"}`)
	write(t, filepath.Join(out, name, tax, "own.json"), `{"outcome": "changes-requested"}`)
	holds(t, measured("own"), "all 2 1 1 (50.0%) 1 (50.0%) 1 (50.0%)")
	write(t, repo.Dir+".policy.yml", saved(name, tax, "policy.yml")+"# Given\n")
	holds(t, measured("own"), "all 2 1 2 (100.0%)")

	// A review that prints no record counts as blocked, and isn't left out.
	write(t, repo.Dir+".policy.yml", "unknown: key\n")
	holds(t, measured("own"), "all 3 0 0 (0.0%) 0 (0.0%) 3 (100.0%)")
}
