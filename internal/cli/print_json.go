package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"os"

	"github.com/google/uuid"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// A jsonPrinter writes a turn in the Claude Agent SDK's message shapes: every
// message, one to a line, or only the result.
type jsonPrinter struct {
	progress  progress
	streaming bool

	agent     *ferrule.Agent
	sessionID string
	epoch     *ferrule.Epoch
	announced bool
	retries   int
	byModel   map[string]ferrule.Spend
}

type object = map[string]any

func (p *jsonPrinter) start(ctx context.Context, agent *ferrule.Agent, session conversation) error {
	p.agent, p.sessionID, p.byModel = agent, session.ID(), map[string]ferrule.Spend{}
	if !p.streaming {
		return nil
	}
	entries, err := session.Transcript(ctx) // a resumed session's tools are in its last epoch
	for _, e := range entries {
		if e.Parent == "" {
			p.epoch = cmp.Or(e.Epoch, p.epoch)
		}
	}
	return err
}

func (p *jsonPrinter) event(e ferrule.Event) error {
	if line := p.progress.line(e); line != "" {
		p.progress.app.notef("%s", line)
	}
	if e.Spend != nil {
		p.byModel[e.Model] = p.byModel[e.Model].Add(*e.Spend)
	}
	if !p.streaming {
		return nil
	}
	if !p.announced {
		if e.Kind == ferrule.KindEpoch {
			p.epoch = e.Epoch
		}
		p.announced = true
		if err := p.print(p.initMessage()); err != nil {
			return err
		}
	}
	message := p.message(e)
	if message == nil {
		return nil
	}
	if message["parent_tool_use_id"] = nil; e.Parent != "" {
		message["parent_tool_use_id"] = e.Parent
	}
	return p.print(message)
}

func (p *jsonPrinter) initMessage() object {
	tools, agents, model := []string{}, []string{}, ""
	for _, tool := range cmp.Or(p.epoch, new(ferrule.Epoch)).Tools {
		tools = append(tools, tool.Name)
	}
	for _, sub := range p.agent.Subagents {
		agents = append(agents, sub.Name)
	}
	if p.agent.Model != nil {
		model = p.agent.Model.Info().ID
	}
	dir, _ := os.Getwd() // only informative
	if len(p.agent.Policy.Dirs) > 0 {
		dir = p.agent.Policy.Dirs[0]
	}
	return object{
		"type": "system", "subtype": "init", "cwd": dir, "model": model, "tools": tools, "agents": agents,
		"permissionMode": cmp.Or(p.agent.Policy.Mode, permission.Default),
	}
}

// message returns the SDK's form of an event, or nil if it has none.
func (p *jsonPrinter) message(e ferrule.Event) object {
	switch {
	case e.Kind == ferrule.KindReply:
		return object{"type": "assistant", "message": object{
			"id": e.Reply.ID, "type": "message", "role": "assistant", "model": e.Model,
			"content": sdkBlocks(e.Reply.Message.Blocks), "stop_reason": e.Reply.Stop, "usage": e.Reply.Usage,
		}}
	case e.Kind == ferrule.KindToolEnd:
		return object{"type": "user", "message": object{"role": "user", "content": []object{
			{"type": "tool_result", "tool_use_id": e.Call.ID, "content": sdkBlocks(e.Call.Output), "is_error": e.Call.Failed},
		}}}
	case e.Kind == ferrule.KindRetry:
		p.retries++
		return object{"type": "system", "subtype": "api_retry", "attempt": p.retries, "error": e.Text}
	case e.Kind == ferrule.KindSwitch:
		return object{"type": "system", "subtype": "model_fallback", "model": e.Model, "reason": e.Text}
	case e.Kind == ferrule.KindEpoch && e.Epoch.Summary != "":
		return object{"type": "system", "subtype": "compact_boundary", "compact_metadata": object{"trigger": "auto"}}
	case e.Kind == ferrule.KindNotice:
		return object{"type": "system", "subtype": "informational", "content": e.Text}
	case e.Kind == ferrule.KindProgress:
		return object{"type": "tool_progress", "tool_use_id": e.CallID, "content": e.Text}
	}
	return nil
}

func sdkBlocks(blocks []llm.Block) []object {
	out := []object{}
	for _, b := range blocks {
		block := object{"type": b.Kind}
		switch b.Kind {
		case llm.BlockThinking:
			block["thinking"] = b.Text
		case llm.BlockToolCall:
			block["id"], block["name"], block["input"] = b.ID, b.Name, b.Input
		case llm.BlockImage, llm.BlockDocument:
			block["source"] = object{"type": "base64", "media_type": b.MediaType, "data": b.Data}
		default:
			block["text"] = b.Text
		}
		out = append(out, block)
	}
	return out
}

func (p *jsonPrinter) finish(r *ferrule.Result) error {
	p.progress.finish(r)
	denials, modelUsage := []object{}, object{}
	for _, call := range r.Denials() {
		denials = append(denials, object{"tool_name": call.Name, "tool_use_id": call.ID, "tool_input": call.Input})
	}
	for model, s := range p.byModel {
		modelUsage[model] = object{
			"inputTokens": s.Usage.Input, "outputTokens": s.Usage.Output, "cacheReadInputTokens": s.Usage.CacheRead,
			"cacheCreationInputTokens": s.Usage.CacheWrite, "webSearchRequests": s.Usage.WebSearches, "costUSD": s.Cost,
		}
	}
	result := object{
		"type": "result", "subtype": p.subtype(r.Failure), "is_error": r.Failure != "", "result": r.Text,
		"structured_output": r.Output, "stop_reason": r.Stop, "num_turns": r.Turns,
		"duration_ms": r.Duration.Milliseconds(), "duration_api_ms": r.APIDuration.Milliseconds(),
		"usage": r.Usage, "modelUsage": modelUsage, "total_cost_usd": r.Cost,
		"cache_hit_rate": r.Usage.CacheHitRate(), "cache_saved_usd": r.CacheSaved, "routing_saved_usd": r.RoutingSaved,
		"permission_denials": denials, "displays": append([]*ferrule.Display{}, r.Displays()...),
	}
	if r.Unpriced {
		result["total_cost_usd"] = nil // a number would pass for the whole cost
	}
	if r.Failure != "" {
		result["errors"], result["failure"] = []string{r.Error}, string(r.Failure)
	}
	return p.print(result)
}

func (p *jsonPrinter) subtype(failure ferrule.Failure) string {
	switch {
	case failure == "":
		return "success"
	case failure == ferrule.ErrTurnLimit:
		return "error_max_turns"
	case failure == ferrule.ErrBudget:
		return "error_max_budget_usd"
	case failure == ferrule.ErrOutput && p.agent.Format != nil:
		return "error_max_structured_output_retries"
	}
	return "error_during_execution"
}

func (p *jsonPrinter) print(message object) error {
	message["session_id"], message["uuid"] = p.sessionID, uuid.NewString()
	encoder := json.NewEncoder(p.progress.app.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(message)
}
