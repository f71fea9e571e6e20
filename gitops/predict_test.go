package gitops

import (
	"bytes"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
)

var histories = flag.Int("histories", fixtures.Rounds(4, 12), "how many random histories the predictions are held to")

// historyGenerator builds a random history whose changes keep running into each other.
type historyGenerator struct {
	*rand.Rand
	fixtures.History
	trees map[fixtures.Mark]files
	made  int
}

func pick[T any](g *historyGenerator, items ...T) T { return items[g.IntN(len(items))] }

func (g *historyGenerator) path() string {
	return path.Join(pick(g, "", "a", "b", "a/x", "a.b", "c/d/e", "new"), pick(g, "f", "g", "h.log", "x", "a", "é \t"))
}

// text is long enough for a rename to be seen through an edit.
func (g *historyGenerator) text() string {
	g.made++
	return fmt.Sprintf("a line of text %d\n1 %[1]d\n2 %[1]d\n3 %[1]d\n4 %[1]d\n5 %[1]d\n6 %[1]d\n7 %[1]d\n8 %[1]d\n", g.made*7919)
}

// put writes a path, in place of whatever file or folder is in its way.
func put(tree files, name, content string) {
	maps.DeleteFunc(tree, func(other, _ string) bool {
		return strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/")
	})
	tree[name] = content
}

func (g *historyGenerator) change(tree files) {
	name := pick(g, append(slices.Sorted(maps.Keys(tree)), "f")...)
	content, exists := tree[name]
	isText := exists && !strings.HasPrefix(content, "\x00")
	switch kind := g.IntN(20); {
	case kind < 8 && isText:
		lines := strings.Split(content, "\n")
		lines[1+g.IntN(len(lines)-1)] = pick(g, "the same edit", fmt.Sprint("edit ", g.Int()))
		tree[name] = strings.Join(lines, "\n")
	case kind < 10:
		put(tree, g.path(), pick(g, g.text(), "the same\nnew file\n"))
	case kind < 12 && exists:
		delete(tree, name)
		put(tree, g.path(), content)
	case kind < 14: // a folder is renamed, or split in two
		targets := []string{pick(g, "new", "b", "a/y"), pick(g, "new", "new", "other")}
		for _, old := range slices.Sorted(maps.Keys(tree)) {
			if content, stays := tree[old]; stays && strings.HasPrefix(old, path.Dir(name)+"/") {
				delete(tree, old)
				put(tree, pick(g, targets[0], targets[0], targets[1])+strings.TrimPrefix(old, path.Dir(name)), content)
			}
		}
	case kind == 14:
		delete(tree, name)
	case kind == 15 && isText:
		tree[name] = fixtures.Executable + strings.TrimPrefix(content, fixtures.Executable)
	case kind == 16:
		put(tree, name+pick(g, "", "/inner"), g.text())
	case kind == 17:
		put(tree, pick(g, name, "link"), fixtures.Link+pick(g, "f", "g"))
	case kind == 18:
		put(tree, pick(g, name, "sub"), fixtures.Submodule+strings.Repeat(pick(g, "1", "2", "3"), 40))
	default:
		put(tree, pick(g, name, "image"), fmt.Sprint("\x00\x01binary\n", g.Int()))
	}
}

// commit changes the first parent's tree. A merge takes in the files that only its second parent has.
func (g *historyGenerator) commit(branch string, changes int, parents ...fixtures.Mark) fixtures.Mark {
	before := g.trees[append(parents, 0)[0]]
	tree, difference := maps.Clone(before), files{}
	for _, name := range slices.Sorted(maps.Keys(g.trees[append(parents, 0, 0)[1]])) {
		if _, has := tree[name]; !has && len(parents) > 1 {
			put(tree, name, g.trees[parents[1]][name])
		}
	}
	for range changes {
		g.change(tree)
	}
	for name := range before {
		difference[name] = fixtures.Deleted
	}
	maps.Copy(difference, tree)
	mark := g.Commit(branch, difference, parents...)
	g.trees[mark] = tree
	return mark
}

