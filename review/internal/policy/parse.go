package policy

import (
	"fmt"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/goccy/go-yaml/ast"

	"wavegate/internal/glob"
	"wavegate/internal/lazy"
	"wavegate/probe"
	"wavegate/review/internal/input"
	"wavegate/review/internal/risk"
	"wavegate/review/internal/yamltree"
)

type reader struct{ *yamltree.Reader }

// Parse reads a policy. Any fault is an InputError that names the line and the mend.
func Parse(file input.File) (*Policy, error) {
	p := Default()
	tree, root, err := yamltree.Open(file)
	if err != nil {
		return nil, err
	}
	r := reader{tree}
	r.Mapping(root, yamltree.Fields{
		"version":  r.Version,
		"branches": func(n ast.Node) { p.Branches = yamltree.Each(r.Reader, n, r.branchPattern) },
		"tasks":    func(n ast.Node) { p.Tasks = yamltree.Each(r.Reader, n, r.taskPattern) },
		"mode":     func(n ast.Node) { p.Observe = r.Choice(n, "gate", "observe") == "observe" },
		"env":      func(n ast.Node) { p.Env = r.env(n) },
		"setup":    func(n ast.Node) { p.Setup = r.steps(n, false) },
		"services": func(n ast.Node) { p.Services = yamltree.Each(r.Reader, n, r.service) },
		"verify":   func(n ast.Node) { p.Verify = r.steps(n, true) },
		"checkout": func(n ast.Node) {
			r.Mapping(n, yamltree.Fields{
				"submodules": func(n ast.Node) { p.Checkout.Submodules = r.Boolean(n) },
				"lfs":        func(n ast.Node) { p.Checkout.LFS = r.Boolean(n) },
			})
		},
		"tests": func(n ast.Node) {
			r.Mapping(n, yamltree.Fields{
				"files":    func(n ast.Node) { p.TestFiles = yamltree.Each(r.Reader, n, r.glob) },
				"commands": func(n ast.Node) { p.TestCommands = yamltree.Each(r.Reader, n, r.command) },
				"timeout":  func(n ast.Node) { p.ProbeTimeout = r.Timeout(n) },
			})
		},
		"protected":    func(n ast.Node) { p.Protected = yamltree.Each(r.Reader, n, r.glob) },
		"public_api":   func(n ast.Node) { p.PublicAPI = yamltree.Each(r.Reader, n, r.glob) },
		"user_facing":  func(n ast.Node) { p.UserFacing = yamltree.Each(r.Reader, n, r.glob) },
		"falsify":      func(n ast.Node) { p.Falsify = r.Duration(n) },
		"unproven":     func(n ast.Node) { p.DiscloseUnproven = r.Choice(n, "block", "disclose") == "disclose" },
		"strict_prs":   func(n ast.Node) { p.StrictPRs = r.Boolean(n) },
		"maintainers":  func(n ast.Node) { p.Maintainers = yamltree.Each(r.Reader, n, r.Text) },
		"bots":         func(n ast.Node) { p.Bots = yamltree.Each(r.Reader, n, r.Text) },
		"fix_rounds":   func(n ast.Node) { p.FixRounds = r.Count(n) },
		"foresight":    func(n ast.Node) { p.Foresight = r.Boolean(n) },
		"expectations": func(n ast.Node) { p.Expectations = r.LocalPath(n, r.Text(n)) },
		"notify": func(n ast.Node) {
			r.Mapping(n, yamltree.Fields{
				"dispatch": func(n ast.Node) {
					p.Notify.Dispatch = r.matching(n, eventType, "an event type", "write one such as wavegate-fix")
				},
				"mention": func(n ast.Node) {
					p.Notify.Mention = "@" + strings.TrimPrefix(r.matching(n, login, "a login", `write one such as "@claude"`), "@")
				},
				"quiet": func(n ast.Node) { p.Notify.Quiet = r.Duration(n) },
			})
		},
		"plan": func(n ast.Node) {
			r.Mapping(n, yamltree.Fields{
				"written": func(n ast.Node) { p.PlanFrom = r.class(n) },
				"nod":     func(n ast.Node) { p.NodFrom = r.class(n) },
			})
		},
		"confirm": func(n ast.Node) {
			p.Confirm = Confirm(r.Choice(n, string(ConfirmAlways), string(ConfirmPublicAPI), string(ConfirmNever)))
		},
	})
	if r.Err() != nil {
		return nil, r.Err()
	}
	return p, nil
}

func (r reader) steps(n ast.Node, verify bool) []Step {
	names := map[string]bool{}
	return yamltree.Each(r.Reader, n, func(n ast.Node) Step {
		step := r.step(n, verify)
		if step.Name == "" {
			step.Name = strings.Join(strings.Fields(step.Run+step.Check), " ")
			if step.Dir != "." {
				step.Name += " in " + step.Dir
			}
		}
		if verify && names[step.Name] {
			r.Fail(n, fmt.Sprintf("two commands are named %q", step.Name), "give each a name of its own")
		}
		names[step.Name] = true
		return step
	})
}

