package review

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"wavegate/gitops"
	"wavegate/review/internal/judge"
)

// court puts a review's questions to the judge, and checks each answer before it becomes a fact.
type court struct {
	panel *judge.Panel
	judge *Judge
	repo  *gitops.Repo
	facts *facts // as they are without the judge
	bench *bench // nil where nothing may be run
}

// opinion is what is left of one hearing's answer once it has been checked.
type opinion struct {
	Hearing
	err     error
	dropped []string

	rulings    map[int]ruling // by the criterion's index
	findings   []Finding
	hints      map[string]hintAnswer
	claims     []Claim
	comparison *Comparison
	sources    []Source
}

type hintAnswer struct {
	text    string
	settles bool // it says that all is well, on evidence that checked out
}

// counsel is all that came of the court. With a failure, none of its opinions count.
type counsel struct {
	usage    judge.Usage
	opinions []*opinion
	failure  string
}

// consult hears every role that has something to look at, each in a fresh context.
func (p *Project) consult(ctx context.Context, b *bench, sofar *facts) *counsel {
	j := sofar.request.Judge
	panel, hearing, adjourn := judge.Convene(ctx, j.Model, j.Name, j.Budget)
	defer adjourn()
	c := &court{panel, j, p.repo, sofar, b}

	var sessions []func(context.Context) *opinion
	var audited []int
	for i, choice := range sofar.choices {
		switch r := sofar.overrule(choice.criterion.Text, sofar.rule(choice)); {
		case sofar.isOpenToJudge(choice, r):
			sessions = append(sessions, func(ctx context.Context) *opinion { return c.prove(ctx, i, r) })
		case r.status == Met && choice.chosenBy == byBranch && !r.attested:
			audited = append(audited, i)
		}
	}
	if len(audited) > 0 {
		sessions = append(sessions, func(ctx context.Context) *opinion { return c.audit(ctx, audited) })
	}
	sessions = append(sessions, func(ctx context.Context) *opinion { return c.crossVerify(ctx, false) })
	if sofar.risk.High {
		sessions = append(sessions, func(ctx context.Context) *opinion { return c.crossVerify(ctx, true) })
	}
	if len(sofar.report.Claims()) > 0 {
		sessions = append(sessions, c.challenge)
	}
	if sofar.policy.Expectations != "" || len(j.Precedents) > 0 {
		sessions = append(sessions, func(ctx context.Context) *opinion { return c.consultOracle(ctx, p.defaultTip) })
	}
	if sofar.formTrigger() != "" {
		sessions = append(sessions, c.compare)
	}

	hearing, giveUp := context.WithCancelCause(hearing)
	defer giveUp(nil)
	all := &counsel{opinions: make([]*opinion, len(sessions))}
	var tasks []func()
	for i, session := range sessions {
		tasks = append(tasks, func() {
			if all.opinions[i] = session(hearing); all.opinions[i].err != nil {
				giveUp(fmt.Errorf("as the %s, %w", all.opinions[i].Role, all.opinions[i].err))
			}
		})
	}
	b.together(tasks...)
	if all.usage = panel.Usage(); context.Cause(hearing) != nil {
		all.failure = fmt.Sprintf("The judge failed, so nothing that it said counts: %v.", context.Cause(hearing))
	}
	return all
}

// docket is the data of a hearing. A role gets only the fields that it is meant to see.
type docket struct {
	Issue        string               `json:"issue"`
	Criteria     []string             `json:"criteria,omitempty"`
	Criterion    string               `json:"criterion,omitempty"`
	SoFar        string               `json:"evidenceSoFar,omitempty"`
	Items        []item               `json:"items,omitempty"`
	Runs         []judge.Step         `json:"runs,omitempty"`
	Standing     map[string]Precedent `json:"standing,omitempty"`
	Hosts        []string             `json:"hosts,omitempty"`
	Why          []string             `json:"whyCompared,omitempty"`
	TestCommands []string             `json:"testCommands"`
	TestFiles    []string             `json:"testFiles"`
	Diff         string               `json:"diff,omitempty"`
}

