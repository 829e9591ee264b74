package worker

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/org/diffbot/internal/child"
)

// maxTime is the longest that a job may take, waiting included. It is a variable for the sake of its test.
var maxTime = 5 * time.Minute

// ErrCrashed means that the worker died. What it printed is not kept, as that may quote its input.
var ErrCrashed = errors.New("the build crashed on this input")

// ErrKilled means that something outside ended the worker, such as the kernel when memory is short.
var ErrKilled = errors.New("the system killed the build twice, most likely because this machine is short of memory")

// A LimitError means that a job was stopped at the limit on time or, if Time is 0, on memory.
type LimitError struct{ Time time.Duration }

func (e *LimitError) Error() string {
	if e.Time == 0 {
		return fmt.Sprintf("the build needs more than the limit of %d GiB of memory", maxMemory>>30)
	}
	return fmt.Sprintf("the build took longer than the limit of %v", e.Time)
}

// IsInterruption reports whether the error of a job is not its input's fault. Only a crash is that.
func IsInterruption(err error) bool { return err != nil && !errors.Is(err, ErrCrashed) }

// soloTime is how long a pool keeps to its first process. A few small jobs cost less than the start of a second one.
const soloTime = 100 * time.Millisecond

// manyFiles mark a job as large, which ends that time at once.
const manyFiles = 32

// A Pool runs as many jobs at once as there are cores. It starts a process only when none is idle.
// It is safe for concurrent use.
type Pool struct {
	// running holds a token for each job under way.
	running      chan struct{}
	idle         chan *process
	hasStarted   atomic.Bool
	soloOver     chan struct{}
	endSolo      func()
	closing      sync.Once
	stopping     sync.WaitGroup
	interruption atomic.Pointer[error]
}

// Interruption returns why the first job that was cut short was, or nil if none was.
func (p *Pool) Interruption() error {
	if err := p.interruption.Load(); err != nil {
		return *err
	}
	return nil
}

// NewPool returns a pool. Close it after use.
func NewPool() *Pool {
	const maxWorkers = 8
	size := min(maxWorkers, max(2, runtime.GOMAXPROCS(0)))
	p := &Pool{running: make(chan struct{}, size), idle: make(chan *process, size), soloOver: make(chan struct{})}
	p.endSolo = sync.OnceFunc(func() { close(p.soloOver) })
	return p
}

// Close waits for running jobs and stops the workers. No job may follow it, but another Close may.
func (p *Pool) Close() {
	p.closing.Do(func() {
		for range cap(p.running) {
			p.running <- struct{}{}
		}
		p.StopIdle()
		p.stopping.Wait()
	})
}

// StopIdle gives back the memory of the workers that have no job, and does not wait for them to end.
// A later job starts a new one.
func (p *Pool) StopIdle() {
	for {
		select {
		case worker := <-p.idle:
			p.stopping.Go(func() { worker.Stop() })
		default:
			return
		}
	}
}

func (p *Pool) run(ctx context.Context, job order, server *server) ([]byte, error) {
	select {
	case p.running <- struct{}{}:
		defer func() { <-p.running }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if server.ExpectedFiles >= manyFiles {
		p.endSolo()
	}
	worker, err := p.take()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, &LimitError{maxTime})
	defer cancel()
	spare := context.AfterFunc(ctx, worker.Kill)
	result, err := worker.do(ctx, job, server)
	alive := spare()
	if alive && err == nil {
		p.idle <- worker
		return result, nil
	}
	exit := worker.Stop()
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case exit == exitOutOfMemory:
		return nil, &LimitError{}
	case exit == exitOutOfTime:
		return nil, &LimitError{job.CPULimit}
	case exit < 0: // A crash of its own ends with a status.
		return nil, ErrKilled
	}
	return nil, ErrCrashed
}

func (p *Pool) take() (*process, error) {
	select {
	case worker := <-p.idle:
		return worker, nil
	default:
	}
	if isFirst := !p.hasStarted.Swap(true); isFirst {
		time.AfterFunc(soloTime, p.endSolo)
	} else {
		select {
		case worker := <-p.idle:
			return worker, nil
		case <-p.soloOver:
		}
	}
	// The process's start makes much short-lived garbage from a small heap.
	// Without a PATH, a library finds no git and no plugin.
	started, err := child.Start(role(), []string{"GOGC=400"}, nil)
	if err != nil {
		return nil, err
	}
	return &process{started, gob.NewDecoder(started), gob.NewEncoder(started)}, nil
}

// A process is the parent's end of a worker.
type process struct {
	*child.Process
	in  *gob.Decoder
	out *gob.Encoder
}

func (p *process) do(ctx context.Context, job order, server *server) ([]byte, error) {
	if err := p.out.Encode(job); err != nil {
		return nil, err
	}
	for {
		var received message
		if err := p.in.Decode(&received); err != nil {
			return nil, err
		}
		if received.Request == nil {
			return received.Result, nil
		}
		if err := p.out.Encode(server.answer(ctx, *received.Request)); err != nil {
			return nil, err
		}
	}
}
