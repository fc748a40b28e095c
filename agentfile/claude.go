package agentfile

import "github.com/ferrule/ferrule/permission"

// Claude holds the agent's capabilities and limits. Every capability is off by default.
type Claude struct {
	Loop `yaml:",inline"`

	// WorkingDirectory is where file and shell tools work. Unset, it is the agent's folder.
	WorkingDirectory string `yaml:"working_directory" is:"path"`
	// PermissionMode is default (or manual), acceptEdits, dontAsk, plan, or bypassPermissions (or acceptAll).
	PermissionMode   string    `yaml:"permission_mode"`
	ExtendedThinking *Thinking `yaml:"extended_thinking"`

	// WebSearch lets the agent search the web without asking.
	WebSearch  bool       `yaml:"web_search"`
	Bash       Bash       `yaml:"bash"`
	FileSystem FileSystem `yaml:"file_system"`
	// Tools offers built-in tools by name, such as WebFetch, without approving their calls.
	Tools []string `yaml:"tools"`
	// AllowedTools are calls that run without asking. Naming a built-in tool also offers it.
	AllowedTools []permission.Rule `yaml:"allowed_tools"`

	// SettingSources are the .claude folders to read.
	SettingSources []string `yaml:"setting_sources" enum:"user,project,local,enterprise,all"`
	// Agents are subagents, by name.
	Agents    map[string]Subagent `yaml:"agents"`
	Subagents Subagents           `yaml:"subagents"`
}

// OpenAI holds limits for the openai and azure_openai providers.
type OpenAI struct {
	Loop `yaml:",inline"`

	Permissions struct {
		AllowedTools    []permission.Rule `yaml:"allowed_tools"`
		DisallowedTools []permission.Rule `yaml:"disallowed_tools"`
	} `yaml:"permissions"`
}

// Loop holds the keys that the claude and openai blocks share.
type Loop struct {
	// MaxTurns limits the model calls for one prompt.
	MaxTurns int `yaml:"max_turns" default:"20" range:"1.."`
	// MaxBudgetUSD limits the cost of one prompt.
	MaxBudgetUSD float64 `yaml:"max_budget_usd" is:"positive"`
	Effort       string  `yaml:"effort" enum:"low,medium,high,xhigh,max"`
	// FallbackModel answers when the model is overloaded or unavailable.
	FallbackModel string `yaml:"fallback_model"`
	// DisallowedTools are calls that never run, whatever allows them.
	DisallowedTools []permission.Rule `yaml:"disallowed_tools"`

	// MaxConcurrentSessions limits the turns that a server runs at once.
	MaxConcurrentSessions    int `yaml:"max_concurrent_sessions" range:"1.."`
	SessionMemoryEstimateMiB int `yaml:"session_memory_estimate_mib" is:"inert"`

	// Unsafe must be set for a file to bypass permissions.
	Unsafe bool `yaml:"i_understand_this_is_unsafe"`
	// DisableDefaultHooks stops the masking of credentials in tool output.
	DisableDefaultHooks bool `yaml:"disable_default_hooks"`
	// DisableSubprocessEnvScrub lets child processes inherit credentials.
	DisableSubprocessEnvScrub bool `yaml:"disable_subprocess_env_scrub"`
}

// Thinking turns extended thinking on or off, as far as the model allows.
type Thinking struct {
	Enabled bool `yaml:"enabled" is:"short"`
	// BudgetTokens applies to the models that take a budget.
	BudgetTokens int `yaml:"budget_tokens" default:"10000" range:"1000..100000"`
}

// Bash offers the shell.
type Bash struct {
	Enabled bool `yaml:"enabled" is:"short"`
	// ExcludedCommands never run, with any arguments, wherever they stand in a script.
	ExcludedCommands []string `yaml:"excluded_commands"`
	AllowUnsafe      bool     `yaml:"allow_unsafe" is:"inert"`

	// Writable are folders, beyond the working directories, in which commands may write.
	Writable []string `yaml:"writable" is:"path"`
	// CacheDir holds the commands' build caches. Unset, they are in Ferrule's cache folder.
	CacheDir string `yaml:"cache_dir" is:"path"`
	// NoSandbox lets commands write wherever you can.
	NoSandbox bool `yaml:"no_sandbox"`
}

// FileSystem offers the file tools.
type FileSystem struct {
	// Read offers Read, Glob and Grep.
	Read  bool `yaml:"read"`
	Write bool `yaml:"write"`
	Edit  bool `yaml:"edit"`
}

// A Subagent takes tasks from the agent, in a context of its own.
type Subagent struct {
	// Description tells the agent when to use this one.
	Description string `yaml:"description" is:"required"`
	Prompt      string `yaml:"prompt"`
	PromptFile  string `yaml:"prompt_file"`
	// Tools are the agent's tools that it may use. Unset, it has them all.
	Tools []string `yaml:"tools"`
	// Model is haiku, sonnet, opus, inherit or any model's name.
	Model string `yaml:"model"`
}

// Subagents holds settings for all subagents.
type Subagents struct {
	// Enabled adds a general-purpose subagent.
	Enabled     bool `yaml:"enabled"`
	MaxParallel int  `yaml:"max_parallel" range:"1..16"`
}

// Permissions are rules about which calls run. Deny beats ask, and ask beats allow.
type Permissions struct {
	Allow []permission.Rule `yaml:"allow"`
	Ask   []permission.Rule `yaml:"ask"`
	Deny  []permission.Rule `yaml:"deny"`
	// AdditionalDirectories count as working directories too.
	AdditionalDirectories []string `yaml:"additional_directories" is:"path"`
}

// A HookGroup is the hooks for one matcher, as in a .claude settings file.
type HookGroup struct {
	// Matcher is tool names joined by "|", or a regular expression. Unset, it matches all.
	Matcher string `yaml:"matcher"`
	Hooks   []Hook `yaml:"hooks" is:"required"`
}

// A Hook is a command or an address that is given each event as JSON.
type Hook struct {
	// Type follows from command or url if it is left out.
	Type string `yaml:"type" enum:"command,http"`
	// Command is a shell command. The shell expands its variables.
	Command string `yaml:"command" is:"verbatim"`
	// Args, if given, are the arguments of a command that runs with no shell.
	Args    []string          `yaml:"args"`
	URL     string            `yaml:"url"`
	Headers map[string]string `yaml:"headers" is:"secret"`
	// If limits a tool event to the calls that a permission rule covers.
	If *permission.Rule `yaml:"if"`
	// Timeout is in seconds.
	Timeout float64 `yaml:"timeout" is:"positive"`
}