func (r reader) step(n ast.Node, verify bool) Step {
	step := Step{Dir: ".", Timeout: DefaultTimeout}
	if !r.IsMapping(n) {
		step.Run = r.command(n)
		return step
	}
	var status string
	known := yamltree.Fields{
		"name":    func(n ast.Node) { step.Name = r.Text(n) },
		"run":     func(n ast.Node) { step.Run = r.command(n) },
		"dir":     func(n ast.Node) { step.Dir = r.LocalPath(n, r.Text(n)) },
		"paths":   func(n ast.Node) { step.Paths = yamltree.Each(r.Reader, n, r.glob) },
		"timeout": func(n ast.Node) { step.Timeout = r.Timeout(n) },
	}
	if verify {
		known["check"] = func(n ast.Node) { step.Check = r.command(n) }
		known["status"] = func(n ast.Node) { status = r.command(n) }
		known["first"] = func(n ast.Node) { step.First = r.Boolean(n) }
		known["user_facing"] = func(n ast.Node) { step.UserFacing = r.Boolean(n) }
		known["unmatched"] = func(n ast.Node) { step.Unmatched = r.Boolean(n) }
		known["results"] = func(n ast.Node) {
			step.HasResults = true
			if report, ok := strings.CutPrefix(r.Text(n), "junit:"); ok && strings.TrimSpace(report) != "" {
				step.JUnit = r.LocalPath(n, strings.TrimSpace(report))
			} else {
				step.Format = probe.Format(r.Choice(n, "go-json", "tap", "junit:PATH"))
			}
		}
	}
	r.Mapping(n, known)
	if status != "" && step.Run+step.Check != "" {
		r.Fail(n, "this entry has status beside run or check", "make two entries of it")
	} else if status != "" {
		step.Check, step.IsStatus = status, true
	} else if step.Run+step.Check == "" {
		r.Fail(n, "this entry has no command", "add run: COMMAND")
	} else if step.Run != "" && step.Check != "" {
		r.Fail(n, "this entry has both run and check", "make two entries of it")
	}
	return step
}

func (r reader) service(n ast.Node) (service probe.Service) {
	if !r.IsMapping(n) {
		return probe.Service{Run: r.command(n)}
	}
	r.Mapping(n, yamltree.Fields{
		"run":   func(n ast.Node) { service.Run = r.command(n) },
		"ready": func(n ast.Node) { service.Ready = r.command(n) },
	})
	if service.Run == "" {
		r.Fail(n, "this service has no command", "add run: COMMAND")
	}
	return service
}

var variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)

func (r reader) env(n ast.Node) map[string]string {
	env := map[string]string{}
	for _, pair := range r.Pairs(n) {
		name := r.Text(pair.Key)
		if !variableName.MatchString(name) {
			r.Fail(pair.Key, fmt.Sprintf("%q can't name a variable", name), "use letters, digits and underscores")
		}
		env[name] = r.Text(pair.Value)
	}
	return env
}

func (r reader) command(n ast.Node) string {
	command := strings.TrimSpace(r.Text(n))
	if command == "" {
		r.Fail(n, "this command is empty", "write a command, or remove the entry")
	}
	return command
}

func (r reader) glob(n ast.Node) string {
	pattern := strings.TrimPrefix(strings.TrimPrefix(r.Text(n), "./"), "/")
	switch {
	case glob.HasTooManyChoices(pattern):
		r.Fail(n, fmt.Sprintf("this file pattern's braces stand for more than %d patterns", glob.MaxChoices), "use * instead")
	case pattern == "" || !doublestar.ValidatePattern(pattern):
		r.Fail(n, fmt.Sprintf("%q is not a valid file pattern", pattern), `write one such as "src/**/*.go"`)
	case strings.HasPrefix(pattern, "!"):
		r.Fail(n, "a file pattern can't be negated", "list the files that should match")
	}
	return strings.ReplaceAll(pattern, `\`, "/")
}

func (r reader) branchPattern(n ast.Node) string {
	pattern := r.Text(n)
	if rest, _ := cutPlaceholder(pattern); pattern == "" || strings.ContainsAny(rest, "{}?[ ") {
		r.Fail(n, fmt.Sprintf("%q is not a branch pattern", pattern), `use * and at most one {id} or {key}, as in "wave/{id}-*"`)
	}
	return pattern
}

func (r reader) taskPattern(n ast.Node) TaskPattern {
	pattern := r.LocalPath(n, strings.TrimPrefix(strings.ReplaceAll(r.Text(n), `\`, "/"), "/"))
	if rest, found := cutPlaceholder(pattern); !found || strings.ContainsAny(rest, "{}") {
		r.Fail(n, fmt.Sprintf("%q is not a pattern of task files", pattern), `use * and exactly one {id} or {key}, as in "backlog/task-{id}.md"`)
	}
	return TaskPattern(pattern)
}

// cutPlaceholder takes one placeholder out of a pattern.
func cutPlaceholder(pattern string) (rest string, found bool) {
	for _, place := range []string{numberPlace, keyPlace} {
		if before, after, found := strings.Cut(pattern, place); found {
			return before + after, true
		}
	}
	return pattern, false
}

var (
	eventType = lazy.Regexp(`^[\w.:-]{1,100}$`)
	login     = lazy.Regexp(`^@?[A-Za-z0-9][\w-]*(/[\w.-]+|\[bot\])?$`)
)

func (r reader) matching(n ast.Node, form *lazy.Pattern, what, mend string) string {
	text := r.Text(n)
	if !form.MatchString(text) {
		r.Fail(n, fmt.Sprintf("%q is not %s", text, what), mend)
	}
	return text
}

func (r reader) class(n ast.Node) risk.Class {
	class, known := risk.Parse(r.Text(n))
	if !known {
		r.Fail(n, fmt.Sprintf("%q is not a risk class", r.Text(n)), "use one of "+strings.Join(risk.Names(), ", "))
	}
	return class
}
