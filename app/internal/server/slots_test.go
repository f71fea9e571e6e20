package server

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestUrgentReviewsGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, order := &slots{free: 1}, ""
		release, _ := s.acquire(t.Context(), false)
		givenUp, giveUp := context.WithCancel(t.Context())
		for _, name := range "aXbY" {
			ctx := map[bool]context.Context{true: givenUp, false: t.Context()}[name == 'b']
			go func() {
				if release, err := s.acquire(ctx, name < 'a'); err == nil {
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
		if synctest.Wait(); order != "XYa" || s.free != 1 {
			t.Errorf("served %s, and %d are free", order, s.free)
		}
	})
}
