package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"wavegate/app/internal/loop"
	"wavegate/app/internal/model"
	"wavegate/gitops"
	"wavegate/review"
)

// judge reads the judge's variables. It returns nil if none is configured.
func (e *environment) judge() *review.Judge {
	address := e.address("WAVEGATE_JUDGE_URL")
	command := strings.TrimSpace(os.Getenv("WAVEGATE_JUDGE_COMMAND"))
	name := os.Getenv("WAVEGATE_JUDGE_MODEL")
	j := &review.Judge{Name: name, Budget: review.Budget{
		Tokens: e.count("WAVEGATE_JUDGE_TOKENS", 1_000_000),
		Calls:  e.count("WAVEGATE_JUDGE_CALLS", 100),
		Time:   e.duration("WAVEGATE_JUDGE_TIME", 15*time.Minute),
	}}
	switch {
	case address != "" && command != "":
		e.err = cmp.Or(e.err,
			error(&gitops.InputError{
				Problem: "both WAVEGATE_JUDGE_URL and WAVEGATE_JUDGE_COMMAND are set",
				Mend:    "unset one of them",
			}))
	case command != "": // name only the program, because the rest of the command may hold a key
		j.Model, j.Name = model.Command(command), cmp.Or(name, "a command")
		if name == "" && !strings.Contains(strings.Fields(command)[0], "=") {
			j.Name = "the command " + strings.Fields(command)[0]
		}
	case address == "":
		return nil
	case name == "":
		e.fail("WAVEGATE_JUDGE_MODEL", "name the model that WAVEGATE_JUDGE_URL is to use")
	default:
		j.Model = model.NewEndpoint(address, name, strings.TrimSpace(os.Getenv("WAVEGATE_JUDGE_KEY")))
	}
	for host := range strings.FieldsSeq(strings.ReplaceAll(os.Getenv("WAVEGATE_JUDGE_HOSTS"), ",", " ")) {
		j.Hosts = append(j.Hosts, strings.TrimSuffix(host, "/"))
	}
	if j.Budget.Time == 0 {
		e.fail("WAVEGATE_JUDGE_TIME", "write a duration such as 10m")
	}
	if len(j.Hosts) > 0 {
		j.Open = model.Hosts(j.Hosts).Open
	}
	return j
}

// judgeFor returns the operator's judge, or nil. It adds the repository's latest waivers and
// declines as precedents.
func (a *App) judgeFor(ctx context.Context, s loop.Subject) (*review.Judge, error) {
	const most = 30
	if a.config.Judge == nil {
		return nil, nil
	}
	j := *a.config.Judge
	rulings, err := a.ledger.Newest(ctx, s.Key, most, review.Waive, loop.Decline)
	for _, r := range rulings[max(len(rulings)-most, 0):] {
		what := "declined the row"
		if r.Verb == review.Waive {
			what = "waived " + string(review.RuleOf(r.Subject))
		}
		// About can quote a branch, so it is kept apart from the maintainer's own words.
		j.Precedents = append(j.Precedents, review.Precedent{
			Ruling: fmt.Sprintf("In row %s, %s %s", r.Row, r.By, what),
			About:  r.About,
			Words:  r.Words,
		})
	}
	return &j, err
}

// envision asks the judge what a perfect result looks like. It returns no receipt if there is no
// judge.
func (a *App) envision(ctx context.Context, s loop.Subject, request review.Request) (loop.Receipt, error) {
	request.Judge = a.config.Judge
	if request.Judge == nil {
		return loop.Receipt{}, nil
	}
	vision, used, err := s.Project.Envision(ctx, request)
	spent := fmt.Sprintf("%s; calls: %d, tokens: %d", used.Model, used.Calls, used.PromptTokens+used.AnswerTokens)
	if err != nil { // not fatal: a brief works without it
		spent += "; it failed: " + err.Error()
	}
	return loop.NewReceipt(loop.Envision, spent, vision), ctx.Err()
}
