package rules

import (
	"maps"
	"testing"

	"wavegate/review/internal/evidence"
)

func TestABehaviourThatReadsAsAnotherKind(t *testing.T) {
	with := func(more files, criteria ...string) *evidence.Evidence {
		edits := maps.Clone(fix)
		maps.Copy(edits, more)
		return seen(edits, requires(criteria...), witnessed("test_new"))
	}
	const (
		noModules, paragraph = "No third-party modules", "A paragraph on what refunds cost goes into the README"
		constants, declares  = "The fees are named constants", "`pyproject.toml` declares `requires-python`"
		removes              = "The `--legacy` flag is removed"
	)
	decideAll(t, []row{
		{"a constraint that holds", with(nil, refunds, noModules), weak, "only guessed that it is of the kind constraint"},
		{"one that is broken", with(files{"requirements.txt": "requests\n"}, refunds, noModules), unproven, "gains requests"},
		{"it carries no row alone", seen(files{"a.py": "a = 1\n"}, requires(noModules)), "questions-blocking nothing-shown weak-evidence", ""},
		{"a document that was written", with(files{"README.md": "Shipping is free.\n"}, refunds, "Free shipping: a note goes into the README"), weak, "README.md:1"},
		{"one that wasn't", with(nil, refunds, "Free shipping: a note goes into the README"), unproven, "adds nothing to the README"},
		{"a test passes for none unseen", with(nil, paragraph), weak, "no test shows"},
		{"a setting", with(files{"pyproject.toml": "[project]\nrequires-python = '>=3.9'\n"}, refunds, declares), weak, "pyproject.toml:2"},
		{"one that is missing", with(nil, refunds, declares), unproven, ""},
		{"a flag that was removed", seenOn(files{"cli.py": "FLAGS = ['--all', '--legacy']\n"}, files{"cli.py": "FLAGS = ['--all']\n"}, requires(removes)), weak, "--legacy"},
		{"one that stays", seenOn(files{"cli.py": "FLAGS = ['--all', '--legacy']\n"}, files{"cli.py": "FLAGS = ['--legacy']\n"}, requires(removes)), unproven, ""},
		{"how code is arranged", with(nil, refunds, constants), "approve criterion-deferred", "only a person"},
		{"code that wasn't touched", with(nil, refunds, "`checkout` delegates to `charge`"), unproven, ""},
		{"a branch with no code", seen(files{"README.md": "a\n"}, requires(constants)), unproven, ""},
	})
}
