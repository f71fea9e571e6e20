package change

import (
	"context"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/review/internal/policy"
)

// LargestSource is the most bytes of a file whose text is read.
const LargestSource = 2 << 20

// Read returns the change from one commit to another.
func Read(ctx context.Context, repo *gitops.Repo, anchor, head gitops.OID, p *policy.Policy) (*Diff, error) {
	// The tree comes first: its listing can be stopped at its limit, where git holds a whole diff at once.
	tree, err := repo.Tree(ctx, head)
	if err != nil {
		return nil, err
	}
	changes, err := repo.Diff(ctx, anchor, head)
	if err != nil {
		return nil, err
	}
	var wanted []gitops.OID
	for _, change := range changes {
		for _, entry := range []gitops.Entry{change.Old, change.New} {
			if entry.IsFile() && !lang.IsVendored(change.Path) && !lang.IsLockfile(change.Path) {
				wanted = append(wanted, entry.ID)
			}
		}
	}
	starters := scriptStarters(tree)
	contents, err := repo.Blobs(ctx, append(wanted, starters...), LargestSource)
	if err != nil {
		return nil, err
	}
	return newDiff(p, tree, changes, contents, starters), nil
}
