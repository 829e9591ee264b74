package github

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"
)

// A callError is a call that failed. Its status is 0 if no whole reply came.
type callError struct {
	status      int
	message     string
	rateLimited bool
	// wait is how long GitHub asked to be left alone, if it said.
	wait time.Duration
}

func (e *callError) Error() string {
	if e.status == 0 {
		return "no answer from GitHub: " + e.message
	}
	return fmt.Sprintf("GitHub answered %d: %s", e.status, e.message)
}

func (e *callError) temporary() bool {
	return e.status == 0 || e.status >= http.StatusInternalServerError || e.rateLimited
}

// Refused reports whether GitHub answered with the status, and not because of a rate limit.
func Refused(err error, status int) bool {
	var call *callError
	return errors.As(err, &call) && call.status == status && !call.rateLimited
}

// Locked reports whether a comment was refused because the conversation is locked.
func Locked(err error) bool { return forbiddenFor(err, "is locked") }

// Barred reports whether GitHub shuts the caller out, whatever its token's permissions.
func Barred(err error) bool {
	return forbiddenFor(err, "ip allow list", "saml", "suspended", "archived")
}

// LacksPermission reports whether GitHub itself blames the token's permissions.
func LacksPermission(err error) bool { return forbiddenFor(err, "not accessible") }

// forbiddenFor goes by the wording, since GitHub gives a 403 no code.
func forbiddenFor(err error, phrases ...string) bool {
	var call *callError
	return Refused(err, http.StatusForbidden) && errors.As(err, &call) &&
		slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(strings.ToLower(call.message), phrase) })
}

// classify reads the reply itself, because go-github knows neither a 429 nor every kind of 403.
func classify(response *gh.Response, err error) error {
	if err == nil {
		return nil
	}
	if response == nil || response.StatusCode < http.StatusMultipleChoices {
		return &callError{message: err.Error()}
	}
	call := &callError{status: response.StatusCode, message: describe(response, err)}
	exhausted := response.Header.Get("X-RateLimit-Remaining") == "0"
	retryAfter := response.Header.Get("Retry-After")
	call.rateLimited = call.status == http.StatusTooManyRequests || call.status == http.StatusForbidden &&
		(exhausted || retryAfter != "" || strings.Contains(strings.ToLower(call.message), "rate limit"))
	if seconds, err := strconv.ParseInt(retryAfter, 10, 32); err == nil {
		call.wait = max(time.Duration(seconds)*time.Second, time.Millisecond)
	} else if date, err := http.ParseTime(retryAfter); err == nil {
		call.wait = max(time.Until(date), time.Second)
	} else if exhausted && !response.Rate.Reset.IsZero() {
		call.wait = max(time.Until(response.Rate.Reset.Time), 0) + time.Second
	}
	return call
}

func describe(response *gh.Response, err error) string {
	var refusal *gh.ErrorResponse
	switch {
	case !errors.As(err, &refusal):
		return err.Error()
	case refusal.Message == "":
		return http.StatusText(response.StatusCode)
	case len(refusal.Errors) > 0 && refusal.Errors[0].Message != "":
		return refusal.Message + ": " + refusal.Errors[0].Message
	}
	return refusal.Message
}
