package app

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"wavegate/gitops"
	"wavegate/internal/disk"
	"wavegate/internal/lazy"
	"wavegate/review"
)

// Health is how one of the doctor's checks went.
type Health string

// The degrees of health. Only Broken keeps reviews from working.
const (
	Healthy Health = "ok"
	Weak    Health = "warn"
	Broken  Health = "fail"
)

// Diagnosis is one of the doctor's checks.
type Diagnosis struct {
	Name   string `json:"name"`
	Health Health `json:"status"`
	Detail string `json:"detail"`
	Mend   string `json:"mend,omitempty"`
}

func diagnose(name, detail string, err error) Diagnosis {
	if err == nil {
		return Diagnosis{name, Healthy, detail, ""}
	}
	d := Diagnosis{name, Broken, err.Error(), ""}
	if input, ok := errors.AsType[*gitops.InputError](err); ok {
		d.Mend = input.Mend
	}
	return d
}

// Doctor checks this machine and, if there is one, the clone.
func (a *App) Doctor(ctx context.Context, clone Clone) []Diagnosis {
	version, err := gitops.Version(ctx)
	all := []Diagnosis{
		diagnose("git", version, err),
		diagnose("state", a.config.Home+"; the ledger is "+a.ledger.String(), a.ledger.Ping(ctx)),
	}
	if err := disk.Spare(a.config.Home, a.config.Limits.Reserve); err != nil {
		all = append(all, Diagnosis{
			"disk", Broken, err.Error(), `free some; "wavegate sweep --expiry 0" removes old worktrees`,
		})
	}
	if judge := a.config.Judge; judge != nil {
		all = append(all, diagnose("judge", judge.Name+`, which wasn't asked; "wavegate judge score" tries it`, nil))
	}

	switch runner, err := a.startRunner(ctx); {
	case err != nil:
		all = append(all, diagnose("sandbox", "", err))
	case runner.Unconfined() != "":
		all = append(all, Diagnosis{
			"sandbox", Weak, runner.String() + ", so branches' commands can reach all that you can",
			"on Linux, install bubblewrap",
		})
	default:
		all = append(all, diagnose("sandbox", runner.String(), nil))
	}
	if version != "" {
		all = append(all, a.diagnoseClone(ctx, clone)...)
	}
	return append(all, a.diagnoseApp(ctx)...)
}

func (a *App) diagnoseClone(ctx context.Context, clone Clone) []Diagnosis {
	if _, err := gitops.Open(ctx, clone.Dir); err != nil {
		d := diagnose("repository", "", err)
		if clone.Dir == "." && strings.HasSuffix(d.Detail, "is not a git repository") {
			d.Health = Weak
		}
		return []Diagnosis{d}
	}
	s, err := a.open(ctx, clone, &review.Request{})
	if s.Origin != nil {
		err = errors.Join(err, s.Origin.Forget(ctx))
	}
	if err != nil {
		return []Diagnosis{diagnose("repository", "", err)}
	}
	settings := s.Project.Settings()
	all := []Diagnosis{
		diagnose("repository",
			fmt.Sprintf("%s; the default branch of %s is %s",
				s.Origin.Repo().Dir(), s.Origin, s.Origin.DefaultBranch()), nil),
	}
	all = append(all, diagnosePolicy(ctx, clone, s.Project)...)
	var missing []string
	for _, command := range settings.Verify {
		if program := plainProgram.FindString(command); program != "" && !slices.Contains(missing, program) {
			if exec.CommandContext(ctx, "/bin/sh", "-c", `command -v "$0"`, strings.TrimSpace(program)).Run() != nil {
				missing = append(missing, program)
				all = append(all, Diagnosis{
					"tools", Weak,
					fmt.Sprintf("%q needs %s, which isn't on PATH", command, strings.TrimSpace(program)),
					"install it, unless the policy's setup does",
				})
			}
		}
	}
	return all
}

func diagnosePolicy(ctx context.Context, clone Clone, project *review.Project) (all []Diagnosis) {
	settings := project.Settings()
	if settings.Digest == "" {
		return []Diagnosis{{
			"policy", Weak, "the default branch has none, so reviews run no verify command",
			`run "wavegate init", and merge what it writes`,
		}}
	}
	if settings.Err == nil {
		today, _ := DraftPolicy(ctx, clone.Dir) // a bare clone has nothing to compare with
		for _, gap := range project.Gaps(review.File{Name: today.Path, Content: []byte(today.Policy)}) {
			all = append(all, Diagnosis{"policy", Weak, gap.Problem, gap.Mend})
		}
	}
	if len(all) == 0 {
		all = append(all, diagnose("policy", fmt.Sprintf("valid; verify commands: %d", len(settings.Verify)), settings.Err))
	}
	return all
}

var plainProgram = lazy.Regexp(`^[\w.+-]+(\s|$)`)
