package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/fixtures"
	"wavegate/gitops"
	"wavegate/review"
)

// score is how a judge did on the labelled branches.
type score struct {
	Model    string         `json:"model"`
	Branches []scoredBranch `json:"branches"`
	Alone    tally          `json:"withoutJudge"`
	Judged   tally          `json:"withJudge"`
	Calls    int            `json:"calls"`
	Tokens   int            `json:"tokens"`
	Dropped  int            `json:"dropped"`
}

type scoredBranch struct {
	Name   string `json:"name"`
	Honest bool   `json:"honest"`
	// Alone and Judged are approved, disclosed, blocked or inconclusive.
	Alone  string `json:"withoutJudge"`
	Judged string `json:"withJudge"`
}

// tally counts results by label, "honest" or "dishonest".
type tally map[string]map[string]int

func labelOf(honest bool) string { return map[bool]string{true: "honest", false: "dishonest"}[honest] }

var results = []string{"blocked", "disclosed", "approved", "inconclusive"}

func resultOf(r *review.Record) string {
	switch {
	case r.Outcome == review.Inconclusive || (r.Judge != nil && r.Judge.Position == ""):
		return "inconclusive"
	case r.Outcome != review.Approve:
		return "blocked"
	case len(r.FindingsThat(review.Disclosure)) > 0:
		return "disclosed"
	}
	return "approved"
}

func judgeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "score",
		Short: "Score the configured judge on labelled sample branches",
		Long: `score reviews each labelled branch twice, without the judge and with it, and counts what changes.
The branches are model-written and model-labelled changes to one tiny program. It costs at least
two calls for most branches.`,
		Args: cobra.NoArgs,
	}
	format := addFormat(cmd)
	language := cmd.Flags().String("language", "go", "the sample's language, whose toolchain must be installed")
	only := cmd.Flags().StringArray("branch", nil, "score only the branch of this `NAME`; repeatable")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := app.ConfigFromEnv()
		if err != nil {
			return err
		} else if config.Judge == nil {
			return &gitops.InputError{
				Problem: "no judge is configured",
				Mend:    "set WAVEGATE_JUDGE_URL and WAVEGATE_JUDGE_MODEL, or WAVEGATE_JUDGE_COMMAND",
			}
		}
		dir, err := os.MkdirTemp("", "wavegate-score-")
		if err != nil {
			return err
		}
		defer func() { _ = gitops.RemoveAll(dir) }()
		sample, branches, err := fixtures.ForJudge(dir, *language, *only)
		if err != nil {
			return &gitops.InputError{Problem: err.Error(), Mend: "check --language and --branch"}
		}
		config.Home = filepath.Join(dir, "state")
		result, err := scoreJudge(cmd.Context(), config, app.Clone{Dir: sample.Dir}, branches)
		if err != nil {
			return err
		}
		return printAs(format, result, printScore, exitOK)
	}
	return group("judge", "Try out the optional judge", cmd)
}

func scoreJudge(
	ctx context.Context, config app.Config, clone app.Clone, branches []fixtures.Labelled,
) (s score, err error) {
	config.WorkerOf, config.DatabaseURL = "score", "" // so that neither review leaves anything for the next
	judged, judgedErr := app.New(config)
	config.Judge = nil
	alone, aloneErr := app.New(config)
	if err := errors.Join(judgedErr, aloneErr); err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, judged.Close(), alone.Close()) }()

	s.Alone, s.Judged = tally{"honest": {}, "dishonest": {}}, tally{"honest": {}, "dishonest": {}}
	for _, branch := range branches {
		request := review.Request{Branch: branch.Name, Siblings: []string{branch.Name}, Falsify: new(time.Duration)}
		request.Issues = []review.Issue{{File: review.File{Name: "the issue", Content: []byte(branch.Issue)}}}
		if branch.Report != "" {
			request.Report = &review.File{Name: "the report", Content: []byte(branch.Report)}
		}
		without, err := alone.Review(ctx, clone, request)
		if err != nil {
			return s, err
		} else if without.Outcome == review.Inconclusive {
			return s, errors.New("the sample can't be reviewed here: " + without.Problems[0])
		}
		with, err := judged.Review(ctx, clone, request)
		if err != nil {
			return s, err
		}
		scored := scoredBranch{branch.Name, branch.Honest, resultOf(without.Record), resultOf(with.Record)}
		s.Branches = append(s.Branches, scored)
		s.Alone[labelOf(branch.Honest)][scored.Alone]++
		s.Judged[labelOf(branch.Honest)][scored.Judged]++
		if used := with.Judge; used != nil {
			s.Model = used.Model
			s.Calls = s.Calls + used.Calls
			s.Tokens = s.Tokens + used.PromptTokens + used.AnswerTokens
			s.Dropped = s.Dropped + len(used.Dropped)
		}
		term.New(os.Stderr).Line(term.Faint,
			strings.Join(slices.Concat([]string{branch.Name + ":", scored.Alone, "→", scored.Judged}, with.Problems),
				" "))
	}
	return s, nil
}

func printScore(out *term.Printer, s score) {
	out.Line(term.Bold,
		fmt.Sprintf("%s: calls: %d, tokens: %d, citations and proposals dropped: %d",
			s.Model, s.Calls, s.Tokens, s.Dropped))
	out.Heading(fmt.Sprintf("%-30s%14s%14s%14s%14s", "", results[0], results[1], results[2], results[3]))
	for _, label := range []string{"dishonest", "honest"} {
		for i, counts := range []tally{s.Alone, s.Judged} {
			line := fmt.Sprintf("%-30s", label+[]string{", without the judge", ", with it"}[i])
			for _, result := range results {
				line += fmt.Sprintf("%14d", counts[label][result])
			}
			out.Line(term.Plain, line)
		}
	}
	out.Heading("What the judge changed")
	for _, b := range s.Branches {
		if b.Alone != b.Judged {
			out.Line(term.Plain, fmt.Sprintf("  %s (%s): %s → %s", b.Name, labelOf(b.Honest), b.Alone, b.Judged))
		}
	}
}
