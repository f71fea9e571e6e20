package review

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

//go:embed verdict.schema.json
var schemaJSON []byte

var schema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	const name = "urn:wavegate:verdict"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schemaJSON))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource(name, document); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
})

// validate holds a verdict's JSON against the schema.
func validate(v *Verdict) error {
	compiled, err := schema()
	if err != nil {
		return fmt.Errorf("compile the verdict's schema: %w", err)
	}
	encoded, err := json.Marshal(v)
	if err != nil {
		return err
	}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	return compiled.Validate(document)
}

// withdrawIfMalformed withdraws a verdict that the schema refuses, so that nobody ever sees one.
func withdrawIfMalformed(r *Record) {
	if r.Verdict == nil {
		return
	}
	if err := validate(r.Verdict); err != nil {
		r.Verdict, r.Outcome, r.Headline = nil, Inconclusive, "Inconclusive: the verdict was malformed"
		r.Problems = append(r.Problems, "The verdict fails its schema, which is a fault in wavegate: "+err.Error())
	}
}
