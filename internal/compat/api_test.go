package compat

import (
	"bytes"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "wavegate"

func TestAPIOfEachReleaseIsKept(t *testing.T) {
	packages := importablePackages(t)
	Compare(t, "api.txt", func(released Description) Description { return describeAPI(module, packages, released) })
}

func TestProgramsWrittenAgainstAReleaseCompile(t *testing.T) {
	programs, err := filepath.Glob(filepath.Join(releases(t), "*", "program"))
	if err != nil || len(programs) == 0 {
		t.Fatalf("found no program: %v", err)
	}
	for _, program := range programs {
		// A workspace lends the program the checkout's requirements and sums, which keep changing.
		workspace := t.TempDir()
		runGo(t, workspace, nil, "work", "init", program, Checkout(t))
		runGo(t, program, []string{"GOWORK=" + filepath.Join(workspace, "go.work")}, "list", "-export", ".")
	}
	noteSources(t)
}

// runGo runs the go command, and returns what it prints.
func runGo(t *testing.T, dir string, env []string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Env = dir, slices.Concat(os.Environ(), env)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s, in %s: %v\n%s", strings.Join(args, " "), dir, err, &stderr)
	}
	return out
}

// noteSources lists the checkout's folders, so that go test won't reuse a result after a file in
// one has changed. It can't see what the go command reads.
func noteSources(t *testing.T) {
	t.Helper()
	for dir := range strings.Lines(string(runGo(t, Checkout(t), nil, "list", "-f", "{{.Dir}}", "./..."))) {
		if _, err := os.ReadDir(strings.TrimSpace(dir)); err != nil {
			t.Fatal(err)
		}
	}
}

// importablePackages compiles the packages that another module may import, and reads their types.
func importablePackages(t *testing.T) (packages []*types.Package) {
	t.Helper()
	noteSources(t)
	paths := strings.Fields(string(runGo(t, Checkout(t), nil, "list", "-f", `{{if ne .Name "main"}}{{.ImportPath}}{{end}}`, "./...")))
	paths = slices.DeleteFunc(paths, func(path string) bool { return slices.Contains(strings.Split(path, "/"), "internal") })
	compiled := strings.Split(string(runGo(t, Checkout(t), nil, append([]string{"list", "-export", "-f", "{{.Export}}"}, paths...)...)), "\n")
	reader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(compiled[slices.Index(paths, path)])
	})
	for _, path := range paths {
		pkg, err := reader.Import(path)
		if err != nil {
			t.Fatal(err)
		}
		packages = append(packages, pkg)
	}
	return packages
}
