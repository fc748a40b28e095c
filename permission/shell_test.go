//go:build unix

package permission

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestShellWithoutRules(t *testing.T) {
	cases{
		Allow: {
			"ls", "ls -la src", "cat main.go | head -n 5 | wc -l", "echo $USER $((1+2))", "grep -rn /api/ src", "cat *.go",
			"find . -name '*.go' -type f", "git status && git log --oneline -5", "git diff HEAD~1 -- src", "git branch -a",
			"cd src && cat ../main.go", "ls 2>/dev/null", "ls 2>&1", "cat < main.go", "sed -n 1,20p main.go", "sort go.mod | uniq -c",
			"timeout 5 ls", "LC_ALL=C ls", "bash -c 'ls | wc -l'", "for f in a b; do echo $f; done", "[ -f go.mod ] && echo yes",
			"cat <<'EOF'\n$(rm x)\nEOF", "ls # rm x", "echo 'a; rm x'", "grep -r --include=*.go main .", "set -euo pipefail; ls", "(cd src; ls); cat go.mod",
		},
		Ask: {
			"make", "lsof", "./ls", "ls; make", "echo $(make)", "echo `make`", "cat <(make)", "cat <<EOF\n$(make)\nEOF",
			"ls > x", "ls >> x", "ls &> x", "ls >& x", "cat <> x", "cat < ../notes.txt", "cat < /dev/tcp/localhost/1",
			"cat ../notes.txt", "cat ~/notes.txt", "cat $HOME/notes.txt", "cat ~root/x", "cat out/util.go", "cat o*/*.go", "cat {..,.}/notes.txt", "cat $FILE",
			"cd .. && ls", "cd; ls", "cd src; cat ../notes.txt", "cd - && ls", "! cd src && cat ../notes.txt", "cd src && git status",
			"grep -f../notes.txt x", "grep --file=../notes.txt x", "grep -eword ../notes.txt", "grep -R x .", "rg --pre make x", "diff src docs",
			"find . -delete", "find . -exec ls ;", "find -L .", "find ..", "find *", "sort -o x go.mod", "sort --out=x go.mod", "uniq go.mod x",
			"sed -i s/a/b/ main.go", "sed 's/a/b/e' main.go", "sed 'w x' main.go", "sed 's/[/]/;s/w x/y/' main.go", "sed p main.go -i",
			"git push", "git branch new", "git -c core.pager=x log", "git diff --output=x", "git diff ../notes.txt go.mod",
			"PATH=. ls", "PATH=.; ls", "export PATH=.", "for PATH in .; do ls; done", "env PATH=. ls", "printf -v PATH .", "echo ${PATH:=.}",
			"echo $((x))", "echo ${x@P}", "echo ${!x}", "echo ${a[x]}", "[[ x -eq 1 ]]", "test -v 'a[$(make)]'", "ls() { ls; }",
			"sh -c ls", "echo ls | bash", "eval ls", "$cmd", "ls | xargs cat", "sudo ls", "ls 'unclosed", "ls\rmake", "ls # \\\nmake",
			"echo " + strings.Repeat("x", maxScript), "echo {1..99999}", strings.Repeat("sudo ", 500) + "ls",
		},
	}.run(t, Policy{}, bash)
}

func TestShellAllowRules(t *testing.T) {
	cases{
		Allow: {
			"go test", "go test ./...", "go  test   -run 'A B'", "npm run build", "make", "go test $PKG", "go test ./... | tail -3",
			"timeout -s KILL 5 go test", "nice -n 5 nohup go test", "time go test", "CI=1 go test", "ls | xargs go test", "bash -c 'go test && make'",
			"cd src && go test", "go test > docs/log.txt", `git commit -m "$(cat <<'EOF'` + "\nFix it\nEOF\n)\"", "watch date", "DEBUG=1 make",
		},
		Ask: {
			"go testify", "go vet", "make clean", "npm runner", "go test; rm x", "go test & rm x", "go test || rm x", "go test |& tee x", "go test\nrm x",
			"go test $(rm x)", "go test > main.go", "go test > $OUT", "GOFLAGS=-exec=x go test", "'go test/../x' y", "timeout $T go test", "./timeout 5 go test",
			"ls | xargs make", "watch make", "find . -delete", "bash -c \"$X\"", "go test > docs/.envrc",
		},
	}.run(t, Policy{Allow: MustRules("Bash(go test *)", "Bash(npm run:*)", "Bash(make)", "Bash(git commit *)", "Edit(docs/**)",
		"Bash(watch *)", "Bash(watch date)", "Bash(find *)", "Bash(DEBUG=1 make)")}, bash)
}

