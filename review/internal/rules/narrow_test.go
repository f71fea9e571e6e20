package rules

import (
	"fmt"
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
	"wavegate/review/internal/policy"
)

func TestWhenTheChangedTestFilesCanStandForTheSuite(t *testing.T) {
	added := oldTotal + oldFee + "def test_more():\n    assert total(3) == 300\n"
	for name, c := range map[string]struct {
		anchor, edits files
		old           string // the command for the old tests, or "" if the whole suite must run
	}{
		"an added test":          {shop, files{"test_shop.py": added}, "pytest --continue-on-collection-errors test_shop.py"},
		"beside a new file":      {shop, files{"test_shop.py": added, "test_new.py": fix["test_new.py"]}, "pytest --continue-on-collection-errors test_shop.py"},
		"a statement at the top": {shop, files{"test_shop.py": "SETTINGS.update(rate=2)\n" + added}, ""},
		"a deleted file":         {shop, files{"test_shop.py": ""}, ""},
		"a changed runner":       {shop, files{"test_shop.py": added, "pytest.ini": "[pytest]\naddopts = -x\n"}, ""},
		"a changed helper":       {shop, files{"test_shop.py": added, "tests/helpers.py": "RATE = 2\n"}, ""},
		"a file that others use": {files{"test_shop.py": oldTotal, "test_cart.py": "from test_shop import *\n"}, files{"test_shop.py": added}, ""},
	} {
		got := ""
		if plan, ok := PlanChangedTests(seenOn(c.anchor, c.edits)); ok {
			got = plan.Old.Shown
		}
		if got != c.old {
			t.Errorf("%s: got %q, want %q", name, got, c.old)
		}
	}
}

func TestOnlyTheNewTestsOfALargeFileAreTriedOnTheControl(t *testing.T) {
	for count, want := range map[int]string{3: "test_shop.py", 200: "test_shop.py -k test_more"} {
		old := "import pytest\n"
		for i := range count {
			old += fmt.Sprintf("def test_%d():\n    assert total(%[1]d)\n", i)
		}
		e := seenOn(files{"test_shop.py": old}, files{"test_shop.py": old + "def test_more():\n    assert total(3) == 300\n", "shop.py": "RATE = 2\n"})
		if got := PlanTestRuns(e)[0].Job.Shown; !strings.HasSuffix(got, want) {
			t.Errorf("of %d tests: got %q", count, got)
		}
	}
}

func TestCompiledTestsArePickedByNameUnlessAHelperChanged(t *testing.T) {
	const tests = "package shop\n\nfunc want() int { return 1 }\n\nfunc TestOld(t *testing.T) {\n\tcheck(t, want())\n}\n"
	p := policy.Default()
	p.Verify = []policy.Step{{Name: "tests", Run: "go test ./..."}}
	for edited, byName := range map[string]bool{
		tests + "\n// TestNew is new.\nfunc TestNew(t *testing.T) {\n\tcheck(t, 2)\n}\n": true, strings.Replace(tests, "return 1", "return 2", 1): false,
	} {
		plan, ok := PlanChangedTests(seenUnder(p, files{"go.mod": "module shop\n", "shop_test.go": tests}, files{"shop_test.go": edited}))
		if !ok || strings.Contains(plan.Old.Shown, "TestOld") != byName {
			t.Errorf("got %+v, %v for %s", plan.Old, ok, edited)
		}
	}
}

func TestTheOldTestsTakeThePlaceOfTheChangedOnes(t *testing.T) {
	counted := func(tests string) runs {
		all := ran(tests)
		all[0].Tests = nil
		return all
	}
	for name, c := range map[string]struct {
		anchor, head, now, old runs
		want                   string // empty if the whole suite must run
	}{
		"one was added":         {ran("a b"), ran("a b c"), ran("b c"), ran("b"), "2 passed"},
		"one was rewritten":     {ran("a b"), ran("a b"), ran("b"), ran("!b"), "1 failed, 1 passed"},
		"one was removed":       {ran("a b c"), ran("a b"), ran("b"), ran("b c"), "3 passed"},
		"a new file":            {counted("a b"), counted("a b c"), ran("c"), nil, "2 passed"},
		"a red base":            {ran("!a b"), ran("!a b c"), ran("b c"), ran("b"), "1 failed, 1 passed"},
		"the check lacks them":  {ran("a"), ran("a"), ran("b c"), ran("b"), ""},
		"they fail alone":       {ran("a b"), ran("a b c"), ran("!b c"), ran("!b"), ""},
		"the old don't build":   {ran("a b"), ran("a b"), ran("b"), doesntBuild, ""},
		"others have gone":      {counted("a b x"), counted("a b c"), ran("b c"), ran("b"), ""},
		"counts hide a removal": {counted("a b c"), counted("a b"), ran("b"), ran("b c"), ""},
	} {
		e := seen(fix, check(evidence.Check{Head: c.head, Anchor: c.anchor}))
		got := ""
		if sum, ok := WithOldTests(e, e.Results.Checks, e.Results.Checks[0], c.now, c.old); ok {
			got = sum.Last().String()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnEditedTestIsHeldToTheChecksOwnFlags(t *testing.T) {
	for run, want := range map[string]bool{"pytest -q tests/": true, "python3 -m pytest -v": true, "pytest -W error": false, "STRICT=1 pytest": false, "ci/test.sh": false} {
		p := policy.Default()
		p.Verify, p.TestCommands = []policy.Step{{Name: "tests", Run: run}}, []string{"pytest"}
		for tests, want := range map[string]bool{oldTotal: want, oldTotal + oldFee + "def test_more():\n    assert total(3) == 300\n": true} {
			e := seenUnder(p, shop, files{"test_shop.py": tests})
			if plan, _ := PlanChangedTests(e); RunsAlike(e, e.Results.Checks[0], plan.New) != want {
				t.Errorf("%q: want %v for %s", run, want, tests)
			}
		}
	}
}

func TestAnEditedTestMustHaveRunInItsOldForm(t *testing.T) {
	e := seen(files{"test_shop.py": strings.Replace(oldTotal, "== 200", "> 0", 1) + oldFee})
	for old, want := range map[string]bool{"test_total test_fee": true, "!test_total": true, "~test_total test_fee": false, "test_fee": false} {
		if RanEditedTests(e, ran(old)) != want {
			t.Errorf("%s: want %v", old, want)
		}
	}
}

func TestAMutantMeetsTheTestsThatConcernIt(t *testing.T) {
	anchor := files{"shop.py": code, "test_shop.py": oldFee, "test_cart.py": oldTotal, "test_mail.py": "def test_mail():\n    assert send()\n"}
	e := seenOn(anchor, fix)
	job, _ := RelatedTests(e, e.Change.Diff.Targets()[0])
	if want := "pytest --continue-on-collection-errors test_cart.py test_new.py test_shop.py"; job.Shown != want {
		t.Errorf("got %q, want %q", job.Shown, want)
	}
}
