package agentfile

import (
	"strings"

	"github.com/ferrule/ferrule/permission"
)

// validate checks what the struct tags cannot say, as far as it needs only the files.
func (f *File) validate() {
	r := f.report
	f.validateModel("model", &f.Model)
	for key, value := range map[string]*float64{"temperature": f.Model.Temperature, "top_p": f.Model.TopP} {
		if value != nil && f.Model.Provider == "anthropic" {
			r.warnf("model."+key, "is not sent to Claude, whose current models reject it; you can remove it")
		}
	}
	f.validateModel("embedding_provider", f.EmbeddingProvider)
	f.validateModel("evaluations.model", f.Evaluations.Model)
	if f.EmbeddingProvider != nil && f.EmbeddingProvider.Provider == "anthropic" {
		r.errorf("embedding_provider.provider", "anthropic has no embeddings; use openai, azure_openai or ollama")
	}
	if f.ResponseFormat != nil {
		if err := checkSchema(f.ResponseFormat); err != nil {
			r.errorf("response_format", "is not a valid JSON Schema: %v", err)
		}
	}
	f.validateClaude()

	names := map[string]bool{}
	for i := range f.Tools {
		field, tool := item("tools", i), &f.Tools[i]
		if names[tool.Name] {
			r.errorf(field+".name", "another tool is called %q; rename one", tool.Name)
		}
		names[tool.Name] = true
		f.validateTool(field, tool)
	}
	for i, action := range f.Actions {
		if action.Input != nil && action.Input[0] != '{' {
			r.errorf(item("actions", i)+".input", "must hold the tool's arguments as NAME: VALUE pairs")
		}
	}
	for i, dir := range f.Skills {
		f.mustExist(item("skills", i), dir)
	}

	f.validateMetrics("evaluations.metrics", f.Evaluations.Metrics)
	for i := range f.TestCases {
		f.validateCase(item("test_cases", i), &f.TestCases[i])
	}
	f.validateObservability()
}

func (f *File) validateModel(field string, m *Model) {
	if m == nil || m.Provider == "" {
		return
	}
	if m.AuthProvider != "" && m.Provider != "anthropic" {
		f.report.warnf(field+".auth_provider", "applies only to anthropic, not %s; remove it", m.Provider)
	}
}

func (f *File) validateClaude() {
	r, c := f.report, &f.Claude
	if c.PermissionMode != "" {
		mode, err := permission.ParseMode(c.PermissionMode)
		if err != nil {
			r.errorf("claude.permission_mode", "%v", err)
		} else if mode == permission.Bypass && !c.Unsafe {
			r.warnf("claude.permission_mode", "%s would run every call unasked, so the default mode is used; to mean it, add i_understand_this_is_unsafe: true", c.PermissionMode)
			c.PermissionMode = ""
		}
	}
	if c.WebSearch && f.Model.Provider != "anthropic" && f.Model.Provider != "" {
		r.warnf("claude.web_search", "only Claude can search the web, not %s; add an MCP server for search", f.Model.Provider)
		c.WebSearch = false
	}
	f.mustExist("claude.working_directory", c.WorkingDirectory)
	for i, dir := range c.Bash.Writable { // the sandbox can open only what is there
		f.mustExist(item("claude.bash.writable", i), dir)
	}
	for i, dir := range f.Permissions.AdditionalDirectories {
		f.mustExist(item("permissions.additional_directories", i), dir)
	}
}

func (f *File) validateTool(field string, t *Tool) {
	r := f.report
	if len(t.Name) > 64 || strings.ContainsFunc(t.Name, func(c rune) bool { return !isWordChar(c) && c != '-' }) {
		r.errorf(field+".name", `%q must be at most 64 letters, digits, "_" and "-"`, t.Name)
	}
	if strings.TrimSpace(t.Description) == "" && (t.Command != nil || t.Prompt != nil || t.Search != nil) {
		r.errorf(field+".description", "is required; say when the model should use the tool")
	}
	switch {
	case t.Function != nil:
		f.mustExist(field+".file", t.Function.File)
	case t.Prompt != nil:
		f.validateModel(field+".model", t.Prompt.Model)
	case t.MCP != nil:
		f.validateMCP(field, t.MCP)
	case t.Search != nil:
		f.validateSearch(field, t.Search)
	case t.NetBox != nil:
		f.mustExist(field+".snapshot", t.NetBox.Snapshot)
		if t.NetBox.Sample && t.NetBox.Snapshot != "" {
			r.errorf(field+".sample", "cannot stand beside snapshot; keep one")
		}
	}
}

