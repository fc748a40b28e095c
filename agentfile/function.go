package agentfile

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/python"
	"github.com/ferrule/ferrule/internal/suggest"
)

//go:embed function.py
var functionScript string

// A signature is what function.py says of a function.
type signature struct {
	Doc        string
	Parameters parameters
	Open       bool // it takes **kwargs

	Missing   bool
	Functions []string // those that the file does have
}

// functionKind imports the function now, because its schema is in its type hints.
func functionKind(ctx context.Context, s *Setup) error {
	spec := s.Tool.Function
	declared := s.parameters(spec.Parameters)
	if s.Offline {
		s.AddTools(&ferrule.Tool{Name: s.Tool.Name})
		return nil
	}
	worker := s.pythonWorker(spec.Env)
	if worker == nil {
		return nil
	}
	call := func(ctx context.Context, request map[string]any, result any) error {
		ctx, cancel := withTimeout(ctx, spec.Timeout)
		defer cancel()
		request["file"], request["function"] = spec.File, spec.Function
		return worker.Call(ctx, request, result)
	}

	var sig signature
	if err := call(ctx, map[string]any{}, &sig); err != nil {
		remedy := ""
		if strings.HasPrefix(err.Error(), "ModuleNotFoundError") {
			remedy = fmt.Sprintf("; install it for %s, or in a .venv beside the agent", worker.Program)
		}
		s.Errorf("file", "cannot be imported: %v%s", err, remedy)
		return nil
	}
	if sig.Missing {
		s.Errorf("function", "the file has no function %q%s", spec.Function,
			cmp.Or(suggest.Hint(spec.Function, sig.Functions), "; it has: "+strings.Join(sig.Functions, ", ")))
		return nil
	}
	params := sig.Parameters
	for _, p := range declared {
		switch i := slices.Index(params.names(), p.Name); {
		case i >= 0:
			params[i].Schema, params[i].Default = p.Schema, p.Default
			params[i].Optional = params[i].Optional || p.Default != nil
		case sig.Open:
			params = append(params, p)
		default:
			s.Errorf("parameters", "%s takes no argument %q%s", spec.Function, p.Name, suggest.Hint(p.Name, params.names()))
		}
	}
	description := cmp.Or(s.Tool.Description, sig.Doc)
	if description == "" {
		s.Errorf("description", "is missing; say when the model should use the tool, here or in a docstring")
	}
	s.AddTools(&ferrule.Tool{
		Name: s.Tool.Name, Description: description, Schema: params.schema(sig.Open),
		Run: func(ctx context.Context, c *ferrule.Call) (ferrule.Output, error) {
			var text string
			err := call(ctx, map[string]any{"arguments": params.values(c.Input)}, &text)
			return ferrule.TextOutput(text), err
		},
	})
	return nil
}

// pythonWorker returns the process that all functions with this environment
// share, or nil if there is no Python.
func (s *Setup) pythonWorker(env map[string]string) *python.Worker {
	key, _ := json.Marshal(env) // strings always marshal
	worker, tried := s.b.workers[string(key)]
	if tried {
		return worker
	}
	if program, found := s.Program("type", python.Program(s.File.Dir)); found {
		worker = &python.Worker{Program: program, Dir: s.File.Dir, Env: s.Environ(env), Script: functionScript}
		s.OnClose(worker.Close)
	}
	s.b.workers[string(key)] = worker
	return worker
}

func withTimeout(ctx context.Context, limit float64) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, seconds(limit), fmt.Errorf("timed out after %s", seconds(limit)))
}
