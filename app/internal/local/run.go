package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/sourcegraph/conc/pool"

	"wavegate/app/internal/loop"
	"wavegate/review"
)

// Options say how a plan is run.
type Options struct {
	Worker  string        // a command for sh
	Jobs    int           // rows at once
	Timeout time.Duration // for one worker; 0 for none
	Push    bool          // push each row once it is validated
	CheckIn bool          // pause halfway through each wave
	// Receipt is called for each step, and Note for any other message to the user. Each is called
	// by one goroutine at a time.
	Receipt func(loop.Receipt)
	Note    func(string)
}

// Result is how a run ended. If Halted and Paused are both empty, the rows' states give the reason.
type Result struct {
	loop.Board
	Halted string `json:"halted,omitempty"` // by a hard error
	Paused string `json:"paused,omitempty"` // for a person
	Next   string `json:"next"`
}

// reviewsAtOnce is low because each review runs several commands in parallel.
const reviewsAtOnce = 2

// run is the state of one call of Run.
type run struct {
	*Clone
	Options
	plan    *loop.LockedPlan
	reviews chan struct{}

	mu     sync.Mutex
	halted string
}

// Run works on a locked plan until it is done or needs a person. It resumes where the last run
// stopped. It returns a ledger.BrokenError if the hash chain is broken.
func (c *Clone) Run(ctx context.Context, name string, options Options) (*Result, error) {
	if err := c.refuseWorker(); err != nil {
		return nil, err
	}
	if err := c.verify(ctx); err != nil {
		return nil, err
	}
	plan, waves, err := c.findPlan(ctx, name)
	if err != nil {
		return nil, err
	} else if options.Push && c.Remote == "" {
		return nil, inputError("name one with --remote, or leave out --push", "there is no remote to push to")
	}
	lock, err := c.lockPlanFile(ctx, plan.Name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = lock.Close() }()
	if err := c.fetchUpstream(ctx); err != nil {
		options.Note("The remote didn't answer, so its default branch is taken as it was last seen: " + err.Error())
	}

	r := &run{Clone: c, Options: options, plan: plan, reviews: make(chan struct{}, reviewsAtOnce)}
	result := &Result{}
	for _, wave := range waves {
		result.Paused, err = r.wave(ctx, wave)
		if err != nil {
			return nil, err
		}
		board, err := c.board(ctx, name, plan, wave)
		if err != nil {
			return nil, err
		} else if result.Paused+r.halted != "" || board.Count(loop.Validated, loop.Landed) < len(board.Rows) {
			break
		}
	}
	result.Board, err = c.board(ctx, name, plan, waves...)
	result.Halted = r.halted
	result.Next = result.next()
	return result, err
}

// next tells the user what to do after the run.
func (r *Result) next() string {
	again := fmt.Sprintf(`run "wavegate wave run %s --worker COMMAND" again`, r.Name)
	switch {
	case r.Halted != "":
		return fmt.Sprintf(`Mend the cause, and %s. Or "wavegate wave rollback %s" undoes the unfinished rows, `+
			`and keeps their commits.`, again, r.Name)
	case r.Count(loop.Unachievable) > 0:
		return `"wavegate show ID" has a row's last findings. ` +
			`Rewrite its issue and run "wavegate relock ID", or take it out of the plan and lock that again.`
	case r.Paused != "" || r.Count(loop.Waiting, loop.Pending, loop.InProgress) > 0:
		return fmt.Sprintf(`See to what it waits for, and %s. "wavegate show ID" has the details of a row.`, again)
	case r.Count(loop.Validated) > 0:
		return fmt.Sprintf(
			`Merge the validated rows, record each with "wavegate land ID COMMIT", and run "wavegate wave close %s".`,
			r.Name)
	}
	return fmt.Sprintf(`Run "wavegate wave close %s".`, r.Name)
}

// wave runs one wave. If the whole wave had to pause, it returns the reason.
func (r *run) wave(ctx context.Context, wave review.PlanWave) (paused string, err error) {
	rows, err := r.rowStates(ctx, r.plan, wave)
	if err != nil || !slices.ContainsFunc(rows, func(state *rowState) bool { return !state.hasEnded() }) {
		return "", err
	}
	if pause, err := r.guard(ctx, wave, rows); err != nil || pause.Exists() {
		return pause.Words, errors.Join(err, r.pauseWave(ctx, wave, pause))
	}
	if wave.NeedsPerson {
		r.Note(fmt.Sprintf("The wave %s is hitl: a person will be needed before it ends.", wave.Name))
	}

	checkIn := loop.NewReceipt(loop.CheckIn, wave.Name,
		fmt.Sprintf("Halfway through the wave %s, for a check-in.", wave.Name))
	checkIn.ID = "check-in-" + rows[0].history.Last(loop.Enrol).ID
	earlier, err := r.Ledger.All(ctx, r.key, loop.CheckIn)
	half := (len(rows) + 1) / 2
	halfway := r.CheckIn &&
		!slices.ContainsFunc(earlier, func(done loop.Receipt) bool { return done.ID == checkIn.ID }) &&
		slices.ContainsFunc(rows[half:], func(state *rowState) bool {
			return !state.hasEnded() && state.history.WorkerDue()
		})
	if halfway {
		rows = rows[:half]
	}
	drivers := pool.New().WithMaxGoroutines(max(r.Jobs, 1)).WithContext(ctx).WithCancelOnError().WithFirstError()
	for _, state := range rows {
		drivers.Go(func(ctx context.Context) error {
			return (&driver{run: r, plannedRow: state.plannedRow}).drive(ctx)
		})
	}
	if err = cmp.Or(drivers.Wait(), err); err != nil {
		return "", err
	}
	if pause := r.checkPlan(); pause.Exists() {
		return pause.Words, r.pauseWave(ctx, wave, pause)
	} else if halfway && r.halted == "" {
		return checkIn.Words, r.pauseWave(ctx, wave, checkIn)
	}
	return "", nil
}

// pauseWave records a pause, unless the last run ended with the same.
func (r *run) pauseWave(ctx context.Context, wave review.PlanWave, pause loop.Receipt) error {
	history, err := r.Ledger.History(ctx, r.key, "")
	if err != nil || !pause.Exists() || history.Last(loop.Pause, loop.LockPlan).Words == pause.Words {
		return err
	}
	return r.append(ctx, plannedRow{wave: wave}, pause)
}

func (r *run) append(ctx context.Context, s plannedRow, receipt loop.Receipt) error {
	receipt.Row, receipt.Wave = s.ID, s.wave.Name
	err := r.Ledger.Append(ctx, r.key, s.ID, receipt)
	if err == nil {
		r.report(receipt)
	}
	return err
}

func (r *run) report(receipt loop.Receipt) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.Receipt(receipt)
}

// halt stops the run once every row has finished its current step. It returns the first reason that
// was given, so halt("") only asks whether the run is halted.
func (r *run) halt(reason string) string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.halted = cmp.Or(r.halted, reason)
	return r.halted
}
