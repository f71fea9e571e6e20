package local

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/app/internal/worker"
	"wavegate/gitops"
	"wavegate/review"
)

// phase is what a worker is started for.
type phase string

const (
	working  phase = "work"
	planning phase = "plan"
)

// attemptDir is the folder with one worker's brief, log and report. It is kept for a person to
// read.
type attemptDir string

func (a attemptDir) file(name string) string { return filepath.Join(string(a), name) }

const (
	briefFile  = "brief.md"
	reportFile = "report.json"
	planFile   = "plan.md"
	logFile    = "output.log"

	workerLock    = "in use by a wavegate worker"
	maxWorkerFile = 256 << 10 // of a report or a plan
)

// work starts a fresh worker in a fresh worktree, and records what came of it.
func (d *driver) work(ctx context.Context, state *rowState, phase phase) error {
	lock, err := d.lockRow(ctx, d.plannedRow, d.append)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	if at, err := d.Repo.CheckedOutAt(ctx, d.Branch); err != nil {
		return err
	} else if at != "" {
		return &stepError{
			kind: loop.Hard,
			what: fmt.Sprintf(
				"The branch %s is checked out in %s, and a branch has one writer. Switch to another there.",
				d.Branch, at),
		}
	}
	if last := state.history.LastTurn(); last.Verb == loop.Start {
		report, _, _ := attemptDir(last.Words).report()
		return &stepError{loop.Interrupted, "The worker was stopped along with its run.", report}
	}
	// A worker that was killed may have committed until a moment ago.
	if err := state.Origin.Refresh(ctx); err != nil {
		return err
	}
	state.now.Head = state.Origin.Tip(d.Branch)
	state.history, err = d.Ledger.History(ctx, d.key, d.ID)
	if err != nil {
		return err
	}

	start := loop.NewReceipt(loop.Start, string(phase), "")
	start.ID = ledger.NewID()
	start.Head = state.start()
	start.Round = state.history.WorkersRound()
	start.Content = state.terms
	a := attemptDir(d.dir("rows", d.ID, fmt.Sprintf("round%d-%s", start.Round, start.ID)))
	task, err := d.task(ctx, state, phase)
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(string(a), 0o700),
		os.WriteFile(a.file(briefFile), []byte(task.Brief()), 0o600)); err != nil {
		return err
	}
	start.Words = string(a)
	if err := d.append(ctx, d.plannedRow, start); err != nil {
		return err
	}
	exit, err := d.launch(ctx, state, phase, a, lock)
	if err = errors.Join(err, d.removeWorktrees(context.WithoutCancel(ctx), d.plannedRow, d.append)); err != nil {
		report, _, _ := a.report()
		return &stepError{loop.Soft, err.Error(), report}
	}
	// Drop output that only echoes the brief. Some agents print their prompt, and the brief itself
	// mentions running out of context.
	lines := slices.DeleteFunc(strings.Split(exit.Tail, "\n"), func(line string) bool {
		return strings.Contains(task.Brief(), strings.TrimSpace(line))
	})
	exit.Tail = strings.Join(lines, "\n")
	return d.recordExit(ctx, state, start, a, exit)
}

// launch creates the worker's worktree, and runs the worker in it.
func (d *driver) launch(
	ctx context.Context, state *rowState, phase phase, a attemptDir, lock *os.File,
) (_ worker.Exit, err error) {
	var w *gitops.Worktree
	path := filepath.Join(d.worktrees(d.ID), filepath.Base(string(a)))
	if phase == planning { // use a detached HEAD, so that nothing it commits counts
		w, err = d.Repo.AddWorktree(ctx, path, state.start(), workerLock)
	} else if err = d.Repo.MoveBranch(ctx, d.Branch, state.now.Head, state.start()); err == nil {
		w, err = d.Repo.AddBranchWorktree(ctx, path, d.Branch, state.start(), workerLock)
	}
	if err != nil {
		return worker.Exit{}, err
	}
	// Mark the checkout as complete. Without the mark, its contents aren't saved as a worker's
	// work.
	if err := os.WriteFile(path+readySuffix, nil, 0o600); err != nil {
		return worker.Exit{}, err
	}
	exit, err := worker.Run(ctx, worker.Job{
		Command: d.Worker, Dir: w.Path, Brief: a.file(briefFile), Log: a.file(logFile), Timeout: d.Timeout, Lock: lock,
		Env: []string{
			"WAVEGATE_HOME=" + d.Home, "WAVEGATE_ROW=" + d.ID,
			"WAVEGATE_ROUND=" + strconv.Itoa(state.history.WorkersRound()), "WAVEGATE_PHASE=" + string(phase),
			"WAVEGATE_BRIEF=" + a.file(briefFile), "WAVEGATE_REPORT=" + a.file(reportFile),
			"WAVEGATE_PLAN=" + a.file(planFile),
		},
	})
	if err != nil || phase == planning {
		return exit, err
	}
	return exit, d.checkOnBranch(ctx, w)
}

