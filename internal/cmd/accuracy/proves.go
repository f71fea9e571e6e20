package main

import (
	"context"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
)

var (
	declaresTest = regexp.MustCompile(`(?m)^func Test|^\s*(async )?def test|\b(it|test|describe)(\.\w+)?\(|#\[(\w+::)?test\]`)
	goTestName   = regexp.MustCompile(`(?m)^func ((?:Test|Example|Fuzz)\w*)\(`)
	plainWord    = regexp.MustCompile(`^[\w./-]+$`)
)

// provingCommand returns a command that runs the test files which the fix changed. It starts
// with the first of the policy's tests.commands.
func provingCommand(ctx context.Context, t trial) (string, error) {
	var policy struct {
		Tests struct{ Commands []string }
	}
	if err := yaml.Unmarshal([]byte(t.policy), &policy); err != nil {
		return "", err
	}
	if len(policy.Tests.Commands) == 0 {
		return "", errors.New("the policy has no tests.commands, so no Proves: line can be written")
	}
	changes, err := t.repo.Diff(ctx, t.fix.parent, t.fix.commit)
	if err != nil {
		return "", err
	}
	files := map[string]string{}
	for _, change := range changes {
		if !testPath.MatchString(change.Path) || !codePath.MatchString(change.Path) {
			continue
		}
		content, _, err := t.repo.ReadFile(ctx, t.fix.commit, change.Path)
		if err != nil {
			return "", err
		}
		if declaresTest.Match(content) {
			files[change.Path] = string(content)
		}
	}
	return commandFor(policy.Tests.Commands[0], files), nil
}

// commandFor makes a runner run the tests of some files, given with their content. With no file,
// as when only test data changed, it runs every test.
func commandFor(runner string, files map[string]string) string {
	paths := slices.Sorted(maps.Keys(files))
	args := paths
	switch {
	case strings.HasPrefix(runner, "go test"):
		args = goArguments(paths, files)
	case strings.HasPrefix(runner, "cargo "):
		args = nil
		for _, file := range paths {
			if path.Base(path.Dir(file)) == "tests" {
				args = append(args, "--test", strings.TrimSuffix(path.Base(file), ".rs"))
			}
		}
	case runner == "npm test":
		args = append([]string{"--"}, paths...)
	}
	for _, arg := range args {
		if !plainWord.MatchString(arg) {
			arg = "'" + strings.ReplaceAll(arg, "'", `'"'"'`) + "'"
		}
		runner += " " + arg
	}
	return runner
}

// goArguments names the files' packages and tests, since go test can't run a file alone.
func goArguments(paths []string, files map[string]string) []string {
	var packages, names []string
	for _, file := range paths {
		packages = append(packages, strings.TrimSuffix("./"+path.Dir(file), "/."))
		for _, match := range goTestName.FindAllStringSubmatch(files[file], -1) {
			names = append(names, match[1])
		}
	}
	if len(names) == 0 {
		return []string{"./..."}
	}
	slices.Sort(packages)
	return append(slices.Compact(packages), "-run", "^("+strings.Join(names, "|")+")$")
}
