package contract

import (
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

// Criterion is one thing that must hold.
type Criterion struct {
	Text    string   `json:"text"`
	Probe   string   `json:"probe"`
	Markers []string `json:"markers"`
}

const (
	markerPreserved = "preserved"
	markerMinor     = "minor"
	markerNeeds     = "needs: "
)

// Gate returns the marker by which the issue puts the criterion off, if it has one.
func (c Criterion) Gate() string {
	for _, marker := range c.Markers {
		if strings.HasSuffix(marker, "-gated") {
			return marker
		}
	}
	return ""
}

// Needs lists the capabilities that the criterion's probe needs.
func (c Criterion) Needs() (capabilities []string) {
	for _, marker := range c.Markers {
		if name, ok := strings.CutPrefix(marker, markerNeeds); ok {
			capabilities = append(capabilities, name)
		}
	}
	return capabilities
}

// IsMinor reports whether the issue says that the criterion is off the core path.
func (c Criterion) IsMinor() bool { return slices.Contains(c.Markers, markerMinor) }

// IsPreserved reports whether the criterion asks for something to stay as it is.
func (c Criterion) IsPreserved() bool {
	return slices.Contains(c.Markers, markerPreserved) || c.OnlySaysChecksPass()
}

var (
	flag        = lazy.Regexp(`\s--?[a-z][\w-]*(=\d+)?`)
	checkWord   = wordSet(`tests? suites? builds? lint(s|er|ers|ing)? ci checks? typechecks? vet compiles? pytest specs? eslint clippy tsc mypy ruff gofmt regressions types`)
	successWord = wordSet(`pass(es|ing|ed)? green succeeds? successful(ly)? clean(ly)? compiles? builds errors warnings failures regressions`)
	fillerWord  = wordSet(`all the and existing current other unit integration full whole entire project code still must should continues? to remains? stays?
		is are be with without no new type go npm yarn pnpm cargo make run golangci race locally in on unchanged unmodified previously python m node there introduced as before`)
)

func wordSet(words string) *lazy.Pattern {
	return lazy.Regexp(`^(` + strings.Join(strings.Fields(words), "|") + `)$`)
}

// OnlySaysChecksPass reports whether the criterion says no more than that the tests, the build or the
// linter pass. One word about anything else makes it a criterion like any other.
func (c Criterion) OnlySaysChecksPass() bool {
	folded := fold(strings.NewReplacer("(", " ", ")", " ").Replace(flag.ReplaceAllString(c.Text, "")))
	words := strings.Fields(folded)
	return slices.ContainsFunc(words, checkWord.MatchString) && slices.ContainsFunc(words, successWord.MatchString) &&
		!strings.Contains(strings.ReplaceAll(folded, "no new", ""), "new") && !slices.ContainsFunc(words, func(word string) bool {
		return !checkWord.MatchString(word) && !successWord.MatchString(word) && !fillerWord.MatchString(word)
	})
}
