package agentfile

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"github.com/ferrule/ferrule/internal/childenv"
	"github.com/ferrule/ferrule/internal/redact"
)

// A File is an agent file, merged with the config files, with variables
// substituted, defaults filled in and the files that it names read.
type File struct {
	// Name identifies the agent in addresses, sessions and results.
	Name        string `yaml:"name" is:"required"`
	Description string `yaml:"description"`
	Author      string `yaml:"author"`

	// Model is the model that answers.
	Model Model `yaml:"model" is:"required"`
	// Instructions are the system prompt.
	Instructions Instructions `yaml:"instructions" is:"required"`
	// ResponseFormat is a JSON Schema for the answer, or the path of a file that holds one.
	ResponseFormat json.RawMessage `yaml:"response_format" is:"schema"`
	// EmbeddingProvider makes the vectors for semantic search.
	EmbeddingProvider *Model `yaml:"embedding_provider"`

	// Tools are what the agent can call.
	Tools []Tool `yaml:"tools"`
	// ToolFiltering keeps tools out of the prompt until the model searches for them.
	ToolFiltering ToolFiltering `yaml:"tool_filtering"`
	// Actions are tool calls that the web chat offers to run with no model.
	Actions []Action `yaml:"actions"`

	// Claude holds capabilities and limits. It applies on every provider.
	Claude Claude `yaml:"claude"`
	// OpenAI holds limits that replace those under claude on OpenAI and Azure.
	OpenAI *OpenAI `yaml:"openai"`
	// Permissions are rules about which calls run, such as Bash(go test *).
	Permissions Permissions `yaml:"permissions"`
	// Hooks are commands and addresses to call at each event.
	Hooks map[string][]HookGroup `yaml:"hooks"`
	// Skills are folders that hold a SKILL.md, or folders of such folders.
	Skills []string `yaml:"skills" is:"path"`

	// Evaluations say how test cases are graded.
	Evaluations Evaluations `yaml:"evaluations"`
	// TestCases are what "ferrule test" runs.
	TestCases []TestCase `yaml:"test_cases"`
	// TestCasesFile is a YAML file that holds the test cases instead.
	TestCasesFile string `yaml:"test_cases_file" is:"path"`

	Execution     Execution     `yaml:"execution"`
	Observability Observability `yaml:"observability"`
	// Deployment is HoloDeck's container deployment, which Ferrule does not do.
	Deployment map[string]any `yaml:"deployment" is:"inert,verbatim"`

	Path    string // as the person gave it, or "NAME/agent.yaml" for a built-in agent
	Dir     string // absolute; the current directory for a built-in agent
	Builtin bool

	// Warnings are the problems that do not stop the agent.
	Warnings Problems

	report  *report
	tree    *node
	secrets []string
}

// Instructions are the system prompt: exactly one of a file and inline text.
type Instructions struct {
	// File is a text file, which may open with YAML front matter.
	File   string `yaml:"file"`
	Inline string `yaml:"inline"`

	Text  string // what the model is given: without the front matter
	Hash  string // the SHA-256 of Text, in hex
	Front FrontMatter
}

// FrontMatter labels a version of the instructions in saved test runs.
type FrontMatter struct {
	Version     string // "auto-" and the start of the hash, if the file gives none
	Author      string
	Description string
	Tags        []string
	Extra       map[string]any
}

// An Action is a call of one of the agent's tools that a person can run with no model.
type Action struct {
	Label       string `yaml:"label" is:"required"`
	Description string `yaml:"description"`
	// Group is the heading that the action is listed under.
	Group string `yaml:"group"`
	// Question is an example question that the call answers.
	Question string `yaml:"question"`
	// Tool is the tool's name as the model sees it.
	Tool string `yaml:"tool" is:"required"`
	// Input holds the arguments.
	Input json.RawMessage `yaml:"input" default:"{}"`
	// Edit names the one text argument that the person may change first.
	Edit string `yaml:"edit"`
	// Browse is the label of an action whose table is listed beside the editor: a name, details and text to run in each row.
	Browse string `yaml:"browse"`
}

// Execution holds timeouts and other settings for running the agent.
type Execution struct {
	// LLMTimeout is the seconds that one turn may take. Unset, only tests have a limit.
	LLMTimeout int `yaml:"llm_timeout" is:"positive"`
	// FileTimeout is the seconds allowed for converting an attached file.
	FileTimeout int `yaml:"file_timeout" default:"30" is:"positive"`
	// DownloadTimeout is the seconds allowed for fetching an attached file.
	DownloadTimeout int `yaml:"download_timeout" default:"30" is:"positive"`
	// CacheEnabled keeps the files that test cases download, in CacheDir or else the user's cache.
	CacheEnabled bool   `yaml:"cache_enabled" default:"true"`
	CacheDir     string `yaml:"cache_dir" is:"path"`
	// Verbose and Quiet stand for the flags of "ferrule test".
	Verbose           bool `yaml:"verbose"`
	Quiet             bool `yaml:"quiet"`
	ParallelTestCases int  `yaml:"parallel_test_cases" range:"1.."`
}

// Resolve makes a path from the file absolute. It starts from the file's
// folder, unless the path exists only from the current directory, which is
// where HoloDeck looks for some keys.
func (f *File) Resolve(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if path == "" || filepath.IsAbs(path) || strings.Contains(path, "://") {
		return path
	}
	path = strings.ReplaceAll(path, `\`, "/") // as written on Windows
	beside := filepath.Join(f.Dir, path)
	if here, err := filepath.Abs(path); err == nil && !exists(beside) && exists(here) {
		return here
	}
	return beside
}

// Redacted returns the merged file as JSON that is safe to save: variables stay
// as ${NAME}, and credentials that were written out become "***".
func (f *File) Redacted() json.RawMessage {
	masker := redact.New(f.Secrets()...)
	return f.tree.appendJSON(nil, func(n *node) string {
		if n.secret || !strings.Contains(n.text, " ") && childenv.Secret("", n.text) { // such as an address with a password
			return "***"
		}
		return masker.String(n.text)
	})
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
