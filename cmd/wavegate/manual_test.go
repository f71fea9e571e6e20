package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/review"
)

const checkout = "../../"

// example is a fenced block of the manual.
type example struct{ language, text string }

var fenced = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

func manualPages() []string {
	return append(must(filepath.Glob(checkout+"docs/*.md")), checkout+"README.md")
}

func examplesOf(page string) (all []example) {
	for _, m := range fenced.FindAllStringSubmatch(string(must(os.ReadFile(page))), -1) {
		all = append(all, example{m[1], m[2]})
	}
	return all
}

// shell runs a script as a user with wavegate on their PATH would, and stops at its first failure.
func (u *user) shell(dir, script string) result {
	cmd := u.command()
	cmd.Path, cmd.Args, cmd.Dir = must(exec.LookPath("bash")), []string{"bash", "-eo", "pipefail", "-c", script}, dir
	cmd.Env = append(cmd.Env, "PATH="+filepath.Dir(binary)+":"+u.shared+":"+cmp.Or(u.env["PATH"], os.Getenv("PATH")),
		"GIT_AUTHOR_NAME=Reader", "GIT_AUTHOR_EMAIL=reader@invalid", "GIT_COMMITTER_NAME=Reader", "GIT_COMMITTER_EMAIL=reader@invalid")
	printed, _ := cmd.CombinedOutput()
	return result{code: cmd.ProcessState.ExitCode(), stdout: string(printed)}
}

func TestGettingStartedFromAnEmptyFolder(t *testing.T) {
	skipIfShort(t, toolchains)
	fixtures.Need(t, "node", "--version")
	u, dir, codes, last := newUser(t, nil), t.TempDir(), "", result{}
	for i, e := range examplesOf(checkout + "docs/getting-started.md") {
		if e.language == "console" {
			holds(t, last.stdout, strings.Split(strings.TrimSpace(e.text), "\n")...)
			continue
		}
		last = u.shell(dir, e.text)
		codes += fmt.Sprint(last.code)
		if i == 0 {
			dir += "/shop"
		}
	}
	equal(t, "the exit codes", codes, "001000")
}

// agent stands in for claude and codex: as a worker it does the row, and as a judge it has nothing to say.
const agent = `#!/bin/sh
[ -n "$WAVEGATE_BRIEF" ] || { echo '{"findings": []}'; exit; }
git checkout -q wave/42-discount -- . && mkdir -p cart && echo Done >cart/acceptance.md
git add . && git commit -qm 'Add it' -m 'Proves: 1 sh run-tests.sh feature'
`

// reader has all that the manual's examples speak of.
func newReader(t *testing.T) *user {
	u := newUser(t, nil)
	u.Branch("wave/42-discount", featureProof, feature())
	u.Git("checkout", "--quiet", "main")
	u.Write(files{"issue.md": featureIssue, "issues/1.md": featureIssue, "plan.yml": examplesOf(checkout + "docs/waves.md")[0].text})
	for _, name := range []string{"claude", "codex"} {
		must(0, os.WriteFile(filepath.Join(u.shared, name), []byte(agent), 0o755))
	}
	return u
}

func TestEveryExampleOfTheManualWorks(t *testing.T) {
	skipIfShort(t, manyReviews)
	t.Parallel()
	for _, page := range manualPages() {
		for i, e := range examplesOf(page) {
			if name := filepath.Base(page); name != "getting-started.md" {
				t.Run(fmt.Sprint(name, "-", i+1), func(t *testing.T) { newReader(t).try(name, e) })
			}
		}
	}
}

func (u *user) try(page string, e example) {
	t := u.t
	switch {
	case e.language == "sh":
		u.tryCommands(page, e.text)
	case e.language == "markdown":
		u.expect(0, "criteria "+u.file("issue.md", e.text), "An expired code is refused", "cart/**")
	case e.language == "text":
		u.Branch("wave/42-discount", "Prove it\n\n"+e.text, files{"more": ""})
		criteria := u.record("wave/42-discount", "--issue", u.file("issue.md", featureIssue+"- [ ] Two\n- [ ] Three\n"), "--config", u.file("policy", "")).Criteria
		holds(t, criteria[0].Probe+criteria[1].Probe+criteria[2].Probe, "go test ./cart -run TestExpired", "cd web && npx vitest run")
	case e.language != "yaml":
		t.Errorf("nothing tries an example in %q", e.language)
	case page == "waves.md":
		u.expect(0, "wave lock plan.yml")
		equal(t, "by its schema", u.validateSchema("plan", e.text), nil)
	case page == "security.md":
		hubFor(u).start("WAVEGATE_GRANTS_FILE=" + u.file("grants.yml", e.text))
	case page == "scripting.md", page == "agents.md":
		fixtures.Need(t, "actionlint", "-version")
		must(0, os.Symlink(must(filepath.Abs(checkout)), u.Dir+"/action"))
		u.Write(files{".github/workflows/review.yml": strings.Replace(e.text, "OWNER/wavegate@COMMIT", "./action", 1)})
		equal(t, "actionlint", u.shell(u.Dir, "actionlint"), result{})
	default:
		u.expect(0, "siblings wave/42-discount --config "+u.file("policy", e.text))
		equal(t, "by its schema", u.validateSchema("policy", e.text), nil)
	}
}

