package admission

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	jmespath "github.com/kyverno/go-jmespath"
)

// The reasons why an expression has no value. JMESPath's own errors would quote the object.
var (
	errNeedsCluster = errors.New("it needs data from the cluster")
	errNoField      = errors.New("it reads a field that the object lacks")
	errExpression   = errors.New("it needs more than plain JMESPath")
)

// A contextEntry names a value. All but a variable come from a cluster or a registry.
type contextEntry struct {
	Name     string
	Variable *struct {
		Value, Default any
		JMESPath       string
	}
}

// A scope is what the expressions of a classic rule can read.
type scope struct {
	values map[string]any
	// unknown are the names that Kyverno has a value for, and diffbot has not.
	unknown []string
	// depth counts the loops around it.
	depth int
}

func newScope(request Request) scope {
	o := request.subject()
	gvk := o.GroupVersionKind()
	fields := map[string]any{
		"operation": request.operation(), "name": o.GetName(), "namespace": namespaceOf(o), "object": o.Object, "oldObject": nil,
		"kind": map[string]any{"group": gvk.Group, "version": gvk.Version, "kind": gvk.Kind},
	}
	if request.Old != nil {
		fields["oldObject"] = request.Old.Object
	}
	s := scope{unknown: []string{"images", "image", "serviceAccountName", "serviceAccountNamespace", "target"}}
	// JMESPath compares only the numbers that JSON decodes to.
	_ = decode(map[string]any{"request": fields}, &s.values)
	return s
}

func (s scope) withElement(element any, index int) scope {
	s.values = maps.Clone(s.values)
	for _, suffix := range []string{"", strconv.Itoa(s.depth)} {
		s.values["element"+suffix] = element
		s.values["elementIndex"+suffix] = float64(index)
	}
	s.depth++
	return s
}

func (s scope) withContext(entries []contextEntry) scope {
	s.values = maps.Clone(s.values)
	for _, entry := range entries {
		value, err := s.load(entry)
		if name, _, isNested := strings.Cut(entry.Name, "."); err != nil || isNested {
			s.unknown = append(slices.Clone(s.unknown), name)
			continue
		}
		s.values[entry.Name] = value
	}
	return s
}

func (s scope) load(entry contextEntry) (value any, err error) {
	switch v := entry.Variable; {
	case v == nil:
		return nil, errNeedsCluster
	case v.JMESPath == "":
		value, err = s.substitute(v.Value)
	case v.Value == nil:
		value, err = s.query(v.JMESPath)
	default:
		return nil, errExpression
	}
	if value == nil && (err == nil || errors.Is(err, errNoField)) {
		if entry.Variable.Default == nil {
			return nil, errNoField
		}
		return s.substitute(entry.Variable.Default)
	}
	return value, err
}

var (
	variable = regexp.MustCompile(`\{\{(?:\{[^{}]*\}|[^{}])*\}\}`)
	literal  = regexp.MustCompile("'[^']*'|`[^`]*`")
	// rootName finds a name that follows no dot, and the next one.
	rootName      = regexp.MustCompile(`(?:^|[^.\w"-])"?([\w-]+)"?(?:\.(\w+))?`)
	requestFields = []string{"operation", "name", "namespace", "object", "oldObject", "kind"}
)

// query looks for unknown names first, since a default after || would hide that they have no value.
func (s scope) query(expression string) (any, error) {
	expression = strings.TrimSpace(expression)
	for _, names := range rootName.FindAllStringSubmatch(literal.ReplaceAllString(expression, " "), -1) {
		if slices.Contains(s.unknown, names[1]) || names[1] == "request" && !slices.Contains(requestFields, names[2]) {
			return nil, errNeedsCluster
		}
	}
	if strings.HasPrefix(expression, "@") || strings.Contains(expression, "{{") {
		return nil, errExpression
	}
	value, err := jmespath.Search(expression, s.values)
	if _, isMissing := errors.AsType[jmespath.NotFoundError](err); isMissing {
		return nil, errNoField
	}
	if err != nil {
		return nil, errExpression
	}
	return value, nil
}

// substitute returns a copy of a value with its {{ variables }} filled in.
func (s scope) substitute(value any) (any, error) {
	switch value := value.(type) {
	case string:
		return s.substituteText(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			var err error
			if items[i], err = s.substitute(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		fields := make(map[string]any, len(value))
		for _, key := range slices.Sorted(maps.Keys(value)) {
			// A path would show the value that is put in a key.
			if strings.Contains(key, "{{") {
				return nil, errExpression
			}
			var err error
			if fields[key], err = s.substitute(value[key]); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return value, nil
}

func (s scope) substituteText(text string) (any, error) {
	if strings.Contains(text, `\{{`) || strings.Contains(text, "$(") {
		return nil, errExpression
	}
	evaluate := func(written string) (any, error) { return s.query(written[2 : len(written)-2]) }
	if text != "" && variable.FindString(text) == text {
		return evaluate(text)
	}
	var failed error
	filled := variable.ReplaceAllStringFunc(text, func(written string) string {
		value, err := evaluate(written)
		if err != nil {
			failed = err
		}
		return asText(value)
	})
	if failed == nil && strings.Contains(filled, "{{") {
		failed = errExpression
	}
	return filled, failed
}

func asText(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return encode(value)
}
