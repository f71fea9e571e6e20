package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// scratch is a repository and a state folder for one review at a time. It borrows a clone's
// objects but has none of its refs, so wavegate sees nothing that came after a fix's parent.
type scratch struct {
	binary, dir string
	env         []string
	rows        int // how many it has reviewed
}

func newScratch(ctx context.Context, binary, folder string, p *project) (*scratch, error) {
	s := &scratch{binary: binary, dir: filepath.Join(folder, "repo"), env: scratchEnv(os.Environ(), filepath.Join(folder, "home"))}
	objects, err := p.repo.ObjectDirs(ctx)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.dir, 0o750); err != nil {
		return nil, err
	}
	if _, err := s.git(ctx, "init", "--initial-branch=main"); err != nil {
		return nil, err
	}
	return s, save(filepath.Join(s.dir, ".git", "objects", "info", "alternates"), strings.Join(objects, "\n")+"\n")
}

// scratchEnv drops the user's settings for wavegate, git and GitHub, except those of the sandbox.
func scratchEnv(inherited []string, home string) []string {
	env := slices.DeleteFunc(inherited, func(entry string) bool {
		starts := func(prefix string) bool { return strings.HasPrefix(entry, prefix) }
		return slices.ContainsFunc([]string{"WAVEGATE_", "GH_", "GITHUB_", "GIT_"}, starts) &&
			!slices.ContainsFunc([]string{"WAVEGATE_SANDBOX", "WAVEGATE_LIMIT_", "WAVEGATE_SETUP_HOSTS="}, starts)
	})
	return append(env,
		"WAVEGATE_HOME="+home, "WAVEGATE_GITHUB_URL=unset", "WAVEGATE_GITHUB_API_URL=unset",
		"GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=Author", "GIT_AUTHOR_EMAIL=author@example.com",
		"GIT_COMMITTER_NAME=Author", "GIT_COMMITTER_EMAIL=author@example.com")
}

// start puts the default branch at a fix's parent, and returns the policy to review the fix under.
func (s *scratch) start(ctx context.Context, p *project, f fix) (policy string, err error) {
	if _, err := s.git(ctx, "checkout", "--force", "-B", "main", string(f.parent)); err != nil || p.policy != "" {
		return p.policy, err
	}
	out, err := s.run(ctx, s.binary, "init", "--dry-run", "--local", "--format", "json")
	if err != nil {
		return "", err
	}
	var draft struct{ Policy string }
	err = json.Unmarshal([]byte(out), &draft)
	return draft.Policy, err
}

// review commits a submission on a new row's branch, and returns what wavegate prints. A review
// that printed no record gives a refusal.
func (s *scratch) review(ctx context.Context, sub submission, issueFile, policyFile string) (string, error) {
	tree, err := s.writeTree(ctx, sub)
	if err != nil {
		return "", err
	}
	commit, err := s.git(ctx, "commit-tree", "-p", "main", "-m", sub.message, tree)
	if err != nil {
		return "", err
	}
	s.rows++
	branch := "wave/" + strconv.Itoa(s.rows) + "-change"
	if _, err := s.git(ctx, "branch", branch, commit); err != nil {
		return "", err
	}
	out, failure := s.run(ctx, s.binary, "review", branch, "--local", "--falsify", "0", "--format", "json",
		"--issue", issueFile, "--config", policyFile)
	if _, err := s.git(ctx, "branch", "-D", branch); err != nil { // or it would be the next row's sibling
		return "", err
	}
	if out == "" && failure != nil {
		return "", refusal{failure}
	}
	return out, nil
}

// writeTree returns a submission's tree. It uses an index of its own, so that the checkout stays clean.
func (s *scratch) writeTree(ctx context.Context, sub submission) (string, error) {
	tree := string(sub.tree) + "^{tree}"
	if len(sub.replaced) == 0 {
		return tree, nil
	}
	aside, blobFile := *s, filepath.Join(s.dir, ".git", "replaced-blob")
	aside.env = append(slices.Clone(s.env), "GIT_INDEX_FILE="+filepath.Join(s.dir, ".git", "replaced-index"))
	if _, err := aside.git(ctx, "read-tree", tree); err != nil {
		return "", err
	}
	for _, file := range sub.replaced {
		entry, err := aside.git(ctx, "--literal-pathspecs", "ls-files", "--stage", "--", file.path)
		if err = errors.Join(err, save(blobFile, file.content)); err != nil {
			return "", err
		}
		blob, err := aside.git(ctx, "hash-object", "-w", "--no-filters", blobFile)
		if err != nil {
			return "", err
		}
		mode, _, _ := strings.Cut(entry, " ")
		if _, err := aside.git(ctx, "update-index", "--cacheinfo", mode, blob, file.path); err != nil {
			return "", err
		}
	}
	return aside.git(ctx, "write-tree")
}

// refusal is wavegate's failure to print a record.
type refusal struct{ error }

func (s *scratch) git(ctx context.Context, args ...string) (string, error) {
	return s.run(ctx, "git", args...)
}

// run returns a program's output, also if it fails. Cancelling interrupts it, so that it can clean up.
func (s *scratch) run(ctx context.Context, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stderr = s.dir, s.env, &stderr
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 30*time.Second
	out, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w: %s", filepath.Base(program), args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSpace(string(out)), err
}
