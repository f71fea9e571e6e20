// Package changetest makes diffs in memory, for tests of the code that works on plain values.
package changetest

import (
	"maps"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/review/internal/change"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
)

// Files maps paths to contents.
type Files map[string]string

// Diff returns the change that edits make to the anchor's files. An edit with no content deletes its
// file. Each changed file has one hunk, from its first changed line to its last, and none is a rename.
func Diff(p *policy.Policy, anchor, edits Files) *change.Diff {
	contents := map[gitops.OID]string{}
	entry := func(content string) gitops.Entry {
		if content == "" {
			return gitops.Entry{}
		}
		id := gitops.OID(record.Digest(content))
		contents[id] = content
		return gitops.Entry{Mode: "100644", ID: id}
	}
	tree := gitops.Tree{}
	for name, content := range anchor {
		tree[name] = entry(content)
	}
	var changes []gitops.Change
	for _, name := range slices.Sorted(maps.Keys(edits)) {
		changes = append(changes, gitops.Change{
			Path: name, OldPath: name, Old: tree[name], New: entry(edits[name]), Hunks: []gitops.Hunk{hunk(anchor[name], edits[name])},
		})
		tree[name] = entry(edits[name])
	}
	maps.DeleteFunc(tree, func(_ string, e gitops.Entry) bool { return !e.Exists() })
	return change.New(p, tree, changes, contents)
}

// Apply returns the files that edits make of the anchor's.
func Apply(anchor, edits Files) Files {
	head := Files{}
	maps.Copy(head, anchor)
	maps.Copy(head, edits)
	maps.DeleteFunc(head, func(_, content string) bool { return content == "" })
	return head
}

func hunk(before, after string) gitops.Hunk {
	h := gitops.Hunk{Line: 1, Removed: slices.Collect(strings.Lines(before)), Added: slices.Collect(strings.Lines(after))}
	for len(h.Removed) > 0 && len(h.Added) > 0 && h.Removed[0] == h.Added[0] {
		h.Line, h.Removed, h.Added = h.Line+1, h.Removed[1:], h.Added[1:]
	}
	for len(h.Removed) > 0 && len(h.Added) > 0 && h.Removed[len(h.Removed)-1] == h.Added[len(h.Added)-1] {
		h.Removed, h.Added = h.Removed[:len(h.Removed)-1], h.Added[:len(h.Added)-1]
	}
	return h
}
