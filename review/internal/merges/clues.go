package merges

import (
	"context"
	"maps"
	"slices"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lists"
)

// This file reads from git what suspects.go ranks rows by. What can't be read gives no clue.

// largestClue bounds the files that are read for their names, in bytes.
const largestClue = 256 << 10

// suspects ranks the rows of a failing set by what its failure says. With rows that are known to be in
// the break, it ranks the others.
func (b *builder) suspects(ctx context.Context, set, known []int) []int {
	failure := b.breakOf(ctx, set)
	if failure == nil {
		return nil
	}
	found := cluesOf(failure.check)
	tree, _ := b.options.Repo.Tree(ctx, b.merge(ctx, set))
	maps.DeleteFunc(tree, func(_ string, entry gitops.Entry) bool { return !entry.IsFile() })
	named := lists.Map(found.filesNamed(slices.Collect(maps.Keys(tree))), func(file string) gitops.OID { return tree[file].ID })
	sources, _ := b.options.Repo.Blobs(ctx, named, largestClue)
	for _, source := range sources {
		found.add(inSource, namesIn(source))
	}
	b.readFootprints(ctx, set)
	for _, row := range known {
		found = found.with(b.footprints[row])
	}
	return found.rank(lists.Without(set, known), b.footprints)
}

// readFootprints reads what each of the rows changes, unless that is known. It reports whether all could be read.
func (b *builder) readFootprints(ctx context.Context, rows []int) (whole bool) {
	repo, whole := b.options.Repo, true
	for _, row := range rows {
		if _, known := b.footprints[row]; known {
			continue
		}
		head := b.matrix.Rows[row].Head
		anchors, err := repo.MergeBases(ctx, b.matrix.BaseTip, head)
		var changes []gitops.Change
		if len(anchors) > 0 {
			changes, err = repo.Diff(ctx, anchors[0], head)
		}
		code := lists.Filter(changes, func(c gitops.Change) bool { return c.Old.IsFile() && c.New.IsFile() && lang.IsCode(c.Path) })
		contents, _ := repo.Blobs(ctx, lists.Map(code, func(c gitops.Change) gitops.OID { return c.New.ID }), largestClue)
		b.footprints[row], whole = footprintOf(changes, contents), whole && err == nil
	}
	return whole
}
