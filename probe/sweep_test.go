package probe

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func (r *testRepo) sweep(options SweepOptions) map[string]Fate {
	options.Home = r.home
	fates := map[string]Fate{}
	for _, swept := range must(Sweep(r.t.Context(), r.repo, options)) {
		fates[swept.Path] = swept.Fate
		if gone := !exists(swept.Path); gone != (swept.Fate == FateRemoved) {
			r.t.Errorf("%+v: gone=%v", swept, gone)
		}
	}
	return fates
}

func TestSweepAccountsForEveryWorktree(t *testing.T) {
	r := newTestRepo(t, Config{Mode: ModeAuto}, files{"a.txt": "a\n"})
	finish := func(row, line string, keep bool) string {
		session := r.session(row)
		w := must(session.Checkout(t.Context(), r.head))
		sh(t, w, line)
		if dirty := must(session.Close(t.Context(), keep)); (len(dirty) > 0) != (row == "dirty") {
			t.Errorf("%s: dirty = %v", row, dirty)
		}
		if !exists(w.Path()) || filepath.Base(w.Path()) != "wavegate-probe-solo-"+row+"-i1" || strings.HasPrefix(w.Path(), r.sample.Dir) {
			t.Errorf("after the review, %s is gone or misplaced", w.Path())
		}
		return w.Path()
	}
	clean, dirty, kept := finish("clean", "touch built.o", false), finish("dirty", "echo b >a.txt", false), finish("kept", "true", true)
	live, foreign := r.checkout().Path(), filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "mine")
	r.sample.Git("worktree", "add", "--quiet", "--detach", foreign)

	want := map[string]Fate{clean: FateRemoved, dirty: FateDirty, kept: FateKept, live: FateLive, foreign: FateForeign}
	if got := r.sweep(SweepOptions{Expiry: time.Hour, SpareKept: true}); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	want = map[string]Fate{dirty: FateRemoved, kept: FateRemoved, live: FateLive, foreign: FateForeign}
	if got := r.sweep(SweepOptions{}); !maps.Equal(got, want) {
		t.Errorf("once expired: got %v, want %v", got, want)
	}
	if left := must(os.ReadDir(worktreesDir(r.home))); len(left) != 1 {
		t.Errorf("left in the state folder: %v", left)
	}
}

func TestSweepCollectsAfterACrash(t *testing.T) {
	r := newTestRepo(t, Config{Mode: ModeNone}, files{"a.txt": "a\n"})
	w := r.checkout()
	if !strings.Contains(r.sample.Git("worktree", "list"), "locked") {
		t.Error("a worktree in use isn't locked")
	}
	if err := w.lock.Unlock(); err != nil { // as the kernel does for a killed process
		t.Fatal(err)
	}
	if got := r.sweep(SweepOptions{Expiry: time.Hour}); got[w.Path()] != FateRemoved {
		t.Errorf("got %v", got)
	}
}

func TestRewindAndEdit(t *testing.T) {
	w := newTestRepo(t, Config{Mode: ModeNone}, files{"a.txt": "a\n", ".gitignore": "*.o\n"}).checkout()
	sh(t, w, "touch installed.o")
	if err := w.Mark(t.Context()); err != nil {
		t.Fatal(err)
	}
	sh(t, w, "touch left.o left.txt")
	if !must(w.Rewind(t.Context())) || sh(t, w, "echo *").Output != "a.txt installed.o" {
		t.Errorf("after Rewind: %s", sh(t, w, "echo *").Output)
	}

	undo := must(w.Edit("a.txt", []byte("mutant\n")))
	if must(w.Rewind(t.Context())) {
		t.Error("Rewind overlooked a changed file")
	}
	outside := write(t, filepath.Join(t.TempDir(), "outside"), "untouched")
	sh(t, w, "ln -sf "+outside+" a.txt")
	if err := undo(); err == nil || string(must(os.ReadFile(outside))) != "untouched" {
		t.Errorf("undo followed a link: %v", err)
	}
}
