//go:build unix

package permission

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// workspace makes a project inside a home folder, and returns the project's path.
func workspace(tb testing.TB) string {
	tb.Helper()
	home := tb.TempDir()
	tb.Setenv("HOME", home)
	for _, name := range strings.Fields(`.ssh/id notes.txt lib/util.go work/.env work/main.go work/go.mod work/.git/config
		work/docs/guide.md work/src/app.go work/src/docs/api.md work/deploy/.env work/deploy/secrets/key`) {
		name = filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o750), os.WriteFile(name, nil, 0o600)); err != nil {
			tb.Fatal(err)
		}
	}
	for link, target := range map[string]string{
		"out": "../lib", "envlink": ".env", "dangling": "../new.txt", "docs/escape": "../src", "gitlink": ".git", "loop": "loop",
	} {
		if err := os.Symlink(target, filepath.Join(home, "work", link)); err != nil {
			tb.Fatal(err)
		}
	}
	return filepath.Join(home, "work")
}

// cases maps an effect to the subjects that must get it.
type cases map[Effect][]string

func (c cases) run(t *testing.T, p Policy, request func(string) Request) {
	t.Helper()
	p.Dirs = append([]string{workspace(t)}, p.Dirs...)
	for want, subjects := range c {
		for _, subject := range subjects {
			r := request(subject)
			v := p.Check(r)
			if v.Effect != want || (v.Reason == "") != (want == Allow) {
				t.Errorf("%s %q = %v (%s), want %v", r.Tool, subject, v.Effect, v.Reason, want)
			}
			always := p
			always.Allow = v.Suggest
			if len(v.Suggest) > 0 && always.Check(r).Effect != Allow {
				t.Errorf("%s %q: the suggested rules %v do not allow it", r.Tool, subject, v.Suggest)
			}
		}
	}
}

func bash(command string) Request { return Request{Tool: "Bash", Command: command} }
func reading(name string) Request {
	return Request{Tool: "Read", ReadOnly: true, Reads: []string{name}}
}
func writing(name string) Request { return Request{Tool: "Write", Writes: []string{name}} }

func TestPaths(t *testing.T) {
	t.Run("reads by default", func(t *testing.T) {
		cases{
			Allow: {"main.go", ".", "src/../go.mod", "missing/file", "envlink", "../work/main.go", "loop"},
			Ask:   {"../notes.txt", "/etc/hosts", "out/util.go", "out/../notes.txt", "../workshop/x", "src/../../notes.txt", "../a[1]*.txt"},
		}.run(t, Policy{}, reading)
	})
	t.Run("read deny rules", func(t *testing.T) {
		cases{
			Allow: {"main.go", ".env.example", "src/docs/api.md", "../notes.txt", "secrets.go"},
			Deny:  {".env", "./.env", "deploy/.env", "src/../.env", "envlink", "../.ssh/id", "out/../.ssh/id", "deploy/secrets/key", "deploy/secrets", "docs/guide.md", "../lib/.env", "a/b.pem"},
		}.run(t, Policy{Mode: Bypass, Deny: MustRules("Read(./.env)", "Read(~/.ssh/**)", "Read(secrets/**)", "Read(/docs)", "Read(*.pem)")}, reading)
	})
	t.Run("edit rules", func(t *testing.T) {
		cases{
			Allow: {"docs/new.md", "docs/a/b/c.md", "notes.txt", "src/notes.txt"},
			Ask:   {"main.go", "src/docs/api.md", "docs/../main.go", "docs/escape/app.go", "../notes.txt", "out/util.go", ".git/x.txt"},
			Deny:  {"docs/.env", "docs/go.sum"},
		}.run(t, Policy{Allow: MustRules("Edit(docs/**)", "Edit(*.txt)", "Edit(out/**)"), Deny: MustRules("Read(.env)", "Write(go.sum)")}, writing)
	})
	t.Run("bare allow rules", func(t *testing.T) {
		inside := cases{Allow: {"main.go"}, Ask: {"../notes.txt", "out/util.go"}}
		inside.run(t, Policy{Allow: MustRules("Read")}, reading)
		inside.run(t, Policy{Allow: MustRules("Write")}, writing)
		inside.run(t, Policy{Allow: MustRules("Edit")}, writing)
		cases{Allow: {"../notes.txt"}}.run(t, Policy{Allow: MustRules("Read(//**)")}, reading)
	})
	t.Run("acceptEdits", func(t *testing.T) {
		cases{
			Allow: {"main.go", "new/deep/file", ".gitignore", ".github/ci.yml"},
			Ask:   {"../notes.txt", "dangling", "out/new.go", ".git/hooks/pre-commit", "gitlink/config", ".claude/settings.json", ".Claude/x", "src/.mcp.json"},
		}.run(t, Policy{Mode: AcceptEdits}, writing)
	})
}

func TestRootAndDirs(t *testing.T) {
	work := workspace(t)
	home := filepath.Dir(work)
	rule := MustRules("Edit(/lib/*.go)")
	rule[0].Root = home
	if v := (Policy{Dirs: []string{work}, Allow: rule}).Check(writing("../lib/util.go")); v.Effect != Allow {
		t.Errorf("a rule from another root: %+v", v)
	}
	if v := (Policy{Dirs: []string{work, filepath.Join(home, "lib")}}).Check(reading("out/util.go")); v.Effect != Allow {
		t.Errorf("a link into the second directory: %+v", v)
	}
	hidden := Policy{Dirs: []string{work}, Deny: MustRules("Read(.env)", "Edit(*.go)"), Ask: MustRules("Read(docs/**)")}.Unreadable()
	for name, want := range map[string]bool{"deploy/.env": true, "docs/guide.md": true, "main.go": false} {
		if got := hidden(filepath.Join(work, name)); got != want {
			t.Errorf("Unreadable(%s) = %v, want %v", name, got, want)
		}
	}
}

