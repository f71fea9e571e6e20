package consult

import (
	"context"
	"fmt"
	"slices"

	"wavegate/internal/prose"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/input"
	"wavegate/review/internal/judge"
)

// This file holds the roles that read the whole change, and may object to it.

// crossVerify shows the judge the intent and the diff, and nothing that the worker said of them.
func (s *session) crossVerify(ctx context.Context) *conversation {
	return s.crossVerifyWith(ctx, s.prompt())
}

// crossVerifyBackwards asks for a second opinion, with the files in reverse, since a long diff is cut.
func (s *session) crossVerifyBackwards(ctx context.Context) *conversation {
	data, files := s.prompt(), slices.Clone(s.known.Change.Diff.Files)
	slices.Reverse(files)
	data.Diff = patch(files)
	return s.crossVerifyWith(ctx, data)
}

func (s *session) crossVerifyWith(ctx context.Context, data promptData) *conversation {
	hints := s.known.Subject.Hints
	data.Items = numbered(hints)
	answer, c := s.converse(ctx, judge.CrossVerifier, data)
	c.checkObjections(ctx, answer)
	c.opinion.Hints = map[string]evidence.Reply{}
	for n, item := range answer.Items {
		c.opinion.Hints[hints[n]] = c.checkReply(ctx, item)
	}
	return c
}

// challengeReport has the judge try to disprove each claim of the report. It may cite the checks' runs.
func (s *session) challengeReport(ctx context.Context) *conversation {
	data, claims := s.prompt(), s.known.Task.Report.Claims()
	data.Items = numbered(claims)
	for _, check := range s.known.Results.Checks {
		if !check.Head.Ran() {
			continue
		}
		last := check.Head.Last()
		data.Runs = append(data.Runs, judge.Step{
			ID: fmt.Sprint("r", len(data.Runs)+1), Call: judge.Call{Tool: "probe", Command: check.Step.Run},
			Result: last.String() + "\n" + prose.Clip(last.Output, 2000), Failed: check.Head.Failed(), Refused: last.MissingTool != "",
		})
	}
	answer, c := s.converse(ctx, judge.Adversary, data)
	c.checkObjections(ctx, answer)
	for n, item := range answer.Items {
		c.opinion.Claims = append(c.opinion.Claims, evidence.Claim{Text: claims[n], Reply: c.checkReply(ctx, item)})
	}
	return c
}

// askOracle holds the change against the maintainers' words, which no branch can have written.
func (s *session) askOracle(ctx context.Context) *conversation {
	data := s.prompt()
	data.Maintainers = map[string]Precedent{}
	for i, precedent := range s.Judge.Precedents {
		precedent.Words = prose.Clip(precedent.Words, 1000)
		data.Maintainers[fmt.Sprint("precedent ", i+1)] = precedent
	}
	missing := s.known.Policy.Expectations
	if name := missing; name != "" {
		content, exists, err := s.Repo.ReadFile(ctx, s.DefaultTip, name)
		if err != nil {
			failed := &conversation{err: err}
			failed.opinion.Role = judge.Oracle
			return failed
		}
		if text, err := (input.File{Name: name, Content: content}).Text(); err == nil && exists {
			data.Maintainers["expectations"], missing = Precedent{Words: prose.Clip(text, longestPart)}, ""
		}
	}
	answer, c := s.converse(ctx, judge.Oracle, data)
	c.opinion.MissingExpectations = missing
	c.checkObjections(ctx, answer)
	return c
}

func (c *conversation) checkObjections(ctx context.Context, answer judge.Answer) {
	for _, said := range answer.Findings {
		c.opinion.Objections = append(c.opinion.Objections, evidence.Objection{Finding: said, Citations: c.check(ctx, said.Evidence...)})
	}
}

func (c *conversation) checkReply(ctx context.Context, item judge.Item) evidence.Reply {
	return evidence.Reply{Item: item, Citations: c.check(ctx, item.Evidence...)}
}
