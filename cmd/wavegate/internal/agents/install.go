package agents

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/internal/lists"
)

// Instructions tell a coding agent how to work under wavegate.
//
//go:embed instructions.md
var Instructions string

// Edit is a file of the repository that an installation needs.
type Edit struct {
	Path    string `json:"path"`
	Changed bool   `json:"changed"` // false if it has all that is needed already
	content string
}

// Install gives the agents their hooks and their instructions, in the repository at dir. It keeps what
// their files hold, and writes none of them unless all can be edited, or at all in a dry run.
func Install(dir string, agents []Agent, dryRun bool) (edits []Edit, err error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	for _, agent := range agents {
		s := agent.settings()
		for _, file := range []struct {
			name string
			edit func(string) (string, error)
		}{{s.file, s.withHook}, {instructionsFile(root, agent), withInstructions}} {
			if slices.ContainsFunc(edits, func(e Edit) bool { return e.Path == file.name }) {
				continue
			}
			edit, err := planEdit(root, file.name, file.edit)
			if err != nil {
				return nil, &gitops.InputError{Problem: fmt.Sprintf("can't add to %s: %v", file.name, err), Mend: "mend that file, and run this again"}
			}
			edits = append(edits, edit)
		}
	}
	for _, e := range edits {
		if !e.Changed || dryRun {
			continue
		} else if err := errors.Join(root.MkdirAll(path.Dir(e.Path), 0o755), root.WriteFile(e.Path, []byte(e.content), 0o644)); err != nil {
			return nil, &gitops.InputError{Problem: fmt.Sprintf("can't write %s: %v", e.Path, err), Mend: "check that you may write there"}
		}
	}
	return edits, nil
}

// maxFile is the most bytes of a file of settings or instructions.
const maxFile = 4 << 20

// planEdit applies edit to a file's text, and keeps its byte order mark and its line ends.
func planEdit(root *os.Root, name string, edit func(string) (string, error)) (Edit, error) {
	if info, err := root.Stat(name); err == nil && info.Size() > maxFile {
		return Edit{}, errors.New("it is larger than 4 MiB")
	}
	content, err := root.ReadFile(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Edit{}, err
	} else if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
		return Edit{}, errors.New("it isn't saved as UTF-8")
	}
	text := strings.TrimPrefix(string(content), "\ufeff")
	mark, plain := string(content[:len(content)-len(text)]), strings.ReplaceAll(text, "\r\n", "\n")
	edited, err := edit(plain)
	if edited == plain || err != nil {
		return Edit{Path: name}, err
	} else if plain != text {
		edited = strings.ReplaceAll(edited, "\n", "\r\n")
	}
	return Edit{name, true, mark + edited}, nil
}

var (
	ownHook     = lazy.Regexp(`wavegate\S* hook stop`)
	indentation = lazy.Regexp(`\n([ \t]+)"`)
)

// withHook adds the hook after the others, unless the settings have it. Keys keep their order.
func (s settings) withHook(text string) (string, error) {
	edited := strings.TrimSpace(text)
	if edited == "" {
		edited = "{}"
	}
	if err := json.Unmarshal([]byte(edited), new(json.RawMessage)); err != nil {
		return "", fmt.Errorf("it isn't JSON, which has no comments and no trailing commas: %w", err)
	} else if edited[0] != '{' {
		return "", errors.New("it isn't a JSON object")
	}
	hooks, event := gjson.Get(edited, "hooks"), gjson.Get(edited, "hooks."+s.event)
	if (hooks.Type != gjson.Null && !hooks.IsObject()) || (event.Type != gjson.Null && !event.IsArray()) {
		return "", fmt.Errorf("hooks.%s isn't a list", s.event)
	} else if ownHook.MatchString(event.Raw) {
		return text, nil
	}
	var err error
	if s.isVersioned && !gjson.Get(edited, "version").Exists() {
		if edited, err = sjson.SetRaw(edited, "version", "1"); err != nil {
			return "", err
		}
	}
	entries := append(lists.Map(event.Array(), func(entry gjson.Result) string { return entry.Raw }), s.entry)
	if edited, err = sjson.SetRaw(edited, "hooks."+s.event, "["+strings.Join(entries, ",")+"]"); err != nil {
		return "", err
	}
	indent := "  "
	if m := indentation.FindStringSubmatch(text); m != nil {
		indent = m[1]
	}
	var out bytes.Buffer
	err = json.Indent(&out, []byte(edited), "", indent)
	return out.String() + "\n", err
}

func withInstructions(text string) (string, error) {
	if strings.Contains(text, "`wavegate check`") {
		return text, nil
	} else if text == "" {
		return Instructions, nil
	}
	return strings.TrimSuffix(text, "\n") + "\n\n" + Instructions, nil
}

// instructionsFile returns the file that the agent reads. Claude Code reads AGENTS.md only if it has no
// CLAUDE.md, or through that.
func instructionsFile(root *os.Root, agent Agent) string {
	const shared = "AGENTS.md"
	for _, name := range []string{"CLAUDE.md", ".claude/CLAUDE.md"} {
		if content, err := root.ReadFile(name); agent == Claude && err == nil {
			if target, _ := root.Readlink(name); path.Base(target) == shared || importsShared.MatchString(string(content)) {
				return shared
			}
			return name
		}
	}
	return shared
}

var importsShared = lazy.Regexp(`(?:^|\s)@(?:\.\.?/)?AGENTS\.md\b`)
