package agentfile

import (
	"context"
	"os"
	"strings"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/childenv"
	"github.com/ferrule/ferrule/internal/redact"
)

// maskCredentials keeps credentials in tool output from the model and the log.
// It comes last, because it must also see what other hooks put in the output's place.
func (b *builder) maskCredentials() {
	masker := redact.New(b.file.Secrets()...)
	hooks := []ferrule.Hook{{Event: ferrule.PostToolUse}, {Event: ferrule.PostToolUseFailure}}
	for i := range hooks {
		hooks[i].Run = func(_ context.Context, in *ferrule.HookInput) (out ferrule.HookOutput, _ error) {
			if text := in.ToolResponse + in.Error; masker.String(text) != text {
				out.UpdatedOutput = new(masker.String(text))
			}
			return out, nil
		}
	}
	// Where several hooks replace an output, the last one's stands.
	for _, hook := range b.agent.Hooks {
		if run := hook.Run; hook.Event == ferrule.PostToolUse || hook.Event == ferrule.PostToolUseFailure {
			hook.Run = func(ctx context.Context, in *ferrule.HookInput) (ferrule.HookOutput, error) {
				out, err := run(ctx, in)
				if out.UpdatedOutput != nil {
					out.UpdatedOutput = new(masker.String(*out.UpdatedOutput))
				}
				out.Context, out.Reason = masker.String(out.Context), masker.String(out.Reason)
				return out, err
			}
		}
		hooks = append(hooks, hook)
	}
	b.agent.Hooks = hooks
}

// Secrets returns the credentials in the file, after substitution, and in this
// process's environment: the values to mask in reports and traces.
func (f *File) Secrets() []string {
	var secrets []string
	add := func(value string) {
		// A setting such as AUTH_MODE=password has a secret's name, but its
		// value is a word or a path that tool output needs to show.
		word := strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == "" && len(value) < 16
		if !word && !exists(value) {
			secrets = append(secrets, value)
		}
	}
	for _, value := range f.secrets {
		add(value)
	}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		// ANTHROPIC_MODEL and its like are kept from children, but are no secret.
		if childenv.Secret(strings.TrimPrefix(name, "ANTHROPIC_"), value) {
			add(value)
		}
	}
	return secrets
}
