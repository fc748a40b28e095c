// Package ferrule runs Claude agents inside a Go program.
//
// An [Agent] is a model, a system prompt and tools. [Agent.Run] answers one
// prompt, [RunAs] answers it with a Go value, and [Agent.Open] starts a
// [Session] whose turns stream as [Event]s. [NewTool] makes a tool from a
// function.
//
// # The log is the session
//
// A session is an append-only log of events in a [Store], and every request to
// the model is computed from that log alone. An event that reaches you with a
// sequence number is already stored, so a killed process resumes with nothing
// lost, and a tool whose outcome is unknown is never run again.
//
// # Closed by default
//
// An agent has only the tools that it is given. A call that is not read-only
// needs a rule in [Agent.Policy] or a yes from [Agent.Approve], and with nobody
// to ask it is denied. A guard [Hook] that crashes denies the call too.
//
// # Failures
//
// A turn that does not finish returns its partial [Result] beside an error that
// wraps a [Failure], such as [ErrBudget]. Test for one with [errors.Is].
package ferrule
