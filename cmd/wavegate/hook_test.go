package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"wavegate/review"
)

// stop fires the hook that init installed for Claude Code. It returns the reason for which the agent is sent
// back, or else the message with which it is let go.
func (u *user) stop(session string) (isSentBack bool, text string) {
	u.t.Helper()
	hook := gjson.GetBytes(must(os.ReadFile(u.Dir+"/.claude/settings.json")), "hooks.Stop.0.hooks.0.command").String()
	event := u.file("event", fmt.Sprintf(`{"session_id": %q, "cwd": %q, "hook_event_name": "Stop"}`, session, u.Dir+"/tests"))
	got := u.shell(u.shared, hook+" 2>/dev/null <"+event)
	var answer map[string]string
	if err := json.Unmarshal([]byte(got.stdout), &answer); err != nil || got.code != 0 {
		u.t.Fatalf("%v: %+v", err, got)
	}
	if len(answer) == 2 && answer["decision"] == "block" {
		return true, answer["reason"]
	}
	equal(u.t, "the keys of an answer that lets go", len(answer), 1)
	return false, answer["systemMessage"]
}

func (u *user) expectStop(isSentBack bool, texts ...string) {
	u.t.Helper()
	got, text := u.stop("one")
	equal(u.t, "sent back with "+text, got, isSentBack)
	holds(u.t, text, texts...)
}

// withHook installs the hook on the default branch, and starts the branch of task 1.
func (u *user) withHook() {
	u.expect(0, "init --hook claude", "Wrote: .claude/settings.json", "Wrote: AGENTS.md")
	u.Commit("Add the hook", nil)
	u.expect(0, "init --hook claude", "Kept:")
	equal(u.t, "changed by a second run", u.Git("status", "--porcelain"), "")
	u.Push("main")
	u.Git("switch", "--quiet", "--create", "wave/1-feature")
}

func TestTheHookDrivesAnAgentToAnApprovedPush(t *testing.T) {
	s := newSite(t, nil)
	s.env["GH_TOKEN"] = s.hub.TokenFor("writer")
	s.withHook()
	s.Write(feature("tests/feature.sh", "feature=on\n[ \"$feature\" = on ]\n"))
	var rounds int
	for isSentBack, reason := s.stop("one"); isSentBack; isSentBack, reason = s.stop("one") {
		if rounds++; strings.Contains(reason, "so that it fails without the change") {
			s.Write(feature())
		}
	}
	equal(t, "rounds", rounds, 1)
	head := s.Commit("Add the feature", nil)
	s.expectStop(false, "Nothing has changed since", "Approved: 1 of 1 criteria met")
	s.Push("wave/1-feature")
	s.check(head, "success")
	equal(t, "pull requests", len(s.pulls()), 1)
}

func TestAnAgentThatMendsNothingIsLetGo(t *testing.T) {
	u := newUser(t, files{review.PolicyPath: shopPolicy + "fix_rounds: 2\n"})
	u.withHook()
	u.expectStop(false, "Nothing differs from main")
	u.Write(files{"tests/new.sh": "echo \"drew $(od -An -N8 -tx8 /dev/urandom)\"; false\n"})
	_, first := u.stop("one")
	holds(t, first, "fix round 1 of 2", "verify-failed", "drew")
	u.expectStop(true, strings.Replace(first, "round 1", "round 2", 1)) // so nothing was run again
	isSentBack, other := u.stop("two")
	holds(t, fmt.Sprint(isSentBack, other), "true", "fix round 1 of 2")
	u.expectStop(false, "still fails after 2 fix rounds", "verify-failed")
	u.expectStop(false, "Nothing has changed since")

	u.Write(files{"tests/new.sh": "false\n"})
	u.expectStop(true, "fix round 1 of 2")
	u.Write(files{"tests/new.sh": "true\n", review.PolicyPath: shopPolicy})
	u.expectStop(false, "Only a person", "protected-path")
}

func TestTheHookLetsGoWhenWavegateFails(t *testing.T) {
	u := newUser(t, nil)
	u.Write(files{"slow": ""})
	for script, want := range map[string]string{
		"echo '{' | wavegate hook stop":                     "no JSON object",
		"wavegate hook stop --new-flag":                     "unknown flag",
		"WAVEGATE_JOBS=none wavegate hook stop":             "WAVEGATE_JOBS",
		"WAVEGATE_ISSUE=gone.md wavegate hook stop":         "can't read",
		"cd / && wavegate hook stop":                        "not a git repository",
		"wavegate hook stop --timeout 200ms":                "took over 200ms",
		`echo '{"status": "aborted"}' | wavegate hook stop`: "cut short",
	} {
		got := u.shell(u.Dir, script)
		equal(t, script+" exits with", got.code, 0)
		holds(t, got.stdout, `{"systemMessage":"wavegate: `, want)
	}
}
