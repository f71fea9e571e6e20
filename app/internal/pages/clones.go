package pages

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/local"
	"wavegate/app/internal/loop"
	"wavegate/review"
)

// Clones does for the pages what the command line does in a user's clone. Dir is the clone's git folder.
type Clones interface {
	// List is local.Clone.List. With mayReuse, an answer of the last minute will do.
	List(ctx context.Context, dir string, entries []loop.Entry, since time.Time, mayReuse bool) ([]local.Listed, error)
	// Matrix predicts how the rows of one wave would merge.
	Matrix(ctx context.Context, dir string, rows []local.Listed) (*review.Matrix, error)
	// Rerun starts a new review of a row, and doesn't wait for it.
	Rerun(dir string, row local.Listed)
	// RerunFailure says why the re-run of the row's last review didn't start, if it didn't.
	RerunFailure(dir string, row loop.Row) string
	Decide(ctx context.Context, dir string, decision ledger.Decision) error
	// WebAddress returns the clone's repository on GitHub, or "".
	WebAddress(ctx context.Context, dir string) string
}

func (req request) clones() (clones []*repo, err error) {
	if req.Clones == nil {
		return nil, nil
	}
	keys, err := req.Ledger.ChainKeys(req.Context())
	for _, key := range keys {
		if filepath.IsAbs(key) {
			clones = append(clones, &repo{
				Name: filepath.Base(strings.TrimSuffix(key, "/.git")), Rights: forge.Rights{Read: true, Write: true},
				slug: "clone-" + loop.Digest(key)[:12], key: key, web: req.Clones.WebAddress(req.Context(), key),
			})
		}
	}
	return clones, err
}

// cloneRows lists the selected rows of a clone, in the states that "wavegate show" gives them.
func (req request) cloneRows(r *repo, running []ledger.Running, wanted selection) (rows []*row, err error) {
	index, err := req.Ledger.Index(req.Context(), r.key)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(index.Entries(), func(e loop.Entry) bool { return !wanted.has(e) })
	listed, err := req.Clones.List(req.Context(), r.key, entries, wanted.endedSince(), req.Header.Get(refreshHeader) != "")
	if _, broken := errors.AsType[*ledger.BrokenError](err); err != nil && !broken {
		listed, err = req.unreadableRows(r, entries, err)
	}
	known := map[string]loop.Entry{} // of the listed rows, which may be few of all
	for _, l := range listed {
		known[l.ID] = loop.Entry{}
	}
	for _, entry := range entries {
		if _, isListed := known[entry.ID]; isListed {
			known[entry.ID] = entry
		}
	}
	for _, first := range running { // a row's first review has left no receipt yet
		entry := loop.Entry{ID: first.Row, Wave: first.Wave, Branch: first.Branch}
		if wanted.has(entry) && !slices.ContainsFunc(listed, func(l local.Listed) bool { return l.ID == first.Row }) {
			known[entry.ID] = entry
			listed = append(slices.Clip(listed), local.Listed{Row: loop.Row{ID: first.Row, Branch: first.Branch, Status: loop.Status{State: loop.Pending}}})
		}
	}
	for _, l := range listed {
		rows = append(rows, &row{Row: l.Row, Repo: r, head: l.Head, wave: waveOfEntry(known[l.ID]), listed: l})
	}
	return rows, err
}

// unreadableRows lists the rows of a clone that git can't open. They have ended if it was deleted, and
// otherwise wait for a person.
func (req request) unreadableRows(r *repo, entries []loop.Entry, cause error) (listed []local.Listed, err error) {
	now := loop.Now{Obstacle: "Its clone can't be read: " + cause.Error() + "."}
	if _, err := os.Stat(r.key); errors.Is(err, os.ErrNotExist) {
		now = loop.Now{Gone: true}
	}
	for _, entry := range entries {
		history, err := req.Ledger.History(req.Context(), r.key, entry.ID)
		if err != nil {
			return nil, err
		}
		known, err := req.Ledger.Row(req.Context(), history, now)
		if err != nil {
			return nil, err
		}
		known.ID, known.Wave, known.Branch = entry.ID, entry.Wave, entry.Branch
		listed = append(listed, local.Listed{Row: known})
	}
	return listed, nil
}

func waveOfEntry(e loop.Entry) waveName {
	if e.Plan != "" {
		return waveName{e.Plan + "~" + e.Wave, e.Plan + ": " + e.Wave}
	}
	return waveName{cmp.Or(e.Wave, noWave), e.Wave}
}

func (s selection) has(e loop.Entry) bool {
	switch {
	case s.row != "":
		return e.ID == s.row
	case s.wave != "":
		return waveOfEntry(e).id == s.wave
	}
	return !e.Landed || time.Since(e.At) < endedTTL
}

// endedSince returns the time since which a row whose branch is gone must have been active to be selected.
func (s selection) endedSince() time.Time {
	switch {
	case s == selection{}:
		return time.Now().Add(time.Hour).Truncate(time.Minute)
	case s.wave == noWave:
		return time.Now().Add(-endedTTL).Truncate(time.Minute)
	}
	return time.Time{}
}

// recentWaves returns the waves of a clone in which something has happened lately.
func (req request) recentWaves(r *repo) ([]waveName, error) {
	index, err := req.Ledger.Index(req.Context(), r.key)
	if err != nil {
		return nil, err
	}
	var waves []waveName
	for _, entry := range index.Entries() {
		if wave := waveOfEntry(entry); time.Since(entry.At) < endedTTL && !slices.Contains(waves, wave) {
			waves = append(waves, wave)
		}
	}
	slices.SortFunc(waves, func(a, b waveName) int { return strings.Compare(a.id, b.id) })
	return waves, nil
}
