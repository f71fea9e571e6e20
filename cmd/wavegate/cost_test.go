package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/goccy/go-yaml"

	"wavegate/review"
)

// BenchmarkCost reviews the fixes in BENCH_FIXES, each given as CLONE@COMMIT, under the policy in
// CLONE.policy.yml. The baseline is one run of its verify commands, in a checkout that is set up and built.
func BenchmarkCost(b *testing.B) {
	for _, fix := range filepath.SplitList(os.Getenv("BENCH_FIXES")) {
		clone, commit, _ := strings.Cut(fix, "@")
		b.Run(filepath.Base(fix), func(b *testing.B) {
			r := &benchRepo{B: b, remote: b.TempDir(), clone: clone}
			r.git("", "init", "--quiet", "--bare", "--initial-branch=main", r.remote)
			r.git("", "push", "--quiet", r.remote, commit+"^:refs/heads/main", commit+":refs/heads/wave/1-sibling", commit+":refs/heads/wave/2-fix")
			r.cold()
			plain := r.plainRun(clone+".policy.yml", "origin/wave/2-fix")

			var record review.Record
			reviewing := func(branch string, flags ...string) func() time.Duration {
				return func() time.Duration {
					return timed(func() {
						_ = json.Unmarshal([]byte(r.wavegate(append([]string{"review", branch, "--config", clone + ".policy.yml"}, flags...)...)), &record)
					})
				}
			}
			withoutCache := reviewing("wave/1-sibling")()
			medians := r.compare(reviewing("wave/2-fix"), plain, reviewing("wave/1-sibling", "--afresh"))
			b.ReportMetric(medians[2]/medians[1], "new-anchor-ratio")
			b.ReportMetric(withoutCache.Seconds()*1000/medians[1], "no-cache-ratio")
			for _, run := range record.Runs {
				b.Logf("%5d ms +%5d ms  %s (%s)", run.StartMs, run.DurationMs, run.Purpose, run.Tree)
			}
		})
	}
}

// plainRun sets a checkout up, runs a policy's verify commands once, and returns what times them again.
func (r *benchRepo) plainRun(policyFile, commit string) func() time.Duration {
	var policy struct {
		Env    map[string]string
		Setup  []string
		Verify []struct{ Run string }
	}
	text, _ := os.ReadFile(policyFile)
	if err := yaml.Unmarshal(text, &policy); err != nil || len(policy.Verify) == 0 {
		r.Fatalf("%s needs setup as a list of commands, and verify as a list of entries: %v", policyFile, err)
	}
	dir := r.TempDir()
	r.git("", "worktree", "add", "--quiet", "--detach", dir, commit)
	r.git("", "-C", dir, "submodule", "update", "--quiet", "--init", "--recursive")
	sh := func(line string) {
		cmd := r.command("sh", "-ec", line)
		cmd.Dir, cmd.Env = dir, append(cmd.Env, "CI=true", "GOFLAGS=-count=1")
		for name, value := range policy.Env {
			cmd.Env = append(cmd.Env, name+"="+os.ExpandEnv(strings.ReplaceAll(value, "$WAVEGATE_ROOT", dir)))
		}
		r.output(cmd, 1)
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
	return func() time.Duration { return timed(verify) }
}
