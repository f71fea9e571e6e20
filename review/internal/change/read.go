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
	v, err := readVersions(ctx, repo, anchor, head, scriptsOf(p))
	if err != nil {
		return nil, err
	}
	if v.testData, err = findTestData(ctx, repo, head, v.changes, p); err != nil {
		return nil, err
	}
	return v.diff(p), nil
}

// ReadDigest returns the Digest of that change, without the cost of reading its source.
func ReadDigest(ctx context.Context, repo *gitops.Repo, anchor, head gitops.OID) (string, error) {
	v, err := readVersions(ctx, repo, anchor, head, nil)
	if err != nil {
		return "", err
	}
	return (&Diff{Files: v.files()}).Digest(), nil
}

func readVersions(ctx context.Context, repo *gitops.Repo, anchor, head gitops.OID, scripts []string) (v versions, err error) {
	// The tree comes first: its listing can be stopped at its limit, where git holds a whole diff at once.
	if v.tree, err = repo.Tree(ctx, head); err != nil {
		return v, err
	}
	if v.changes, err = repo.Diff(ctx, anchor, head); err != nil {
		return v, err
	}
	var wanted []gitops.OID
	for _, change := range v.changes {
		for _, entry := range []gitops.Entry{change.Old, change.New} {
			if entry.IsFile() && !lang.IsVendored(change.Path) && !lang.IsLockfile(change.Path) {
				wanted = append(wanted, entry.ID)
			}
		}
	}
	for _, name := range scriptStarters(v.tree, scripts) {
		wanted = append(wanted, v.tree[name].ID)
	}
	v.contents, err = repo.Blobs(ctx, wanted, LargestSource)
	return v, err
}
