package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/procfs"

	"wavegate/internal/lazy"
)

const cgroupRoot = "/sys/fs/cgroup"

// cgroup is the folder of a version 2 control group, under which each command gets one of its own.
type cgroup string

// ownCgroup prepares the commands' cgroup, once for the process.
var ownCgroup = sync.OnceValues(func() (cgroup, error) {
	for _, group := range cgroupsOfSelf() {
		if group.HierarchyID == 0 {
			return splitCgroup(filepath.Join(cgroupRoot, group.Path), os.Getpid())
		}
	}
	return "", errors.ErrUnsupported
})

func cgroupsOfSelf() (groups []procfs.Cgroup) {
	if self, err := procfs.Self(); err == nil {
		groups, _ = self.Cgroups()
	}
	return groups
}

// splitCgroup divides a cgroup into one for the process and one for its commands, since a cgroup that has
// processes can't limit its children. It leaves alone one that has other processes, as a shell's does.
func splitCgroup(dir string, pid int) (cgroup, error) {
	words := func(name string) []string {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		return strings.Fields(string(content))
	}
	if !slices.Contains(words("cgroup.controllers"), "memory") || !slices.Equal(words("cgroup.procs"), []string{strconv.Itoa(pid)}) {
		return "", errors.ErrUnsupported
	}
	own, commands := cgroup(filepath.Join(dir, "wavegate")), cgroup(filepath.Join(dir, "commands"))
	if err := errors.Join(os.MkdirAll(string(own), 0o750), os.MkdirAll(string(commands), 0o750)); err != nil {
		return "", err
	}
	return commands, errors.Join(own.write("cgroup.procs", strconv.Itoa(pid)),
		cgroup(dir).write("cgroup.subtree_control", "+memory"), commands.write("cgroup.subtree_control", "+memory"))
}

func (c cgroup) write(name, value string) error {
	return os.WriteFile(filepath.Join(string(c), name), []byte(value), 0o600)
}

func (c cgroup) setLimit(limit uint64) error {
	return c.write("memory.max", strconv.FormatUint(limit, 10))
}

var oomKills = lazy.Regexp(`(?m)^oom_kill [1-9]`)

// share has the command move itself into a new cgroup before anything else. If it can't, the sandbox doesn't start.
func (c cgroup) share(cmd *exec.Cmd, _ func()) memoryShare {
	dir, err := os.MkdirTemp(string(c), "command-")
	if err != nil {
		cmd.Err = err
		return memoryShare{func(int) {}, func() bool { return false }}
	}
	_ = cgroup(dir).write("memory.oom.group", "1") // a kernel without it kills single processes
	cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `echo $$ >"$0" && exec "$@"`, filepath.Join(dir, "cgroup.procs")}, cmd.Args...)
	return memoryShare{started: func(int) {}, end: func() bool {
		events, _ := os.ReadFile(filepath.Join(dir, "memory.events"))
		go func() { // it can be removed once its last process has been reaped
			for tries := 0; os.Remove(dir) != nil && tries < 50; tries++ {
				time.Sleep(100 * time.Millisecond)
			}
		}()
		return oomKills.MatchString(string(events))
	}}
}

// MachineMemory returns the bytes that this process and its commands could use at most, or 0 if that isn't known.
func MachineMemory() uint64 {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0
	}
	info, err := proc.Meminfo()
	if err != nil || info.MemTotalBytes == nil {
		return 0
	}
	most := *info.MemTotalBytes
	for _, group := range cgroupsOfSelf() {
		root, file := cgroupRoot, "memory.max"
		if slices.Contains(group.Controllers, "memory") { // version 1
			root, file = cgroupRoot+"/memory", "memory.limit_in_bytes"
		} else if group.HierarchyID != 0 {
			continue
		}
		for dir := filepath.Join(root, group.Path); within(dir, root); dir = filepath.Dir(dir) {
			content, _ := os.ReadFile(filepath.Join(dir, file))
			if limit, err := strconv.ParseUint(strings.TrimSpace(string(content)), 10, 64); err == nil {
				most = min(most, limit)
			}
		}
	}
	return most
}