func (u *user) tryCommands(page, script string) {
	t := u.t
	switch {
	case strings.Contains(script, "go test"): // these are the tests themselves, and the benchmarks
		holds(t, string(must(os.ReadFile(checkout+".ci/run"))), regexp.MustCompile(`go test -timeout \S+ \./\.\.\.`).FindString(script))
		for _, m := range regexp.MustCompile(`-bench '(.*)'`).FindAllStringSubmatch(script, -1) {
			for name := range strings.SplitSeq(m[1], "|") {
				if u.shell(checkout, "grep -rq --include='*_test.go' '^func Benchmark"+name+"(' .").code != 0 {
					t.Errorf("no package has Benchmark%s", name)
				}
			}
		}
		return
	case page == "installing.md" && !strings.Contains(script, "completion"):
		holds(t, string(must(os.ReadFile(checkout+".ci/install-and-review"))), "docs/installing.md") // which runs them
		return
	case strings.Contains(script, "WAVEGATE_ISSUE_COMMAND"):
		fixtures.Need(t, "jq", "--version")
		tracker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			holds(t, r.URL.Path+string(must(io.ReadAll(r.Body))), "ENG-142")
			fmt.Fprintf(w, `{"fields": {"summary": "A", "description": %q}, "data": {"issue": {"title": "A", "description": %q}}}`,
				"h2. Acceptance criteria\n* The feature is there", featureIssue)
		}))
		defer tracker.Close()
		u.env["HOME"], u.env["JIRA_URL"] = u.shared, tracker.URL
		script = strings.TrimSpace(regexp.MustCompile(`https://[^/]+`).ReplaceAllString(script, tracker.URL)) + " | grep 'The feature is there'"
	case strings.Contains(script, "WAVEGATE_JUDGE_URL"):
		endpoint := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"choices": [{"message": {"content": "{\"findings\": []}"}}]}`)
		}))
		defer endpoint.Close()
		script = regexp.MustCompile(`http://[^/]+`).ReplaceAllString(script, endpoint.URL)
		fallthrough
	case strings.Contains(script, "WAVEGATE_JUDGE_COMMAND"):
		script += "wavegate review wave/42-discount --format json | grep cross-verifier"
	case strings.Contains(script, "judge score"):
		fixtures.Need(t, "pytest", "--version")
		u.scripted("command", nil)
	case strings.Contains(script, "wavegate init"):
		must(0, os.Remove(filepath.Join(u.Dir, review.PolicyPath)))
	case strings.Contains(script, "wave run") && !strings.Contains(script, "wave lock"):
		u.expect(0, "wave lock plan.yml")
	}
	if got := u.shell(u.Dir, script); got.code != 0 {
		t.Errorf("exit %d of\n%s\n%s", got.code, script, got.stdout)
	}
}

func TestTheManualsLinksAndCommandsExist(t *testing.T) {
	var all string
	for _, page := range manualPages() {
		text := string(must(os.ReadFile(page)))
		all += text
		for _, m := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(text, -1) {
			target, err := os.ReadFile(filepath.Join(filepath.Dir(page), cmp.Or(m[1], filepath.Base(page))))
			isNamed := func(heading string) bool {
				return regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(strings.TrimLeft(heading, "# ")), "") == strings.ReplaceAll(m[2], "-", " ")
			}
			if err != nil || len(target) == 0 || (m[2] != "" && !slices.ContainsFunc(regexp.MustCompile(`(?m)^#+ .*`).FindAllString(strings.ReplaceAll(string(target), "-", " "), -1), isNamed)) {
				t.Errorf("%s: %s leads nowhere", page, m[0])
			}
		}
	}
	for _, m := range regexp.MustCompile("(?m)(?:`|^ +)wavegate ([a-z][^`>#\n]*)").FindAllStringSubmatch(all, -1) {
		root := rootCommand()
		root.InitDefaultCompletionCmd()
		cmd, args, err := root.Find(strings.Fields(m[1]))
		for _, arg := range args {
			if name, isFlag := strings.CutPrefix(arg, "--"); err == nil && isFlag && cmd.Flags().Lookup(name) == nil && !strings.Contains(m[1], "--worker") {
				err = fmt.Errorf("no flag %s", arg)
			}
		}
		equal(t, "wavegate "+m[1], err, nil)
	}
}
