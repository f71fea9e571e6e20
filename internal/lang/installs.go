package lang

import (
	"slices"
	"strings"

	"wavegate/internal/glob"
	"wavegate/internal/lazy"
)

// installer describes a package manager whose work depends on manifests alone, so that it can be done
// once for all commits that have the same ones.
type installer struct {
	// command matches the whole of a command that only installs dependencies.
	command *lazy.Pattern
	// settings are the files, other than manifests, that decide what it installs.
	settings glob.Set
	// installed is what it leaves in a checkout.
	installed glob.Set
	// readsSource matches text of a manifest by which it runs or copies the project's own files, but
	// for that which harmless matches.
	readsSource, harmless *lazy.Pattern
}

var installers = []installer{
	{command: lazy.Regexp(`^go mod download$`)},
	{command: lazy.Regexp(`^cargo fetch( --locked)?$`), settings: glob.Set{"**/.cargo/**", "**/rust-toolchain*"}},
	{
		command:     lazy.Regexp(`^((corepack )?(npm (ci|install|i)|pnpm (install|i)|yarn( install)?))( --?[\w=-]+)*$`),
		settings:    glob.Set{"**/{.npmrc,.yarnrc,.yarnrc.yml,.pnpmfile.cjs,binding.gyp}", "**/{.yarn,patches}/**", "**/*.{prisma,tgz}"},
		installed:   glob.Set{"**/{node_modules,.yarn,.husky}", "**/.{yarn,husky}/**", "**/.pnp.*"},
		readsSource: lazy.Regexp(`"((pre|post)?(install|prepare)|prepublish)"\s*:|"file:|"injected"|(?i:inject-?workspace)`),
		harmless:    lazy.Regexp(`"(prepare|postinstall|preinstall)"\s*:\s*"(npx )?(husky( install)?|simple-git-hooks|lefthook install|only-allow \w+)"`),
	},
	{
		command: lazy.Regexp(`^(python3? -m venv \.?venv|uv sync( --(locked|frozen|quiet|all-\w+|dev))*|` +
			`\.?venv/bin/pip install( (-q|--quiet|--upgrade|(-e|--group) \S+|-r \S*requirements[^\s/]*\.txt|[A-Za-z][\w-]*(==[\d.]+)?))+)$`),
		settings:    glob.Set{"**/{uv.toml,.python-version,MANIFEST.in}", "**/*requirements*.txt"},
		installed:   glob.Set{"**/{.venv,venv,__pycache__,*.egg-info}"},
		readsSource: lazy.Regexp(`(?m)^\.\.?(/|\[|\s*$)|^(-[rc]|--requirement|--constraint)\b|file:|\bpath\s*=\s*"\.|ext_modules|cmdclass|maturin|scikit.build|mesonpy`),
		harmless:    lazy.Regexp(`(?m)^-[rc] \S*requirements[^\s/]*\.txt`),
	},
}

// OnlyInstalls reports whether a shell command does nothing but install dependencies.
func OnlyInstalls(command string) bool {
	for part := range strings.SplitSeq(command, "&&") {
		if !slices.ContainsFunc(installers, func(i installer) bool { return i.command.MatchString(strings.TrimSpace(part)) }) {
			return false
		}
	}
	return true
}

// DecidesInstall reports whether a file has a say in which dependencies are installed.
func DecidesInstall(file string) bool {
	return IsManifest(file) || slices.ContainsFunc(installers, func(i installer) bool { return i.settings.Match(file) })
}

// StartsPackage reports whether a new file makes a package, of which an earlier editable install knows nothing.
func StartsPackage(file string) bool { return packageStarts.Match(file) }

var packageStarts = glob.Set{"**/__init__.py", "*.py", "src/*.py"}

// IsInstalled reports whether a file or folder is one that a package manager leaves in a checkout.
func IsInstalled(name string) bool {
	return IsLockfile(name) || slices.ContainsFunc(installers, func(i installer) bool { return i.installed.Match(name) })
}

// InstallReadsSource reports whether a manifest has its package manager run or copy the project's own files.
func InstallReadsSource(manifest string) bool {
	return slices.ContainsFunc(installers, func(i installer) bool {
		text := manifest
		if i.harmless != nil {
			text = i.harmless.ReplaceAllString(text, "")
		}
		return i.readsSource != nil && i.readsSource.MatchString(text)
	})
}
