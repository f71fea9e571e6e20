package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"wavegate/review"
)

// BenchmarkCost reviews the fixes in BENCH_FIXES, each given as CLONE@COMMIT, under the policy in
// CLONE.policy.yml. The baseline is one run of its verify commands, in a checkout that is set up and built.
func BenchmarkCost(b *testing.B) {
	eachFix(b, func(r *benchRepo, clone string) {
		plain, _ := r.plainRun(clone+".policy.yml", "origin/wave/2-fix")
		var record review.Record
		withoutCache := r.reviewing(clone, &record, "wave/1-sibling")()
		medians := r.compare(r.reviewing(clone, &record, "wave/2-fix"), plain, r.reviewing(clone, &record, "wave/1-sibling", "--afresh"),
			r.checking(clone))
		r.ReportMetric(medians[3]/medians[1], "check-ratio")
		r.ReportMetric(medians[2]/medians[1], "new-anchor-ratio")
		r.ReportMetric(withoutCache.Seconds()*1000/medians[1], "no-cache-ratio")
		for _, run := range record.Runs {
			r.Logf("%5d ms +%5d ms  %s (%s)", run.StartMs, run.DurationMs, run.Purpose, run.Tree)
		}
	})
}

// BenchmarkMutants holds wavegate's time for each mutant of a fix against another tool's. The script
// CLONE.mutants.sh runs that tool on the same lines, in a checkout of the fix, and prints how many it tried.
func BenchmarkMutants(b *testing.B) {
	eachFix(b, func(r *benchRepo, clone string) {
		_, checkout := r.plainRun(clone+".policy.yml", "origin/wave/2-fix")
		var record review.Record
		var ours, theirs float64
		reviewing := r.reviewing(clone, &record, "wave/2-fix", "--falsify", "10m")
		reviewing()
		medians := r.compare(func() (spent time.Duration) {
			reviewing()
			mutants := map[string]bool{}
			for _, run := range record.Runs {
				if run.Tree == review.MutantTree {
					spent, mutants[run.Purpose] = spent+time.Duration(run.DurationMs)*time.Millisecond, true
				}
			}
			ours = float64(len(mutants))
			return spent
		}, func() time.Duration {
			cmd := r.command("sh", "-e", clone+".mutants.sh")
			cmd.Dir = checkout
			return timed(func() { theirs = must(strconv.ParseFloat(strings.TrimSpace(r.output(cmd)), 64)) })
		})
		r.ReportMetric(ours, "mutants")
		r.ReportMetric(theirs, "baseline-mutants")
		r.ReportMetric(medians[0]/ours/(medians[1]/theirs), "ratio-for-each")
	})
}

// eachFix makes a remote for each of BENCH_FIXES, with the fix as two rows on its parent.
func eachFix(b *testing.B, run func(r *benchRepo, clone string)) {
	for _, fix := range filepath.SplitList(os.Getenv("BENCH_FIXES")) {
		clone, commit, _ := strings.Cut(fix, "@")
		b.Run(filepath.Base(fix), func(b *testing.B) {
			r := &benchRepo{B: b, remote: b.TempDir(), clone: clone}
			r.git("", "init", "--quiet", "--bare", "--initial-branch=main", r.remote)
			r.git("", "push", "--quiet", r.remote, commit+"^:refs/heads/main", commit+":refs/heads/wave/1-sibling", commit+":refs/heads/wave/2-fix")
			r.cold()
			run(r, clone)
		})
	}
}

// reviewing returns what times a review, and leaves its record.
func (r *benchRepo) reviewing(clone string, record *review.Record, args ...string) func() time.Duration {
	return func() time.Duration {
		*record = review.Record{}
		return timed(func() {
			_ = json.Unmarshal([]byte(r.wavegate(append([]string{"review", "--config", clone + ".policy.yml"}, args...)...)), record)
		})
	}
}

// checking leaves the fix uncommitted in the clone, and returns what times a check of that.
func (r *benchRepo) checking(clone string) func() time.Duration {
	r.git("", "switch", "--quiet", "--discard-changes", "--create", "work", "origin/wave/2-fix")
	r.git("", "reset", "--quiet", "origin/main")
	check := func() { r.wavegate("check", "--config", clone+".policy.yml") }
	return func() time.Duration { return timed(check) }
}

// plainRun sets a checkout up, runs a policy's verify commands once, and returns what times them again, and its folder.
func (r *benchRepo) plainRun(policyFile, commit string) (_ func() time.Duration, dir string) {
	var policy struct {
		Env    map[string]string
		Setup  []string
		Verify []struct{ Run string }
	}
	text, _ := os.ReadFile(policyFile)
	if err := yaml.Unmarshal(text, &policy); err != nil || len(policy.Verify) == 0 {
		r.Fatalf("%s needs setup as a list of commands, and verify as a list of entries: %v", policyFile, err)
	}
	dir = r.TempDir()
	r.git("", "worktree", "add", "--quiet", "--detach", dir, commit)
	r.git("", "-C", dir, "submodule", "update", "--quiet", "--init", "--recursive")
	sh := func(line string) {
		cmd := r.command("sh", "-ec", line)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "CI=true", "GOFLAGS=-count=1")
		for name, value := range policy.Env {
			cmd.Env = append(cmd.Env, name+"="+os.ExpandEnv(strings.ReplaceAll(value, "$WAVEGATE_ROOT", dir)))
		}
		r.output(cmd)
	}
	verify := func() {
		for _, step := range policy.Verify {
			sh(step.Run)
		}
	}
	for _, line := range policy.Setup {
		sh(line)
	}
	verify()
	return func() time.Duration { return timed(verify) }, dir
}
