// Package policy reads a repository's .github/wavegate.yml.
package policy

import (
	"time"

	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/probe"
	"wavegate/review/internal/risk"
)

// Path is where a repository keeps its policy.
const Path = ".github/wavegate.yml"

// DefaultTimeout bounds a command that has no timeout of its own.
const DefaultTimeout = 10 * time.Minute

// Policy is a repository's rules, with the defaults filled in.
type Policy struct {
	Branches     []string
	Tasks        []TaskPattern
	Observe      bool
	Env          map[string]string
	Checkout     Checkout
	Setup        []Step
	Services     []probe.Service
	Verify       []Step
	TestFiles    glob.Set
	TestCommands []string
	ProbeTimeout time.Duration
	Protected    glob.Set
	PublicAPI    glob.Set
	UserFacing   glob.Set
	Falsify      time.Duration
	// DiscloseUnproven turns criterion-unproven into a disclosure.
	DiscloseUnproven bool
	StrictPRs        bool
	Maintainers      []string
	Bots             []string
	FixRounds        int
	Confirm          Confirm
	Notify           Notify
	Foresight        bool   // the App builds each wave's rows together
	Expectations     string // the file on the default branch that a judge holds changes against
	// From these classes up, a row needs a written plan, and a person's nod to it. Empty means never.
	PlanFrom, NodFrom risk.Class
}

// Checkout says what a worktree gets beside the commit's own files.
type Checkout struct{ Submodules, LFS bool }

// Notify says how the App hands a fix brief to a worker.
type Notify struct {
	Dispatch string        // the type of a repository_dispatch event
	Mention  string        // with its @
	Quiet    time.Duration // how long the branch must have rested
}

// Confirm says when a person must accept a row before its pull request opens.
type Confirm string

// The values of confirm.
const (
	ConfirmAlways    Confirm = "always"
	ConfirmPublicAPI Confirm = "public-api"
	ConfirmNever     Confirm = "never"
)

// Step is one command of setup or verify.
type Step struct {
	Name       string
	Run        string
	Check      string // in place of Run: an existing CI check to wait for
	IsStatus   bool   // Check names a commit status, and not a check run
	Dir        string
	Paths      glob.Set
	Timeout    time.Duration
	First      bool
	UserFacing bool         // runs only for a change of high risk
	Unmatched  bool         // runs for a changed file that no entry's paths name
	HasResults bool         // the policy says that it reports tests
	JUnit      string       // where, if in files
	Format     probe.Format // how, if in its output
}

// Default is the policy of a repository that has none.
func Default() *Policy {
	return &Policy{
		Branches:     []string{"wave/{id}-*", "claude/issue-{id}-*"},
		Checkout:     Checkout{Submodules: true, LFS: true},
		TestFiles:    lang.TestFiles(),
		TestCommands: lang.TestCommands(),
		ProbeTimeout: DefaultTimeout,
		Protected:    glob.Set{Path, ".github/workflows/**"},
		UserFacing:   glob.Set{"**/*.{html,css,scss,jsx,tsx,vue,svelte,tmpl,po}", "**/{locales,i18n,templates}/**"},
		Falsify:      time.Minute,
		FixRounds:    3,
		Foresight:    true,
		Confirm:      ConfirmPublicAPI,
		Notify:       Notify{Quiet: 2 * time.Minute},
	}
}
