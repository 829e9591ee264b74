package forge

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"
)

// A Cause is why a call failed, as far as that decides what to do next.
type Cause int

// The causes of an [Error].
const (
	// Other is a failure that neither waiting nor a shorter comment mends.
	Other Cause = iota
	// Transient is a lost connection or a fault of the server.
	Transient
	RateLimited
	TooLong
	NotFound
	// NoPermission means that the forge itself blames the token's permissions.
	NoPermission
	// Forbidden is a refusal for no reason that diffbot knows. The likely one is a permission.
	Forbidden
	// Locked means that the conversation takes no more comments.
	Locked
)

// An Error is a call to a forge that failed.
type Error struct {
	Forge string
	// Status is 0 if no whole reply came.
	Status  int
	Message string
	Cause   Cause
	// Wait is how long the forge asked to be left alone, if it said.
	Wait time.Duration
}

// NewError reads what HTTP alone says of a failed call. The response may be nil.
func NewError(forge string, response *http.Response, message string) *Error {
	e := &Error{Forge: forge, Message: message}
	if response == nil || response.StatusCode < http.StatusMultipleChoices {
		e.Cause = Transient
		return e
	}
	e.Status = response.StatusCode
	e.Wait = retryAfter(response.Header.Get("Retry-After"))
	switch {
	case e.Status >= http.StatusInternalServerError:
		e.Cause = Transient
	case e.Status == http.StatusTooManyRequests:
		e.Cause = RateLimited
	case e.Status == http.StatusRequestEntityTooLarge:
		e.Cause = TooLong
	case e.Status == http.StatusNotFound:
		e.Cause = NotFound
	case e.Status == http.StatusForbidden:
		e.Cause = Forbidden
	}
	return e
}

func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseInt(header, 10, 32); err == nil {
		return max(time.Duration(seconds)*time.Second, time.Millisecond)
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(time.Until(date), time.Second)
	}
	return 0
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return fmt.Sprintf("no answer from %s: %s", e.Forge, e.Message)
	}
	return fmt.Sprintf("%s answered %d: %s", e.Forge, e.Status, e.Message)
}

// CauseOf returns the cause of the [Error] in err, or [Other] if there is none.
func CauseOf(err error) Cause {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Cause
	}
	return Other
}

// Denied reports whether a call was refused for a permission, or probably so.
func Denied(err error) bool {
	cause := CauseOf(err)
	return cause == NoPermission || cause == Forbidden
}
