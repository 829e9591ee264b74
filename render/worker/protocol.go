package worker

import (
	"errors"
	"io/fs"
	"slices"
	"time"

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
