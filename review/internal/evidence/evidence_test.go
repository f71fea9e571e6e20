package evidence

import (
	"reflect"
	"testing"

	"wavegate/probe"
)

func TestEvidenceIsDataOnly(t *testing.T) {
	seen := map[reflect.Type]bool{}
	var visit func(path string, of reflect.Type)
	visit = func(path string, of reflect.Type) {
		if seen[of] || of.PkgPath() == "time" {
			return
		}
		seen[of] = true
		switch of.Kind() {
		case reflect.Func, reflect.Chan, reflect.Interface:
			t.Errorf("%s is a %s, through which a rule could reach outside", path, of.Kind())
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			visit(path, of.Elem())
		case reflect.Struct:
			for field := range of.Fields() {
				visit(path+"."+field.Name, field.Type)
			}
		default:
		}
	}
	visit("Evidence", reflect.TypeFor[Evidence]())
	if !seen[reflect.TypeFor[probe.Failure]()] {
		t.Error("the runs weren't reached")
	}
}

func TestHowARunIsDescribed(t *testing.T) {
	for want, result := range map[string]probe.Result{
		"passed":                               {},
		"failed with exit code 2":              {ExitCode: 2},
		"1 failed, 2 passed, 3 skipped":        {ExitCode: 1, Results: probe.Results{Readable: true, Failed: 1, Passed: 2, Skipped: 3}},
		"no test ran, 1 skipped":               {Results: probe.Results{Readable: true, Skipped: 1}},
		"no test ran, the results were cached": {Results: probe.Results{Readable: true, Cached: true}},
		"timed out":                            {TimedOut: true, Results: probe.Results{Readable: true, Passed: 2}},
		"printed too much":                     {Flooded: true},
		"couldn't find go":                     {ExitCode: 127, Results: probe.Results{MissingTool: "go"}},
	} {
		if got := (Attempt{Result: result}).String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestOnlyWhatFailedEveryTimeIsAFailure(t *testing.T) {
	failing := func(names ...string) (a Attempt) {
		for _, name := range names {
			a.Failures = append(a.Failures, probe.Failure{Kind: probe.TestFailure, Name: name})
		}
		return a
	}
	if got := (Attempts{failing("a", "b"), failing("b", "c")}).Failures(); len(got) != 1 || got[0].Name != "b" {
		t.Errorf("got %+v", got)
	}
	if lucky := (Attempts{failing("a"), failing()}); !lucky.Flaky() || lucky.Passed() || lucky.Failed() || lucky.Failures() != nil {
		t.Error("a run that passed the second time is flaky, and nothing else")
	}
}
