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

// Panel is one review's use of a model. It is safe for concurrent use.
type Panel struct {
	model   Model
	budget  Budget
	started time.Time

	mu       sync.Mutex
	usage    Usage
	promised int // tokens that the calls in flight may use
}

// Convene starts the clock. The returned context ends when the time is spent.
func Convene(ctx context.Context, model Model, name string, budget Budget) (*Panel, context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeoutCause(ctx, budget.Time, fmt.Errorf("its %s ran out", budget.Time))
	return &Panel{model: model, budget: budget, started: time.Now(), usage: Usage{Model: name}}, ctx, cancel
}

// Usage says what has been spent so far.
func (p *Panel) Usage() Usage {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.usage.DurationMs = time.Since(p.started).Milliseconds()
	return p.usage
}

// longestAnswer is in tokens. It leaves room for a model that reasons first.
const longestAnswer = 8000

func estimate(text string) int { return (len(text) + 3) / 4 }

// ask makes one call, if the budget has room for it.
func (p *Panel) ask(ctx context.Context, conversation []Message) (string, error) {
	prompt := 0
	for _, message := range conversation {
		prompt += estimate(message.Text)
	}
	room, err := p.reserve(prompt)
	if err != nil {
		return "", err
	}
	reply, err := p.model.Ask(ctx, conversation, room)

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.promised -= prompt; err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	u := &p.usage
	u.Model, u.Estimated = cmp.Or(reply.Model, u.Model), u.Estimated || reply.PromptTokens <= 0 || reply.AnswerTokens <= 0
	u.PromptTokens += cmp.Or(max(reply.PromptTokens, 0), prompt)
	if u.AnswerTokens += cmp.Or(max(reply.AnswerTokens, 0), estimate(reply.Text)); u.PromptTokens+u.AnswerTokens > p.budget.Tokens {
		return "", p.outOfTokens()
	}
	return reply.Text, nil
}

func (p *Panel) reserve(prompt int) (room int, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if room = p.budget.Tokens - p.usage.PromptTokens - p.usage.AnswerTokens - p.promised - prompt; room <= 0 {
		return 0, p.outOfTokens()
	} else if p.usage.Calls >= p.budget.Calls {
		return 0, fmt.Errorf("its %d calls ran out", p.budget.Calls)
	}
	p.usage.Calls++
	p.promised += prompt
	return min(room, longestAnswer), nil
}

func (p *Panel) outOfTokens() error { return fmt.Errorf("its %d tokens ran out", p.budget.Tokens) }

var errLoops = errors.New("it asked for tools when it had no turn left")
