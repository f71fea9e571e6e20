package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"wavegate/review"
)

var update = flag.Bool("update", false, "rewrite the generated files")

func TestGeneratedFilesAreCurrent(t *testing.T) {
	for path, want := range map[string]string{checkout + "docs/commands.md": commandsPage(), "schemas/record.json": recordSchema()} {
		if *update {
			overwrite(path, want)
		} else if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf(`%s is out of date; run "go test ./cmd/wavegate -run Generated -update"`, path)
		}
	}
}

func commandsPage() string {
	shared := &cobra.Command{}
	new(cloneFlags).add(shared)
	addFormat(shared)
	usual := flagLines(shared)
	page := "# Commands\n\nThis page is generated from the program's own help. [Scripting](scripting.md) has the exit codes and formats.\n" +
		"`wavegate --version` prints the version, and `wavegate completion SHELL` [a completion script](installing.md#completion).\n" +
		"\nThese are the *usual flags*:\n" + flagTable(usual)
	var describe func(*cobra.Command)
	describe = func(cmd *cobra.Command) {
		for _, verb := range cmd.Commands() {
			describe(verb)
		}
		if cmd.HasSubCommands() {
			return
		}
		lines, note := flagLines(cmd), ""
		if cmd.Flags().Lookup("local") != nil {
			lines, note = slices.DeleteFunc(lines, func(line string) bool { return slices.Contains(usual, line) }), " It takes the usual flags."
		}
		page += fmt.Sprintf("\n## %s\n\n%s.%s\n", strings.TrimSuffix(strings.TrimPrefix(cmd.UseLine(), "wavegate "), " [flags]"), cmd.Short, note)
		if cmd.Long != "" {
			page += "\n" + strings.ReplaceAll(cmd.Long, "<", "&lt;") + "\n"
		}
		if cmd.Example != "" {
			page += "\n  " + strings.ReplaceAll(cmd.Example, "\n", "\n  ") + "\n"
		}
		page += flagTable(lines)
	}
	describe(rootCommand())
	return page
}

func flagLines(cmd *cobra.Command) (lines []string) {
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(f)
		if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
			usage += " (default " + f.DefValue + ")"
		}
		lines = append(lines, fmt.Sprintf("| `%s` | %s |\n", strings.TrimSpace("--"+f.Name+" "+value), strings.NewReplacer("|", `\|`, "<", "&lt;").Replace(usage)))
	})
	return lines
}

func flagTable(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "\n| Flag | Meaning |\n|---|---|\n" + strings.Join(lines, "")
}

// recordSchema is open to more fields and more words, since a later release may add them.
func recordSchema() string {
	schema := must(jsonschema.For[review.Record](&jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[review.Outcome](): {Enum: []any{review.Approve, review.ChangesRequested, review.QuestionsBlocking, review.Inconclusive}},
		reflect.TypeFor[review.Status]():  {Enum: []any{review.Met, review.Partial, review.NotMet, review.Deferred}},
	}}))
	var open func(*jsonschema.Schema)
	open = func(s *jsonschema.Schema) {
		if s == nil {
			return
		} else if s.Properties != nil {
			s.AdditionalProperties = nil
		}
		for _, inner := range append(slices.Collect(maps.Values(s.Properties)), s.Items, s.AdditionalProperties) {
			open(inner)
		}
	}
	open(schema)
	schema.Schema, schema.Title, schema.Description = "https://json-schema.org/draft/2020-12/schema", "wavegate record", "What wavegate review --format json prints."
	oneLine := regexp.MustCompile(`(?s)\[[^\[\]{}]*\]|\{[^\[\]{}]*\}`)
	return oneLine.ReplaceAllStringFunc(string(must(json.MarshalIndent(schema, "", "  "))), func(text string) string { return strings.Join(strings.Fields(text), " ") }) + "\n"
}