func isWordChar(c rune) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

func (f *File) validateMCP(field string, m *MCPTool) {
	if m.Transport == "" {
		if m.Transport = "stdio"; m.Command == "" && m.URL != "" {
			m.Transport = "http"
		}
	}
	if m.Transport == "stdio" && m.Command == "" {
		f.report.errorf(field+".command", "is missing; give the server's command, or its url")
	} else if m.Transport != "stdio" && m.URL == "" {
		f.report.errorf(field+".url", "is required for the %s transport; add it", m.Transport)
	}
	f.mustExist(field+".env_file", m.EnvFile)
}

func (f *File) validateSearch(field string, s *SearchTool) {
	r := f.report
	f.mustExist(field+".source", s.Source)
	f.validateModel(field+".context_model", s.ContextModel)
	if s.Database != nil && s.Database.Provider == "postgresql" {
		s.Database.Provider = "postgres"
	}
	if len(s.VectorField) > 0 && s.IDField == "" {
		r.errorf(field+".id_field", "is required with vector_field; name the field that identifies a record")
	}
	if s.SearchMode != "keyword" && f.EmbeddingProvider == nil && f.Model.Provider == "anthropic" && r.usable("embedding_provider") {
		r.errorf(field+".search_mode", "semantic search needs embeddings, which Claude lacks; add an embedding_provider (openai, azure_openai or ollama), or set search_mode: keyword")
	}
}

func (f *File) validateCase(field string, c *TestCase) {
	if len(c.Turns) == 0 {
		f.validateTurn(field, &c.Turn)
		return
	}
	for _, key := range []string{"input", "ground_truth", "expected_tools", "files", "retrieval_context", "tools_in_order", "expected_rows", "rows_in_order"} {
		if f.report.has(child(field, key)) {
			f.report.errorf(child(field, key), "cannot stand beside turns; move it into a turn")
		}
	}
	f.validateMetrics(field+".evaluations", c.Evaluations)
	for i := range c.Turns {
		f.validateTurn(item(field+".turns", i), &c.Turns[i])
	}
}

func (f *File) validateTurn(field string, t *Turn) {
	if strings.TrimSpace(t.Input) == "" {
		f.report.errorf(field+".input", "is required; write what the person says")
	}
	for i, file := range t.Files {
		at := item(field+".files", i)
		if (file.Path == "") == (file.URL == "") {
			f.report.errorf(at+".path", "give exactly one of path and url")
		}
		f.mustExist(at+".path", file.Path)
	}
	f.validateMetrics(field+".evaluations", t.Evaluations)
}

// validateMetrics also works out each type that was left out.
func (f *File) validateMetrics(field string, metrics []Metric) {
	kinds := []struct{ name, key string }{{"code", "grader"}, {"geval", "criteria"}, {"rag", "metric_type"}, {"standard", "metric"}}
	for i := range metrics {
		at, m := item(field, i), &metrics[i]
		f.validateModel(at+".model", m.Model)
		if m.Schema != nil {
			if err := checkSchema(m.Schema); err != nil {
				f.report.errorf(at+".schema", "is not a valid JSON Schema: %v", err)
			}
		}
		for _, kind := range kinds {
			given := f.report.has(child(at, kind.key)) || kind.name == "code" && m.Command != ""
			if m.Type == "" && (given || kind.name == "standard") {
				m.Type = kind.name
			}
			if m.Type == kind.name && !given && f.report.usable(at+".type") {
				f.report.errorf(child(at, kind.key), "is required for a %s metric; add it", kind.name)
			}
		}
		if t := m.Threshold; t != nil && (m.Type == "geval" || m.Type == "rag") && (*t < 0 || *t > 1) {
			f.report.errorf(at+".threshold", "must be from 0 to 1, not %v", *t)
		}
	}
}
