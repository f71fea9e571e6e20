package change

import (
	"context"
	"path"
	"slices"

	"wavegate/gitops"
	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/policy"
)

// findTestData returns the changed files that are tests' data though no pattern says so, such as a
// golden file beside the source: tests name them or their folder, and no other code does.
func findTestData(ctx context.Context, repo *gitops.Repo, head gitops.OID, changes []gitops.Change, p *policy.Policy) (map[string]bool, error) {
	const most = 200
	files := lists.Filter(changes, func(c gitops.Change) bool {
		return c.New.IsFile() && !p.TestFiles.Match(c.Path) && mayBeTestData(c.Path)
	})
	files = files[:min(len(files), most)]
	var names []string
	for _, c := range files {
		names = append(names, path.Base(c.Path), dataFolder(c.Path))
	}
	names = lists.Unique(names)
	inTests, inSource, scripts := map[string]bool{}, map[string]bool{}, scriptsOf(p)
	err := repo.Search(ctx, head, names, func(line gitops.Match) {
		for _, name := range names {
			if words.Mentions(name, line.Text) && !lang.IsDocs(line.Path) && path.Base(line.Path)[0] != '.' {
				isRunner := lang.CanStartScripts(line.Path) || slices.Contains(scripts, line.Path)
				isTest := p.TestFiles.Match(line.Path) || (isRunner && comparing.MatchString(line.Text))
				inTests[name], inSource[name] = inTests[name] || isTest, inSource[name] || !isTest
			}
		}
	})
	data := map[string]bool{}
	for _, c := range files {
		name, folder := path.Base(c.Path), dataFolder(c.Path)
		data[c.Path] = !inSource[name] && (inTests[name] || (inTests[folder] && !inSource[folder]))
	}
	return data, err
}

// dataFolder returns the name of a file's folder, or else the file's own, if it could be the product's or a document.
func dataFolder(file string) string {
	isOutput := printed.Match(file) && (!lang.IsDocs(file) || namedExpectation.Match(file))
	if path.Dir(file) == "." || (!isOutput && !expectations.Match(file)) {
		return path.Base(file)
	}
	return path.Base(path.Dir(file))
}

var (
	// namedExpectation matches a file that is named for what a test expects, and expectations one in such a folder.
	namedExpectation = glob.Set{"**/*{expect,golden,want,snapshot,baseline,approved,output}*"}
	expectations     = glob.Set{"**/*{expect,golden,snapshot,fixture}*/**"}
	// printed matches one of a kind that only programs print.
	printed   = glob.Set{"**/*.{out,txt,stdout,stderr,ref,exp,gold,good,ok,result}"}
	comparing = lazy.Regexp(`\b(?:cmp|diff) `)
	ownText   = glob.Set{"**/{README,LICENSE,CHANGELOG,VERSION,CMakeLists}*"}
)

// mayBeTestData leaves out configuration and schemas, which a test may load as the product itself.
func mayBeTestData(file string) bool {
	return (namedExpectation.Match(file) || expectations.Match(file) || printed.Match(file)) &&
		!ownText.Match(file) && !lang.IsCode(file) && !lang.IsManifest(file) && !lang.IsVendored(file)
}
