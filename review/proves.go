package review

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/probe"
	"wavegate/review/internal/contract"
	"wavegate/review/internal/source"
)

// choice is the probe that was chosen for a criterion, or why there is none.
type choice struct {
	criterion contract.Criterion
	deferred  string // why it isn't checked now
	job       *job
	chosenBy  string
	commit    string // the short id of the commit whose Proves: line chose it
	refused   string // why a probe that was named isn't run
}

const (
	byIssue  = "issue"
	byBranch = "branch"
	byJudge  = "judge"
)

// chooseProbes finds each criterion's probe: the issue's, or else that of the newest Proves: line.
func (f *facts) chooseProbes() {
	for i, criterion := range f.contract.Criteria {
		c := choice{criterion: criterion}
		withheld := slices.DeleteFunc(criterion.Needs(), func(name string) bool { return slices.Contains(f.request.Capabilities, name) })
		switch {
		case criterion.Gate() != "":
			c.deferred = "the issue marks it " + criterion.Gate()
		case len(withheld) > 0:
			c.deferred = "it needs " + strings.Join(withheld, " and ") + ", which this wavegate isn't granted"
		case criterion.Probe != "" && f.request.Issues[f.sources[i]].Untrusted:
			c.refused = "the issue's probe wasn't run, because its author has no write access"
		case criterion.Probe != "":
			c.job, c.chosenBy = f.probeJob(probe.Command{Line: criterion.Probe}, criterion.Probe), byIssue
			// The branch's own choice of command never gets the network.
			c.job.Online = slices.Contains(criterion.Needs(), "network")
		}
		f.choices = append(f.choices, c)
	}

	f.proofs = map[string]string{}
	settled := map[int]bool{}
	for _, commit := range f.commits {
		for _, line := range slices.Backward(f.parseProves(commit.Message)) {
			if line.number < 1 || line.number > len(f.choices) {
				if len(f.request.Issues) > 0 {
					f.notes = append(f.notes, fmt.Sprintf("Commit %s proves criterion %d, which the issue doesn't have.", commit.ID.Short(), line.number))
				}
				continue
			}
			c := &f.choices[line.number-1]
			stale := f.isStale(digest(fmt.Sprint(line.number, commit.Message))[:16], c.criterion.Text)
			if c.deferred != "" || c.job != nil || settled[line.number] {
				continue
			}
			if stale {
				c.refused = fmt.Sprintf("the Proves: line in %s is from before the criteria were renumbered", commit.ID.Short())
				continue
			}
			settled[line.number], c.commit = true, commit.ID.Short()
			if command, err := f.readCommand(line.command); err != nil {
				c.refused = fmt.Sprintf("the Proves: line in %s wasn't run: %v", c.commit, err)
			} else {
				c.job, c.chosenBy, c.refused = f.probeJob(command, line.command), byBranch, ""
			}
		}
	}
}

func (f *facts) probeJob(command probe.Command, line string) *job {
	command.Timeout = f.policy.ProbeTimeout
	return &job{command, line, "probe"}
}

// isStale binds a Proves: line to the criterion that its number first stood for, and reports whether
// the number now stands for another. A small edit of the criterion's wording is no other.
func (f *facts) isStale(key, criterion string) bool {
	bound := criterion
	if previous := f.request.Previous; previous != nil {
		bound = cmp.Or(previous.Proofs[key], bound)
	}
	f.proofs[key] = bound
	moved := slices.ContainsFunc(f.contract.Criteria, func(c contract.Criterion) bool { return c.Text == bound })
	return bound != criterion && (moved || source.Similarity(source.Words(bound), source.Words(criterion)) < 0.85)
}

type provesLine struct {
	number  int
	command string
}

// Git reads trailers from a message's last paragraph only, so the lines are found by hand.
var provesPattern = lazy.Regexp(`(?im)^[ \t*-]*proves:[ \t]*(?:#(\d+)/|#|AC ?)?(\d+(?: ?, ?\d+)*)[:.]?[ \t]+(\S.*?)[ \t\r]*$`)

// parseProves returns a commit message's Proves: lines, but for those that name another issue. Their
// numbers count through the criteria of all the issues.
func (f *facts) parseProves(message string) (lines []provesLine) {
	for _, m := range provesPattern.FindAllStringSubmatch(message, -1) {
		offset, count := 0, len(f.sources)
		if m[1] != "" {
			issue := slices.IndexFunc(f.request.Issues, func(issue Issue) bool {
				number := cmp.Or(issue.Number, f.request.Row)
				return number == m[1] || !isNumber(number)
			})
			if offset = slices.Index(f.sources, issue); offset < 0 {
				continue
			}
			count, _ = slices.BinarySearch(f.sources[offset:], issue+1)
		}
		for digits := range strings.SplitSeq(m[2], ",") {
			if number, _ := strconv.Atoi(strings.TrimSpace(digits)); number <= count || offset+count == len(f.sources) {
				lines = append(lines, provesLine{offset + number, strings.Trim(m[3], "`")})
			}
		}
	}
	return lines
}

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// readCommand reads a command that the branch chose. It gets no shell: only quotes mean anything,
// and a leading "cd DIR &&".
func (f *facts) readCommand(line string) (probe.Command, error) {
	args, closed := splitWords(line)
	if !closed {
		return probe.Command{}, fmt.Errorf("a quote in %q isn't closed", line)
	}
	dir := "."
	if len(args) > 3 && args[0] == "cd" && args[2] == "&&" && filepath.IsLocal(args[1]) {
		dir, args = path.Clean(args[1]), args[3:]
	}
	if !f.policy.IsTestCommand(args) {
		return probe.Command{}, fmt.Errorf("%q doesn't start with one of the policy's test commands (%s)", line, prose.Listed(f.policy.TestCommands, 4))
	}
	return probe.Command{Args: args, Dir: dir}, nil
}

var (
	shellWord  = lazy.Regexp(`(?:'[^']*'|"(?:\\.|[^"\\])*"|[^\s'"])+|['"]`)
	quotedPart = lazy.Regexp(`'[^']*'|"(?:\\.|[^"\\])*"`)
	bareWord   = lazy.Regexp(`^[\w@%+=:,./-]+$`)
)

func splitWords(line string) (words []string, closed bool) {
	for _, word := range shellWord.FindAllString(line, -1) {
		if word == `'` || word == `"` {
			return nil, false
		}
		words = append(words, quotedPart.ReplaceAllStringFunc(word, func(part string) string {
			if part[0] == '"' {
				return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(part[1 : len(part)-1])
			}
			return part[1 : len(part)-1]
		}))
	}
	return words, true
}

// quote spells a word so that both a shell and splitWords read it back.
func quote(word string) string {
	if bareWord.MatchString(word) {
		return word
	}
	return "'" + strings.ReplaceAll(word, "'", `'"'"'`) + "'"
}

// commandIn spells a command that runs in a folder.
func commandIn(dir, command string) string {
	if dir == "." || dir == "" {
		return command
	}
	return "cd " + quote(dir) + " && " + command
}
