package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/org/diffbot/internal/filetest"
)

func TestASignalLeavesNothingBehind(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts the program four times")
	}
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer silent.Close()
	for stage, c := range map[string]struct{ change, busy string }{
		"sandbox": {jobSaying("edited"), "diffbot-sandbox-*/etcd"},
		"fetch":   {"-- app/kustomization.yaml --\nresources: ['" + silent.URL + "/org/bases?ref=v1']", "diffbot-fetch-*/FETCH_HEAD"},
	} {
		for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
			t.Run(stage+" "+signal.String(), func(t *testing.T) {
				dir := filetest.Repository(t, app+jobSaying("hello"))
				filetest.Write(t, dir, c.change)
				interrupt(t, dir, c.busy, signal)
			})
		}
	}
}

// interrupt signals "diffbot diff" once it has a temporary file that matches busy.
func interrupt(t *testing.T, dir, busy string, signal syscall.Signal) {
	// Every descendant inherits the pipe's writing end, so it closes only when the last one is gone.
	alive, held, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	scratch := t.TempDir()
	var output strings.Builder
	cmd := exec.CommandContext(t.Context(), "diffbot", "diff")
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "TMPDIR=" + scratch}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = &output, &output, []*os.File{held}
	if err := errors.Join(cmd.Start(), held.Close()); err != nil {
		t.Fatal(err)
	}
	if err := wait.PollUntilContextTimeout(t.Context(), time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		found, err := filepath.Glob(filepath.Join(scratch, busy))
		return len(found) > 0, err
	}); err != nil {
		t.Fatalf("%s never appeared: %v", busy, err)
	}

	_ = errors.Join(cmd.Process.Signal(signal), cmd.Wait())
	if cmd.ProcessState.ExitCode() != 2 || output.String() != "diffbot: interrupted\n" {
		t.Errorf("%v:\n%s", cmd.ProcessState, &output)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("files are left: %v", left)
	}
	_ = alive.SetReadDeadline(time.Now().Add(30 * time.Second))
	if _, err := io.ReadAll(alive); err != nil {
		t.Errorf("a process is left: %v", err)
	}
}
