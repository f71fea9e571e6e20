package desk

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

// attempt is the folder of one worker. It stays, without the worktree, for a person to look at.
type attempt string

func (a attempt) file(name string) string { return filepath.Join(string(a), name) }

const (
	briefFile  = "brief.md"
	reportFile = "report.json"
	planFile   = "plan.md"
	logFile    = "output.log"

	workerLock   = "in use by a wavegate worker"
	largestWrite = 256 << 10 // of a report or a plan
)

// work starts a fresh worker in a fresh worktree, and records what came of it.
func (d *driver) work(ctx context.Context, p *position, phase phase) error {
	lease, err := d.claim(ctx, d.seat, d.append)
	if err != nil {
		return err
	}
	defer func() { _ = lease.Close() }()
	if at, err := d.Repo.CheckedOutAt(ctx, d.Branch); err != nil {
		return err
	} else if at != "" {
		return &trouble{kind: loop.Hard, what: fmt.Sprintf("The branch %s is checked out in %s, and a branch has one writer. Switch to another there.", d.Branch, at)}
	}
	if last := p.history.Last(loop.Start, loop.Finish, loop.Propose, loop.Fail, loop.Rollback); last.Verb == loop.Start {
		report, _, _ := attempt(last.Words).report()
		return &trouble{loop.Interrupted, "The worker was stopped along with its run.", report}
	}
	// A worker that was killed may have committed until a moment ago.
	if err := p.Origin.Refresh(ctx); err != nil {
		return err
	}
	p.now.Head = p.Origin.Tip(d.Branch)
	if p.history, err = d.Ledger.History(ctx, d.key, d.ID); err != nil {
		return err
	}

	start := loop.Made(loop.Start, string(phase), "")
	start.ID, start.Head, start.Round = ledger.NewID(), p.start(), p.history.Rounds()
	a := attempt(d.dir("rows", d.ID, fmt.Sprintf("round%d-%s", start.Round, start.ID)))
	task, err := d.task(ctx, p, phase)
	if err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(string(a), 0o700), os.WriteFile(a.file(briefFile), []byte(task.Brief()), 0o600)); err != nil {
		return err
	}
	start.Words = string(a)
	if err := d.append(ctx, d.seat, start); err != nil {
		return err
	}
	exit, err := d.launch(ctx, p, phase, a, lease)
	if err = errors.Join(err, d.clear(context.WithoutCancel(ctx), d.seat, d.append)); err != nil {
		report, _, _ := a.report()
		return &trouble{loop.Soft, err.Error(), report}
	}
	// Some agents print their prompt, and a brief speaks of running out of context.
	lines := slices.DeleteFunc(strings.Split(exit.Tail, "\n"), func(line string) bool { return strings.Contains(task.Brief(), strings.TrimSpace(line)) })
	exit.Tail = strings.Join(lines, "\n")
	return d.conclude(ctx, start, a, exit)
}

func (d *driver) launch(ctx context.Context, p *position, phase phase, a attempt, lease *os.File) (_ worker.Exit, err error) {
	var w *gitops.Worktree
	path := filepath.Join(d.worktrees(d.ID), filepath.Base(string(a)))
	if phase == planning { // on no branch, so nothing that it commits counts
		w, err = d.Repo.AddWorktree(ctx, path, p.start(), workerLock)
	} else if err = d.Repo.MoveBranch(ctx, d.Branch, p.now.Head, p.start()); err == nil {
		w, err = d.Repo.AddBranchWorktree(ctx, path, d.Branch, p.start(), workerLock)
	}
	if err != nil {
		return worker.Exit{}, err
	}
	// Until this is there, the checkout may be half made, and holds nothing of a worker's.
	if err := os.WriteFile(path+readySuffix, nil, 0o600); err != nil {
		return worker.Exit{}, err
	}
	exit, err := worker.Run(ctx, worker.Job{
		Command: d.Worker, Dir: w.Path, Brief: a.file(briefFile), Log: a.file(logFile), Timeout: d.Timeout, Lease: lease,
		Env: []string{
			"WAVEGATE_HOME=" + d.Home, "WAVEGATE_ROW=" + d.ID, "WAVEGATE_ROUND=" + strconv.Itoa(p.history.Rounds()), "WAVEGATE_PHASE=" + string(phase),
			"WAVEGATE_BRIEF=" + a.file(briefFile), "WAVEGATE_REPORT=" + a.file(reportFile), "WAVEGATE_PLAN=" + a.file(planFile),
		},
	})
	if err != nil || phase == planning {
		return exit, err
	}
	return exit, d.checkStayed(ctx, w)
}

