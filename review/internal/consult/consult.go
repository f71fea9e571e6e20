// Package consult puts a review's questions to the judge, and checks each answer before it becomes
// evidence. Package judge speaks to the model; this one decides what it is asked and shown, runs its
// tools, and looks up what it cites.
package consult

import (
	"cmp"
	"context"
	"fmt"

	"wavegate/gitops"
	"wavegate/review/internal/evidence"
	"wavegate/review/internal/execute"
	"wavegate/review/internal/judge"
	"wavegate/review/internal/progress"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rules"
)

// Judge is a model that proposes, while the review verifies.
type Judge struct {
	Model  judge.Model
	Name   string // until the model says its own
	Budget judge.Budget
	// Hosts are where vendors' documents may be opened, by Open, which returns a page as text.
	Hosts []string
	Open  func(ctx context.Context, address string) (string, error)
	// Precedents are the maintainers' past waivers and declines.
	Precedents []Precedent
}

// Precedent is something that a maintainer has decided.
type Precedent struct {
	Ruling string `json:"ruling,omitempty"`
	About  string `json:"about,omitempty"`
	Words  string `json:"words"` // their own, which alone the judge may quote
}

// Options say who is consulted, and what its tools work on.
type Options struct {
	Judge      *Judge
	Repo       *gitops.Repo
	DefaultTip gitops.OID        // holds the policy's expectations
	Executor   *execute.Executor // nil where nothing may be run
	Progress   progress.Func
}

// session is one review's use of the judge.
type session struct {
	Options
	model *judge.Session
	known *evidence.Evidence // as it is without the judge
}

// question is one role's conversation, from its prompt to its checked answer.
type question func(context.Context) *conversation

// Consult asks every role that has something to look at, each in a fresh context. If one of them
// fails, the others are stopped.
func Consult(ctx context.Context, known *evidence.Evidence, options Options) *evidence.Judge {
	model, ctx, stop := judge.Start(ctx, options.Judge.Model, options.Judge.Name, options.Judge.Budget)
	defer stop()
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)

	questions := (&session{options, model, known}).questions()
	result := &evidence.Judge{Opinions: make([]evidence.Opinion, len(questions))}
	var tasks []func()
	for i, ask := range questions {
		tasks = append(tasks, func() {
			c := ask(ctx)
			result.Opinions[i] = c.opinion
			if c.err != nil {
				giveUp(fmt.Errorf("as the %s, %w", c.opinion.Role, c.err))
			}
		})
	}
	options.Executor.Together(tasks...)
	result.Usage = model.Usage()
	if cause := context.Cause(ctx); cause != nil {
		result.Failure = cmp.Or(cause.Error(), "it was stopped")
	}
	return result
}

func (s *session) questions() (questions []question) {
	var audited []int
	for i, chosen := range s.known.Probes.Chosen {
		if sofar, open := rules.OpenToJudge(s.known, chosen); open {
			questions = append(questions, func(ctx context.Context) *conversation { return s.prove(ctx, i, sofar) })
		} else if _, needs := rules.NeedsAudit(s.known, chosen); needs {
			audited = append(audited, i)
		}
	}
	if len(audited) > 0 {
		questions = append(questions, func(ctx context.Context) *conversation { return s.audit(ctx, audited) })
	}
	questions = append(questions, s.crossVerify)
	if s.known.Risk.High {
		questions = append(questions, s.crossVerifyBackwards)
	}
	if len(s.known.Task.Report.Claims()) > 0 {
		questions = append(questions, s.challengeReport)
	}
	if s.known.Policy.Expectations != "" || len(s.Judge.Precedents) > 0 {
		questions = append(questions, s.askOracle)
	}
	if rules.WhyCompareForm(s.known) != "" {
		questions = append(questions, s.compareForm)
	}
	return questions
}

// Envision asks the judge what a perfect result looks like, before there is any work. The evidence
// needs only its task, and a head for the judge to read.
func Envision(ctx context.Context, known *evidence.Evidence, options Options) (vision string, used record.Judged, err error) {
	model, ctx, stop := judge.Start(ctx, options.Judge.Model, options.Judge.Name, options.Judge.Budget)
	defer stop()
	s := &session{options, model, known}
	answer, c := s.converse(ctx, judge.Visionary, s.prompt())
	return answer.Vision, record.Judged{Usage: model.Usage(), Hearings: []record.Hearing{c.opinion.Hearing}}, c.err
}

// conversation serves one role: it runs the tools, and then checks the answer against what they showed.
type conversation struct {
	*session
	data    promptData
	opinion evidence.Opinion
	err     error // the model's failure, or ours

	opened      map[string]record.Source // the files and pages that the judge has read, by name
	pagesOpened int
}

// converse lets the judge work until it answers.
func (s *session) converse(ctx context.Context, role judge.Role, data promptData) (judge.Answer, *conversation) {
	defer s.Progress.Begin("ask the judge, as the " + string(role))("done")
	c := &conversation{session: s, data: data, opened: map[string]record.Source{}}
	c.opinion.Role = role
	answer, steps, err := judge.Converse(ctx, s.model, judge.Conversation[promptData]{Role: role, Data: data, Items: len(data.Items), Use: c.useTool})
	c.opinion.Steps = steps
	c.fail(err)
	return answer, c
}

// fail keeps the conversation's first error. It ignores nil.
func (c *conversation) fail(err error) { c.err = cmp.Or(c.err, err) }

// drop notes something that the judge said, and that doesn't count. The text continues "the judge …".
func (c *conversation) drop(format string, args ...any) {
	c.opinion.Dropped = append(c.opinion.Dropped, fmt.Sprintf("As the %s, the judge %s.", c.opinion.Role, fmt.Sprintf(format, args...)))
}
