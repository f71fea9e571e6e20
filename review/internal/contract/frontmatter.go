package contract

import (
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"wavegate/internal/lazy"
)

// frontMatter is the YAML that a task file starts with. Much of it is invalid, such as "assignee: @ann",
// so it is split at its keys, and only the values that matter are decoded.
type frontMatter []field

// field is a top-level key, the value on its line, and the lines under it.
type field struct {
	key, value string
	lines      []string
}

// longestValue is the most bytes of a value that is decoded as YAML. A longer one stays as it was typed.
const longestValue = 4096

var (
	frontMatterBlock = lazy.Regexp(`(?s)\A\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\z)`)
	fieldLine        = lazy.Regexp(`^([A-Za-z_][\w -]*):(?:\s+(.*))?$`)
	lowerCaseKey     = lazy.Regexp(`^[a-z][\w-]*$`)
	blockScalar      = lazy.Regexp(`^[|>][+-]?$`)
	quotedValue      = lazy.Regexp(`^(\s*(?:- )?(?:\w+: )?)(["'].*)$`)
	camelHump        = lazy.Regexp(`([a-z])([A-Z])`)
)

// cutFrontMatter splits an issue into its front matter and the rest. A task that is all YAML has no rest.
func cutFrontMatter(text string) (front frontMatter, body string) {
	if m := frontMatterBlock.FindStringSubmatch(text); m != nil {
		if front = fieldsOf(m[1]); front != nil {
			return front, text[len(m[0]):]
		}
	}
	front = fieldsOf(strings.TrimPrefix(text, "---\n"))
	if slices.ContainsFunc(front, func(f field) bool { return !lowerCaseKey.MatchString(f.key) }) ||
		!slices.ContainsFunc(front, func(f field) bool { return f.topic() == topicCriteria }) || strings.Contains(text, "\n##") {
		return nil, text
	}
	return front, ""
}

// fieldsOf returns nil for text that isn't a YAML mapping.
func fieldsOf(text string) (fields frontMatter) {
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, " \t\n")
		m := fieldLine.FindStringSubmatch(line)
		switch {
		case m != nil:
			fields = append(fields, field{key: m[1], value: m[2]})
		case strings.HasPrefix(line, "#"), line == "" && fields == nil:
		case fields != nil && (line == "" || strings.ContainsAny(line[:1], " \t-]")):
			last := &fields[len(fields)-1]
			last.lines = append(last.lines, line)
		default:
			return nil
		}
	}
	return fields
}

func (f field) name() string { return camelHump.ReplaceAllString(f.key, "$1 $2") }

func (f field) topic() topic { return topicOf(f.name(), false) }

// text returns the field's value as Markdown.
func (f field) text() string {
	var list []string
	whole := strings.TrimSpace(f.value + "\n" + strings.Join(f.lines, "\n"))
	if strings.HasPrefix(whole, "[") && len(whole) <= longestValue && yaml.Unmarshal([]byte(whole), &list) == nil {
		return strings.Join(append([]string{""}, list...), "\n- ")
	}
	if f.value != "" && !blockScalar.MatchString(f.value) {
		return unquoteYAML(squeeze(whole))
	}
	lines, indent := slices.Clone(f.lines), ""
	if first := slices.IndexFunc(lines, func(line string) bool { return line != "" }); first >= 0 {
		indent = strings.TrimSuffix(lines[first], strings.TrimLeft(lines[first], " \t"))
	}
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, indent)
		if m := quotedValue.FindStringSubmatch(lines[i]); m != nil && f.value == "" {
			lines[i] = m[1] + unquoteYAML(m[2])
		} else if strings.HasPrefix(strings.TrimSpace(line), "#") && f.value == "" {
			lines[i] = ""
		}
	}
	if strings.HasPrefix(f.value, ">") {
		return squeeze(lines...)
	}
	return strings.Join(lines, "\n")
}

var wholeQuoted = lazy.Regexp(`^("([^"\\]|\\.)*"|'([^']|'')*')(\s+#.*)?$`)

func unquoteYAML(value string) string {
	var text string
	if len(value) > longestValue || !wholeQuoted.MatchString(value) || yaml.Unmarshal([]byte(value), &text) != nil {
		return value
	}
	return squeeze(text)
}

func (front frontMatter) title() string {
	if i := slices.IndexFunc(front, func(f field) bool { return strings.EqualFold(f.key, "title") }); i >= 0 {
		return squeeze(front[i].text())
	}
	return ""
}

// markdown makes a section of each field that may hold a part of the contract. An empty heading ends the last.
func (front frontMatter) markdown() string {
	var out strings.Builder
	for _, f := range front {
		if topic := f.topic(); topic != topicAside && (topic != topicUnknown || isReportTitle(f.name()) || blockScalar.MatchString(f.value)) {
			out.WriteString("# " + f.name() + "\n\n" + f.text() + "\n\n#\n\n")
		}
	}
	return out.String()
}
