package contract

import (
	"strings"

	"wavegate/internal/lazy"
)

var (
	jiraSign    = lazy.Regexp(`^\s*(h[1-6]\. |\{(code|noformat|panel)[:}])`)
	jiraHeading = lazy.Regexp(`^\s*h([1-6])\.\s+(.*)`)
	jiraItem    = lazy.Regexp(`^\s*([#*]{1,6})\s+(.*)`)
	jiraCode    = lazy.Regexp(`\{(?:code|noformat)(?::[^{}]*)?\}`)
	jiraPanel   = lazy.Regexp(`^\s*\{panel:[^{}]*?title=([^|{}]+)[^{}]*\}`)
	jiraStyle   = lazy.Regexp(`\{(?:panel|color|quote)(?::[^{}]*)?\}`)
	jiraBold    = lazy.Regexp(`^[+_]?\*[+_]?([^*\s][^*]*?)[+_]?\*[+_]?(:?)\s*$`)
	jiraMono    = lazy.Regexp("`[^`]*`|\\{\\{([^`]+?)\\}\\}")
	jiraStruck  = lazy.Regexp(`^-(\pL.*\S)-$`)
)

// isJira reports whether an issue is in Jira's markup, where "#" starts a numbered item, not a heading.
func isJira(issue string) bool {
	var code fences
	above, items := "", 0 // the last line that is no item
	for line := range strings.Lines(issue) {
		switch {
		case code.holds(line) || code.inComment || strings.TrimSpace(line) == "":
		case jiraSign.MatchString(line):
			return true
		case strings.HasPrefix(strings.TrimSpace(line), "# ") && (items > 0 || labelsWishes(above)):
			if items++; items == 2 {
				return true
			}
		default:
			above, items = line, 0
		}
	}
	return false
}

// labelsWishes reports whether a line is a label that criteria would follow.
func labelsWishes(line string) bool {
	title, rest, isLabel := label(line)
	return isLabel && rest == "" && (topicOf(title, false) == topicCriteria || topicOf(title, false) == topicWishes)
}

// fromJira rewrites Jira's headings, lists, tables and code as Markdown.
func fromJira(issue string) string {
	var out strings.Builder
	var code fences
	inCode, inList := false, false
	for line := range strings.Lines(issue) {
		if !inCode && code.holds(line) {
			out.WriteString(line)
			continue
		}
		parts := jiraCode.Split(strings.TrimSuffix(line, "\n"), -1)
		for i, part := range parts {
			if i > 0 {
				inCode = !inCode
				out.WriteString("~~~~\n")
			}
			if part == "" && len(parts) > 1 {
				continue
			}
			if !inCode && part != "" {
				part, inList = fromJiraLine(part, inList)
			}
			out.WriteString(part + "\n")
		}
	}
	return out.String()
}

// fromJiraLine rewrites one line, and reports whether a list is open after it. Outside a list, "## Title"
// is a Markdown heading that was pasted in.
func fromJiraLine(line string, inList bool) (string, bool) {
	if m := jiraPanel.FindStringSubmatch(line); m != nil {
		return "\n## " + m[1] + "\n\n" + jiraStyle.ReplaceAllString(line[len(m[0]):], ""), false
	} else if strings.TrimSpace(line) == "{panel}" {
		return "\n##\n", false
	}
	line = jiraMono.ReplaceAllStringFunc(jiraStyle.ReplaceAllString(line, ""), func(match string) string {
		if match[0] == '`' {
			return match
		}
		return "`" + match[2:len(match)-2] + "`"
	})
	if m := jiraHeading.FindStringSubmatch(line); m != nil {
		return "\n" + strings.Repeat("#", int(m[1][0]-'0')) + " " + m[2] + "\n", false
	}
	if m := jiraItem.FindStringSubmatch(line); m != nil && m[1] != "*" && (m[1][0] == '*' || (inList || m[1] == "#") && topicOf(m[2], false) == topicUnknown) {
		return strings.Repeat("  ", len(m[1])-1) + "- " + jiraStruck.ReplaceAllString(m[2], "~~$1~~"), true
	} else if m != nil && m[1] == "*" {
		return line[:strings.Index(line, "*")] + "* " + jiraStruck.ReplaceAllString(m[2], "~~$1~~"), true
	}
	if header := strings.TrimSpace(line); strings.HasPrefix(header, "||") {
		header = strings.ReplaceAll(header, "||", "|")
		return "\n" + header + "\n|" + strings.Repeat("-|", strings.Count(strings.Trim(header, "|"), "|")+1), false
	}
	return jiraBold.ReplaceAllString(line, "**$1**$2"), inList && strings.HasPrefix(line, " ")
}
