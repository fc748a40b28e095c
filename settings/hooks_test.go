package settings_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/settings"
)

// hooked returns an agent with one hook and no .claude folder.
func hooked(t *testing.T, event string, entry input, allow ...string) *fixture {
	needBash(t)
	f := lay(t, nil)
	data, _ := json.Marshal(input{"env": input{"STAGE": "test"}, "hooks": input{event: []input{{"hooks": []input{entry}}}}})
	f.opts, f.agent.Policy.Allow = settings.Options{JSON: data}, permission.MustRules(allow...)
	return f.apply()
}

func says(answer string) string { return "echo '" + answer + "'" }

func decides(word string) string {
	return says(`{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"` + word + `","permissionDecisionReason":"because"}}`)
}

func TestPreToolUse(t *testing.T) {
	for command, want := range map[string]string{
		"true":                                    "RAN",
		"echo just logging":                       "RAN",
		"sleep 1 &":                               "RAN",
		"echo not that >&2; exit 2":               "denied: not that",
		decides("allow") + "; exit 2":             "denied",
		decides("deny"):                           "denied: because",
		decides("deny") + "; exit 1":              "denied: because",
		decides("ask"):                            "nobody to ask",
		says(`{"decision":"block","reason":"r"}`): "denied: r",
		says(`{"hookSpecificOutput":{"updatedInput":{"command":"echo OTHER"}}}`):             "OTHER",
		says(`{"hookSpecificOutput":{"updatedInput":null,"additionalContext":"take care"}}`): "take care",

		"echo oops >&2; exit 1":           "denied: a PreToolUse hook failed: exit status 1: oops",
		decides("allow") + "; exit 1":     "hook failed",
		"./missing.sh":                    "hook failed",
		"kill -9 $$":                      "hook failed",
		says(`{"decision":`):              "hook failed",
		decides("maybe"):                  "hook failed",
		"echo banner; " + decides("deny"): "hook failed",
	} {
		t.Run(command, func(t *testing.T) {
			holds(t, hooked(t, "PreToolUse", input{"command": command}).calls("go", bash("echo RAN"))[0].Text(), want)
		})
	}
	f := hooked(t, "PreToolUse", input{"command": "sleep 60", "timeout": 0.05})
	holds(t, f.calls("go", bash("echo RAN"))[0].Text(), "no answer in 50ms")

	calls := hooked(t, "PreToolUse", input{"command": decides("allow"), "if": "Bash(touch *)"}).calls("go", bash("touch a"), bash("mkdir b"))
	if calls[0].Failed || !calls[1].Denied {
		t.Errorf("a hook with a condition: %+v", calls)
	}
}

func TestWhatAScriptIsGiven(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "dummy")
	f := hooked(t, "PostToolUse", input{"command": `cat >> "$CLAUDE_PROJECT_DIR/../log"; echo "[$STAGE$GITHUB_TOKEN $PWD]" >> ../log`}, "Write", "Bash")
	f.calls("go", llmtest.Call("Write", input{"file_path": "a.go", "content": "x"}), bash("echo hi && true"), read("a.go"))
	path := f.path("project/a.go")
	holds(t, f.read("log"), `"hook_event_name":"PostToolUse"`, `"session_id":"`, `"transcript_path":"/`, `"permission_mode":"default"`, `"tool_use_id":"`,
		`"cwd":"`+f.path("project"), `"file_path":"`+path, `"filePath":"`+path, `"stdout":"hi`, "hi && true", `"file":{"content":"x`, "[test "+f.path("project")+"]")
}

func TestOtherEvents(t *testing.T) {
	for _, event := range []string{"SessionStart", "UserPromptSubmit"} {
		f := hooked(t, event, input{"command": "echo", "args": []string{"on branch; main"}})
		f.calls("go")
		holds(t, llmtest.LastText(f.model.Requests()[0]), "on branch; main")

		f = hooked(t, event, input{"command": "exit 1"})
		f.calls("go")
		holds(t, f.notices, "exit status 1")
	}
	for _, command := range []string{"echo halt >&2; exit 2", says(`{"continue":false,"stopReason":"halt"}`)} {
		_, err := hooked(t, "UserPromptSubmit", input{"command": command}).run("go")
		if holds(t, err, "halt"); !errors.Is(err, ferrule.ErrBlocked) {
			t.Errorf("%s: %v", command, err)
		}
	}
	for command, wants := range map[string][]string{
		"echo lint failed >&2; exit 2": {"secret", "lint failed"},
		says(`{"hookSpecificOutput":{"updatedToolOutput":{"stdout":"masked","stderr":""}}}`): {"masked", "!secret", "!stdout"},
	} {
		holds(t, hooked(t, "PostToolUse", input{"command": command}).calls("go", bash("echo secret"))[0].Text(), wants...)
	}
	f := hooked(t, "PermissionRequest", input{"command": says(`{"hookSpecificOutput":{"decision":{"behavior":"allow"}}}`)})
	if call := f.calls("go", bash("touch a"))[0]; call.Failed {
		t.Error(call.Text())
	}
	f = hooked(t, "SessionEnd", input{"command": "cat > ../log", "async": true})
	f.calls("go")
	holds(t, f.read("log"), `"reason":"other"`)
}

func TestStopHookReadsTheTranscript(t *testing.T) {
	f := hooked(t, "Stop", input{"command": `in=$(cat); case $in in *'"stop_hook_active":true'*) exit;; esac
		path=${in#*'"transcript_path":"'}; path=${path%%\"*}; printf %s "$path" > ../path; tail -1 "$path" >&2; exit 2`})
	f.calls("go", llmtest.Say("first try"))
	holds(t, llmtest.LastText(f.model.Requests()[1]), `"type":"assistant"`, `"text":"first try"`)
	if _, err := os.Stat(f.read("path")); err == nil {
		t.Error("the transcript outlived its session")
	}
}

func TestSharedHookRunsOnce(t *testing.T) {
	needBash(t)
	text := `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"printf x >> ../log"}]}]}}`
	f := lay(t, files{"user/settings.json": text, projectSettings: text, "project/.claude/settings.local.json": text}).apply()
	if f.calls("go"); f.read("log") != "x" {
		t.Errorf("it ran %d times", len(f.read("log")))
	}
}

func TestHTTPHook(t *testing.T) {
	t.Setenv("HOOK_TOKEN", "given")
	t.Setenv("OTHER_TOKEN", "withheld")
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		holds(t, string(body), `"tool_name":"Bash"`)
		holds(t, r.Header.Get("Authorization"), "Bearer given", "!withheld")
		switch r.URL.Path {
		case "/deny":
			fmt.Fprint(w, `{"hookSpecificOutput":{"permissionDecision":"deny","permissionDecisionReason":"policy"}}`)
		case "/moved":
			http.Redirect(w, r, "/ok", http.StatusFound)
		}
	}))
	defer web.Close()
	for path, want := range map[string]string{"/ok": "RAN", "/deny": "denied: policy", "/moved": "hook failed"} {
		f := hooked(t, "PreToolUse", input{
			"type": "http", "url": web.URL + path, "allowedEnvVars": []string{"HOOK_TOKEN"},
			"headers": input{"Authorization": "Bearer $HOOK_TOKEN${OTHER_TOKEN}"},
		})
		holds(t, f.calls("go", bash("echo RAN"))[0].Text(), want)
	}
}
