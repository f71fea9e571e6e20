package lang

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// cargoManifest is what is read of a Cargo.toml.
type cargoManifest struct {
	cargoTables
	Package   struct{ Name string }
	Workspace struct {
		cargoTables
		Members, Exclude []string
	}
	Target map[string]cargoTables
	Patch  map[string]map[string]any
}

func readCargoManifest(c *checkout, dir string) (manifest cargoManifest) {
	_ = toml.Unmarshal([]byte(c.read(dir, "Cargo.toml")), &manifest) // one that is malformed has no name
	return manifest
}

// cargoWorkspace reads the workspace in root. A crate that a member depends on by its path is a member too.
func cargoWorkspace(c *checkout, root string) *workspace {
	w, top := newWorkspace(c, root), readCargoManifest(c, root)
	excluded := lists.Map(top.Workspace.Exclude, func(dir string) string { return path.Join(root, dir) })
	join := func(dir string) *member {
		if m := w.owner(dir); m != nil && m.dir == dir {
			return m
		}
		isOutside := (dir != root && !within(dir, root)) || slices.Contains(excluded, dir) || withinAny(dir, excluded)
		isListed := slices.ContainsFunc(top.Workspace.Members, func(listed string) bool { return path.Join(root, listed) == dir })
		name := readCargoManifest(c, dir).Package.Name
		if name == "" || (isOutside && !isListed) {
			return nil
		}
		w.members = append(w.members, &member{dir: dir, name: name})
		return w.members[len(w.members)-1]
	}
	for _, dir := range append([]string{root}, w.dirsMatching("Cargo.toml", top.Workspace.Members)...) {
		join(dir)
	}
	for i := 0; i < len(w.members); i++ { // which grows meanwhile
		for _, dir := range cargoPathDependencies(readCargoManifest(c, w.members[i].dir), w.members[i].dir, top, root) {
			w.members[i].use(join(dir))
		}
	}
	// A patch can stand in for a dependency of any dependency.
	for _, patches := range top.Patch {
		for _, patch := range patches {
			if dir := cargoPath(patch); dir != "" {
				w.shared = append(w.shared, path.Join(literalPattern(path.Join(root, dir)), "**"))
			}
		}
	}
	slices.Sort(w.shared)
	w.readSources(nil)
	w.share(func(name string) bool { return name == "Cargo.toml" || strings.HasPrefix(name, "rust-toolchain") })
	w.shared = append(w.shared, path.Join(literalPattern(root), "Cargo.lock"))
	w.shareFolder(".cargo")
	return w
}

// cargoPathDependencies lists the folders of the crates that the one in dir takes by their path, by
// itself or through its workspace's table.
func cargoPathDependencies(crate cargoManifest, dir string, top cargoManifest, root string) (dirs []string) {
	for _, tables := range append(slices.Collect(maps.Values(crate.Target)), crate.cargoTables) {
		for _, table := range []map[string]any{tables.Dependencies, tables.Build, tables.Dev} {
			for name, dependency := range table {
				if own := cargoPath(dependency); own != "" {
					dirs = append(dirs, path.Join(dir, own))
				} else if inherited := cargoPath(top.Workspace.Dependencies[name]); inherited != "" {
					dirs = append(dirs, path.Join(root, inherited))
				}
			}
		}
	}
	slices.Sort(dirs)
	return dirs
}

// cargoPath returns a dependency's path, or "" if it has none.
func cargoPath(dependency any) string {
	fields, _ := dependency.(map[string]any)
	dir, _ := fields["path"].(string)
	return dir
}

// crateName matches the names that are safe in a command, which Cargo demands anyway.
var crateName = lazy.Regexp(`^[\pL_][\pL\d_-]*$`)

const cargoTestAll = "cargo test --offline --workspace --no-fail-fast"

// addCargoWorkspace tests each crate by itself. It reports false, and adds nothing, unless there are several.
func addCargoWorkspace(c *checkout, root string) bool {
	w := cargoWorkspace(c, root)
	if len(w.members) < 2 || slices.ContainsFunc(w.members, func(m *member) bool { return !crateName.MatchString(m.name) }) {
		return false
	}
	for _, m := range w.members {
		c.add("Rust", m.dir, "", Step{Name: "tests", Run: "cargo test --offline --no-fail-fast -p " + m.name, Paths: w.pathsOf(m)})
	}
	w.addWhole("Rust", "cargo fetch", Step{Run: cargoTestAll})
	return true
}
