package eval

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the Python side
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/ferrule/ferrule/internal/proc"
	"github.com/ferrule/ferrule/internal/python"
)

//go:embed grader.py
var graderScript string

var graderSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w+(\.\w+)*:\w+$`) })

// A grader is someone's code. It is given a turn, and returns its verdict as JSON.
type grader func(ctx context.Context, turn map[string]any) (json.RawMessage, error)

func (c *compiler) code(ctx context.Context, field string, m *metric) {
	var grade grader
	switch {
	case m.Grader != "" && m.Command != "":
		c.Errorf(field+".command", "cannot stand beside grader; keep one")
	case m.Command != "":
		m.name, grade = filepath.Base(m.Command), c.commandGrader(field+".command", m.Command, m.Args)
	case !graderSyntax().MatchString(m.Grader):
		c.Errorf(field+".grader", "%q is not module.path:function, such as graders:check for check in graders.py", m.Grader)
	default:
		_, m.name, _ = strings.Cut(m.Grader, ":")
		grade = c.pythonGrader(ctx, field+".grader", m.Grader)
	}
	m.Model = nil
	m.measure = func(ctx context.Context, s *sample, r *MetricResult) error {
		turn := map[string]any{
			"turn_input": s.turn.Input, "agent_response": s.turn.Response, "ground_truth": nil, "turn_index": s.turn.Index,
			"tool_invocations": append([]Call{}, s.turn.Calls...), "retrieval_context": s.retrieval,
			"test_case_name": s.caseName, "turn_config": s.spec.TurnConfig,
		}
		if s.turn.GroundTruth != "" {
			turn["ground_truth"] = s.turn.GroundTruth
		}
		verdict, err := grade(ctx, turn)
		if err != nil {
			return err
		}
		return r.readVerdict(verdict)
	}
}

// readVerdict reads true, false, a score, or an object with either.
func (r *MetricResult) readVerdict(raw json.RawMessage) error {
	var v struct {
		Score   *float64
		Passed  *bool
		Reason  string
		Details json.RawMessage
	}
	var err error
	switch text := string(bytes.TrimSpace(raw)); {
	case text == "true", text == "false":
		v.Passed = new(text == "true")
	case strings.HasPrefix(text, "{"):
		err = json.Unmarshal(raw, &v)
	default:
		err = json.Unmarshal(raw, &v.Score)
	}
	switch {
	case err != nil, v.Score == nil && v.Passed == nil:
		return fmt.Errorf("the grader gave %.80q: want true, false, a score, or an object with score or passed", raw)
	case v.Passed == nil:
		r.Score, r.Threshold = *v.Score, cmp.Or(r.Threshold, new(0.5))
	case v.Score == nil:
		r.decide(*v.Passed, "")
	default:
		r.Score, r.Passed, r.Threshold = *v.Score, *v.Passed, nil // the grader's own verdict stands
	}
	r.Reasoning, r.Details = v.Reason, v.Details
	return nil
}

func (c *compiler) commandGrader(field, command string, args []string) grader {
	program, _ := c.Program(field, command)
	env := c.Environ(nil)
	return func(ctx context.Context, turn map[string]any) (json.RawMessage, error) {
		input, err := json.Marshal(turn)
		if err != nil {
			return nil, err
		}
		var stdout bytes.Buffer
		var stderr proc.Tail
		cmd := proc.Command(ctx, program, args...)
		cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.File.Dir, env, bytes.NewReader(input), &stdout, &stderr
		if err := proc.Run(cmd); err != nil {
			return nil, fmt.Errorf("%s: %w %s", command, cmp.Or(context.Cause(ctx), err), stderr.String())
		}
		return stdout.Bytes(), nil
	}
}

func (c *compiler) pythonGrader(ctx context.Context, field, name string) grader {
	if c.Offline {
		return nil
	}
	if c.python == nil {
		program, found := c.Program(field, python.Program(c.File.Dir))
		if !found {
			return nil
		}
		c.python = &python.Worker{Program: program, Dir: c.File.Dir, Env: c.Environ(nil), Script: graderScript}
		c.OnClose(c.python.Close)
	}
	grade := func(ctx context.Context, turn map[string]any) (verdict json.RawMessage, err error) {
		err = c.python.Call(ctx, map[string]any{"grader": name, "turn": turn}, &verdict)
		return verdict, err
	}
	if _, imported := c.graders[name]; !imported {
		ctx, cancel := within(ctx, metricTimeout)
		defer cancel()
		_, c.graders[name] = grade(ctx, nil)
	}
	if err := c.graders[name]; err != nil && !errors.Is(err, context.Canceled) {
		c.Errorf(field, "cannot be imported: %v", err)
	}
	return grade
}
