package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A plain folder stands in for the kernel's, which a test may not write to.
func TestCommandsShareACgroupOnlyIfItIsOurs(t *testing.T) {
	dir := cgroup(t.TempDir())
	read := func(name string) string {
		content, _ := os.ReadFile(filepath.Join(string(dir), name))
		return strings.TrimSpace(string(content))
	}
	for _, c := range [][2]string{{"cpu", "7\n"}, {"cpu memory", "7\n8\n"}} {
		_, _ = dir.write("cgroup.controllers", c[0]), dir.write("cgroup.procs", c[1])
		if _, err := splitCgroup(string(dir), 7); err == nil {
			t.Errorf("it took a cgroup with %q", c)
		}
	}
	_ = dir.write("cgroup.procs", "7\n")
	commands, err := splitCgroup(string(dir), 7)
	if err != nil || commands.setLimit(1000) != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(read("wavegate/cgroup.procs"), read("cgroup.subtree_control"), read("commands/memory.max")); got != "7+memory1000" {
		t.Errorf("it wrote %s", got)
	}

	for events, want := range map[string]bool{"oom 1\noom_kill 0\n": false, "oom 1\noom_kill 2\n": true} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", "echo $$")
		share := commands.share(cmd, nil)
		pid, err := cmd.Output()
		own := cgroup(filepath.Dir(cmd.Args[3]))
		if joined, _ := os.ReadFile(cmd.Args[3]); err != nil || string(joined) != string(pid) || filepath.Dir(string(own)) != string(commands) {
			t.Errorf("process %s joined %s as %s: %v", pid, own, joined, err)
		}
		if _ = own.write("memory.events", events); share.end() != want {
			t.Errorf("after %q, it wasn't %v", events, want)
		}
	}
}
