package change

import (
	"context"
	"path"

	"wavegate/gitops"
	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/internal/words"
)

// findTestData returns the changed files that are tests' data though no pattern says so, such as a
// golden file beside the source: tests name them, and no other code does.
func findTestData(ctx context.Context, repo *gitops.Repo, head gitops.OID, changes []gitops.Change, testFiles glob.Set) (map[string]bool, error) {
	const most = 200
	byName := map[string][]string{}
	var names []string
	for _, c := range changes {
		if name := path.Base(c.Path); c.New.IsFile() && !testFiles.Match(c.Path) && mayBeTestData(c.Path) && len(names) < most {
			byName[name], names = append(byName[name], c.Path), append(names, name)
		}
	}
	inTests, inSource := map[string]bool{}, map[string]bool{}
	err := repo.Search(ctx, head, names, func(line gitops.Match) {
		for name := range byName {
			if words.Mentions(name, line.Text) && !lang.IsDocs(line.Path) && path.Base(line.Path)[0] != '.' {
				inTests[name], inSource[name] = inTests[name] || testFiles.Match(line.Path), inSource[name] || !testFiles.Match(line.Path)
			}
		}
	})
	data := map[string]bool{}
	for name, files := range byName {
		for _, file := range files {
			data[file] = inTests[name] && !inSource[name]
		}
	}
	return data, err
}

var (
	// expectation matches a file that is named for what a test expects, or is of a kind that only programs print.
	expectation = glob.Set{"**/*{expect,golden,want,snapshot,baseline,approved,output}*", "**/*{expect,golden,snapshot,fixture}*/**", "**/*.{out,txt,stdout,stderr}"}
	ownText     = glob.Set{"**/{README,LICENSE,CHANGELOG,VERSION,CMakeLists}*"}
)

// mayBeTestData leaves out configuration and schemas, which a test may load as the product itself.
func mayBeTestData(file string) bool {
	return expectation.Match(file) && !ownText.Match(file) && !lang.IsCode(file) && !lang.IsManifest(file) && !lang.IsVendored(file)
}
