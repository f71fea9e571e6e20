package change

import (
	"context"
	"path"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/glob"
	"wavegate/internal/lang"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
	"wavegate/internal/words"
	"wavegate/review/internal/policy"
)

// testData holds the changed files that tests read though no pattern says so: tests name them or their
// folder, and no other code does.
type testData struct {
	// expected holds those of a kind that only tests have, such as a golden file beside the source.
	expected map[string]bool
	// inputs holds those that may be the product too, such as a schema.
	inputs map[string]bool
}

func findTestData(ctx context.Context, repo *gitops.Repo, head gitops.OID, changes []gitops.Change, p *policy.Policy) (testData, error) {
	const most = 200
	files := lists.Filter(changes, func(c gitops.Change) bool {
		return c.New.IsFile() && !p.TestFiles.Match(c.Path) && (mayBeTestData(c.Path) || (c.Old.IsFile() && mayBeTestInput(c.Path)))
	})
	files = files[:min(len(files), most)]
	var names []string
	for _, c := range files {
		names = append(names, dataName(c.Path), dataFolder(c.Path))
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
	data := testData{map[string]bool{}, map[string]bool{}}
	for _, c := range files {
		name, folder := dataName(c.Path), dataFolder(c.Path)
		isTests := !inSource[name] && (inTests[name] || (inTests[folder] && !inSource[folder]))
		data.expected[c.Path], data.inputs[c.Path] = isTests && mayBeTestData(c.Path), isTests && !mayBeTestData(c.Path) && !inSource[folder]
	}
	return data, err
}

// dataName returns the name by which a test gets at a file. An import may leave the extension out.
func dataName(file string) string {
	if lang.IsCode(file) {
		return strings.TrimSuffix(path.Base(file), path.Ext(file))
	}
	return path.Base(file)
}

// dataFolder returns the name of a file's folder, or else the file's own, if it could be the product's or a document.
func dataFolder(file string) string {
	isOutput := printed.Match(file) && (!lang.IsDocs(file) || namedExpectation.Match(file))
	isInput := !mayBeTestData(file) && !lang.IsCode(file)
	if path.Dir(file) == "." || (!isOutput && !isInput && !expectations.Match(file)) {
		return dataName(file)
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

var expectedValues = glob.Set{"**/*{expected,golden}*"}

// mayBeTestInput reports whether a file is data, or code that is named for what a test expects.
func mayBeTestInput(file string) bool {
	return ((dataFormats.Match(file) && !settings.Match(file)) || (lang.IsCode(file) && expectedValues.Match(file))) &&
		!lang.IsManifest(file) && !lang.IsLockfile(file) && !lang.IsVendored(file)
}

// TestInputs returns the changed files that only tests name, and that may hold what those expect. It
// returns none unless other source changes too, and the anchor's tests and runner are as they were.
// Otherwise such a file may be the very product that those check.
func (d *Diff) TestInputs() []*File {
	isInput := func(f *File) bool { return d.testData.inputs[f.Path] && f.OldPath == f.Path }
	editsTests := func(f *File) bool {
		return f.IsRunner || d.IsTestFile(f.OldPath) && f.Old.Exists() || f.WithOldTestPart() != "" || f.IsTest && f.ReachesOtherTests()
	}
	if !d.Has(isInput) || !d.Has(func(f *File) bool { return f.IsSource && !isInput(f) }) || d.Has(editsTests) {
		return nil
	}
	return lists.Filter(d.Files, isInput)
}