func TestModes(t *testing.T) {
	hooked := func(r Request) Request { r.PreApproved = true; return r }
	modes := []Mode{Default, AcceptEdits, DontAsk, Plan, Bypass}
	policy := Policy{
		Dirs:  []string{workspace(t)},
		Allow: MustRules("Bash(touch *)"), Ask: MustRules("Bash(git push *)"), Deny: MustRules("Bash(curl *)"),
	}
	for _, tc := range []struct {
		request Request
		want    [5]Effect
	}{
		{bash("touch x"), [5]Effect{Allow, Allow, Allow, Deny, Allow}},
		{hooked(bash("curl x")), [5]Effect{Deny, Deny, Deny, Deny, Deny}},
		{hooked(bash("git push")), [5]Effect{Ask, Ask, Deny, Deny, Ask}},
		{bash("mkdir x"), [5]Effect{Ask, Allow, Deny, Deny, Allow}},
		{hooked(bash("make")), [5]Effect{Allow, Allow, Allow, Deny, Allow}},
		{bash("ls"), [5]Effect{Allow, Allow, Allow, Allow, Allow}},
		{bash("ls > x"), [5]Effect{Ask, Allow, Deny, Deny, Allow}},
		{hooked(bash("rm -rf ~")), [5]Effect{Ask, Ask, Deny, Deny, Ask}},
		{reading("../notes.txt"), [5]Effect{Ask, Ask, Deny, Ask, Allow}},
		{writing("x"), [5]Effect{Ask, Allow, Deny, Deny, Allow}},
		{hooked(writing(".claude/settings.json")), [5]Effect{Ask, Ask, Deny, Deny, Allow}},
		{Request{Tool: "lookup", ReadOnly: true}, [5]Effect{Allow, Allow, Allow, Allow, Allow}},
		{Request{Tool: "upload", Reads: []string{"main.go"}}, [5]Effect{Ask, Ask, Deny, Deny, Allow}},
	} {
		for i, mode := range modes {
			policy.Mode = mode
			if v := policy.Check(tc.request); v.Effect != tc.want[i] {
				t.Errorf("%s: %+v = %v (%s), want %v", mode, tc.request, v.Effect, v.Reason, tc.want[i])
			}
		}
	}
}

func TestOtherTools(t *testing.T) {
	cases{
		Allow: {"https://go.dev/doc", "https://GO.dev./", "http://go.dev:8080", "https://a.b.example.com"},
		Ask:   {"https://example.com", "https://go.dev.example.net", "https://go.dev@example.net", "https://notexample.com", "https://ｂad.example.com", "::"},
		Deny:  {"https://bad.example.com/x", "https://BAD.example.com."},
	}.run(t, Policy{Allow: MustRules("WebFetch(domain:go.dev)", "WebFetch(domain:*.example.com)"), Deny: MustRules("WebFetch(domain:bad.example.com)")},
		func(url string) Request { return Request{Tool: "WebFetch", ReadOnly: true, URL: url} })

	cases{
		Allow: {"mcp__docs__search", "mcp__git__get_file"},
		Ask:   {"mcp__docs2__search", "mcp__git__push"},
		Deny:  {"mcp__docs__delete_page"},
	}.run(t, Policy{Allow: MustRules("mcp__docs", "mcp__git__get_*"), Deny: MustRules("mcp__*__delete_*")},
		func(tool string) Request { return Request{Tool: tool} })

	cases{
		Allow: {`reviewer {"model":"haiku"}`},
		Ask:   {`writer {}`},
		Deny:  {`deployer {}`, `reviewer {"model":"opus"}`, `reviewer {"MODEL":"opus"}`},
	}.run(t, Policy{Allow: MustRules("Agent(reviewer)"), Deny: MustRules("Task(deployer)", "Agent(model:opus)")},
		func(call string) Request {
			name, input, _ := strings.Cut(call, " ")
			return Request{Tool: "Agent", Subject: name, Input: json.RawMessage(input)}
		})
}

func TestHides(t *testing.T) {
	p := Policy{Deny: MustRules("Write", "mcp__git", "Bash(rm *)")}
	for tool, want := range map[string]bool{"Write": true, "mcp__git__push": true, "mcp__github__push": false, "Bash": false} {
		if got := p.Hides(tool); got != want {
			t.Errorf("Hides(%s) = %v, want %v", tool, got, want)
		}
	}
}

func TestInvalidPolicyDenies(t *testing.T) {
	for _, p := range []Policy{
		{Mode: "auto"}, {Allow: MustRules("*")}, {Allow: MustRules("mcp__*")},
		{Allow: MustRules("lookup(id:1)")}, {Deny: []Rule{{Tool: "Read", Spec: "[a"}}},
	} {
		if p.Validate() == nil || p.Check(Request{Tool: "lookup", ReadOnly: true}).Effect != Deny {
			t.Errorf("%+v was accepted", p)
		}
	}
}