type item struct {
	Number int    `json:"number"`
	Text   string `json:"text"`
}

func numbered(texts []string) (items []item) {
	for i, text := range texts {
		items = append(items, item{i + 1, text})
	}
	return items
}

// longestPart bounds the issue and the diff in a docket. The tools reach the rest of the code.
const longestPart = 48 << 10

func (c *court) docket() docket {
	f := c.facts
	d := docket{TestCommands: f.policy.TestCommands, TestFiles: f.policy.TestFiles}
	for _, issue := range f.request.Issues {
		text, _ := issue.File.Text() // the review has stopped if it can't be read
		d.Issue += strings.TrimSpace(issue.Title+"\n\n"+text) + "\n"
	}
	for _, criterion := range f.contract.Criteria {
		d.Criteria = append(d.Criteria, criterion.Text)
	}
	if d.Issue = clip(cmp.Or(d.Issue, "No issue was given."), longestPart); f.diff != nil {
		d.Diff = patch(f.diff.files)
	}
	return d
}

// patch spells out a change, with the head's line numbers. Every file is named, even where there is no room for its lines.
func patch(files []*file) string {
	var out strings.Builder
	for n, f := range files {
		if out.Len() > 2*longestPart {
			fmt.Fprintf(&out, "and %d more files\n", len(files)-n)
			break
		}
		state := map[[2]bool]string{{false, true}: " (new)", {true, false}: " (deleted)"}[[2]bool{f.Old.Exists(), f.New.Exists()}]
		fmt.Fprintf(&out, "=== %s%s\n", strings.Join(f.Paths(), " -> "), state)
		var lines strings.Builder
		for _, hunk := range f.Hunks {
			for _, line := range hunk.Removed {
				fmt.Fprintf(&lines, "-     %s\n", strings.TrimSuffix(line, "\n"))
			}
			for i, line := range hunk.Added {
				fmt.Fprintf(&lines, "+%-4d %s\n", hunk.Line+i, strings.TrimSuffix(line, "\n"))
			}
		}
		out.WriteString(clip(lines.String(), min(max(longestPart-out.Len(), 0), longestPart/3)))
	}
	return out.String()
}

// clip cuts a text between characters, and says so.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "\n(cut for length)\n"
}

// hear runs one hearing, and returns its answer with the examiner that can check it.
func (c *court) hear(ctx context.Context, role judge.Role, d docket) (judge.Answer, *examiner) {
	e := &examiner{court: c, opinion: &opinion{Hearing: Hearing{Role: role}}, docket: d, opened: map[string]Source{}}
	end := c.facts.request.begin("ask the judge, as the " + string(role))
	defer end("done")
	answer, steps, err := judge.Hear(ctx, c.panel, judge.Hearing[docket]{Role: role, Data: d, Items: len(d.Items), Use: e.use})
	e.Steps, e.err = steps, cmp.Or(e.err, err)
	return answer, e
}

// Envision asks the judge what a perfect result looks like, before there is any work. The request needs
// only its issues, its base and its judge.
func (p *Project) Envision(ctx context.Context, request Request) (vision string, used Judged, err error) {
	f := &facts{request: request, policy: p.policy, head: p.defaultTip}
	if f.readIssues(); p.origin.IsLocal() {
		f.head = cmp.Or(p.origin.Tip(f.contract.Base), f.head)
	}
	panel, ctx, adjourn := judge.Convene(ctx, request.Judge.Model, request.Judge.Name, request.Judge.Budget)
	defer adjourn()
	c := &court{panel: panel, judge: request.Judge, repo: p.repo, facts: f}
	answer, e := c.hear(ctx, judge.Visionary, c.docket())
	return answer.Vision, Judged{Usage: panel.Usage(), Hearings: []Hearing{e.Hearing}}, e.err
}
