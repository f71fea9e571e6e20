package contract

import (
	"bytes"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	east "github.com/yuin/goldmark/extension/ast"

	"wavegate/internal/commonmark"
	"wavegate/internal/lazy"
	"wavegate/review/internal/input"
)

// block is one piece of an issue. Text is always the source's own, so "cart/**" stays a glob.
type block struct {
	kind  blockKind
	level int // of a title
	lines []string
	items []item
	rows  [][]string // the first is the header
	// excess is set if the block stands for a text that wasn't read.
	excess commonmark.Excess
}

type blockKind int

const (
	titleBlock blockKind = iota
	proseBlock
	codeBlock
	listBlock
	tableBlock
)

// labelLevel ranks a bold or plain line that serves as a heading below every real one.
const labelLevel = 7

type item struct {
	lines    []string
	checkbox bool
	code     string
	children []item
}

var (
	checkbox    = lazy.Regexp(`^(\[[ xX✓✔-]?\]|[☐☑✅⬜]\x{FE0F}?)(\s+|$)|^\[[ xX]\]([^(\[]|$)`)
	boldLine    = lazy.Regexp(`^[^\w*+>|-]{0,4}(?:\*\*|__)([^*]+?)(?:\*\*|__)\s*[:：]?\s*$`)
	inlineLabel = lazy.Regexp(`^(?:\*\*([^*]+?)\*\*[:：]?|([^:：*+>|\s-][^:：]{0,40})[:：])\s*(\S.*)$`)
)

// outline reads an issue into a flat run of blocks. Nothing reads its inline markup. Depth counts the
// indented blocks of code that it was taken out of.
func outline(issue string, depth int) []block {
	source := []byte(respell(issue))
	document, excess := commonmark.Blocks(source)
	if excess != "" {
		return []block{{kind: codeBlock, excess: excess}}
	}
	return blocksOf(document, source, false, depth)
}

// maxIndented is how often an indented list is read again. Each time costs its whole text.
const maxIndented = 4

// sectionsOf reads a text's sections, or returns an InputError if it is past a limit.
func sectionsOf(file input.File, text string) ([]section, error) {
	blocks := outline(asMarkdown(text), 0)
	if at := slices.IndexFunc(blocks, func(b block) bool { return b.excess != "" }); at >= 0 {
		return nil, file.Error(0, string(blocks[at].excess), "simplify that part, or put it in a code block")
	}
	return split(blocks), nil
}

// label reads a line that serves as a heading, and what follows it on the same line.
func label(line string) (title, rest string, ok bool) {
	line = strings.TrimSpace(line)
	if m := boldLine.FindStringSubmatch(line); m != nil {
		return m[1], "", true
	}
	if strings.ContainsAny(line, "*:：") {
		if m := inlineLabel.FindStringSubmatch(line); m != nil && topicOf(m[1]+m[2], false) != topicUnknown {
			return m[1] + m[2], m[3], true
		}
	}
	return line, "", line != "" && !strings.ContainsAny(line[:1], "-+#>|0123456789") && !strings.HasPrefix(line, "* ") && topicOf(line, false) != topicUnknown
}

