// Package tui is the terminal chat.
//
// The chat itself is an ordinary loop that reads a line, runs a turn and prints
// its events. It does so through a console: an interactive one that draws below
// the scrollback, or a plain one for pipes.
package tui

import (
	"context"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
)

// A Conversation is a session, here or on a server. One that also has a
// [ferrule.Session]'s Compact, SetMode or Close gets those used too.
type Conversation interface {
	ID() string
	Send(ctx context.Context, input ...llm.Block) iter.Seq2[ferrule.Event, error]
	Transcript(ctx context.Context) ([]ferrule.Event, error)
	Display(ctx context.Context, id string) (*ferrule.Display, error)
}

// A Backend is an agent with its stored sessions, here or on a server.
type Backend interface {
	// Open resumes the session with the ID, or starts one if that is empty.
	Open(ctx context.Context, id string, approve ferrule.Approver) (Conversation, error)
	// Sessions lists the agent's sessions, last used first.
	Sessions(ctx context.Context) ([]ferrule.SessionInfo, error)

	// Models lists the models on offer. Others may work too.
	Models(ctx context.Context) []llm.Info
	// SetModel changes the model of c and of later conversations, and returns its ID.
	SetModel(c Conversation, name string) (string, error)
}

// A Chat is a person talking to an agent.
type Chat struct {
	Backend      Backend
	Agent, Model string // for the greeting
	Resume       string // the session to start in; empty means a new one

	Commands []Command // beside the built-in ones

	// PastPrompts, if set, returns what the Up key recalls at first, oldest first.
	PastPrompts func() []string

	Stdin          io.Reader
	Stdout, Stderr io.Writer
	Screen         render.Screen
	Interactive    bool // whether Stdin and Stdout are a terminal that can be drawn on
	Attended       bool // whether a person types Stdin, and so can be asked for approval
}

// A console is where a chat happens. Its methods are safe for concurrent use.
type console interface {
	screen() render.Screen
	// print adds to the conversation, and note adds what is not an answer.
	print(text string)
	note(text string)
	// show replaces the picture of the work in progress.
	show(activity)
	// interruptWith sets what the person's Ctrl-C stops. Nil means nothing.
	interruptWith(stop func())

	// read returns the person's next entry, or io.EOF when they leave. With a
	// menu, picking options enters their numbers.
	read(ctx context.Context, m *menu) (string, error)
}

// ErrFailed means that a turn or command failed in a chat that nobody attended.
var ErrFailed = errors.New("a turn failed")

// Run chats until the person leaves. A failed turn does not end the chat, but
// a script learns of it at the end, by [ErrFailed].
func (c *Chat) Run(ctx context.Context) error {
	r := &repl{Chat: c, model: c.Model}
	if !c.Interactive {
		r.console = newPlain(c.Stdin, c.Stdout, c.Stderr, c.Screen, c.Attended)
		return r.run(ctx)
	}
	t := newTerminal(c, r.commands())
	r.console = t
	return t.run(ctx, r.run)
}

// A repl is a running chat.
type repl struct {
	*Chat
	console
	printer      *printer
	conversation Conversation
	model        string
	used         bool // whether the conversation has anything to come back to
}

func (r *repl) run(ctx context.Context) (err error) {
	r.printer = &printer{out: r.console, rich: r.Interactive}
	if r.Attended {
		r.note(bold.Render(render.Clean(r.Agent)) + faint.Render(render.Clean(" · "+r.model+" · /help lists commands")) + "\n")
	}
	if err := r.open(ctx, r.Resume); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeConversation(r.conversation)) }()

	var failure error
	for {
		entry, err := r.read(ctx, nil)
		if err == nil {
			err = r.handle(ctx, strings.TrimSpace(entry))
		} else if !errors.Is(err, io.EOF) {
			return err
		}
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err == io.EOF: //nolint:errorlint // a broken connection wraps it, and is no wish to leave
			if r.used && r.Attended {
				r.note(faint.Render("Go on later with --resume " + render.Clean(r.conversation.ID())))
			}
			return failure
		case errors.Is(err, context.Canceled), errors.Is(err, ferrule.ErrInterrupted):
			r.note(yellow.Render("Stopped.") + "\n")
		case err != nil:
			r.printer.failure(err.Error())
			if !r.Attended {
				failure = ErrFailed
			}
		}
	}
}

// handle runs a command or a turn, which the person can interrupt.
func (r *repl) handle(ctx context.Context, entry string) error {
	if entry == "" {
		return nil
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r.interruptWith(stop)
	defer r.interruptWith(nil)
	if r.Interactive {
		r.printer.prompt(entry)
	}
	if command, args, ok := r.findCommand(entry); ok {
		text, err := command.Run(ctx, r.conversation, args)
		if text != "" {
			r.note(wrap(render.Clean(text), r.screen().Width) + "\n")
		}
		return err
	}
	r.used = true
	return r.send(ctx, llm.Text(entry))
}

func (r *repl) send(ctx context.Context, input ...llm.Block) (err error) {
	defer r.printer.finish()
	var e ferrule.Event
	for e, err = range r.conversation.Send(ctx, input...) {
		r.printer.event(e)
	}
	return err
}

// open changes to another conversation, and shows what it holds.
func (r *repl) open(ctx context.Context, id string) error {
	var approve ferrule.Approver
	if r.Attended {
		approve = r.approve
	}
	next, err := r.Backend.Open(ctx, id, approve)
	if err != nil {
		return err
	}
	previous := r.conversation
	r.conversation, r.used, r.printer.lastTable = next, id != "", nil
	if id != "" && r.Attended {
		r.note(faint.Render("Going on with session "+render.Clean(id)) + "\n")
		var entries []ferrule.Event
		if entries, err = next.Transcript(ctx); err == nil {
			err = r.printer.replay(entries, func(display string) (*ferrule.Display, error) { return next.Display(ctx, display) })
		}
	}
	return errors.Join(err, closeConversation(previous))
}

func closeConversation(c Conversation) error {
	if closer, ok := c.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
