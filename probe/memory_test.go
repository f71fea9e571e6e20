package probe

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"
)

// holding returns a command that holds some megabytes for some seconds. tail keeps a line until it ends.
func holding(megabytes, seconds int) Command {
	return Command{Line: fmt.Sprintf("{ head -c %d000000 /dev/zero; sleep %d; } | tail -n 1 >/dev/null", megabytes, seconds), Timeout: 5 * time.Minute}
}

func TestCommandsShareALimitOnMemory(t *testing.T) {
	for _, mode := range []Mode{ModeNone, ModeBwrap} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			r := newTestRepo(t, Config{Mode: mode, Limits: Limits{TotalMemory: 200 << 20}}, files{"a": ""})
			if got := run(t, r.checkout(), holding(150, 1)); got.ExitCode != 0 {
				t.Fatalf("one alone: %+v", got)
			}
			var (
				both    sync.WaitGroup
				errs    [2]error
				workers = [2]*Worktree{r.checkout(), r.checkout()}
			)
			for i, command := range []Command{holding(170, 60), holding(60, 10)} {
				both.Go(func() { _, errs[i] = workers[i].Run(t.Context(), command) })
			}
			both.Wait()
			if !strings.Contains(fmt.Sprint(errs[0]), "WAVEGATE_LIMIT_TOTAL_MEMORY") || errs[1] != nil {
				t.Errorf("the larger: %v; the smaller: %v", errs[0], errs[1])
			}
		})
	}
}

func TestTemporaryFilesCountAsMemory(t *testing.T) {
	t.Parallel()
	r := newTestRepo(t, Config{Mode: ModeBwrap, Limits: Limits{TotalMemory: 64 << 20}}, files{"a": ""})
	_, err := r.checkout().Run(t.Context(), Command{Line: "head -c 100000000 /dev/zero >/tmp/full; sleep 60", Timeout: 5 * time.Minute})
	if !strings.Contains(fmt.Sprint(err), "WAVEGATE_LIMIT_TOTAL_MEMORY") {
		t.Errorf("got %v", err)
	}
}
