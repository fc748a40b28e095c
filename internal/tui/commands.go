package tui

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/permission"
)

// A Command is a slash command. The text that Run returns is shown to the person.
type Command struct {
	Name, Args, Help string // Name has its slash
	Run              func(ctx context.Context, c Conversation, args string) (string, error)
}

func (r *repl) commands() []Command {
	return slices.Concat([]Command{
		{"/model", "[NAME]", "Change the model and keep the conversation", r.changeModel},
		{"/mode", "[MODE]", "Show or change the permission mode", changeMode},
		{"/cost", "", "Show this session's tokens, cost and savings", cost},
		{"/rows", "[FILE]", "Show all of the last table, or save it as CSV", r.rows},
		{"/retry", "", "Finish a turn that failed or was stopped", r.retry},
		{"/rewind", "[N]", "Take back the last N prompts and their file edits", r.rewind},
		{"/compact", "[FOCUS]", "Replace the model's history with a summary", r.compact},
		{"/reset", "", "Start a new conversation", r.reset},
		{"/resume", "[ID]", "Go back to an earlier conversation", r.resume},
	}, r.Commands, []Command{
		{"/help", "", "List commands and keys", r.help},
		{"/exit", "", "Leave", func(context.Context, Conversation, string) (string, error) { return "", io.EOF }},
	})
}

// findCommand finds none for an unknown /name, which may be one of the agent's skills.
func (r *repl) findCommand(entry string) (c Command, args string, ok bool) {
	name := entry
	if i := strings.IndexFunc(entry, unicode.IsSpace); i > 0 {
		name, args = entry[:i], strings.TrimSpace(entry[i:])
	}
	switch strings.ToLower(entry) {
	case "exit", "quit", "/quit":
		name = "/exit"
	case "/clear":
		name = "/reset"
	}
	for _, c := range r.commands() {
		if strings.EqualFold(c.Name, name) {
			return c, args, true
		}
	}
	return Command{}, "", false
}

func (c Command) usage() string { return fmt.Sprintf("%-18s %s", c.Name+" "+c.Args, c.Help) }

func (r *repl) help(context.Context, Conversation, string) (string, error) {
	var lines []string
	for _, c := range r.commands() {
		lines = append(lines, c.usage())
	}
	lines = append(lines, "Any other /name goes to the agent, where it may be a skill.")
	if r.Interactive {
		lines = append(lines, "",
			"Alt-Enter, Ctrl-J  New line (or end the line with \\)",
			"Up, Down           Earlier entries",
			"Ctrl-C, Esc        Stop the turn",
			"Ctrl-D             Leave")
	}
	return strings.Join(lines, "\n"), nil
}

func (r *repl) changeModel(ctx context.Context, c Conversation, name string) (string, error) {
	if name == "" {
		models := r.Backend.Models(ctx)
		m := &menu{title: "The model is " + r.model + ". Change to:", words: "or type a name"}
		for _, info := range models {
			about := ""
			if p := info.Price; p != nil && p.Input > 0 && info.ID != "auto" {
				about = fmt.Sprintf("$%.2f in, $%.2f out per million tokens", p.Input, p.Output)
			}
			m.options = append(m.options, ferrule.Option{Label: info.ID, Description: about})
		}
		picked, words, err := r.choose(ctx, m)
		if err != nil {
			return "", err
		}
		if name = words; picked != nil {
			name = models[picked[0]].ID
		}
	}
	id, err := r.Backend.SetModel(c, name)
	if err != nil {
		return "", err
	}
	r.model = id
	return "The model is now " + id + ".", nil
}

var errNotHere = errors.New("that is not available in a chat with a server")

func changeMode(_ context.Context, c Conversation, name string) (string, error) {
	session, ok := c.(interface {
		Mode() permission.Mode
		SetMode(permission.Mode)
	})
	if !ok {
		return "", errNotHere
	}
	if name != "" {
		mode, err := permission.ParseMode(name)
		if err != nil {
			return "", err
		}
		session.SetMode(mode)
	}
	return fmt.Sprintf("The permission mode is %s.", session.Mode()), nil
}

func cost(ctx context.Context, c Conversation, _ string) (string, error) {
	if session, ok := c.(interface{ Spend() ferrule.Spend }); ok {
		return "This session: " + render.Spend(session.Spend()), nil
	}
	entries, err := c.Transcript(ctx)
	if err != nil {
		return "", err
	}
	var total ferrule.Spend
	for _, e := range entries {
		total = total.Add(*cmp.Or(e.Spend, new(ferrule.Spend)))
	}
	return "This session: " + render.Spend(total), nil
}

func (r *repl) rows(_ context.Context, _ Conversation, path string) (string, error) {
	d := r.printer.lastTable
	if d == nil {
		return "", errors.New("no table has been shown yet")
	}
	if path == "" {
		r.print(r.screen().Display(d))
		return "", nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	if err := errors.Join(render.CSV(file, d.Table), file.Close()); err != nil {
		return "", err
	}
	return fmt.Sprintf("Saved %s to %s.", render.Count(len(d.Table.Rows), "row"), path), nil
}

func (r *repl) retry(ctx context.Context, _ Conversation, _ string) (string, error) {
	return "", r.send(ctx)
}

func (r *repl) compact(ctx context.Context, c Conversation, focus string) (string, error) {
	session, ok := c.(interface {
		Compact(context.Context, string) (*ferrule.Result, error)
	})
	if !ok {
		return "", errNotHere
	}
	result, err := session.Compact(ctx, focus)
	if err != nil {
		return "", err
	}
	if result.Spend == (ferrule.Spend{}) {
		return "There is nothing to compact yet.", nil
	}
	return "The history is now a summary: " + render.Spend(result.Spend), nil
}

func (r *repl) reset(ctx context.Context, _ Conversation, _ string) (string, error) {
	if err := r.open(ctx, ""); err != nil {
		return "", err
	}
	return "This is a new conversation. /resume has the earlier ones.", nil
}

func (r *repl) resume(ctx context.Context, c Conversation, id string) (string, error) {
	if id == "" {
		sessions, err := r.Backend.Sessions(ctx)
		if err != nil {
			return "", err
		}
		sessions = slices.DeleteFunc(sessions, func(s ferrule.SessionInfo) bool { return s.ID == c.ID() })
		if len(sessions) == 0 {
			return "There are no earlier conversations.", nil
		}
		m := &menu{title: "Go back to:", words: "or type an ID"}
		for _, s := range sessions {
			m.options = append(m.options, ferrule.Option{Label: render.Line(s.Title, 50), Description: s.Updated.Local().Format("Jan 2 15:04")})
		}
		picked, words, err := r.choose(ctx, m)
		if err != nil {
			return "", err
		}
		if id = words; picked != nil {
			id = sessions[picked[0]].ID
		}
	}
	return "", r.open(ctx, id)
}
