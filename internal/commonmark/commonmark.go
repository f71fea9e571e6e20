// Package commonmark parses Markdown that anybody may have written, in time that grows with its length.
package commonmark

import (
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// MaxDepth is how deep lists and quotations may nest. Each level costs the parser the rest of the line,
// and every line after it.
const MaxDepth = 20

// Blocks parses blocks and tables, and no inline markup. What is nested past MaxDepth is left as text, and
// then tooDeep is set.
func Blocks(source []byte) (document ast.Node, tooDeep bool) {
	return parse(source, parser.WithParagraphTransformers(
		util.Prioritized(linkDefinitions{}, 100), util.Prioritized(extension.NewTableParagraphTransformer(), 200)))
}

// Prose parses blocks, and of the inline markup only code and HTML, in which text doesn't count as said. The cost of
// links and emphasis can grow with the square of a paragraph. What is nested past MaxDepth is left as text.
func Prose(source []byte) ast.Node {
	document, _ := parse(source, parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100), util.Prioritized(parser.NewRawHTMLParser(), 400)))
	return document
}

func parse(source []byte, option parser.Option) (_ ast.Node, tooDeep bool) {
	blocks := parser.DefaultBlockParsers()
	for i, block := range blocks {
		// Of goldmark's own, only the parsers of lists and quotations can nest.
		if block.Value == parser.NewListParser() || block.Value == parser.NewBlockquoteParser() {
			nesting, _ := block.Value.(parser.BlockParser)
			blocks[i].Value = bounded{nesting, &tooDeep}
		}
	}
	document := parser.NewParser(parser.WithBlockParsers(blocks...), option).Parse(text.NewReader(source))
	return document, tooDeep
}

// bounded is a parser of a block that holds others, which opens none past MaxDepth.
type bounded struct {
	parser.BlockParser
	tooDeep *bool
}

func (b bounded) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for above := parent; above != nil; above = above.Parent() {
		if above.Kind() == ast.KindListItem || above.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	if depth >= MaxDepth {
		*b.tooDeep = true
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
