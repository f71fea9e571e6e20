package rules

import (
	"cmp"
	"fmt"
	"path"
	"slices"

	"wavegate/gitops"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/prose"
	"wavegate/internal/words"
	"wavegate/review/internal/change"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/record"
	"wavegate/review/internal/risk"
)

const (
	topScore = 3
	// highTotal is the sum of the four scores from which risk is high.
	highTotal = 6
)

var (
	storedShape = lazy.Regexp(`(?i)(^|/)(migrations?|migrate)/|\.(sql|proto|prisma|tf)$`)
	deletesData = lazy.Regexp(`(?i)\b(drop|alter|truncate) table\b|\bdelete from\b|\b(os\.Remove(All)?|rmtree|unlink(Sync)?|rmSync|remove_(file|dir_all))\(|\brm -r`)
	writesData  = lazy.Regexp(`(?i)\binsert into\b|\bupdate \w+ set\b|\b(WriteFile(Sync)?|write_text|fs::write|sendmail|send_mail)\(`)
)

// AssessRisk scores the change, and derives its class.
func AssessRisk(e *evidence.Evidence) *record.Risk {
	d, p := e.Change.Diff, e.Policy
	paths := func(test func(*change.File) bool) []string {
		files := lists.Filter(d.Files, func(f *change.File) bool { return !f.IsTest && test(f) })
		return lists.Map(files, func(f *change.File) string { return f.Path })
	}
	adding := func(pattern *lazy.Pattern) []string {
		return paths(func(f *change.File) bool { return f.IsSource && slices.ContainsFunc(f.Added(), pattern.MatchString) })
	}
	public := paths(func(f *change.File) bool { return slices.ContainsFunc(f.Paths(), p.PublicAPI.Match) })
	rewritten := paths(func(f *change.File) bool { return f.IsSource && len(f.Removed()) > 0 })
	folders, removed := sourceReach(d)

	r := &record.Risk{Declared: e.Task.Contract.Risk, Derived: derivedClass(d, public, folders)}
	raise(&r.UserFacing, topScore, "changes what users see", paths(func(f *change.File) bool { return p.UserFacing.Match(f.Path) }))
	raise(&r.UserFacing, 2, "changes the public API", public)
	raise(&r.Lasting, topScore, "changes a schema or a migration", paths(func(f *change.File) bool { return storedShape.MatchString(f.Path) }))
	raise(&r.Lasting, 2, "adds code that deletes or reshapes data", adding(deletesData))
	raise(&r.Lasting, 1, "adds code that stores or sends data", adding(writesData))
	raise(&r.Breakage, level(removed, 1, 50, 500), "rewrites or removes "+prose.Counted(removed, "line")+" of code", rewritten)
	raise(&r.Breakage, topScore, "rewrites part of the public API", lists.Filter(public, func(p string) bool { return slices.Contains(rewritten, p) }))
	raise(&r.Breakage, 1, "changes dependencies", paths(func(f *change.File) bool { return lang.IsManifest(f.Path) }))
	raise(&r.Reach, level(len(folders), 1, 3, 8), "changes code in "+prose.Counted(len(folders), "folder"), folders)
	raise(&r.Reach, 2, "changes how everything is built or checked", paths(func(f *change.File) bool { return f.IsRunner }))

	r.High = isHigh(r, r.UserFacing.Score)
	return r
}

// isHigh reports whether a risk is high, with the given score for what users see.
func isHigh(r *record.Risk, userFacing int) bool {
	scores := []int{userFacing, r.Lasting.Score, r.Breakage.Score, r.Reach.Score}
	return slices.Max(scores) == topScore || scores[0]+scores[1]+scores[2]+scores[3] >= highTotal ||
		r.Declared.Exceeds(risk.Isolated) || r.Derived.Exceeds(risk.Isolated)
}

// isHighOnlyForUsers reports whether the risk would be low, were none of the files user_facing.
func isHighOnlyForUsers(r *record.Risk) bool { return r.UserFacing.Score == topScore && !isHigh(r, 0) }

// sourceReach returns the folders in which source changed, and how many of its lines were removed.
func sourceReach(d *change.Diff) (folders []string, removed int) {
	for _, f := range d.Sources() {
		folders, removed = append(folders, path.Dir(f.Path)), removed+len(f.Removed())
	}
	slices.Sort(folders)
	return slices.Compact(folders), removed
}

// raise lifts a score to at least level if any name calls for it, and says which did.
func raise(s *record.Score, level int, reason string, names []string) {
	if s.Reasons == nil {
		s.Reasons = []string{}
	}
	if len(names) > 0 && level > 0 {
		s.Score, s.Reasons = max(s.Score, level), append(s.Reasons, reason+": "+prose.Listed(names, 3))
	}
}

// level counts the thresholds that n reaches.
func level(n int, thresholds ...int) int {
	at, _ := slices.BinarySearch(thresholds, n+1)
	return at
}

func derivedClass(d *change.Diff, public, folders []string) risk.Class {
	switch {
	case len(public) > 0:
		return risk.PublicAPI
	case !d.Has(func(f *change.File) bool { return f.IsSource && !isMechanical(f) }):
		return risk.Mechanical
	case len(folders) >= 3:
		return risk.CrossFeature
	}
	return risk.Isolated
}

var anyName = lazy.Regexp(`[\pL_]\w*`)

// isMechanical reports whether the file's code changes in nothing but names, comments and layout.
func isMechanical(f *change.File) bool {
	shape := func(lines []string) string {
		source := lang.Lines(f.Path, lines...)
		return words.Unspaced(anyName.ReplaceAllString(source.Code(), "n")) + fmt.Sprint(source.Expectations(), source.Strings())
	}
	changesShape := func(hunk gitops.Hunk) bool { return shape(hunk.Added) != shape(hunk.Removed) }
	return (f.New.Exists() && len(f.Targets) == 0) || !slices.ContainsFunc(f.Hunks, changesShape)
}

// riskClass is the verdict's class: the declared one, or else the diff's.
func riskClass(e *evidence.Evidence) risk.Class {
	if e.Risk == nil {
		return cmp.Or(e.Task.Contract.Risk, risk.Isolated)
	}
	return cmp.Or(e.Risk.Declared, e.Risk.Derived)
}
