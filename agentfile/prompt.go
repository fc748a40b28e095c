package agentfile

import (
	"context"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
)

func promptKind(_ context.Context, s *Setup) error {
	spec := s.Tool.Prompt
	params := s.parameters(spec.Parameters)
	prompt, err := parseTemplate(spec.Template, params.names())
	if err != nil && spec.File != "" {
		s.Errorf("file", "%v", err)
	} else if err != nil {
		s.Errorf("template", "%v", err)
	}
	var model llm.Model // nil is the session's
	if spec.Model != nil {
		model = s.Model("model", *spec.Model)
	}
	s.AddTools(&ferrule.Tool{
		Name: s.Tool.Name, Description: s.Tool.Description, Schema: params.schema(false), ReadOnly: true,
		Run: func(ctx context.Context, call *ferrule.Call) (ferrule.Output, error) {
			request := &llm.Request{Messages: []llm.Message{llm.UserText(prompt.fill(params.values(call.Input)))}}
			reply, err := call.Generate(ctx, model, request)
			if err != nil {
				return ferrule.Output{}, err
			}
			return ferrule.TextOutput(reply.Message.Text()), nil
		},
	})
	return nil
}
