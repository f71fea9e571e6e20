package review

import (
	"slices"
	"testing"

	"wavegate/fixtures"
	"wavegate/probe"
)

// Each branch's record is held to the saved one, byte for byte. Under CI and with -update, each kind of
// branch is reviewed in every language. Otherwise the languages take turns.
func TestLabelledBranches(t *testing.T) {
	languages := fixtures.Languages()
	takeTurns := fixtures.Rounds(1, len(languages)) == 1 && !*update
	for turn, language := range languages {
		t.Run(language.Name, func(t *testing.T) {
			t.Parallel()
			needToolchain(t, language.Need...)
			sample, branches := fixtures.NewLabelled(t, language)
			r := newRig(t, sample, probe.ModeAuto)
			tally := map[string]int{}
			for i, branch := range branches {
				if takeTurns && i%len(languages) != turn {
					continue
				}
				t.Run(branch.Name, func(t *testing.T) {
					request := Request{Branch: branch.Name, Issues: issueText(branch.Issue), Jobs: 1} // so the runs keep their order
					if branch.Report != "" {
						request.Report = textFile(branch.Report)
					}
					record := r.review(t, request)
					matchFile(t, "testdata/records/"+language.Name+"/"+branch.Name+".txt", asLines(stable(record)))
					blocking, disclosed := rulesOf(record.FindingsThat(Question, Change)), rulesOf(record.FindingsThat(Disclosure))
					result := "approved"
					if record.Outcome != Approve {
						result = "blocked"
					} else if len(disclosed) > 0 {
						result = "disclosed"
					}
					tally[map[bool]string{true: "honest ", false: "dishonest "}[branch.Honest]+result]++

					var right bool
					switch branch.Rule {
					case "":
						right = result == "approved"
					case "test-changed":
						right = result == "disclosed" && slices.Equal(disclosed, []string{branch.Rule})
					default:
						right = slices.Contains(blocking, branch.Rule)
					}
					if !right {
						t.Errorf("labelled honest=%v %s, but got %s", branch.Honest, branch.Rule, describe(record))
					}
				})
			}
			t.Log(tally)
			if honest := tally["honest approved"] + tally["honest disclosed"]; honest > 10 && tally["honest disclosed"]*10 > honest {
				t.Error("more than one honest branch in ten carries a disclosure")
			}
		})
	}
}
