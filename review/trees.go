package review

import (
	"context"
	"maps"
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
