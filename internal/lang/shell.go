package lang

import "wavegate/internal/lazy"

// A shell test is a whole script, so tests are told apart by their files. A script that prints TAP
// names its tests too.
var _ = register(language{
	name:        "Shell",
	extensions:  []string{".sh", ".bash"},
	rank:        5,
	interpreter: "sh",

	files: fileKinds{tests: []string{"**/test_*.sh"}},

	// A quote counts only if it closes on its line, since the text of a here-document has stray ones.
	syntax:      syntax{wordComment("#"), doubleQuoted, singleQuoted},
	declaration: lazy.Regexp(`(?m)^[ \t]*function\s+` + identifier + `|` + upperCaseConstant + `|` + shellFunction),
	exported:    lazy.Regexp(`^export `),

	skip: lazy.Regexp(skipMarker + `|` + earlyExit),
	// A helper of the project's is given a description, and then what a command printed.
	asserting: lazy.Regexp(`^\s*[a-z_]\w* +(?:"[^"$]+"|'[^'%]+') +(?:\S+ +)?"\$[(\w{]`),

	missingCode: lazy.Regexp(`cannot open .*No such file|: (command )?not found$`),
})

const (
	shellFunction = `^([a-z_]\w*)\(\) ?\{`
	earlyExit     = `^\s*exit 0`
)
