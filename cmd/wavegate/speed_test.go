package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/review"
)

// The benchmarks of docs/performance.md. Each times whole processes, ours and the baseline's in turn,
// and reports the medians.

// benchRepo is a remote, and a way to get a new clone and state folder for it.
type benchRepo struct {
	*testing.B
	remote   string
	branches []string
	clone    string
	env      []string
}

func generated(b *testing.B, shape fixtures.Shape) *benchRepo {
	r := &benchRepo{B: b, remote: fixtures.Generate(b, shape)}
	for row := 1; row <= shape.Rows; row++ {
		r.branches = append(r.branches, fixtures.RowBranch(row))
	}
	return r
}

// public makes rows of the newest 50 pull requests of a mirror that aren't part of its default branch.
func public(b *testing.B, mirror string) *benchRepo {
	r := &benchRepo{B: b, remote: b.TempDir(), clone: mirror}
	base := strings.TrimSpace(r.git("", "rev-parse", "HEAD"))
	heads := strings.Fields(r.git("", "for-each-ref", "--sort=-version:refname", "--no-merged", base, "--format=%(objectname)", "refs/pull/*/head"))
	refspecs := []string{base + ":refs/heads/main"}
	for _, head := range heads {
		// A partial mirror may lack some of a head's files.
		if branch := fixtures.RowBranch(len(refspecs)); len(r.branches) < 50 && !strings.Contains(r.git("", "rev-list", "--objects", "--quiet", "--missing=print", head, "^"+base), "?") {
			r.branches, refspecs = append(r.branches, branch), append(refspecs, head+":refs/heads/"+branch)
		}
	}
	r.git("", "init", "--quiet", "--bare", "--initial-branch=main", r.remote)
	r.git("", append([]string{"push", "--quiet", r.remote}, refspecs...)...)
	return r
}

func eachRepository(b *testing.B, run func(*benchRepo)) {
	b.Run("generated", func(b *testing.B) { run(generated(b, fixtures.Shape{Files: 2000, Rows: 50})) })
	b.Run("generated, half on one file", func(b *testing.B) { run(generated(b, fixtures.Shape{Files: 2000, Rows: 50, Shared: 0.5})) })
	for _, mirror := range filepath.SplitList(os.Getenv("BENCH_MIRRORS")) {
		b.Run(filepath.Base(mirror), func(b *testing.B) { run(public(b, mirror)) })
	}
}

// cold starts afresh: no state, no refs/review, and none of the objects that a merge has written.
func (r *benchRepo) cold(cloneFlags ...string) {
	dir := r.remote + ".run"
	if err := errors.Join(gitops.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		r.Fatal(err)
	}
	r.Cleanup(func() { _ = gitops.RemoveAll(dir) })
	r.clone, r.env = dir, []string{"WAVEGATE_HOME=" + dir + "/state", "GIT_CONFIG_GLOBAL=" + os.DevNull, "WAVEGATE_GITHUB_URL=unset"}
	r.git("", slices.Concat([]string{"clone", "--quiet", "--no-checkout"}, cloneFlags, []string{"file://" + r.remote, "clone"})...)
	r.clone += "/clone"
}

func (r *benchRepo) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.Context(), program, args...)
	cmd.Dir, cmd.Env = r.clone, append(os.Environ(), r.env...)
	return cmd
}

func (r *benchRepo) output(cmd *exec.Cmd, exits ...int) string {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil && !slices.Contains(exits, cmd.ProcessState.ExitCode()) {
		r.Fatalf("%s: %v: %s%.2000s", cmd, err, stderr.String(), out)
	}
	return string(out)
}

func (r *benchRepo) git(stdin string, args ...string) string {
	cmd := r.command("git", args...)
	cmd.Stdin = strings.NewReader(stdin)
	return r.output(cmd)
}

func (r *benchRepo) wavegate(args ...string) string {
	return r.output(r.command(binary, append(args, "--format", "json")...))
}

