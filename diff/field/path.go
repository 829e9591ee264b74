// Package field names the fields inside an object, as in spec.containers[name=web].image, and compares them.
//
// The same notation, with * for any key or item, selects fields to ignore or to mask.
// [Compare] finds the fields that differ, and [Hunks] prints them. Neither knows about secrets: mask first.
package field

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Path leads from the top of an object to a field.
type Path []Step

// A Step is a map key or, if Item is set, a list item.
type Step struct {
	// Key is a map key. A * in it matches any text.
	Key  string
	Item bool
	// Where picks items by their fields. Without it, Index does; a negative Index picks all.
	Where []Condition
	Index int
}

// A Condition holds for an item whose field Key prints as Value.
type Condition struct{ Key, Value string }

// With returns a copy of the path with one more step.
func (p Path) With(step Step) Path {
	return append(slices.Clip(p), step)
}

// LastKey returns the final step's map key, or "" if that step is a list item.
func (p Path) LastKey() string {
	if len(p) == 0 {
		return ""
	}
	return p[len(p)-1].Key
}

// HasPrefix reports whether the path is prefix, or leads through it.
func (p Path) HasPrefix(prefix Path) bool {
	return len(p) >= len(prefix) && p[:len(prefix)].String() == prefix.String()
}

var (
	plainKey   = regexp.MustCompile(`^[\w$*-]+$`)
	plainValue = regexp.MustCompile(`^[\w./:@*-]+$`)
)

func (p Path) String() string {
	var text strings.Builder
	for _, step := range p {
		text.WriteString(step.String())
	}
	return strings.TrimPrefix(text.String(), ".")
}

func (s Step) String() string {
	switch {
	case !s.Item && plainKey.MatchString(s.Key):
		return "." + s.Key
	case !s.Item:
		return "[" + strconv.Quote(s.Key) + "]"
	case s.Where == nil && s.Index < 0:
		return "[*]"
	case s.Where == nil:
		return "[" + strconv.Itoa(s.Index) + "]"
	}
	conditions := make([]string, len(s.Where))
	for i, condition := range s.Where {
		if !plainValue.MatchString(condition.Value) {
			condition.Value = strconv.Quote(condition.Value)
		}
		conditions[i] = condition.Key + "=" + condition.Value
	}
	return "[" + strings.Join(conditions, ",") + "]"
}
