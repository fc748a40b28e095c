// Package api holds the messages of the REST API that package server serves
// and package client speaks. server/openapi.yaml describes them.
package api

import (
	"encoding/json"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

// KindStatus is an event that the server adds to a session's own. Its Text is
// [Running] or [Idle]. The first on a stream says that it has caught up.
const KindStatus ferrule.Kind = "status"

// The states of a session.
const (
	Running = "running"
	Idle    = "idle"
)

// Info is what a client needs to begin.
type Info struct {
	Version string `json:"version"`
	// SignIn names the token that the server asks for, if it asks for one.
	SignIn string `json:"sign_in,omitempty"`

	// The rest is only for those who may use the server.
	User         string  `json:"user,omitempty"`
	Agents       []Agent `json:"agents,omitempty"`
	MessageBytes int     `json:"message_bytes,omitempty"`
}

// An Agent is one of the agents that a server offers.
type Agent struct {
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Note        string   `json:"note,omitempty"`  // what it is connected to
	Setup       string   `json:"setup,omitempty"` // Markdown: how to connect a model, if none is available
	Model       string   `json:"model"`           // the default
	Models      []Model  `json:"models"`
	Actions     []Action `json:"actions,omitempty"`
}

// A Model is a choice in a model picker.
type Model struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Provider  string `json:"provider"`
	Available bool   `json:"available"`
}

// An Action is a call of a read-only tool that a person can make with no model.
type Action struct {
	Name        string          `json:"name"`
	Title       string          `json:"title"`
	Description string          `json:"description,omitempty"`
	Group       string          `json:"group,omitempty"`
	Question    string          `json:"question,omitempty"` // what the call answers, as one would ask a model
	Tool        string          `json:"tool"`
	Input       json.RawMessage `json:"input,omitempty"`

	// Edit names the argument that the person types, which makes this a console.
	Edit string `json:"edit,omitempty"`
	// Browse names the action that fills a console's browser. Its table has a
	// row for each entry: the name, then optionally details, one to a line, and text to run.
	Browse string `json:"browse,omitempty"`
}

// ActionInput is what the person typed into a console.
type ActionInput struct {
	Text string `json:"text,omitempty"`
}

// ActionResult is what an action's tool returned.
type ActionResult struct {
	Text    string           `json:"text"`
	Display *ferrule.Display `json:"display,omitempty"`
}

// SignIn exchanges a token for a cookie.
type SignIn struct {
	Token string `json:"token"`
}

// NewSession asks for a session.
type NewSession struct {
	Agent string `json:"agent,omitempty"` // empty means the first
}

// A Session names a conversation.
type Session struct {
	ID    string `json:"id"`
	Agent string `json:"agent"`
}

// Rename gives a session a title.
type Rename struct {
	Title string `json:"title"`
}

// A Message starts a turn.
type Message struct {
	Text   string      `json:"text,omitempty"`
	Blocks []llm.Block `json:"blocks,omitempty"` // text, images and documents, after Text
	Model  string      `json:"model,omitempty"`  // empty means the agent's

	// Replace is the Seq of a prompt to withdraw first, with all that followed.
	Replace int64 `json:"replace,omitempty"`
	// Retry, with no text, finishes the turn that failed.
	Retry bool `json:"retry,omitempty"`
	// Unattended declines whatever needs approval, as nobody is there to ask.
	Unattended bool `json:"unattended,omitempty"`
}

// Accepted says that a turn has started, and that its prompt is stored.
type Accepted struct {
	After int64 `json:"after"` // the turn's entries follow this Seq
}

// AfterHeader holds [Accepted.After] in a response that streams the turn.
const AfterHeader = "Ferrule-After"

// An Error is a refusal or a failure, and the body of every such response.
type Error struct {
	Status  int    `json:"-"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return e.Message }

// Unwrap returns the error of package ferrule that the code stands for, if any.
func (e *Error) Unwrap() error {
	switch e.Code {
	case NotFound:
		return ferrule.ErrNotFound
	case Busy:
		return ferrule.ErrBusy
	case SpendLimit:
		return ferrule.ErrBudget
	case CannotStart:
		return ferrule.ErrStartup
	}
	return nil
}

// The codes of an [Error].
const (
	BadRequest   = "bad_request"
	Unauthorized = "unauthorized"
	Forbidden    = "forbidden"
	NotFound     = "not_found"
	Busy         = "busy"
	TooLarge     = "too_large"
	TooManyTurns = "too_many_turns"
	SpendLimit   = "spend_limit"
	CannotStart  = "cannot_start"
	ActionFailed = "action_failed"
	Unavailable  = "unavailable"
	Internal     = "internal"
)

// Shown returns the heading of the display that an event shows, or nil.
func Shown(e ferrule.Event) *ferrule.Display {
	switch {
	case e.Call != nil:
		return e.Call.Display
	case e.Approval != nil:
		return e.Approval.Display
	}
	return nil
}
