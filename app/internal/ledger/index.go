package ledger

import (
	"context"
	"sync"

	"wavegate/app/internal/loop"
)

// cachedIndex is a repository's index, and the last receipt in it.
type cachedIndex struct {
	mu    sync.Mutex
	index *loop.Index
	end   End
}

// Index returns a repository's index, brought up to date. The first call in a process reads all receipts,
// and later ones only those that are new.
func (l *Ledger) Index(ctx context.Context, repo string) (*loop.Index, error) {
	found, _ := l.indexes.LoadOrStore(repo, &cachedIndex{})
	cached, _ := found.(*cachedIndex)
	cached.mu.Lock()
	defer cached.mu.Unlock()
	newer, err := l.receipts(ctx, repo, `seq >= $2`, cached.end.Seq)
	if err == nil && cached.end.Seq > 0 {
		if len(newer) > 0 && newer[0].Hash == cached.end.Hash {
			newer = newer[1:]
		} else { // the ledger was restored from a backup
			cached.index, cached.end = nil, End{}
			newer, err = l.receipts(ctx, repo, `seq >= $2`, 0)
		}
	}
	if err != nil {
		return nil, err
	} else if cached.index == nil {
		cached.index = loop.NewIndex()
	}
	if cached.index.Add(newer); len(newer) > 0 {
		last := newer[len(newer)-1]
		cached.end = End{last.Seq, last.Hash}
	}
	return cached.index, nil
}
