package change_test

import (
	"testing"

	"wavegate/review/internal/change/changetest"
	"wavegate/review/internal/policy"
)

func TestAFileThatATaskStartsIsARunnerIfItStartsTests(t *testing.T) {
	p := policy.Default()
	p.Verify = []policy.Step{{Name: "tests", Run: "npm test"}}
	project := changetest.Files{
		"package.json": `{"scripts": {"test": "node build.js && node bin/all.js && node bin/cli.js --help", "other": "node bin/other.js"}}`,
		"bin/all.js":   "require('../test/a')\n",
		"build.js":     "bundle({exclude: 'test/'})\n",
		"bin/cli.js":   "// See test/a.js.\nmain()\n",
		"bin/other.js": "require('../test/a')\n",
	}
	for name, want := range map[string]bool{"bin/all.js": true, "build.js": false, "bin/cli.js": false, "bin/other.js": false} {
		if got := changetest.Diff(p, project, changetest.Files{name: "a\n"}).ChangesRunner(); got != want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}
