package review

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/internal/prose"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/risk"
	"wavegate/review/internal/source"
)

// Risk is how much scrutiny a change calls for. It only ever adds checks.
type Risk struct {
	Declared   risk.Class `json:"declared,omitempty"`
	Derived    risk.Class `json:"derived"`
	High       bool       `json:"high"`
	UserFacing Score      `json:"userFacing"`
	Lasting    Score      `json:"lastingEffects"`
	Breakage   Score      `json:"breakage"`
	Reach      Score      `json:"reach"`
}

// Score is one dimension of risk, from 0 to 3.
type Score struct {
	Score   int      `json:"score"`
	Reasons []string `json:"reasons"`
}

const topScore = 3

// raise lifts the score to at least level if anything calls for it, and says what did.
func (s *Score) raise(level int, reason string, names []string) {
	if s.Reasons == nil {
		s.Reasons = []string{}
	}
	if len(names) > 0 && level > 0 {
		s.Score, s.Reasons = max(s.Score, level), append(s.Reasons, reason+": "+prose.Listed(names, 3))
	}
}

var (
	storedShape  = lazy.Regexp(`(?i)(^|/)(migrations?|migrate)/|\.(sql|proto|prisma|tf)$`)
	destructive  = lazy.Regexp(`(?i)\b(drop|alter|truncate) table\b|\bdelete from\b|\b(os\.Remove(All)?|rmtree|unlink(Sync)?|rmSync|remove_(file|dir_all))\(|\brm -r`)
	writesStored = lazy.Regexp(`(?i)\binsert into\b|\bupdate \w+ set\b|\b(WriteFile(Sync)?|write_text|fs::write|sendmail|send_mail)\(`)
)

func assessRisk(d *diff, declared risk.Class) *Risk {
	paths := func(test func(*file) bool) (paths []string) {
		for _, f := range d.files {
			if !f.isTest && test(f) {
				paths = append(paths, f.Path)
			}
		}
		return paths
	}
	adding := func(pattern *lazy.Pattern) []string {
		return paths(func(f *file) bool { return f.isSource && slices.ContainsFunc(f.added(), pattern.MatchString) })
	}
	public := paths(func(f *file) bool { return slices.ContainsFunc(f.Paths(), d.policy.PublicAPI.Match) })
	manifests := paths(func(f *file) bool { return policy.IsManifest(f.Path) })
	rewritten := paths(func(f *file) bool { return f.isSource && len(f.removed()) > 0 })
	var folders []string
	removed := 0
	for _, f := range d.files {
		if f.isSource {
			folders, removed = append(folders, path.Dir(f.Path)), removed+len(f.removed())
		}
	}
	slices.Sort(folders)
	folders = slices.Compact(folders)

	r := &Risk{Declared: declared}
	r.UserFacing.raise(topScore, "changes what users see", paths(func(f *file) bool { return d.policy.UserFacing.Match(f.Path) }))
	r.UserFacing.raise(2, "changes the public API", public)
	r.Lasting.raise(topScore, "changes a schema or a migration", paths(func(f *file) bool { return storedShape.MatchString(f.Path) }))
	r.Lasting.raise(2, "adds code that deletes or reshapes data", adding(destructive))
	r.Lasting.raise(1, "adds code that stores or sends data", adding(writesStored))
	r.Breakage.raise(level(removed, 1, 50, 500), fmt.Sprintf("rewrites or removes %s of code", prose.Counted(removed, "line")), rewritten)
	r.Breakage.raise(topScore, "rewrites part of the public API", slices.DeleteFunc(slices.Clone(public), func(p string) bool { return !slices.Contains(rewritten, p) }))
	r.Breakage.raise(1, "changes dependencies", manifests)
	r.Reach.raise(level(len(folders), 1, 3, 8), "changes code in "+prose.Counted(len(folders), "folder"), folders)
	r.Reach.raise(2, "changes how everything is built or checked", paths(func(f *file) bool { return f.isRunner }))

	switch {
	case len(public) > 0:
		r.Derived = risk.PublicAPI
	case !d.has(func(f *file) bool { return f.isSource && !f.isMechanical() }):
		r.Derived = risk.Mechanical
	case len(folders) >= 3:
		r.Derived = risk.CrossFeature
	default:
		r.Derived = risk.Isolated
	}
	scores := []int{r.UserFacing.Score, r.Lasting.Score, r.Breakage.Score, r.Reach.Score}
	r.High = slices.Max(scores) == topScore || scores[0]+scores[1]+scores[2]+scores[3] >= 6 ||
		declared.Exceeds(risk.Isolated) || r.Derived.Exceeds(risk.Isolated)
	return r
}

// level counts the thresholds that n reaches.
func level(n int, thresholds ...int) int {
	at, _ := slices.BinarySearch(thresholds, n+1)
	return at
}

var anyName = lazy.Regexp(`[\pL_]\w*`)

// isMechanical reports whether the file's code changes in nothing but names, comments and layout.
func (f *file) isMechanical() bool {
	shape := func(lines []string) string {
		code := source.Code(f.Path, lines)
		return strings.Join(strings.Fields(anyName.ReplaceAllString(code, "n")), "") + fmt.Sprint(source.Expectations(f.Path, lines), source.Strings(f.Path, lines))
	}
	return (f.New.Exists() && len(f.targets) == 0) || !slices.ContainsFunc(f.Hunks, func(hunk gitops.Hunk) bool { return shape(hunk.Added) != shape(hunk.Removed) })
}

// class is the verdict's risk class.
func (f *facts) class() risk.Class {
	if f.risk == nil {
		return cmp.Or(f.contract.Risk, risk.Isolated)
	}
	return cmp.Or(f.risk.Declared, f.risk.Derived)
}

// Reasons lists what the change does that raised any score.
func (r *Risk) Reasons() []string {
	reasons := slices.Concat(r.UserFacing.Reasons, r.Lasting.Reasons, r.Breakage.Reasons, r.Reach.Reasons)
	if r.Declared.Exceeds(r.Derived) {
		reasons = append(reasons, "is declared "+string(r.Declared))
	}
	return reasons
}

func (r *Risk) findings() []Finding {
	if r.Declared == "" || !r.Derived.Exceeds(r.Declared) {
		return nil
	}
	return []Finding{found(ruleRiskExceeded, "", fmt.Sprintf("The declared risk class is %s, but the diff is %s: it %s.", r.Declared, r.Derived, strings.Join(r.Reasons(), "; it ")),
		"Narrow the change, or raise the class.")}
}
