package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ferrule/ferrule/agentfile"
	"github.com/ferrule/ferrule/eval"
	"github.com/ferrule/ferrule/eval/replay"
	"github.com/ferrule/ferrule/internal/atomicfile"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
)

type testFlags struct {
	agent          agentFlags
	suite          eval.Suite
	timeout        float64
	output, format string
	baseline       string
	record, replay string
	verbose, quiet bool
}

func (a *app) testCommand() *cobra.Command {
	cmd := a.testRunCommand("test")
	run := a.testRunCommand("run") // HoloDeck's spelling
	run.Hidden = true
	cmd.AddCommand(run, a.testViewCommand())
	return cmd
}

func (a *app) testRunCommand(name string) *cobra.Command {
	var f testFlags
	cmd := &cobra.Command{
		Use:   name + " [AGENT]",
		Short: "Run an agent's test cases and grade the replies",
		Long: `Run an agent's test cases, grade the replies, and save the run under results/.

Only read-only tools run, unless you pass --allow-side-effects. The exit code is 0 if
all passed, 1 if a case failed (with --baseline, on a regression), 2 for a mistake in
the files or flags, 3 if a case could not run, and 4 if a metric could not be computed.`,
		Example: `  ferrule test --only refund --repeat 5
  ferrule test --baseline latest
  ferrule test --replay recording.json --output junit.xml
  ferrule test netbox --sample --model auto,haiku,sonnet,opus`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.test(cmd.Context(), strings.Join(args, ""), &f)
		},
	}
	f.agent.register(cmd)
	a.addNetBoxFlags(cmd)
	flags := cmd.Flags()
	flags.Lookup("model").Usage = "use this `model`, or compare several: a,b"
	flags.StringArrayVar(&f.suite.Only, "only", nil, "run the cases whose name contains this `text`; may be repeated")
	flags.IntVarP(&f.suite.Limit, "limit", "n", 0, "run only the first `N` cases")
	flags.IntVar(&f.suite.Repeat, "repeat", 1, "run each case `N` times, for pass rates with confidence intervals")
	flags.IntVarP(&f.suite.Parallel, "parallel-test-cases", "j", 0, "run `N` cases at once (default 4, or 1 with side effects)")
	flags.Float64Var(&f.timeout, "timeout", 0, "`seconds` that a turn may take (default execution.llm_timeout, or 120)")
	flags.BoolVar(&f.suite.AllowSideEffects, "allow-side-effects", false, "let tools run that are not read-only")
	flags.StringVarP(&f.output, "output", "o", "", "write the report to this `file`")
	flags.StringVar(&f.format, "format", "", "the report's `format`: json, markdown or junit (default by the file's ending)")
	flags.StringVar(&f.baseline, "baseline", "", "fail only on a regression from this `run`: a file, a run's name or \"latest\"")
	flags.StringVar(&f.record, "record", "", "save the models' replies in this `file`")
	flags.StringVar(&f.replay, "replay", "", "answer from this `file` of recorded replies, with no key")
	flags.BoolVarP(&f.verbose, "verbose", "v", false, "show each case's tool calls, reply and scores")
	flags.BoolVarP(&f.quiet, "quiet", "q", false, "show no progress")
	cmd.MarkFlagsMutuallyExclusive("record", "replay")
	cmd.MarkFlagsMutuallyExclusive("verbose", "quiet")
	return cmd
}

type reportWriter func(io.Writer, ...*eval.Report) error

// check finds mistakes in the flags before anything is spent, and returns the report's writer, if one is wanted.
func (f *testFlags) check() (reportWriter, error) {
	if f.suite.Repeat < 1 || f.suite.Limit < 0 || f.suite.Parallel < 0 || f.timeout < 0 {
		return nil, usageErrorf("--repeat, --limit, --parallel-test-cases and --timeout must be positive")
	}
	f.suite.Timeout = time.Duration(f.timeout * float64(time.Second))
	if f.output == "" && f.format == "" {
		return nil, nil
	}
	if info, err := os.Stat(f.output); err == nil && info.IsDir() {
		return nil, usageErrorf("--output: %s is a folder; name a file", f.output)
	}
	byEnding := map[string]string{".md": "markdown", ".markdown": "markdown", ".xml": "junit"}[strings.ToLower(filepath.Ext(f.output))]
	writers := map[string]reportWriter{"json": eval.WriteJSON, "markdown": eval.WriteMarkdown, "junit": eval.WriteJUnit}
	if write := writers[cmp.Or(strings.ToLower(f.format), byEnding, "json")]; write != nil {
		return write, nil
	}
	return nil, usageErrorf("--format is %q: use json, markdown or junit", f.format)
}

