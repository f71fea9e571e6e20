package server

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestUrgentReviewsGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, order := &slots{free: 1}, ""
		release, _ := s.acquire(t.Context(), ordinary)
		givenUp, giveUp := context.WithCancel(t.Context())
		for _, name := range "_aXbY" {
			ctx := map[bool]context.Context{true: givenUp, false: t.Context()}[name == 'b']
			go func() {
				if release, err := s.acquire(ctx, map[rune]urgency{'_': spare, 'a': ordinary, 'b': ordinary, 'X': urgent, 'Y': urgent}[name]); err == nil {
					order += string(name)
					release()
					release()
				}
			}()
			synctest.Wait()
		}
		giveUp()
		synctest.Wait()
		release()
		if synctest.Wait(); order != "XYa_" || s.free != 1 {
			t.Errorf("served %s, and %d are free", order, s.free)
		}
	})
}
