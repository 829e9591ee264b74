package fetch

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

var (
	errTooSlow = fmt.Errorf("it took more than %v", timeLimit)
	errBadURL  = errors.New("it is not a valid URL")
	errDigest  = errors.New("what was downloaded does not match its digest")
)

// A NotFoundError means that a repository answered, and lacks the chart, version, tag or branch.
type NotFoundError struct{ cause error }

func (e *NotFoundError) Error() string { return e.cause.Error() }
func (e *NotFoundError) Unwrap() error { return e.cause }

func isNotFound(err error) bool { return errors.As(err, new(*NotFoundError)) }

// An UnsupportedError means that the files are published in a way that the deployer cannot download.
type UnsupportedError struct{ reason string }

func (e *UnsupportedError) Error() string { return e.reason }

// A statusError is an HTTP status. It leaves out the server's own words, which could repeat a credential.
type statusError int

func (e statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%d %s", int(e), http.StatusText(int(e))))
}

// Is lets callers test for a 404 with [fs.ErrNotExist].
func (e statusError) Is(target error) bool {
	return e == http.StatusNotFound && target == fs.ErrNotExist
}

func (e statusError) temporary() bool { return e >= 500 || e == http.StatusTooManyRequests }

// A downError means that a host gave no answer, or only part of one.
type downError struct{ cause error }

// Error leaves out local addresses and ports, which differ between runs and would edit the comment each time.
func (e *downError) Error() string {
	if lookup, ok := errors.AsType[*net.DNSError](e.cause); ok {
		return "the host " + lookup.Name + " was not found"
	}
	if failed, ok := errors.AsType[*net.OpError](e.cause); ok {
		return "the connection failed: " + failed.Err.Error()
	}
	return Redact(e.cause.Error())
}

func (e *downError) Unwrap() error { return e.cause }

// unavailable reports whether an error says nothing about the files, so that the cache may stand in.
func unavailable(err error) bool {
	status, _ := errors.AsType[statusError](err)
	_, down := errors.AsType[*downError](err)
	return down || status.temporary()
}

// downloadError keeps of a client's error only the cause: the rest quotes URLs and responses.
func downloadError(err error) error {
	return fmt.Errorf("download failed: %w", cause(err))
}

func cause(err error) error {
	if errors.Is(err, errLinkLocal) {
		return errLinkLocal
	}
	if refusal, ok := errors.AsType[*transport.Error](err); ok {
		return statusError(refusal.StatusCode)
	}
	if status, ok := errors.AsType[statusError](err); ok {
		return status
	}
	if down, ok := errors.AsType[*downError](err); ok {
		return down
	}
	if errors.Is(err, errTooSlow) {
		return &downError{errTooSlow}
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	line, _, _ := strings.Cut(err.Error(), "\n")
	return errors.New(Redact(line))
}