// blocksOf reads a node's children. A quotation starts no section: it is somebody else's text.
func blocksOf(parent ast.Node, source []byte, quoted bool, depth int) []block {
	var blocks []block
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Heading:
			if isAboveRule(node, source) {
				blocks = append(blocks, proseBlocks(linesOf(node, source), quoted)...)
			} else if !quoted {
				blocks = append(blocks, block{kind: titleBlock, level: node.Level, lines: []string{squeeze(linesOf(node, source)...)}})
			}
		case *ast.Paragraph, *ast.HTMLBlock:
			blocks = append(blocks, proseBlocks(linesOf(node, source), quoted)...)
		case *ast.CodeBlock, *ast.FencedCodeBlock:
			lines := linesOf(node, source)
			if indented := node.Kind() == ast.KindCodeBlock; indented && len(lines) > 0 && listStart.MatchString(lines[0]) && depth < maxIndented {
				blocks = append(blocks, outline(strings.Join(lines, "\n"), depth+1)...)
			} else {
				blocks = append(blocks, block{kind: codeBlock, lines: lines})
			}
		case *ast.List:
			// A change of bullet starts a new list for Markdown, but not for its writer.
			if last := len(blocks) - 1; last >= 0 && blocks[last].kind == listBlock {
				blocks[last].items = append(blocks[last].items, itemsOf(node, source, quoted)...)
			} else {
				blocks = append(blocks, block{kind: listBlock, items: itemsOf(node, source, quoted)})
			}
		case *east.Table:
			blocks = append(blocks, block{kind: tableBlock, rows: rowsOf(node, source)})
		case *ast.Blockquote:
			if n := len(blocks); n > 0 && blocks[n-1].kind == titleBlock {
				blocks = append(blocks, blocksOf(node, source, true, depth)...)
			}
		}
	}
	return blocks
}

// isAboveRule reports whether a heading is prose with a line of dashes under it, which Markdown takes
// for an underline.
func isAboveRule(heading *ast.Heading, source []byte) bool {
	lines := linesOf(heading, source)
	if heading.Level != 2 || len(lines) == 0 || bytes.HasSuffix(bytes.TrimRight(source[:heading.Lines().At(0).Start], " \t"), []byte("#")) {
		return false
	}
	return len(lines) > 1 || (strings.HasSuffix(lines[0], ".") && topicOf(lines[0], false) == topicUnknown)
}

var listStart = lazy.Regexp(`^([-*+]|\d+[.)]) `)

func proseBlocks(lines []string, quoted bool) []block {
	var blocks []block
	for i, line := range lines {
		if title, rest, ok := label(line); ok && !quoted {
			blocks = append(blocks, block{kind: titleBlock, level: labelLevel, lines: []string{title}})
			line = rest
			if line == "" {
				continue
			}
		}
		if i == 0 || blocks[len(blocks)-1].kind != proseBlock {
			blocks = append(blocks, block{kind: proseBlock})
		}
		last := &blocks[len(blocks)-1]
		last.lines = append(last.lines, strings.TrimSpace(line))
	}
	return blocks
}

func itemsOf(list ast.Node, source []byte, quoted bool) []item {
	var items []item
	for node := list.FirstChild(); node != nil; node = node.NextSibling() {
		var it item
		for part := node.FirstChild(); part != nil; part = part.NextSibling() {
			switch part.Kind() {
			case ast.KindList:
				it.children = append(it.children, itemsOf(part, source, quoted)...)
			case ast.KindFencedCodeBlock:
				it.code = strings.TrimSpace(strings.Join(linesOf(part, source), "\n"))
			default:
				it.lines = append(it.lines, linesOf(part, source)...)
			}
		}
		if len(it.lines) > 0 && checkbox.MatchString(it.lines[0]) {
			it.checkbox, it.lines[0] = !quoted, checkbox.ReplaceAllString(it.lines[0], "$3")
		}
		items = append(items, it)
	}
	return items
}

func rowsOf(table ast.Node, source []byte) [][]string {
	var rows [][]string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []string
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, strings.ReplaceAll(squeeze(linesOf(cell, source)...), `\|`, "|"))
		}
		rows = append(rows, cells)
	}
	return rows
}

func linesOf(node ast.Node, source []byte) []string {
	lines := make([]string, node.Lines().Len())
	for i := range lines {
		segment := node.Lines().At(i)
		lines[i] = strings.TrimRight(string(segment.Value(source)), " \t\n")
	}
	return lines
}

// squeeze joins texts, and folds their white space.
func squeeze(texts ...string) string {
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}

// outsideCode removes a pattern's matches, but for those that are inline code. The pattern must match
// that too, so that it is passed over whole.
func outsideCode(pattern *lazy.Pattern, text string) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '`' {
			return match
		}
		return ""
	})
}
