package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"wavegate/app/internal/worker"
	"wavegate/review"
)

// Command is a program for sh that reads a prompt on standard input, and prints JSON.
type Command string

// Ask starts the program afresh, with the whole conversation. It runs in an empty folder, so that
// an agent finds no instructions or hooks of the repository's.
func (c Command) Ask(ctx context.Context, conversation []review.Message, _ int) (review.Reply, error) {
	dir, err := os.MkdirTemp("", "wavegate-judge-")
	if err != nil {
		return review.Reply{}, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	var prompt strings.Builder
	for _, message := range conversation {
		fmt.Fprintf(&prompt, "# %s\n\n%s\n\n", strings.ToUpper(string(message.From)), strings.TrimSpace(message.Text))
	}
	job := worker.Job{
		Command: string(c),
		Dir:     filepath.Join(dir, "work"),
		Brief:   filepath.Join(dir, "prompt"),
		Log:     filepath.Join(dir, "log"),
		Stdout:  filepath.Join(dir, "answer"),
		// If the command runs wavegate, that counts as a worker, and has no judge and no database.
		Env: []string{"WAVEGATE_ROW=judge", "WAVEGATE_JUDGE_COMMAND=", "WAVEGATE_DATABASE_URL="},
	}
	if err := errors.Join(os.Mkdir(job.Dir, 0o700), os.WriteFile(job.Brief, []byte(prompt.String()), 0o600)); err != nil {
		return review.Reply{}, err
	}
	exit, err := worker.Run(ctx, job)
	if err != nil {
		return review.Reply{}, err
	} else if exit.Code != 0 {
		return review.Reply{}, fmt.Errorf("its command exited with %d: %.300s",
			exit.Code, cmp.Or(exit.Tail[strings.LastIndex(exit.Tail, "\n")+1:], "it printed no error"))
	}
	answer, err := os.Open(job.Stdout)
	if err != nil {
		return review.Reply{}, err
	}
	defer func() { _ = answer.Close() }()
	text, err := io.ReadAll(io.LimitReader(answer, maxReply))
	return unwrap(text), err
}

// unwrap takes the answer out of the envelope that "claude --output-format json" puts around it.
func unwrap(printed []byte) review.Reply {
	var envelope struct {
		Type, Result string
		Usage        struct {
			Input       int `json:"input_tokens"`
			CacheWrites int `json:"cache_creation_input_tokens"`
			CacheReads  int `json:"cache_read_input_tokens"`
			Output      int `json:"output_tokens"`
		}
	}
	if json.Unmarshal(printed, &envelope) != nil || envelope.Type != "result" {
		return review.Reply{Text: string(printed)}
	}
	used := envelope.Usage
	return review.Reply{
		Text:         envelope.Result,
		PromptTokens: used.Input + used.CacheWrites + used.CacheReads,
		AnswerTokens: used.Output,
	}
}
