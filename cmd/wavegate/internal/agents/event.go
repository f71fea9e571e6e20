package agents

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

// Event is an agent's wish to end its turn.
type Event struct {
	Dir string
	// Session tells this hook of this conversation from others. An agent that also reads Claude's settings
	// runs two hooks for one stop, and each counts for itself.
	Session     string
	WasCutShort bool // by its user, or by an error
	answerAs    Agent
}

// maxEvent is the most bytes of an event, which may quote the agent's last message.
const maxEvent = 16 << 20

// ReadEvent reads any agent's Stop event, or none at all. Configured is the agent whose settings hold the
// hook, if that is known.
func ReadEvent(in io.Reader, configured Agent) (Event, error) {
	var e struct {
		Cwd          string   `json:"cwd"`
		Roots        []string `json:"workspace_roots"`
		Session      string   `json:"session_id"`
		Copilots     string   `json:"sessionId"`
		Conversation string   `json:"conversation_id"`
		Status       string   `json:"status"`
		Loops        *int     `json:"loop_count"`
	}
	if err := json.NewDecoder(io.LimitReader(in, maxEvent)).Decode(&e); err != nil && !errors.Is(err, io.EOF) {
		return Event{answerAs: configured}, fmt.Errorf("the event on standard input is no JSON object of at most 16 MiB: %w", err)
	}
	event := Event{
		Dir: cmp.Or(e.Cwd, cmp.Or(e.Roots...), "."), Session: string(configured) + " " + cmp.Or(e.Session, e.Copilots, e.Conversation),
		WasCutShort: e.Status == "aborted" || e.Status == "error", answerAs: configured,
	}
	switch {
	case e.Conversation != "" || e.Loops != nil:
		event.answerAs = Cursor
	case e.Copilots != "":
		event.answerAs = Copilot
	}
	return event, nil
}

// answer holds only the keys that the agent knows, since Codex refuses others.
type answer struct {
	Decision      string `json:"decision,omitempty"`
	Reason        string `json:"reason,omitempty"`
	FollowUp      string `json:"followup_message,omitempty"`
	SystemMessage string `json:"systemMessage,omitempty"`
}

// SendBack tells the agent to go on, and why.
func (e Event) SendBack(out io.Writer, reason string) error {
	if e.answerAs == Cursor {
		return answer{FollowUp: shortened(reason)}.write(out)
	}
	return answer{Decision: "block", Reason: shortened(reason)}.write(out)
}

// LetGo lets the agent stop. Claude Code and Codex show the message to their user.
func (e Event) LetGo(out io.Writer, message string) error {
	if e.answerAs == Cursor || e.answerAs == Copilot {
		return answer{}.write(out)
	}
	return answer{SystemMessage: shortened(message)}.write(out)
}

func (a answer) write(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(a)
}

// shortened keeps a text to a size that leaves the agent its context.
func shortened(text string) string {
	const most = 8000
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + "…\n\"wavegate check\" prints the rest."
}
