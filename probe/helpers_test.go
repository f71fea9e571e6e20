package probe

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"wavegate/fixtures"
	"wavegate/gitops"
)

type files = fixtures.Files

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// testRepo is a repository, and a runner with a state folder of its own.
type testRepo struct {
	t      *testing.T
	sample *fixtures.Repo
	repo   *gitops.Repo
	head   gitops.OID
	home   string
	runner *Runner
}

func newTestRepo(t *testing.T, config Config, content files) *testRepo {
	t.Helper()
	if config.Mode == ModeBwrap {
		fixtures.NeedSandbox(t)
	}
	r := &testRepo{t: t, sample: fixtures.NewRepo(t, content), home: t.TempDir()}
	t.Cleanup(func() { _ = gitops.RemoveAll(r.home) })
	config.Home = r.home
	r.repo = must(gitops.Open(t.Context(), r.sample.Dir))
	r.head = must(r.repo.Resolve(t.Context(), "HEAD"))
	r.runner = must(NewRunner(t.Context(), config))
	return r
}

func confined(t *testing.T, content files) *testRepo {
	t.Helper()
	return newTestRepo(t, Config{Mode: ModeBwrap}, content)
}

func (r *testRepo) session(row string) *Session {
	session := r.runner.Session(r.repo, Stamp{Row: row, Iteration: 1})
	r.t.Cleanup(func() { _, _ = session.Close(r.t.Context(), false) })
	return session
}

func (r *testRepo) checkout() *Worktree { return must(r.session("1").Checkout(r.t.Context(), r.head)) }

func run(t *testing.T, w *Worktree, command Command) Result {
	t.Helper()
	if command.Timeout == 0 {
		command.Timeout = 5 * time.Minute
	}
	return must(w.Run(t.Context(), command))
}

func sh(t *testing.T, w *Worktree, line string) Result {
	t.Helper()
	return run(t, w, Command{Line: line})
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
