package rules

import (
	"strings"
	"testing"

	"wavegate/review/internal/evidence"
)

func TestNoNewDependencies(t *testing.T) {
	const none, noneAtRuntime = "No new dependencies", "No new runtime dependencies"
	anchor := files{"package.json": `{"dependencies": {"left": "1"}, "devDependencies": {"jest": "1"}}`}
	manifest := func(criterion, text string) *evidence.Evidence {
		return seenOn(anchor, files{"package.json": text}, requires(criterion))
	}
	const newTool = `{"dependencies": {"left": "1"}, "devDependencies": {"jest": "1", "tap": "1"}}`
	decideAll(t, []row{
		{"no manifest", seen(fix, requires(none)), "approve", "changes no manifest"},
		{"a new version", manifest(none, `{"dependencies": {"left": "2"}}`), "approve", "adds no dependency"},
		{"a new one", manifest(none, `{"dependencies": {"left": "1", "right": "1"}}`), failed, "package.json gains right"},
		{"a new tool", manifest(none, newTool), failed, "gains tap"},
		{"a new tool, where only the runtime counts", manifest(noneAtRuntime, newTool), "approve", ""},
		{"a tool that the product now needs", manifest(noneAtRuntime, `{"dependencies": {"left": "1", "jest": "1"}}`), failed, "gains jest"},
		{"a broken manifest", manifest(none, `{"dependencies": `), unproven, "can't read"},
		{"another ecosystem's", seen(files{"shop.csproj": "<Project/>\n"}, requires(none)), unproven, "can't read"},
	})
}

func TestWhatMustNotChange(t *testing.T) {
	const noExports, sameAPI = "No new exported names", "The public API is unchanged"
	decideAll(t, []row{
		{"a private name", seen(files{"shop.py": code + "def _tax(n):\n    return 0\n"}, requires(noExports)), "approve", ""},
		{"a public name", seen(files{"shop.py": code + "def tax(n):\n    return 0\n"}, requires(noExports)), failed, "exports tax"},
		{"a new body", seen(fix, requires(sameAPI)), "approve", "same names and signatures"},
		{"a new signature", seen(files{"shop.py": strings.Replace(code, "total(n)", "total(n, m)", 1)}, requires(sameAPI)), failed, "alters the exported total"},
		{"untouched", seen(fix, requires("`pytest.ini` is untouched")), "approve", ""},
		{"touched", seen(fix, requires("`shop.py` is untouched")), failed, "Undo the change to shop.py"},
		{"a path that was never there", seen(fix, requires("`api/` is untouched")), unproven, "has no api/"},
		{"only these", seen(fix, requires("Only `shop.py` is changed")), "approve", ""},
		{"and another", seen(fixAnd("tax.py", "a = 1\n"), requires("Only `shop.py` is changed")), failed, "tax.py"},
		{"a test is added", seen(files{"test_shop.py": oldTotal + oldFee + "def test_more():\n    assert total(1)\n"}, requires("No existing test is modified")), "approve", ""},
		{"a test is edited", seen(files{"test_shop.py": strings.Replace(oldTotal, "200", "2", 1) + oldFee}, requires("No existing test is modified")), failed, ""},
		{"source is changed", seen(fix, requires("No production code is changed")), failed, "shop.py"},
	})
}
