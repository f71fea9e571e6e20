package results

import "testing"

func TestTapeAssertionsAreNamedAfterTheirTest(t *testing.T) {
	const output = "TAP version 13\n# adds\nok 1 should be equal\n# takes off\nnot ok 2 should be equal\n\n1..2\n# fail  1\n"
	got := Read(output, "/work", 1, "")
	if got.Passed != 1 || len(got.Failures) != 1 || got.Failures[0].Name != "takes off > should be equal" {
		t.Errorf("got %+v", got)
	}
}

func TestAFailuresCommentsNameNoLaterTest(t *testing.T) {
	if got := Read("1..2\nnot ok 1 adds\n# it printed this\nok 2 takes off\n", "/work", 1, ""); got.Tests[1].Name != "takes off" {
		t.Errorf("got %+v", got)
	}
}

func TestAnExceptionUnderTapeFailsTheTestThatThrewIt(t *testing.T) {
	const output = "TAP version 13\n# adds\nok 1 should be equal\n# takes off\nTypeError: no\n    at Test.run (/work/a.js:3:9)\n"
	if got := Read(output, "/work", 1, ""); len(got.Failures) != 2 || got.Failures[0].Name != "takes off" || got.Failures[1].Kind != Crash {
		t.Errorf("got %+v", got)
	}
}
