package github

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	gh "github.com/google/go-github/v60/github"

	"github.com/org/diffbot/comment/forge"
)

// secondaryWait is what GitHub asks for after a secondary rate limit, where no header says more.
const secondaryWait = time.Minute

// classify reads the reply itself, because go-github knows neither a 429 nor every kind of 403.
func classify(response *gh.Response, err error) error {
	if err == nil {
		return nil
	}
	if response == nil {
		return forge.NewError("GitHub", nil, err.Error())
	}
	call := forge.NewError("GitHub", response.Response, describe(response, err))
	exhausted := response.Header.Get("X-RateLimit-Remaining") == "0"
	switch call.Status {
	case http.StatusForbidden:
		call.Cause = whyForbidden(call, exhausted)
	case http.StatusUnprocessableEntity:
		// GitHub also answers so while a new pull request is not yet known everywhere, and to posts in quick succession.
		call.Cause = forge.Transient
		if says(call, "too long", "too large", "maximum") {
			call.Cause = forge.TooLong
		}
	}
	switch {
	case call.Wait > 0:
	case exhausted && !response.Rate.Reset.IsZero():
		call.Wait = max(time.Until(response.Rate.Reset.Time), 0) + time.Second
	case says(call, "secondary rate limit"):
		call.Wait = secondaryWait
	}
	return call
}

// whyForbidden goes by the wording, since GitHub gives a 403 no code.
func whyForbidden(call *forge.Error, exhausted bool) forge.Cause {
	switch {
	case exhausted, call.Wait > 0, says(call, "rate limit"):
		return forge.RateLimited
	case says(call, "not accessible"):
		return forge.NoPermission
	case says(call, "is locked"):
		return forge.Locked
	case says(call, "ip allow list", "saml", "suspended", "archived"): // no permission would help
		return forge.Other
	}
	return forge.Forbidden
}

func says(call *forge.Error, phrases ...string) bool {
	message := strings.ToLower(call.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

func describe(response *gh.Response, err error) string {
	refusal, ok := errors.AsType[*gh.ErrorResponse](err)
	if !ok {
		return err.Error()
	}
	message := cmp.Or(refusal.Message, http.StatusText(response.StatusCode))
	for _, detail := range refusal.Errors {
		if detail.Message != "" {
			message += ": " + detail.Message
		}
	}
	return message
}
