package gitops

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-git/go-git/v5/plumbing/format/config"
	"github.com/go-git/go-git/v5/plumbing/format/gitattributes"
)

// layout is what a commit says about the files that its tree doesn't hold.
type layout struct {
	submodules map[string]submodule // by their paths
	filters    []filterRule         // from the lowest priority to the highest; none unless one is for LFS
	lfsURL     string               // from .lfsconfig
}

// submodule is an entry of .gitmodules.
type submodule struct {
	name, url string
	optional  bool // it has "update = none", so a clone leaves it out
}

// filterRule is a line of a .gitattributes file that sets or unsets the filter.
type filterRule struct {
	folder, pattern string // the folder ends in a slash, unless it is the top one
	isLFS           bool
}

// matches uses doublestar, since go-git's own patterns miss some of git's, such as "**.png".
func (r filterRule) matches(name string) bool {
	name, inFolder := strings.CutPrefix(name, r.folder)
	if !strings.Contains(r.pattern, "/") {
		name = path.Base(name)
	}
	return inFolder && doublestar.MatchUnvalidated(strings.TrimPrefix(r.pattern, "/"), name)
}

// asGlob spells a pattern of git's for doublestar. "git lfs track" writes a space as a class.
var asGlob = strings.NewReplacer("[[:space:]]", "[ \t]", "{", `\{`, "}", `\}`)

// isLFS reports whether the attributes give a file to Git LFS.
func (l layout) isLFS(name string) bool {
	for _, rule := range slices.Backward(l.filters) {
		if rule.matches(name) {
			return rule.isLFS
		}
	}
	return false
}

// layoutOf reads a commit's layout, once. The zero commit has an empty one.
func (d *Downloads) layoutOf(ctx context.Context, r *Repo, commit OID) (layout, error) {
	if commit == "" {
		return layout{}, nil
	}
	read := sync.OnceValues(func() (layout, error) { return r.readLayout(ctx, commit) })
	first, _ := d.layouts.LoadOrStore(commit, read)
	if earlier, ok := first.(func() (layout, error)); ok {
		read = earlier
	}
	return read()
}

func (r *Repo) readLayout(ctx context.Context, commit OID) (layout, error) {
	files, err := r.listFiles(ctx, commit, func(name []byte) bool {
		return string(name) == ".gitmodules" || string(name) == ".lfsconfig" || string(name[bytes.LastIndexByte(name, '/')+1:]) == ".gitattributes"
	})
	if err != nil {
		return layout{}, err
	}
	maps.DeleteFunc(files, func(_ string, entry Entry) bool { return !entry.IsFile() })
	blobs, err := r.Blobs(ctx, files.ids(), maxObjectBytes)
	if err != nil {
		return layout{}, err
	}
	texts := map[string]string{}
	for name, entry := range files {
		texts[name] = strings.TrimPrefix(blobs[entry.ID], "\ufeff")
	}
	l, err := parseLayout(texts)
	if err != nil {
		return l, fmt.Errorf("in commit %s, %w", commit.Short(), err)
	}
	return l, nil
}

func (t Tree) ids() (ids []OID) {
	for _, entry := range t {
		ids = append(ids, entry.ID)
	}
	return ids
}

// parseLayout reads the texts of .gitmodules, .lfsconfig and every .gitattributes, by their paths.
func parseLayout(texts map[string]string) (layout, error) {
	l, modules, lfs := layout{submodules: map[string]submodule{}}, config.New(), config.New()
	for name, into := range map[string]*config.Config{".gitmodules": modules, ".lfsconfig": lfs} {
		if len(texts[name]) > maxConfigBytes {
			return l, fmt.Errorf("%s has more than %d KiB", name, maxConfigBytes>>10)
		} else if err := config.NewDecoder(strings.NewReader(texts[name])).Decode(into); err != nil {
			return l, fmt.Errorf("%s can't be read: %w", name, err)
		}
	}
	for _, s := range modules.Section("submodule").Subsections {
		if at := path.Clean(s.Option("path")); filepath.IsLocal(at) && at != "." {
			l.submodules[at] = submodule{s.Name, s.Option("url"), s.Option("update") == "none"}
		}
	}
	if l.lfsURL = lfs.Section("lfs").Option("url"); l.lfsURL == "" {
		l.lfsURL = lfs.Section("remote").Subsection("origin").Option("lfsurl")
	}
	if l.filters = parseFilters(texts); len(l.filters) > maxFilterRules {
		return l, fmt.Errorf("the .gitattributes files set a filter on more than %d lines", maxFilterRules)
	}
	return l, nil
}

// parseFilters returns the rules of the .gitattributes files among texts. As in git, a line that can't
// be read is ignored, and so is a pattern for folders.
func parseFilters(texts map[string]string) (rules []filterRule) {
	files := slices.DeleteFunc(slices.Sorted(maps.Keys(texts)), func(name string) bool { return path.Base(name) != ".gitattributes" })
	slices.SortStableFunc(files, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	macros := map[string]bool{} // of those that set the filter, whether they set it to LFS
	for _, file := range files {
		folder, _ := path.Split(file)
		for line := range strings.Lines(texts[file]) {
			if len(strings.Fields(line)) < 2 {
				continue
			}
			parsed, err := gitattributes.ParseAttributesLine(line, nil, folder == "")
			isLFS, sets := filterOf(parsed.Attributes, macros)
			switch {
			case err != nil || !sets || strings.HasSuffix(parsed.Name, "/"):
			case parsed.Pattern == nil:
				macros[parsed.Name] = isLFS
			default:
				rules = append(rules, filterRule{folder, asGlob.Replace(parsed.Name), isLFS})
			}
		}
	}
	if !slices.ContainsFunc(rules, func(rule filterRule) bool { return rule.isLFS }) {
		return nil
	}
	return rules
}

// filterOf reports whether a line's attributes set the filter to LFS, and whether they touch it at all.
func filterOf(attributes []gitattributes.Attribute, macros map[string]bool) (isLFS, sets bool) {
	for _, a := range attributes {
		if byMacro, isMacro := macros[a.Name()]; isMacro && a.IsSet() {
			isLFS, sets = byMacro, true
		} else if a.Name() == "filter" {
			isLFS, sets = a.Value() == "lfs", true
		}
	}
	return isLFS, sets
}
