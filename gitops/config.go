package gitops

import (
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
)

// setting overrides one git configuration key for one process.
type setting struct{ key, value string }

// neutralSettings make git behave alike in every clone and on the server, and keep it from running
// programs or doing housekeeping in a repository that isn't ours.
var neutralSettings = []setting{
	{"core.hooksPath", os.DevNull},
	{"core.fsmonitor", "false"},
	{"core.attributesFile", os.DevNull},
	{"core.autocrlf", "false"},
	{"core.sparseCheckout", "false"},
	{"core.splitIndex", "false"},
	{"core.untrackedCache", "false"},
	{"core.logAllRefUpdates", "false"},
	{"index.sparse", "false"},
	{"submodule.recurse", "false"},
	{"gc.auto", "0"},
	{"maintenance.auto", "false"},
	{"fetch.writeCommitGraph", "false"},
	{"log.showSignature", "false"},
	{"i18n.logOutputEncoding", "UTF-8"},
	{"diff.renameLimit", "7000"},
	{"merge.renames", "true"},
	{"merge.renameLimit", "7000"},
	{"merge.directoryRenames", "conflict"},
	{"merge.renormalize", "false"},
	{"merge.default", "text"},
}

var neutralEnv = []string{"LC_ALL=C", "GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0"}

// userEnv is the environment for a user's clone. It keeps their credentials and configuration, which
// a fetch needs. It drops the variables by which a calling git (a hook, an alias) would select
// another repository.
func userEnv() []string {
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		switch name {
		case "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_NAMESPACE",
			"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH",
			"GIT_DIFF_OPTS", "GIT_EXTERNAL_DIFF", "GIT_ATTR_SOURCE", "GIT_CONFIG":
			return true
		}
		return strings.HasSuffix(name, "_PATHSPECS")
	}), neutralEnv...)
}

// storeEnv is the environment for a bare store. It inherits only what git needs to reach a forge.
func storeEnv() []string {
	env := []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0"}
	for _, name := range []string{
		"PATH", "TMPDIR", "GIT_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"http_proxy", "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY",
	} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return append(env, neutralEnv...)
}

// withSettings adds settings to env, after any that the user passes the same way.
func withSettings(env []string, settings []setting) []string {
	count := 0
	for _, entry := range env {
		if value, ok := strings.CutPrefix(entry, "GIT_CONFIG_COUNT="); ok {
			count, _ = strconv.Atoi(value)
		}
	}
	for _, s := range settings {
		n := strconv.Itoa(count)
		env = append(env, "GIT_CONFIG_KEY_"+n+"="+s.key, "GIT_CONFIG_VALUE_"+n+"="+s.value)
		count++
	}
	return append(env, "GIT_CONFIG_COUNT="+strconv.Itoa(count))
}

// configuredKeys lists the user's remotes, filters and merge drivers.
func (r *Repo) configuredKeys(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "config", "-z", "--name-only", "--get-regexp",
		`^(filter\..+\.(clean|smudge|process|required)|merge\..+\.driver|remote\..+\.url)$`)
	if exitedWithOne(err) {
		return nil, nil
	}
	return fields(out), err
}

// configure notes the remotes, and switches off the filters and merge drivers: a branch chooses those
// through .gitattributes, and they would run outside the sandbox.
func (r *Repo) configure(keys []string) {
	for _, key := range keys {
		value := ""
		switch {
		case strings.HasPrefix(key, "remote."):
			r.remotes = append(r.remotes, strings.TrimSuffix(strings.TrimPrefix(key, "remote."), ".url"))
			continue
		case strings.HasSuffix(key, ".required"):
			value = "false"
		case strings.HasSuffix(key, ".driver"):
			// A key can't be unset from outside. This is what git does for a driver it doesn't know.
			value = "git merge-file -q %A %O %B"
		}
		r.config = append(r.config, setting{key, value})
	}
	slices.Sort(r.remotes)
	r.remotes = slices.Compact(r.remotes)
}

// Setting returns a value of the user's git configuration, or "".
func (r *Repo) Setting(ctx context.Context, key string) (string, error) {
	out, err := r.git(ctx, "config", "--default=", "--get", key)
	return strings.TrimSpace(out), err
}
