package knowledge_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/knowledge"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/llm/openai"
)

func Example() {
	ctx := context.Background()
	must := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	state, err := os.MkdirTemp("", "example")
	must(err)
	defer os.RemoveAll(state)

	index, err := knowledge.Open(ctx, knowledge.Config{Source: "testdata/runbooks", Path: filepath.Join(state, "runbooks.db")})
	must(err)
	defer index.Close()
	_, err = index.Update(ctx, nil)
	must(err)

	// This model searches, then repeats what it found.
	model := &llmtest.Model{Respond: func(req *llm.Request) llmtest.Reply {
		if len(req.Messages) == 1 {
			return llmtest.Call("runbooks", map[string]string{"query": "xe-0/0/1"})
		}
		return llmtest.Say(llmtest.LastText(req))
	}}
	agent := &ferrule.Agent{Model: model, Tools: []*ferrule.Tool{index.Tool("runbooks", "Search the network runbooks.")}}
	result, err := agent.Run(ctx, "What is on xe-0/0/1?")
	must(err)
	fmt.Println(result.Text)
	// Output:
	// Found 1 result(s):
	//
	// [1] Score: 1.00 | Source: edge.md
	// Location: Edge routers > Transit
	// Drain xe-0/0/1 before replacing its optic.
}

func ExampleOpen_hybrid() {
	embedder := openai.Embedder{Model: openai.FromEnv(openai.Ollama, "nomic-embed-text")}
	index, err := knowledge.Open(context.Background(), knowledge.Config{
		Source:   "parts.xlsx",
		Path:     "parts.db",
		Embedder: embedder, EmbeddingModel: embedder.ID(),
		Records: &knowledge.Records{ID: "sku", Text: []string{"name", "description"}, Meta: []string{"price"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	defer index.Close()
}
