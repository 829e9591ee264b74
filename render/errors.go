package render

import (
	"fmt"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/source/fetch"
)

// An Error is why the input does not build. It quotes no secret. Line is 0 when unknown, and File
// is empty if the cause is outside the request's files.
type Error struct {
	File    string
	Line    int
	Message string
}

func (e *Error) Error() string {
	switch {
	case e.File == "":
		return e.Message
	case e.Line == 0:
		return e.File + ": " + e.Message
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// Origin returns where the error is.
func (e *Error) Origin() manifest.Origin { return manifest.Origin{File: e.File, Line: e.Line} }

// errorIn keeps the path of a file from elsewhere from being taken for one of the repository.
func errorIn(from fetch.Ref, err *Error) *Error {
	if from == (fetch.Ref{}) {
		return err
	}
	return &Error{Message: fmt.Sprintf("in %s: %v", describe(from), err)}
}

func describe(ref fetch.Ref) string {
	if ref.URL == "" {
		return "this repository at " + ref.Revision
	}
	return ref.String()
}

// Unavailable means that a chart or a source cannot be downloaded, or is switched off.
type Unavailable struct {
	Cause string
	// At is the cause with its place, if a kustomization names the chart.
	At *Error
}

func (e *Unavailable) Error() string { return e.Cause }
