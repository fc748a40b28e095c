package cli

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/internal/document"
	"github.com/ferrule/ferrule/knowledge"
	"github.com/ferrule/ferrule/knowledge/pgvector"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/openai"
)

// searchSuffix ends the name under which the model sees a search tool.
const searchSuffix = "_search"

// knowledgeKind builds a tool of type vectorstore or hierarchical_document. It
// updates the index now, so that a failure stops the agent and not one call.
func (a *app) knowledgeKind(ctx context.Context, s *agentfile.Setup) error {
	if warning := databaseWarning(s.Tool.Search); warning != "" {
		s.Warnf("database", "%s", warning)
	}
	if s.Offline {
		_, err := searchSettings(s.Tool)
		return err
	}
	ix, err := a.openIndex(ctx, s.File, s.Tool)
	if err != nil {
		return err
	}
	s.OnClose(ix.Close)
	s.AddTools(ix.Tool(s.Tool.Name+searchSuffix, s.Tool.Description))
	switch {
	case !s.Checking:
		return a.refreshIndex(ctx, ix)
	case ix.embedder != nil:
		_, err = ix.embedder.Embed(ctx, []string{"check"})
	}
	return err
}

func databaseWarning(entry *agentfile.SearchTool) string {
	if db := entry.Database; db != nil && db.Provider != "postgres" && db.Provider != "in-memory" {
		return fmt.Sprintf("the embedded index serves this tool in place of %s; the one other database is postgres", db.Provider)
	}
	return ""
}

// A toolIndex is the index of one entry of an agent file.
type toolIndex struct {
	*knowledge.Index
	name     string
	entry    *agentfile.SearchTool
	embedder knowledge.Embedder
}

func (a *app) openIndex(ctx context.Context, file *agentfile.File, tool *agentfile.Tool) (*toolIndex, error) {
	entry := tool.Search
	cfg, err := searchSettings(tool)
	if err == nil {
		err = a.addSearchModels(&cfg, file, tool)
	}
	if err != nil {
		return nil, withCode(exitUsage, err)
	}
	if value := a.getenv("HOLODECK_HTTP_AUTH_HEADER"); value != "" {
		cfg.Header = http.Header{"Authorization": {value}}
	}
	cache, err := a.cacheDir()
	if err != nil {
		return nil, err
	}
	document.SetCacheDir(cache)
	if db := entry.Database; db != nil && db.Provider == "postgres" {
		// Replicas keep the agent in different folders, and sign its URLs afresh.
		source, _, _ := strings.Cut(entry.Source, "?")
		if relative, err := filepath.Rel(file.Dir, source); err == nil {
			source = filepath.ToSlash(relative)
		}
		if cfg.Store, err = pgvector.Open(ctx, db.ConnectionString, tool.Name+"\n"+file.Name+"\n"+source); err != nil {
			return nil, err
		}
	} else {
		agent := sha256.Sum256([]byte(filepath.Join(file.Dir, filepath.Base(file.Path), tool.Name)))
		cfg.Path = filepath.Join(cache, "knowledge", fmt.Sprintf("%s-%x.db", tool.Name, agent[:8]))
	}
	ix, err := knowledge.Open(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return &toolIndex{ix, tool.Name, entry, cfg.Embedder}, nil
}

// searchSettings returns the part of an index's configuration that needs only its entry.
func searchSettings(tool *agentfile.Tool) (knowledge.Config, error) {
	e := tool.Search
	topK, tokens := 5, 512
	if tool.Type == "hierarchical_document" {
		topK, tokens = 10, 800
	}
	cfg := knowledge.Config{
		Source: e.Source,
		Chunking: knowledge.Chunking{
			Tokens: cmp.Or(e.MaxChunkTokens, e.ChunkSize, tokens), Overlap: *cmp.Or(e.ChunkOverlap, new(50)),
			Flat: e.ChunkingStrategy == "token", Style: strings.TrimPrefix(e.DocumentDomain, "none"), Depth: e.MaxSubsectionDepth,
		},
		Ranking: knowledge.Ranking{
			Mode: knowledge.Mode(e.SearchMode), TopK: cmp.Or(e.TopK, topK), MinScore: max(e.MinScore, e.MinSimilarityScore), K: e.RRFK,
		},
	}
	r := &cfg.Ranking
	if r.Mode == "" && e.MinSimilarityScore > 0 {
		r.Mode = knowledge.Semantic // the one mode whose score is a similarity
	}
	if e.SemanticWeight != nil || e.KeywordWeight != nil {
		r.SemanticWeight, r.KeywordWeight = *cmp.Or(e.SemanticWeight, new(0.5)), *cmp.Or(e.KeywordWeight, new(0.3))
		if r.SemanticWeight+r.KeywordWeight == 0 {
			return cfg, errors.New("semantic_weight and keyword_weight are both 0; raise one")
		}
	}
	if len(e.VectorField) > 0 {
		cfg.Records = &knowledge.Records{Text: e.VectorField, ID: e.IDField, Meta: e.MetaFields, Separator: e.FieldSeparator, Path: e.RecordPath}
		switch delimiter := []rune(strings.ReplaceAll(e.Delimiter, `\t`, "\t")); len(delimiter) {
		case 0:
		case 1:
			cfg.Records.Delimiter = delimiter[0]
		default:
			return cfg, fmt.Errorf("delimiter %q is not one character", e.Delimiter)
		}
	}
	if db := e.Database; db != nil && db.Provider == "postgres" && db.ConnectionString == "" {
		return cfg, errors.New("database postgres has no connection_string; add one, such as ${DATABASE_URL}")
	}
	return cfg, nil
}

// addSearchModels connects the models that write embeddings and summaries, without using the network.
func (a *app) addSearchModels(cfg *knowledge.Config, file *agentfile.File, tool *agentfile.Tool) error {
	e := tool.Search
	if cfg.Ranking.Mode != knowledge.Keyword {
		spec := file.Model.With("text-embedding-3-small")
		if file.EmbeddingProvider != nil {
			spec = *file.EmbeddingProvider
		} else if spec.Provider == "ollama" {
			spec.Name = "nomic-embed-text:latest"
		}
		spec.Name = cmp.Or(e.EmbeddingModel, spec.Name)
		model, err := a.model(spec)
		if err != nil {
			return err
		}
		server, ok := model.(*openai.Model)
		if !ok {
			return fmt.Errorf("%s/%s makes no embeddings", spec.Provider, spec.Name)
		}
		if err := server.Check(); err != nil {
			return fmt.Errorf("embeddings: %w", err)
		}
		embedder := openai.Embedder{Model: server, Dimensions: e.EmbeddingDimensions}
		cfg.Embedder, cfg.EmbeddingModel = embedder, embedder.ID()
	}

	spec := e.ContextModel
	if spec == nil && file.Model.Provider == "anthropic" {
		spec = new(file.Model.With(llm.Haiku))
		spec.Effort, spec.Thinking, spec.MaxTokens = "", &agentfile.Thinking{}, 0
	}
	byDefault := e.ContextModel != nil || spec != nil && tool.Type == "hierarchical_document" && cfg.Embedder != nil
	if cfg.Records != nil || !*cmp.Or(e.ContextualEmbeddings, &byDefault) {
		return nil
	}
	if spec == nil { // asked for, with no small model known
		spec = &file.Model
	}
	model, err := a.model(*spec)
	cfg.Summaries = &knowledge.Summaries{Model: model, Tokens: e.ContextMaxTokens, Concurrency: e.ContextConcurrency}
	return err
}
