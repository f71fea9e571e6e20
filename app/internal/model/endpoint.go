// Package model connects to the judge's language model, through an OpenAI-compatible endpoint or a
// command. It also fetches the web pages that the judge may read.
package model

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/sashabaranov/go-openai"

	"wavegate/review"
)

// maxReply bounds what is read of any answer or page.
const maxReply = 4 << 20

// Endpoint is a model behind a chat completions API.
type Endpoint struct {
	client    *openai.Client
	name, key string
	form      atomic.Int32 // the first of requestForms that it has accepted
}

// requestForms set a request's optional fields, each for a plainer server than the one before.
var requestForms = []func(request *openai.ChatCompletionRequest, maxTokens int){
	func(request *openai.ChatCompletionRequest, maxTokens int) {
		request.MaxCompletionTokens = maxTokens
		request.ResponseFormat = &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	},
	func(request *openai.ChatCompletionRequest, maxTokens int) {
		request.MaxTokens = maxTokens //nolint:staticcheck // Older servers know only this field.
	},
	func(*openai.ChatCompletionRequest, int) {},
}

// NewEndpoint takes the API's base address, such as http://localhost:11434/v1. It makes no request.
func NewEndpoint(address, name, key string) *Endpoint {
	config := openai.DefaultConfig(key)
	config.BaseURL = strings.TrimSuffix(address, "/chat/completions")
	config.HTTPClient = retryingClient{}
	return &Endpoint{client: openai.NewClientWithConfig(config), name: name, key: key}
}

// Ask returns the model's next message. It fails if the server cut the prompt or the answer short.
func (e *Endpoint) Ask(ctx context.Context, conversation []review.Message, maxTokens int) (review.Reply, error) {
	response, err := e.complete(ctx, conversation, maxTokens)
	if err != nil {
		return review.Reply{}, fmt.Errorf("the endpoint failed: %.400s", redact(err.Error(), e.key))
	}
	reply := review.Reply{
		Model:        fmt.Sprintf("%.100s", response.Model),
		PromptTokens: response.Usage.PromptTokens,
		AnswerTokens: response.Usage.CompletionTokens,
	}
	if len(response.Choices) > 0 {
		if reason := response.Choices[0].FinishReason; reason == openai.FinishReasonLength || reason == openai.FinishReasonContentFilter {
			return review.Reply{}, fmt.Errorf("its answer was cut short (finish_reason: %s)", reason)
		}
		reply.Text = redact(response.Choices[0].Message.Content, e.key)
	}
	return reply, checkPromptRead(conversation, reply.PromptTokens)
}

// complete sends the request in ever plainer forms while the server refuses it, and remembers the one that it takes.
func (e *Endpoint) complete(
	ctx context.Context, conversation []review.Message, maxTokens int,
) (_ openai.ChatCompletionResponse, firstErr error) {
	for form := e.form.Load(); int(form) < len(requestForms); form++ {
		request := openai.ChatCompletionRequest{Model: e.name}
		for _, message := range conversation {
			request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: string(message.From), Content: message.Text})
		}
		requestForms[form](&request, maxTokens)
		response, err := e.client.CreateChatCompletion(ctx, request)
		if err == nil {
			e.form.Store(form)
			return response, nil
		}
		firstErr = cmp.Or(firstErr, err)
		if status := statusOf(err); status != http.StatusBadRequest && status != http.StatusUnprocessableEntity && form == e.form.Load() {
			break
		}
	}
	return openai.ChatCompletionResponse{}, firstErr
}

func statusOf(err error) int {
	if refusal, ok := errors.AsType[*openai.APIError](err); ok {
		return refusal.HTTPStatusCode
	} else if refusal, ok := errors.AsType[*openai.RequestError](err); ok {
		return refusal.HTTPStatusCode
	}
	return 0
}

// redact removes the key from text. It skips a very short key, which is a local server's
// placeholder and may be an ordinary word.
func redact(text, key string) string {
	if len(key) < 8 {
		return text
	}
	return strings.ReplaceAll(text, key, "[redacted]")
}

// retryingClient retries a request after a rate limit or a server error, which the library doesn't.
type retryingClient struct{}

const maxAttempts = 4

// noRedirects follows no redirect, so that the key reaches only the host that the operator named.
var noRedirects = &http.Client{
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func (retryingClient) Do(request *http.Request) (*http.Response, error) {
	body, err := io.ReadAll(request.Body)
	for attempt := 1; err == nil; attempt++ {
		request.Body = io.NopCloser(bytes.NewReader(body))
		response, err := noRedirects.Do(request) //nolint:gosec // The address is the operator's.
		wait := 125 * time.Millisecond << attempt
		if err == nil {
			response.Body = http.MaxBytesReader(nil, response.Body, maxReply)
			if seconds, err := strconv.ParseFloat(response.Header.Get("Retry-After"), 64); err == nil {
				wait = time.Duration(min(max(seconds, 0), 3600) * float64(time.Second))
			}
		}
		deadline, hasDeadline := request.Context().Deadline()
		transient := err != nil || response.StatusCode == http.StatusTooManyRequests || response.StatusCode >= 500
		if !transient || attempt == maxAttempts || (hasDeadline && time.Until(deadline) < wait) {
			return response, err
		} else if err == nil {
			_ = response.Body.Close()
		}
		select {
		case <-request.Context().Done():
			return nil, request.Context().Err()
		case <-time.After(wait):
		}
	}
	return nil, err
}
