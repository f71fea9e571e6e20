package agents

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestEachAgentGetsItsOwnFormOfAnswer(t *testing.T) {
	const block, message = `{"decision":"block","reason":"a <b>"}`, `{"systemMessage":"why"}`
	for _, c := range []struct {
		event      string
		configured Agent
		dir, want  string
	}{
		{`{"session_id": "1", "cwd": "/a", "stop_hook_active": true}`, Claude, "/a", block + message},
		{`{"session_id": "1", "turn_id": "2", "transcript_path": null}`, "", ".", block + message},
		{``, "", ".", block + message},
		{`{"sessionId": "1", "cwd": "/a"}`, Claude, "/a", block + "{}"},
		{`{"conversation_id": "1", "workspace_roots": ["/a"], "loop_count": 0}`, Claude, "/a", `{"followup_message":"a <b>"}{}`},
		{`{}`, Cursor, ".", `{"followup_message":"a <b>"}{}`},
	} {
		var out strings.Builder
		e, err := ReadEvent(strings.NewReader(c.event), c.configured)
		if err != nil || e.SendBack(&out, "a <b>") != nil || e.LetGo(&out, "why") != nil || e.Dir != c.dir || strings.ReplaceAll(out.String(), "\n", "") != c.want {
			t.Errorf("%s: got %+v, %v, %s", c.event, e, err, out.String())
		}
	}
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755) != nil || os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644) != nil {
			t.Fatal("can't write " + name)
		}
	}
	return dir
}

func TestInstallingKeepsWhatIsThere(t *testing.T) {
	const theirs = "\ufeff{\r\n\t\"z\": 1.0,\r\n\t\"hooks\": {\r\n\t\t\"Stop\": [\r\n\t\t\t{\r\n\t\t\t\t\"a\": \"b && <c>\"\r\n\t\t\t}"
	dir := folderOf(t, map[string]string{".claude/settings.json": theirs + "\r\n\t\t]\r\n\t}\r\n}", "CLAUDE.md": "Be brief.", ".cursor/hooks.json": ""})
	for run := range 2 {
		edits, err := Install(dir, all, false)
		if err != nil || len(edits) != 6 || slices.ContainsFunc(edits, func(e Edit) bool { return e.Changed != (run == 0) }) {
			t.Errorf("run %d: got %+v, %v", run, edits, err)
		}
	}
	for name, start := range map[string]string{
		".claude/settings.json": theirs + ",\r\n", "CLAUDE.md": "Be brief.\n\n" + Instructions, "AGENTS.md": Instructions,
		".cursor/hooks.json": "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [\n      {\n        \"command\": \"wavegate hook stop --agent cursor\",",
	} {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); !strings.HasPrefix(string(got), start) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestSettingsThatCantBeEditedStopAllOfAnInstallation(t *testing.T) {
	for settings, want := range map[string]string{"{ // mine\n}": "no comments", "[]": "object", `{"hooks": {"stop": {}}}`: "list", "\xff\xfe{\x00": "UTF-8"} {
		dir := folderOf(t, map[string]string{".cursor/hooks.json": settings})
		_, err := Install(dir, all, false)
		if left, _ := os.ReadDir(dir); err == nil || !strings.Contains(err.Error(), want) || len(left) != 1 {
			t.Errorf("%q: got %v, and %v", settings, err, left)
		}
	}
}

func TestClaudesInstructionsGoWhereItReadsThem(t *testing.T) {
	for want, files := range map[string]map[string]string{"AGENTS.md": {"CLAUDE.md": "See @AGENTS.md\n"}, ".claude/CLAUDE.md": {".claude/CLAUDE.md": ""}} {
		if edits, err := Install(folderOf(t, files), []Agent{Claude}, true); err != nil || edits[1].Path != want {
			t.Errorf("%v: got %+v, %v", files, edits, err)
		}
	}
}
