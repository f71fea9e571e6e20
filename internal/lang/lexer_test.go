package lang

import (
	"strings"
	"testing"

	"wavegate/fixtures"
)

// In what is wanted, a dot stands for each byte of a string's content.
var maskedSamples = []struct{ file, text, want string }{
	{"a.go", "a := `x\n\"` + \"\\\"//\" /* ' */ + 'b' // c", "a := `.\n.` + \"....\"         + '.'     "},
	{"a.py", `f(a#"b`, `f(a   `},
	{"a.py", "  '''Doc\n  s'''\nx = \"\"\"a\\\"\"\"\" + '#'", "        \n      \nx = \".......\" + '.'"},
	{"a.js", "f(`a${b}'`, 'c') / d // e", "f(`......`, '.') / d     "},
	{"a.tsx", "<p>don't</p> <a b={c} /> // d", "<p>don't</p> <a b={c} />     "},
	{"a.js", `s.replace(/'/g, "'").split(/\/\//) // a`, `s.replace(/./g, ".").split(/..../)     `},
	{"a.js", "a = /[/`]/ // b\nreturn /\"/.test(`c`)", "a = /..../     \nreturn /./.test(`.`)"},
	{"a.js", "f(a, // b\n  /[/*]/, (c) => /'/, '*/')", "f(a,     \n  /..../, (c) => /./, '..')"},
	{"a.ts", "a / b / c; f(a) / 2 / d[0] / 'e'; i++ / n! / 2; a.in / 2 / b", "a / b / c; f(a) / 2 / d[0] / '.'; i++ / n! / 2; a.in / 2 / b"},
	{"a.jsx", `<a b="c" /><b>{d}/{e}</b><i f={g} /></i>`, `<a b="." /><b>{d}/{e}</b><i f={g} /></i>`},
	{"a.js", "a = /b\nc = 'd' / 2", "a = /b\nc = '.' / 2"},
	{"a.rs", `fn f<'a>(x: &'a u8, 'é', '\'', '"', '\u{e9}')`, `fn f<'a>(x: &'a u8, '..', '..', '.', '......')`},
	{"a.rs", `(r#"a"\"#, br"\", bar"\"") /* /* a */ b */ c`, `(r#"..."#, br".", bar"..")                 c`},
	{"a.sh", "echo $# \"a#\" it's # b\nc", "echo $# \"..\" it's    \nc"},
	{"a.yml", "a: 'b' # c", "a: '.'    "},
	// A hunk may start or end in the middle of anything.
	{"a.go", "of a comment */ a /* of another\nb := \"c", "of a comment */ a /* of another\nb := \"c"},
}

func TestCommentsAndStringsAreToldFromCode(t *testing.T) {
	for _, c := range maskedSamples {
		if got := strings.ReplaceAll(Source{c.file, c.text}.masked(), string(inString), "."); got != c.want {
			t.Errorf("%s: %q\n got %q\nwant %q", c.file, c.text, got, c.want)
		}
	}
}

func TestWhatIsReadOfASource(t *testing.T) {
	for _, c := range []struct{ file, text, strings, declared string }{
		{"a.go", "func (c Cart) Total() {\n\tvar n = `a` + \"b\" // \"c\"\n}\nconst Limit = 1\n", "b", "Total Limit"},
		{"a.py", "class A:\n    async def run(self): 'b'\nMOST = 2\n", "b", "A run MOST"},
		{"a.ts", "export default function f() {}\nexport const g = 'b'\n", "b", "f g"},
		{"a.rs", "pub(crate) fn f<'a, 'b>() {}\nstatic N: &str = \"b\";\n", "b", "f N"},
		{"a.sh", "double() {\n\tLOCAL=1\n}\nMOST='b'\n", "b", "double MOST"},
		{"a.go", "type T struct {\n\tfn func()\n}\n", "", "T"},
		{"a.py", "def f():\n    \"\"\"Calls a\n    function to add.\"\"\"\n", "", "f"},
		{"A.java", "public class A { String s = \"b\"; }\n", "b", "A"},
	} {
		s := Source{c.file, c.text}
		if texts, names := strings.Join(s.Strings(), " "), strings.Join(s.Declared(), " "); texts != c.strings || names != c.declared {
			t.Errorf("%s: got the strings %q and the names %q", c.file, texts, names)
		}
	}
	s := Source{"a.py", "limit = 5  # the vendor's limit\n"}
	if !s.IsComment(1, "the vendor's limit") || s.IsComment(1, "limit = 5") || s.IsComment(3, "limit") {
		t.Error("the comment is mistaken")
	}
}

func FuzzSource(f *testing.F) {
	var samples []string
	for _, c := range maskedSamples {
		samples = append(samples, c.text)
	}
	fixtures.Corpus(f, samples...)
	f.Fuzz(func(t *testing.T, text string) {
		for _, l := range languages {
			s := Source{"a" + l.extensions[0], text}
			if masked := s.masked(); len(masked) != len(text) || strings.Count(masked, "\n") != strings.Count(text, "\n") {
				t.Fatalf("%s: %q lost its shape, as %q", s.Path, text, masked)
			}
			for _, content := range s.Strings() {
				if !strings.Contains(text, content) {
					t.Fatalf("%s: %q is made up", s.Path, content)
				}
			}
		}
	})
}

// Each text opens something again and again, and never closes it. The speed must not fall with the size.
func BenchmarkUnclosedTokens(b *testing.B) {
	for _, c := range []struct{ file, piece string }{{"a.js", "a /* "}, {"a.js", "=/["}, {"a.py", `\"`}, {"a.rs", `r#"`}, {"a.cc", `R"x(`}, {"a.rb", "<<A\n"}} {
		for _, size := range []struct {
			name  string
			bytes int
		}{{"20KB", 20 << 10}, {"2MB", 2 << 20}} {
			b.Run(c.file+" "+c.piece+" "+size.name, func(b *testing.B) {
				s := Source{c.file, strings.Repeat(c.piece, size.bytes/len(c.piece))}
				b.SetBytes(int64(len(s.Text)))
				for b.Loop() {
					s.masked()
				}
			})
		}
	}
}
