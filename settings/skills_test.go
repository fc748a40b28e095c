package settings_test

import (
	"testing"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
	"github.com/ferrule/ferrule/permission"
	"github.com/ferrule/ferrule/settings"
)

func TestSkillFromAnyFolder(t *testing.T) {
	f := lay(t, files{
		"kit/pdf/SKILL.md":    "---\ndescription: >\n  Fills\n  forms.\narguments: [file, page]\n---\nBODY $file/$page/$0/$ARGUMENTS[1] costs $5 in ${CLAUDE_SKILL_DIR}",
		"kit/pdf/more.md":     "DETAIL",
		"kit/deploy/skill.md": "---\ndisable-model-invocation: true\n---\nShip it",
	})
	f.opts = settings.Options{Skills: []string{f.path("kit")}}
	more := read(f.path("kit/pdf/more.md"))
	calls := f.apply().calls("go", more, llmtest.Call("Skill", input{"skill": "pdf", "args": `"a b.pdf" 2`}), more, llmtest.Call("Skill", input{"skill": "deploy"}))
	holds(t, f.model.Requests()[0].Tools, "pdf: Fills forms.", "!BODY", "!deploy")
	holds(t, calls[0].Text(), "permission denied")
	holds(t, calls[1].Text(), "BODY a b.pdf/2/a b.pdf/2 costs $5 in "+f.path("kit/pdf"))
	holds(t, calls[2].Text(), "DETAIL")
	holds(t, calls[3].Text(), "there is no skill")

	f.opts.Skills = []string{f.path("user")}
	_, err := settings.Apply(f.agent, f.opts)
	holds(t, err, "there is no SKILL.md")
}

func TestSlashCommands(t *testing.T) {
	needBash(t)
	f := lay(t, files{
		"project/.claude/commands/git/fix.md": "---\nargument-hint: [issue] [priority]\n---\nFix $ARGUMENTS. !`echo IN''LINE` !`touch made` !`echo $0`",
		"project/.claude/commands/plain.md":   "COMMAND", "user/skills/plain/SKILL.md": "SKILL",
	}).apply()
	holds(t, f.applied.Commands, "git:fix", "[issue] [priority]")
	for prompt, wants := range map[string][]string{
		"/git:fix 12 !`echo X''Y`": {"Fix 12 !`echo X''Y`. INLINE", "`touch made` belongs here", "`echo 12` belongs here"},
		"/plain\nextra":            {"SKILL", "ARGUMENTS: extra", "!COMMAND"},
		"/etc/hosts is odd":        {"/etc/hosts is odd", "!command"},
	} {
		f.calls(prompt)
		holds(t, llmtest.LastText(f.model.Requests()[0]), wants...)
	}
}

func TestAllowedToolsNeedAPersonOrARule(t *testing.T) {
	needBash(t)
	f := lay(t, files{"project/.claude/skills/mk/SKILL.md": "---\nallowed-tools: Bash(touch *) Bash(mkdir:*)\ndisallowed-tools: Bash(touch c)\n---\nMake it"}).apply()
	use := llmtest.Call("Skill", input{"skill": "mk"})
	if calls := f.calls("go", use, bash("touch a")); !calls[1].Denied {
		t.Error("the model widened its own permissions")
	}
	if calls := f.calls("/mk", bash("touch a && mkdir b"), bash("touch a; rm a"), bash("touch c")); calls[0].Failed || !calls[1].Denied || !calls[2].Denied {
		t.Errorf("after the command: %+v", calls)
	}
	f.agent.Policy.Allow = permission.MustRules("Skill(mk)")
	if calls := f.calls("go", use, bash("touch a")); calls[1].Failed {
		t.Errorf("with a rule: %+v", calls)
	}

	f.agent.Model = llmtest.Script(llmtest.Say("ok"), bash("touch a"), llmtest.Say("ok"))
	session, _ := f.agent.Open(t.Context(), nil)
	defer session.Close()
	_, _ = session.Run(t.Context(), "/mk")
	result, _ := session.Run(t.Context(), "next")
	holds(t, llm.TextOf(result.Calls[0].Output), "permission denied")
}
