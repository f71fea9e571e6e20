package match

import (
	"fmt"
	"slices"
	"testing"
)

// shopIndex has twenty tests of a cart, so that "cart" and "total" tell little.
func shopIndex() *Index {
	x := &Index{}
	for i := range 20 {
		x.Add(fmt.Sprintf("func TestCartTotal%d", i), "if cart.Total() != want { t.Error(got) }")
	}
	x.Add("func TestShippingIsFree", "cart.Shipping()")
	return x
}

func TestWhatATestIsAbout(t *testing.T) {
	x := shopIndex()
	for _, c := range []struct {
		criterion, title, body string
		want                   bool
	}{
		{"An expired code is refused", "TestRefusesExpiredCodes", "", true},
		{"An expired code is refused", "rejects codes that expire", "", true},
		{"An expired code is refused", "TestTable", `{"expired code", ErrRefused}`, true},
		{"An expired code is refused", "TestCartTotal", "cart.Total()", false},
		{"The cart's total includes the import duty", "TestCartTotal", "cart.Total()", false},
		{"Fix the bug and handle it correctly", "TestFixBugCorrectly", "", false},
		{"An expired code is accepted", "TestRefusesExpiredCodes", "", false},
		{"`--json` prints the greeting", "prints the greeting", `greet("--loud")`, false},
		{"The value is case-insensitive", "keeps that method, in any case", "", true},
		{"[patch] Aliases", "an alias", "", true},
		{"Normalises URLs", "test_normalize_url", "", true},
		{"Shorthand parameters are parsed", "TestShortHandParams", "", true},
		{"`parseHTTPDate` accepts two-digit years", "test_parse_http_date_year", "", true},
		{"Stop at `--`", "TestStop", `args := []string{"--", "-a"}`, true},
		{"Crash on start (fixes #412)", "TestIssue412", "", true},
		{"Crash on start (fixes #412)", "TestLimit", "limit := 412", false},
		{"Ein abgelaufener Gutschein wird abgelehnt", "TestRefusesExpiredCodes", "", false},
	} {
		m := x.Topic(c.criterion).InTest(Test{Title: NewText(c.title), Body: []Text{NewText(c.body)}})
		if m.IsAbout() != c.want {
			t.Errorf("%q in %s %s: want %v, got %+v", c.criterion, c.title, c.body, c.want, m)
		}
	}
}

func TestAWordCountsOnceAndANameOnlyWhole(t *testing.T) {
	x := shopIndex()
	for _, c := range []struct {
		criterion, title string
		want             bool
	}{
		{"`withProtocol` takes a protocol in upper case, with spaces", "keeps the protocol", false},
		{"`giftWrap` is free", "a gift wrap", true},
		{"`giftWrap` is free", "test_gift_wrap", true},
		{"`giftWrap` is free on holidays", "wraps the line of a gift", false},
	} {
		if m := x.Topic(c.criterion).InTest(Test{Title: NewText(c.title)}); m.IsAbout() != c.want {
			t.Errorf("%q in %q: want %v, got %+v", c.criterion, c.title, c.want, m)
		}
	}
}

func TestAValueStandsForItsWord(t *testing.T) {
	for _, c := range []struct {
		word, line string
		want       bool
	}{
		{"slashes", `{"a/b/", "b"},`, true},
		{"slashes", `get("https://example.com")`, false},
		{"empty", `assert total([]) == 0`, true},
		{"empty", `{"", 0},`, true},
		{"empty", `if got != "" {`, false},
		{"negative", `total(-1)`, true},
		{"negative", `total(n - 1, "a-1")`, false},
		{"commas", `parse("a,b")`, true},
		{"commas", `t.Errorf("got %v, want %v", got, want)`, false},
		{"commas", `it("parses, then prints", () => {`, false},
	} {
		if m := new(Index).Topic(c.word).InTest(Test{Body: []Text{NewCode(c.line)}}); (len(m.Found) > 0) != c.want {
			t.Errorf("%s in %s: want %v, got %+v", c.word, c.line, c.want, m)
		}
	}
}

func TestOnlyTheTestsOwnWordsCanCarryAMatch(t *testing.T) {
	topic, words := shopIndex().Topic("An expired code is refused"), NewText("refuse the expired code")
	for name, test := range map[string]Test{
		"the change that it shows": {Title: NewText("TestCart"), Support: []Text{words}},
		"the old rows of a table":  {Title: NewText("TestCart"), Inherited: words},
	} {
		if m := topic.InTest(test); m.IsAbout() {
			t.Errorf("%s: got %+v", name, m)
		}
	}
	alone, supported := Test{Title: NewText("TestExpiry", "code")}, Test{Title: NewText("TestExpiry", "code"), Support: []Text{words}}
	if topic.InTest(supported).Score <= topic.InTest(alone).Score {
		t.Error("the change adds nothing to what the test says")
	}
}

func TestTheBestOfManyTestsMustHoldMore(t *testing.T) {
	x := shopIndex()
	some := x.Topic("An expired code is refused at checkout").InTest(Test{Body: []Text{NewText("expired code")}})
	cites := x.Topic("Fixes #412").InTest(Test{Title: NewText("TestIssue412")})
	if !some.StandsOut(1) || some.StandsOut(20) || !cites.StandsOut(20) {
		t.Errorf("got %+v and %+v", some, cites)
	}
}

func TestAMatchKeepsTheCriterionsSpelling(t *testing.T) {
	m := shopIndex().Topic("AC 2: Expired codes are refused at checkout").InTest(Test{Title: NewText("test_code_expires")})
	if !slices.Equal(m.Found, []string{"Expired", "codes"}) || !slices.Equal(m.Missing, []string{"refused", "checkout"}) {
		t.Errorf("got %+v", m)
	}
}

func TestTheRarestWordsFindAnOldTest(t *testing.T) {
	x := shopIndex()
	if got := x.Likeliest(x.Topic("The cart's shipping is still free"), 2); !slices.Equal(got, []int{20, 0}) {
		t.Errorf("got %v", got)
	}
}

func FuzzScore(f *testing.F) {
	f.Add("An expired `--code` is refused (#12)", "TestExpired_12")
	f.Add("ÄÖ\\n__-_1", "")
	x := shopIndex()
	f.Fuzz(func(t *testing.T, criterion, test string) {
		text := NewText(test)
		if m := x.Topic(criterion).InTest(Test{Title: text, Body: []Text{text}, Support: []Text{text}}); !(m.Score >= 0 && m.Score < 1.5) {
			t.Fatalf("%q in %q: got %+v", criterion, test, m)
		}
	})
}
