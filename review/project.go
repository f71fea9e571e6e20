package review

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"wavegate/gitops"
	"wavegate/review/internal/change"
	"wavegate/review/internal/input"
	"wavegate/review/internal/policy"
	"wavegate/review/internal/record"
	"wavegate/review/internal/rowid"
)

// PolicyPath is where a repository keeps its policy.
const PolicyPath = policy.Path

// Project is an origin with the policy that governs it. It is not safe for concurrent use.
type Project struct {
	origin       *gitops.Origin
	repo         *gitops.Repo
	defaultTip   gitops.OID
	policy       *policy.Policy
	policyDigest string // empty if there is no policy
	policyErr    error  // the default branch's policy is broken, and the defaults stand in for it
}

// Defaults is a project with no origin and no policy. It can only answer Row and Settings.
func Defaults() *Project { return &Project{policy: policy.Default()} }

// Open reads the policy from the origin's default branch, unless override is given in its place.
func Open(ctx context.Context, origin *gitops.Origin, override *File) (*Project, error) {
	p := &Project{origin: origin, repo: origin.Repo(), policy: policy.Default()}
	var err error
	if override != nil {
		if p.policy, err = policy.Parse(*override); err != nil {
			return nil, err
		}
		p.policyDigest = record.Digest(string(override.Content))
	}
	branch := origin.DefaultBranch()
	if branch == "" {
		return nil, &gitops.InputError{
			Problem: fmt.Sprintf("%s has no default branch to take the policy from", origin),
			Mend:    `push one, or for local branches name it main, master or trunk`,
		}
	}
	if p.defaultTip, err = p.pinBase(ctx, branch); err != nil || override != nil {
		return p, err
	}
	file, err := p.policyAt(ctx, p.defaultTip, branch)
	if err != nil || file == nil {
		return p, err
	}
	p.policyDigest = record.Digest(string(file.Content))
	if parsed, err := policy.Parse(*file); err != nil {
		p.policyErr = err
	} else {
		p.policy = parsed
	}
	return p, nil
}

// policyAt returns the commit's policy file, or nil if it has none.
func (p *Project) policyAt(ctx context.Context, commit gitops.OID, branch string) (*File, error) {
	content, found, err := p.repo.ReadFile(ctx, commit, policy.Path)
	if !found {
		return nil, err
	}
	return &File{Name: branch + ":" + policy.Path, Content: content}, err
}

// pinBase fetches a base branch, and returns its tip.
func (p *Project) pinBase(ctx context.Context, branch string) (gitops.OID, error) {
	pin := &gitops.Pin{Branch: branch, Name: "_base/" + rowid.OfBranch(branch)}
	p.origin.Pin(ctx, pin)
	if errors.Is(pin.Err, gitops.ErrNoBranch) {
		return "", &gitops.InputError{Problem: fmt.Sprintf("%s has no branch %q to serve as the base", p.origin, branch), Mend: p.suggestBranch(branch)}
	} else if pin.Err != nil {
		return "", fmt.Errorf("fetch %s: %w", branch, pin.Err)
	}
	return pin.Tip, nil
}

// suggestBranch says what the user may have meant by a branch that doesn't exist.
func (p *Project) suggestBranch(branch string) string {
	if nearest, distance := input.Nearest(branch, p.origin.Branches()); nearest != "" && distance <= max(2, len(branch)/5) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	if p.origin.IsLocal() {
		return `name a branch that "git branch" lists`
	}
	return "push it, or pass --local to use this clone's branches"
}

// Content identifies the change between two commits, as a record's Content does.
func (p *Project) Content(ctx context.Context, from, to gitops.OID) (string, error) {
	return change.ReadDigest(ctx, p.repo, from, to)
}

// Row names a branch's row.
type Row struct {
	ID      string
	Issue   string // the issue's number or key, if the branch's name holds it
	Matches bool   // the branch matches the policy's branches
}

// Row says which row a branch is. Any branch has an id.
func (p *Project) Row(branch string) Row {
	issue, matches := p.policy.Row(branch)
	if issue == "" {
		return Row{ID: rowid.OfBranch(branch), Matches: matches}
	}
	return Row{issue, issue, true}
}

// Settings are the parts of the policy that matter outside a review.
type Settings struct {
	Digest      string // of the policy's text; empty if there is none
	Err         error  // it is broken
	Observe     bool
	Branches    []string // the patterns of rows' branches
	Maintainers []string
	Bots        []string
	Verify      []string // the verify commands
	FixRounds   int
	Notify      policy.Notify
	Foresight   bool
}

// Settings returns those parts of the policy.
func (p *Project) Settings() Settings {
	settings := Settings{
		Digest: p.policyDigest, Err: p.policyErr, Observe: p.policy.Observe, Maintainers: p.policy.Maintainers, Bots: p.policy.Bots,
		Branches: slices.Clone(p.policy.Branches), FixRounds: p.policy.FixRounds, Notify: p.policy.Notify, Foresight: p.policy.Foresight,
	}
	for _, step := range p.policy.Verify {
		settings.Verify = append(settings.Verify, step.Run)
	}
	return settings
}
