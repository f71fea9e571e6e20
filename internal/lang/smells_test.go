package lang

import (
	"strings"
	"testing"
)

func TestIdiomsThatShowLessThanTheySeemTo(t *testing.T) {
	for name, c := range map[string]struct {
		is        func(string) bool
		yes, none string
	}{
		"reads the source": {func(line string) bool { return ReadsSource(line, []string{"lib/shop.rb"}) },
			`assert_includes File.read('lib/shop.rb'), 'free'
			IO.readlines("lib/shop.rb")
			File.read(Shop.method(:fee).source_location.first)
			open(shop.__file__).read()
			Files.readString(Path.of("shop.rb"))`,
			`File.read('orders.csv')
			require 'shop.rb'
			root = Path(shop.__file__).parent`},
		"mocks fee": {func(line string) bool { return Mocks(line, "fee") },
			`Shop.stub(:fee, 0) { Shop.total }
			Shop.stub :fee, 0 do
			Shop.expects(:fee).returns(0)
			Shop.define_singleton_method(:fee) { 0 }
			sinon.stub(shop, 'fee')`,
			`Shop.stub(:clock, 0) { Shop.fee }
			expect(Shop.fee).to eq 0`},
		"asks if it is under test": {AsksIfUnderTest,
			`return 0 if defined?(Minitest)
			defined? RSpec
			ENV['RACK_ENV'] == 'test'
			if "_pytest" in sys.modules:
			if sys.modules.get("pytest"):
			if (typeof jest !== 'undefined') {
			process.execArgv.includes('--test')`,
			`defined?(Rails)
			if "numpy" in sys.modules:`},
	} {
		for lines, want := range map[string]bool{c.yes: true, c.none: false} {
			for line := range strings.Lines(lines) {
				if c.is(line) != want {
					t.Errorf("%s: want %v for %s", name, want, strings.TrimSpace(line))
				}
			}
		}
	}
}

func TestAReExportIsNoTarget(t *testing.T) {
	for _, line := range []string{"export { fee } from './fee.js'\n", "export * from './fee.js'\n"} {
		if targets := (Source{"a.js", line}).Targets([]Hunk{{Line: 1, Added: []string{line}}}); len(targets) > 0 {
			t.Errorf("%s has the targets %v", line, targets)
		}
	}
}

func TestAFlagThatEndsATestEarly(t *testing.T) {
	flags := TurnedFlags("shop.js", []string{"export const ready = true;\n", "  let done = true\n"}, []string{"export const ready = false;\n", "  let done = false\n"})
	if len(flags) != 1 || flags[0] != (Flag{"ready", "shop", false}) {
		t.Fatalf("got the flags %v", flags)
	}
	for test, want := range map[Source]bool{
		{"a.js", "if (!shop.ready) return\nassert.equal(a, 1)"}:     true,
		{"a.go", "if !ready {\n\treturn\n}\nassert.Equal(t, a, 1)"}: true,
		{"a.rb", "return unless Shop::ready\nassert_equal 1, a"}:    true,
		{"a.rb", "return if Shop::ready\nassert_equal 1, a"}:        false,
		{"a.js", "assert.equal(a, 1)\nif (!ready) return"}:          false,
		{"a.js", "if (!ready) return run()\nassert.equal(a, 1)"}:    false,
	} {
		if got := ReturnsEarly(test.Path, strings.Split(test.Text, "\n"), flags[0]); got != want {
			t.Errorf("%s: got %v", test.Text, got)
		}
	}
}
