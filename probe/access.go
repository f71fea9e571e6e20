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

// Access is the network access and the credentials that only setup commands get.
type Access struct {
	// Hosts lists what setup may reach, through a proxy. An entry is a name (which may start with
	// "*."), an address or a range, with an optional port that defaults to 80 and 443. "default"
	// means the common registries, "*" any public host, and "none" nothing. With no entries, setup
	// uses the machine's own network.
	Hosts []string
	// Env holds credentials. Their values are redacted from what any command prints.
	Env map[string]string
}

var variableName = lazy.Regexp(`^[A-Za-z_]\w*$`)

// Check returns a gitops.InputError for an entry that can't be used.
func (a Access) Check() error {
	if _, err := egress.Parse(a.Hosts); err != nil {
		return &gitops.InputError{
			Problem: err.Error(),
			Mend:    "write hosts such as default, npm.example.com, *.example.com:8443, 10.1.2.3:4873 or 10.0.0.0/8",
		}
	}
	for name, value := range a.Env {
		if !variableName.MatchString(name) || strings.Contains(value, "\x00") {
			return &gitops.InputError{
				Problem: fmt.Sprintf("%q can't be a variable", name),
				Mend:    "name it with letters, digits and underscores",
			}
		}
	}
	return nil
}

// With returns a runner whose setup commands get additional access, which must have passed Check.
func (r *Runner) With(more Access) *Runner {
	granted := *r
	granted.access = Access{slices.Concat(r.access.Hosts, more.Hosts), map[string]string{}}
	maps.Copy(granted.access.Env, r.access.Env)
	maps.Copy(granted.access.Env, more.Env)
	granted.secrets = slices.AppendSeq(slices.Clone(r.secrets), maps.Values(more.Env))
	return &granted
}
