package gitops

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
)

func TestLFSAttributesAreReadAsGitReadsThem(t *testing.T) {
	t.Parallel()
	texts := files{
		".gitattributes": "[attr]big filter=lfs -text\r\n*.bin filter=lfs diff=lfs\r\n*.bin -text\n\"\"\nsmall.bin !filter\n*.psd big\n" +
			"my[[:space:]]file.dat filter=lfs\nassets/** filter=lfs\nfolder/ filter=lfs\n/top.dat filter=lfs\n*.md filter=spell\n# *.txt filter=lfs\n" +
			"**.jpg filter=lfs\n[!a].ico filter=lfs\nm/**/b/*.x filter=lfs\n{a,b}.y filter=lfs\n",
		"docs/.gitattributes": "*.bin -filter\n*.png filter=lfs\n",
	}
	paths := []string{
		"a.bin", "x/a.bin", "small.bin", "a.psd", "my file.dat", "assets/x/y", "folder/a", "top.dat", "x/top.dat", "a.md", "a.txt",
		"docs/a.bin", "docs/x/a.png", "a.png", "x/a.jpg", "a.ico", "b.ico", "m/b/c/b/d.x", "a.y", "{a,b}.y",
	}
	sample, l := fixtures.NewRepo(t, texts), must(parseLayout(texts))
	for _, path := range paths {
		if want := strings.HasSuffix(sample.Git("check-attr", "filter", "--", path), ": lfs"); l.isLFS(path) != want {
			t.Errorf("%s: git says %v", path, want)
		}
	}
}

func TestSubmodulesStayInsideTheWorktree(t *testing.T) {
	t.Parallel()
	l := must(parseLayout(files{".gitmodules": "[submodule \"a\"]\r\n\tpath = lib/a/\r\n\turl = ../a.git\r\n\tupdate = none\r\n" +
		"[submodule \"b\"]\n\tpath = ../b\n[submodule \"c\"]\n\tpath = /c\n[submodule \"d\"]\n\turl = d\n"}))
	if want := (submodule{"a", "../a.git", true}); len(l.submodules) != 1 || l.submodules["lib/a"] != want {
		t.Errorf("got %v", l.submodules)
	}
	if _, err := parseLayout(files{".gitmodules": "[submodule"}); err == nil || !strings.Contains(err.Error(), ".gitmodules can't be read") {
		t.Errorf("got %v", err)
	}
}

func TestARelativeAddressStartsFromItsParents(t *testing.T) {
	t.Parallel()
	for _, c := range [][3]string{
		{"https://git.example/acme/shop.git", "../lib.git", "https://git.example/acme/lib.git"},
		{"https://git.example/acme/shop/", "./lib", "https://git.example/acme/shop/lib"},
		{"https://git.example/acme/shop", "../../../../other.example/lib", "https://git.example/other.example/lib"},
		{"https://git.example", "./.other.example", "https://git.example/.other.example"},
		{"git@git.example:acme/shop.git", "../../tools/lib.git", "git@git.example:tools/lib.git"},
		{"file:///srv/shop.git", "../lib.git", "file:///srv/lib.git"},
		{"/srv/shop.git", "../lib.git", "/srv/lib.git"},
		{"/srv/shop.git", "https://git.example/lib", "https://git.example/lib"},
	} {
		if got := resolveAddress(c[0], c[1]); got != c[2] {
			t.Errorf("%s from %s: got %s, want %s", c[1], c[0], got, c[2])
		}
	}
}

func TestTheServerTakesOnlyHTTPAddresses(t *testing.T) {
	t.Parallel()
	origin := must(url.Parse("https://git.example/acme/shop.git"))
	for address, want := range map[string]string{
		"git@git.example:acme/lib.git": "https://git.example/acme/lib.git", "ssh://git@git.example/acme/lib": "https://git.example/acme/lib",
		"https://other.example/lib": "https://other.example/lib", "git@other.example:lib.git": "", "/srv/lib.git": "", "file:///srv/lib.git": "",
		"ext::sh -c true": "",
	} {
		if got, err := overHTTP(address, origin); (err != nil) != (want == "") || (err == nil && got.String() != want) {
			t.Errorf("%s: got %v, %v", address, got, err)
		}
	}
}

func TestAnyLayoutCanBeRead(t *testing.T) {
	t.Parallel()
	var texts corpus
	fixtures.Corpus(&texts, "[attr]big filter=lfs\n\"a b\" big\n/a/**/b/* filter=lfs\n**/[a-c] filter=lfs\n")
	read := slices.DeleteFunc(texts, func(text string) bool {
		l, err := parseLayout(files{".gitattributes": text, "a/.gitattributes": text})
		return err != nil || !l.isLFS("a/b/c/d") && !l.isLFS("a/x/b/c")
	})
	if len(read) == 0 {
		t.Error("no text gave a file to LFS")
	}
}

type corpus []string

func (c *corpus) Add(values ...any) { *c = append(*c, values[0].(string)) }
