package lang

import (
	"path"
	"slices"
	"strings"
	"sync"

	"wavegate/internal/glob"
)

// fileKinds are the patterns by which a language's files are told apart.
type fileKinds struct {
	tests     []string
	manifests []string // say which dependencies to install
	lockfiles []string
	runners   []string // decide what a check runs
	vendored  []string // are copies of others' code, or built from the project's
	taskList  string   // the name of a manifest that also holds commands
}

// index joins one kind's patterns of all languages, at its first use.
func index(kind func(fileKinds) []string) func() glob.Index {
	return sync.OnceValue(func() glob.Index {
		return glob.NewIndex(gather(func(l *language) []string { return kind(l.files) })...)
	})
}

var (
	manifests   = index(func(k fileKinds) []string { return k.manifests })
	lockfiles   = index(func(k fileKinds) []string { return k.lockfiles })
	runnerFiles = index(func(k fileKinds) []string { return k.runners })
	vendored    = index(func(k fileKinds) []string { return k.vendored })

	documents = glob.Set{
		"**/*.{md,markdown,rst,adoc,txt,png,jpg,jpeg,gif,svg}",
		"**/{LICENSE,LICENCE,NOTICE,AUTHORS,CHANGELOG,CHANGES,README,COPYING}",
	}
	configExtensions = strings.Fields(".yml .yaml .toml .json .jsonc .ini .cfg .conf .xml .properties .env")
)

// TestFiles returns the patterns of test files, for a policy that names none.
func TestFiles() glob.Set { return gather(func(l *language) []string { return l.files.tests }) }

// IsLockfile reports whether a package manager writes the file.
func IsLockfile(file string) bool { return lockfiles().Match(file) }

// IsManifest reports whether the file says which dependencies to install. Lockfiles do.
func IsManifest(file string) bool { return manifests().Match(file) || IsLockfile(file) }

// IsRunnerFile reports whether the file is of a kind that decides what a check runs.
func IsRunnerFile(file string) bool { return runnerFiles().Match(file) }

// IsVendored reports whether the file is a copy of somebody else's code, or built from the project's.
func IsVendored(file string) bool { return vendored().Match(file) }

// IsCode reports whether the file is in a programming language.
func IsCode(file string) bool {
	l := languageOf(file)
	return !l.isData && slices.Contains(l.extensions, path.Ext(file))
}

// IsDocs reports whether the file is written for people to read.
func IsDocs(file string) bool { return documents.Match(file) && !IsManifest(file) }

// IsDocsOrConfig reports whether the file is of a kind that tests don't exercise.
func IsDocsOrConfig(file string) bool {
	name := path.Base(file)
	isConfig := strings.HasPrefix(name, ".") || name == "CODEOWNERS" || slices.Contains(configExtensions, path.Ext(name))
	return IsDocs(file) || IsManifest(file) || IsRunnerFile(file) || (isConfig && !IsCode(file))
}

// CanStartScripts reports whether a check could start a script through what the file says.
func CanStartScripts(file string) bool {
	return IsRunnerFile(file) || slices.ContainsFunc(languages, func(l *language) bool {
		return l.files.taskList != "" && path.Base(file) == l.files.taskList
	})
}

// ProjectDir returns the nearest folder above a file that holds a project, or else ".".
func ProjectDir(file string, exists func(file string) bool) string {
	dir := path.Dir(file)
	holdsProject := func(l *language) bool { return l.projectFile != "" && exists(path.Join(dir, l.projectFile)) }
	for dir != "." && !slices.ContainsFunc(languages, holdsProject) {
		dir = path.Dir(dir)
	}
	return dir
}

// WarmUpCommands returns the commands that fill the build caches of the projects at a repository's root.
func WarmUpCommands(exists func(file string) bool) (commands []string) {
	for _, l := range languages {
		if l.warmUp != "" && exists(l.projectFile) {
			commands = append(commands, l.warmUp)
		}
	}
	return commands
}

// stemOf returns a file's name without its folder and extension.
func stemOf(file string) string { return strings.TrimSuffix(path.Base(file), path.Ext(file)) }

// inTestFolder reports whether a folder lies among tests, where a project is only their data or their framework.
func inTestFolder(dir string) bool {
	return slices.ContainsFunc(strings.Split(dir, "/"), func(name string) bool { return name == "test" || name == "tests" || name == "spec" })
}
