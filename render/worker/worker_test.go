package worker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/diffbot/internal/filetest"
	"github.com/org/diffbot/internal/source/fetch"
)

var (
	environment = Define("environment", func(*Parent, struct{}) []string { return os.Environ() })
	processID   = Define("process", func(*Parent, struct{}) int { return os.Getpid() })
	reach       = Define("reach", func(parent *Parent, name string) string {
		content, err := readOrFetch(parent, name)
		if err != nil {
			return fmt.Sprintf("%v, missing: %v", err, errors.Is(err, fs.ErrNotExist))
		}
		return strings.TrimSpace(string(content))
	})
	misbehave = Define("misbehave", func(_ *Parent, how string) int {
		var held [][]byte
		for how != "crash" {
			if how == "grow" {
				held = append(held, make([]byte, 64<<20))
				time.Sleep(time.Millisecond)
			}
		}
		panic(len(held))
	})
)

func init() {
	environment.Register()
	processID.Register()
	reach.Register()
	misbehave.Register()
}

func readOrFetch(parent *Parent, name string) ([]byte, error) {
	switch name {
	case "mount":
		mounted, err := parent.Mount(fetch.Ref{URL: "other"})
		if err != nil {
			return nil, err
		}
		return fs.ReadFile(mounted, "a")
	case "download":
		response, err := http.Get("http://127.0.0.1:1/a")
		if err != nil {
			return nil, errors.Unwrap(err)
		}
		defer func() { _ = response.Body.Close() }()
		return io.ReadAll(response.Body)
	}
	return fs.ReadFile(parent.Tree(0), name)
}

func newPool(t *testing.T) *Pool {
	pool := NewPool()
	t.Cleanup(pool.Close)
	return pool
}

func TestAWorkerGetsNoToken(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "CANARY")
	got, err := environment.Run(t.Context(), newPool(t), nil, struct{}{})
	if want := []string{"DIFFBOT_CHILD=" + role(), "GOGC=400"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("the worker's environment is %q, %v", got, err)
	}
}

func TestOneProcessDoesEveryTask(t *testing.T) {
	pool := newPool(t)
	first, _ := processID.Run(t.Context(), pool, nil, struct{}{})
	_, err := reach.Run(t.Context(), pool, nil, "a")
	second, _ := processID.Run(t.Context(), pool, nil, struct{}{})
	if err != nil || first != second || first == 0 || first == os.Getpid() {
		t.Errorf("jobs ran in the processes %d and %d, %v", first, second, err)
	}
}

func TestAJobReachesOnlyItsAccess(t *testing.T) {
	pool := newPool(t)
	access := &Access{
		Trees:    []fs.FS{filetest.FS("-- a --\nown\n-- link -> a --\n-- out -> ../a --\n-- .git/config --\n")},
		Mount:    func(_ context.Context, ref fetch.Ref) (fs.FS, error) { return filetest.FS("-- a --\n" + ref.URL), nil },
		Download: func(_ context.Context, url string) ([]byte, error) { return []byte(url), nil },
	}
	for _, c := range []struct {
		access     *Access
		name, want string
	}{
		{access, "link", "own"},
		{access, "mount", "other"},
		{access, "download", "http://127.0.0.1:1/a"},
		{access, "gone", "read gone: file does not exist, missing: true"},
		{access, "out", "read out: it is outside the repository, missing: false"},
		{access, ".git/config", "read .git/config: it is inside .git, missing: false"},
		{nil, "link", "read link: it is outside the repository, missing: false"},
		{nil, "mount", "nothing may be fetched here, missing: false"},
		{nil, "download", "nothing may be fetched here, missing: false"},
	} {
		if got, err := reach.Run(t.Context(), pool, c.access, c.name); got != c.want || err != nil {
			t.Errorf("%s gives %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestAJobPastALimitIsStoppedAndOthersGoOn(t *testing.T) {
	if testing.Short() {
		t.Skip("it fills 2 GiB of memory")
	}
	pool := newPool(t)
	usual := maxTime
	for _, c := range []struct {
		how       string
		cpu, wall time.Duration
		want      string
	}{
		{"grow", 0, usual, "the build needs more than the limit of 2 GiB of memory"},
		{"spin", 20 * time.Millisecond, usual, "the build took longer than the limit of 20ms"},
		{"spin", 0, time.Nanosecond, "the build took longer than the limit of 1ns"},
		{"crash", 0, usual, ErrCrashed.Error()},
	} {
		maxTime = c.wall
		_, err := misbehave.Within(c.cpu).Run(t.Context(), pool, nil, c.how)
		maxTime = usual
		if fmt.Sprint(err) != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
		if _, err := processID.Run(t.Context(), pool, nil, struct{}{}); err != nil {
			t.Errorf("the job after %q fails: %v", c.how, err)
		}
	}
}
