package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/joshdk/go-junit"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"wavegate/fixtures"
	"wavegate/internal/lists"
	"wavegate/review"
)

// validateSchema checks a document of YAML or JSON against a schema that the program prints.
func (u *user) validateSchema(name, document string) error {
	compiler := jsonschema.NewCompiler()
	must(0, compiler.AddResource("schema.json", must(jsonschema.UnmarshalJSON(strings.NewReader(u.expect(0, "schema "+name).stdout)))))
	if !json.Valid([]byte(document)) {
		document = string(must(yaml.YAMLToJSON([]byte(document))))
	}
	return must(compiler.Compile("schema.json")).Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(document))))
}

func TestTheSchemasAgreeWithTheReaders(t *testing.T) {
	u := newUser(t, files{"package.json": `{"scripts": {"test": "node --test"}}`, "go.mod": "module shop\n"})
	for name, source := range map[string]string{"policy": "review/internal/policy/parse.go", "plan": "review/plan.go"} {
		keys := func(text, pattern string) (found []string) {
			for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
				found = append(found, m[1])
			}
			slices.Sort(found)
			return slices.Compact(found)
		}
		read := keys(string(must(os.ReadFile(checkout+source))), `"(\w+)"(?::|\] =) +(?:func|r\.Version)`)
		offered := keys(u.expect(0, "schema "+name).stdout, `"(\w+)": \{[^{}]*?"description"`)
		equal(t, "the keys of a "+name, fmt.Sprint(offered), fmt.Sprint(read))
	}
	for _, policy := range []string{string(must(os.ReadFile(checkout + review.PolicyPath))), u.expect(0, "init --dry-run").stdout, shopPolicy} {
		equal(t, "by its schema", u.validateSchema("policy", policy), nil)
	}
	for _, wrong := range []string{"verfy: []", "mode: watch", "verify: [{run: a, check: b}]", "setup: [{run: a, first: true}]", "falsify: soon"} {
		equal(t, wrong+" passes the schema", u.validateSchema("policy", wrong) == nil, false)
		u.expect(2, "siblings main --config "+u.file("policy", wrong))
	}
	u.expect(2, "schema verdicts", "invalid argument")
}

type sarifLog struct {
	Runs []struct {
		Invocations []struct{ ExecutionSuccessful bool }
		Results     []sarifResult
	}
}

type sarifResult struct {
	RuleID, Level string
	Message       struct{ Text string }
	Locations     []struct {
		PhysicalLocation struct {
			ArtifactLocation struct{ URI string }
			Region           struct{ StartLine int }
		}
	}
}

func sarifOf(printed result) (log sarifLog) {
	must(0, json.Unmarshal([]byte(printed.stdout), &log))
	return log
}

func TestReportsSayWhatTheVerdictDoes(t *testing.T) {
	u := newUser(t, nil)
	issue := u.file("issue.md", featureIssue+"- [ ] It mails \\[me\\](x) ]]> {0} (prod-gated)\n")
	u.Branch("wave/1-good", featureProof, feature())
	u.Branch("wave/2-bad", featureProof, feature("a b#.txt", "<<<<<<< a\n=======\n>>>>>>> b\n", "tests/loud.sh", "printf '\\033[1m\\001]]>\\n'\nfalse\n"))
	for _, c := range []struct {
		args         string
		code         int
		tests, found string
	}{
		{"wave/1-good", 0, "2 0 0 2", "true warning criterion-deferred feature.sh:1"},
		{"wave/2-bad", 1, "1 3 0 2", "true error conflict-marker a%20b%23.txt:1 error verify-failed tests/loud.sh:2 warning criterion-deferred a%20b%23.txt:1"},
		{"wave/1-good --id 3 --config " + u.file("policy", "verify: [no-such-tool]\ntests: {commands: [sh]}"), 4, "1 0 1 2", "false warning criterion-deferred feature.sh:1"},
	} {
		args := "review " + c.args + " --issue " + issue + " --format "
		equal(t, "the record, by its schema", u.validateSchema("record", u.expect(c.code, args+"json").stdout), nil)

		var totals junit.Totals
		for _, suite := range must(junit.Ingest([]byte(u.expect(c.code, args+"junit").stdout))) {
			totals = junit.Totals{Passed: totals.Passed + suite.Totals.Passed, Failed: totals.Failed + suite.Totals.Failed, Error: totals.Error + suite.Totals.Error, Skipped: totals.Skipped + suite.Totals.Skipped}
		}
		equal(t, "passed, failed, errors, skipped", fmt.Sprint(totals.Passed, totals.Failed, totals.Error, totals.Skipped), c.tests)

		run := sarifOf(u.expect(c.code, args+"sarif")).Runs[0]
		found := fmt.Sprint(run.Invocations[0].ExecutionSuccessful)
		for _, r := range run.Results {
			at := r.Locations[0].PhysicalLocation
			found += fmt.Sprintf(" %s %s %s:%d", r.Level, r.RuleID, at.ArtifactLocation.URI, at.Region.StartLine)
		}
		equal(t, "the results", found, c.found)
		holds(t, run.Results[len(run.Results)-1].Message.Text, `\](x) \]\]> {{0}}`)
	}
	key := u.record("wave/2-bad").Findings[0].Key
	u.expect(0, "waive 2 "+key+" An example")
	for _, args := range []string{"show 2 --format sarif", "review wave/2-bad --format sarif"} {
		printed := u.run(strings.Fields(args)...)
		equal(t, "open after the waiver", fmt.Sprint(lists.Map(sarifOf(printed).Runs[0].Results, func(r sarifResult) string { return r.RuleID })), "[verify-failed criterion-deferred]")
		holds(t, printed.stdout, key+": ", "An example")
	}
}