func randomHistory(t *testing.T, seed uint64) (dir string, branches []string) {
	g := &historyGenerator{Rand: rand.New(rand.NewPCG(seed, 6)), trees: map[fixtures.Mark]files{0: {}}}
	for range 14 {
		put(g.trees[0], g.path(), g.text())
	}
	g.trees[0][pick(g, ".gitattributes", "b/.gitattributes", "unused")] = pick(g, "*.log merge=union\nf merge=union\n", "g -merge\n", "* binary\n")
	main := []fixtures.Mark{g.commit("main", 0)}
	for range pick(g, 0, 0, 2, 5) {
		main = append(main, g.commit("main", 1, main[len(main)-1]))
		if g.IntN(4) == 0 {
			main = append(main, g.commit("main", 0, main[len(main)-1], g.commit("side", 1, pick(g, main...))))
		}
	}
	var tips []fixtures.Mark
	for row := range 12 {
		branch := fmt.Sprint("row", row)
		switch kind := g.IntN(12); {
		case kind == 0 && row > 1: // stacked
			tips = append(tips, g.commit(branch, 1, pick(g, tips...)))
		case kind == 1 && row > 1: // criss-cross, with the row before
			a, b := tips[row-1], tips[row-2]
			g.commit(fmt.Sprint("row", row-1), 1, a, b)
			tips = append(tips, g.commit(branch, 1, b, a))
		case kind == 2: // it has taken in a newer main
			tips = append(tips, g.commit(branch, 0, g.commit(branch, 1, main[0]), main[len(main)-1]))
		case kind == 3 && seed%3 == 0: // unrelated
			tips = append(tips, g.commit(branch, 1))
		default:
			tips = append(tips, g.commit(branch, 1+g.IntN(2), pick(g, main...)))
		}
		branches = append(branches, branch)
	}
	return g.Write(t), append(branches, "main")
}

// plainMerge asks git itself, in a clone that has main checked out.
func plainMerge(t *testing.T, clone string, pair Pair) string {
	cmd := exec.CommandContext(t.Context(), "git", "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", string(pair.Ours), string(pair.Theirs))
	cmd.Dir, cmd.Env = clone, storeEnv()
	out, _ := cmd.Output()
	if code := cmd.ProcessState.ExitCode(); code == 0 {
		return "clean"
	} else if code != 1 {
		return "error"
	}
	// A file that a folder displaces is named with a commit's id after it.
	names := fields(string(regexp.MustCompile(`~[0-9a-f]{40}\x00`).ReplaceAll(bytes.Clone(out), []byte{0})))[1:]
	slices.Sort(names)
	return fmt.Sprintf("conflict %q", slices.Compact(names))
}

func (trial Trial) says(want string) bool {
	switch {
	case trial.Err != nil:
		return want == "error"
	case trial.Clean:
		return want == "clean"
	}
	// Where git names no file, a trial names the folder.
	return want == fmt.Sprintf("conflict %q", trial.Files) || (want == "conflict []" && len(trial.Files) > 0)
}

func TestEveryPredictionIsPlainGits(t *testing.T) {
	if testing.Short() {
		t.Skip("-short: it asks git for about a thousand merges")
	}
	t.Run("the installed git", comparePredictionsWithGit)
	t.Run("a current git", func(t *testing.T) {
		fixtures.Need(t, "sh", "-c", `[ -x "$CURRENT_GIT" ] || ! echo "CURRENT_GIT must name a second, newer git"`)
		t.Setenv("PATH", filepath.Dir(os.Getenv("CURRENT_GIT"))+":"+os.Getenv("PATH"))
		comparePredictionsWithGit(t)
	})
}

func comparePredictionsWithGit(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(*histories) {
		dir, branches := randomHistory(t, seed)
		repo, clone := must(OpenStore(t.Context(), dir)), t.TempDir()
		must(repo.git(t.Context(), "clone", "--quiet", dir, clone))
		refs := branchTips(t, repo)
		var pairs []Pair
		for i, a := range branches {
			for _, b := range branches[i+1:] {
				pairs = append(pairs, Pair{refs[a], refs[b]})
			}
		}
		graph, answers := must(repo.Graph(t.Context(), refs["main"], slices.Collect(maps.Values(refs)))), &Answers{}
		// The second call takes half of its answers from the first.
		must(graph.TryMerges(t.Context(), pairs[len(pairs)/2:], answers))
		cold, warm, questions := must(graph.TryMerges(t.Context(), pairs, nil)), must(graph.TryMerges(t.Context(), pairs, answers)), graph.survey(t.Context(), pairs, nil)
		for i, pair := range pairs {
			want := plainMerge(t, clone, pair)
			if !cold[i].says(want) || !warm[i].says(want) {
				t.Errorf("history %d, %v: got %+v, and then %+v; git says %s", seed, pair, cold[i], warm[i], want)
			}
			if slices.ContainsFunc(questions[i].clashes, func(c clash) bool { return c.base == treeEntry{} }) {
				seen["added on both sides"]++
			}
			seen[fmt.Sprint(strings.Fields(want)[0], " ", questions[i].plain, " ", len(questions[i].clashes) > 0)]++
		}
	}
	t.Log(must(Version(t.Context())), seen)
	for _, kind := range []string{"clean true false", "clean true true", "conflict true true", "clean false false", "conflict false false", "error false false", "added on both sides"} {
		if seen[kind] == 0 {
			t.Errorf("no pair was of the kind %q (git's answer, surveyed, with clashes): %v", kind, seen)
		}
	}
}

