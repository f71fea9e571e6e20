package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"wavegate/app/internal/forge"
	"wavegate/app/internal/ledger"
	"wavegate/app/internal/markdown"
	"wavegate/app/internal/slash"
	"wavegate/gitops"
	"wavegate/internal/prose"
)

// command is one slash command.
type command struct {
	name    string
	args    string // as help shows them: those without brackets are required
	needs   role
	summary string
	run     func(*call, context.Context) (reply string, err error)
}

// commands returns the table that drives parsing, permissions and help.
func commands() []command {
	return []command{
		{
			"review", "[BRANCH] [SHA]", roleBot,
			"Review the row, and tie BRANCH to this issue. A fenced block below it is the worker's report.",
			(*call).review,
		},
		{"rerun", "", roleBot, "Start afresh from the remote's present state.", (*call).rerun},
		{"status", "", roleReader, "Say where the row stands, and what it waits for.", (*call).status},
		{"plan", "", roleBot, "Hand in the worker's written plan, as a fenced block below it.", (*call).propose},
		{"wave", "", roleReader, "Show the progress of this issue's milestone.", (*call).showWave},
		{"close", "", roleMaintainer, "Account for every row of this issue's milestone.", (*call).closeWave},
		{"siblings", "", roleWriter, "Predict the merges with the other rows.", (*call).showSiblings},
		{"explain", "KEY", roleReader, "Show the evidence behind a finding.", (*call).explain},
		{"attest", "N WORDS", roleMaintainer, "Vouch that criterion N is met.", (*call).rule},
		{"defer", "N WORDS", roleMaintainer, "Put criterion N off.", (*call).rule},
		{"waive", "KEY WORDS", roleMaintainer, "Let a finding pass.", (*call).rule},
		{"resolve", "KEY WORDS", roleMaintainer, "Close a disclosure.", (*call).rule},
		{"accept", "WORDS", roleMaintainer, "Accept an approved row, or nod to its plan.", (*call).rule},
		{"decline", "WORDS", roleMaintainer, "Hand the row back.", (*call).rule},
		{
			"relock", "", roleMaintainer, "Lock the issue as it is now, and take up a row that was handed back.",
			(*call).relock,
		},
		{"ok", "SHA", roleMaintainer, "Let this commit of a fork run.", (*call).ok},
		{"cancel", "", roleWriter, "Stop the review that is running.", (*call).cancel},
		{"help", "", roleReader, "Show this table.", (*call).help},
	}
}

func (c command) usage() string { return "`" + strings.TrimSpace("/wavegate "+c.name+" "+c.args) + "`" }

// takes reports whether the command accepts n arguments. Extra words are allowed, unless the
// command has optional arguments.
func (c command) takes(n int) bool {
	all := strings.Fields(c.args)
	required := slices.DeleteFunc(slices.Clone(all), func(arg string) bool { return arg[0] == '[' })
	return n >= len(required) && (n <= len(all) || len(required) == len(all))
}

var roleNames = map[role]string{
	roleReader:     "anybody",
	roleBot:        "write access, or a listed bot",
	roleWriter:     "write access",
	roleMaintainer: "a maintainer",
}

// refused is an error that is posted as the reply to a command. Its text is Markdown.
type refused string

func (r refused) Error() string { return string(r) }

// sentence turns part of an error message into an escaped sentence for a reply.
func sentence(clause string) string {
	return markdown.Text(markdown.Cut(prose.Sentence(clause), 3000))
}

// call is one invocation of a command, in a comment or from the pages.
type call struct {
	*repo
	slash.Call
	id    string // the same if the comment is handled twice
	event forge.Event
	role  role
	// fromPage is nil for a comment. Otherwise event has only who decided, and when.
	fromPage *ledger.Decision
}

// maxCalls limits how many commands of one comment are run.
const maxCalls = 20

// onComment runs a comment's commands, and answers with one reply or a reaction.
func (r *repo) onComment(ctx context.Context, e forge.Event) error {
	calls := slash.Parse(e.Text)
	if len(calls) == 0 {
		return nil
	}
	if err := r.fetch(ctx); err != nil {
		return err
	}
	role, err := r.roleOf(ctx, e.Sender)
	if err != nil || role == roleNone {
		return err
	}
	var replies []string
	reaction := forge.ThumbsUp
	for i, typed := range calls[:min(len(calls), maxCalls)] {
		c := &call{repo: r, Call: typed, id: fmt.Sprintf("comment-%d-%d", e.ID, i), event: e, role: role}
		reply, err := c.dispatch(ctx)
		if no, ok := errors.AsType[refused](err); ok {
			reply, reaction = string(no), forge.Confused
		} else if fault, ok := errors.AsType[*gitops.InputError](err); ok {
			reply, reaction = sentence(fault.Problem)+" "+sentence(fault.Mend), forge.Confused
		} else if err != nil {
			return err
		}
		if reply != "" && !slices.Contains(replies, reply) {
			replies = append(replies, reply)
		}
	}
	if len(calls) > maxCalls {
		replies = append(replies, fmt.Sprintf("Only the first %d commands of a comment are run.", maxCalls))
	}
	if len(replies) == 0 || r.Project.Settings().Observe {
		if err := r.React(ctx, e.ID, reaction); !forge.HasStatus(err, http.StatusNotFound) { // 404: the comment was deleted
			return err
		}
		return nil
	}

	marker := fmt.Sprintf("<!-- wavegate:reply %d -->\n", e.ID)
	if earlier, err := r.FindComment(ctx, e.Issue, marker); err != nil || earlier != nil {
		return err
	}
	for len(replies) > 1 && len(strings.Join(replies, "\n\n")) > markdown.BodyLimit {
		replies = replies[:len(replies)-1]
	}
	_, err = r.AddComment(ctx, e.Issue, marker+strings.Join(replies, "\n\n"))
	return err
}

// dispatch checks the command's name, permission and arguments, and runs it.
func (c *call) dispatch(ctx context.Context) (string, error) {
	table := commands()
	if c.Name == "" {
		c.Name = "help"
	}
	nearest := slices.MinFunc(table, func(a, b command) int {
		return levenshtein.ComputeDistance(c.Name, a.name) - levenshtein.ComputeDistance(c.Name, b.name)
	})
	switch {
	case nearest.name != c.Name:
		return "", refused(fmt.Sprintf("There is no command %s. Did you mean %s? `/wavegate help` lists them all.",
			markdown.Code(markdown.Cut(c.Name, 40)), nearest.usage()))
	case c.role == roleWriter && c.role < nearest.needs && c.Project.Settings().Err != nil:
		return "", refused("The policy is broken, so there is no telling who the maintainers are. Mend it first.")
	case c.role < nearest.needs:
		return "", refused(fmt.Sprintf("`/wavegate %s` needs %s, so nothing was done.",
			c.Name, roleNames[nearest.needs]))
	case !nearest.takes(len(c.Args)):
		return "", refused(fmt.Sprintf("Write it as %s. %s", nearest.usage(), nearest.summary))
	}
	return nearest.run(c, ctx)
}

func (*call) help(context.Context) (string, error) {
	text := "| Command | Does | Needs |\n|---|---|---|\n"
	for _, c := range commands() {
		text += fmt.Sprintf("| %s | %s | %s |\n", c.usage(), c.summary, roleNames[c.needs])
	}
	return text, nil
}