func timed(work func()) time.Duration {
	start := time.Now()
	work()
	return time.Since(start)
}

// compare runs the candidates in turn, and returns the median of each in milliseconds.
func (r *benchRepo) compare(candidates ...func() time.Duration) (medians []float64) {
	times := make([][]time.Duration, len(candidates))
	for r.Loop() {
		for i, run := range candidates {
			times[i] = append(times[i], run())
		}
	}
	for _, all := range times {
		slices.Sort(all)
		medians = append(medians, all[len(all)/2].Seconds()*1000)
	}
	r.ReportMetric(0, "ns/op")
	r.ReportMetric(medians[0], "ms")
	r.ReportMetric(medians[1], "baseline-ms")
	r.ReportMetric(medians[0]/medians[1], "ratio")
	return medians
}

func BenchmarkSiblings(b *testing.B) {
	for i, flags := range [][]string{nil, {"--single-branch"}} {
		b.Run([]string{"fetched", "unfetched"}[i], func(b *testing.B) {
			eachRepository(b, func(r *benchRepo) {
				var refspecs, pairs []string
				for i, branch := range r.branches {
					refspecs = append(refspecs, fmt.Sprintf("+refs/heads/%s:refs/review/%d", branch, i))
					pairs = append(pairs, fmt.Sprintf("refs/review/0 refs/review/%d\n", i))
				}
				fetch := []string{"fetch", "--quiet", "--refmap=", "--no-write-fetch-head", "--no-tags", "--no-auto-maintenance", "origin"}
				cold := func(work func()) func() time.Duration {
					return func() time.Duration { r.cold(flags...); return timed(work) }
				}
				medians := r.compare(cold(func() { r.wavegate("siblings", r.branches[0]) }), cold(func() {
					r.git("", "ls-remote", "origin", "refs/heads/*")
					r.git("", slices.Concat(fetch, refspecs)...)
					r.git(strings.Join(pairs[1:], ""), "merge-tree", "--stdin", "--name-only")
				}), cold(func() {
					for i, branch := range r.branches {
						r.git("", "ls-remote", "origin", "refs/heads/"+branch)
						r.git("", append(fetch, refspecs[i])...)
						r.git("", "rev-parse", fmt.Sprint("refs/review/", i))
						r.output(r.command("git", append([]string{"merge-tree", "--write-tree", "--name-only"}, strings.Fields(pairs[i])...)...), 1)
					}
				}))
				r.ReportMetric(medians[0]/medians[2], "one-by-one-ratio")
			})
		})
	}
}

func BenchmarkMatrix(b *testing.B) {
	eachRepository(b, func(r *benchRepo) {
		var pairs strings.Builder
		for i, a := range r.branches {
			for _, b := range r.branches[i+1:] {
				fmt.Fprintf(&pairs, "origin/%s origin/%s\n", a, b)
			}
		}
		var ours, theirs string
		moved := "refs/heads/" + r.branches[len(r.branches)/2]
		tip := strings.TrimSpace(r.git("", "--git-dir", r.remote, "rev-parse", moved))
		medians := r.compare(func() time.Duration {
			r.cold()
			return timed(func() { ours = r.wavegate("matrix") })
		}, func() time.Duration {
			r.cold()
			return timed(func() { theirs = r.git(pairs.String(), "merge-tree", "--stdin", "--name-only", "--no-messages") })
		}, func() time.Duration {
			r.cold()
			r.wavegate("matrix")
			var push fixtures.History
			push.Commit("pushed", files{"pushed.txt": "One more file.\n"})
			r.git(strings.Replace(push.String(), "Change\n", "Change\nfrom "+tip+"\n", 1), "--git-dir", r.remote, "fast-import", "--quiet", "--force")
			r.git("", "--git-dir", r.remote, "branch", "--quiet", "-M", "pushed", strings.TrimPrefix(moved, "refs/heads/"))
			defer r.git("", "--git-dir", r.remote, "update-ref", moved, tip)
			return timed(func() { r.wavegate("matrix") })
		})
		r.ReportMetric(medians[2], "again-ms")
		r.ReportMetric(medians[2]/medians[1], "again-ratio")

		// The comparison counts only if both gave the same answers.
		var matrix struct {
			Pairs []struct{ A, B, Status string }
		}
		_ = json.Unmarshal([]byte(ours), &matrix)
		statuses, answers := map[string]string{}, regexp.MustCompile(`(?:^|\x00)([01])\x00[0-9a-f]{40}`).FindAllStringSubmatch(theirs, -1)
		for _, pair := range matrix.Pairs {
			statuses["origin/"+pair.A+" origin/"+pair.B], statuses["origin/"+pair.B+" origin/"+pair.A] = pair.Status, pair.Status
		}
		for i, pair := range strings.Split(strings.TrimSpace(pairs.String()), "\n") {
			if want := map[string]string{"1": "predicted-clean", "0": "predicted-conflict"}[answers[i][1]]; statuses[pair] != want && statuses[pair] != "at-anchor" {
				r.Errorf("%s: %q, but git says %s", pair, statuses[pair], want)
			}
		}
		r.ReportMetric(float64(strings.Count(ours, `"predicted-conflict"`)), "conflicts")
	})
}

