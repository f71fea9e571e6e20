package main

import (
	"fmt"
	"testing"

	"wavegate/fixtures/hub"
	"wavegate/review"
)

// late makes a comment whose delivery arrives only after what happens meanwhile.
func (s *site) late(text string, meanwhile func()) {
	s.hub.With(func(state *hub.State) { state.WebhookURL = s.address + "/nowhere" })
	s.hub.Say(1, "maintainer", text)
	deliveries := s.settled().Deliveries
	s.hub.With(func(state *hub.State) { state.WebhookURL = s.address + "/webhook" })
	meanwhile()
	s.settled()
	s.hub.Deliver(deliveries[len(deliveries)-1])
}

func TestALateRelockTakesNothingThatItsWriterDidntSee(t *testing.T) {
	s := newSite(t, nil)
	s.hub.Edit(1, featureIssue+"- [ ] It is fast\n")
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "failure")
	s.late("/wavegate relock", func() { s.hub.Edit(1, featureIssue) })
	s.check(head, "action_required", "contract-changed")
	s.late("/wavegate relock", func() { s.say(1, "maintainer", "/wavegate decline no") })
	s.check(head, "action_required", "Declined")
	equal(t, "pull requests", len(s.pulls()), 0)
}

func TestNoOtherWayRoundADecline(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, nil)
	head := s.Branch("wave/1-feature", featureProof, feature())
	s.check(head, "success")

	// A merge into some other base is no landing, and a decline on a rival's pull request is the row's.
	s.Git("push", "--quiet", "origin", "main:refs/heads/staging")
	side := s.hub.Open(hub.Issue{Title: "Staging", Author: "writer", Pull: &hub.Pull{Branch: "wave/1-feature", Base: "staging"}})
	s.settled()
	s.hub.SetState(side, "merged")
	s.Branch("wave/1-rival", "Add", files{"rival": ""})
	s.say(s.openPull("wave/1-rival", ""), "maintainer", "/wavegate decline no")
	s.check(head, "action_required", "Declined")

	other := s.Branch("other", featureProof, feature("other", ""))
	holds(t, s.say(1, "writer", "/wavegate review other"), "handed back")
	s.openPull("other", "Closes #1")
	s.check(other, "action_required", "an issue that was handed back")
	s.say(1, "maintainer", "/wavegate relock")
	s.check(other, "success")
	s.check(head, "success")
}

func TestADecisionIsAboutWhatTheCheckShows(t *testing.T) {
	skipIfShort(t, manyReviews)
	s := newSite(t, files{review.PolicyPath: shopPolicy + "confirm: always\nfix_rounds: 1\n"})
	s.hub.Edit(1, "@robot please\n\n"+featureIssue)
	failing := s.attempt(0)
	s.say(1, "writer", "/wavegate review")
	s.say(1, "maintainer", "/wavegate relock")
	s.check(failing, "failure", "Changes requested")
	lacks(t, s.rowComment(), "@robot")

	head := s.Branch("wave/1-feature", "Mend", feature())
	s.check(head, "action_required", "accept")
	s.hub.Edit(1, "Nothing.")
	s.check(head, "action_required", "contract-changed")
	s.hub.Edit(1, featureIssue)
	s.check(head, "action_required", "accept")
	equal(t, "the answer and pull requests", fmt.Sprint(s.say(1, "maintainer", "/wavegate accept yes"), len(s.pulls())), "+11")
}
