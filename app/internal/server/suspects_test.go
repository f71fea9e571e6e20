package server

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"wavegate/app/internal/ledger"
)

func TestADeathIsHeldOnlyAgainstWhatRanAlone(t *testing.T) {
	type suspects = []ledger.Suspect
	for name, c := range map[string]struct {
		before  suspects
		running []string
		want    string
	}{
		"all that ran become suspects":      {nil, []string{"a", "b", "a"}, "a:0 b:0 "},
		"one that ran alone gets a strike":  {suspects{{Name: "a", AloneOn: "w"}}, []string{"a", "b"}, "a:1 b:0 "},
		"one that only waited gets none":    {suspects{{Name: "a"}}, []string{"a"}, ""},
		"nor does one on another worker":    {suspects{{Name: "a", AloneOn: "v"}}, nil, ""},
		"a death is counted once":           {suspects{{Name: "a", Strikes: 1, LastDeath: "w"}}, []string{"b"}, ""},
		"a kill from outside clears others": {suspects{{Name: "a", Strikes: 3}, {Name: "b", Strikes: maxStrikes}}, nil, "a:0 "},
		"two that kill both keep theirs":    {suspects{{Name: "a", Strikes: 2}, {Name: "b", Strikes: 1, AloneOn: "w"}}, []string{"b"}, "b:2 "},
	} {
		got := ""
		for _, s := range afterDeath(c.before, "w", slices.Clone(c.running)) {
			got += fmt.Sprintf("%s:%d ", s.Name, s.Strikes)
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestOthersWaitForAJobThatRunsAloneOnlySoLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, ctx := newTurns(5*time.Second, func() bool { return false }), t.Context()
		waited := func(repo int64) time.Duration {
			began := time.Now()
			turns.join(ctx, repo)()
			return time.Since(began).Truncate(time.Second)
		}
		leave, err := turns.takeAlone(ctx, 1, true)
		if got := fmt.Sprint(err, waited(2), waited(1), waited(2)); got != "<nil> 5s 54s 0s" && got != "<nil> 5s 55s 0s" {
			t.Errorf("another repository, its own, and the other again: %s", got)
		}
		impatient, stop := context.WithTimeout(ctx, time.Hour)
		defer stop()
		if _, err := turns.takeAlone(impatient, 2, true); err == nil {
			t.Error("two jobs with strikes ran together")
		}
		leave()
		leave, err = turns.takeAlone(ctx, 2, true)
		if err != nil {
			t.Fatal(err)
		}
		leave()
	})
}

func TestTwoJobsThatKillInTurnAreBothGivenUp(t *testing.T) {
	known := map[string]ledger.Suspect{}
	die := func(worker string, running ...string) {
		for _, s := range afterDeath(slices.Collect(maps.Values(known)), worker, running) {
			known[s.Name] = s
		}
	}
	die("first", "a", "b")
	for death := range 2 * maxStrikes {
		s := known[[]string{"a", "b"}[death%2]]
		s.AloneOn = fmt.Sprint(death)
		known[s.Name] = s
		die(s.AloneOn, s.Name)
	}
	if known["a"].Strikes != maxStrikes || known["b"].Strikes != maxStrikes {
		t.Errorf("got %+v", known)
	}
}
