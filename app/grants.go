package app

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/goccy/go-yaml"

	"wavegate/app/internal/loop"
	"wavegate/gitops"
	"wavegate/probe"
)

// grants holds the extra hosts and credentials that the operator gives each repository's setup
// commands, by OWNER/REPO in lower case.
type grants map[string]grant

type grant struct {
	Hosts []string          `yaml:"hosts"`
	Env   map[string]string `yaml:"env"`
	Forks bool              `yaml:"forks"` // a fork's code gets it too
}

func (g grants) of(s loop.Subject) probe.Access {
	if grant := g[strings.ToLower(s.Served)]; !s.Fork || grant.Forks {
		return probe.Access{Hosts: grant.Hosts, Env: grant.Env}
	}
	return probe.Access{}
}

func readGrants(path string) (grants, error) {
	if path == "" {
		return nil, nil
	}
	const mend = "write it as OWNER/REPO: {hosts: [npm.example.com], env: {NPM_TOKEN: '…'}}"
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, &gitops.InputError{Problem: err.Error(), Mend: "check WAVEGATE_GRANTS_FILE"}
	}
	var written grants
	if err := yaml.UnmarshalWithOptions(content, &written, yaml.Strict()); err != nil {
		// Report only the line number. The library's message would quote the secrets around the
		// error.
		if fault, ok := errors.AsType[yaml.Error](err); ok && fault.GetToken() != nil {
			path += fmt.Sprint(":", fault.GetToken().Position.Line)
		}
		return nil, &gitops.InputError{Problem: path + ": this is no list of grants", Mend: mend}
	}
	all := grants{}
	for repo, grant := range written {
		if owner, name, _ := strings.Cut(repo, "/"); owner == "" || name == "" || strings.ContainsAny(name, "/*") {
			return nil, &gitops.InputError{
				Problem: fmt.Sprintf("%s: %q names no one repository", path, repo), Mend: mend,
			}
		}
		if fault, ok := errors.AsType[*gitops.InputError](probe.Access{
			Hosts: grant.Hosts, Env: grant.Env,
		}.Check()); ok {
			return nil, &gitops.InputError{
				Problem: fmt.Sprintf("%s: %s: %s", path, repo, fault.Problem), Mend: fault.Mend,
			}
		}
		all[strings.ToLower(repo)] = grant
	}
	return all, nil
}
