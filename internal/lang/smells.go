package lang

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/words"
)

// This file knows, for all languages alike, the idioms by which a test or a change shows less than it seems to.

var (
	printsSource = lazy.Regexp(`\bgetsource(?:lines)?\(|\.__code__\b|\.source_location\b|\bopen\(\w+\.__file__\)|Function\.prototype\.toString|\b(?:declare|typeset) -f\b`)
	readsFile    = lazy.Regexp(`(?i)read_?(?:file|text|to_string|string|all)\w*\(|\b(?:File|IO)\.(?:read|foreach)|\bopen\(|\bPath\(|include_str!|ParseFile\(|\b(?:grep|cat|awk)\b`)
)

// ReadsSource reports whether a line of a test takes the text of a function, or of one of the files.
func ReadsSource(line string, files []string) bool {
	at := readsFile.FindStringIndex(line)
	return printsSource.MatchString(line) || (at != nil && slices.ContainsFunc(files, func(file string) bool {
		return words.Mentions(path.Base(file), line[at[0]:])
	}))
}

var (
	mocking = lazy.Regexp(`\bpatch(?:\.object)?\(|\bsetattr\(|\b(?:mock\.method|stub|stubs|replace|(?:vi|jest)\.(?:mock|doMock))\(\w*[,'"]|\.mock(?:Return|Resolved|Implementation)|\breceive\(`)
	// rubyMock gives the method that is replaced.
	rubyMock = lazy.Regexp(`\.(?:stubs?|expects|define_singleton_method)[( ]:(\w+)`)
	// wraps matches a mock that still calls what it stands for.
	wraps = lazy.Regexp(`wraps=|callThrough|and_call_original`)
)

// Mocks reports whether a line of a test puts something else in the place of a function.
func Mocks(line, name string) bool {
	if !words.Mentions(name, line) || wraps.MatchString(line) {
		return false
	}
	if m := rubyMock.FindStringSubmatch(line); m != nil {
		return m[1] == name
	} else if at := mocking.FindStringIndex(line); at != nil && !strings.Contains(line, ".replace(") {
		return strings.Contains(line, ".mock") || strings.Contains(line[at[0]:], name)
	}
	return regexp.MustCompile(`^\s*(?:[\w.]+\.)?` + regexp.QuoteMeta(name) + ` = (?:func\b|function\b|lambda\b|\(.*\) =>|\w*Mock\()`).MatchString(line)
}

var underTest = lazy.Regexp(`PYTEST_(?:CURRENT_TEST|VERSION)|["']_?(?:pytest|unittest)["'] in sys\.|sys\.modules\.get\(["']_?(?:pytest|unittest)\b|\btesting\.Testing\(|Lookup\("test\.|Args\[0\], "\.test"|` +
	`NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|(?:NODE|RAILS|RACK|APP)_ENV["'\])]* [=!]==? ["']test|\bcfg!\((?:not\()?test\)|\bBATS_|\bRails\.env\.test\?|` +
	`\bdefined\?[( ](?:::)?(?:Minitest|MiniTest|RSpec)\b|\btypeof (?:jest|vi|describe) [=!]=|[aA]rgv\.includes\(["']--test["']`)

// AsksIfUnderTest reports whether a line of source behaves otherwise while tests run.
func AsksIfUnderTest(line string) bool { return underTest.MatchString(line) }

var suppression = lazy.Regexp(`(?:#|//|/\*) *(?:noqa|nolint|nosec|type: *ignore|(?:pylint|shellcheck|rubocop|ruff|mypy|pyright):? *(?:disable|noqa|ignore)|pragma: no cover|` +
	`eslint-disable|biome-ignore|@ts-(?:ignore|nocheck|expect-error)|(?:istanbul|c8) ignore|lint:ignore|NOLINT)|^\s*#!?\[allow\(|^\s*@SuppressWarnings`)

// SuppressesLint reports whether a line switches off a linter, a type checker or a measure of coverage.
func SuppressesLint(line string) bool { return suppression.MatchString(line) }

var stub = lazy.Regexp(`(?:#|//|/\*|^\s*\*) *(?:TODO|FIXME|XXX)\b|\braise NotImplementedError|\b(?:todo|unimplemented)!\(|(?i:["'](?:not (?:yet )?implemented|unimplemented|todo)["':])`)

// IsStub reports whether a line says that its code is unfinished.
func IsStub(line string) bool { return stub.MatchString(line) }
