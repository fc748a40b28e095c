package telemetry

import (
	"context"
	"errors"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/ferrule/ferrule"
)

const seconds = "s"

// instruments are the metrics. None is labelled by person or session: those
// would grow without bound.
type instruments struct {
	tokens, modelTime, firstOutput, turnTime, toolTime, netboxTime metric.Float64Histogram
	cost, cacheTokens, retries, errors                             metric.Float64Counter
}

func newInstruments(meter metric.Meter) (*instruments, error) {
	var errs []error
	// The bounds are those that the GenAI conventions advise, continued for long turns.
	histogram := func(name, unit, doc string) metric.Float64Histogram {
		bounds := []float64{0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92, 163.84, 327.68, 655.36}
		if unit != seconds {
			bounds = []float64{1, 4, 16, 64, 256, 1024, 4096, 16384, 65536, 262144, 1048576}
		}
		h, err := meter.Float64Histogram(name, metric.WithUnit(unit), metric.WithDescription(doc), metric.WithExplicitBucketBoundaries(bounds...))
		errs = append(errs, err)
		return h
	}
	counter := func(name, unit, doc string) metric.Float64Counter {
		c, err := meter.Float64Counter(name, metric.WithUnit(unit), metric.WithDescription(doc))
		errs = append(errs, err)
		return c
	}
	m := &instruments{
		tokens:      histogram("gen_ai.client.token.usage", "{token}", "Tokens in a model call, cached ones included."),
		modelTime:   histogram("gen_ai.client.operation.duration", seconds, "Time of a model call, with its retries."),
		firstOutput: histogram("gen_ai.client.operation.time_to_first_chunk", seconds, "Time until a model's first words."),
		turnTime:    histogram("ferrule.turn.duration", seconds, "Time of a turn."),
		toolTime:    histogram("ferrule.tool.duration", seconds, "Time that a tool ran, without the wait for approval."),
		netboxTime:  histogram("ferrule.netbox.request.duration", seconds, "Time of a request to NetBox."),
		cost:        counter("ferrule.cost.usd", "{USD}", "Cost of the model calls whose price is known."),
		cacheTokens: counter("ferrule.cache.tokens", "{token}", "Input tokens by what the prompt cache did: read, write or miss."),
		retries:     counter("ferrule.model.retries", "{retry}", "Model requests that were sent again."),
		errors:      counter("ferrule.errors", "{error}", "Steps that failed."),
	}
	return m, errors.Join(errs...)
}

// record counts a step that has ended. Labels are those of its span that have few values.
func (m *instruments) record(ctx context.Context, step *ferrule.Step, labels []attribute.KeyValue, failure string, took time.Duration) {
	with := func(more ...attribute.KeyValue) metric.MeasurementOption {
		return metric.WithAttributes(slices.Concat(labels, more)...)
	}
	outcome := with(m.countFailure(ctx, string(step.Kind), step.Agent.Name, failure)...)
	switch step.Kind {
	case ferrule.StepTurn:
		m.turnTime.Record(ctx, took.Seconds(), outcome)
	case ferrule.StepTool:
		if step.Call.Duration > 0 { // it ran, so the model did not make up its name
			m.toolTime.Record(ctx, step.Call.Duration.Seconds(), outcome)
		}
	case ferrule.StepModel:
		m.modelTime.Record(ctx, took.Seconds(), outcome)
		m.retries.Add(ctx, float64(step.Retries), with())
		if step.FirstOutput > 0 {
			m.firstOutput.Record(ctx, step.FirstOutput.Seconds(), with())
		}
		if step.Spend == nil {
			return
		}
		usage := step.Spend.Usage
		m.tokens.Record(ctx, float64(usage.Prompt()), with(attribute.String("gen_ai.token.type", "input")))
		m.tokens.Record(ctx, float64(usage.Output), with(attribute.String("gen_ai.token.type", "output")))
		for result, n := range map[string]int{"read": usage.CacheRead, "write": usage.CacheWrite, "miss": usage.Input} {
			m.cacheTokens.Add(ctx, float64(n), with(attribute.String("ferrule.cache", result)))
		}
		if !step.Spend.Unpriced {
			m.cost.Add(ctx, step.Spend.Cost, with())
		}
	default:
	}
}

// countFailure counts a failure, if there was one, and returns its label.
func (m *instruments) countFailure(ctx context.Context, step, agent, failure string) []attribute.KeyValue {
	if failure == "" {
		return nil
	}
	m.errors.Add(ctx, 1, metric.WithAttributes(attribute.String("ferrule.step", step), agentName.String(agent), errorType.String(failure)))
	return []attribute.KeyValue{errorType.String(failure)}
}
