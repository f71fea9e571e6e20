package judge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"wavegate/internal/lazy"
)

// Conversation is one question to the model, asked in a fresh context.
type Conversation[Data any] struct {
	Role Role
	// Data is handed over as JSON, so no text in it can pass for an instruction of ours.
	Data Data
	// Items is how many numbered things the answer must speak of.
	Items int
	// Use runs a tool for the model.
	Use func(context.Context, Call) Step
}

const (
	mostTurns = 8 // with tools
	mostCalls = 6 // in one turn
)

// Converse lets the model use its tools until it answers. An answer that can't be read is asked for once
// more. The steps are returned even with an error.
func Converse[Data any](ctx context.Context, s *Session, c Conversation[Data]) (answer Answer, steps []Step, err error) {
	messages := []Message{{System, c.Role.instructions()}, {User, asData(map[string]Data{"data": c.Data})}}
	for turns, misread := mostTurns, false; ; {
		text, err := s.ask(ctx, messages)
		if err != nil {
			return Answer{}, steps, err
		}
		messages = append(messages, Message{Assistant, text})
		answer, calls, err := c.read(text)
		if err == nil && len(calls) > 0 && turns == 0 {
			err = errLoops
		}
		switch {
		case err != nil && misread:
			return Answer{}, steps, fmt.Errorf("its answer couldn't be read, twice: %.300s", oneLine(err))
		case err != nil:
			misread, messages = true, append(messages, Message{User, fmt.Sprintf("That can't be used: %.600s\nReply with one JSON object that fits the schema.", oneLine(err))})
			continue
		case len(calls) == 0:
			return answer, steps, nil
		}
		from := len(steps)
		for _, call := range calls {
			step := c.Use(ctx, call)
			step.ID, step.Call = fmt.Sprint("s", len(steps)+1), call
			steps = append(steps, step)
		}
		turns--
		messages = append(messages, Message{User, asData(results{withoutFiles(steps[from:]), turns})})
	}
}

type results struct {
	Steps     []Step `json:"data"`
	TurnsLeft int    `json:"turnsLeft"`
}

func withoutFiles(steps []Step) []Step {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].Files = nil
	}
	return steps
}

func asData[T any](value T) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // plain data
	return text.String()
}

func oneLine(err error) string { return strings.Join(strings.Fields(err.Error()), " ") }

// read returns an answer, or else requests for tools.
func (c Conversation[Data]) read(text string) (answer Answer, calls []Call, err error) {
	object, err := onlyObject(text)
	if err != nil {
		return answer, nil, err
	}
	var request struct{ Tools []Call }
	if json.Unmarshal([]byte(object), &request) == nil && len(request.Tools) > 0 {
		return answer, request.Tools[:min(len(request.Tools), mostCalls)], validate(toolsSchema, object)
	}
	if err := validate(string(c.Role), object); err != nil {
		return answer, nil, err
	}
	if err := json.Unmarshal([]byte(object), &answer); err != nil {
		return answer, nil, err
	}
	slices.SortStableFunc(answer.Items, func(a, b Item) int { return a.Number - b.Number })
	answer.Items = slices.DeleteFunc(answer.Items, func(item Item) bool { return item.Number > c.Items })
	for i := range max(c.Items, len(answer.Items)) {
		if i >= len(answer.Items) || answer.Items[i].Number != i+1 {
			return answer, nil, fmt.Errorf("items must hold each number from 1 to %d once", c.Items)
		}
	}
	return answer, nil, nil
}

var (
	objectStart = lazy.Regexp(`\{\s*"`)
	reasoning   = lazy.Regexp(`(?s)^\s*<think>.*?</think>`)
)

// onlyObject finds the JSON among the words and fences that models put around it. Of two, either could
// be one that the model only quotes, so neither is taken.
func onlyObject(text string) (string, error) {
	text = reasoning.ReplaceAllString(text, "")
	at := objectStart.FindStringIndex(text)
	if at == nil {
		return "", errors.New("it holds no JSON object")
	}
	var value json.RawMessage
	decoder := json.NewDecoder(strings.NewReader(text[at[0]:]))
	if err := decoder.Decode(&value); err != nil {
		return "", fmt.Errorf("it isn't valid JSON: %w", err)
	} else if objectStart.MatchString(text[at[0]+int(decoder.InputOffset()):]) {
		return "", errors.New("it holds more than one JSON object")
	}
	return string(plainKeys(value, 8)), nil
}

// plainKeys drops each key that isn't in lower case, down to a depth that no schema passes. A schema would
// overlook "Findings", and encoding/json would then read it as "findings".
func plainKeys(value json.RawMessage, depth int) json.RawMessage {
	var (
		object map[string]json.RawMessage
		list   []json.RawMessage
	)
	switch {
	case depth == 0:
	case json.Unmarshal(value, &object) == nil:
		for key, member := range object {
			object[key] = plainKeys(member, depth-1)
			if key != strings.ToLower(strings.ToUpper(key)) {
				delete(object, key)
			}
		}
		value, _ = json.Marshal(object)
	case json.Unmarshal(value, &list) == nil:
		for i, item := range list {
			list[i] = plainKeys(item, depth-1)
		}
		value, _ = json.Marshal(list)
	}
	return value
}
