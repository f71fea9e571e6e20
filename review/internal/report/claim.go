package report

import (
	"strconv"
	"strings"

	"wavegate/internal/lazy"
)

// Claim is what the worker says of its tests or its linter.
type Claim struct {
	Words  string
	Passes bool // it clearly says that all is well
	Count  int  // how many tests it says passed; 0 if it doesn't say
}

var (
	zeroCount  = lazy.Regexp(`\b(0|no|zero|without) (\w+ )?(fail\w*|errors?|warnings?|issues?|problems?|skipped)\b|\b(fail\w*|errors?|warnings?|issues?|skipped): (0|false|\[\])`)
	admission  = lazy.Regexp(`fail|error|\bnot\b|n't|false|skip|\bred\b|except|n/a|\bpassed: 0|\b0 pass`)
	assurance  = lazy.Regexp(`\bpass|\bgreen\b|\bok\b|\bclean\b|succe|\btrue\b`)
	passCount  = lazy.Regexp(`\bpass\w*: (\d+)|(\d+)(?: ?/ ?(\d+)| of (\d+))?(?: tests?)? pass|^(\d+) ?/ ?(\d+)$`)
	jsonSyntax = strings.NewReplacer(`": `, ": ", `":`, ": ", `"`, "", "{", "", "}", "")
)

// UnmarshalJSON reads a sentence, a boolean, or an object such as {"passed": 12, "failed": 0}.
func (c *Claim) UnmarshalJSON(data []byte) error {
	var text Text
	err := text.UnmarshalJSON(data)
	c.Words = strings.TrimSpace(jsonSyntax.Replace(string(text)))
	words := strings.ToLower(c.Words)
	all := true
	if m := passCount.FindStringSubmatch(words); m != nil {
		passed, total := m[1]+m[2]+m[5], m[3]+m[4]+m[6]
		c.Count, _ = strconv.Atoi(passed)
		all = total == "" || total == passed
	}
	c.Passes = all && (assurance.MatchString(words) || zeroCount.MatchString(words) || c.Count > 0) && !admission.MatchString(zeroCount.ReplaceAllString(words, ""))
	return err
}
