// Package rowid makes and checks the ids of rows and waves, which stand in refs and file names.
package rowid

import (
	"strings"

	"wavegate/internal/lazy"
	"wavegate/review/internal/record"
)

var (
	wellFormed = lazy.Regexp(`^[A-Za-z0-9](\.?[\w-])*$`)
	plainName  = lazy.Regexp(`^[a-z][a-z0-9_]*([./-][a-z0-9_]+)*$`)
	unsafeRuns = lazy.Regexp(`[^a-z0-9]+`)
)

const longest = 80

// Hint tells a user what a valid id is.
const Hint = `use up to 80 letters, digits and dashes, other than "sib"`

// Valid reports whether a name can be an id. Refs are paths, so "sib" would block the siblings' refs.
func Valid(name string) bool {
	return wellFormed.MatchString(name) && len(name) <= longest && !strings.EqualFold(name, "sib") && !strings.HasSuffix(name, ".lock")
}

// IsIssueNumber reports whether an id is all digits, as that of a row with an issue is.
func IsIssueNumber(id string) bool { return id != "" && strings.Trim(id, "0123456789") == "" }

// KeyForm is the expression for an id of another tracker, such as ENG-142.
const KeyForm = `[A-Za-z][A-Za-z0-9_]{0,19}-[1-9]\d{0,8}`

var taskID = lazy.Regexp(`^(?:0*([1-9]\d{0,8})|(` + KeyForm + `))$`)

// OfTask returns a number without its leading zeros, a key in capitals, or "" for any other text. No key
// starts with PR- or MQ-, since those rows are pull requests and merge groups.
func OfTask(text string) string {
	m := taskID.FindStringSubmatch(strings.ToUpper(text))
	if m == nil || strings.HasPrefix(m[2], "PR-") || strings.HasPrefix(m[2], "MQ-") {
		return ""
	}
	return m[1] + m[2]
}

// OfBranch returns an id that is no issue's number and no other branch's id, even on a file system
// that ignores case.
func OfBranch(branch string) string {
	if name := strings.ReplaceAll(branch, "/", "--"); plainName.MatchString(branch) && Valid(name) {
		return name
	}
	name := strings.Trim(unsafeRuns.ReplaceAllString(strings.ToLower(branch), "-"), "-")
	return strings.TrimLeft(name[:min(len(name), longest-12)]+"---"+record.Digest(branch)[:8], "-") + "x"
}
