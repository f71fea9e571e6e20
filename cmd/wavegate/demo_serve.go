package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"

	"wavegate/app"
	"wavegate/cmd/wavegate/internal/term"
	"wavegate/fixtures"
	"wavegate/fixtures/hub"
)

// serveWave runs the real server against the stand-in GitHub, pushes the wave, and prints what
// appears on GitHub. If it waits, the App's pages stay up until ctx ends.
func serveWave(ctx context.Context, a *app.App, wave *fixtures.Wave, dir string, waits bool) (err error) {
	github, err := hub.Start(wave.Repo.Origin)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, github.Close()) }()
	key := filepath.Join(dir, "app.pem")
	if err := os.WriteFile(key, github.Key, 0o600); err != nil {
		return err
	}
	config := app.DefaultServerConfig()
	if config.Listen, err = freeAddress(ctx); err != nil {
		return err
	}
	pages := "http://" + config.Listen
	config.GitHub = app.GitHub{
		APIURL:        github.APIURL(),
		URL:           github.URL,
		AppID:         hub.AppID,
		KeyFile:       key,
		WebhookSecret: github.Secret,
		PublicURL:     pages,
		ClientID:      hub.ClientID,
		ClientSecret:  github.ClientSecret,
	}
	config.Drain = 0
	serving, stop := context.WithCancelCause(ctx)
	ready, stopped := make(chan net.Addr, 1), make(chan struct{})
	go func() {
		defer close(stopped)
		stop(a.Serve(serving, config,
			slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
			func(address net.Addr) { ready <- address }))
	}()
	defer func() {
		stop(nil)
		<-stopped
	}()
	select {
	case <-ready:
		github.With(func(s *hub.State) {
			s.WebhookURL, s.Callback, s.Browsing = pages+"/webhook", pages+"/signed-in", "maintainer"
		})
	case <-serving.Done():
		return context.Cause(serving)
	}
	out := term.New(os.Stdout)
	out.Line(term.Plain, "The App's pages are at "+pages+"/ while the demo runs. Signing in there makes you its maintainer.")
	if err := (&tour{github, out}).run(serving, wave); err != nil || !waits {
		return err
	}
	out.Heading("━━ The pages")
	out.Line(term.Plain, "Open "+pages+"/ to see the rows, and to decide on them. Ctrl-C ends the demo.")
	if <-serving.Done(); ctx.Err() != nil {
		return nil
	}
	return context.Cause(serving)
}

// freeAddress finds a loopback port. The server must know its own address before it listens, to sign people in.
func freeAddress(ctx context.Context) (string, error) {
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// tour narrates the demo of the server.
type tour struct {
	github *hub.Hub
	out    *term.Printer
}

func (t *tour) run(ctx context.Context, wave *fixtures.Wave) error {
	t.out.Line(term.Plain, "wavegate is serving a stand-in GitHub at "+t.github.URL+".")
	for _, row := range wave.Rows {
		t.github.Open(hub.Issue{Number: row.Number, Title: row.Title, Body: row.Issue, Author: "maintainer", Milestone: 1})
	}
	remote := t.github.RemoteFor("writer")
	for _, row := range wave.Rows {
		t.out.Heading("━━ git push " + row.Branch + ": " + row.Story)
		head := wave.Push(row, remote)
		// The row's comment is the last thing that a review publishes.
		err := t.await(ctx, func(s *hub.State) bool {
			return slices.ContainsFunc(s.Comments, func(c *hub.Comment) bool { return c.Issue == row.Number })
		})
		if err != nil {
			return err
		}
		t.github.With(func(s *hub.State) { t.tell(s, row, head) })
	}

	const ask = "/wavegate status"
	t.out.Heading("━━ a comment on issue 2: " + ask)
	asked := t.github.Say(2, "reader", ask)
	return t.await(ctx, func(s *hub.State) bool {
		reply := s.Comments[len(s.Comments)-1]
		if reply.ID > asked {
			t.out.Verbatim(term.Plain, "  ", reply.Body)
		}
		return reply.ID > asked
	})
}

func (t *tour) tell(s *hub.State, row fixtures.Row, head string) {
	for _, check := range s.ChecksAt(head) {
		t.out.Item(term.Bold, "check:        ", check.Conclusion+" — "+check.Title)
	}
	opened := "none"
	for _, pull := range s.Pulls() {
		if pull.Pull.Branch == row.Branch {
			opened = fmt.Sprintf("#%d, %q, which closes #%d", pull.Number, pull.Title, row.Number)
		}
	}
	t.out.Item(term.Bold, "pull request: ", opened)
}

// await polls the stand-in GitHub until done reports true.
func (t *tour) await(ctx context.Context, done func(*hub.State) bool) error {
	for deadline := time.Now().Add(15 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		finished := false
		t.github.With(func(s *hub.State) { finished = done(s) })
		if finished || ctx.Err() != nil {
			return context.Cause(ctx)
		}
	}
	return errors.New("the server published nothing for 15 minutes")
}
