package loop

import (
	"cmp"
	"context"
	"slices"
	"time"

	"wavegate/gitops"
	"wavegate/internal/lists"
)

// ManyBranches is how many siblings keep their usual order. A review predicts merges with only the first thousand.
const ManyBranches = 100

// LiveFirst sorts many branches, so that the limit on siblings leaves out the stale ones. First come those that
// wavegate has seen at work, then those that are named for a task, and then the rest, each the newest first.
func (s Subject) LiveFirst(ctx context.Context, branches []string, seenAt map[string]time.Time) error {
	if len(branches) <= ManyBranches {
		return nil
	}
	made, err := s.Origin.Repo().CommitTimes(ctx, lists.Map(branches, s.Origin.Tip))
	ranks := map[string]branchRank{}
	for _, branch := range branches {
		ranks[branch] = rankOf(seenAt[branch], s.Project.Row(branch).Issue != "", made, s.Origin.Tip(branch))
	}
	slices.SortStableFunc(branches, func(a, b string) int {
		return cmp.Or(ranks[a].tier-ranks[b].tier, ranks[b].at.Compare(ranks[a].at))
	})
	return err
}

type branchRank struct {
	tier int
	at   time.Time
}

// staleAfter is how long a branch that wavegate has seen counts as live.
const staleAfter = 30 * 24 * time.Hour

func rankOf(seenAt time.Time, hasTask bool, made map[gitops.OID]time.Time, tip gitops.OID) branchRank {
	at, isFetched := made[tip]
	if !isFetched { // so it was pushed since the last fetch
		at = time.Now().Truncate(time.Hour).Add(time.Hour)
	}
	switch {
	case time.Since(seenAt) < staleAfter:
		return branchRank{0, seenAt}
	case hasTask:
		return branchRank{1, at}
	}
	return branchRank{2, at}
}
