// Package commonmark parses Markdown that anybody may have written, in time that grows with its length.
package commonmark

import (
	"bytes"
	"fmt"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// MaxDepth is how deep lists and quotations may nest. Each level costs the parser the rest of the line,
// and every line after it.
const MaxDepth = 20

// Excess says which limit a text is past. It is empty if the text is past none.
type Excess string

// Blocks parses blocks and tables, and no inline markup. What is past a limit is left as text.
func Blocks(source []byte) (document ast.Node, excess Excess) {
	document = parse(source, &excess, parser.WithParagraphTransformers(util.Prioritized(tables{&excess}, 200)))
	return document, excess
}

// Prose parses blocks, and of the inline markup only code and HTML, in which text doesn't count as said. The cost of
// links and emphasis can grow with the square of a paragraph. What is nested past MaxDepth is left as text.
func Prose(source []byte) ast.Node {
	return parse(source, new(Excess), parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewRawHTMLParser(), 400)))
}

func parse(source []byte, excess *Excess, option parser.Option) ast.Node {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		// Of goldmark's own, only the parsers of lists and quotations can nest.
		if block.Value == parser.NewListParser() || block.Value == parser.NewBlockquoteParser() {
			nesting, _ := block.Value.(parser.BlockParser)
			blocks[i].Value = bounded{nesting, excess}
		}
	}
	definitions := parser.WithParagraphTransformers(util.Prioritized(linkDefinitions{}, 100))
	return parser.NewParser(parser.WithBlockParsers(blocks...), definitions, option).Parse(text.NewReader(source))
}

// bounded is a parser of a block that holds others, which opens none past MaxDepth.
type bounded struct {
	parser.BlockParser
	excess *Excess
}

func (b bounded) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for above := parent; above != nil; above = above.Parent() {
		if above.Kind() == ast.KindListItem || above.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	if depth >= MaxDepth {
		*b.excess = Excess(fmt.Sprintf("its lists or quotations are nested more than %d deep", MaxDepth))
		return nil, parser.NoChildren
	}
	return b.BlockParser.Open(parent, reader, pc)
}

// linkDefinitions removes the definitions of links from the start of a paragraph. Each costs the paragraph's
// remaining lines, so a very long one is left as text.
type linkDefinitions struct{}

func (linkDefinitions) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	if paragraph.Lines().Len() <= 500 {
		parser.LinkReferenceParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

// tables turns a paragraph into a table. Each row is padded to the header's width, so a table that would have far
// more cells than its text has bytes is left as text.
type tables struct{ excess *Excess }

func (t tables) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	const spareCells = 100
	lines, columns, size := paragraph.Lines(), 0, 0
	for _, segment := range lines.Sliced(0, lines.Len()) {
		line := segment.Value(reader.Source())
		if size += len(line); len(bytes.Trim(line, "|-: \t\r\n")) == 0 { // the line under a header
			columns = max(columns, bytes.Count(line, []byte("|")))
		}
	}
	if columns*lines.Len() > size+spareCells {
		*t.excess = "one of its tables has more cells than characters"
		return
	}
	extension.NewTableParagraphTransformer().Transform(paragraph, reader, pc)
}
