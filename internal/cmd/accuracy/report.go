package main

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// notApplied stands for the review of a fix that a way doesn't apply to.
const notApplied = "not-applied"

// printTable prints the counts of each project, and of all. A way's shares are of the fixes that were
// reviewed in that way.
func printTable(out io.Writer, projects []*project, results []*result, chosen []way) error {
	groups, headings := []string{"", "", ""}, []string{"project", "reviewed", "left out"}
	for _, w := range chosen {
		if w.partial {
			groups, headings = append(groups, w.name), append(headings, "applied")
		}
		for _, c := range w.columns {
			groups, headings = append(groups, w.name), append(headings, c.heading)
		}
	}
	rows := [][]string{groups, headings}
	for _, p := range projects {
		own := slices.DeleteFunc(slices.Clone(results), func(r *result) bool { return r.project != p })
		rows = append(rows, countRow(p.name, own, chosen))
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range append(rows, countRow("all", results, chosen)) {
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return table.Flush()
}

func countRow(name string, results []*result, chosen []way) []string {
	reviewed := slices.DeleteFunc(slices.Clone(results), func(r *result) bool { return r.leftOut })
	row := []string{name, strconv.Itoa(len(reviewed)), strconv.Itoa(len(results) - len(reviewed))}
	for _, w := range chosen {
		applied := slices.DeleteFunc(slices.Clone(reviewed), func(r *result) bool { return !r.applies(w) })
		if w.partial {
			row = append(row, strconv.Itoa(len(applied)))
		}
		for _, c := range w.columns {
			count := 0
			for _, r := range applied {
				if c.holds(r.records[w.name]) {
					count++
				}
			}
			row = append(row, share(count, len(applied)))
		}
	}
	return row
}

func (r *result) applies(w way) bool {
	_, reviewed := r.records[w.name]
	return reviewed
}

func share(count, total int) string {
	if total == 0 {
		return "-"
	}
	return fmt.Sprintf("%d (%.1f%%)", count, 100*float64(count)/float64(total))
}

// summary has a line for each fix, with tabs between its fields.
func summary(results []*result, chosen []way) string {
	headings := []string{"project", "fix"}
	for _, w := range chosen {
		headings = append(headings, w.name)
	}
	lines := []string{strings.Join(append(headings, "title", "other's title"), "\t")}
	for _, r := range results {
		fields := []string{r.project.name, r.id()}
		for _, w := range chosen {
			fields = append(fields, r.describe(w))
		}
		lines = append(lines, strings.Join(append(fields, r.fix.title, r.other.title), "\t"))
	}
	return strings.Join(lines, "\n") + "\n"
}

// describe gives a review in a few words, such as "met approve witnesses=2 test-changed".
func (r *result) describe(w way) string {
	if r.leftOut {
		return "left-out"
	}
	if !r.applies(w) {
		return notApplied
	}
	got, status := r.records[w.name], "unmet"
	if got.isMet() {
		status = "met"
	}
	return strings.Join(append([]string{status, got.Outcome, "witnesses=" + strconv.Itoa(len(got.Witnesses))}, got.rules()...), " ")
}
