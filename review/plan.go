package review

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/ast"

	"wavegate/gitops"
	"wavegate/review/internal/rowid"
	"wavegate/review/internal/yamltree"
)

// Plan is waves of rows, to be worked on in order.
type Plan struct {
	Name  string     `json:"name"`
	Waves []PlanWave `json:"waves"`
}

// PlanWave is rows that are worked on side by side.
type PlanWave struct {
	Name        string    `json:"name"`
	NeedsPerson bool      `json:"needsPerson,omitempty"` // its mode is hitl
	Rows        []PlanRow `json:"rows"`
}

// PlanRow is one issue, and the branch that is to answer it.
type PlanRow struct {
	ID      string   `json:"id"`
	Issue   string   `json:"issue"` // a path from the plan's folder, a number, or another tracker's key
	Branch  string   `json:"branch"`
	Outputs []string `json:"outputs,omitempty"`
}

// ReadPlan reads a plan file. Any fault is a gitops.InputError that names the line and the mend.
func ReadPlan(file File) (plan Plan, err error) {
	tree, root, err := yamltree.Open(file)
	if err != nil {
		return plan, err
	}
	r := planReader{tree, map[string]bool{}}
	r.Mapping(root, yamltree.Fields{
		"version": r.Version,
		"name":    func(n ast.Node) { plan.Name = r.name(n, "plan") },
		"waves":   func(n ast.Node) { plan.Waves = yamltree.Each(tree, n, r.wave) },
	})
	switch {
	case r.Err() != nil:
		return Plan{}, r.Err()
	case plan.Name == "":
		return Plan{}, file.Error(1, "the plan has no name", "add name: NAME")
	case len(plan.Waves) == 0:
		return Plan{}, file.Error(1, "the plan has no waves", "add waves:, each with a name and rows")
	}
	return plan, nil
}

type planReader struct {
	*yamltree.Reader
	taken map[string]bool
}

// once refuses a second use of a name. Refs and folders may ignore case, so this does too.
func (r planReader) once(n ast.Node, kind, name string) {
	key := kind + " " + strings.ToLower(name)
	if r.taken[key] {
		r.Fail(n, fmt.Sprintf("the %s %q is in the plan twice", kind, name), "give each its own")
	}
	r.taken[key] = true
}

func (r planReader) name(n ast.Node, kind string) string {
	name := strings.TrimSpace(r.Text(n))
	if !rowid.Valid(name) {
		r.Fail(n, fmt.Sprintf("%q can't name a %s", name, kind), rowid.Hint)
	}
	r.once(n, kind, name)
	return name
}

func (r planReader) wave(n ast.Node) (wave PlanWave) {
	r.Mapping(n, yamltree.Fields{
		"name": func(n ast.Node) { wave.Name = r.name(n, "wave") },
		"mode": func(n ast.Node) { wave.NeedsPerson = r.Choice(n, "afk", "hitl") == "hitl" },
		"rows": func(n ast.Node) { wave.Rows = yamltree.Each(r.Reader, n, r.row) },
	})
	if wave.Name == "" || len(wave.Rows) == 0 {
		r.Fail(n, "a wave needs a name and rows", "add name: NAME, and rows:, each with an id, an issue and a branch")
	}
	return wave
}

func (r planReader) row(n ast.Node) (row PlanRow) {
	r.Mapping(n, yamltree.Fields{
		"id":      func(n ast.Node) { row.ID = r.name(n, "row") },
		"issue":   func(n ast.Node) { row.Issue = strings.ReplaceAll(strings.TrimSpace(r.Text(n)), `\`, "/") },
		"branch":  func(n ast.Node) { row.Branch = r.branch(n) },
		"outputs": func(n ast.Node) { row.Outputs = yamltree.Each(r.Reader, n, r.output) },
	})
	for _, field := range [][3]string{{row.ID, "id", `"1"`}, {row.Issue, "issue", "FILE, or its number without a #"}, {row.Branch, "branch", "wave/" + cmp.Or(row.ID, "1") + "-NAME"}} {
		if field[0] == "" {
			r.Fail(n, "this row has no "+field[1], fmt.Sprintf("add %s: %s", field[1], field[2]))
		}
	}
	return row
}

func (r planReader) branch(n ast.Node) string {
	branch := strings.TrimSpace(r.Text(n))
	if err := gitops.CheckBranchName(branch); err != nil {
		r.Fail(n, err.Error(), "write one such as wave/1-discount")
	}
	r.once(n, "branch", branch)
	return branch
}

func (r planReader) output(n ast.Node) string {
	output := r.LocalPath(n, r.Text(n))
	if output == "." {
		r.Fail(n, "this output names no file", "write a path from the repository's root")
	}
	return output
}
