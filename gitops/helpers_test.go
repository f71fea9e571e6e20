package gitops

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"wavegate/fixtures"
)

type files = fixtures.Files

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// cloneAndStore opens the sample as a user's clone and as a bare store.
func cloneAndStore(t *testing.T, sample *fixtures.Repo) map[string]*Repo {
	t.Helper()
	return map[string]*Repo{
		"clone": must(Open(t.Context(), sample.Dir)),
		"bare":  must(OpenStore(t.Context(), sample.Origin)),
	}
}

func freshClone(t *testing.T, sample *fixtures.Repo, flags ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "user")
	sample.Git(append(append([]string{"clone", "--quiet"}, flags...), "file://"+sample.Origin, dir)...)
	return dir
}

// wrapGit puts a script before the real git, which it reaches as $GIT.
func wrapGit(t *testing.T, script string) {
	t.Helper()
	dir := t.TempDir()
	script = "#!/bin/sh\nGIT=" + must(exec.LookPath("git")) + "\nHERE=" + dir + "\n" + script + "\nexec $GIT \"$@\"\n"
	if err := os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}
