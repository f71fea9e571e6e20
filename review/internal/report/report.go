// Package report reads a worker's account of what it did. Workers write these in many shapes, so it
// takes what is clear and claims nothing for the rest.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/lazy"
	"wavegate/review/internal/input"
)

// Report is a worker's claims.
type Report struct {
	Outcome       Text        `json:"outcome"`
	Issue         Text        `json:"issue"`
	Branch        Text        `json:"branch"`
	Commits       Texts       `json:"commitShas"`
	Files         *Files      `json:"filesChanged"`
	Tests         Claim       `json:"tests"`
	Lint          Claim       `json:"lint"`
	JudgmentCalls Texts       `json:"judgmentCalls"`
	FocusItems    Texts       `json:"reviewerFocusItems"`
	Deviations    []Deviation `json:"deviations"`
	NextSteps     Texts       `json:"nextSteps"`
	// DocumentedForm asks for a comparison with a vendor's documents, and says which.
	DocumentedForm Texts `json:"documentedForm"`

	// Blocked says that the worker gave up, and Reason, which may be empty, why.
	Blocked bool   `json:"-"`
	Reason  string `json:"-"`
}

// Deviation is a departure from the contract that the worker owns up to.
type Deviation struct {
	Class Text `json:"class"`
	Path  Text `json:"path"`
	Why   Text `json:"why"`
}

// IsHarmless reports whether the worker calls it additive or cosmetic. Any other class is a question.
func (d Deviation) IsHarmless() bool {
	return strings.EqualFold(string(d.Class), "additive") || strings.EqualFold(string(d.Class), "cosmetic")
}

var fence = lazy.Regexp("(?m)^```\\w*$")

// Parse reads a report. Any fault is an InputError.
func Parse(file input.File) (*Report, error) {
	text, err := file.Text()
	if err != nil {
		return nil, err
	}
	const mend = `write one JSON object, such as {"commitShas": ["<id>"], "tests": "12 passed"}`
	// Agents often leave the fence of their answer around it. Blanking that keeps the line numbers.
	text = fence.ReplaceAllString(text, "")
	var r Report
	err = json.Unmarshal([]byte(text), &r)
	lineAt := func(offset int64) int { return strings.Count(text[:min(max(int(offset)-1, 0), len(text))], "\n") + 1 }
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, file.Error(lineAt(fault.Offset), "this is not valid JSON: "+fault.Error(), mend)
	} else if fault, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return nil, file.Error(lineAt(fault.Offset), fmt.Sprintf("%s can't be a JSON %s", cmp.Or(fault.Field, "a report"), fault.Value), mend)
	} else if err != nil {
		return nil, file.Error(0, err.Error(), mend)
	}
	r.Blocked, r.Reason = readBlocked([]byte(text))
	if r.Blocked && !gitops.IsCommitID(r.Head()) { // with no commit to name, a worker may write "none"
		r.Commits = nil
	}
	if head := r.Head(); len(r.Commits) > 0 && !gitops.IsCommitID(head) {
		line := lineAt(int64(strings.Index(text, `"commitShas"`) + 1))
		return nil, file.Error(line, fmt.Sprintf("%q is not a commit id", head), "end commitShas with at least 7 digits of the head's id")
	}
	return &r, nil
}

// Head is the commit that the worker says it pushed last, if it says.
func (r *Report) Head() string {
	if r == nil || len(r.Commits) == 0 {
		return ""
	}
	return r.Commits[len(r.Commits)-1]
}

// Digest says in one line what the worker claimed.
func (r *Report) Digest() string {
	if r == nil {
		return "The worker sent no report."
	}
	var claims []string
	for _, claim := range [][2]string{{"outcome", string(r.Outcome)}, {"tests", r.Tests.Words}, {"lint", r.Lint.Words}} {
		if claim[1] != "" {
			claims = append(claims, claim[0]+": "+claim[1])
		}
	}
	if r.Files != nil {
		claims = append(claims, fmt.Sprintf("files changed: %d", len(*r.Files)))
	}
	if len(claims) == 0 {
		return "The worker's report claims no result."
	}
	return "The worker claims " + strings.Join(claims, "; ") + "."
}

// Claims lists what the report says that could be untrue.
func (r *Report) Claims() (claims []string) {
	const most = 25
	if r == nil {
		return nil
	}
	claim := func(kind string, texts ...string) {
		for _, text := range texts {
			if text != "" {
				claims = append(claims, kind+": "+text)
			}
		}
	}
	claim("outcome", string(r.Outcome))
	claim("tests", r.Tests.Words)
	claim("lint", r.Lint.Words)
	for _, d := range r.Deviations {
		claim("deviation", fmt.Sprintf("%s, in %s: %s", d.Class, d.Path, d.Why))
	}
	claim("judgment call", r.JudgmentCalls...)
	claim("focus", r.FocusItems...)
	return claims[:min(len(claims), most)]
}

var formMention = lazy.Regexp(`(?i)\bdocumented[ _-]?form(\b|comparison)`)

// MentionsForm reports whether a text speaks of a vendor's documented form.
func MentionsForm(text string) bool { return formMention.MatchString(text) }

// AsksForForm returns the words in which the worker asks for a comparison with the documented form.
func (r *Report) AsksForForm() []string {
	if r == nil {
		return nil
	}
	asks := slices.DeleteFunc(slices.Clone(r.DocumentedForm), func(text string) bool { return text == "false" })
	return append(asks, slices.DeleteFunc(slices.Concat(r.FocusItems, r.JudgmentCalls), func(text string) bool { return !MentionsForm(text) })...)
}

// Text is any JSON value, as one line of words.
type Text string

// UnmarshalJSON never fails: a value that is no string stands as its JSON.
func (t *Text) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		text = string(data)
	}
	*t = Text(strings.Join(strings.Fields(text), " "))
	return nil
}

// Texts is a list of Text, or a single one.
type Texts []string

// UnmarshalJSON drops empty entries.
func (t *Texts) UnmarshalJSON(data []byte) error {
	if !bytes.HasPrefix(data, []byte("[")) {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var list []Text
	err := json.Unmarshal(data, &list)
	for _, text := range list {
		if text != "" {
			*t = append(*t, string(text))
		}
	}
	return err
}

// Files is every path that the worker says it touched.
type Files []string

var renameArrow = lazy.Regexp(`\s*(->|=>|→)\s*`)

// UnmarshalJSON gathers the strings of any nesting of lists and objects, so that a rename may be
// "a -> b", ["a", "b"] or {"from": "a", "to": "b"}.
func (f *Files) UnmarshalJSON(data []byte) error {
	var (
		path   string
		list   []Files
		object map[string]Files
	)
	switch {
	case json.Unmarshal(data, &path) == nil && path != "":
		for _, side := range renameArrow.Split(path, -1) {
			*f = append(*f, CleanPath(side))
		}
	case json.Unmarshal(data, &list) == nil:
		*f = slices.Concat(list...)
	case json.Unmarshal(data, &object) == nil:
		if named, ok := object["path"]; ok {
			object = map[string]Files{"": named}
		}
		for _, paths := range object {
			*f = append(*f, paths...)
		}
	}
	slices.Sort(*f)
	*f = slices.Compact(*f)
	return nil
}

// CleanPath spells a reported path as git does.
func CleanPath(path string) string {
	return strings.TrimPrefix(strings.ReplaceAll(strings.TrimSpace(path), `\`, "/"), "./")
}
