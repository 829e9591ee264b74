package worker

import (
	"encoding/gob"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/org/diffbot/internal/child"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/internal/source/tree"
)

// An order starts a job.
type order struct {
	Task     string
	Job      []byte
	CPULimit time.Duration
}

// A message is what a worker sends: a request, or else the result that ends the job.
type message struct {
	Request *request
	Result  []byte
}

type operation int

const (
	resolve operation = iota + 1
	readFile
	readDir
	parse
	mount
	download
)

// A request is an operation on a path in a tree, on a Ref, or on the URL in Path.
type request struct {
	Operation operation
	Tree      int
	Path      string
	Ref       fetch.Ref
}

type reply struct {
	Error string
	// Cause is one more than the error's index in causes, or 0.
	Cause   int
	Tree    int
	Path    string
	Mode    fs.FileMode
	Content []byte
	Entries []entry
}

type entry struct {
	Name string
	Mode fs.FileMode
}

// causes are the errors that keep their identity on the way to a worker.
var causes = []error{tree.ErrMissing, tree.ErrOutside, tree.ErrGitDir, tree.ErrLoop, tree.ErrNotFile, tree.ErrTooLarge}

func errorReply(err error) reply {
	if unreadable, ok := errors.AsType[*tree.Error](err); ok {
		err = unreadable.Cause
	}
	return reply{Error: err.Error(), Cause: 1 + slices.Index(causes, err)}
}

func (r reply) err() error {
	switch {
	case r.Cause > 0:
		return causes[r.Cause-1]
	case r.Error != "":
		return errors.New(r.Error)
	}
	return nil
}

const (
	maxMemory = 2 << 30
	maxStack  = 256 << 20
)

// How a worker tells its parent which limit it met.
const (
	exitOutOfMemory = 86
	exitOutOfTime   = 87
)

// ballast is never touched, so it takes no memory. It makes collections as rare for a small heap as a high
// GOGC would, without letting a large heap grow by the same factor.
var ballast []byte

func serve(line child.Parent) {
	ballast = make([]byte, 48<<20)
	debug.SetGCPercent(100)
	debug.SetMemoryLimit(maxMemory / 2)
	debug.SetMaxStack(maxStack)
	// Sampling allocations walks the stack, which is deep in a template.
	runtime.MemProfileRate = 0
	var deadline atomic.Int64
	// The goroutine that runs init functions is tied to a thread, which makes each request slower.
	go func() {
		work(line, &deadline)
		os.Exit(0)
	}()
	watch(os.Getppid(), &deadline)
}

// work does one job after another, until the parent is gone.
func work(line child.Parent, deadline *atomic.Int64) {
	in := gob.NewDecoder(line)
	out := gob.NewEncoder(line)
	for {
		var job order
		if in.Decode(&job) != nil {
			return
		}
		if job.CPULimit > 0 {
			deadline.Store(int64(cpuTime() + job.CPULimit))
		}
		parent := &Parent{in: in, out: out, replies: map[request]reply{}}
		http.DefaultTransport = transport{parent}
		result, err := tasks[job.Task](parent, job.Job)
		deadline.Store(0)
		if err != nil || out.Encode(message{Result: result}) != nil {
			return
		}
	}
}

// watch ends a worker that is past a limit, or whose parent was killed in the middle of a job.
// The deadline is in processor time, and 0 if there is none.
func watch(parent int, deadline *atomic.Int64) {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(25 * time.Millisecond) {
		metrics.Read(heap)
		limit := time.Duration(deadline.Load())
		switch {
		case heap[0].Value.Uint64() > uint64(maxMemory+len(ballast)):
			os.Exit(exitOutOfMemory)
		case limit > 0 && cpuTime() > limit:
			os.Exit(exitOutOfTime)
		case os.Getppid() != parent:
			os.Exit(1)
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
