package memo

import (
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// putAged stores a value as if it had been written some time ago.
func putAged(t *testing.T, c DiskCache, key, value string, age time.Duration) {
	t.Helper()
	c.Put(key, []byte(value))
	if err := os.Chtimes(c.path(key), time.Time{}, time.Now().Add(-age)); err != nil {
		t.Fatal(err)
	}
}

func TestGetReturnsOnlyFreshValues(t *testing.T) {
	for _, tc := range []struct {
		name, key string
		age       time.Duration
		want      string
	}{
		{"fresh", "a/b", 30 * time.Minute, "value"},
		{"expired", "a/b", 2 * time.Hour, ""},
		{"written before the clock was set back", "a/b", -2 * time.Hour, ""},
		{"another key", "a/c", 0, ""},
	} {
		c := DiskCache{t.TempDir() + "/new", time.Hour}
		putAged(t, c, "a/b", "value", tc.age)
		if got := string(c.Get(tc.key)); got != tc.want {
			t.Errorf("%s: got %q, want %q", tc.name, got, tc.want)
		}
	}
}

func TestPutDeletesValuesADayAfterTheyExpire(t *testing.T) {
	for age, wantKept := range map[time.Duration]bool{24 * time.Hour: true, 26 * time.Hour: false} {
		c := DiskCache{t.TempDir(), time.Hour}
		putAged(t, c, "old", "value", age)
		c.Put("new", []byte("value"))
		if _, err := os.Stat(c.path("old")); (err == nil) != wantKept {
			t.Errorf("at an age of %s: got %v, want kept = %t", age, err, wantKept)
		}
	}
}

func TestOnceReplacesWhatIsNotUsable(t *testing.T) {
	for _, tc := range []struct {
		name, stored          string
		produced              []byte
		wantResult, wantAfter string
	}{
		{"usable", "good", []byte("new"), "good", "good"},
		{"unusable", "bad", []byte("new"), "", "new"},
		{"unusable, and nothing is produced", "bad", nil, "", ""},
	} {
		c := DiskCache{t.TempDir(), time.Hour}
		c.Put("key", []byte(tc.stored))
		usable := func(value []byte) bool { return string(value) == "good" }
		result := string(c.Once(t.Context(), "key", usable, func() []byte { return tc.produced }))
		if after := string(c.Get("key")); result != tc.wantResult || after != tc.wantAfter {
			t.Errorf("%s: returned %q and left %q, want %q and %q",
				tc.name, result, after, tc.wantResult, tc.wantAfter)
		}
	}
}

func TestConcurrentCallersProduceOnce(t *testing.T) {
	const callers = 4
	c := DiskCache{t.TempDir(), time.Hour}
	c.Put("key", []byte("stale"))
	var (
		all, missed sync.WaitGroup
		produced    atomic.Int32
	)
	missed.Add(callers)
	for range callers {
		all.Go(func() {
			// Every caller finds the stale value before any may produce.
			meet := sync.OnceFunc(func() {
				missed.Done()
				missed.Wait()
			})
			usable := func(value []byte) bool {
				meet()
				return string(value) == "new"
			}
			c.Once(t.Context(), "key", usable, func() []byte {
				produced.Add(1)
				return []byte("new")
			})
		})
	}
	all.Wait()
	if got := produced.Load(); got != 1 {
		t.Errorf("produced %d times, want 1", got)
	}
}