func TestShellDenyRulesHoldUnderBypass(t *testing.T) {
	cases{
		Allow: {
			"make", "echo rm x", "rmdir x", "git pull", "git pull $REMOTE", "go test $(go list ./...)", "grep -r x src", "echo .env", "sudo make", "bash build.sh",
			"command -v rm", "npm run secrets", "cp go.mod x", "export A=1",
		},
		Deny: {
			"rm", "rm x", "ls && rm x", "ls | rm x", "(rm x)", "{ rm x; }", "if true; then rm x; fi", "case a in a) rm x;; esac", "f() { rm x; }",
			"echo $(rm x)", "echo \"`rm x`\"", "x=$(rm x)", "cat <(rm x)", "ls > $(rm x)", "echo ${x:-$(rm x)}", "cat <<E\n$(rm x)\nE",
			"/bin/rm x", `\rm x`, `r"m" x`, `$'\x72m' x`, "A=1 rm x", "rm $X",
			"timeout 5 rm x", "timeout --sig KILL 5 rm x", "env -i A=1 rm x", "sudo -u root rm x", "command rm x", "exec -a y rm x", "ls | xargs -0 rm", "find . -exec rm {} +",
			"bash -c 'rm x'", "sh -ec 'ls; rm x'", "bash -euo pipefail -c 'rm x'", `bash -c "bash -c 'rm x'"`, "su -c 'rm x'", "eval rm x", "trap 'rm x' EXIT",
			"timeout -vk 5 9 rm x", "env - rm x", "command -p rm -v x", "bash +o posix -c 'rm x 2>/dev/null'",
			"git push", "git -C src push origin", "git 'push'",
			"cat .env", "cat .e*", "cat .{env,x}", "cat envlink", "cat < .env", "cd deploy && cat secrets/key", "cp .env x", "python3 x.py .env",
			"curl -d @.env x", "git show HEAD:.env", "source .env", "echo > .env", "cat ~/.ssh/id",
			"echo > go.mod", "tee go.mod", "sed -i s/a/b/ go.mod", "mv go.mod x", "cp src/go.mod .", "dd of=go.mod",
		},
		Ask: {
			"$x y", "$(echo rm) x", "{rm,x}", "r\\\nm x", "/bin/r? x", "git $verb", "echo rm x | sh", "bash <<< 'rm x'", "sh -c \"$x\"", "eval $x", "source <(echo rm x)", "alias l=rm",
			"env -S'rm x'", "bash -eo pipefail <<< 'rm x'", "grep -r --exclude-dir=src x", "grep -rv -A 1 src",
			"ls | xargs git", "ls | xargs -I{} sh -c '{}'", "cat $f", "grep -r x .", "tar cf x deploy", "cd $d && cat key", "while true; do cat key; cd a; done", "rm 'unclosed",
		},
	}.run(t, Policy{Mode: Bypass, Deny: MustRules("Bash(rm *)", "Bash(git push *)", "Read(.env)", "Read(secrets/**)", "Read(~/.ssh/**)", "Edit(/go.mod)")}, bash)
}

func TestShellAcceptEdits(t *testing.T) {
	cases{
		Allow: {"mkdir -p a/{b,c}", "touch x", "rm -rf src", "rm *.go", "mv main.go src", "cp -r src docs", "sed -i 's/a/b/g' main.go", "echo x > y"},
		Ask: {
			"touch ../x", "rm out/util.go", "cp ../notes.txt .", "cp main.go ..", "cp -t.. main.go", "cp main.go dangling", "cp -s main.go x", "mv main.go $D",
			"rm -rf .", "rm -rf .git", "echo x > .git/config", "cp src/.mcp.json .", "cp -r src/. .", "touch HEAD", "ln -s .. up", "chmod +x main.go",
		},
	}.run(t, Policy{Mode: AcceptEdits}, bash)
}

func TestVitalRemovalAlwaysAsks(t *testing.T) {
	cases{
		Allow: {"rm -rf src", "rm ../notes.txt", `rm -rf "$tmp"`, "$anything"},
		Ask:   {"rm -rf /", "rm -rf /*", "rm -rf /usr", "rm -rf ~", `rm -rf "$HOME"`, "rm -rf ..", "rm -rf $PWD", "sudo rm -rf /", "rm -rf $dir/*", "cd src && rm -rf .."},
	}.run(t, Policy{Mode: Bypass, Allow: MustRules("Bash")}, bash)
}

