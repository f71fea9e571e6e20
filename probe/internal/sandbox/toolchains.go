package sandbox

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// view is what a sandbox shows of the machine beyond the system folders.
type view struct {
	host   map[string]string // wavegate's own environment
	env    map[string]string // PATH, and what version managers need to find their installations
	shown  []string
	masked []string // inside something shown, and covered up
}

// secretsInInstallations are where an installation may keep a token or a remote's address.
var secretsInInstallations = []string{
	".git", ".condarc", ".npmrc", "etc/npmrc", "pip.conf", "credentials", "credentials.toml",
}

// finder collects the toolchains that PATH leads to.
type finder struct {
	home    string
	private []string // neither these nor anything in them is shown
	shown   []string
	seen    map[string]bool
}

// discover finds the toolchains of the given environment. It ignores anything inside repoDirs,
// because a virtual environment in the user's checkout would test that code, and not the branch's.
func discover(environ []string, options Options, repoDirs []string) view {
	v := view{host: map[string]string{}, env: map[string]string{}}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		v.host[name] = value
	}
	f := &finder{home: resolved(v.host["HOME"]), seen: map[string]bool{}}
	for _, dir := range slices.Concat(options.Hide, repoDirs) {
		// A checkout at the home folder (a dotfiles repository) mustn't hide every toolchain.
		dir = resolved(dir)
		if !within(f.home, dir) {
			f.private = append(f.private, dir)
		}
	}

	var path []string
	for _, dir := range filepath.SplitList(v.host["PATH"]) {
		dir = filepath.Clean(dir)
		if filepath.IsAbs(dir) && isDir(dir) && !withinAny(resolved(dir), f.private) && !slices.Contains(path, dir) {
			path = append(path, dir)
			f.addPrograms(dir)
		}
	}
	v.env["PATH"] = cmp.Or(strings.Join(path, ":"), "/usr/local/bin:/usr/bin:/bin")
	for _, installation := range toolchain.Installations {
		dir := v.host[installation.Variable]
		if dir == "" && installation.UnderHome != "" {
			dir = filepath.Join(f.home, installation.UnderHome)
		}
		if f.show(dir) {
			v.env[installation.Variable] = dir
		}
	}
	if base := filepath.Join(f.home, ".local"); f.show(filepath.Join(base, "lib")) {
		v.env["PYTHONUSERBASE"] = base
	}
	for _, name := range toolchain.Certificates {
		f.show(v.host[name])
	}
	for _, path := range options.Expose {
		f.show(path)
	}
	v.shown, v.masked = f.result()
	return v
}

// addPrograms shows a folder of programs, its installation, and whatever its links lead to.
func (f *finder) addPrograms(dir string) {
	if f.seen[dir] {
		return
	}
	f.seen[dir] = true
	if root := filepath.Dir(dir); !f.isInstallation(root, dir) || !f.show(root) {
		f.show(dir)
	}
	if actual := resolved(dir); actual != dir {
		f.addPrograms(actual)
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Type() == fs.ModeSymlink {
			f.followLink(filepath.Join(dir, entry.Name()))
		}
	}
}

func (f *finder) followLink(link string) {
	for range 8 {
		target, err := os.Readlink(link)
		if err != nil {
			return
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		}
		switch dir := filepath.Dir(target); {
		case withinAny(target, systemDirs) || within(target, "/etc"):
		case filepath.Base(dir) == "bin":
			f.addPrograms(dir)
		case !isDir(target):
			f.show(target)
		}
		link = target
	}
}

// isInstallation reports whether the programs in dir need the rest of root. That is false for
// ~/.cargo, which holds credentials, and for ~/go, which holds repositories.
func (f *finder) isInstallation(root, dir string) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return exists(filepath.Join(root, name)) })
	}
	switch {
	case root == filepath.Join(f.home, ".local"):
		return false
	case filepath.Base(dir) == "shims":
		return true
	case filepath.Base(dir) != "bin":
		return false
	case has(".git"):
		return has("libexec", "Cellar") // a version manager, and not somebody's project
	}
	return has("lib", "libexec", "pkg/tool", "pyvenv.cfg", "package.json")
}

// show adds path to the view, unless that would expose the home folder or a private one. It reports
// whether it did.
func (f *finder) show(path string) bool {
	actual := resolved(path)
	if !filepath.IsAbs(path) || !exists(path) || within(f.home, actual) || withinAny(actual, f.private) {
		return false
	}
	for _, own := range []string{"/tmp", "/var/tmp", "/etc", "/proc", "/dev", "/run"} {
		if within(own, actual) {
			return false
		}
	}
	f.shown = append(f.shown, filepath.Clean(path), actual)
	return true
}

// result returns the paths to show, without those inside another, and the paths to mask inside
// them.
func (f *finder) result() (shown, masked []string) {
	etc := make([]string, len(etcShown))
	for i, name := range etcShown {
		etc[i] = "/etc/" + name
	}
	slices.Sort(f.shown)
	for _, path := range f.shown {
		if !withinAny(path, shown) && !withinAny(path, systemDirs) && !withinAny(path, etc) {
			shown = append(shown, path)
		}
	}
	var candidates []string
	for _, root := range slices.Concat(shown, []string{"/usr", "/usr/local"}) {
		for _, name := range secretsInInstallations {
			// A link can't be mounted over, and what it leads to is out of view or covered itself.
			if actual := filepath.Join(resolved(root), name); resolved(actual) == actual {
				candidates = append(candidates, filepath.Join(root, name))
			}
		}
		for _, private := range slices.Concat(f.private, []string{f.home, "/usr/src"}) {
			if actual := resolved(root); within(private, actual) && private != actual {
				candidates = append(candidates, filepath.Join(root, strings.TrimPrefix(private, actual)))
			}
		}
	}
	slices.Sort(candidates)
	for _, path := range candidates {
		if exists(path) && !withinAny(path, masked) {
			masked = append(masked, path)
		}
	}
	return shown, masked
}

// resolved returns path without links, or as it is if it doesn't exist.
func resolved(path string) string {
	if actual, err := filepath.EvalSymlinks(path); err == nil && path != "" {
		return actual
	}
	return path
}
