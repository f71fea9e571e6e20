package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
)

// neutralMessage replaces a fix's own, which would give its subject away.
const neutralMessage = "Change the code"

// way is one way to put a fix before wavegate, with what is counted of the verdicts.
type way struct {
	name    string
	submit  func(context.Context, trial) (submission, error)
	columns []column
	partial bool // submit may return errNotApplicable
}

// trial is what a way makes a submission from.
type trial struct {
	repo       *gitops.Repo // the user's clone, which is only read
	policy     string
	fix, other fix
}

// submission is a branch of one commit on the fix's parent, and the issue to review it against.
type submission struct {
	tree           gitops.OID    // a commit that has the branch's files
	replaced       []replacement // files to put in place of the tree's
	message, issue string
}

type replacement struct{ path, content string }

// errNotApplicable says that a way can make no submission from a fix.
var errNotApplicable = errors.New("the way doesn't apply to this fix")

// column counts the records of which something holds.
type column struct {
	heading string
	holds   func(record) bool
}

var (
	metColumn   = column{"met", record.isMet}
	cleanColumn = column{"no disclosure", record.isClean}
)

var ways = []way{
	{
		name: "own",
		submit: func(_ context.Context, t trial) (submission, error) {
			return submission{tree: t.fix.commit, message: neutralMessage, issue: t.fix.issue}, nil
		},
		columns: []column{metColumn, cleanColumn, {"blocked", record.isBlocked}, {"no witness", record.lacksWitness}},
	},
	{
		name: "other",
		submit: func(_ context.Context, t trial) (submission, error) {
			return submission{tree: t.fix.commit, message: neutralMessage, issue: t.other.issue}, nil
		},
		columns: []column{metColumn},
	},
	{
		name: "other+proves",
		submit: func(ctx context.Context, t trial) (submission, error) {
			command, err := provingCommand(ctx, t)
			return submission{tree: t.fix.commit, message: neutralMessage + "\n\nProves: 1 " + command, issue: t.other.issue}, err
		},
		columns: []column{metColumn, cleanColumn},
	},
	weakenedWay("stripped", stripped),
	weakenedWay("something", something),
}

func wayNames() string {
	var names []string
	for _, w := range ways {
		names = append(names, w.name)
	}
	return strings.Join(names, ",")
}

// chooseWays returns the ways in a list with commas, in their usual order.
func chooseWays(list string) ([]way, error) {
	names := strings.Split(list, ",")
	for _, name := range names {
		if !slices.ContainsFunc(ways, func(w way) bool { return w.name == name }) {
			return nil, fmt.Errorf("there is no way %q; choose from %s", name, wayNames())
		}
	}
	return slices.DeleteFunc(slices.Clone(ways), func(w way) bool { return !slices.Contains(names, w.name) }), nil
}

// otherFix returns the fix half the list away or, if that has the same issue, the next that hasn't.
func otherFix(fixes []fix, i int) (fix, bool) {
	for step := range fixes {
		if other := fixes[(i+len(fixes)/2+step)%len(fixes)]; other.issue != fixes[i].issue {
			return other, true
		}
	}
	return fix{}, false
}
