package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Command is one program to run in a workspace.
type Command struct {
	Args    []string
	Dir     string // relative to the worktree
	Env     map[string]string
	Setup   bool // may use the network
	Timeout time.Duration
	Proxy   *Proxy            // a setup command's only way to the network, if it is confined
	Secrets map[string]string // more variables, whose names must be plain
}

// Proxy answers a command's web requests.
type Proxy struct {
	Serve    func(context.Context, net.Listener)
	Loopback bool // also proxy requests for localhost, to the machine's loopback
}

// Exit is how a command ended.
type Exit struct {
	Code     int
	TimedOut bool
	Flooded  bool // stopped for printing too much
	Filled   bool // stopped for writing too much
	Duration time.Duration
	Output   string // stdout and stderr, interleaved
}

var (
	errTimedOut = errors.New("timed out")
	errFlooded  = errors.New("printed too much")
)

// Run runs the command, and then kills every process that it started. An error means that the
// sandbox failed or ctx ended. Anything that the command itself does is reported in the Exit.
func (s *Sandbox) Run(ctx context.Context, ws *Workspace, command Command) (Exit, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	timer := time.AfterFunc(command.Timeout, func() { stop(errTimedOut) })
	defer timer.Stop()

	cmd, err := s.command(running, ws, command)
	if err != nil {
		return Exit{}, fmt.Errorf("start the sandbox: %w", err)
	}
	defer func() {
		for _, file := range cmd.ExtraFiles[1:] {
			_ = file.Close()
		}
	}()

	share := s.memory.share(cmd, func() { stop(errNoMemory) })
	output := &cappedBuffer{limit: s.options.Limits.Output, full: func() { stop(errFlooded) }}
	start, launched := time.Now(), false
	diskErr := s.Watch(ctx, ws.Dir, func(watched context.Context) error {
		defer context.AfterFunc(watched, func() { stop(nil) })()
		launched, err = supervise(cmd, output, share.started)
		return nil
	})
	if share.end() {
		stop(errNoMemory)
	}
	exit := Exit{Duration: time.Since(start), Output: output.buffer.String()}
	cause := context.Cause(running)
	exit.TimedOut = errors.Is(cause, errTimedOut)
	exit.Flooded = output.flooded
	exit.Filled = errors.Is(diskErr, errFilled)

	switch {
	case ctx.Err() != nil:
		return Exit{}, ctx.Err()
	case errors.Is(cause, errNoMemory): // no failure of the command's, which could count as proof of a criterion
		return Exit{}, errNoMemory
	case diskErr != nil && !exit.Filled:
		return Exit{Filled: true}, diskErr
	case cmd.ProcessState == nil:
		return Exit{}, fmt.Errorf("start the sandbox: %w", err)
	case !launched && !exit.TimedOut:
		return Exit{}, fmt.Errorf("the sandbox didn't start: %s",
			cmp.Or(strings.TrimSpace(exit.Output), cmd.ProcessState.String()))
	}
	exit.Code = cmd.ProcessState.ExitCode()
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		exit.Code = 128 + int(status.Signal())
	}
	return exit, nil
}

// command builds the process. The caller must close its ExtraFiles, except the first, which
// supervise sets.
func (s *Sandbox) command(ctx context.Context, ws *Workspace, command Command) (_ *exec.Cmd, err error) {
	var (
		self                 string
		proxySocket, secrets *os.File
	)
	if !s.IsConfined() {
		command.Proxy = nil
	}
	if command.Proxy != nil {
		self, err = os.Executable()
		if err == nil {
			proxySocket, err = serveProxySocket(ctx, command.Proxy.Serve)
		}
	}
	if err == nil && len(command.Secrets) > 0 {
		secrets, err = passSecrets(command.Secrets)
		command.Args = slices.Concat(readSecrets, command.Args)
	}
	if err != nil {
		_ = proxySocket.Close()
		return nil, err
	}
	args := slices.Concat([]string{"/bin/sh", "-c", s.launcher(), "sh", "./" + command.Dir}, s.environment(ws, command),
		command.Args)
	if s.IsConfined() {
		args = append(s.confine(ws, command, self), args...)
	}
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	// Give bubblewrap a minimal environment, because the command can read it in /proc/1/environ.
	cmd.Dir, cmd.Env = ws.Work, []string{"PATH=/usr/bin:/bin"}
	cmd.ExtraFiles = []*os.File{handoverFile - 3: proxySocket, secretsFile - 3: secrets}
	// A session of its own has no terminal to type into, and can be killed as one group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd, nil
}

