package agentfile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/proc"
)

const maxCommandOutput = 32 << 20

// A command is a command tool, ready to run.
type command struct {
	program, dir string
	env          []string
	params       parameters
	args         []template
	stdin        template // nil means the arguments as JSON
	timeout      float64
}

func commandKind(_ context.Context, s *Setup) error {
	spec := s.Tool.Command
	c := &command{dir: s.File.Dir, env: s.Environ(spec.Env), params: s.parameters(spec.Parameters), timeout: spec.Timeout}
	c.program, _ = s.Program("command", spec.Command)
	if runtime.GOOS == "windows" && slices.Contains([]string{".bat", ".cmd"}, strings.ToLower(filepath.Ext(c.program))) {
		s.Errorf("command", "Windows passes a batch file's arguments through its shell; name the program that %s runs", spec.Command)
	}
	parse := func(key, text string) template {
		t, err := parseTemplate(text, c.params.names())
		if err != nil {
			s.Errorf(key, "%v", err)
		}
		return t
	}
	for i, arg := range spec.Args {
		c.args = append(c.args, parse(item("args", i), arg))
		if i > 0 && isShellScript(spec.Command, spec.Args[i-1]) && len(c.args[i]) > 1 {
			s.Errorf(item("args", i), `a value here would be run as shell code; write "$1" in the script, and pass the value after it: [-c, SCRIPT, sh, "{{name}}"]`)
		}
	}
	if spec.Stdin != nil {
		c.stdin = parse("stdin", *spec.Stdin)
	}
	s.AddTools(&ferrule.Tool{Name: s.Tool.Name, Description: s.Tool.Description, Schema: c.params.schema(false), Run: c.run})
	return nil
}

// isShellScript reports whether a program reads the argument after option as a script.
func isShellScript(program, option string) bool {
	return slices.Contains([]string{"sh", "bash", "zsh", "dash", "ksh"}, filepath.Base(program)) &&
		strings.HasPrefix(option, "-") && !strings.HasPrefix(option, "--") && strings.HasSuffix(option, "c")
}

func (c *command) run(ctx context.Context, call *ferrule.Call) (ferrule.Output, error) {
	values := c.params.values(call.Input)
	args, err := c.arguments(values)
	if err != nil {
		return ferrule.Output{}, err
	}
	input, _ := json.Marshal(values) // it came from JSON
	stdin := string(input)
	if c.stdin != nil {
		stdin = c.stdin.fill(values)
	}

	ctx, cancel := withTimeout(ctx, c.timeout)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	stdout, stderr := &cappedOutput{stop: stop}, new(proc.Tail)
	cmd := proc.Command(ctx, c.program, args...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.dir, c.env, strings.NewReader(stdin), stdout, stderr
	err = proc.Run(cmd)
	if err = cmp.Or(context.Cause(ctx), err); err != nil && stderr.String() != "" {
		err = fmt.Errorf("%w: %s", err, stderr)
	}
	text := strings.ToValidUTF8(stdout.text.String(), "\ufffd")
	if err == nil && text == "" {
		text = cmp.Or(stderr.String(), "The command succeeded, and printed nothing.")
	}
	return ferrule.TextOutput(text), err
}

// arguments fills in the command line. An argument that names a value which was
// left out is dropped, and one that is only a list's name becomes its elements.
func (c *command) arguments(values map[string]json.RawMessage) ([]string, error) {
	var args []string
	for _, t := range c.args {
		if slices.ContainsFunc(t, func(p piece) bool {
			return p.name != "" && p.block == "" && p.value(values, gjson.Result{}).Type == gjson.Null
		}) {
			continue
		}
		filled := []string{t.fill(values)}
		if len(t) == 1 || t[0].text != "" { // the file wrote how it starts
			args = append(args, filled...)
			continue
		}
		first := t[1]
		value := first.value(values, gjson.Result{})
		if len(t) == 3 && t[2].text == "" && first.block == "" && value.IsArray() {
			filled = nil
			for _, element := range value.Array() {
				filled = append(filled, asText(element))
			}
		}
		for _, arg := range filled {
			if first.block != "" && arg == "" {
				continue
			}
			if strings.HasPrefix(arg, "-") && !slices.Contains(args, "--") && !c.mayBeOption(first, value) {
				return nil, fmt.Errorf(`%s may not start with "-", which the program would take for an option`, first.name)
			}
			args = append(args, arg)
		}
	}
	return args, nil
}

// mayBeOption reports whether the file, and not the model, chose what an argument starts with.
func (c *command) mayBeOption(first piece, value gjson.Result) bool {
	if first.block != "" {
		return !slices.ContainsFunc([]template{first.body, first.otherwise}, func(t template) bool { return len(t) > 1 && t[0].text == "" })
	}
	i := slices.Index(c.params.names(), first.name)
	return value.Type == gjson.Number || i >= 0 && gjson.GetBytes(c.params[i].Schema, "enum").Exists()
}

// cappedOutput stops a command that prints too much.
type cappedOutput struct {
	text strings.Builder
	stop context.CancelCauseFunc
}

func (o *cappedOutput) Write(data []byte) (int, error) {
	if o.text.Len()+len(data) > maxCommandOutput {
		err := fmt.Errorf("stopped, because it printed more than %d MiB", maxCommandOutput>>20)
		o.stop(err)
		return 0, err
	}
	return o.text.Write(data)
}