func TestTheShellIsToldWhatToComplete(t *testing.T) {
	u := newUser(t, nil)
	u.Branch("wave/1-feature", featureProof, feature())
	u.Git("checkout", "--quiet", "main")
	u.Git("branch", "-D", "wave/1-feature") // it is still on the remote
	for typed, want := range map[string]string{
		"review wa": "wave/1-feature\n:4\n", "review --base ma": "main\n:4\n", "review --format s": "sarif\n", "schema po": "policy\n", "wave ro": "rollback", "criteria is": ":0\n",
	} {
		holds(t, u.expect(0, "__complete "+typed).stdout, want)
	}
	u.expect(0, "--version", "wavegate version ")
	u.expect(0, "init --agents", "## Proving your work", "fails without your change")
}

func TestTheActionReviewsAPullRequest(t *testing.T) {
	skipIfShort(t, manyReviews)
	fixtures.NeedSandbox(t)
	s := newHub(t, files{"task.md": featureIssue})
	var action struct {
		Runs struct {
			Steps []struct {
				ID, Run string
				Env     map[string]string
			}
		}
	}
	must(0, yaml.Unmarshal(must(os.ReadFile(checkout+"action.yml")), &action))
	temp, token := t.TempDir(), s.hub.TokenFor("writer")
	s.env["GH_TOKEN"] = token
	s.expect(0, "criteria 1", "The feature is there")
	for _, c := range []struct{ branch, message, body, input, want string }{
		{"wave/1-feature", featureProof, "", "", "approve"},
		{"a-$(touch-x)", "Add it", "<!-- as in: Fixes #7 -->\n\nFixes: acme/shop#1", "", "changes-requested"},
		{"wave/9-other", "Add it", "Closes #1", "none", "approve"},
		{"own-criteria", "Add it", "", "task.md", "changes-requested"},
	} {
		content := untestedFeature
		if c.message == featureProof {
			content = feature
		}
		head := s.Branch(c.branch, c.message, content("task.md", "Nothing.\n"))
		s.Git("checkout", "--quiet", "--detach", "main") // as a merge commit is checked out
		expressions := strings.NewReplacer("${{ inputs.issue }}", c.input, "${{ inputs.token }}", token, "${{ github.head_ref || github.ref_name }}", c.branch,
			"${{ github.base_ref }}", "main", "${{ github.event.pull_request.head.sha || github.sha }}", head, "${{ github.event.pull_request.body }}", c.body)
		maps.Copy(s.env, map[string]string{
			"GITHUB_ACTION_PATH": must(filepath.Abs(checkout)), "RUNNER_TEMP": temp, "GITHUB_REPOSITORY": "acme/shop", "GITHUB_SERVER_URL": s.hub.URL, "GITHUB_API_URL": s.hub.APIURL(),
			"GITHUB_OUTPUT": s.file("output", ""), "GITHUB_STEP_SUMMARY": s.file("summary", ""),
		})
		var last result
		for _, step := range action.Runs.Steps[1:] { // the first would change this machine, if it lacked a sandbox
			for name, value := range step.Env {
				s.env[name] = expressions.Replace(value)
			}
			equal(t, "an expression in the script of "+step.ID, strings.Contains(step.Run, "${{"), false)
			equal(t, "the step before "+step.ID+": "+last.stdout, last.code, 0)
			last = s.shell(s.Dir, step.Run)
		}
		outputs := string(must(os.ReadFile(s.env["GITHUB_OUTPUT"])))
		equal(t, "the step passed: "+last.stdout, last.code == 0, c.want == "approve")
		holds(t, outputs, "outcome="+c.want, "junit=")
		sarif, _ := os.ReadFile(regexp.MustCompile(`sarif=(.*)`).FindStringSubmatch(outputs + "sarif=")[1])
		holds(t, string(sarif), head)
		equal(t, "it read the issue", strings.Contains(string(must(os.ReadFile(s.env["GITHUB_STEP_SUMMARY"]))), "The feature is there"), c.input != "none")
		equal(t, "what is checked out afterwards", s.Git("rev-parse", "HEAD"), s.Git("rev-parse", "main"))
	}
}
