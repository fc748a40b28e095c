package agentfile

// A SearchTool searches documents or records, and appears as NAME_search. Both
// search types take the same keys; a zero value leaves the default to the type.
type SearchTool struct {
	// Source is a file, a folder or an address.
	Source string `yaml:"source" is:"required,path"`
	// SearchMode keyword needs no embedding provider.
	SearchMode         string  `yaml:"search_mode" enum:"semantic,keyword,hybrid"`
	TopK               int     `yaml:"top_k" range:"1..100"`
	MinScore           float64 `yaml:"min_score" range:"0..1"`
	MinSimilarityScore float64 `yaml:"min_similarity_score" range:"0..1"`

	EmbeddingModel      string    `yaml:"embedding_model"`
	EmbeddingDimensions int       `yaml:"embedding_dimensions" range:"1..10000"`
	Database            *Database `yaml:"database"`

	ChunkSize          int    `yaml:"chunk_size" is:"positive"`
	MaxChunkTokens     int    `yaml:"max_chunk_tokens" range:"100..2000"`
	ChunkOverlap       *int   `yaml:"chunk_overlap" range:"0.."`
	ChunkingStrategy   string `yaml:"chunking_strategy" enum:"structure,token" default:"structure"`
	DocumentDomain     string `yaml:"document_domain" enum:"none,us_legislative,au_legislative,academic,technical,legal_contract"`
	MaxSubsectionDepth int    `yaml:"max_subsection_depth" range:"1.."`

	// VectorField names the fields to search in each record, and selects structured mode.
	VectorField    []string `yaml:"vector_field"`
	IDField        string   `yaml:"id_field"`
	MetaFields     []string `yaml:"meta_fields"`
	FieldSeparator string   `yaml:"field_separator"`
	Delimiter      string   `yaml:"delimiter"`
	RecordPath     string   `yaml:"record_path"`
	RecordPrefix   string   `yaml:"record_prefix" is:"inert"`
	MetaPrefix     string   `yaml:"meta_prefix" is:"inert"`

	SemanticWeight *float64 `yaml:"semantic_weight" range:"0..1"`
	KeywordWeight  *float64 `yaml:"keyword_weight" range:"0..1"`
	ExactWeight    float64  `yaml:"exact_weight" range:"0..1" default:"0.2" is:"inert"`
	RRFK           int      `yaml:"rrf_k" range:"1.."`

	// ContextualEmbeddings has a model write a short context for each chunk.
	ContextualEmbeddings *bool  `yaml:"contextual_embeddings"`
	ContextModel         *Model `yaml:"context_model"`
	ContextMaxTokens     int    `yaml:"context_max_tokens" default:"100" range:"50..200"`
	ContextConcurrency   int    `yaml:"context_concurrency" default:"10" range:"1..50"`

	ExtractDefinitions     bool           `yaml:"extract_definitions" is:"inert"`
	ExtractCrossReferences bool           `yaml:"extract_cross_references" is:"inert"`
	EnableReranking        bool           `yaml:"enable_reranking" is:"inert"`
	RerankerModel          map[string]any `yaml:"reranker_model" is:"inert,secret,verbatim"`
	KeywordIndex           map[string]any `yaml:"keyword_index" is:"inert,secret,verbatim"`
}

// A Database says where an index is kept. A lone name is a provider, or an
// entry of vectorstores in config.yaml.
type Database struct {
	// Provider postgres uses pgvector. The embedded index serves every other.
	Provider         string `yaml:"provider" is:"required,short"`
	ConnectionString string `yaml:"connection_string" is:"secret"`

	Options map[string]any `yaml:",rest" is:"secret"`
}
