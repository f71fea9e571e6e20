// Package compat helps tests keep two promises: a program written against a release keeps working,
// and what a release stored still opens. Only tests import it.
//
// Each folder in testdata holds what one release offered and wrote. To add a release, check it out
// and run this, with sqlite3 and pg_dump installed and TEST_POSTGRES set:
//
//	go test ./internal/compat ./cmd/wavegate -run Release -record NAME
//
// A folder is never edited afterwards.
package compat

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var record = flag.String("record", "", "save what this checkout offers and writes, as the release with this `NAME`")

// Checkout returns the folder that holds the project's go.mod.
func Checkout(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("the test runs outside the project")
	return ""
}

func releases(t testing.TB) string {
	return filepath.Join(Checkout(t), "internal", "compat", "testdata")
}

// Recording reports whether the test was started with -record.
func Recording() bool { return *record != "" }

// Save writes a file of the release that is being recorded.
func Save(t testing.TB, name, content string) {
	t.Helper()
	path := filepath.Join(releases(t), *record, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// EachRelease runs check as a subtest for each release, with the path of its folder.
func EachRelease(t *testing.T, check func(t *testing.T, dir string)) {
	t.Helper()
	folders, err := os.ReadDir(releases(t))
	if err != nil || len(folders) == 0 {
		t.Fatalf("found no release: %v", err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) { check(t, filepath.Join(releases(t), folder.Name())) })
	}
}

// Description says what each name that a program may rely on is. It is saved as sorted lines of
// "name: what it is".
type Description map[string]string

func (d Description) String() string {
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(d)) {
		fmt.Fprintf(&text, "%s: %s\n", name, d[name])
	}
	return text.String()
}

func parseDescription(text string) Description {
	d := Description{}
	for line := range strings.Lines(text) {
		name, what, _ := strings.Cut(strings.TrimSuffix(line, "\n"), ": ")
		d[name] = what
	}
	return d
}

// breaks lists what today has removed from d, or changed in it. Additions break nothing.
func (d Description) breaks(today Description) (found []string) {
	for _, name := range slices.Sorted(maps.Keys(d)) {
		what, exists := today[name]
		if !exists {
			found = append(found, fmt.Sprintf("%s is gone\n  released: %s", name, d[name]))
		} else if what != d[name] {
			found = append(found, fmt.Sprintf("%s has changed\n  released: %s\n  today:    %s", name, d[name], what))
		}
	}
	return found
}

// Compare fails the test for each name in a release's file that describe leaves out or describes
// differently. describe gets the release's description, or nil when a release is being recorded.
func Compare(t *testing.T, file string, describe func(released Description) Description) {
	t.Helper()
	if Recording() {
		Save(t, file, describe(nil).String())
	}
	EachRelease(t, func(t *testing.T, dir string) {
		saved, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil || len(saved) == 0 {
			t.Fatalf("the release has no %s: %v", file, err)
		}
		released := parseDescription(string(saved))
		for _, broken := range released.breaks(describe(released)) {
			t.Error(broken)
		}
	})
}
