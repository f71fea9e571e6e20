package policy

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml/ast"

	"wavegate/probe"
	"wavegate/review/internal/input"
)

// Parse reads a policy. Any fault is an InputError that names the line and the mend.
func Parse(file input.File) (*Policy, error) {
	p := Default()
	r, root, err := newReader(file)
	if err != nil {
		return nil, err
	}
	r.mapping(root, fields{
		"version": func(n ast.Node) {
			if version := r.text(n); version != "1" {
				r.fail(n, fmt.Sprintf("this wavegate reads version 1, not %q", version), "write version: 1, or upgrade wavegate")
			}
		},
		"branches": func(n ast.Node) { p.Branches = each(r, n, r.branchPattern) },
		"mode":     func(n ast.Node) { p.Observe = r.choice(n, "gate", "observe") == "observe" },
		"env":      func(n ast.Node) { p.Env = r.env(n) },
		"setup":    func(n ast.Node) { p.Setup = r.steps(n, false) },
		"services": func(n ast.Node) { p.Services = each(r, n, r.service) },
		"verify":   func(n ast.Node) { p.Verify = r.steps(n, true) },
		"tests": func(n ast.Node) {
			r.mapping(n, fields{
				"files":    func(n ast.Node) { p.TestFiles = each(r, n, r.glob) },
				"commands": func(n ast.Node) { p.TestCommands = each(r, n, r.command) },
				"timeout":  func(n ast.Node) { p.ProbeTimeout = r.timeout(n) },
			})
		},
		"protected":   func(n ast.Node) { p.Protected = each(r, n, r.glob) },
		"public_api":  func(n ast.Node) { p.PublicAPI = each(r, n, r.glob) },
		"user_facing": func(n ast.Node) { p.UserFacing = each(r, n, r.glob) },
		"falsify":     func(n ast.Node) { p.Falsify = r.duration(n) },
		"unproven":    func(n ast.Node) { p.DiscloseUnproven = r.choice(n, "block", "disclose") == "disclose" },
		"strict_prs":  func(n ast.Node) { p.StrictPRs = r.boolean(n) },
		"maintainers": func(n ast.Node) { p.Maintainers = each(r, n, r.text) },
		"bots":        func(n ast.Node) { p.Bots = each(r, n, r.text) },
		"fix_rounds":  func(n ast.Node) { p.FixRounds = r.count(n) },
		"confirm": func(n ast.Node) {
			p.Confirm = Confirm(r.choice(n, string(ConfirmAlways), string(ConfirmPublicAPI), string(ConfirmNever)))
		},
	})
	if r.err != nil {
		return nil, r.err
	}
	return p, nil
}

func (r *reader) steps(n ast.Node, verify bool) []Step {
	var names []string
	return each(r, n, func(n ast.Node) Step {
		step := r.step(n, verify)
		if step.Name == "" {
			step.Name = strings.Join(strings.Fields(step.Run+step.Check), " ")
			if step.Dir != "." {
				step.Name += " in " + step.Dir
			}
		}
		if verify && slices.Contains(names, step.Name) {
			r.fail(n, fmt.Sprintf("two commands are named %q", step.Name), "give each a name of its own")
		}
		names = append(names, step.Name)
		return step
	})
}

func (r *reader) step(n ast.Node, verify bool) Step {
	step := Step{Dir: ".", Timeout: DefaultTimeout}
	if !r.isMapping(n) {
		step.Run = r.command(n)
		return step
	}
	known := fields{
		"name":    func(n ast.Node) { step.Name = r.text(n) },
		"run":     func(n ast.Node) { step.Run = r.command(n) },
		"dir":     func(n ast.Node) { step.Dir = r.localPath(n, r.text(n)) },
		"paths":   func(n ast.Node) { step.Paths = each(r, n, r.glob) },
		"timeout": func(n ast.Node) { step.Timeout = r.timeout(n) },
	}
	if verify {
		known["check"] = func(n ast.Node) { step.Check = r.command(n) }
		known["first"] = func(n ast.Node) { step.First = r.boolean(n) }
		known["user_facing"] = func(n ast.Node) { step.UserFacing = r.boolean(n) }
		known["results"] = func(n ast.Node) {
			step.HasResults = true
			if report, ok := strings.CutPrefix(r.text(n), "junit:"); ok && strings.TrimSpace(report) != "" {
				step.JUnit = r.localPath(n, strings.TrimSpace(report))
			} else {
				r.choice(n, "go-json", "tap", "junit:PATH")
			}
		}
	}
	if r.mapping(n, known); step.Run+step.Check == "" {
		r.fail(n, "this entry has no command", "add run: COMMAND")
	} else if step.Run != "" && step.Check != "" {
		r.fail(n, "this entry has both run and check", "make two entries of it")
	}
	return step
}

func (r *reader) service(n ast.Node) (service probe.Service) {
	if !r.isMapping(n) {
		return probe.Service{Run: r.command(n)}
	}
	r.mapping(n, fields{
		"run":   func(n ast.Node) { service.Run = r.command(n) },
		"ready": func(n ast.Node) { service.Ready = r.command(n) },
	})
	if service.Run == "" {
		r.fail(n, "this service has no command", "add run: COMMAND")
	}
	return service
}

var variableName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func (r *reader) env(n ast.Node) map[string]string {
	env := map[string]string{}
	for _, pair := range r.pairs(n) {
		name := r.text(pair.Key)
		if !variableName.MatchString(name) {
			r.fail(pair.Key, fmt.Sprintf("%q can't name a variable", name), "use letters, digits and underscores")
		}
		env[name] = r.text(pair.Value)
	}
	return env
}

func (r *reader) command(n ast.Node) string {
	command := strings.TrimSpace(r.text(n))
	if command == "" {
		r.fail(n, "this command is empty", "write a command, or remove the entry")
	}
	return command
}

func (r *reader) glob(n ast.Node) string {
	glob := strings.TrimPrefix(strings.TrimPrefix(r.text(n), "./"), "/")
	switch {
	case glob == "" || !doublestar.ValidatePattern(glob):
		r.fail(n, fmt.Sprintf("%q is not a valid file pattern", glob), `write one such as "src/**/*.go"`)
	case strings.HasPrefix(glob, "!"):
		r.fail(n, "a file pattern can't be negated", "list the files that should match")
	}
	return strings.ReplaceAll(glob, `\`, "/")
}

func (r *reader) localPath(n ast.Node, text string) string {
	cleaned := path.Clean(strings.ReplaceAll(cmp.Or(text, "."), `\`, "/"))
	if !filepath.IsLocal(cleaned) {
		r.fail(n, fmt.Sprintf("%q leads out of the repository", text), "write a path from the repository's root")
	}
	return cleaned
}

func (r *reader) branchPattern(n ast.Node) string {
	pattern := r.text(n)
	if pattern == "" || strings.ContainsAny(strings.Replace(pattern, "{id}", "", 1), "{}?[ ") {
		r.fail(n, fmt.Sprintf("%q is not a branch pattern", pattern), `use * and at most one {id}, as in "wave/{id}-*"`)
	}
	return pattern
}
