package gitops

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"fmt"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

// treeEntry is an entry of a tree object. Its id is raw bytes. The zero treeEntry is an absent one.
type treeEntry struct {
	mode filemode.FileMode
	id   string
}

func (e treeEntry) isFolder() bool { return e.mode == filemode.Dir }

func (e treeEntry) isFile() bool { return e.mode == filemode.Regular || e.mode == filemode.Executable }

// clash is a file that both sides of a merge changed in place, or both added. How it merges depends
// only on its versions and the attributes. An added one may have been moved there: while the other side
// leaves its old path alone, git merges it like any that was added.
type clash struct {
	path               string
	base, ours, theirs treeEntry
}

func (c clash) key() string {
	return fmt.Sprintf("%o %x %o %x %o %x %s",
		c.base.mode, c.base.id, c.ours.mode, c.ours.id, c.theirs.mode, c.theirs.id, c.path)
}

// overlaps compares trees in this process. It reads only the folders that both sides of a pair changed,
// and compares each side's once.
//
// It steps through the raw tree objects, and decodes only the entries that differ. go-git's decoder
// allocates for every entry, and can't read SHA-256 trees.
type overlaps struct {
	objects     *objects
	idSize      int
	trees       map[string][]byte                     // by raw id
	cachedBytes int                                   // in trees
	changes     map[[2]string]map[string][2]treeEntry // results of compare
}

const maxCachedBytes = 32 << 20

// of returns the files under dir that both sides changed or added, given the raw ids of three trees.
// plain is false if the sides overlap in any other way, such as a deletion, and then git must merge them.
//
// Every conflict needs an entry that differs from the base on both sides. That holds for renames too: a
// rename matters only if the other side touched its source or its target, and a folder's only if the
// folder is gone from one side and changed on the other. Even the same change on both sides isn't
// safe: one may have deleted a file that the other renamed.
func (o *overlaps) of(dir string, base, ours, theirs string) (clashes []clash, plain bool, err error) {
	mine, err := o.compare(base, ours)
	if err != nil {
		return nil, false, err
	}
	others, err := o.compare(base, theirs)
	if err != nil {
		return nil, false, err
	}
	fewer := mine
	if len(others) < len(mine) {
		fewer = others
	}
	for name := range fewer {
		left, isMine := mine[name]
		right, isOthers := others[name]
		switch was, a, b := left[0], left[1], right[1]; {
		case !isMine || !isOthers:
		case (was.isFile() || was == treeEntry{}) && a.isFile() && b.isFile():
			clashes = append(clashes, clash{dir + name, was, a, b})
		case a.isFolder() && b.isFolder() && (was.isFolder() || was == treeEntry{}):
			within, plain, err := o.of(dir+name+"/", was.id, a.id, b.id)
			if !plain {
				return nil, false, err
			}
			clashes = append(clashes, within...)
		default:
			return nil, false, nil
		}
	}
	return clashes, true, nil
}

// compare returns the entries that differ between two trees, before and after. An empty id
// stands for the empty tree.
func (o *overlaps) compare(base, side string) (map[string][2]treeEntry, error) {
	changes, known := o.changes[[2]string{base, side}]
	if known || base == side {
		return changes, nil
	}
	before, err := o.tree(base)
	after, afterErr := o.tree(side)
	err = cmp.Or(err, afterErr)
	changes = map[string][2]treeEntry{}
	note := func(entry []byte, when int) {
		mode, rest, _ := bytes.Cut(entry, []byte(" "))
		name := string(rest[:len(rest)-o.idSize-1])
		change := changes[name]
		change[when] = treeEntry{parseMode(string(mode)), string(rest[len(name)+1:])}
		changes[name] = change
	}
	for err == nil && len(before)+len(after) > 0 {
		switch old, now := o.first(before), o.first(after); {
		case (old == nil && len(before) > 0) || (now == nil && len(after) > 0):
			return nil, fmt.Errorf("the tree %x or %x is malformed", base, side)
		case bytes.Equal(old, now):
			before, after = before[len(old):], after[len(now):]
		case now == nil || (old != nil && bytes.Compare(o.sortKey(old), o.sortKey(now)) <= 0):
			note(old, 0)
			before = before[len(old):]
		default:
			note(now, 1)
			after = after[len(now):]
		}
	}
	o.changes[[2]string{base, side}] = changes
	return changes, err
}

func (o *overlaps) tree(id string) ([]byte, error) {
	if content, known := o.trees[id]; known || id == "" {
		return content, nil
	}
	kind, content, err := o.objects.read(hex.EncodeToString([]byte(id)))
	if err != nil || kind != "tree" {
		return nil, cmp.Or(err, fmt.Errorf("the tree %x is %s", id, kind))
	}
	o.cachedBytes += len(content)
	if o.cachedBytes > maxCachedBytes {
		o.trees, o.cachedBytes = map[string][]byte{}, len(content)
	}
	o.trees[id] = content
	return content, nil
}

// first returns a tree's first entry, "MODE NAME\0ID", or nil if it has no whole one.
func (o *overlaps) first(tree []byte) []byte {
	space, end := bytes.IndexByte(tree, ' '), bytes.IndexByte(tree, 0)
	if space < 0 || end < space || end+o.idSize >= len(tree) {
		return nil
	}
	return tree[:end+1+o.idSize]
}

// sortKey is an entry's name as git orders it: a folder's ends in a slash.
func (o *overlaps) sortKey(entry []byte) []byte {
	mode, name, _ := bytes.Cut(entry[:len(entry)-o.idSize-1], []byte(" "))
	if parseMode(string(mode)) == filemode.Dir {
		return append(bytes.Clone(name), '/')
	}
	return name
}
