package telemetry

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

// The names are OpenTelemetry's GenAI conventions, and ours start with "ferrule.".
const (
	operationName attribute.Key = "gen_ai.operation.name"
	agentName     attribute.Key = "gen_ai.agent.name"
	errorType     attribute.Key = "error.type"
)

// An observer makes one agent's spans, metrics and logs.
type observer struct {
	tracer  trace.Tracer
	metrics *instruments
	log     *slog.Logger
	content *content // nil unless it is captured
}

// An invocation is a turn or a subagent, in the context of the steps within it.
type invocation struct {
	*observer
	agent   string
	prompts []llm.Message // kept only to be captured
}

type invocationKey struct{}

func (o *observer) observe(ctx context.Context, step *ferrule.Step) (context.Context, func()) {
	if step.Kind == ferrule.StepEvent {
		o.stored(ctx, step)
		return ctx, nil
	}
	name, kind, labels := identify(step)
	ctx, span := o.tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithAttributes(labels...))
	var within *invocation
	if step.Kind == ferrule.StepTurn || step.Kind == ferrule.StepSubagent {
		within = &invocation{observer: o, agent: step.Agent.Name}
		ctx = context.WithValue(ctx, invocationKey{}, within)
	}
	began := time.Now()
	return ctx, func() {
		defer span.End()
		failure, detail := failureOf(step)
		o.metrics.record(ctx, step, labels, failure, time.Since(began))
		if !span.IsRecording() {
			return
		}
		span.SetAttributes(outcome(step)...)
		status := failure // an error's own words may quote the conversation
		if o.content != nil {
			span.SetAttributes(o.content.attributes(step, within)...)
			status = o.content.text(detail)
		}
		if failure != "" {
			span.SetAttributes(errorType.String(failure))
			span.SetStatus(codes.Error, status)
		}
	}
}

func (o *observer) stored(ctx context.Context, step *ferrule.Step) {
	e, span := step.Event, trace.SpanFromContext(ctx)
	switch e.Kind {
	case ferrule.KindPrompt:
		if within, ok := ctx.Value(invocationKey{}).(*invocation); ok && o.content != nil {
			within.prompts = append(within.prompts, llm.Message{Role: llm.User, Blocks: e.Blocks})
		}
	case ferrule.KindAsk:
		span.AddEvent("approval requested")
	case ferrule.KindAnswer:
		span.AddEvent("approval answered", trace.WithAttributes(
			attribute.Bool("ferrule.approval.allowed", e.Decision.Allow), attribute.String("ferrule.approval.by", e.Decision.By)))
	case ferrule.KindSwitch:
		span.AddEvent("model switched", trace.WithAttributes(attribute.String("gen_ai.request.model", e.Model)))
	default:
	}
	if record, ok := entry(step, nil); ok && o.log.Enabled(ctx, record.Level) {
		_ = o.log.Handler().Handle(ctx, record) // it only queues
	}
}

// identify returns a step's span name and kind, and the attributes that have few values.
func identify(step *ferrule.Step) (string, trace.SpanKind, []attribute.KeyValue) {
	agent := agentName.String(step.Agent.Name)
	switch step.Kind {
	case ferrule.StepModel:
		provider := step.Model.Provider
		if provider == "azure_openai" {
			provider = "azure.ai.openai"
		}
		return "chat " + step.Model.ID, trace.SpanKindClient, []attribute.KeyValue{
			operationName.String("chat"), agent,
			attribute.String("gen_ai.provider.name", provider), attribute.String("gen_ai.request.model", step.Model.ID),
		}
	case ferrule.StepTool:
		return "execute_tool " + step.Call.Name, trace.SpanKindInternal, []attribute.KeyValue{
			operationName.String("execute_tool"), agent, attribute.String("gen_ai.tool.name", step.Call.Name),
		}
	default:
		return "invoke_agent " + step.Agent.Name, trace.SpanKindInternal, []attribute.KeyValue{operationName.String("invoke_agent"), agent}
	}
}

// outcome returns the rest of a span's attributes, none of which is content.
func outcome(step *ferrule.Step) []attribute.KeyValue {
	attrs := []attribute.KeyValue{attribute.String("gen_ai.conversation.id", step.SessionID)}
	switch {
	case step.Call != nil:
		return append(attrs, attribute.String("gen_ai.tool.call.id", step.Call.ID), attribute.String("gen_ai.tool.type", "function"))
	case step.Result != nil:
		if step.Principal != "" {
			attrs = append(attrs, attribute.String("user.id", step.Principal))
		}
		return append(attrs, spent(step.Result.Spend)...)
	case step.Reply != nil:
		attrs = append(attrs,
			attribute.String("gen_ai.response.id", step.Reply.ID),
			attribute.String("gen_ai.response.model", cmp.Or(step.Reply.Model, step.Model.ID)),
			attribute.StringSlice("gen_ai.response.finish_reasons", []string{string(step.Reply.Stop)}),
		)
		attrs = append(attrs, spent(*step.Spend)...)
	}
	return append(attrs, attribute.Int("ferrule.retries", step.Retries))
}

func spent(s ferrule.Spend) []attribute.KeyValue {
	attrs := []attribute.KeyValue{
		attribute.Int("gen_ai.usage.input_tokens", s.Usage.Prompt()),
		attribute.Int("gen_ai.usage.output_tokens", s.Usage.Output),
		attribute.Int("gen_ai.usage.cache_read.input_tokens", s.Usage.CacheRead),
		attribute.Int("gen_ai.usage.cache_creation.input_tokens", s.Usage.CacheWrite),
	}
	if !s.Unpriced {
		attrs = append(attrs, attribute.Float64("ferrule.cost.usd", s.Cost))
	}
	return attrs
}

// failureOf returns one of a few names for how a step failed, and its own words.
func failureOf(step *ferrule.Step) (name, detail string) {
	switch {
	case step.Err != nil:
		if failure, ok := errors.AsType[ferrule.Failure](step.Err); ok {
			name = string(failure)
		} else if failure, ok := errors.AsType[*llm.Error](step.Err); ok {
			name = strings.ReplaceAll(string(failure.Kind), " ", "_")
		} else if errors.Is(step.Err, context.Canceled) {
			name = string(ferrule.ErrInterrupted)
		}
		return cmp.Or(name, "_OTHER"), step.Err.Error()
	case step.Call != nil && step.Call.Denied:
		return "denied", step.Call.Text()
	case step.Call != nil && step.Call.Failed:
		return "tool_error", step.Call.Text()
	}
	return "", ""
}
