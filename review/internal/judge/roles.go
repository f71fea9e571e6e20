package judge

import (
	"bytes"
	"embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// Role is a job for the model. Its instructions are roles/NAME.md, and its schema is in roles/schemas.json.
type Role string

// The roles. The first three are the prover's jobs.
const (
	Prover        Role = "prover"
	Auditor       Role = "prover-audit"
	Visionary     Role = "prover-vision"
	CrossVerifier Role = "cross-verifier"
	Adversary     Role = "adversary"
	Oracle        Role = "oracle"
	Comparer      Role = "documented-form"
)

// toolsSchema names the schema of a request for tools, which any role may make.
const toolsSchema = "tools"

//go:embed roles
var files embed.FS

func file(name string) []byte {
	content, _ := files.ReadFile("roles/" + name) // a test reads them all
	return content
}

var compiler = sync.OnceValues(func() (*jsonschema.Compiler, error) {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(file("schemas.json")))
	if err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	return c, c.AddResource("urn:wavegate:judge", document)
})

var compiling sync.Mutex

// validate holds a JSON text against one of the schemas.
func validate(name, text string) error {
	c, err := compiler()
	if err != nil {
		return err
	}
	compiling.Lock()
	schema, err := c.Compile("urn:wavegate:judge#/$defs/" + name)
	compiling.Unlock()
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		return err
	}
	return schema.Validate(value)
}

// instructions are all that the model is told by us. Everything else comes as data.
func (r Role) instructions() string {
	var all struct {
		Defs map[string]json.RawMessage `json:"$defs"`
	}
	_ = json.Unmarshal(file("schemas.json"), &all)
	text := fmt.Sprintf("Role: %s\n\n%s\n%s\n## Schemas\n\nYour answer must fit %q, and a request for tools %q.\n", r, file(string(r)+".md"), file("common.md"), r, toolsSchema)
	for queue, shown := []string{string(r), toolsSchema}, map[string]bool{}; len(queue) > 0; queue = queue[1:] {
		var compact bytes.Buffer
		if name := queue[0]; !shown[name] && json.Compact(&compact, all.Defs[name]) == nil {
			shown[name], text = true, text+fmt.Sprintf("\n%s: %s\n", name, &compact)
			for _, after := range strings.Split(compact.String(), `"#/$defs/`)[1:] {
				queue = append(queue, after[:strings.IndexByte(after, '"')])
			}
		}
	}
	return text
}

// Position is what a role, or one of its findings, would have happen to the row.
type Position string

// The positions, from mildest to gravest.
const (
	Proceed Position = "proceed"
	Revise  Position = "revise"
	Block   Position = "block"
)

// Evidence points at something that can be checked: a line of the head, a step, or a maintainer's words.
type Evidence struct {
	Path  string `json:"path,omitempty"`
	Line  int    `json:"line,omitempty"`
	Quote string `json:"quote,omitempty"`
	Step  string `json:"step,omitempty"`
	// Standing names the expectations, or one precedent, that Quote is from.
	Standing string `json:"standing,omitempty"`
}

// Finding is what a role says is wrong.
type Finding struct {
	Severity       int        `json:"severity"`
	Position       Position   `json:"position"`
	Message        string     `json:"message"`
	Recommendation string     `json:"recommendation"`
	Evidence       []Evidence `json:"evidence"`
}

// Answer is what any role may say. Its schema says which fields it must fill.
type Answer struct {
	// The prover's.
	Decision string     `json:"decision"`
	Reason   string     `json:"reason"`
	Command  string     `json:"command"`
	Files    []File     `json:"files"`
	Evidence []Evidence `json:"evidence"`
	Vision   string     `json:"vision"`

	// Items answer the numbered things in the data: tests, hints or claims.
	Items    []Item    `json:"items"`
	Findings []Finding `json:"findings"`

	Sources     []string     `json:"sources"`
	Divergences []Divergence `json:"divergences"`
}

// Item is the answer about one numbered thing.
type Item struct {
	Number   int        `json:"number"`
	Result   string     `json:"result"`
	Reason   string     `json:"reason"`
	Severity int        `json:"severity"`
	Evidence []Evidence `json:"evidence"`
}

// Divergence is a way in which the change departs from a documented form.
type Divergence struct {
	Description string    `json:"description"`
	Path        string    `json:"path"`
	Line        int       `json:"line"`
	Comment     *Evidence `json:"comment"`
}

// File is a test that the model wrote.
type File struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// Call is a request for one tool.
type Call struct {
	Tool    string `json:"tool"`
	Path    string `json:"path,omitempty"`
	From    int    `json:"from,omitempty"`
	Text    string `json:"text,omitempty"`
	Command string `json:"command,omitempty"`
	Files   []File `json:"files,omitempty"`
	URL     string `json:"url,omitempty"`
}

// Step is a tool's use, and what came of it.
type Step struct {
	ID string `json:"step"`
	Call
	Result string `json:"result"`
	// Refused means that the tool did nothing, and Failed that a probe ran and failed.
	Refused bool `json:"refused,omitempty"`
	Failed  bool `json:"failed,omitempty"`
}
