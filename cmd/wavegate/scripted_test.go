package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// script holds each role's replies, turn by turn. The last one is repeated.
type script map[string][]string

func defaultScript() script {
	return script{
		"prover":          {`{"decision": "none", "reason": "I see none."}`},
		"prover-audit":    {`{"items": [{"number": 1, "result": "exercises", "reason": "It does."}]}`},
		"prover-vision":   {`{"vision": "It is on, and nothing else has changed."}`},
		"cross-verifier":  {`{"findings": []}`},
		"oracle":          {`{"findings": []}`},
		"documented-form": {`{"sources": [], "divergences": []}`},
	}
}

// scriptedJudge plays a script from a folder, as an endpoint or as a command, and keeps each prompt there.
type scriptedJudge struct {
	t   testing.TB
	dir string
}

const scriptedCommand = `prompt=$(mktemp DIR/new.XXXXXX); cat >$prompt
role=$(sed -n 's/^Role: //p' $prompt) turn=$(grep -c '^# ASSISTANT$' $prompt)
mv $prompt $(mktemp DIR/prompt.$role.$turn.XXXXXX)
cat DIR/$role.$turn 2>/dev/null || cat DIR/$role.last`

func (u *user) scripted(backEnd string, replies script) *scriptedJudge {
	j := &scriptedJudge{u.t, u.t.TempDir()}
	j.setScript(replies)
	if backEnd == "command" {
		u.env["WAVEGATE_JUDGE_COMMAND"], u.env["WAVEGATE_JUDGE_MODEL"] = strings.ReplaceAll(scriptedCommand, "DIR", j.dir), "scripted-1"
	} else {
		u.endpoint(j.ServeHTTP)
	}
	return j
}

func (u *user) endpoint(handler http.HandlerFunc) {
	server := httptest.NewServer(handler)
	u.t.Cleanup(server.Close)
	u.env["WAVEGATE_JUDGE_URL"], u.env["WAVEGATE_JUDGE_MODEL"], u.env["WAVEGATE_JUDGE_KEY"] = server.URL+"/v1", "scripted", "a-secret-key"
}

// setScript replaces the script, and forgets what was saved.
func (j *scriptedJudge) setScript(replies script) {
	all := defaultScript()
	maps.Copy(all, replies)
	for _, old := range must(filepath.Glob(j.dir + "/*")) {
		must(0, os.Remove(old))
	}
	for role, turns := range all {
		for turn, reply := range turns {
			must(0, os.WriteFile(fmt.Sprintf("%s/%s.%d", j.dir, role, turn), []byte(reply), 0o644))
			must(0, os.WriteFile(j.dir+"/"+role+".last", []byte(reply), 0o644))
		}
	}
}

// prompts returns the prompts of a role's turn.
func (j *scriptedJudge) prompts(role string, turn int) (prompts []string) {
	for _, name := range must(filepath.Glob(fmt.Sprintf("%s/prompt.%s.%d.*", j.dir, role, turn))) {
		prompts = append(prompts, string(must(os.ReadFile(name))))
	}
	return prompts
}

func (j *scriptedJudge) prompt(role string, turn int) string {
	return strings.Join(j.prompts(role, turn), "")
}

func (j *scriptedJudge) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Model    string
		Messages []struct{ Role, Content string }
	}
	must(0, json.NewDecoder(r.Body).Decode(&request))
	equal(j.t, "the request", r.URL.Path+" "+request.Model+" "+r.Header.Get("Authorization"), "/v1/chat/completions scripted Bearer a-secret-key")
	role, turn, prompt := strings.Fields(request.Messages[0].Content)[1], len(request.Messages)/2-1, ""
	for _, message := range request.Messages {
		prompt += "# " + strings.ToUpper(message.Role) + "\n\n" + message.Content + "\n"
	}
	saved := must(os.CreateTemp(j.dir, fmt.Sprintf("prompt.%s.%d.*", role, turn)))
	must(saved.WriteString(prompt))
	must(0, saved.Close())
	reply, err := os.ReadFile(fmt.Sprintf("%s/%s.%d", j.dir, role, turn))
	if err != nil {
		reply, _ = os.ReadFile(j.dir + "/" + role + ".last")
	}
	fmt.Fprintf(w, `{"model": "scripted-1", "choices": [{"message": {"role": "assistant", "content": %s}}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}`,
		must(json.Marshal(string(reply))))
}

// withEachBackEnd runs a test against the endpoint, and against the command.
func withEachBackEnd(t *testing.T, test func(t *testing.T, backEnd string)) {
	t.Helper()
	t.Parallel()
	for _, backEnd := range []string{"endpoint", "command"} {
		t.Run(backEnd, func(t *testing.T) {
			if backEnd == "command" {
				skipIfShort(t, "the endpoint runs the same test")
			}
			test(t, backEnd)
		})
	}
}