// BenchmarkReview reviews an honest row of the demo's Go project, beside more and more other files, and a
// pull request of each mirror that is a Go module.
func BenchmarkReview(b *testing.B) {
	for _, others := range []int{0, 500, 5000} {
		b.Run(fmt.Sprint(others, " more files"), func(b *testing.B) {
			wave := fixtures.NewWave(b.TempDir())
			more, row := files{}, wave.Rows[0]
			for n := range others {
				more[fmt.Sprintf("docs/%d/%d.md", n/20, n)] = strings.Repeat(fmt.Sprintln("A line of page", n), 60)
			}
			wave.Repo.Branch("main", "Add pages", more)
			wave.Push(row, wave.Repo.Origin)
			r := &benchRepo{B: b, remote: wave.Repo.Origin}
			r.cold()
			if !r.compareReview(row.Branch, "cart/discount_test.go", "--issue", filepath.Dir(wave.Repo.Dir)+"/1.md") {
				b.Fatal("the review made runs that can't be made by hand")
			}
		})
	}
	for _, mirror := range filepath.SplitList(os.Getenv("BENCH_MIRRORS")) {
		if (&benchRepo{B: b, clone: mirror}).git("", "ls-tree", "HEAD", "go.mod") != "" {
			b.Run(filepath.Base(mirror), func(b *testing.B) {
				r := public(b, mirror)
				r.cold()
				policy := r.clone + "/../policy.yml"
				_ = os.WriteFile(policy, []byte("verify: [go vet ./..., go test -json ./...]\n"), 0o600)
				// The newest that needs no tree but its head, which is all that can be made ready by hand.
				_ = slices.ContainsFunc(r.branches, func(branch string) bool { return r.compareReview(branch, "", "--config", policy) })
			})
		}
	}
}

