package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"wavegate/app/internal/ledger"
	"wavegate/app/internal/loop"
	"wavegate/internal/lists"
)

// A job can kill the process, and would then do so after each restart. So the jobs that were running at a death
// become suspects, and each is next run alone. One during which the process keeps dying is given up.

// maxStrikes is how many deaths in a row, while it ran alone, a job is given up after.
const maxStrikes = 4

// reconcileArgs returns a reconcile job's arguments, and false for a job of another kind.
func reconcileArgs(job *rivertype.JobRow) (args reconcileJob, ok bool) {
	ok = job.Kind == args.Kind() && json.Unmarshal(job.EncodedArgs, &args) == nil
	return args, ok
}

// workOf names what a job does. A later job for the same target has the same name, and so inherits the suspicion.
func workOf(job *rivertype.JobRow) string {
	if args, ok := reconcileArgs(job); ok {
		return job.Kind + " " + string(lockOf(args.Target))
	}
	return job.Kind + " " + loop.Digest(json.RawMessage(job.EncodedArgs))
}

// afterDeath returns the suspects that change with a worker's death, while the named work was running.
//
// A death while no suspect ran alone shows that something else kills processes. It takes back all strikes, so
// that kills from outside add up to nothing.
func afterDeath(suspects []ledger.Suspect, worker string, running []string) (changed []ledger.Suspect) {
	if slices.ContainsFunc(suspects, func(s ledger.Suspect) bool { return s.LastDeath == worker }) {
		return nil
	}
	isExplained := slices.ContainsFunc(suspects, func(s ledger.Suspect) bool { return s.AloneOn == worker })
	for _, s := range suspects {
		running = slices.DeleteFunc(running, func(name string) bool { return name == s.Name })
		switch {
		case s.AloneOn == worker:
			s.Strikes, s.AloneOn = s.Strikes+1, ""
		case !isExplained && s.Strikes > 0 && s.Strikes < maxStrikes:
			s.Strikes = 0
		default:
			continue
		}
		s.LastDeath = worker
		changed = append(changed, s)
	}
	for _, name := range lists.Unique(running) {
		changed = append(changed, ledger.Suspect{Name: name, LastDeath: worker})
	}
	return changed
}

// noteDeaths updates the suspects for the workers whose lease has run out, and reports whether there are any.
func (s *workerSession) noteDeaths(ctx context.Context) (found bool, err error) {
	deaths, err := s.queue.Deaths(ctx, s.worker)
	for _, death := range deaths {
		suspects, err := s.Ledger.Suspects(ctx)
		if err != nil {
			return false, err
		}
		// A job of the default queue only reads and writes the ledger, and one for orphans reads nothing of a branch.
		working := lists.Filter(death.Jobs, func(job *rivertype.JobRow) bool {
			return job.Queue != river.QueueDefault && job.Kind != (orphanJob{}).Kind()
		})
		if err := s.Ledger.SaveSuspects(ctx, afterDeath(suspects, death.Worker, lists.Map(working, workOf))...); err != nil {
			return false, err
		}
	}
	return len(deaths) > 0, err
}

// withTurn runs a job when its turn has come: alone if it is a suspect, and otherwise beside others.
func (r *repo) withTurn(ctx context.Context, job *rivertype.JobRow, work func() error) error {
	r.jobID = job.ID
	suspect, err := r.Ledger.Suspect(ctx, workOf(job))
	switch {
	case err != nil:
		return r.jobResult(ctx, nil, job, err)
	case suspect != nil && suspect.Strikes < maxStrikes:
		return r.runAlone(ctx, job, *suspect, work)
	case suspect != nil && job.Kind != (reconcileJob{}).Kind():
		r.log.Error("gave up a job during which the process kept dying", "kind", job.Kind, "job", job.ID)
		return river.JobCancel(errGivenUp)
	}
	r.givenUp = suspect
	stopWaiting := r.markWaiting(job.ID)
	leave := r.turns.join(ctx, r.ID)
	stopWaiting()
	defer leave()
	return work()
}

