package permission

import (
	"strings"
	"testing"
)

func TestParseRule(t *testing.T) {
	for text, want := range map[string]string{
		" Read ": "Read", "Bash(*)": "Bash", "Task(x)": "Agent(x)", "Bash(echo (a))": "Bash(echo (a))", "mcp__my-server__*": "mcp__my-server__*",
	} {
		if r, err := ParseRule(text); err != nil || r.String() != want {
			t.Errorf("ParseRule(%q) = %q, %v; want %q", text, r, err, want)
		}
	}
	for _, text := range []string{
		"", "Bash(", "Bash()", "Bash(ls) x", "(ls)", "Read, Edit", "Bash ls", "Bash(command:rm *)", "Read(file_path:x)", "Read([a)", "Read(!x)", "Read(~bob/x)",
		"WebFetch(example.com)", "WebFetch(https://example.com)", "WebFetch(domain:https://example.com)", "WebFetch(domain:example.com:80)", "mcp__git__push(main)",
	} {
		if _, err := ParseRule(text); err == nil || !strings.Contains(err.Error(), text) {
			t.Errorf("ParseRule(%q) error = %v, want one that quotes the rule", text, err)
		}
	}
}

func TestParseMode(t *testing.T) {
	for text, want := range map[string]Mode{
		"": Default, "manual": Default, "accept_edits": AcceptEdits, "dontAsk": DontAsk, "PLAN": Plan, "acceptAll": Bypass, "yesAlways": Bypass, "auto": "",
	} {
		if got, err := ParseMode(text); got != want || (err != nil) != (want == "") {
			t.Errorf("ParseMode(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}
