package results

import "testing"

func TestOldMochaRedrawsItsLinesAndJoinsItsTitles(t *testing.T) {
	const output = "\n  cart\n    ◦ adds: \r    ✓ adds \n\r    1) takes off\n\n\n  1 passing (6ms)\n  1 failing\n\n" +
		"  1) cart takes off:\n     AssertionError: 1 == 2\n      at test/cart.js:8:7\n\n\n"
	got := Read(output, "/work", 1, "")
	if len(got.Tests) != 2 || got.Tests[0].Name != "cart > adds" || got.Failures[0].Name != "cart > takes off" {
		t.Errorf("got %+v", got)
	}
}
