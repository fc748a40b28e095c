//go:build real

package agentfile

import (
	"strings"
	"sync"
	"testing"
)

const toolsPy = `from __future__ import annotations
import asyncio, os, sqlite3, sys, threading, time
from dataclasses import dataclass
from typing import Literal, Optional
from beside import WORD

print("noise")
db = sqlite3.connect(":memory:")
count = 0
both = threading.Barrier(2)

@dataclass
class Row:
    a: int

def typed(a: int, b: list[str], c: Optional[float] = None, d: Literal["x", "y"] = "x", e=1):
    """Has types."""
    return [a, b, c, d]

async def later(text: str):
    await asyncio.sleep(0)
    print("more noise")
    return text + WORD

def step(do: str = ""):
    global count
    count += 1
    if do == "raise": raise ValueError("no")
    if do == "exit": sys.exit(2)
    if do == "die": print("last words", flush=True); os._exit(9)
    if do == "hang": time.sleep(60)
    if do == "meet": return both.wait(5) >= 0
    if do == "env": return os.environ.get("SOME_TOKEN")
    return db.execute("select ?", (count,)).fetchone()[0]
`

func TestRealFunctionTool(t *testing.T) {
	t.Setenv("SOME_TOKEN", "secret")
	project(t, minimal+`tools:
- {name: typed, type: function, file: lib/tools.py, function: typed, parameters: {e: {type: integer, description: E}}}
- {name: later, type: function, file: lib/tools.py, function: later, description: d}
- {name: step, type: function, file: lib/tools.py, function: step, description: d}
- {name: brief, type: function, file: lib/tools.py, function: step, description: d, timeout: 2}
`, "lib/tools.py", toolsPy, "lib/beside.py", "WORD = '!'")
	a := mustLoad(t, loaderFor(nil), "")
	want := `{"type":"object","properties":{"a":{"type":"integer"},"b":{"type":"array","items":{"type":"string"}},` +
		`"c":{"anyOf":[{"type":"number"},{"type":"null"}]},"d":{"enum":["x","y"]},"e":{"type":"integer","description":"E"}},` +
		`"required":["a","b"],"additionalProperties":false}`
	if tool := toolNamed(t, a, "typed"); strings.ReplaceAll(string(tool.Schema), " ", "") != want || tool.Description != "Has types." {
		t.Errorf("got %s: %s", tool.Description, tool.Schema)
	}
	for _, test := range [][3]string{
		{"typed", `{"a": 12345678901234567, "b": ["é"]}`, "[12345678901234567, ['é'], None, 'x']"},
		{"later", `{"text": "hi"}`, "hi!"},
		{"step", `{}`, "1"},
		{"step", `{"do": "raise"}`, "error: ValueError: no (lib/tools.py, line 28)"},
		{"step", `{"do": "exit"}`, "error: SystemExit: 2 (lib/tools.py, line 29)"},
		{"step", `{"do": "env"}`, "None"},
		{"step", `{}`, "5"},
		{"step", `{"do": "die"}`, "error: the Python process ended (exit status 9): noise\nmore noise\nlast words"},
		{"step", `{}`, "1"},
		{"brief", `{"do": "hang"}`, "error: timed out after 2s"},
		{"step", `{}`, "1"},
	} {
		if got := invoke(t, a, test[0], test[1]); got != test[2] {
			t.Errorf("%s %s = %q, want %q", test[0], test[1], got, test[2])
		}
	}
	var calls sync.WaitGroup
	for range 2 {
		calls.Go(func() {
			if got := invoke(t, a, "step", `{"do": "meet"}`); got != "True" {
				t.Errorf("calls did not overlap: %s", got)
			}
		})
	}
	calls.Wait()
}

func TestRealFunctionProblems(t *testing.T) {
	project(t, minimal+`tools:
- {name: a, type: function, file: a.py, function: ad, description: d}
- {name: b, type: function, file: b.py, function: f, description: d}
- {name: c, type: function, file: c.py, function: f, description: d}
- {name: d, type: function, file: a.py, function: add, description: d, parameters: {y: string}}
`, "a.py", "def add(x): pass", "b.py", "import no_such_module", "c.py", "def f(:")
	got := loaderFor(nil).Check(t.Context(), "").Error()
	for _, want := range []string{`5: tools[0].function: the file has no function "ad"; did you mean "add"?`, "no_such_module' (b.py, line 1); install it", "SyntaxError", `add takes no argument "y"`} {
		if !strings.Contains(got, want) {
			t.Errorf("%s is not in:\n%s", want, got)
		}
	}
}
