package lang

import (
	"slices"
	"testing"
)

func TestRubyTests(t *testing.T) {
	const source = `describe Cart do
  @shared = 1
  it "adds up", :slow do
    expect(note).to eq(<<~TEXT)
it 'is quoted' do
    TEXT
    expect(note).to match(/isn't # it/)
  ensure
    close
  end
  # it 'is gone'
=begin
  it 'is gone too'
=end
  xit('isn\'t run') { }
  it { is_expected.not_to eq('a') }
  test "rounds  up" do
  end
  def test_takes_off
  end
end
`
	wantTests(t, "cart_spec.rb", source, "adds up 3+8", "isn't run 15+1", `is expected not to eq "a" 16+1`, "rounds  up 17+2", "test_takes_off 19+2")
	if rounds := (Source{"cart_test.rb", source}).Tests()[3]; !rounds.Is("test_rounds_up") || !rounds.IsHollow("cart_test.rb") {
		t.Errorf("%v is misread", rounds.Names())
	}
}

func TestRubyDeclarations(t *testing.T) {
	const source = "module Shop::Cart\n  MOST = 3\n  def self.total(a)\n  def full?\n"
	if got := (Source{"cart.rb", source}).Declared(); !slices.Equal(got, []string{"Cart", "MOST", "total", "full"}) {
		t.Error(got)
	}
}

func TestRubyAssertions(t *testing.T) {
	wantStrengths(t, "cart_spec.rb", "it 'should total' do\n  %s\nend\n", map[string]Strength{
		"total(1)": ChecksNothing, "expect { total(1) }.not_to raise_error": ChecksSuccess, "expect(total(1)).to be_a(Integer)": ChecksExistence,
		"refute_nil total(1)": ChecksExistence, "expect(total(1)).to eq 2": ChecksValue, "_(total(1)).must_equal 2": ChecksValue,
		"assert_equal 2, total(1)": ChecksValue, "refute full?(1)": ChecksValue,
	})
}

func TestRubySkips(t *testing.T) {
	wantSkips(t, "cart_spec.rb",
		[]string{"  xit 'adds' do", "  skip", "  pending 'later'", "it 'adds', skip: true do", "  fit 'adds' do", "it('adds') { skip }", "  skip unless ready"},
		[]string{"  expect(order).to be_pending", "  pending = orders.first", "  it 'may skip' do", "  fit = best(1)", "  order(1, :pending)", "  order(1, skip: 2)"})
}

func TestRubyMutants(t *testing.T) {
	other := func(result string) string { return "(" + otherRubyValue + ").call((" + result + "))" }
	wantMutants(t, "cart.rb", "require 'set'\ndef total(all)\n  return none if all.empty?\n  @seen << all\n  all.each do |a|\n    a.price\n  end\n  all.sum\nend\n",
		"return "+other("none")+" if all.empty?", other("all.sum"), "return none if !(all.empty?)", "nil")
}

func TestWhatRubyLacks(t *testing.T) {
	for line, want := range map[string]bool{
		"NoMethodError: undefined method `a' for []:Array": true, "NoMethodError: undefined method 'a' for nil": false,
		"ArgumentError: unknown keyword: :a": true, "ArgumentError: a price is never negative": false,
	} {
		if LacksCode(line) != want {
			t.Errorf("%s: want %t", line, want)
		}
	}
}

func TestDetectRuby(t *testing.T) {
	wantDetected(t, "Ruby: bundle exec rspec", map[string]string{"Gemfile": "", "spec/a_spec.rb": "", "spec/dummy/Gemfile": "", "spec/dummy/spec/b_spec.rb": ""})
	wantDetected(t, "Ruby: rspec", map[string]string{"spec/a_spec.rb": ""})
	wantDetected(t, "Ruby: script/test", map[string]string{"test/a_test.rb": "", "script/test": ""})
	wantDetected(t, "Ruby: "+loadRubyTests, map[string]string{"test/test_a.rb": ""})
	wantDetected(t, "Ruby in a: rake test", map[string]string{"a/Rakefile": "", "a/spec/a_spec.rb": "require 'minitest/autorun'\n", "site/Gemfile": ""})
}
