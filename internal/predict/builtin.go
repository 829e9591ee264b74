package predict

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/org/diffbot/diff/schemas"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/finding"
)

// This file decides which refusals by a built-in schema hold for whichever release of an operator a cluster has.

// wrongType matches the words of the CRD's validation, and those of a server-side apply.
var wrongType = regexp.MustCompile(`must be of type |^expected (string|numeric|boolean|list|map)`)

// releaseMayAccept reports whether a built-in schema refused an object only for what another release may allow.
func (d *definitions) releaseMayAccept(o *syncObject, v verdict.Verdict) bool {
	kind := o.ID.GroupKind
	if v.Action != verdict.Rejected || d.byKind[kind].source != builtIn || schemas.Stable(kind) {
		return false
	}
	// Another release may have an unknown field in place of a required one, as schedule came before schedules.
	_, unknown := d.fit(o.head)
	stands := func(cause verdict.Cause) bool {
		isMissing := strings.HasPrefix(cause.Message, "Required value") && len(unknown) == 0
		isMistyped := wrongType.MatchString(cause.Message) && !isWorkflow(kind)
		return !isFromSchema(cause) || isMissing || isMistyped
	}
	return !slices.ContainsFunc(v.Causes, stands)
}

func isNearMiss(field schemas.UnknownField) bool { return field.NearMissOf != "" }

// isFromSchema tells a CRD's refusal from that of a policy, or of the rules for every object's metadata.
func isFromSchema(cause verdict.Cause) bool {
	return cause.Type == verdict.Invalid && cause.Field != "" && !strings.HasPrefix(cause.Field, "metadata")
}

// isWorkflow reports whether a kind is one for which Argo Workflows also ships a CRD without types.
// Its controller takes a number for a string, so manifests that work often have one.
func isWorkflow(kind schema.GroupKind) bool {
	return kind.Group == "argoproj.io" && strings.Contains(kind.Kind, "Workflow")
}

// mayBeRefused returns the verdict on an object whose refusal the cluster's release may not share.
func mayBeRefused(o *syncObject, a answer) verdict.Verdict {
	v := o.implied("Your cluster's schema may differ from the built-in one, so the refusal is no proof.", "")
	for _, cause := range a.Causes {
		v = v.With(finding.ServerWarning.Note("", "diffbot's built-in schema refuses it: ").Quoting(cause.String()))
	}
	return v.With(serverWarnings(a)...)
}
