package ferrule_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/ferrule/ferrule"

// layers lists the public packages from the bottom up. A package imports only
// lower layers and its own subtree, directly or through internal packages. A
// name stands for its subpackages too, unless they are listed themselves.
var layers = [][]string{
	{"llm", "permission", "web", "agents"},
	{"llm/anthropic", "llm/openai", "llm/llmtest"},
	{""},
	{"tools", "mcptool", "knowledge", "netbox", "store"},
	{"settings"},
	{"agentfile"},
	{"eval", "server"},
	{"internal/cli", "internal/tui", "internal/telemetry"},
	{"cmd", "examples", "bench", "docs"},
}

// layerOf returns a package's layer and the name that it falls under, or -1 for a helper.
func layerOf(pkg string) (layer int, root string) {
	layer = -1
	for i, names := range layers {
		for _, name := range names {
			if (pkg == name || strings.HasPrefix(pkg, name+"/")) && len(name) >= len(root) {
				layer, root = i, name
			}
		}
	}
	return layer, root
}

func TestPackagesImportOnlyLowerLayers(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	local := func(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, module), "/") }
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		pkg := local(paths[0])
		layer, root := layerOf(pkg)
		if layer < 0 {
			if !strings.HasPrefix(pkg, "internal/") {
				t.Errorf("%s is in no layer", pkg)
			}
			continue
		}
		for _, dep := range paths[1:] {
			if !strings.HasPrefix(dep, module) {
				continue
			}
			depLayer, depRoot := layerOf(local(dep))
			upward := depLayer >= layer && depRoot != root && !strings.HasPrefix(root, "internal/")
			// These receive their providers and tool kinds, so that a program links only what it names.
			wired := slices.Contains([]string{"agentfile", "server", "eval"}, root) &&
				slices.Contains([]string{"netbox", "knowledge", "store", "llm/anthropic", "llm/openai"}, depRoot)
			if upward || wired {
				t.Errorf("%q depends on %q", pkg, local(dep))
			}
		}
	}
}
