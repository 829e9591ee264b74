package verdict

import (
	"cmp"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/internal/secret"
)

// notTheObject matches faults of the server's surroundings that arrive with the status of a refusal.
var notTheObject = regexp.MustCompile(`does not support dry run|failed calling webhook|conversion webhook|` +
	`etcdserver: [^r]|etcdserver: request timed out|rpc error: code = [^R]|context (deadline exceeded|canceled)|not yet ready`)

// isRefusal reports whether the server turned the object down, as it would a real apply.
// Anything else is a failure to get a verdict, and never the manifest's fault.
func isRefusal(err error) bool {
	answer, isAnswer := errors.AsType[*apierrors.StatusError](err)
	if !isAnswer || apierrors.IsUnexpectedServerError(err) || cluster.MissingPermission(err) != "" {
		return false
	}
	status := answer.Status()
	if notTheObject.MatchString(status.Message) {
		return false
	}
	switch status.Code {
	case http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusTooManyRequests:
		return false
	case http.StatusInternalServerError:
		// An unknown field, a wrong type or a duplicate key comes back as a 500 without a reason.
		return status.Reason == metav1.StatusReasonUnknown || strings.Contains(status.Message, "denied the request")
	}
	return status.Code < http.StatusInternalServerError
}

// blamesField reports whether validation refused a field outside metadata, which a new object may get past.
// A policy's denial has the same status, but names no field.
func blamesField(err error) bool {
	return apierrors.IsInvalid(err) && slices.ContainsFunc(statusCauses(err), func(cause metav1.StatusCause) bool {
		return cause.Field != "" && cause.Field != "metadata" && !strings.HasPrefix(cause.Field, "metadata.")
	})
}

func statusCauses(err error) []metav1.StatusCause {
	answer, isAnswer := errors.AsType[*apierrors.StatusError](err)
	if !isAnswer || answer.Status().Details == nil {
		return nil
	}
	return answer.Status().Details.Causes
}

// causesOf puts a refusal into short causes that quote no value. There is always one at least.
func causesOf(err error) []Cause {
	var found []Cause
	for _, cause := range statusCauses(err) {
		if !strings.Contains(cause.Message, "rules were not checked") {
			found = append(found, fieldCauses(cause)...)
		}
	}
	if len(found) == 0 {
		found = messageCauses(err.Error())
	}
	for i := range found {
		found[i] = classify(found[i])
	}
	slices.SortFunc(found, func(a, b Cause) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(found)
}

var (
	valueLabel = regexp.MustCompile(`^(Invalid|Unsupported|Duplicate) value: |^Not found: `)
	wholePatch = regexp.MustCompile(`(?s)^Invalid value: .*?: ` +
		`(strict decoding error|json: cannot unmarshal|unrecognized type|illegal base64|quantities must)`)
	typedPatch  = regexp.MustCompile(`(?s)^failed to create (?:typed patch object|manager for existing fields).*?\): (?:errors:\s*)?`)
	decoding    = regexp.MustCompile(`^.* cannot be handled as a \w+: |^error decoding from json: `)
	gotValue    = regexp.MustCompile(`, got .*| number \S+`)
	regexDetail = regexp.MustCompile(`,? \(?(e\.g\.|regex used for validation) .*`)
	// The JSON parser quotes the character that it stumbled on, which may be a secret's.
	jsonDetail = regexp.MustCompile(`invalid character '.*`)
)

func fieldCauses(cause metav1.StatusCause) []Cause {
	if at := wholePatch.FindStringSubmatchIndex(cause.Message); at != nil && cause.Field == "patch" {
		return messageCauses(cause.Message[at[2]:])
	}
	message := strings.TrimPrefix(cause.Message, "Forbidden: ")
	if label := valueLabel.FindString(message); label != "" {
		message = cmp.Or(afterValue(message[len(label):]), strings.ToLower(strings.TrimSuffix(label, ": ")))
	}
	message = shorten(strings.TrimPrefix(message, "Invalid value: "))
	switch cause.Field {
	case "", "<nil>":
		return []Cause{{Message: message}}
	case "[]":
		// This is how the server names a ConfigMap's data as a whole.
		return []Cause{{Field: "data", Message: message}}
	}
	return []Cause{{Field: cause.Field, Message: strings.TrimPrefix(message, cause.Field+" in body ")}}
}

// afterValue skips the value that opens a message, be it a scalar, JSON or a dump of Go structs.
func afterValue(message string) string {
	depth, quoted := 0, false
	for i := 0; i < len(message); i++ {
		switch c := message[i]; {
		case quoted && c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '{' || c == '[' || c == '(':
			depth++
		case c == '}' || c == ']' || c == ')':
			depth--
		case depth == 0 && strings.HasPrefix(message[i:], ": "):
			return message[i+2:]
		case depth == 0 && c == ' ' && !strings.HasPrefix(message[i:], " {}"):
			// No value has a bare space: the server left the value out, and this is the sentence.
			return message
		}
	}
	return ""
}

func messageCauses(message string) []Cause {
	prefix := typedPatch.FindString(message)
	if prefix == "" {
		message = decoding.ReplaceAllString(message, "")
		if strings.Contains(message, "cannot unmarshal") {
			message = gotValue.ReplaceAllString(message, "")
		}
		return []Cause{{Message: shorten(message)}}
	}
	var found []Cause
	for line := range strings.Lines(message[len(prefix):]) {
		// A value with a line break in it spills over into lines that name no field.
		if line, isField := strings.CutPrefix(strings.TrimSpace(line), "."); isField || len(found) == 0 {
			found = append(found, splitCause(secret.DropDumps(shorten(gotValue.ReplaceAllString(line, "")))))
		}
	}
	if len(found) == 0 {
		return []Cause{{Message: shorten(message)}}
	}
	return found
}

// shorten keeps a message's sentence. What follows a line break is a dump, except in a webhook's answer.
func shorten(message string) string {
	if strings.Contains(message, "denied the request") {
		return strings.Join(strings.Fields(message), " ")
	}
	message, _, _ = strings.Cut(strings.TrimSpace(message), "\n")
	message = jsonDetail.ReplaceAllString(message, "it is not valid JSON")
	return cmp.Or(regexDetail.ReplaceAllString(message, ""), "refused without a reason")
}
