// Command eval times "ferrule test" against "holodeck test" on the same agent
// file, with a loopback model that answers at once.
//
//	go run ./bench/eval -ferrule PATH -holodeck PATH
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

const agent = `name: bench
model: {provider: azure_openai, name: gpt-4o, endpoint: "%s", api_key: dummy}
instructions: {inline: Answer with a number.}
execution: {parallel_test_cases: %d}
evaluations: {metrics: [{type: standard, metric: numeric}]}
test_cases:
`

// response is the least that a client of OpenAI's Responses API accepts. It is synthetic.
const response = `{"id":"resp_1","object":"response","created_at":1,"model":"gpt-4o","status":"completed",
"parallel_tool_calls":true,"tool_choice":"auto","tools":[],
"output":[{"type":"message","id":"msg_1","role":"assistant","status":"completed","content":[{"type":"output_text","text":"42","annotations":[]}]}],
"usage":{"input_tokens":9,"output_tokens":1,"total_tokens":10,"input_tokens_details":{"cached_tokens":0},"output_tokens_details":{"reasoning_tokens":0}}}`

func main() {
	ferrule := flag.String("ferrule", "ferrule", "the Ferrule `program`")
	holodeck := flag.String("holodeck", "holodeck", "the HoloDeck `program`")
	cases := flag.Int("cases", 200, "test cases")
	parallel := flag.Int("parallel", 8, "cases at once")
	flag.Parse()
	if err := compare(*ferrule, *holodeck, *cases, *parallel); err != nil {
		log.Fatal(err)
	}
}

func compare(ferrule, holodeck string, cases, parallel int) error {
	chat := &llmtest.ChatAPI{Model: &llmtest.Model{Respond: func(*llm.Request) llmtest.Reply { return llmtest.Say("42") }}}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/responses") {
			w.Header().Set("Content-Type", "application/json")
			_, _ = fmt.Fprint(w, response)
			return
		}
		r.URL.Path = "/v1/chat/completions"
		chat.ServeHTTP(w, r)
	}))
	defer api.Close()
	file := fmt.Appendf(nil, agent, api.URL, parallel)
	for i := range cases {
		file = fmt.Appendf(file, "  - {name: case %d, input: What is %[1]d plus %d, ground_truth: '42'}\n", i, 42-i)
	}
	var walls, cpus []time.Duration
	for _, program := range []string{ferrule, holodeck} {
		wall, cpu, err := measure(program, file, cases)
		if err != nil {
			return fmt.Errorf("%s: %w", program, err)
		}
		fmt.Printf("%-10s %8.3f s wall %8.3f s CPU\n", filepath.Base(program), wall.Seconds(), cpu.Seconds())
		walls, cpus = append(walls, wall), append(cpus, cpu)
	}
	fmt.Printf("%-10s %8.0f x wall %8.0f x CPU\n", "ratio", walls[1].Seconds()/walls[0].Seconds(), cpus[1].Seconds()/cpus[0].Seconds())
	return nil
}

// measure runs one program in an empty home, and checks that every case passed.
func measure(program string, file []byte, cases int) (wall, cpu time.Duration, err error) {
	dir, err := os.MkdirTemp("", "bench-eval")
	if err != nil {
		return 0, 0, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, "agent.yaml"), file, 0o600); err != nil {
		return 0, 0, err
	}
	cmd := exec.CommandContext(context.Background(), program, "test", "run", "agent.yaml", "--output", "report.json")
	cmd.Dir, cmd.Env = dir, []string{
		"HOME=" + dir, "PATH=/usr/bin:/bin",
		// HoloDeck's libraries would otherwise call their makers.
		"OPENAI_AGENTS_DISABLE_TRACING=1", "DEEPEVAL_TELEMETRY_OPT_OUT=1", "HF_HUB_OFFLINE=1", "ANONYMIZED_TELEMETRY=False", "LITELLM_LOCAL_MODEL_COST_MAP=True",
	}
	began := time.Now()
	out, err := cmd.CombinedOutput()
	wall = time.Since(began)
	if err != nil {
		return 0, 0, fmt.Errorf("%w\n%s", err, out[max(0, len(out)-2000):])
	}
	var report struct{ Summary struct{ Passed int } }
	data, err := os.ReadFile(filepath.Join(dir, "report.json"))
	if err == nil {
		err = json.Unmarshal(data, &report)
	}
	if err == nil && report.Summary.Passed != cases {
		err = fmt.Errorf("%d of %d cases passed", report.Summary.Passed, cases)
	}
	return wall, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), err
}
