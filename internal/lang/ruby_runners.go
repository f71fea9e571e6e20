package lang

import (
	"path"
	"slices"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// This file knows how RSpec and Minitest are installed and started.

// rspecFormats has RSpec print its usual report, and then one that names every example with its file.
const rspecFormats = "--format progress --format json"

var rspec = Runner{
	Name: "RSpec", Commands: []string{"bundle exec rspec", "rspec"}, Word: "rspec", Marker: "expect(",
	Select:    func(file, test string) []string { return append(strings.Fields(rspecFormats), file, "-e", test) },
	SelectAll: func(files, _ []string) []string { return append(strings.Fields(rspecFormats), files...) },
}

// minitest is started by rake, whose test task takes a pattern of files. It can't be relied on to pick a test by name.
var minitest = Runner{
	Name: "Minitest", Commands: []string{"bundle exec rake test", "rake test"}, Word: "rake", Marker: "assert",
	BuildFiles: []string{"Rakefile"},
	Select:     func(file, _ string) []string { return rakeSelection([]string{file}, nil) },
	SelectAll:  rakeSelection,
}

func rakeSelection(files, _ []string) []string {
	return []string{"TESTOPTS=-v", "TEST={" + strings.Join(files, ",") + "}"}
}

var (
	rubySpecFile = lazy.Regexp(`(^|/)spec/.*_spec\.rb$`)
	rubyTestFile = lazy.Regexp(`(^|/)test/(.*/)?(test_[^/]*|[^/]*_test)\.rb$`)
)

// loadRubyTests runs the tests of a project that has no way of its own.
const loadRubyTests = `ruby -Ilib -Itest -e 'Dir["./test/**/{test_*,*_test}.rb"].sort.each { |file| require file }' -- -v`

func detectRuby(c *checkout) {
	dirs := lists.Filter(c.dirsWith("Gemfile", ".rspec", "Rakefile"), func(dir string) bool { return !inTestFolder(dir) })
	if !slices.Contains(dirs, ".") {
		dirs = append([]string{"."}, dirs...)
	}
	for _, dir := range dirs {
		specs, tests := c.under(path.Join(dir, "spec"), rubySpecFile), c.under(path.Join(dir, "test"), rubyTestFile)
		specsAreMinitest := len(specs) > 0 && strings.Contains(c.read(dir, "spec/spec_helper.rb")+c.read(".", specs[0]), "minitest/autorun")
		switch {
		case len(specs) > 0 && !specsAreMinitest:
			c.found.Env["SPEC_OPTS"] = rspecFormats
			addRubyProject(c, dir, "rspec")
		case len(specs)+len(tests) > 0 && c.has(dir, "Rakefile"):
			c.found.Env["TESTOPTS"] = "-v"
			addRubyProject(c, dir, "rake test")
		case len(tests) > 0 && c.has(dir, "script/test"):
			addRubyProject(c, dir, "script/test")
		case len(tests) > 0:
			addRubyProject(c, dir, loadRubyTests)
		}
	}
}

func addRubyProject(c *checkout, dir, run string) {
	setup := ""
	if c.has(dir, "Gemfile") {
		// Unlike BUNDLE_PATH, this leaves the machine's own gems in view.
		c.found.Env["GEM_HOME"] = "$WAVEGATE_CACHE/gems"
		setup, run = "bundle check || bundle install", "bundle exec "+run
	}
	c.add("Ruby", dir, setup, Step{Name: "tests", Run: run})
	start, _, _ := strings.Cut(run, " -e ")
	c.allow(start)
}
