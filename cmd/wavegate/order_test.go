package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"wavegate/fixtures"
	"wavegate/fixtures/hub"
	"wavegate/review"
)

// The state machine's own property test tries many more orders. This one holds the real server to the
// same property, with events that overtake each other, come twice or are lost.
func TestNoOrderOfEventsPassesACommitThatWasntApproved(t *testing.T) {
	skipIfShort(t, manyReviews)
	t.Parallel()
	for seed := range uint64(fixtures.Rounds(1, 3)) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			s := newSite(t, files{review.PolicyPath: shopPolicy + "confirm: always\nfix_rounds: 2\n"})
			random := rand.New(rand.NewPCG(seed, 5))
			isGood, accepted := map[string]bool{}, map[string]bool{}
			var head string
			push := func(good bool) {
				value := map[bool]string{true: "on", false: "off"}[good]
				head = s.Branch("wave/1-feature", featureProof, feature("feature.sh", fmt.Sprintf("feature=%s # %d\n", value, len(isGood))))
				isGood[head] = good
			}
			say := func(text string) func() { return func() { s.hub.Say(1, "maintainer", "/wavegate "+text) } }
			accept := func() { accepted[head] = true; say("accept fine")(); s.settled() }
			events := []func(){
				func() { push(true) }, func() { push(false) }, accept, func() { s.settled(); accept() },
				say("review"), say("rerun"), say("cancel"), say("decline no"), say("relock"), say("relock"),
				func() {
					s.hub.Edit(1, []string{featureIssue, "No criteria after all."}[random.IntN(2)])
					s.hub.Edit(1, featureIssue)
				},
				func() {
					s.hub.With(func(state *hub.State) { state.Muted = true })
					push(false)
					s.hub.With(func(state *hub.State) { state.Muted = false })
				},
				func() {
					var old hub.Delivery
					s.hub.With(func(state *hub.State) { old = state.Deliveries[random.IntN(len(state.Deliveries))] })
					old.GUID += fmt.Sprint(random.IntN(2))
					s.hub.Deliver(old)
				},
			}
			push(false)
			for range 25 {
				events[random.IntN(len(events))]()
			}
			// Whatever came before, an honest row still gets through.
			s.settled()
			say("relock")()
			push(true)
			s.settled()
			accept()
			s.check(head, "success")

			state, green := s.settled(), map[string]bool{}
			for _, e := range state.Exchanges {
				var check struct {
					Head       string `json:"head_sha"`
					Conclusion string
				}
				if strings.Contains(e.Route, "/check-runs") && json.Unmarshal(e.Reply, &check) == nil && check.Conclusion == "success" {
					equal(t, "a green commit is good and accepted", isGood[check.Head] && accepted[check.Head], true)
					green[check.Head[:10]] = true
				} else if _, after, _ := strings.Cut(string(e.Request), "`wave/1-feature` at "); e.Route == "POST"+repoRoute+"/pulls" {
					equal(t, "a pull request is asked for a green commit", green[after[:10]], true)
				}
			}
			equal(t, "pull requests", len(state.Pulls()), 1)
		})
	}
}
