package render

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/org/diffbot/internal/secret"
	"github.com/org/diffbot/internal/source/fetch"
	"github.com/org/diffbot/render/build"
)

// An Error is why the input does not build: a Message, with the File and the Line where they are known. It quotes no secret.
type Error = build.Error

// IsUnavailable reports whether a build failed for want of something that the deployer may well have, such as a download.
func IsUnavailable(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Unavailable
}

func unavailable(cause string) *Error { return &Error{Message: cause, Unavailable: true} }

// errorIn keeps the path of a file from elsewhere from being taken for one of the repository.
func errorIn(from fetch.Ref, err *Error) *Error {
	if from == (fetch.Ref{}) {
		return err
	}
	return &Error{Message: fmt.Sprintf("in %s: %v", describe(from), err), Unavailable: err.Unavailable, Plugin: err.Plugin}
}

func describe(ref fetch.Ref) string {
	if ref.URL == "" {
		return "this repository at " + ref.Revision
	}
	return ref.String()
}

// errorAt puts an error down to a path, unless it names a file itself.
func errorAt(name string, err error) *Error {
	located, ok := errors.AsType[*Error](err)
	if !ok {
		located = &Error{Message: err.Error()}
	}
	located.File = cmp.Or(located.File, name)
	located.Message = secret.DropCredentials(located.Message)
	return located
}
