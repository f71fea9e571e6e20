package main

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"

	"wavegate/gitops"
)

// result is what became of one fix.
type result struct {
	project    *project
	fix, other fix
	records    map[string]record // by the way's name; none for a way that doesn't apply
	leftOut    bool              // its suite can't run here
}

func (r *result) id() string { return string(r.fix.commit[:12]) }

// measurement is what all reviews of one run share.
type measurement struct {
	options
	version  string // the binary's digest
	progress *log.Logger
}

// measure reviews every fix in every chosen way.
func measure(ctx context.Context, o options, projects []*project, stderr io.Writer) ([]*result, error) {
	results, err := pairFixes(projects)
	if err != nil {
		return nil, err
	}
	m := measurement{options: o, progress: log.New(stderr, "", log.Ltime)}
	if m.binary, m.version, err = findBinary(o.binary); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "wavegate-accuracy-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = gitops.RemoveAll(folder) }()

	queue := make(chan *result, len(results))
	for _, r := range results {
		queue <- r
	}
	close(queue)
	group, ctx := errgroup.WithContext(ctx)
	for job := range o.jobs {
		group.Go(func() error { return m.work(ctx, queue, filepath.Join(folder, strconv.Itoa(job))) })
	}
	return results, group.Wait()
}

func pairFixes(projects []*project) (results []*result, err error) {
	for _, p := range projects {
		for i, f := range p.fixes {
			other, found := otherFix(p.fixes, i)
			if !found {
				return nil, fmt.Errorf("%s needs two fixes with different issues, and has one", p.name)
			}
			results = append(results, &result{project: p, fix: f, other: other, records: map[string]record{}})
		}
	}
	return results, nil
}

func findBinary(name string) (path, digest string, err error) {
	if path, err = exec.LookPath(name); err != nil {
		return "", "", err
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return "", "", err
	}
	path, err = filepath.Abs(path)
	return path, fmt.Sprintf("%x", sha256.Sum256(content)), err
}

// work takes fixes from the queue. It keeps a scratch for each project, and so its build cache.
func (m measurement) work(ctx context.Context, queue <-chan *result, folder string) (err error) {
	scratches := map[*project]*scratch{}
	for r := range queue {
		p := r.project
		if scratches[p] == nil {
			if scratches[p], err = newScratch(ctx, m.binary, filepath.Join(folder, p.name), p); err != nil {
				return err
			}
		}
		if err := m.reviewFix(ctx, scratches[p], r); err != nil {
			return fmt.Errorf("%s %s: %w", p.name, r.id(), err)
		}
	}
	return nil
}

// reviewFix fills in a result. The first review decides whether the fix is left out.
func (m measurement) reviewFix(ctx context.Context, s *scratch, r *result) error {
	policy, err := s.start(ctx, r.project, r.fix)
	if err != nil {
		return err
	}
	t := trial{repo: r.project.repo, policy: policy, fix: r.fix, other: r.other}
	for _, w := range m.ways {
		got, err := m.reviewOnce(ctx, s, t, w, filepath.Join(m.out, r.project.name, r.id()))
		if errors.Is(err, errNotApplicable) {
			m.progress.Println(r.project.name, r.id(), w.name, notApplied)
			continue
		}
		if _, refused := errors.AsType[refusal](err); refused {
			m.progress.Println(r.project.name, r.id(), w.name, err)
			got = record{Outcome: noRecord}
		} else if err != nil {
			return err
		}
		m.progress.Println(r.project.name, r.id(), w.name, got.Outcome)
		r.records[w.name] = got
		if len(r.records) == 1 && got.cannotRun() {
			r.leftOut = true
			break
		}
	}
	return nil
}

// reviewOnce returns the saved record if it was made from the same inputs, and else reviews. A
// suite that couldn't run is always tried again, since the machine may have been mended.
func (m measurement) reviewOnce(ctx context.Context, s *scratch, t trial, w way, dir string) (got record, err error) {
	sub, err := w.submit(ctx, t)
	if err != nil {
		return got, err
	}
	base, policyFile := filepath.Join(dir, w.name), filepath.Join(dir, "policy.yml")
	inputs := fmt.Sprintf("wavegate %s\nissue and policy %x\nchange %s..%s\n\n%s\n",
		m.version, sha256.Sum256([]byte(sub.issue+"\x00"+t.policy)), t.fix.parent, sub.tree, sub.message)
	for _, file := range sub.replaced {
		inputs += fmt.Sprintf("replaced %q %x\n", file.path, sha256.Sum256([]byte(file.content)))
	}
	if saved, found := savedRecord(base, inputs); found && !saved.cannotRun() {
		return saved, nil
	}
	err = errors.Join(os.RemoveAll(base+".inputs"), os.RemoveAll(base+".json"), save(base+".md", sub.issue), save(policyFile, t.policy))
	if err != nil {
		return got, err
	}
	out, err := s.review(ctx, sub, base+".md", policyFile)
	if err != nil {
		return got, err
	}
	if err := json.Unmarshal([]byte(out), &got); err != nil {
		return got, fmt.Errorf("wavegate's record: %w", err)
	}
	return got, errors.Join(save(base+".json", out+"\n"), save(base+".inputs", inputs))
}

func savedRecord(base, inputs string) (saved record, found bool) {
	if earlier, err := os.ReadFile(base + ".inputs"); err != nil || string(earlier) != inputs {
		return saved, false
	}
	content, err := os.ReadFile(base + ".json")
	found = err == nil && json.Unmarshal(content, &saved) == nil
	return saved, found
}
