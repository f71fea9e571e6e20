package app

import (
	"context"
	"path/filepath"
	"strconv"
	"time"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/memo"
	"wavegate/review"
)

// Stop is the answer to a coding agent that wants to end its turn.
type Stop struct {
	// Release says in a sentence why it may. It is empty if the agent must go on.
	Release string
	// Round counts the times that it has been sent back, and Rounds is the policy's fix_rounds.
	Round, Rounds int
	Checked       *Checked // nil if nothing needed checking
}

// Stop checks the working tree, and decides whether the agent of a session may stop. A tree that is as it
// was at the last check is answered from that. It counts rounds of its own, and none of the row's.
func (a *App) Stop(ctx context.Context, clone Clone, session string) (stop Stop, err error) {
	err = a.withWorkingTree(ctx, clone, CheckOptions{}, func(w *workingTree) error {
		turns := memo.DiskCache{Dir: filepath.Join(a.config.Home, "checks", "stops"), TTL: 30 * 24 * time.Hour}
		rounds := w.place + "\x00" + session
		if string(turns.Get(w.place)) == w.inputs && w.inputs != "" {
			stop.Release = "Nothing has changed since the agent last stopped."
			if last := decodeCheck(a.results().Get(w.place)); last.Inputs == w.inputs {
				stop.Checked = last.Checked
			}
			turns.Delete(rounds)
			return nil
		}
		stop.Rounds = w.Project.Settings().FixRounds
		stop.Round, _ = strconv.Atoi(string(turns.Get(rounds))) // none is 0
		if stop.Checked, err = a.checkOnce(ctx, w); err == nil {
			stop.Release = loop.Release(stop.Checked.Record, stop.Round, stop.Rounds)
		}
		if err == nil && stop.Release == "" {
			stop.Round++
			turns.Put(rounds, []byte(strconv.Itoa(stop.Round)))
			return nil
		}
		turns.Delete(rounds)
		if err == nil && stop.Checked.Outcome != review.Inconclusive {
			turns.Put(w.place, []byte(w.inputs))
		}
		return err
	})
	return stop, err
}

// checkOnce returns the last check if it had the same inputs, and else makes one. Two hooks that fire for
// one stop share it.
func (a *App) checkOnce(ctx context.Context, w *workingTree) (checked *Checked, err error) {
	a.results().Once(ctx, w.place, func(encoded []byte) bool {
		last := decodeCheck(encoded)
		checked = last.Checked
		return checked != nil && last.Inputs == w.inputs && checked.Outcome != review.Inconclusive
	}, func() []byte {
		if checked, err = a.check(ctx, w); err != nil {
			return nil
		}
		return lastCheck{w.inputs, checked}.encode()
	})
	return checked, err
}
