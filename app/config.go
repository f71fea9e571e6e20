package app

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"wavegate/gitops"
	"wavegate/probe"
	"wavegate/review"
)

// Config is what the operator decides. No repository or branch can change it.
type Config struct {
	Home         string
	DatabaseURL  string     // of PostgreSQL; empty for SQLite in Home
	SetupHosts   []string   // what setup may reach; none for the machine's own network
	Sandbox      probe.Mode // empty for auto
	Limits       probe.Limits
	Expose       []string
	Capabilities []string
	Jobs         int           // commands at once, in one review
	Judge        *review.Judge // nil for none
	// Issue names the task of a check, as ReadIssue takes it. IssueCommand prints the issue for a key.
	Issue, IssueCommand string
	// WorkerOf is the row of the worker that is running wavegate, if one is. A worker may review
	// its own work, but can't record anything.
	WorkerOf string
}

// ConfigFromEnv reads the WAVEGATE_ variables that the command line and the server share.
func ConfigFromEnv() (Config, error) {
	var env environment
	config := Config{
		Home:    os.Getenv("WAVEGATE_HOME"),
		Sandbox: probe.Mode(os.Getenv("WAVEGATE_SANDBOX")),
		Limits: probe.Limits{
			Memory:      env.size("WAVEGATE_LIMIT_MEMORY", 4<<30),
			TotalMemory: env.size("WAVEGATE_LIMIT_TOTAL_MEMORY", probe.DefaultTotalMemory()),
			Processes:   env.count("WAVEGATE_LIMIT_PROCESSES", 2048),
			Output:      env.size("WAVEGATE_LIMIT_OUTPUT", 64<<20),
			Disk:        env.size("WAVEGATE_LIMIT_DISK", 20<<30),
			Reserve:     env.size("WAVEGATE_DISK_RESERVE", 256<<20),
		},
		DatabaseURL:  strings.TrimSpace(os.Getenv("WAVEGATE_DATABASE_URL")),
		SetupHosts:   words("WAVEGATE_SETUP_HOSTS"),
		Judge:        env.judge(),
		Issue:        strings.TrimSpace(os.Getenv("WAVEGATE_ISSUE")),
		IssueCommand: strings.TrimSpace(os.Getenv("WAVEGATE_ISSUE_COMMAND")),
		WorkerOf:     os.Getenv("WAVEGATE_ROW"),
		Expose:       filepath.SplitList(os.Getenv("WAVEGATE_SANDBOX_PATHS")),
		Capabilities: words("WAVEGATE_CAPABILITIES"),
		Jobs:         env.count("WAVEGATE_JOBS", min(max(runtime.NumCPU(), 2), 4)),
	}
	if !slices.Contains([]probe.Mode{"", probe.ModeBwrap, probe.ModeNone, probe.ModeAuto}, config.Sandbox) {
		env.fail("WAVEGATE_SANDBOX", "set it to bwrap, none or auto")
	}
	if fault, ok := errors.AsType[*gitops.InputError](probe.Access{Hosts: config.SetupHosts}.Check()); ok {
		env.fail("WAVEGATE_SETUP_HOSTS", fault.Problem+"; "+fault.Mend)
	}
	if config.Home == "" {
		home, err := os.UserHomeDir()
		if err != nil && os.Getenv("XDG_STATE_HOME") == "" {
			env.fail("WAVEGATE_HOME", "set it, or HOME, to a folder that wavegate may keep its state in")
		}
		config.Home = filepath.Join(cmp.Or(os.Getenv("XDG_STATE_HOME"), filepath.Join(home, ".local", "state")),
			"wavegate")
	}
	var err error
	config.Home, err = filepath.Abs(config.Home)
	return config, cmp.Or(env.err, err)
}

// words reads a variable as a list, split at commas and spaces, in lower case.
func words(name string) []string {
	return strings.Fields(strings.ReplaceAll(strings.ToLower(os.Getenv(name)), ",", " "))
}

// environment reads variables, and remembers the first error.
type environment struct{ err error }

func (e *environment) fail(name, mend string) {
	problem := name + " is not set"
	if value := os.Getenv(name); value != "" {
		problem = fmt.Sprintf("%s can't be %q", name, value)
	}
	e.err = cmp.Or(e.err, error(&gitops.InputError{Problem: problem, Mend: mend}))
}

func (e *environment) size(name string, fallback uint64) uint64 {
	size, err := humanize.ParseBytes(cmp.Or(os.Getenv(name), strconv.FormatUint(fallback, 10)))
	if err != nil {
		e.fail(name, "write a size such as 512MiB, or 0 for no limit")
	}
	return size
}

func (e *environment) count(name string, fallback int) int {
	count, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(fallback)))
	if err != nil || count < 1 {
		e.fail(name, "write a whole number, from 1")
	}
	return count
}

func (e *environment) duration(name string, fallback time.Duration) time.Duration {
	duration, err := time.ParseDuration(cmp.Or(os.Getenv(name), fallback.String()))
	if err != nil || duration < 0 {
		e.fail(name, "write a duration such as 5s")
	}
	return duration
}

// address reads a URL, without a slash at its end. It may be unset.
func (e *environment) address(name string) string {
	text := strings.TrimRight(os.Getenv(name), "/")
	if address, err := url.Parse(text); text != "" &&
		(err != nil || !strings.HasPrefix(address.Scheme, "http") || address.Host == "" || address.User != nil) {
		e.err = cmp.Or(e.err,
			error(&gitops.InputError{
				Problem: name + " is not a plain web address",
				Mend:    "write one such as https://github.example.com, without a login",
			}))
	}
	return text
}
