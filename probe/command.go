package probe

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"wavegate/internal/redact"
	"wavegate/probe/internal/egress"
	"wavegate/probe/internal/results"
	"wavegate/probe/internal/sandbox"
)

// The test results that are parsed from a command's output.
type (
	// Results is the tests, counts and failures of one run.
	Results = results.Results
	// Test is one test that a runner named.
	Test = results.Test
	// Failure is one thing that went wrong in a run.
	Failure = results.Failure
	// Format is a kind of test output: "go-json" or "tap".
	Format = results.Format
)

// How a test ended.
const (
	Passed  = results.Passed
	Failed  = results.Failed
	Skipped = results.Skipped
)

// What sort of thing a Failure is.
const (
	TestFailure = results.TestFailure
	Diagnostic  = results.Diagnostic
	BuildError  = results.BuildError
	Crash       = results.Crash
)

// Command is one thing to run in a worktree.
type Command struct {
	Line     string   // run by sh, unless Args is set
	Args     []string // run without a shell
	Dir      string
	Env      map[string]string
	Setup    bool // may use the network, and gets the runner's credentials
	Online   bool // may use the network, without being setup
	Timeout  time.Duration
	Services []Service
	JUnit    string // a glob, relative to Dir, for the reports that the command writes
	Format   Format // if set, and JUnit isn't, tests are read from the output in no other format
}

// Result is how a command ended.
type Result struct {
	Results
	ExitCode int
	Duration time.Duration
	TimedOut bool
	Flooded  bool   // stopped for printing more output than the limit
	Filled   bool   // stopped for writing more to the disk than the limit
	Output   string // the excerpt that best explains the result
	// Problem says why the run can't count as a pass whatever its exit code, such as a missing
	// report.
	Problem string
}

// OK reports whether the command succeeded. A failed test outweighs an exit code of zero, which a
// pipe or "|| true" can fake.
func (r Result) OK() bool {
	return r.ExitCode == 0 && !r.TimedOut && !r.Flooded && !r.Filled && r.Failed == 0 && len(r.Failures) == 0 &&
		r.Problem == ""
}

// Run runs a command to its end. An error means that wavegate couldn't run it. A command that fails
// or can't be found returns a Result.
func (w *Worktree) Run(ctx context.Context, command Command) (Result, error) {
	args := command.Args
	if args == nil {
		args = []string{"/bin/sh", "-ec", command.Line}
	}
	// Move old reports away. One that was committed or left by an earlier command isn't this run's.
	restore, err := w.setReportsAside(command)
	if err != nil {
		return Result{}, err
	}
	exit, err := w.start(ctx, command, withServices(command.Services, args))
	if err != nil {
		return Result{}, errors.Join(err, restore())
	}

	root := w.sandbox.Root(w.workspace)
	shown := redact.Untagged(redactKnown(exit.Output, w.runner.secrets, shortestSecret))
	result := Result{
		ExitCode: exit.Code,
		Duration: exit.Duration,
		TimedOut: exit.TimedOut,
		Flooded:  exit.Flooded,
		Filled:   exit.Filled,
		Output:   redact.Likely(results.Excerpt(shown, root)),
	}
	if command.JUnit == "" {
		result.Results = results.Read(exit.Output, root, exit.Code, command.Format)
	} else {
		reports, err := w.readReports(command)
		if err == nil {
			result.Results, err = results.ReadJUnit(reports, exit.Output, root, exit.Code)
		}
		if err != nil {
			result.Problem = command.JUnit + ": " + err.Error()
		}
	}
	redactResults(&result.Results, w.runner.secrets)
	if service, failed := failedService(command.Services, exit); failed {
		result.Results = Results{MissingTool: service}
	}
	return result, restore()
}

// start runs a command in the sandbox. A setup command gets the runner's proxy and credentials.
func (w *Worktree) start(ctx context.Context, command Command, args []string) (sandbox.Exit, error) {
	run := sandbox.Command{
		Args:    args,
		Dir:     command.Dir,
		Env:     command.Env,
		Setup:   command.Setup || command.Online,
		Timeout: command.Timeout,
	}
	access := w.runner.access
	refusals := func() []string { return nil }
	if command.Setup {
		run.Secrets = maps.Clone(access.Env)
		delete(run.Secrets, submoduleToken)
	}
	if run.Setup && len(access.Hosts) > 0 {
		rules, err := egress.Parse(access.Hosts)
		if err != nil {
			return sandbox.Exit{}, err
		}
		proxy := egress.NewProxy(rules)
		run.Proxy = &sandbox.Proxy{Serve: proxy.Serve, Loopback: rules.ListsLoopback()}
		refusals = proxy.Refusals
	}
	if w.filled {
		return sandbox.Exit{Code: 1, Filled: true}, nil
	}
	exit, err := w.sandbox.Run(ctx, w.workspace, run)
	w.filled = exit.Filled
	if w.filled {
		_ = os.WriteFile(filepath.Join(w.workspace.Dir, filledFile), nil, 0o600) // if this fails, it is swept at expiry
	}
	// Append the proxy's refusals to the output, because few tools print them.
	exit.Output = redactKnown(strings.Join(append([]string{exit.Output}, refusals()...), "\n"), w.runner.secrets,
		shortestSecretInNames)
	return exit, err
}

func reportPaths(root *os.Root, command Command) ([]string, error) {
	return doublestar.Glob(root.FS(), path.Join(command.Dir, command.JUnit), doublestar.WithNoFollow())
}

func (w *Worktree) readReports(command Command) (reports [][]byte, err error) {
	size := 0
	err = w.inRoot(func(root *os.Root) error {
		paths, err := reportPaths(root, command)
		for _, path := range paths {
			report, err := readRegular(root, path)
			if err != nil {
				return err
			}
			reports = append(reports, report)
			size += len(report)
			if size > maxFileSize {
				return errors.New("the reports have more than 64 MiB in all")
			}
		}
		return err
	})
	return reports, err
}

// setReportsAside deletes the command's reports, and returns the function that puts them back.
func (w *Worktree) setReportsAside(command Command) (restore func() error, err error) {
	if command.JUnit == "" {
		return func() error { return nil }, nil
	}
	earlier, size := map[string][]byte{}, 0
	err = w.inRoot(func(root *os.Root) error {
		paths, err := reportPaths(root, command)
		for _, path := range paths {
			if content, err := readRegular(root, path); err == nil && size < maxFileSize {
				earlier[path], size = content, size+len(content)
			}
			err = errors.Join(err, root.RemoveAll(path))
		}
		return err
	})
	return func() error {
		return w.inRoot(func(root *os.Root) error {
			for path, content := range earlier {
				// If this fails the worktree shows as dirty, which is all that is at stake.
				_ = errors.Join(root.RemoveAll(path), root.WriteFile(path, content, 0o644))
			}
			return nil
		})
	}, err
}