// checkOnBranch returns an error if the worker left its commits anywhere but on the row's branch.
func (d *driver) checkOnBranch(ctx context.Context, w *gitops.Worktree) error {
	head, err := w.Head(ctx)
	tip, tipErr := d.Repo.Resolve(ctx, "refs/heads/"+d.Branch)
	err = cmp.Or(err, tipErr)
	if err == nil && !d.isOnAny(ctx, head, []gitops.OID{tip}) {
		return fmt.Errorf("the worker left its work at %s, which isn't on the branch %s", head.Short(), d.Branch)
	}
	return err
}

// recordExit appends the receipt of a worker that succeeded or gave up, or returns a stepError that
// classifies its failure.
func (d *driver) recordExit(ctx context.Context, state *rowState, start loop.Receipt, a attemptDir, exit worker.Exit) error {
	report, account, reportErr := a.report()
	failed := func(kind loop.FailureKind, format string, args ...any) error {
		return &stepError{kind, fmt.Sprintf(format, args...) + " Its output is in " + a.file(logFile), report}
	}
	lines := strings.Split(exit.Tail, "\n")
	last := strings.TrimSpace(lines[len(lines)-1])
	switch {
	case account.Blocked: // whatever its exit, since a second try would meet the same obstacle
		return d.giveUp(ctx, start, whyBlocked(account, a), report)
	case exit.TimedOut:
		return failed(loop.Soft, "The worker was stopped after %s.", d.Timeout)
	case worker.SaysOutOfContext(account.Outcome) || (exit.Code != 0 && worker.SaysOutOfContext(exit.Tail)):
		return failed(loop.OutOfContext, "The worker ran out of context.")
	case exit.Code == 126 || exit.Code == 127:
		return failed(loop.Hard, "The worker's command can't be run (exit %d). %.200s", exit.Code, last)
	case exit.Code != 0:
		return failed(loop.Soft, "The worker exited with %d, after printing %.200q.", exit.Code, last)
	case reportErr != nil:
		return failed(loop.Soft, "The worker's report can't be read: %v.", reportErr)
	case start.Subject == string(planning):
		plan, err := a.read(planFile)
		if err != nil || strings.TrimSpace(plan) == "" {
			return failed(loop.Soft, "The worker left no plan in $WAVEGATE_PLAN: %v.",
				cmp.Or(err, errors.New("the file is missing or empty")))
		}
		return d.append(ctx, d.plannedRow, loop.NewReceipt(loop.Propose, "", plan))
	}
	finish := loop.NewReceipt(loop.Finish, start.ID, report)
	var err error
	finish.Head, err = d.Repo.Resolve(ctx, "refs/heads/"+d.Branch)
	if err != nil {
		return err
	} else if d.wasIdle(ctx, state, start, finish.Head, report) {
		return d.giveUp(ctx, start, whyIdle(last, a), "")
	}
	finish.Round = start.Round
	return d.append(ctx, d.plannedRow, finish)
}

// read returns a file that the worker may have written, or "" if it didn't.
func (a attemptDir) read(name string) (string, error) {
	info, err := os.Lstat(a.file(name))
	if err != nil {
		return "", nil
	} else if !info.Mode().IsRegular() || info.Size() > maxWorkerFile {
		return "", fmt.Errorf("%s is no plain file of at most %d KiB", name, maxWorkerFile>>10)
	}
	content, err := os.ReadFile(a.file(name))
	if err != nil {
		return "", err
	}
	return review.File{Name: name, Content: content}.Decode()
}

// report returns the worker's report, if it wrote one. If the report can't be parsed, it returns
// the error and a substitute report, so that anything the worker tried to disclose still reaches a
// person.
func (a attemptDir) report() (_ string, account review.Account, err error) {
	text, err := a.read(reportFile)
	if err == nil && strings.TrimSpace(text) != "" {
		account, err = review.ReadReport(review.File{Name: reportFile, Content: []byte(text)})
	} else if err == nil {
		return "", account, nil
	}
	if err == nil {
		return text, account, nil
	}
	why, _ := json.Marshal("a report that can't be read may disclose something: " + a.file(reportFile))
	switch lower := strings.ToLower(text); {
	case text == "" || strings.Contains(lower, "breaking"):
		return fmt.Sprintf(`{"deviations": [{"class": "breaking", "why": %s}]}`, why), account, err
	case strings.Contains(lower, "deviation") || strings.Contains(lower, "judgment") ||
		strings.Contains(lower, "focus"):
		return fmt.Sprintf(`{"reviewerFocusItems": [%s]}`, why), account, err
	}
	return "", account, err
}
