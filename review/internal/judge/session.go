// Package judge holds a model to a protocol: a fresh context for each role, a few tools, an answer that
// fits a schema, and a budget. It believes nothing; checking an answer is its caller's job.
package judge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

// Model answers a conversation. It must be safe for concurrent use.
type Model interface {
	// Ask returns the next message, of about mostTokens at most.
	Ask(ctx context.Context, conversation []Message, mostTokens int) (Reply, error)
}

// Speaker says whose a message is, in the words of chat APIs.
type Speaker string

// The speakers.
const (
	System    Speaker = "system"
	User      Speaker = "user"
	Assistant Speaker = "assistant"
)

// Message is one turn of a conversation.
type Message struct {
	From Speaker
	Text string
}

// Reply is a model's answer. A count of zero is estimated from the text.
type Reply struct {
	Text                       string
	Model                      string
	PromptTokens, AnswerTokens int
}

// Budget caps what one review may spend.
type Budget struct {
	Tokens int
	Calls  int
	Time   time.Duration
}

// Usage is what a review has spent.
type Usage struct {
	Model        string `json:"model"`
	Calls        int    `json:"calls"`
	PromptTokens int    `json:"promptTokens"`
	AnswerTokens int    `json:"answerTokens"`
	// Estimated means that the model didn't count all of its tokens, so a quarter of the bytes stands in.
	Estimated  bool  `json:"estimated,omitempty"`
	DurationMs int64 `json:"durationMs"`
}

// Session is one review's use of a model. It is safe for concurrent use.
type Session struct {
	model   Model
	budget  Budget
	started time.Time

	mu       sync.Mutex
	usage    Usage
	promised int // tokens that the calls in flight may use
}

// Start opens a session, and starts its clock. The returned context ends when the time is spent.
func Start(ctx context.Context, model Model, name string, budget Budget) (*Session, context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, budget.Time, fmt.Errorf("its %s ran out", budget.Time))
	return &Session{model: model, budget: budget, started: time.Now(), usage: Usage{Model: name}}, ctx, cancel
}

// Usage says what has been spent so far.
func (s *Session) Usage() Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.usage.DurationMs = time.Since(s.started).Milliseconds()
	return s.usage
}

// longestAnswer is in tokens. It leaves room for a model that reasons first.
const longestAnswer = 8000

func estimate(text string) int { return (len(text) + 3) / 4 }

// ask makes one call, if the budget has room for it.
func (s *Session) ask(ctx context.Context, conversation []Message) (string, error) {
	prompt := 0
	for _, message := range conversation {
		prompt += estimate(message.Text)
	}
	room, err := s.reserve(prompt)
	if err != nil {
		return "", err
	}
	reply, err := s.model.Ask(ctx, conversation, room)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.promised -= prompt
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	u := &s.usage
	u.Model, u.Estimated = cmp.Or(reply.Model, u.Model), u.Estimated || reply.PromptTokens <= 0 || reply.AnswerTokens <= 0
	u.PromptTokens += cmp.Or(max(reply.PromptTokens, 0), prompt)
	u.AnswerTokens += cmp.Or(max(reply.AnswerTokens, 0), estimate(reply.Text))
	if u.PromptTokens+u.AnswerTokens > s.budget.Tokens {
		return "", s.outOfTokens()
	}
	return reply.Text, nil
}

func (s *Session) reserve(prompt int) (room int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	room = s.budget.Tokens - s.usage.PromptTokens - s.usage.AnswerTokens - s.promised - prompt
	if room <= 0 {
		return 0, s.outOfTokens()
	} else if s.usage.Calls >= s.budget.Calls {
		return 0, fmt.Errorf("its %d calls ran out", s.budget.Calls)
	}
	s.usage.Calls++
	s.promised += prompt
	return min(room, longestAnswer), nil
}

func (s *Session) outOfTokens() error { return fmt.Errorf("its %d tokens ran out", s.budget.Tokens) }

var errLoops = errors.New("it asked for tools when it had no turn left")
