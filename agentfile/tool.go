package agentfile

import "encoding/json"

// A Tool is one entry of a file's tools. Type says which of the pointers is set.
type Tool struct {
	Name string `yaml:"name" is:"required"`
	// Description tells the model when to use the tool.
	Description string `yaml:"description"`
	Type        string `yaml:"type" is:"required" enum:"function,command,prompt,mcp,vectorstore,hierarchical_document,netbox"`
	// ReadOnly promises that the tool changes nothing, so it also runs in tests and plan mode.
	ReadOnly bool `yaml:"read_only"`
	// DeferLoading set to false keeps the tool in the prompt under tool_filtering.
	DeferLoading bool `yaml:"defer_loading" default:"true"`

	Function *FunctionTool `yaml:",inline" when:"function"`
	Command  *CommandTool  `yaml:",inline" when:"command"`
	Prompt   *PromptTool   `yaml:",inline" when:"prompt"`
	MCP      *MCPTool      `yaml:",inline" when:"mcp"`
	Search   *SearchTool   `yaml:",inline" when:"vectorstore,hierarchical_document"`
	NetBox   *NetBoxTool   `yaml:",inline" when:"netbox"`
}

// A FunctionTool is a Python function, run in a child process.
type FunctionTool struct {
	File     string `yaml:"file" is:"required,path"`
	Function string `yaml:"function" is:"required"`
	// Parameters gives a JSON Schema for each argument, in place of its type hint.
	Parameters json.RawMessage `yaml:"parameters" is:"schema"`
	// Env holds variables for the process, which inherits no credentials.
	Env map[string]string `yaml:"env" is:"secret"`
	// Timeout is the seconds that a call may take.
	Timeout float64 `yaml:"timeout" default:"120" is:"positive"`
}

// A CommandTool is any program. Its arguments never pass through a shell.
type CommandTool struct {
	Command string `yaml:"command" is:"required"`
	// Args are the program's arguments, in which {{name}} stands for a parameter.
	Args []string `yaml:"args"`
	// Stdin is the program's input, with {{name}} too. Unset, it is the parameters as JSON.
	Stdin *string `yaml:"stdin"`
	// Parameters gives a JSON Schema for each argument.
	Parameters json.RawMessage `yaml:"parameters" is:"schema"`
	// Env holds variables for the process, which inherits no credentials.
	Env map[string]string `yaml:"env" is:"secret"`
	// Timeout is the seconds that a call may take.
	Timeout float64 `yaml:"timeout" default:"120" is:"positive"`
}

// A PromptTool is a template, filled from the arguments and sent as one model call.
type PromptTool struct {
	// Template is the prompt, in which {{name}} stands for a parameter.
	Template string `yaml:"template"`
	File     string `yaml:"file"`
	// Parameters gives a JSON Schema for each argument.
	Parameters json.RawMessage `yaml:"parameters" is:"required,schema"`
	// Model answers the prompt. Keys that it leaves out come from the agent's model.
	Model *Model `yaml:"model"`
}

// An MCPTool is an MCP server, whose tools appear as mcp__NAME__TOOL.
type MCPTool struct {
	// Transport is stdio for a command and http for a url, unless it is set.
	Transport string `yaml:"transport" enum:"stdio,sse,http,websocket"`

	Command string   `yaml:"command"`
	Args    []string `yaml:"args"`
	// Env holds variables for the process, which inherits no credentials.
	Env      map[string]string `yaml:"env" is:"secret"`
	EnvFile  string            `yaml:"env_file" is:"path"`
	Encoding string            `yaml:"encoding" is:"inert" default:"utf-8"`
	// Config reaches the process as JSON in MCP_CONFIG. Its allowed_tools limits the tools.
	Config map[string]any `yaml:"config" is:"secret"`

	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers" is:"secret"`

	// Timeout is the seconds allowed for connecting.
	Timeout float64 `yaml:"timeout" is:"positive"`
	// RequestTimeout is the seconds that a call may take.
	RequestTimeout   float64 `yaml:"request_timeout" is:"positive"`
	SSEReadTimeout   float64 `yaml:"sse_read_timeout" is:"inert"`
	TerminateOnClose bool    `yaml:"terminate_on_close" default:"true" is:"inert"`
	LoadTools        bool    `yaml:"load_tools" default:"true"`
	LoadPrompts      bool    `yaml:"load_prompts" default:"true" is:"inert"`

	// IsRetrieval makes the results retrieval context in tests.
	IsRetrieval bool `yaml:"is_retrieval"`
	// RegistryName records where the entry came from.
	RegistryName string `yaml:"registry_name"`
}

// A NetBoxTool is SQL and the other tools over a NetBox.
type NetBoxTool struct {
	// URL is NetBox's address. Unset, it is NETBOX_URL.
	URL string `yaml:"url"`
	// Token is an API token. Unset, it is NETBOX_TOKEN.
	Token string `yaml:"token" is:"secret"`
	// Snapshot is a snapshot file to answer from instead.
	Snapshot string `yaml:"snapshot" is:"path"`
	// Sample answers from the built-in sample network instead.
	Sample bool `yaml:"sample"`
	// AllowChanges lets the model propose changes for a person to approve.
	AllowChanges bool `yaml:"allow_changes"`
	// MaxChanges limits the objects in one change set.
	MaxChanges int `yaml:"max_changes" default:"100" range:"1.."`
}

// ToolFiltering turns on tool search.
type ToolFiltering struct {
	Enabled bool `yaml:"enabled" is:"short"`
	// AlwaysInclude names the tools that stay in the prompt.
	AlwaysInclude []string `yaml:"always_include"`

	TopK                  int     `yaml:"top_k" is:"inert"`
	SimilarityThreshold   float64 `yaml:"similarity_threshold" is:"inert"`
	AlwaysIncludeTopNUsed int     `yaml:"always_include_top_n_used" is:"inert"`
	SearchMethod          string  `yaml:"search_method" enum:"semantic,bm25,hybrid" default:"bm25" is:"inert"`
}
