package verdict

import (
	"regexp"
	"strings"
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
