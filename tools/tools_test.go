package tools

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/publicweb"
	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/permission"
)

// A project is a folder of files with a session's worth of state.
type project struct {
	*testing.T
	dir     string
	options Options
	call    ferrule.Call
}

func newProject(t *testing.T, files map[string]string) *project {
	t.Helper()
	p := &project{T: t, dir: t.TempDir(), options: Options{CacheDir: t.TempDir()}}
	p.call = ferrule.Call{Scope: new(ferrule.Scope), Policy: permission.Policy{Dirs: []string{p.dir}}}
	t.Cleanup(func() { _ = p.call.Scope.Close() })
	for name, content := range files {
		p.write(name, content)
	}
	return p
}

func (p *project) write(name, content string) {
	p.Helper()
	if err := saveFile(filepath.Join(p.dir, name), []byte(content)); err != nil {
		p.Fatal(err)
	}
}

func (p *project) wantFile(name, want string) {
	p.Helper()
	if got, _ := os.ReadFile(filepath.Join(p.dir, name)); string(got) != want {
		p.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func (p *project) invoke(name, input string) (ferrule.Output, error) {
	tools, err := p.options.Named(name)
	if err != nil {
		return ferrule.Output{}, err
	}
	call := p.call
	call.Input = json.RawMessage(input)
	return tools[0].Invoke(p.Context(), call)
}

func (p *project) want(name, input, want string) {
	p.Helper()
	out, err := p.invoke(name, input)
	if got := strings.TrimSpace(llm.TextOf(out.Blocks)); err != nil || got != want {
		p.Errorf("%s %s = %.500q, %v\nwant %.500q", name, input, got, err, want)
	}
}

func (p *project) wantError(name, input, want string) {
	p.Helper()
	if _, err := p.invoke(name, input); err == nil || !strings.Contains(err.Error(), want) {
		p.Errorf("%s %s: error %v, want %q", name, input, err, want)
	}
}

func TestNamed(t *testing.T) {
	var got []string
	for _, tool := range Must(append(Names(), "Read")...) {
		got = append(got, tool.Name)
	}
	if !slices.Equal(got, Names()) {
		t.Errorf("got %v, want %v", got, Names())
	}
	if _, err := (Options{}).Named("bash"); err == nil || !strings.Contains(err.Error(), "Bash") {
		t.Errorf("error = %v, want a hint", err)
	}
}

func pngOfWidth(t *testing.T, width int) string {
	t.Helper()
	var data bytes.Buffer
	if err := png.Encode(&data, image.NewGray(image.Rect(0, 0, width, 1))); err != nil {
		t.Fatal(err)
	}
	return data.String()
}

func TestRead(t *testing.T) {
	p := newProject(t, map[string]string{
		"plain": "a\né\n", "crlf": "a\r\né", "bom": "\ufeffa\né\n", "utf16": "\xff\xfea\x00\n\x00\xe9\x00",
		"empty": "", "latin1": "\xe9", "binary": "a\x00b", "long": strings.Repeat("x", 200_000) + "\nend\n",
		"shot": pngOfWidth(t, 1), "wide": pngOfWidth(t, 9000), "doc": "%PDF-1.4\n%%EOF", "cut": "%PDF-1.4\n",
	})
	for _, name := range []string{"plain", "crlf", "bom", "utf16"} {
		p.want("Read", `{"file_path":"`+name+`"}`, "1\ta\n2\té")
	}
	p.want("Read", `{"file_path":"plain","limit":1}`, "1\ta\n[Lines 1 to 1 of 2.]")
	p.want("Read", `{"file_path":"long"}`, "1\t"+strings.Repeat("x", maxLine)+" [line cut short]\n2\tend")
	p.want("Read", `{"file_path":"latin1"}`, "1\t\uFFFD\n[The file is not UTF-8. Each \uFFFD stands for bytes that Write would lose.]")
	p.want("Read", `{"file_path":"empty"}`, "[The file is empty.]")
	p.wantError("Read", `{"file_path":"plain","offset":3}`, "past the last line")
	for name, want := range map[string]string{"binary": "binary", ".": "folder", "wide": "scale it down", "cut": "damaged"} {
		p.wantError("Read", `{"file_path":"`+name+`"}`, want)
	}
	for name, want := range map[string]string{"shot": "image/png", "doc": "application/pdf"} {
		if out, err := p.invoke("Read", `{"file_path":"`+name+`"}`); err != nil || out.Blocks[0].MediaType != want {
			t.Errorf("Read %s = %v, %v; want %s", name, out, err, want)
		}
	}
}

func TestReadPages(t *testing.T) {
	p := newProject(t, map[string]string{"doc": "%PDF-1.4\n%%EOF", "plain": "a"})
	p.want("Read", `{"file_path":"doc","pages":"2"}`, "[Pages cannot be picked out here, so this is the whole PDF.]")
	p.options.PDFText = func(_ context.Context, _ []byte, pages []int) (string, error) { return fmt.Sprint(pages), nil }
	p.want("Read", `{"file_path":"doc","pages":"1-3, 7"}`, "[1 2 3 7]\n[The text of pages 1-3, 7, without pictures.]")
	p.wantError("Read", `{"file_path":"plain","pages":"1"}`, "only for a PDF")
	for pages, want := range map[string]string{"0": "write it as", "3-1": "write it as", "2-": "write it as", "1-20,30": "at most 20"} {
		p.wantError("Read", `{"file_path":"doc","pages":"`+pages+`"}`, want)
	}
}

func TestWriteKeepsUnseenContent(t *testing.T) {
	p := newProject(t, map[string]string{"a": "mine"})
	p.wantError("Write", `{"file_path":"a","content":"new"}`, "read it first")
	p.want("Read", `{"file_path":"a"}`, "1\tmine")
	p.write("a", "mine, later")
	p.wantError("Write", `{"file_path":"a","content":"new"}`, "read it first")
	p.want("Read", `{"file_path":"a"}`, "1\tmine, later")
	p.want("Write", `{"file_path":"a","content":"new"}`, "Changed a.")
	p.want("Write", `{"file_path":"a","content":"newer"}`, "Changed a.")
	p.want("Write", `{"file_path":"x/y/b","content":"deep"}`, "Created x/y/b.")
	p.wantFile("a", "newer")
	p.wantFile("x/y/b", "deep")
}

func TestEdit(t *testing.T) {
	p := newProject(t, map[string]string{"a": "x x\nooo\n", "dos": "\ufeffa\r\nb\r\ncaf\xe9\r\n"})
	p.wantError("Edit", `{"file_path":"a","old_string":"x","new_string":"y"}`, "occurs 2 times")
	p.wantError("Edit", `{"file_path":"a","old_string":"oo","new_string":"y"}`, "occurs 2 times")
	p.wantError("Edit", `{"file_path":"a","old_string":"z","new_string":"y"}`, "not found")
	p.wantError("Edit", `{"file_path":"a","old_string":"","new_string":"y"}`, "empty")
	p.wantError("Edit", `{"file_path":"gone","old_string":"x","new_string":"y"}`, "does not exist")
	out, err := p.invoke("Edit", `{"file_path":"a","old_string":"x","new_string":"$1","replace_all":true}`)
	if err != nil || !strings.Contains(out.Display.Diff[0].Patch, "-x x\n+$1 $1\n") {
		t.Errorf("Edit = %+v, %v; want a diff", out.Display, err)
	}
	p.wantFile("a", "$1 $1\nooo\n")
	p.want("Edit", `{"file_path":"dos","old_string":"a\nb","new_string":"a\nc\nb"}`, "Changed dos.")
	p.wantFile("dos", "\ufeffa\r\nc\r\nb\r\ncaf\xe9\r\n")
}

func TestGlob(t *testing.T) {
	p := newProject(t, map[string]string{".gitignore": "dist\n", "a.go": "", "src/b.go": "", "src/c/d.ts": "", "dist/e.go": "", "secret/f.go": ""})
	p.call.Policy.Deny = permission.MustRules("Read(/secret/*.go)")
	if err := os.Chtimes(filepath.Join(p.dir, "a.go"), time.Time{}, time.Unix(1e9, 0)); err != nil {
		t.Fatal(err)
	}
	p.want("Glob", `{"pattern":"*.go"}`, "src/b.go\na.go\n[Paths left out by permission rules: 1.]")
	p.want("Glob", `{"pattern":"*/*/*.ts"}`, "src/c/d.ts")
	p.want("Glob", `{"pattern":"src/*"}`, "src/b.go")
	p.want("Glob", `{"pattern":"**/*.{ts,vue}","path":"src"}`, "src/c/d.ts")
	p.want("Glob", `{"pattern":"dist/*.go"}`, "dist/e.go")
	p.want("Glob", `{"pattern":"*.rs"}`, "No files match.")
	p.wantError("Glob", `{"pattern":"[a"}`, "malformed")
}

func TestGrep(t *testing.T) {
	p := newProject(t, map[string]string{
		"a.go": "1\nkey one\n3\n4\n5\nKey two\nkey three\n", "sub/b.py": "key=1\r\n", ".env": "key=secret\n", "c.bin": "key\x00",
	})
	p.want("Grep", `{"pattern":"key"}`, ".env\na.go\nsub/b.py")
	p.call.Policy.Deny = permission.MustRules("Read(.env)")
	p.want("Grep", `{"pattern":"secret"}`, "No matches. Files searched: 3.\n[Paths left out by permission rules: 1.]")
	for input, want := range map[string]string{
		`"pattern":"key","type":"py"`:                                                    "sub/b.py",
		`"pattern":"key","glob":"*.go,*.py !sub"`:                                        "a.go",
		`"pattern":"key","glob":"*.{go,py}","offset":1`:                                  "sub/b.py\n[Showing 2 to 2 of 2 files. Use offset for others.]",
		`"pattern":"key","glob":"*.{go,py}","-i":true,"output_mode":"count"`:             "a.go:3\nsub/b.py:1\n[Matching lines: 4. Files: 2.]",
		`"pattern":"key","path":"a.go","output_mode":"content","-C":1`:                   "a.go-1-1\na.go:2:key one\na.go-3-3\n--\na.go-6-Key two\na.go:7:key three",
		`"pattern":"t\\w+","path":"a.go","output_mode":"content","-o":true`:              "a.go:6:two\na.go:7:three",
		`"pattern":"1$","path":"sub","output_mode":"content","-n":false`:                 "sub/b.py:key=1",
		`"pattern":"one.3","path":"a.go","output_mode":"content","multiline":true`:       "a.go:2:key one\na.go:3:3",
		`"pattern":"ey","path":"a.go","output_mode":"content","offset":1,"head_limit":1`: "a.go:6:Key two\n[Showing 2 to 2 of 3 matching lines. Use offset for others.]",
	} {
		p.want("Grep", "{"+input+"}", want)
	}
	p.wantError("Grep", `{"pattern":"("}`, "missing closing")
	p.wantError("Grep", `{"pattern":"a\\nb"}`, "multiline")
	p.wantError("Grep", `{"pattern":"a","type":"cobol"}`, "unknown type")
	p.wantError("Grep", `{"pattern":"a","output_mode":"lines"}`, "unknown output_mode")
}

func TestWebFetch(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/long" {
			_, _ = w.Write([]byte(strings.Repeat("x", maxPage) + "end"))
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
		_, _ = w.Write([]byte("<script>code()</script><h1>Caf\xe9</h1><a href=menu>Menu</a>"))
	}))
	defer server.Close()
	tool := webFetchTool(publicweb.Client{
		Lookup: func(context.Context, string, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
		},
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		},
	})
	for input, want := range map[string]string{
		`{"url":"http://site.test/cafe/","prompt":"the menu"}`: "# Café\n\n[Menu](http://site.test/cafe/menu)",
		`{"url":"http://site.test/long"}`:                      strings.Repeat("x", maxPage) + "\n[Bytes 0 to 80000 of 80003. For more, fetch again with offset 80000.]",
		`{"url":"http://site.test/long","offset":80000}`:       "end",
	} {
		out, err := tool.Invoke(t.Context(), ferrule.Call{Input: json.RawMessage(input)})
		if got := llm.TextOf(out.Blocks); err != nil || got != want {
			t.Errorf("%s = %.200q, %v", input, got, err)
		}
	}
}

func TestAskUserQuestion(t *testing.T) {
	p := newProject(t, nil)
	const input = `{"questions":[{"question":"Which?","header":"Pick","options":[{"label":"A"},{"label":"B"}],"multiSelect":false}]}`
	p.wantError("AskUserQuestion", input, "nobody to ask")
	p.call.Approve = func(_ context.Context, a *ferrule.Approval) (ferrule.Decision, error) {
		if len(a.Questions) != 1 {
			return ferrule.Decision{}, errors.New("no question")
		}
		return ferrule.Decision{Allow: true, Answers: map[string]string{"Which?": a.Questions[0].Options[1].Label}}, nil
	}
	p.want("AskUserQuestion", input, "Which?\nAnswer: B")
}
