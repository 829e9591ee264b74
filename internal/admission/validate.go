package admission

import (
	"errors"
	"strconv"
	"strings"

	"github.com/go-logr/logr"
	"github.com/kyverno/kyverno/pkg/engine/validate"

	"github.com/org/diffbot/diff/field"
)

// An assertion is what a classic rule asks of an object, or a loop of each element.
type assertion struct {
	Pattern    any                       `json:",omitempty"`
	AnyPattern []any                     `json:",omitempty"`
	Deny       *struct{ Conditions any } `json:",omitempty"`
	Foreach    []loop                    `json:",omitempty"`
}

type loop struct {
	assertion
	List          string
	ElementScope  *bool
	Context       []contextEntry
	Preconditions any
}

func (c *classicRule) validate(request Request) (*failure, error) {
	s := newScope(request).withContext(c.Context)
	if applies, err := s.holds(c.Preconditions); err != nil || !applies {
		return nil, err
	}
	failed, err := c.Validate.check(s, request.Object.Object)
	if failed != nil {
		failed.message = c.Validate.Message
	}
	return failed, err
}

func (a assertion) check(s scope, subject map[string]any) (*failure, error) {
	switch {
	case a.Deny != nil:
		if denies, err := s.holds(a.Deny.Conditions); err != nil || !denies {
			return nil, err
		}
		return &failure{}, nil
	case a.Pattern != nil:
		return matchAny(s, subject, []any{a.Pattern})
	case a.AnyPattern != nil:
		return matchAny(s, subject, a.AnyPattern)
	case a.Foreach == nil:
		return nil, errors.New("diffbot does not run this type of rule")
	}
	for _, l := range a.Foreach {
		if failed, err := l.checkEach(s, subject); failed != nil || err != nil {
			return failed, err
		}
	}
	return nil, nil
}

func (l loop) checkEach(s scope, subject map[string]any) (*failure, error) {
	list, err := s.query(l.List)
	if errors.Is(err, errNoField) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	elements, isList := list.([]any)
	if !isList {
		elements = []any{list}
	}
	for i, element := range elements {
		if element == nil {
			continue
		}
		inner := s.withElement(element, i).withContext(l.Context)
		applies, err := inner.holds(l.Preconditions)
		if err != nil && !errors.Is(err, errNoField) {
			return nil, err
		}
		if !applies {
			continue
		}
		checked := subject
		if fields, isMap := element.(map[string]any); isMap && (l.ElementScope == nil || *l.ElementScope) {
			checked = fields
		}
		failed, err := l.check(inner, checked)
		if failed != nil {
			// A path in an element is none in the object.
			return &failure{doubt: failed.doubt}, nil
		}
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// matchAny fails if no pattern matches, and one at least was not skipped for its anchors.
func matchAny(s scope, subject map[string]any, patterns []any) (*failure, error) {
	var failed *failure
	for _, written := range patterns {
		pattern, err := s.substitute(written)
		if err != nil {
			return nil, err
		}
		// Its text quotes the object's values, so only the path is used.
		mismatch, differs := errors.AsType[*validate.PatternError](validate.MatchPattern(logr.Discard(), subject, pattern))
		if !differs {
			return nil, nil
		}
		if mismatch.Skip {
			continue
		}
		if failed == nil {
			failed = &failure{}
		}
		if mismatch.Path != "" {
			failed.fields = append(failed.fields, fieldAt(mismatch.Path))
		} else if len(patterns) == 1 {
			failed.doubt = "Kyverno takes that for an error in the rule, which refuses it only under the failure policy Fail"
		}
	}
	return failed, nil
}

// fieldAt reads a path such as /spec/containers/0/image/. The key of a label may hold a slash.
func fieldAt(pointer string) field.Path {
	var path field.Path
	for rest := strings.Trim(pointer, "/"); rest != ""; {
		var key string
		key, rest, _ = strings.Cut(rest, "/")
		step := field.Step{Key: key}
		if index, err := strconv.Atoi(key); err == nil {
			step = field.Step{Item: true, Index: index}
		}
		path = append(path, step)
		if rest != "" && (key == "labels" || key == "annotations") {
			return append(path, field.Step{Key: rest})
		}
	}
	return path
}
