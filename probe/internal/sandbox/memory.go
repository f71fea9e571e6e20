package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

var errNoMemory = errors.New("a command was stopped, because those on this machine together took more memory than WAVEGATE_LIMIT_TOTAL_MEMORY allows")

// memoryLimit keeps all of a sandbox's commands within one limit.
type memoryLimit interface {
	// share adds a command that is about to start. It may call stop to end it.
	share(cmd *exec.Cmd, stop func()) memoryShare
}

// memoryShare is one command's part in a memoryLimit.
type memoryShare struct {
	started func(pid int)
	// end is called once the command has ended. It reports whether the kernel killed any of it for the limit.
	end func() (killed bool)
}

// newMemoryLimit uses a cgroup if this process has been given one of its own, and else watches the commands.
func newMemoryLimit(limit uint64) memoryLimit {
	if limit > 0 {
		if group, err := ownCgroup(); err == nil && group.setLimit(limit) == nil {
			return group
		}
	}
	return &memoryWatcher{limit: limit, commands: map[int]func(){}}
}

// memoryWatcher polls /proc while commands run, and stops the largest when they are past the limit together.
type memoryWatcher struct {
	limit uint64

	mu       sync.Mutex
	commands map[int]func() // how to stop each, by its first process
	watching bool
}

func (w *memoryWatcher) share(_ *exec.Cmd, stop func()) memoryShare {
	var first int
	return memoryShare{
		started: func(pid int) {
			w.mu.Lock()
			defer w.mu.Unlock()
			first, w.commands[pid] = pid, stop
			if !w.watching && w.limit > 0 {
				w.watching = true
				go w.watch()
			}
		},
		end: func() bool {
			w.mu.Lock()
			defer w.mu.Unlock()
			delete(w.commands, first)
			return false
		},
	}
}

// fastestGrowth is about how many bytes commands can take in a second. The nearer they are to the limit, the sooner
// they are looked at again.
const fastestGrowth = 4 << 30

func (w *memoryWatcher) watch() {
	for used := uint64(0); ; {
		headroom := time.Duration(float64(w.limit-min(used, w.limit)) / fastestGrowth * float64(time.Second))
		time.Sleep(min(max(headroom, 50*time.Millisecond), time.Second))
		w.mu.Lock()
		if w.watching = len(w.commands) > 0; !w.watching {
			w.mu.Unlock()
			return
		}
		firsts := map[int]bool{}
		for pid := range w.commands {
			firsts[pid] = true
		}
		w.mu.Unlock()
		used = w.check(processesOf(firsts))
	}
}

// check stops the largest command if all are past the limit, and returns what they use.
func (w *memoryWatcher) check(commands map[int][]process) (used uint64) {
	// The resident sizes count a shared page once for each process. The exact sizes cost far more to read.
	largest, used := measure(commands, func(p process) uint64 { return p.resident })
	if used > w.limit {
		largest, used = measure(commands, process.proportional)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if stop := w.commands[largest]; used > w.limit && stop != nil {
		stop()
	}
	return used
}

// measure returns the first process of the command that takes the most, and what all take.
func measure(commands map[int][]process, size func(process) uint64) (largest int, total uint64) {
	var most uint64
	for first, processes := range commands {
		own := filesInMemory(processes)
		for _, p := range processes {
			own += size(p)
		}
		if total += own; own > most {
			largest, most = first, own
		}
	}
	return largest, total
}

type process struct {
	procfs.Proc
	resident uint64
}

func (p process) proportional() uint64 {
	if sizes, err := p.ProcSMapsRollup(); err == nil {
		return sizes.Pss
	}
	return p.resident
}

// processesOf returns the descendants of each first process, and the others in its session. Without /proc it finds none.
func processesOf(firsts map[int]bool) map[int][]process {
	all, _ := procfs.AllProcs()
	stats := map[int]procfs.ProcStat{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil {
			stats[p.PID] = stat
		}
	}
	commands := map[int][]process{}
	for _, p := range all {
		for pid, steps := p.PID, 0; pid > 1 && steps < len(stats); pid, steps = stats[pid].PPID, steps+1 {
			if first := stats[pid].Session; firsts[first] {
				commands[first] = append(commands[first], process{p, uint64(max(stats[p.PID].ResidentMemory(), 0))})
				break
			}
		}
	}
	return commands
}

// filesInMemory returns the bytes in a confined command's temporary folders, which no process is charged for.
func filesInMemory(processes []process) (bytes uint64) {
	for _, p := range processes {
		root := fmt.Sprintf("/proc/%d/root", p.PID)
		if !exists(root + insideWork) {
			continue
		}
		for _, dir := range memoryDirs {
			var stat syscall.Statfs_t
			if syscall.Statfs(root+dir, &stat) == nil {
				bytes += (stat.Blocks - stat.Bfree) * uint64(stat.Bsize) //nolint:gosec // A block's size isn't negative.
			}
		}
		break
	}
	return bytes
}