// compareReview reports false if the review runs in another tree than the head, and the control of one test file.
func (r *benchRepo) compareReview(branch, testFile string, flags ...string) bool {
	var record review.Record
	reviewing := func() {
		out := r.output(r.command(binary, append([]string{"review", branch, "--falsify", "0", "--format", "json"}, flags...)...), 1, 3)
		_ = json.Unmarshal([]byte(out), &record)
	}
	reviewing() // which runs the anchor's suite too
	reviewing()
	checkouts := map[review.Tree]string{review.HeadTree: r.TempDir()}
	r.git("", "worktree", "add", "--quiet", "--detach", checkouts[review.HeadTree], "origin/"+branch)
	if testFile != "" {
		checkouts[review.ControlTree] = r.TempDir()
		r.git("", "worktree", "add", "--quiet", "--detach", checkouts[review.ControlTree], "main")
		r.git("", "-C", checkouts[review.ControlTree], "checkout", "origin/"+branch, "--", testFile)
	}
	if record.Outcome != review.Approve || slices.ContainsFunc(record.Runs, func(run review.Run) bool { return checkouts[run.Tree] == "" }) {
		return false
	}
	byHand := func() {
		for _, run := range record.Runs {
			cmd := r.command("sh", "-c", run.Command)
			cmd.Dir, cmd.Env = checkouts[run.Tree], append(cmd.Env, "GOFLAGS=-count=1")
			r.output(cmd, run.ExitCode)
		}
	}
	byHand()
	medians := r.compare(func() time.Duration { return timed(reviewing) }, func() time.Duration { return timed(byHand) })
	r.ReportMetric(medians[0]-medians[1], "over-ms")
	return true
}

// BenchmarkAnchor counts how often a command that fails everywhere is run at the anchor of 20 rows.
func BenchmarkAnchor(b *testing.B) {
	r := generated(b, fixtures.Shape{Files: 100, Rows: 20, More: files{review.PolicyPath: "verify: ['echo not ok - old; echo 1..1; false']\n"}})
	for b.Loop() {
		r.cold()
		outputs := make([]string, len(r.branches))
		var reviews sync.WaitGroup
		for i, branch := range r.branches {
			reviews.Go(func() { outputs[i] = r.wavegate("review", branch) })
		}
		reviews.Wait()
		atAnchor := 0
		for _, output := range outputs {
			var record review.Record
			_ = json.Unmarshal([]byte(output), &record)
			atAnchor += len(slices.DeleteFunc(record.Runs, func(run review.Run) bool { return run.Tree != review.AnchorTree }))
		}
		b.ReportMetric(float64(atAnchor), "anchor-runs")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkScale reviews at full size. The baseline is a tenth of that.
func BenchmarkScale(b *testing.B) {
	policy := files{review.PolicyPath: "verify: ['true']\n"}
	for _, full := range []fixtures.Shape{
		{Rows: 501, Files: 1000, Lines: 100}, {Rows: 1, Files: 100_000, Lines: 100}, {Rows: 1, Files: 1000, Lines: 50_000}, {Rows: 501, Files: 100_000, Lines: 50_000},
	} {
		b.Run(fmt.Sprintf("%d siblings, %d files, %d lines", full.Rows-1, full.Files, full.Lines), func(b *testing.B) {
			tenth := fixtures.Shape{Rows: full.Rows/10 + 1, Files: max(full.Files/10, 1000), Lines: max(full.Lines/10, 100), More: policy}
			full.More = policy
			large, small, peak := generated(b, full), generated(b, tenth), 0
			reviewing := func(r *benchRepo) func() time.Duration {
				return func() time.Duration {
					r.cold()
					return timed(func() { peak = max(peak, r.peakMemory("review", r.branches[0], "--falsify", "0")) })
				}
			}
			large.compare(reviewing(large), reviewing(small))
			b.ReportMetric(float64(peak)/1024, "own-MB")
		})
	}
}

// peakMemory runs wavegate, and returns the most that it held, in KiB. The kernel's own figure at the
// exit would take in git.
func (r *benchRepo) peakMemory(args ...string) (peak int) {
	cmd := r.command(binary, args...)
	if err := cmd.Start(); err != nil {
		r.Fatal(err)
	}
	done, highWater := make(chan error), regexp.MustCompile(`VmHWM:\s*(\d+)`)
	go func() { done <- cmd.Wait() }()
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
		if m := highWater.FindSubmatch(status); m != nil {
			peak = must(strconv.Atoi(string(m[1])))
		}
		select {
		case err := <-done:
			if err != nil {
				r.Fatal(err)
			}
			return peak
		case <-time.After(10 * time.Millisecond):
		}
	}
}