// launcher returns the script that sets the limits and executes the command. It first writes a byte
// to descriptor 3, which tells a failed sandbox from a failed command: both exit with 1.
func (s *Sandbox) launcher() string {
	// When memory runs out, the kernel is to kill the command, and not wavegate.
	script := "{ ulimit -c 0; echo 1000 >/proc/self/oom_score_adj"
	if memory := s.options.Limits.Memory; memory > 0 {
		script += fmt.Sprintf("; ulimit -d %d", memory/1024)
	}
	// Outside a user namespace the count would take in all of the user's other processes.
	if processes := s.options.Limits.Processes; processes > 0 && s.IsConfined() {
		script += fmt.Sprintf("; ulimit -u %[1]d || ulimit -p %[1]d", processes)
	}
	return script + `; } 2>/dev/null; printf . >&3; exec 3>&-; cd "$1" || exit 127; shift; exec /usr/bin/env -i "$@"`
}

// supervise runs cmd to its end, kills its process group, and collects what was printed.
func supervise(cmd *exec.Cmd, output io.Writer, started func(pid int)) (launched bool, err error) {
	printed, printEnd, err := os.Pipe()
	if err != nil {
		return false, err
	}
	defer func() { _ = printed.Close() }()
	signal, signalEnd, err := os.Pipe()
	if err != nil {
		return false, errors.Join(err, printEnd.Close())
	}
	defer func() { _ = signal.Close() }()

	cmd.Stdout = printEnd
	cmd.Stderr = printEnd
	cmd.ExtraFiles[0] = signalEnd
	err = cmd.Start()
	_, _ = printEnd.Close(), signalEnd.Close()
	if err != nil {
		return false, err
	}
	started(cmd.Process.Pid)
	drained := make(chan struct{})
	go func() {
		_, _ = io.Copy(output, printed)
		close(drained)
	}()
	err = cmd.Wait()
	// The group includes the sandbox's init process, whose death kills everything in the sandbox.
	_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL)

	// Unconfined, a daemon can leave the group and keep the pipes open.
	deadline := time.Now().Add(2 * time.Second)
	_, _ = printed.SetReadDeadline(deadline), signal.SetReadDeadline(deadline)
	n, _ := signal.Read(make([]byte, 1))
	<-drained
	return n == 1, err
}

const (
	// shortLine is the minimum number of bytes that a line counts for against the output limit,
	// because parsing a line takes far more memory than its bytes.
	shortLine = 32
	// keptOfFlood is how much is kept of output that exceeded the limit: enough to see what went
	// wrong.
	keptOfFlood = 256 << 10
)

// cappedBuffer keeps what fits in limit, and calls full when more comes.
type cappedBuffer struct {
	buffer             bytes.Buffer
	limit, size, lines uint64
	full               func()
	flooded            bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.size, b.lines = b.size+uint64(len(p)), b.lines+uint64(bytes.Count(p, []byte("\n"))) //nolint:gosec // A count isn't negative.
	if b.limit > 0 && max(b.size, b.lines*shortLine) > b.limit {
		b.full()
		b.flooded = true
		b.buffer.Truncate(min(b.buffer.Len(), keptOfFlood))
		return len(p), nil
	}
	return b.buffer.Write(p)
}
