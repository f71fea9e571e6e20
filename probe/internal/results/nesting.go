package results

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// longestHeading bounds what many tests repeat in their names, so that the results grow no faster
// than the output.
const longestHeading = 1024

// bounded returns a heading, or a digest in place of one that is too long.
func bounded(heading string) string {
	if len(heading) <= longestHeading {
		return heading
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(heading)))[:16]
}

// nested returns the name of a test in a group, which may be "".
func nested(group, name string) string {
	if group == "" {
		return name
	}
	return group + " > " + name
}

// outline holds the open groups of a runner that indents its tests, the outermost first.
type outline []group

type group struct{ name, fullName string }

// open starts a group at a depth, and ends those that were open at that depth or deeper.
func (o *outline) open(depth int, name string) {
	o.closeTo(depth)
	*o = append(*o, group{name, bounded(o.nameAt(depth, name))})
}

func (o *outline) closeTo(depth int) { *o = (*o)[:min(len(*o), depth)] }

// nameAt returns the full name of a test at a depth.
func (o *outline) nameAt(depth int, name string) string {
	if depth = min(len(*o), depth); depth == 0 {
		return name
	}
	return nested((*o)[depth-1].fullName, name)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
