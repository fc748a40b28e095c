package ferrule_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

func hasMedia(req *llm.Request) bool {
	isMedia := func(b llm.Block) bool { return b.Data != nil }
	return slices.ContainsFunc(req.Messages, func(m llm.Message) bool {
		return slices.ContainsFunc(m.Blocks, func(b llm.Block) bool { return isMedia(b) || slices.ContainsFunc(b.Content, isMedia) })
	})
}

func scanner() *ferrule.Tool {
	tool := ferrule.NewTool("scan", "", func(context.Context, struct{}) (ferrule.Output, error) {
		return ferrule.Output{Blocks: []llm.Block{llm.PDF([]byte("%PDF-"))}}, nil
	})
	tool.ReadOnly = true
	return tool
}

func TestRefusedMediaLeavesTheHistory(t *testing.T) {
	refusal := llmtest.Reply{Err: &llm.Error{Kind: llm.Rejected, Message: "too many pages"}}
	model := llmtest.Script(llmtest.Call("scan", struct{}{}), refusal, llmtest.Say("I cannot see it"), llmtest.Say("still here"))
	agent := &ferrule.Agent{Model: model, Tools: []*ferrule.Tool{scanner()}, Store: newStore(t)}
	s := open(t, agent, nil)
	mustRun(t, s, "look")
	if got := llmtest.LastText(lastRequest(model)); !strings.Contains(got, "too many pages") {
		t.Errorf("the model was told %q", got)
	}
	mustRun(t, open(t, agent, &ferrule.SessionOptions{Resume: s.ID()}), "and now?")
	if hasMedia(lastRequest(model)) {
		t.Error("the resumed session sent the refused document again")
	}
}

func TestMediaStaysIfItWasNotTheCause(t *testing.T) {
	refusal := llmtest.Reply{Err: &llm.Error{Kind: llm.Rejected, Message: "no credit"}}
	model := llmtest.Script(llmtest.Call("scan", struct{}{}), refusal, refusal, llmtest.Say("I see it"))
	s := open(t, &ferrule.Agent{Model: model, Tools: []*ferrule.Tool{scanner()}}, nil)
	mustFail(t, s, ferrule.ErrProvider)
	if mustRun(t, s, "again"); !hasMedia(lastRequest(model)) {
		t.Error("the document was dropped")
	}
}

func TestCompactionKeepsTheNewPromptsImage(t *testing.T) {
	model := always(llmtest.Say("ok"))
	s := open(t, &ferrule.Agent{Model: model, Limits: ferrule.Limits{Context: 1000}}, nil)
	mustRun(t, s, "hello")
	events, err := send(t.Context(), s, llm.Text("what is this?"), llm.Image("image/png", []byte("png")))
	if req := lastRequest(model); err != nil || len(ofKind(events, ferrule.KindEpoch)) != 1 || len(req.Messages) != 1 || !hasMedia(req) {
		t.Errorf("%v, with the request %+v", err, req)
	}
}