func (a *app) test(ctx context.Context, name string, f *testFlags) error {
	write, err := f.check()
	if err != nil {
		return err
	}
	if name == "netbox" && !a.netbox.sample {
		return usageErrorf("the netbox agent's test cases are about the sample network: add --sample")
	}
	recording, err := a.useRecording(f)
	if err != nil {
		return withCode(exitUsage, err)
	}
	if cache, err := a.cacheDir(); err == nil {
		f.suite.CacheDir = filepath.Join(cache, "downloads")
	}
	if f.agent.model != "" { // every model gets the same judge
		file, err := a.readAgent(name, &agentFlags{keyless: f.agent.keyless})
		if err != nil {
			return err
		}
		f.suite.Judge = &file.Model
	}

	// Every agent loads before any runs, so that a mistake in the last costs nothing.
	var suites []*eval.Suite
	var files []*agentfile.File
	for model := range strings.SplitSeq(strings.Trim(f.agent.model, ", "), ",") {
		suite, flags := f.suite, f.agent
		flags.model, flags.tests = strings.TrimSpace(model), suite.Load
		agent, err := a.loadAgent(ctx, name, &flags)
		if err != nil {
			return err
		}
		defer agent.Close()
		suites, files = append(suites, &suite), append(files, agent.File)
	}
	file := files[0]
	if len(file.TestCases) == 0 {
		a.notef("%s has no test_cases, so nothing was tested", file.Path)
	}
	if !f.verbose && !f.quiet {
		f.verbose, f.quiet = file.Execution.Verbose, file.Execution.Quiet
	}
	var baseline *eval.Run
	if f.baseline != "" {
		if baseline, err = eval.StoreOf(file).Find(f.baseline); err != nil {
			return usageErrorf("--baseline: %w", err)
		}
	}

	var reports []*eval.Report
	var unsaved error // it does not cost the person a report that they paid for
	for i, suite := range suites {
		recording.Hide(files[i].Dir, files[i].Secrets())
		if !f.quiet {
			suite.Progress = func(done, total int, c *eval.Case) { a.testProgress(done, total, c, f.verbose) }
		}
		report, err := suite.Run(ctx)
		if err != nil {
			return withCode(exitUsage, err)
		}
		if report.Replayed = f.replay != ""; baseline != nil {
			report.Baseline = eval.Compare(baseline.Report, report)
		}
		reports = append(reports, report)
		unsaved = errors.Join(unsaved, a.saveRun(ctx, files[i], report, f.quiet))
	}
	if f.record != "" {
		unsaved = errors.Join(unsaved, recording.Save(f.record))
	}
	if err := errors.Join(a.writeReports(f.output, write, reports), unsaved); err != nil {
		return err
	}
	return testOutcome(reports)
}

// useRecording routes every model through the recording, if a flag names one.
func (a *app) useRecording(f *testFlags) (*replay.Recording, error) {
	path := cmp.Or(f.record, f.replay)
	if path == "" {
		return new(replay.Recording), nil
	}
	recording, err := replay.Read(path)
	if errors.Is(err, fs.ErrNotExist) && f.record != "" {
		recording = new(replay.Recording)
	} else if err != nil {
		return nil, err
	}
	f.agent.keyless = f.replay != ""
	f.agent.connect = func(spec agentfile.Model) (llm.Model, error) {
		model, err := a.model(spec)
		switch {
		case err != nil:
			return nil, err
		case f.record != "":
			return recording.Record(model), nil
		}
		return recording.Play(model), nil
	}
	return recording, nil
}

func (a *app) testProgress(done, total int, c *eval.Case, verbose bool) {
	a.notef("[%*d/%d] %-5s %s (%s)", len(fmt.Sprint(total)), done, total, c.Status.Label(), render.Line(c.Name, 100), time.Duration(c.MS)*time.Millisecond)
	if !verbose {
		return
	}
	for _, t := range c.Turns {
		a.notef("    > %s", render.Line(t.Input, 200))
		for _, call := range t.Calls {
			a.notef("    * %s", render.Line(call.Name+" "+string(call.Args), 200))
		}
		a.notef("    < %s", render.Line(t.Response, 400))
		for _, metric := range t.Metrics {
			a.notef("    = %s", render.Line(metric.String(), 400))
		}
	}
}

func (a *app) saveRun(ctx context.Context, file *agentfile.File, report *eval.Report, quiet bool) error {
	if len(report.Cases) == 0 {
		return nil
	}
	path, err := eval.StoreOf(file).Save(ctx, file, report, os.Args[1:])
	if err != nil {
		return fmt.Errorf("save the run: %w", err)
	}
	if rel, err := filepath.Rel(file.Dir, path); err == nil && !file.Builtin {
		path = filepath.Join(filepath.Dir(file.Path), rel)
	}
	if !quiet {
		a.notef("Saved %s\n", path)
	}
	return nil
}

// writeReports prints the summary, unless the report itself goes to stdout.
func (a *app) writeReports(output string, write reportWriter, reports []*eval.Report) error {
	if write != nil && output == "" {
		return write(a.stdout, reports...)
	}
	if err := eval.WriteText(a.stdout, reports...); err != nil || write == nil {
		return err
	}
	var report bytes.Buffer
	if err := errors.Join(write(&report, reports...), os.MkdirAll(filepath.Dir(output), 0o750)); err != nil {
		return err
	}
	return atomicfile.Write(output, report.Bytes(), 0o644)
}

// testOutcome puts errors before failures: they mean that the verdict is not whole.
func testOutcome(reports []*eval.Report) error {
	seen := map[eval.Status]bool{}
	for _, r := range reports {
		seen[r.Worst()] = seen[r.Worst()] || r.Worst() != eval.Failed || r.Baseline == nil || r.Baseline.Regressed
	}
	switch {
	case seen[eval.NotRun]:
		return exitFailed
	case seen[eval.Ungraded]:
		return exitNoMetric
	case seen[eval.Failed]:
		return exitFindings
	}
	return nil
}
