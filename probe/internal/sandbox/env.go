package sandbox

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"wavegate/internal/lang"
)

// toolchain is what the programs of all languages need.
var toolchain = lang.Toolchains()

// defaults keep tools from waiting for a person, and make their output readable.
var defaults = map[string]string{
	"CI":                  "true",
	"LANG":                "C.UTF-8",
	"TZ":                  "UTC",
	"TERM":                "dumb",
	"NO_COLOR":            "1",
	"GIT_TERMINAL_PROMPT": "0",
}

// environment returns a command's whole environment.
func (s *Sandbox) environment(ws *Workspace, command Command) []string {
	env := maps.Clone(defaults)
	maps.Copy(env, toolchain.Env)
	maps.Copy(env, ws.view.env)
	maps.Copy(env, ws.Env)
	env["GIT_CONFIG_SYSTEM"] = ws.gitConfig()
	inherit := slices.Concat(toolchain.Inherited, toolchain.Certificates)
	if command.Setup {
		inherit = append(inherit, toolchain.Mirrors...)
	}
	if s.IsConfined() {
		env["HOME"], env["USER"], env["GIT_CONFIG_SYSTEM"] = insideHome, "wavegate", "/etc/gitconfig"
		env["WAVEGATE_ROOT"], env["WAVEGATE_CACHE"] = insideWork, insideHome+"/.cache"
	} else {
		inherit = slices.Concat(inherit, []string{"HOME", "USER", "TMPDIR"}, toolchain.Caches)
		env["WAVEGATE_ROOT"], env["WAVEGATE_CACHE"] = ws.Work, ws.Home()
	}
	for _, name := range inherit {
		value := ws.view.host[name]
		holdsLogin := strings.Contains(value, "@") && slices.Contains(toolchain.Mirrors, name)
		if value != "" && !holdsLogin {
			env[name] = value
		}
	}

	if command.Proxy != nil {
		maps.Copy(env, proxyVariables(command.Proxy.Loopback))
	}

	given := maps.Clone(env)
	for name, value := range command.Env {
		env[name] = os.Expand(value, func(name string) string {
			if value, ok := given[name]; ok {
				return value
			}
			return "$" + name
		})
	}
	for name, flags := range toolchain.Appended {
		env[name] = strings.TrimSpace(env[name] + " " + flags)
	}

	var entries []string
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, name+"="+env[name])
	}
	return entries
}

func proxyVariables(loopback bool) map[string]string {
	host, port, _ := strings.Cut(proxyAddress, ":")
	env := map[string]string{
		"HTTP_PROXY":         "http://" + proxyAddress,
		"HTTPS_PROXY":        "http://" + proxyAddress,
		"NO_PROXY":           "localhost,127.0.0.1,::1",
		"YARN_HTTP_PROXY":    "http://" + proxyAddress,
		"YARN_HTTPS_PROXY":   "http://" + proxyAddress,
		"NODE_USE_ENV_PROXY": "1",
		"JAVA_TOOL_OPTIONS": fmt.Sprintf("-Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]s -Dhttps.proxyHost=%[1]s "+
			"-Dhttps.proxyPort=%[2]s -Daether.connector.http.useSystemProperties=true", host, port),
	}
	if loopback {
		env["NO_PROXY"] = ""
	}
	for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
		env[strings.ToLower(name)] = env[name]
	}
	return env
}

// secretsFile is the descriptor over which a command gets its secrets. Its other variables are
// passed as arguments, which every user of the machine can read.
const secretsFile = 5

// readSecrets is a prefix for a command line that exports the variables from secretsFile.
var readSecrets = []string{
	"/bin/sh", "-c", fmt.Sprintf(`eval "$(cat <&%[1]d)"; exec %[1]d<&-; exec /usr/bin/env "$@"`, secretsFile),
	"sh",
}

// passSecrets returns the file for readSecrets, which the caller must close.
func passSecrets(secrets map[string]string) (*os.File, error) {
	reading, writing, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		for name, value := range secrets {
			_, _ = fmt.Fprintf(writing, "export %s='%s'\n", name, strings.ReplaceAll(value, "'", `'\''`))
		}
		_ = writing.Close()
	}()
	return reading, nil
}

// Root is the worktree's path as commands see it.
func (s *Sandbox) Root(ws *Workspace) string {
	if s.IsConfined() {
		return insideWork
	}
	return ws.Work
}
