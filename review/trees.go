package review

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/source"
)

// tree is a commit to run commands in. The zero tree is one that the review has no use for.
type tree struct {
	kind   Tree
	commit gitops.OID
}

// trees are those of one review.
type trees struct {
	head, anchor, mutant tree
	control              tree
	restored             tree // the anchor's tests and runner, if the branch could have silenced any
	revived              tree // the head, with its deleted tests put back, for when the restored tree doesn't build
	// The canary is the head with every test file broken, under the head's runner and the anchor's.
	canary, restoredCanary tree
}

// brokenTest is a syntax error in any language.
const brokenTest = ") wavegate broke this test on purpose (\n"

func (b *bench) layOutTrees(ctx context.Context) {
	f, d := b.facts, b.facts.diff
	blob := func(mode, content string) gitops.Entry {
		id, err := b.repo.WriteBlob(ctx, content)
		b.check(err)
		return gitops.Entry{Mode: mode, ID: id}
	}
	overlay := func(kind Tree, base gitops.OID, files gitops.Tree) tree {
		commit, err := b.repo.Overlay(ctx, base, files)
		b.check(err)
		return tree{kind, commit}
	}

	control, restored, runner := gitops.Tree{}, gitops.Tree{}, gitops.Tree{}
	couldSilence := false
	for _, file := range d.files {
		if file.isTest || policy.IsManifest(file.Path) || (strings.Contains("/"+file.Path, "/vendor/") && d.changesManifest()) {
			if file.isTest && d.policy.TestFiles.Match(file.OldPath) {
				control[file.OldPath] = d.tree[file.OldPath]
			}
			control[file.Path] = file.New
		}
		old := gitops.Tree{}
		switch part := file.restoredPart(); {
		case part != "" && !file.isTest:
			old[file.Path] = blob(file.New.Mode, part)
			if file.hasInlineTests() {
				control[file.OldPath] = blob(file.Old.Mode, source.Splice(file.Path, file.before, file.after))
			}
		case file.isTest || file.isRunner:
			old[file.Path], old[file.OldPath] = gitops.Entry{}, file.Old
		case d.policy.TestFiles.Match(file.OldPath): // renamed to something that isn't run
			old[file.OldPath] = file.Old
		default:
			continue
		}
		couldSilence = couldSilence || file.Old.Exists() || file.isRunner || source.ReachesOtherTests(file.added())
		if maps.Copy(restored, old); file.isRunner {
			maps.Copy(runner, old)
		}
	}

	b.trees = trees{head: tree{HeadTree, f.head}, anchor: tree{AnchorTree, f.anchor}, mutant: tree{MutantTree, f.head}}
	b.trees.control = overlay(ControlTree, f.anchor, control)
	if couldSilence {
		b.trees.restored = overlay(RestoredTree, f.head, restored)
	}
	revived := gitops.Tree{}
	for name, content := range d.withDeletedTests() {
		revived[name] = blob("100644", content)
	}
	if len(revived) > 0 {
		b.trees.revived = overlay(RestoredTree, f.head, revived)
	}
	if len(runner) == 0 {
		return
	}
	broken, garbage := gitops.Tree{}, blob("", brokenTest)
	for name, entry := range d.tree {
		_, isRunner := runner[name]
		holdsTests := d.policy.TestFiles.Match(name) || source.HasTestPart(name)
		if entry.IsFile() && holdsTests && policy.IsCode(name) && !isRunner && !policy.IsRunnerFile(name) {
			broken[name] = gitops.Entry{Mode: entry.Mode, ID: garbage.ID}
		}
	}
	if len(broken) > 0 {
		b.trees.canary = overlay(MutantTree, f.head, broken)
		b.trees.restoredCanary = overlay(MutantTree, b.trees.canary.commit, runner)
	}
}

func (d *diff) changesManifest() bool {
	return d.has(func(f *file) bool { return policy.IsManifest(f.Path) })
}

// withDeletedTests returns the head's test files with the deleted tests put back that use nothing
// which the branch removed. In Go and Rust, one renamed name keeps all the old tests from building.
func (d *diff) withDeletedTests() map[string]string {
	contents, vanished := map[string]string{}, d.vanished()
	before, after := d.declarations()
	for _, old := range before {
		f := old.file
		if !slices.Contains([]string{".go", ".rs"}, path.Ext(f.Path)) || slices.ContainsFunc(after, func(now declared) bool { return now.Name == old.Name }) {
			continue
		}
		text, whole := strings.Join(old.Lines, "\n")+"\n", cmp.Or(contents[f.Path], f.after)+"\n"
		if !f.New.Exists() {
			text, whole = f.before, ""
		}
		switch end := strings.LastIndex(whole, "}"); {
		case slices.ContainsFunc(vanished, func(name string) bool { return source.Mentions(name, text) }):
		case f.isTest:
			contents[f.Path] = whole + text
		case end >= 0 && len(f.newTests) > 0: // into the test module that ends a Rust file
			contents[f.Path] = whole[:end] + text + whole[end:]
		}
	}
	return contents
}
