package probe

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/probe/internal/egress"
)

// Access is what setup commands get, and no others.
type Access struct {
	// Hosts are reached through a proxy: names, which may start with "*.", addresses and ranges, each with
	// a port or else for 80 and 443; "default" for the common registries; "*"; or "none". With no entry
	// at all, setup has the machine's own network.
	Hosts []string
	// Env holds credentials. Their values are redacted from what any command prints.
	Env map[string]string
}

var variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)

// Check returns a gitops.InputError for an entry that can't be used.
func (a Access) Check() error {
	if _, err := egress.Parse(a.Hosts); err != nil {
		return &gitops.InputError{Problem: err.Error(), Mend: "write hosts such as default, npm.example.com, *.example.com:8443, 10.1.2.3:4873 or 10.0.0.0/8"}
	}
	for name, value := range a.Env {
		if !variableName.MatchString(name) || strings.Contains(value, "\x00") {
			return &gitops.InputError{Problem: fmt.Sprintf("%q can't be a variable", name), Mend: "name it with letters, digits and underscores"}
		}
	}
	return nil
}

// With returns a runner whose setup commands get more. The access must have passed its Check.
func (r *Runner) With(more Access) *Runner {
	granted := *r
	granted.access = Access{slices.Concat(r.access.Hosts, more.Hosts), map[string]string{}}
	maps.Copy(granted.access.Env, r.access.Env)
	maps.Copy(granted.access.Env, more.Env)
	granted.secrets = slices.AppendSeq(slices.Clone(r.secrets), maps.Values(more.Env))
	return &granted
}
