package server

import (
	"context"
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestUrgentReviewsGoFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, order := &slots{free: 1, maxPerRepo: 1}, ""
		release, _ := s.acquire(t.Context(), 1, normal)
		givenUp, giveUp := context.WithCancel(t.Context())
		for _, name := range "_aXbY" {
			ctx := map[bool]context.Context{true: givenUp, false: t.Context()}[name == 'b']
			go func() {
				if release, err := s.acquire(ctx, 1, map[rune]priority{'_': background, 'a': normal, 'b': normal, 'X': urgent, 'Y': urgent}[name]); err == nil {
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

// line has each letter wait for a slot as a repository, and hold it for a second. It returns who was served.
func line(t *testing.T, s *slots, letters string, meanwhile func()) (order string) {
	var (
		mu  sync.Mutex
		all sync.WaitGroup
	)
	for _, repo := range letters {
		all.Go(func() {
			if release, err := s.acquire(t.Context(), int64(repo), normal); err == nil {
				mu.Lock()
				order += string(repo)
				mu.Unlock()
				time.Sleep(time.Second)
				release()
			} else if !errors.Is(err, errYielded) {
				t.Error(err)
			}
		})
		time.Sleep(time.Millisecond)
	}
	meanwhile()
	all.Wait()
	return order
}

func TestABusyRepositoryStarvesNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for want, s := range map[string]*slots{"abcabaaaa": {free: 1, maxPerRepo: 1}, "aabcabaaa": {free: 2, maxPerRepo: 2}, "aabbcaaaa": {free: 9, maxPerRepo: 2}} {
			if got := line(t, s, "aaaaaabbc", func() {}); got != want {
				t.Errorf("served %s, want %s", got, want)
			}
		}
	})
}

func TestWaitersAreTurnedAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &slots{free: 1, maxPerRepo: 1}
		if got := line(t, s, "abcd", func() { s.reject(2) }) + line(t, s, "efg", s.close) + line(t, s, "h", func() {}); got != "ade" {
			t.Errorf("served %s", got)
		}
	})
}
