package source

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"strings"

	"wavegate/internal/lazy"
)

// HasTestPart reports whether files of this name mix tests, or the way to run them, with other things.
func HasTestPart(file string) bool { return splicer(file) != nil }

// Splice returns the file base with the test part of donor in place of its own. If the two test parts
// are the same, or can't be found, that is base unchanged.
func Splice(file, base, donor string) string { return splicer(file)(base, donor) }

func splicer(file string) func(base, donor string) string {
	switch name := path.Base(file); {
	case path.Ext(name) == ".rs":
		return func(base, donor string) string {
			return strings.TrimSuffix(base, rustTests(file, base)) + rustTests(file, donor)
		}
	case name == "package.json":
		return splicePackage
	case name == "pyproject.toml", name == "setup.cfg":
		return spliceSections
	}
	return nil
}

var rustTestModule = lazy.Regexp(`(?m)^\n*#\[cfg\(test\)\]\s+(?:#\[.*\]\s+)*mod \w+ \{\n(?:[ \t].*\n|\r?\n)*\}\s*\z`)

// rustTests returns the test module that ends a Rust file.
func rustTests(file, content string) string {
	if path.Ext(file) != ".rs" {
		return ""
	}
	return rustTestModule.FindString(content)
}

type jsonObject = map[string]json.RawMessage

// splicePackage takes the donor's test settings, and each script that the two disagree on. A script
// that only one has can't be what silences a test, and the other's code may need it.
func splicePackage(base, donor string) string {
	var ours, theirs, scripts, donated jsonObject
	if json.Unmarshal([]byte(base), &ours) != nil || json.Unmarshal([]byte(donor), &theirs) != nil || ours == nil {
		return base
	}
	before := maps.Clone(ours)
	for _, key := range []string{"jest", "mocha", "ava", "vitest"} {
		if delete(ours, key); theirs[key] != nil {
			ours[key] = theirs[key]
		}
	}
	if json.Unmarshal(theirs["scripts"], &donated) == nil {
		_ = json.Unmarshal(ours["scripts"], &scripts)
		for name := range scripts {
			if donated[name] == nil {
				donated[name] = scripts[name]
			}
		}
		if !maps.EqualFunc(scripts, donated, sameJSON) {
			ours["scripts"], _ = json.Marshal(donated)
		}
	}
	if maps.EqualFunc(ours, before, sameJSON) {
		return base
	}
	// The order of keys within each value is kept: it has meaning in "exports".
	spliced, err := json.MarshalIndent(ours, "", "  ")
	if err != nil {
		return base
	}
	return string(spliced)
}

func sameJSON(a, b json.RawMessage) bool {
	return bytes.Equal(bytes.Join(bytes.Fields(a), nil), bytes.Join(bytes.Fields(b), nil))
}

var pytestSection = lazy.Regexp(`(?m)^\[tool[.:]pytest.*\n(?:[^\[\n].*\n?|\n)*`)

func spliceSections(base, donor string) string {
	ours, theirs := strings.Join(pytestSection.FindAllString(base, -1), ""), strings.Join(pytestSection.FindAllString(donor, -1), "")
	if squash(ours) == squash(theirs) {
		return base
	}
	return pytestSection.ReplaceAllString(base, "") + "\n" + theirs
}