// checkStayed returns an error if the worker went off the row's branch, and committed there.
func (d *driver) checkStayed(ctx context.Context, w *gitops.Worktree) error {
	head, err := w.Head(ctx)
	tip, tipErr := d.Repo.Resolve(ctx, "refs/heads/"+d.Branch)
	if err = cmp.Or(err, tipErr); err == nil && !d.isOnAny(ctx, head, []gitops.OID{tip}) {
		return fmt.Errorf("the worker left its work at %s, which isn't on the branch %s", head.Short(), d.Branch)
	}
	return err
}

// conclude sorts a worker's end into a receipt or a trouble.
func (d *driver) conclude(ctx context.Context, start loop.Receipt, a attempt, exit worker.Exit) error {
	report, account, reportErr := a.report()
	troubled := func(kind loop.Trouble, format string, args ...any) error {
		return &trouble{kind, fmt.Sprintf(format, args...) + " Its output is in " + a.file(logFile), report}
	}
	lines := strings.Split(exit.Tail, "\n")
	last := strings.TrimSpace(lines[len(lines)-1])
	switch {
	case exit.TimedOut:
		return troubled(loop.Soft, "The worker was stopped after %s.", d.Timeout)
	case worker.SaysOutOfContext(account.Outcome) || (exit.Code != 0 && worker.SaysOutOfContext(exit.Tail)):
		return troubled(loop.OutOfContext, "The worker ran out of context.")
	case exit.Code == 126 || exit.Code == 127:
		return troubled(loop.Hard, "The worker's command can't be run (exit %d). %.200s", exit.Code, last)
	case exit.Code != 0:
		return troubled(loop.Soft, "The worker exited with %d, after printing %.200q.", exit.Code, last)
	case reportErr != nil:
		return troubled(loop.Soft, "The worker's report can't be read: %v.", reportErr)
	case start.Subject == string(planning):
		plan, err := a.read(planFile)
		if err != nil || strings.TrimSpace(plan) == "" {
			return troubled(loop.Soft, "The worker left no plan in $WAVEGATE_PLAN: %v.", cmp.Or(err, errors.New("the file is missing or empty")))
		}
		return d.append(ctx, d.seat, loop.Made(loop.Propose, "", plan))
	}
	finish := loop.Made(loop.Finish, start.ID, report)
	var err error
	if finish.Head, err = d.Repo.Resolve(ctx, "refs/heads/"+d.Branch); err != nil {
		return err
	}
	finish.Round = start.Round
	return d.append(ctx, d.seat, finish)
}

// read returns a file that the worker may have written, or "" if it didn't.
func (a attempt) read(name string) (string, error) {
	info, err := os.Lstat(a.file(name))
	if err != nil {
		return "", nil
	} else if !info.Mode().IsRegular() || info.Size() > largestWrite {
		return "", fmt.Errorf("%s is no plain file of at most %d KiB", name, largestWrite>>10)
	}
	content, err := os.ReadFile(a.file(name))
	if err != nil {
		return "", err
	}
	text, err := loop.TextOf(review.File{Name: name, Content: content}, "")
	return text.Body, err
}

// report returns the worker's report, if it wrote one. For one that can't be read it returns the error,
// and a report that stands in for whatever it may have disclosed.
func (a attempt) report() (_ string, account review.Account, err error) {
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
	case strings.Contains(lower, "deviation") || strings.Contains(lower, "judgment") || strings.Contains(lower, "focus"):
		return fmt.Sprintf(`{"reviewerFocusItems": [%s]}`, why), account, err
	}
	return "", account, err
}
