// Package agents knows coding agents' hooks: their events, the answers that they take, and their settings.
package agents

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"wavegate/internal/lists"
)

// Agent is a coding agent. It is a flag's value too.
type Agent string

// The agents.
const (
	Claude  Agent = "claude"
	Codex   Agent = "codex"
	Copilot Agent = "copilot"
	Cursor  Agent = "cursor"
)

var all = []Agent{Claude, Codex, Copilot, Cursor}

// Names lists the agents for a message.
func Names() string {
	return strings.Join(lists.Map(all, func(a Agent) string { return string(a) }), ", ")
}

func (a *Agent) String() string { return string(*a) }

// Type names the flag's value.
func (*Agent) Type() string { return "AGENT" }

// Set refuses an unknown agent.
func (a *Agent) Set(name string) error {
	if *a = Agent(strings.ToLower(name)); !slices.Contains(all, *a) {
		return errors.New("use one of " + Names())
	}
	return nil
}

// Timeout is how long an agent is told to wait for the hook.
const Timeout = 10 * time.Minute

const command = "wavegate hook stop"

// settings says where an agent keeps its Stop hooks, and what one looks like.
type settings struct {
	file, event, entry string
	isVersioned        bool
}

func (a Agent) settings() settings {
	line, seconds := command+" --agent "+string(a), int(Timeout.Seconds())
	grouped := fmt.Sprintf(`{"hooks":[{"type":"command","command":%q,"timeout":%d}]}`, line, seconds)
	return map[Agent]settings{
		Claude:  {".claude/settings.json", "Stop", grouped, false},
		Codex:   {".codex/hooks.json", "Stop", grouped, false},
		Copilot: {".github/hooks/wavegate.json", "agentStop", fmt.Sprintf(`{"type":"command","bash":%q,"timeoutSec":%d}`, line, seconds), true},
		// Cursor's own limit is set above the usual fix_rounds, since the hook counts for itself.
		Cursor: {".cursor/hooks.json", "stop", fmt.Sprintf(`{"command":%q,"timeout":%d,"loop_limit":10}`, line, seconds), true},
	}[a]
}
