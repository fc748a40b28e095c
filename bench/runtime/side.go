package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A side is the command line of a program that asks one question and prints
// the answer. Given a number, it instead holds that many sessions open after a
// turn each, says "ready", and waits for its input to close.
type side []string

func (s side) command(ctx context.Context, home, url string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, s[0], slices.Concat(s[1:], args)...)
	cmd.Dir, cmd.Stderr = home, os.Stderr
	cmd.Env = []string{
		"PATH=/usr/bin:/bin", "HOME=" + home, "CLAUDE_CONFIG_DIR=" + home, "FERRULE_HOME=" + home,
		"ANTHROPIC_API_KEY=dummy", "ANTHROPIC_BASE_URL=" + url, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
	}
	return cmd
}

// medians times the sides in turn, so that a change in the machine's load
// falls on all of them. A first run, not counted, warms each one's files.
func medians(ctx context.Context, runs int, sc scenario, sides ...side) ([]time.Duration, error) {
	home, err := os.MkdirTemp("", "ferrule-bench")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(home)
	times := make([][]time.Duration, len(sides))
	for range runs + 1 {
		for i, s := range sides {
			elapsed, err := s.time(ctx, home, sc)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s, err)
			}
			times[i] = append(times[i], elapsed)
		}
	}
	result := make([]time.Duration, len(sides))
	for i := range sides {
		result[i] = slices.Sorted(slices.Values(times[i][1:]))[runs/2]
	}
	return result, nil
}

// time returns how long a side took to print the whole answer.
func (s side) time(ctx context.Context, home string, sc scenario) (time.Duration, error) {
	server, results := sc.serve()
	defer server.Close()
	cmd := s.command(ctx, home, server.URL)
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	answer, readErr := bufio.NewReader(stdout).ReadString('\n')
	elapsed := time.Since(began)
	if err := errors.Join(readErr, cmd.Wait()); err != nil {
		return 0, err
	}
	if strings.Count(answer, deltaText) != sc.deltas || int(results.Load()) != sc.steps {
		return 0, fmt.Errorf("wrong work: %d tool results, then %.80q", results.Load(), answer)
	}
	return elapsed, nil
}

// memoryPerSession returns the KiB that each of so many further sessions adds.
func (s side) memoryPerSession(ctx context.Context, further int) (float64, error) {
	one, err := s.memory(ctx, 1)
	if err != nil {
		return 0, err
	}
	many, err := s.memory(ctx, 1+further)
	return float64(many-one) / float64(further), err
}

func (s side) memory(ctx context.Context, sessions int) (int, error) {
	home, err := os.MkdirTemp("", "ferrule-bench")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(home)
	server, _ := scenario{deltas: 1}.serve()
	defer server.Close()
	cmd := s.command(ctx, home, server.URL, strconv.Itoa(sessions))
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return 0, err
	}
	_, err = bufio.NewReader(stdout).ReadString('\n')
	kib := treeMemory(strconv.Itoa(cmd.Process.Pid))
	return kib, errors.Join(err, stdin.Close(), cmd.Wait())
}

// treeMemory returns the proportional set size of a process and its descendants, in KiB.
func treeMemory(pid string) int {
	var kib int
	rollup, _ := os.ReadFile("/proc/" + pid + "/smaps_rollup") // a process that has ended uses none
	if _, after, ok := bytes.Cut(rollup, []byte("\nPss:")); ok {
		_, _ = fmt.Sscan(string(after), &kib)
	}
	stats, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range stats {
		if status, _ := os.ReadFile(path); bytes.Contains(status, []byte("\nPPid:\t"+pid+"\n")) {
			kib += treeMemory(filepath.Base(filepath.Dir(path)))
		}
	}
	return kib
}
