package main

import (
	"bytes"
	"context"
	"crypto/rand"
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

// noImages is given to diffbot because the manifests name public images, whose registries are not ours to ask or to measure.
const noImages = "--check-images=false"

// A command is one program to measure, and its measurements.
type command struct {
	dir  string
	args []string
	// changes reads the changed objects from the output, which must be those in want.
	changes func(output []byte) []string
	want    []string
	// verify checks the rest of diffbot's report.
	verify func(diff.Report) error
	// status is the exit status that it must end with.
	status int
	// byCPU measures the CPU time of the process and its children, and not the time that passes.
	byCPU bool
	// warm keeps diffbot's cache from one run to the next.
	warm bool
	// once times a single run, for a slow command whose time hardly varies.
	once bool
	// server is where diffbot gets its charts.
	server *chartServer

	seconds    []float64
	peakMemory int
	// downloads is the most charts that a timed run took from the server.
	downloads int64
}

// inTurn runs the commands one after another, several times over. A first round, which is not
// timed, warms caches and measures diffbot's memory: watching that takes time of its own.
func inTurn(ctx context.Context, rounds int, commands ...*command) error {
	for round := range rounds + 1 {
		for _, c := range commands {
			isOtherTool := slices.Contains([]string{"kubectl", "kustomize", "sh"}, c.args[0])
			if round == 0 && isOtherTool || round > 1 && c.once {
				continue
			}
			if err := c.measure(ctx, round > 0); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *command) measure(ctx context.Context, timed bool) error {
	output, took, err := c.run(ctx, !timed)
	if err != nil {
		return err
	}
	if err := c.check(output); err != nil {
		return fmt.Errorf("%v in %s: %w", c.args, filepath.Base(c.dir), err)
	}
	var downloads int64
	if c.server != nil {
		downloads = c.server.downloads.Swap(0)
	}
	if timed {
		c.seconds = append(c.seconds, took.Seconds())
		c.downloads = max(c.downloads, downloads)
	}
	return nil
}

func (c *command) run(ctx context.Context, watchMemory bool) ([]byte, time.Duration, error) {
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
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
