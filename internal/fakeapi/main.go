// Command fakeapi serves the fake Messages API for the browser tests. Its
// replies are scripted and synthetic. It prints its address, and runs until its
// input closes.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/ferrule/ferrule/llm"
	"github.com/ferrule/ferrule/llm/llmtest"
)

const devicesBySite = `SELECT s.name AS site, count(d.id) AS devices
FROM sites s
LEFT JOIN devices d ON d.site_id = s.id
GROUP BY s.id
ORDER BY devices DESC, site`

var outages atomic.Int64

// respond obeys a prompt's first word. After a tool it repeats the result's first line.
func respond(req *llm.Request) llmtest.Reply {
	text := llmtest.LastText(req)
	if last := req.Messages[len(req.Messages)-1]; last.Blocks[len(last.Blocks)-1].Kind == llm.BlockToolResult {
		line, _, _ := strings.Cut(text, "\n")
		if strings.Contains(text, "site|devices\n") {
			return llmtest.Say(summary(text))
		}
		return llmtest.Say("The tool said: " + line)
	}
	blocks := req.Messages[len(req.Messages)-1].Blocks
	switch word, rest, _ := strings.Cut(blocks[len(blocks)-1].Text, " "); word {
	case "How":
		return llmtest.Call("netbox_sql", map[string]string{"query": devicesBySite, "title": "Devices by site"})
	case "sql":
		return llmtest.Call("netbox_sql", map[string]string{"query": rest})
	case "call":
		name, input, _ := strings.Cut(rest, " ")
		return llmtest.Call(name, json.RawMessage(input))
	case "say":
		return llmtest.Say(rest)
	case "count":
		var numbers []string
		for n := range 60 {
			numbers = append(numbers, fmt.Sprint(n+1))
		}
		return llmtest.Reply{Text: strings.Join(numbers, " "), Pace: 50 * time.Millisecond}
	case "stall":
		return llmtest.Reply{Text: "Half an answer", Stall: true}
	case "outage":
		if outages.Add(1)%2 == 1 {
			return llmtest.Reply{Err: &llm.Error{Kind: llm.Rejected, Message: "your credit balance is too low"}}
		}
	}
	return llmtest.Say(fmt.Sprintf("I was sent %d messages.", len(req.Messages)))
}

// summary words the result of devicesBySite, for screenshots.
func summary(preview string) string {
	lines := strings.Split(preview, "\n")
	top := func(n int) string { return "**" + strings.Replace(lines[1+n], "|", "** (", 1) + ")" }
	return fmt.Sprintf("Of the %s sites, %s has the most devices, followed by %s and %s.", strings.Fields(preview)[0], top(1), top(2), top(3))
}

func main() {
	server := httptest.NewServer(&llmtest.API{Model: &llmtest.Model{Respond: respond}})
	fmt.Println(server.URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}