func (r *repo) runAlone(ctx context.Context, job *rivertype.JobRow, suspect ledger.Suspect, work func() error) error {
	// With each strike, the process must first have lived longer without it.
	if wait := time.Until(r.started.Add(time.Duration(suspect.Strikes) * r.Lease)); wait > 0 {
		return river.JobSnooze(min(wait, time.Second))
	}
	// Another job with the same work may be running alone. If its process has died, that must be counted first.
	if taken, err := r.Ledger.HasWorker(ctx, suspect.AloneOn); err != nil {
		return r.jobResult(ctx, nil, job, err)
	} else if taken && suspect.AloneOn != r.worker.ID {
		return river.JobSnooze(time.Second)
	}
	if _, taken := r.runningAlone.LoadOrStore(suspect.Name, true); taken {
		return river.JobSnooze(time.Second)
	}
	defer r.runningAlone.Delete(suspect.Name)
	stopWaiting := r.markWaiting(job.ID)
	leave, err := r.turns.takeAlone(ctx, r.ID, suspect.Strikes > 0)
	stopWaiting()
	if err != nil {
		return r.jobResult(ctx, nil, job, err)
	}
	defer leave()
	now, err := r.Ledger.Suspect(ctx, suspect.Name)
	if err != nil || now == nil || *now != suspect { // it changed while this job waited
		return r.jobResult(ctx, nil, job, cmp.Or(err, errYielded))
	}
	args, _ := reconcileArgs(job) // a job of another kind has no head
	now.AloneOn, now.Head = r.worker.ID, cmp.Or(now.Head, args.Head)
	if err := r.Ledger.SaveSuspects(ctx, *now); err != nil {
		return r.jobResult(ctx, nil, job, err)
	}
	r.alone = now
	r.log.Warn("running a job alone, since the process died while it ran", "work", now.Name, "strikes", now.Strikes)
	err = work()
	stored := context.WithoutCancel(ctx)
	if now.AloneOn = ""; err != nil { // it hasn't been through all of its work yet
		return cmp.Or(r.Ledger.SaveSuspects(stored, *now), err)
	}
	return r.Ledger.ClearSuspect(stored, now.Name)
}

// forgiveStrikes takes back the strikes of a job that runs alone and has got through its review, since that wasn't
// what killed. It does so once, so that a job which kills in a later step is still given up.
func (r *repo) forgiveStrikes(ctx context.Context) error {
	if r.alone == nil || r.alone.Forgiven {
		return nil
	}
	r.alone.Strikes, r.alone.Forgiven = 0, true
	return r.Ledger.SaveSuspects(ctx, *r.alone)
}

var errGivenUp = fmt.Errorf("wavegate's process died %d times in a row while it ran this job alone", maxStrikes)

const givenUpTitle = "Inconclusive: wavegate gave up, since its process kept dying"

// giveUp says on the target's check that its review was given up, without reading anything of the branch. After
// that, a push or a request for a review gets one more try.
func (rec *reconciler) giveUp(ctx context.Context) error {
	suspect, job := *rec.givenUp, rec.job
	hasMoved := job.Head != "" && job.Head != suspect.Head && (suspect.Reported || suspect.Head != "")
	if hasMoved || (suspect.Reported && job.Ask != nil) {
		suspect.Strikes, suspect.Reported, suspect.Head = maxStrikes-1, false, cmp.Or(job.Head, suspect.Head)
		return cmp.Or(rec.Ledger.SaveSuspects(ctx, suspect), errSuperseded)
	}
	if !suspect.Reported {
		rec.log.Error("gave up a review during which the process kept dying", "branch", job.Target.Branch, "pull", job.Target.Pull)
		head, err := rec.publishFailure(ctx, givenUpTitle, "Nothing counts against the branch. A push or a re-run tries once more.", errGivenUp)
		if err != nil {
			return err
		}
		suspect.Reported, suspect.Head = true, head
	}
	return rec.Ledger.SaveSuspects(ctx, suspect)
}