// One side adds a file where the other moves one, or adds the same as that move brings.
func TestAMovedFileMergesLikeAnAddedOne(t *testing.T) {
	const text = "1\n2\n3\n4\n5\n6\n7\n8\n"
	var h fixtures.History
	base := h.Commit("main", files{"old": text, "d/other": text + "9\n"})
	for i, content := range []string{text, text + "more\n", fixtures.Executable + text} {
		h.Commit(fmt.Sprint("adds", i), files{"new": content}, base)
		h.Commit(fmt.Sprint("moves", i), files{"old": fixtures.Deleted, "new": content}, base)
		h.Commit(fmt.Sprint("empties", i), files{"d/other": fixtures.Deleted, "new": content}, base)
		h.Commit(fmt.Sprint("edits", i), files{"old": "0\n" + text, "new": content}, base)
	}
	dir := h.Write(t)
	repo := must(OpenStore(t.Context(), dir))
	refs := branchTips(t, repo)
	tips := slices.Sorted(maps.Values(refs))
	var pairs []Pair
	for i, a := range tips {
		for _, b := range tips[i+1:] {
			pairs = append(pairs, Pair{a, b})
		}
	}
	for i, trial := range must(must(repo.Graph(t.Context(), refs["main"], tips)).TryMerges(t.Context(), pairs, nil)) {
		if want := plainMerge(t, dir, pairs[i]); !trial.says(want) {
			t.Errorf("%v: got %+v; git says %s", pairs[i], trial, want)
		}
	}
}

func TestASubmodulesConflictIsNamed(t *testing.T) {
	var h fixtures.History
	at := func(digit string) files { return files{"sub": fixtures.Submodule + strings.Repeat(digit, 40)} }
	base := h.Commit("main", at("1"))
	h.Commit("a", at("2"), base)
	h.Commit("b", at("3"), base)
	repo := must(OpenStore(t.Context(), h.Write(t)))
	refs := branchTips(t, repo)
	graph := must(repo.Graph(t.Context(), refs["main"], []OID{refs["a"], refs["b"]}))
	if trial := must(graph.TryMerges(t.Context(), []Pair{{refs["a"], refs["b"]}}, nil))[0]; !trial.says(`conflict ["sub"]`) {
		t.Errorf("got %+v", trial)
	}
}

func TestGitIsAskedOnlyWhatItMustBe(t *testing.T) {
	repo := must(OpenStore(t.Context(), fixtures.Generate(t, fixtures.Shape{Files: 2000, Rows: 8, Shared: 0.7})))
	refs := branchTips(t, repo)
	var pairs []Pair
	for a := 1; a <= 8; a++ {
		for b := a + 1; b <= 8; b++ {
			pairs = append(pairs, Pair{refs[fixtures.RowBranch(a)], refs[fixtures.RowBranch(b)]})
		}
	}
	sharing := len(slices.DeleteFunc(slices.Collect(maps.Values(refs)), func(tip OID) bool {
		return must(repo.git(t.Context(), "diff", "--stat", "main", string(tip), "--", "CHANGES")) == ""
	}))
	asked, objects := filepath.Join(t.TempDir(), "asked"), must(repo.git(t.Context(), "count-objects"))
	wrapGit(t, `[ $1 != merge-tree ] || { tee -a `+asked+` | $GIT "$@"; exit; }`)
	repo = must(OpenStore(t.Context(), repo.store))
	graph, answers := must(repo.Graph(t.Context(), refs["main"], slices.Collect(maps.Values(refs)))), &Answers{}
	for range 2 {
		must(graph.TryMerges(t.Context(), pairs, answers))
	}
	if got := bytes.Count(must(os.ReadFile(asked)), []byte("\n")); sharing < 3 || got != sharing*(sharing-1)/2 || must(repo.git(t.Context(), "count-objects")) != objects {
		t.Errorf("%d rows share a file, and git merged %d pairs, or left objects behind", sharing, got)
	}

	// Every row gets a commit that leaves its files as they are, and one answer is damaged.
	before, merged := must(graph.TryMerges(t.Context(), pairs, answers)), len(must(os.ReadFile(asked)))
	pushed := map[OID]OID{}
	for _, tip := range refs {
		pushed[tip] = must(repo.commit(t.Context(), tip+"^{tree}", "Push", tip))
	}
	for i, pair := range pairs[1:] {
		pairs[i+1] = Pair{pushed[pair.Ours], pushed[pair.Theirs]}
	}
	answers.Pairs[0] = append(answers.Pairs[0], len(answers.Names))
	graph = must(repo.Graph(t.Context(), refs["main"], slices.Collect(maps.Values(pushed))))
	if after := must(graph.TryMerges(t.Context(), pairs, answers)); fmt.Sprint(after) != fmt.Sprint(before) || len(must(os.ReadFile(asked))) != merged {
		t.Errorf("after the pushes, git was asked again, or %v became %v", before, after)
	}
}

func branchTips(t *testing.T, repo *Repo) map[string]OID {
	t.Helper()
	return must(repo.refs(t.Context(), "refs/heads/"))
}
