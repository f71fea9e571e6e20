package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// systemDirs hold the machine's programs and libraries.
var systemDirs = []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store"}

// etcShown is the part of /etc that toolchains read. The rest can hold keys and registry tokens.
var etcShown = []string{
	"alternatives", "ld.so.*", "localtime", "timezone", "os-release", "debian_version", "nsswitch.conf",
	"protocols", "services", "mime.types", "magic", "fonts", "terminfo", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf",
	"ca-certificates", "pki/ca-trust", "pki/tls/certs", "pki/tls/cert.pem", "crypto-policies",
	"java*", "maven/m2.conf", "maven/logging", "python3*", "perl", "php", "R", "mono", "ruby", "texmf", "chromium.d",
}

// memoryDirs are held in memory, each up to tmpSize.
var memoryDirs = []string{"/tmp", "/var/tmp", "/dev/shm"}

const tmpSize = 4 << 30

// mounts builds bubblewrap's arguments.
//
// Root must give up its uid before bubblewrap confines anything, or the command could undo the
// mounts. But the new uid can't reach a toolchain in root's home. So for root, an outer bubblewrap
// first mounts such folders under /tmp (staging), and the inner one, which confines, takes them
// from there.
type mounts struct {
	staged  bool
	staging []string
	args    []string
}

func (m *mounts) add(args ...string) { m.args = append(m.args, args...) }

// reach returns a path by which the confining bubblewrap can get at source.
func (m *mounts) reach(source string) string {
	if !m.staged {
		return source
	}
	stage := "/tmp/" + strconv.Itoa(len(m.staging))
	m.staging = append(m.staging, "--bind", source, stage)
	return stage
}

// confine returns the bubblewrap command line that runs its remaining arguments in the workspace.
// Self is the path of this program if the command needs a proxy socket, and otherwise empty.
func (s *Sandbox) confine(ws *Workspace, command Command, self string) []string {
	m := &mounts{staged: s.setpriv != ""}
	m.add(s.bwrap, "--unshare-all", "--unshare-user", "--die-with-parent", "--cap-drop", "ALL", "--hostname",
		"localhost")
	m.addSystem()
	private := m.reach(ws.Dir)
	for _, name := range []string{"passwd", "group", "gitconfig"} {
		m.add("--ro-bind", filepath.Join(private, name), "/etc/"+name)
	}
	m.addView(ws, filepath.Join(private, "empty"))

	hosts := filepath.Join(private, "hosts")
	if self != "" {
		m.add("--ro-bind", m.reach(self), proxyHelper)
	} else if command.Setup {
		hosts = "/etc/hosts"
		m.add("--share-net", "--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf")
	}
	m.add("--ro-bind-try", hosts, "/etc/hosts")
	// The git view is private to the workspace, so commands may write to it, as hook installers and some tests do.
	m.add("--bind", filepath.Join(private, "git"), insideGit)
	m.add("--bind", filepath.Join(private, filepath.Base(ws.Work)), insideWork)
	m.add("--ro-bind", filepath.Join(private, "pointer"), insideWork+"/.git")
	if home := filepath.Join(private, "home"); s.overlaysHome(ws) {
		cache := m.reach(ws.Cache)
		m.add("--overlay-src", cache, "--overlay", home, filepath.Join(private, "overlay"), insideHome)
		m.addInstalled(ws, private, cache)
	} else {
		m.add("--bind", home, insideHome)
	}
	m.add("--remount-ro", "/", "--chdir", insideWork, "--")
	if self != "" {
		m.add(proxyHelper)
	}

	if !m.staged {
		return m.args
	}
	id := strconv.Itoa(nobody)
	return slices.Concat(
		[]string{s.bwrap, "--die-with-parent", "--dev-bind", "/", "/", "--tmpfs", "/tmp"}, m.staging,
		[]string{"--ro-bind", s.bwrap, "/tmp/bwrap", "--ro-bind", s.setpriv, "/tmp/setpriv", "--chdir", "/", "--"},
		// The outer bubblewrap gives up the right to signal another user. This shell keeps it, so that its death ends the inner one.
		[]string{"/bin/sh", "-c", `"$@"; exit`, "sh"},
		[]string{"/tmp/setpriv", "--reuid", id, "--regid", id, "--clear-groups", "--inh-caps=-all", "--", "/tmp/bwrap"},
		m.args[1:],
	)
}

func (m *mounts) addSystem() {
	for _, dir := range systemDirs {
		if target, err := os.Readlink(dir); err == nil {
			m.add("--symlink", target, dir)
		} else {
			m.add("--ro-bind-try", dir, dir)
		}
	}
	for _, pattern := range etcShown {
		paths, _ := filepath.Glob("/etc/" + pattern)
		for _, path := range paths {
			m.add("--ro-bind-try", path, path)
		}
	}
	m.add("--proc", "/proc", "--dev", "/dev")
	for _, dir := range memoryDirs {
		m.add("--perms", "1777", "--size", strconv.Itoa(tmpSize), "--tmpfs", dir)
	}
	m.add("--remount-ro", "/dev")
}

func (m *mounts) addView(ws *Workspace, emptyFile string) {
	for _, path := range ws.view.shown {
		m.add("--ro-bind", m.reach(path), path)
	}
	for _, path := range ws.view.masked {
		if isDir(path) {
			m.add("--tmpfs", path)
		} else {
			m.add("--ro-bind", emptyFile, path)
		}
	}
	// Mount them at their own paths, because git's alternates file refers to those.
	for _, dir := range ws.ObjectDirs {
		m.add("--ro-bind", m.reach(dir), dir)
	}
}

// within reports whether path is dir or lies under it.
func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

func withinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(path, dir) })
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
