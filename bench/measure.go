package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/org/diffbot/diff"
)

// A command is one program to measure, and its measurements.
type command struct {
	dir  string
	args []string
	// changes reads the changed objects from the output, which must be those in want.
	changes func(output []byte) []string
	want    []string
	// status is the exit status that it must end with.
	status int
	// byCPU measures the CPU time of the process and its children, and not the time that passes.
	byCPU bool
	// warm keeps diffbot's cache from one run to the next.
	warm bool

	seconds    []float64
	peakMemory int
}

// inTurn runs the commands one after another, several times over. A first round, which is not
// timed, warms caches and measures diffbot's memory: watching that takes time of its own.
func inTurn(ctx context.Context, rounds int, commands ...*command) error {
	for round := range rounds + 1 {
		for _, c := range commands {
			if round == 0 && slices.Contains([]string{"kubectl", "kustomize", "sh"}, c.args[0]) {
				continue
			}
			output, took, err := c.run(ctx, round == 0)
			if err != nil {
				return err
			}
			if c.changes != nil {
				if got := slices.Sorted(slices.Values(c.changes(output))); !slices.Equal(got, c.want) {
					return fmt.Errorf("%v found the changes %v, want %v", c.args, got, c.want)
				}
			}
			if round > 0 {
				c.seconds = append(c.seconds, took.Seconds())
			}
		}
	}
	return nil
}

func (c *command) run(ctx context.Context, watchMemory bool) ([]byte, time.Duration, error) {
	var stdout, stderr bytes.Buffer
	args := c.args[1:]
	if c.args[0] != "kubectl" && len(args) > 0 && args[0] == "diff" {
		// The manifests name public images, whose registries are not ours to ask or to measure.
		args = slices.Insert(slices.Clone(args), 1, "--check-images=false")
	}
	cmd := exec.CommandContext(ctx, c.args[0], args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.dir, &stdout, &stderr
	cache := "warm"
	if !c.warm {
		// diffbot keeps renders, so each run gets an empty cache unless the work is about a warm one.
		cache = rand.Text()
	}
	cmd.Env = append(os.Environ(), "XDG_CACHE_HOME="+filepath.Join(os.Getenv("XDG_CACHE_HOME"), cache))
	began := time.Now()
	if err := cmd.Start(); err != nil {
		return nil, 0, err
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for ; watchMemory && len(done) == 0; time.Sleep(10 * time.Millisecond) {
		c.peakMemory = max(c.peakMemory, residentMemory(cmd.Process.Pid))
	}
	// Both diffs exit with 1 when they find a change.
	err := <-done
	if err != nil && (c.changes == nil || cmd.ProcessState.ExitCode() != max(1, c.status)) {
		return nil, 0, fmt.Errorf("%v: %w: %s", c.args, err, &stderr)
	}
	if c.byCPU {
		return stdout.Bytes(), cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
	}
	return stdout.Bytes(), time.Since(began), nil
}

func (c *command) median() float64 {
	sorted := slices.Sorted(slices.Values(c.seconds))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

var proportionalSize = regexp.MustCompile(`(?m)^Pss:\s*(\d+) kB`)

// residentMemory adds up a process and all below it, in bytes. A shared page counts once. It needs Linux.
func residentMemory(pid int) int {
	total := 0
	usage, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
	if match := proportionalSize.FindSubmatch(usage); match != nil {
		kilobytes, _ := strconv.Atoi(string(match[1]))
		total = kilobytes << 10
	}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil {
				total += residentMemory(pid)
			}
		}
	}
	return total
}

func diffbotChanges(output []byte) []string {
	var report diff.Report
	if err := json.Unmarshal(output, &report); err != nil {
		return []string{err.Error()}
	}
	var changes []string
	for _, target := range report.Targets {
		for _, change := range target.Changes {
			changes = append(changes, change.Kind+"/"+change.Namespace+"/"+change.Name)
		}
	}
	return changes
}

var kubectlHeader = regexp.MustCompile(`(?m)^diff .*\.([A-Z]\w+)\.([^.]*)\.(\S+)$`)

func kubectlChanges(output []byte) []string {
	var changes []string
	for _, match := range kubectlHeader.FindAllStringSubmatch(string(output), -1) {
		changes = append(changes, strings.Join(match[1:], "/"))
	}
	return changes
}
