package verdict

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// A Cause is one reason for a refusal.
type Cause struct {
	Type CauseType
	// Field is as the server names it, or empty.
	Field   string
	Message string
	// Rule names the policy or the quota that refused, and Binding the policy's binding.
	Rule, Binding string
}

// A CauseType singles out the refusals that depend on other objects.
type CauseType int

// The types.
const (
	// Invalid is any other refusal.
	Invalid CauseType = iota
	// Denied comes from an admission policy.
	Denied
	// OverQuota means that a quota has no room for it.
	OverQuota
	// Taken means that another object has its node port, its address or its place as the default.
	Taken
	// NoAccount means that a pod's ServiceAccount does not exist.
	NoAccount
	// Insecure means that a pod breaks its namespace's Pod Security level.
	Insecure
	// Unequipped means that the server lacks something that it needs to check, as the sandbox may.
	Unequipped
)

// The server tells these apart only in its words. A pattern's groups are the rule and the binding.
var causePatterns = []struct {
	CauseType
	*regexp.Regexp
}{
	{Unequipped, regexp.MustCompile(`failed to configure (?:policy|binding)|does not connect to other servers`)},
	{Unequipped, regexp.MustCompile(`failed to allocate IP .*(?:valid|current) range`)},
	{Denied, regexp.MustCompile(`[Pp]olicy '([^']*)'(?: with binding '([^']*)')? denied request`)},
	{OverQuota, regexp.MustCompile(`exceeded quota: ([^,]*),`)},
	{Taken, regexp.MustCompile(`provided port is already allocated|is already marked as default`)},
	{Insecure, regexp.MustCompile(`violates PodSecurity`)},
	{NoAccount, regexp.MustCompile(`error looking up service account`)},
}

func classify(cause Cause) Cause {
	for _, pattern := range causePatterns {
		if match := pattern.FindStringSubmatch(cause.Message); match != nil {
			match = append(match, "", "")
			cause.Type = pattern.CauseType
			cause.Rule, cause.Binding = match[1], match[2]
			break
		}
	}
	return cause
}

func (c Cause) String() string {
	if c.Field == "" {
		return c.Message
	}
	return c.Field + ": " + c.Message
}

// Like reports whether two causes are the same, but for the place of a list's item.
func (c Cause) Like(other Cause) bool {
	return withoutIndexes(c.Field) == withoutIndexes(other.Field) && withoutIndexes(c.Message) == withoutIndexes(other.Message)
}

// splitCause reads a message that may open with a field.
func splitCause(text string) Cause {
	field, message, found := strings.Cut(text, ": ")
	if !found || strings.Contains(field, " ") {
		return Cause{Message: text}
	}
	return Cause{Field: field, Message: message}
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

func withoutIndexes(text string) string { return listIndex.ReplaceAllString(text, "") }

var (
	badQuantity = regexp.MustCompile(`quantities must match|unable to parse (?:numeric part of )?quantity`)
	// Only a number with a unit is quoted: any other text may be a secret in the wrong field.
	numberWithUnit = regexp.MustCompile(`^[\d.,]{1,12} ?[A-Za-z]{0,5}$`)
)

// nameQuantities replaces the server's refusal of a quantity, which names no field, by a cause for each bad one.
func nameQuantities(causes []Cause, desired *manifest.Object) []Cause {
	at := slices.IndexFunc(causes, func(cause Cause) bool { return cause.Field == "" && badQuantity.MatchString(cause.Message) })
	if at < 0 || desired == nil || apply.NewTyped(desired) == nil {
		return causes
	}
	named := badQuantities(nil, desired.Object, func(value any) error {
		fields, _ := value.(map[string]any)
		return runtime.DefaultUnstructuredConverter.FromUnstructured(fields, apply.NewTyped(desired))
	})
	if len(named) == 0 {
		return causes
	}
	return slices.Concat(causes[:at], named, causes[at+1:])
}

// badQuantities finds those in a value. decode reads an object that holds nothing but its argument, at the path.
func badQuantities(path field.Path, value any, decode func(any) error) []Cause {
	err := decode(value)
	if err == nil {
		return nil
	}
	var causes []Cause
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			alone := func(inner any) error { return decode(map[string]any{key: inner}) }
			causes = append(causes, badQuantities(path.With(field.Step{Key: key}), value[key], alone)...)
		}
	case []any:
		alone := func(inner any) error { return decode([]any{inner}) }
		for i, item := range value {
			causes = append(causes, badQuantities(path.With(field.Step{Item: true, Index: i}), item, alone)...)
		}
	case string:
		subject := "the value"
		if numberWithUnit.MatchString(value) {
			subject = fmt.Sprintf("%q", value)
		}
		if badQuantity.MatchString(err.Error()) {
			causes = []Cause{{Field: path.String(), Message: subject + " is not a quantity, such as 500m, 2G or 10Gi"}}
		}
	}
	return causes
}
