package words

import (
	"strings"
	"testing"
)

func TestSplitting(t *testing.T) {
	for got, want := range map[string]string{
		strings.Join(In("a.b_c(1.5)", "$é-2"), " "):       "a b_c 1.5 $é 2",
		strings.Join(OfName("TestRounds_halfUp/x2"), " "): "test rounds half up x2",
		SingleSpaced(" a \n\tb "):                         "a b",
		Unspaced(" c \n\td "):                             "cd",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAMentionIsNotPartOfALongerName(t *testing.T) {
	for line, want := range map[string]bool{"total(1)": true, "subtotal, total": true, "subtotal": false, "total_2": false, "": false} {
		if Mentions("total", line) != want {
			t.Errorf("%q: want %v", line, want)
		}
	}
	if !Mentions("--csv", "a--csv") || Mentions("", "a") {
		t.Error("only a text's own letters may not run on, and nothing mentions nothing")
	}
}

func TestSimilarity(t *testing.T) {
	for pair, want := range map[[2]string]float64{{"a b", "b a"}: 1, {"a b c", "a"}: 0.5, {"a", "b"}: 0, {"", ""}: 1} {
		if got := Similarity(In(pair[0]), In(pair[1])); got != want {
			t.Errorf("%q: got %v, want %v", pair, got, want)
		}
	}
}

func TestANumberIsCapped(t *testing.T) {
	if got := [3]int{Number(""), Number("12"), Number("99999999999999999999")}; got != [3]int{0, 12, 1<<31 - 1} {
		t.Error(got)
	}
}
