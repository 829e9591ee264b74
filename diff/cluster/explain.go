package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/org/diffbot/internal/secret"
)

var forbiddenVerb = regexp.MustCompile(`cannot (\w+) resource "([^"]+)" in API group "([^"]*)"(?: in the namespace "([^"]+)")?`)

// IsAbsent reports whether the API server itself said that something is not there. A gateway's 404 does not.
func IsAbsent(err error) bool {
	return apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err)
}

// MissingPermission names the verb and resource that RBAC refused, or returns "" for another error.
func MissingPermission(err error) string {
	// Without the right to bind, the server looks the role up, and a new one is not there yet.
	status, _ := errors.AsType[*apierrors.StatusError](err)
	hasDetails := status != nil && status.ErrStatus.Details != nil
	if IsAbsent(err) && hasDetails && status.ErrStatus.Details.Group == rbacv1.GroupName {
		return "missing permission: bind on roles and clusterroles"
	}
	if !apierrors.IsForbidden(err) {
		return ""
	}
	if strings.Contains(err.Error(), "attempting to grant RBAC permissions not currently held") {
		return "missing permission: escalate and bind on roles and clusterroles"
	}
	match := forbiddenVerb.FindStringSubmatch(err.Error())
	if match == nil {
		return ""
	}
	text := fmt.Sprintf("missing permission: %s %s", match[1], strings.TrimSuffix(match[2]+"."+match[3], "."))
	if match[4] != "" {
		text += " in namespace " + match[4]
	}
	return text
}

// Explain says in a few words why a request got no verdict.
func Explain(err error) string {
	if missing := MissingPermission(err); missing != "" {
		return missing
	}
	transport, isTransport := errors.AsType[*url.Error](err)
	switch {
	case apierrors.IsUnauthorized(err):
		return "the server refused the credentials (401 Unauthorized): the token is wrong or has expired"
	case apierrors.IsForbidden(err) && err.Error() == "unknown":
		// Discovery drops the server's own words.
		return "the server does not permit this user to ask (403 Forbidden)"
	case apierrors.IsTooManyRequests(err):
		return "the server kept asking to slow down (429)"
	case apierrors.IsNotFound(err) && !IsAbsent(err):
		return "the answer was a 404 that did not come from the Kubernetes API"
	case errors.Is(err, context.DeadlineExceeded):
		return "the request timed out"
	case errors.Is(err, context.Canceled):
		return "the run was interrupted"
	case isTransport:
		err = transport.Err
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	return secret.DropCredentials(message)
}
