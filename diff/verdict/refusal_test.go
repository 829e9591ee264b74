package verdict

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// The verdicts themselves are tested on real servers, in diff and internal/predict.

// messages holds a cause's field, or "" for a message without causes, the server's text, and our reasons.
var messages = [][3]string{
	{"spec.selector", `Invalid value: v1.LabelSelector{MatchLabels:map[string]string{"a":"b: }"}}: field is immutable`, "spec.selector: field is immutable"},
	{"spec.template", `Invalid value: {"Spec":{"Containers":[{"Name":"a \" b"}]}}: field is immutable`, "spec.template: field is immutable"},
	{"spec.size", `Invalid value: 9: spec.size in body should be less than or equal to 5`, "spec.size: should be less than or equal to 5"},
	{"spec.zone", `Invalid value: the zone cannot move`, "spec.zone: the zone cannot move"},
	{"spec.type", `Unsupported value: "Up": supported values: "A", "B"`, `spec.type: supported values: "A", "B"`},
	{"spec.ports[1].name", `Duplicate value: "http"`, "spec.ports[1].name: duplicate value"},
	{"spec", "Forbidden: spec is immutable after creation\n  core.Spec{\n- Size: 1", "spec: spec is immutable after creation"},
	{"metadata.name", `Invalid value: "A": must be lower case (e.g. 'a', regex used for validation is '[a-z]')`, "metadata.name: must be lower case"},
	{"data[.dockerconfigjson]", `Invalid value: "<secret contents redacted>": invalid character 'C' looking for beginning of value`, "data[.dockerconfigjson]: it is not valid JSON"},
	{"patch", `Invalid value: "map[data:map[a:1]]": strict decoding error: unknown field "dat"`, `strict decoding error: unknown field "dat"`},
	{"", `failed to create typed patch object (default/s; /v1, Kind=Secret): .stringData.a: expected string, got &value.valueUnstructured{Value:1}`, "stringData.a: expected string"},
	{"", "failed to create typed patch object (a/b; apps/v1, Kind=Deployment): errors:\n  .spec.b: field not declared in schema\n  .spec.a: field not declared in schema",
		"spec.a: field not declared in schema\nspec.b: field not declared in schema"},
	{"", "admission webhook \"a.example.com\" denied the request: \n\nrule one:\n  failed", `admission webhook "a.example.com" denied the request: rule one: failed`},
	{"[]", "Too long: may not be more than 1048576 bytes", "data: Too long: may not be more than 1048576 bytes"},
	{"", "", "refused without a reason"},
}

func refusal(field, message string) error {
	if field == "" {
		return &apierrors.StatusError{ErrStatus: metav1.Status{Message: message}}
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Field: field, Message: message}}}}}
}

func reasons(err error) []string {
	var texts []string
	for _, cause := range causesOf(err) {
		texts = append(texts, cause.String())
	}
	return texts
}

func TestReasonsAreShortSentences(t *testing.T) {
	for _, m := range messages {
		if got := strings.Join(reasons(refusal(m[0], m[1])), "\n"); got != m[2] {
			t.Errorf("%q gives %q, want %q", m[1], got, m[2])
		}
	}
}

func FuzzServerMessage(f *testing.F) {
	for _, m := range messages {
		f.Add(m[0], m[1])
	}
	f.Fuzz(func(t *testing.T, field, message string) {
		found := reasons(refusal(field, message))
		if len(found) == 0 || slices.Contains(found, "") || strings.Count(strings.Join(found, ""), "\n") > strings.Count(field, "\n") {
			t.Errorf("got %q", found)
		}
		// Whatever value the server quotes, none of it is left.
		if got := reasons(refusal("spec.a", "Invalid value: "+strconv.Quote(message)+": too long")); !slices.Equal(got, []string{"spec.a: too long"}) {
			t.Errorf("as a value, it gives %q", got)
		}
	})
}
