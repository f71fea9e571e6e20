package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wavegate/internal/compat"
	"wavegate/review"
)

func TestVerbsAndFlagsOfEachReleaseAreKept(t *testing.T) {
	root := rootCommand()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	today := compat.Description{}
	describeVerb(today, root)
	for _, outcome := range []review.Outcome{review.Approve, review.ChangesRequested, review.QuestionsBlocking, review.Inconclusive} {
		today["exit code for "+string(outcome)] = fmt.Sprint(int(exitFor(outcome)))
	}
	today["exit code for wrong usage"] = fmt.Sprint(int(exitUsage))
	today["exit code for an interruption"] = fmt.Sprint(int(exitInterrupted))
	compat.Compare(t, "commands.txt", func(compat.Description) compat.Description { return today })
}

func describeVerb(d compat.Description, cmd *cobra.Command) {
	verb := cmd.CommandPath()
	d[verb] = "verb"
	for _, alias := range cmd.Aliases {
		d[verb+" as "+alias] = "alias"
	}
	for _, word := range cmd.ValidArgs {
		d[verb+" "+word] = "argument"
	}
	for count := range 5 {
		if !cmd.HasSubCommands() && cmd.ValidArgs == nil && cmd.ValidateArgs(make([]string, count)) == nil {
			d[fmt.Sprintf("%s with %d arguments", verb, count)] = "accepted"
		}
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name := verb + " --" + flag.Name
		d[name] = fmt.Sprintf("%s, default %q", flag.Value.Type(), flag.DefValue)
		if flag.Annotations[cobra.BashCompOneRequiredFlag] != nil {
			d[name] += ", required"
		}
		if flag.Shorthand != "" {
			d[verb+" -"+flag.Shorthand] = "short for --" + flag.Name
		}
		if format, ok := flag.Value.(*format); ok {
			for _, choice := range format.choices {
				d[name+" "+choice] = "choice"
			}
		}
	})
	for _, inner := range cmd.Commands() {
		describeVerb(d, inner)
	}
}

func TestSchemasOfEachReleaseAreKept(t *testing.T) {
	today := compat.Description{}
	for _, s := range []publishedSchema{
		{name: "policy", path: "cmd/wavegate/schemas/policy.json", input: true},
		{name: "plan", path: "cmd/wavegate/schemas/plan.json", input: true},
		{name: "record", path: "cmd/wavegate/schemas/record.json"},
		{name: "verdict", path: "review/verdict.schema.json"},
	} {
		if err := json.Unmarshal(must(os.ReadFile(filepath.Join(compat.Checkout(t), s.path))), &s.root); err != nil {
			t.Fatal(err)
		}
		s.describe(today, s.name, s.root)
	}
	compat.Compare(t, "schemas.txt", func(compat.Description) compat.Description { return today })
}

type publishedSchema struct {
	name, path string
	input      bool // users write it, and wavegate reads it
	root       *jsonschema.Schema
}

// describe lists the forms that a field may take, and then its own fields.
func (p publishedSchema) describe(d compat.Description, field string, s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if kinds := strings.TrimSpace(s.Type + " " + strings.Join(s.Types, " ")); p.input { // it may come to take more
		for kind := range strings.FieldsSeq(kinds) {
			d[field+" as "+kind] = "allowed"
		}
	} else if kinds != "" {
		d[field] = kinds
	}
	for _, word := range s.Enum {
		d[fmt.Sprint(field, " = ", word)] = "allowed"
	}
	if s.Default != nil {
		d[field+" default"] = strings.Join(strings.Fields(string(s.Default)), " ")
	}
	if !p.input { // it may come to give more
		for _, name := range s.Required {
			d[field+"."+name+" present"] = "always"
		}
	} else if s.Properties != nil {
		d[field+" requires"] = fmt.Sprint(slices.Sorted(slices.Values(s.Required)))
	}
	for name, inner := range s.Properties {
		p.describe(d, field+"."+name, inner)
	}
	p.describe(d, field+"[]", s.Items)
	p.describe(d, field+".*", s.AdditionalProperties)
	for _, form := range slices.Concat(s.AnyOf, s.OneOf) {
		p.describe(d, field, form)
	}
	p.describe(d, field, p.root.Defs[strings.TrimPrefix(s.Ref, "#/$defs/")])
}
