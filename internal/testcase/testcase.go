// Package testcase turns a conversation into a test case for an agent file.
package testcase

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"github.com/ferrule/ferrule"
	"github.com/ferrule/ferrule/internal/redact"
	"github.com/ferrule/ferrule/internal/render"
	"github.com/ferrule/ferrule/llm"
)

// ErrEmpty is returned for a conversation in which no turn was answered.
var ErrEmpty = errors.New("the conversation has no answered turn to save")

type turn struct {
	input, reply string
	tools        []string
}

// A model never gives the same words twice, so a judge compares the meaning.
const evaluations = `  evaluations:
    - name: same_answer
      criteria: The actual output gives the same answer as the expected output. Wording may differ.
      evaluation_params: [input, actual_output, expected_output]
      threshold: 0.7
`

// YAML returns one entry of test_cases, which expects the transcript's tools
// and answers since the last reset. An empty name means the first prompt.
func YAML(name string, transcript []ferrule.Event, secrets []string) (string, error) {
	var turns []turn
	var current turn
	for _, e := range transcript {
		switch {
		case e.Parent != "":
		case e.Kind == ferrule.KindEpoch && e.Epoch.Clear && e.Epoch.Summary == "":
			turns = nil
		case e.Kind == ferrule.KindPrompt:
			current.input = strings.TrimSpace(current.input + "\n\n" + llm.TextOf(e.Blocks))
		case e.Kind == ferrule.KindToolEnd && !e.Call.Failed && !slices.Contains(current.tools, e.Call.Name):
			current.tools = append(current.tools, e.Call.Name)
		case e.Kind == ferrule.KindDone && e.Result.Failure == "":
			if current.reply = e.Result.Text; current.input != "" && current.reply != "" {
				turns = append(turns, current)
			}
			current = turn{}
		}
	}
	if len(turns) == 0 {
		return "", ErrEmpty
	}
	redactor, variable := redact.New(secrets...), regexp.MustCompile(`\$\{[A-Za-z_]\w*(:-[^{}\n]*)?\}`)
	quote := func(text string) string { // JSON is YAML, and "$${" keeps "${" from naming a variable
		var b strings.Builder
		encoder := json.NewEncoder(&b)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(variable.ReplaceAllString(redactor.String(text), "$$$0")) // a string always encodes
		return strings.TrimSpace(b.String())
	}
	var b strings.Builder
	fmt.Fprintf(&b, "- name: %s\n%s  turns:\n", quote(cmp.Or(name, render.Line(redactor.String(turns[0].input), 60))), evaluations)
	for _, t := range turns {
		fmt.Fprintf(&b, "    - input: %s\n      ground_truth: %s\n", quote(t.input), quote(t.reply))
		if len(t.tools) > 0 {
			fmt.Fprintf(&b, "      expected_tools: [%s]\n", strings.Join(t.tools, ", "))
		}
	}
	return b.String(), nil
}

// Append adds an entry to the test cases in the text of a YAML file, which is a
// list or has one under test_cases. All else in the text stays as it is.
func Append(text, entry string) (string, error) {
	before, err := cases(text)
	if err != nil {
		return "", err
	}
	newline := "\n"
	if strings.Contains(text, "\r\n") {
		newline = "\r\n"
	}
	lines := strings.Split(strings.TrimRight(text, "\r\n"), newline)
	key := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "test_cases:") })
	if key < 0 && before == 0 {
		lines = append(lines, "", "test_cases:")
		key = len(lines) - 1
	}
	end, indent := key+1, "  "
	for i, first := key+1, true; i < len(lines); i++ {
		content := strings.TrimLeft(lines[i], " ")
		if content == "" || content[0] == '#' || content == "---" {
			continue
		}
		if content == lines[i] && content[0] != '-' {
			break // the next key
		}
		if end = i + 1; first {
			indent, first = strings.TrimSuffix(lines[i], content), false
		}
	}
	for line := range strings.SplitSeq(strings.TrimSpace(entry), "\n") {
		lines = slices.Insert(lines, end, indent+line)
		end++
	}
	text = strings.Join(lines, newline) + newline
	if after, err := cases(text); err != nil || after != before+1 {
		return "", errors.New(`its test cases are not a list with a "- " before each`)
	}
	return text, nil
}

// cases counts the test cases in a file.
func cases(text string) (int, error) {
	var content any
	err := yaml.Unmarshal([]byte(text), &content)
	if keys, ok := content.(map[string]any); ok {
		content = keys["test_cases"]
	}
	list, _ := content.([]any)
	return len(list), err
}
