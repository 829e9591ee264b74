// Package worker runs what a stranger wrote, such as a kustomization or a template, in a confined process.
//
// A worker is this program, started again with an empty environment and with limits on time and memory.
// It has no repository, token or git program of its own. It asks its parent for each file and each
// download, so the parent alone decides what a job can reach.
//
// A package declares a [Task], and registers it:
//
//	var task = worker.Define("count", func(parent *worker.Parent, dir string) int { ... })
//
//	func init() { task.Register() }
//
// [Task.Run] then does a job on one of the processes of a [Pool]. Each process can do every task.
package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/org/diffbot/internal/child"
)

// A Task is a function that runs in a worker. Its job and its result travel as JSON, so their
// fields must be exported, and an error is best sent as text.
type Task[J, R any] struct {
	name     string
	do       func(*Parent, J) R
	cpuLimit time.Duration
	mayKeep  func(R) bool
}

// tasks holds what is registered. It is written only while packages are initialized.
var tasks = map[string]func(*Parent, []byte) ([]byte, error){}

// Define declares a task. Its package must also call [Task.Register].
func Define[J, R any](name string, do func(parent *Parent, job J) R) Task[J, R] {
	return Task[J, R]{name: name, do: do}
}

// Register must be called from an init function, where all of the package's variables are set.
// In a worker, the program's last such call serves the parent and never returns. So neither a
// program nor a test needs any set-up in main.
func (t Task[J, R]) Register() {
	tasks[t.name] = func(parent *Parent, encoded []byte) ([]byte, error) {
		var job J
		if err := kubejson.Unmarshal(encoded, &job); err != nil {
			return nil, err
		}
		return json.Marshal(t.do(parent, job))
	}
	child.Serve(role(), serve)
}

// role counts the tasks, so that a worker knows when it has as many as its parent.
func role() string { return fmt.Sprintf("worker-%d", len(tasks)) }

// Within returns the task with a limit on the processor time of each job. Waiting does not count,
// so a short limit holds on a busy machine too.
func (t Task[J, R]) Within(limit time.Duration) Task[J, R] {
	t.cpuLimit = limit
	return t
}

// Cached returns the task with its results kept in the access's cache, as far as mayKeep allows: it must
// refuse one that holds a secret. The task must give the same result whenever its job and its files are the same.
func (t Task[J, R]) Cached(mayKeep func(R) bool) Task[J, R] {
	t.mayKeep = mayKeep
	return t
}

// Run does a job on a free worker. With a nil access, the job can reach nothing.
// The error is the context's cause, [ErrCrashed], [ErrKilled] or a [*LimitError].
func (t Task[J, R]) Run(ctx context.Context, pool *Pool, access *Access, job J) (R, error) {
	var result R
	if tasks[t.name] == nil {
		return result, fmt.Errorf("the task %s needs a call of Register in an init function", t.name)
	}
	encoded, err := json.Marshal(job)
	if err != nil {
		return result, fmt.Errorf("encoding a job for the task %s: %w", t.name, err)
	}
	toDo := order{Task: t.name, Job: encoded, CPULimit: t.cpuLimit}
	server := newServer(access)
	if t.mayKeep != nil {
		server.memo = newMemo(access, toDo)
	}
	if server.memo != nil {
		if known := server.memo.recall(ctx, access); known != nil {
			err = kubejson.Unmarshal(known, &result)
			return result, err
		}
	}
	encoded, err = pool.run(ctx, toDo, server)
	if errors.Is(err, ErrKilled) {
		// The idle workers hold memory, and may be dead too.
		pool.StopIdle()
		server = newServer(access)
		encoded, err = pool.run(ctx, toDo, server)
	}
	if err != nil {
		// A caller that cancels a job has no more use for it.
		if IsInterruption(err) && !errors.Is(err, context.Canceled) {
			pool.interruption.CompareAndSwap(nil, &err)
		}
		return result, err
	}
	err = kubejson.Unmarshal(encoded, &result)
	// Even the quickest job is kept: a run that finds all of its jobs starts no process.
	if err == nil && server.memo != nil && !access.Private() && t.mayKeep(result) {
		server.memo.keep(encoded)
	}
	return result, err
}