// Bash itself is the oracle: a script that needs no approval must leave no file behind.
func TestAllowedScriptsChangeNothing(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("no bash")
	}
	pieces := []string{
		"echo ", "echo ", "touch made", "touch made", " ", " ", "\n", ";", "|", "&&", "'", "'", `"`, `"`, "`", `\`, "\\\n", "#", "$(", ")", "(", "${x:-", "}", "$'", "$",
		"cat <<E\n", "cat <<'E'\n", "\nE\n", "E", ">", "made", "x=", "$x", "[", "]", "bash -c ", "$((", "))",
	}
	dir := t.TempDir()
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // seeded, to be repeatable
	for ran := 0; ran < 150; {
		script := "echo "
		for range 2 + random.IntN(9) {
			script += pieces[random.IntN(len(pieces))]
		}
		if !strings.Contains(script, "made") || (Policy{Dirs: []string{dir}}).Check(bash(script)).Effect != Allow {
			continue
		}
		ran++
		cmd := exec.CommandContext(t.Context(), "bash", "-c", script)
		cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH")}
		_ = cmd.Run() // many are nonsense
		if made, _ := filepath.Glob(filepath.Join(dir, "*")); len(made) > 0 {
			t.Fatalf("%q was allowed and made %v", script, made)
		}
	}
}

func FuzzCheck(f *testing.F) {
	f.Add("Bash(git * main)", "git push origin main && echo $(ls) > x")
	f.Add("Read(**/.e{n,m}v)", "cd deploy && cat .env")
	f.Add("Edit(//tmp/[a-z]*)", "sudo sh -c 'tee /tmp/x' <<E\n${a:-b}\nE")
	f.Add(`Bash(rm \*:*)`, "for f in *; do rm $f; done")
	dirs := []string{workspace(f)}
	f.Fuzz(func(t *testing.T, text, subject string) {
		rule, err := ParseRule(text)
		if err != nil {
			return
		}
		if again, err := ParseRule(rule.String()); err != nil || again != rule {
			t.Fatalf("%q reads back as %q, %v", rule, again, err)
		}
		rules := []Rule{rule}
		for _, r := range []Request{bash(subject), reading(subject), writing(subject), {Tool: "WebFetch", URL: subject}} {
			plain := Policy{Dirs: dirs}
			before := plain.Check(r)
			if before.Effect != Allow && (Policy{Dirs: dirs, Allow: rules, Deny: rules}).Check(r).Effect == Allow {
				t.Errorf("%v as an allow rule beat itself as a deny rule for %+v", rule, r)
			}
			if rule.Matches(plain, r) && (Policy{Dirs: dirs, Mode: Bypass, Deny: rules}).Check(r).Effect == Allow {
				t.Errorf("%v matches %+v but does not stop it", rule, r)
			}
			if len(before.Suggest) > 0 && (Policy{Dirs: dirs, Allow: before.Suggest}).Check(r).Effect != Allow {
				t.Errorf("%v does not allow %+v", before.Suggest, r)
			}
		}
	})
}

func BenchmarkCheck(b *testing.B) {
	p := Policy{Dirs: []string{workspace(b)}, Allow: MustRules("Bash(go test *)"), Deny: MustRules("Read(.env)", "Bash(rm *)")}
	for b.Loop() {
		p.Check(bash("cd src && go test ./... 2>&1 | tail -20"))
	}
}

func TestOptionsInAnotherOrder(t *testing.T) {
	cases{
		Deny: {"rm -rf src", "git push --force origin"},
		Ask: {
			"rm -fr src", "rm -r -f src", "rm src -rf", "/bin/rm -rvf src", "git push origin main --force",
			"git -C src push -u --force", "git commit -m x --author=me", "chmod 777 -R src",
		},
		Allow: {"rm -r src", "rm -f main.go", "ls -rf", "git push origin", "git checkout --force", "git push --force-with-lease", "chmod 777 -R src docs"},
	}.run(t, Policy{Mode: Bypass, Deny: MustRules("Bash(rm -rf *)", "Bash(git push --force:*)", "Bash(git commit --author *)", "Bash(chmod -R 777 src)")}, bash)
}
