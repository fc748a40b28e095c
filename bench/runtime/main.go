// Runtime measures Ferrule's overhead beside the Claude Agent SDK's, against
// one mock of the Messages API that answers at once. Run it from the
// repository's root, on Linux with Node and unshare:
//
//	go run ./bench/runtime
//
// Both sides run in a network namespace that has only loopback, with an empty
// environment and home and a dummy key.
package main

import (
	"context"
	_ "embed"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"text/tabwriter"
	"time"
)

const peerPackage = "@anthropic-ai/claude-agent-sdk@0.3.328"

//go:embed peer.mjs
var peerProgram []byte

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 7, "runs of each scenario; the median counts")
	prepared := flag.String("prepared", "", "the folder with both sides, once inside the namespace")
	flag.Parse()

	var err error
	if *prepared == "" {
		err = prepareAndIsolate(context.Background())
	} else {
		err = compare(context.Background(), *prepared, *runs)
	}
	if err != nil {
		log.Fatal(err)
	}
}

// prepareAndIsolate does what needs the network, then runs this program again without one.
func prepareAndIsolate(ctx context.Context) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	dir := filepath.Join(cache, "ferrule-dev", "peer")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range map[string][]byte{
		"peer.mjs":   peerProgram,
		"agent.yaml": []byte("name: bench\nmodel: {provider: anthropic, name: claude-opus-5-5}\ninstructions: {inline: Be brief.}\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			return err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, args := range [][]string{
		{"npm", "install", "--silent", "--prefix", dir, peerPackage, "zod"},
		{"go", "build", "-trimpath", "-ldflags=-s -w", "-o", dir + "/", "./cmd/ferrule", "./bench/runtime/subject"},
		append([]string{"unshare", "--map-root-user", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", self, "-prepared", dir}, os.Args[1:]...),
	} {
		cmd := exec.CommandContext(ctx, args[0], args[1:]...)
		cmd.Stdout, cmd.Stderr, cmd.Env = os.Stdout, os.Stderr, append(os.Environ(), "CGO_ENABLED=0")
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
	}
	return nil
}

func compare(ctx context.Context, dir string, runs int) error {
	const steps, deltas = 200, 20_000
	node, err := exec.LookPath("node")
	if err != nil {
		return err
	}
	peer := side{node, filepath.Join(dir, "peer.mjs")}
	library := side{filepath.Join(dir, "subject")}
	command := side{filepath.Join(dir, "ferrule"), "run", filepath.Join(dir, "agent.yaml"), "Go."}

	start, err := medians(ctx, runs, scenario{deltas: 1}, peer, library, command)
	if err != nil {
		return err
	}
	stepped, err := medians(ctx, runs, scenario{steps: steps, deltas: 1}, peer, library)
	if err != nil {
		return err
	}
	streamed, err := medians(ctx, runs, scenario{deltas: deltas}, peer, library, command)
	if err != nil {
		return err
	}
	peerIdle, err := peer.memoryPerSession(ctx, 4)
	if err != nil {
		return err
	}
	libraryIdle, err := library.memoryPerSession(ctx, 2000)
	if err != nil {
		return err
	}

	out := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(out, "Measure\tAgent SDK\tFerrule\tRatio")
	times := func(name string, theirs, ours time.Duration) {
		fmt.Fprintf(out, "%s\t%.2f ms\t%.2f ms\t%.1f\n", name, theirs.Seconds()*1e3, ours.Seconds()*1e3, float64(theirs)/float64(ours))
	}
	times("Start to result, library", start[0], start[1])
	times("Start to result, command", start[0], start[2])
	times("One tool step of 200, less start-up", (stepped[0]-start[0])/steps, (stepped[1]-start[1])/steps)
	times("20,000 deltas less start-up, library", streamed[0]-start[0], streamed[1]-start[1])
	times("20,000 deltas less start-up, command", streamed[0]-start[0], streamed[2]-start[2])
	fmt.Fprintf(out, "Each further idle session\t%.0f KiB\t%.1f KiB\t%.0f\n", peerIdle, libraryIdle, peerIdle/libraryIdle)
	theirs, ours := megabytes(filepath.Join(dir, "node_modules")), megabytes(command[0])
	fmt.Fprintf(out, "Install\t%.0f MB\t%.0f MB\t%.1f\n", theirs, ours, theirs/ours)
	return out.Flush()
}

func megabytes(root string) float64 {
	var size int64
	_ = filepath.Walk(root, func(_ string, info fs.FileInfo, err error) error { // it was just written
		if err == nil && info.Mode().IsRegular() {
			size += info.Size()
		}
		return err
	})
	return float64(size) / 1e6
}
