// Package field names the fields inside an object, as in spec.containers[name=web].image, and compares them.
//
// The same notation, with * for any key or item, selects fields to ignore or to mask.
// [Compare] finds the fields that differ, and [Hunks] prints them. Neither knows about secrets: mask first.
package field

import (
	"errors"
	"fmt"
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

const quoted = `"(?:[^"\\]|\\.)*"`

var (
	keyStep   = regexp.MustCompile(`^\.([^.\[\]"\s]+)|^\.?\[(` + quoted + `)\]`)
	indexStep = regexp.MustCompile(`^\[(\d{1,9}|\*)\]`)
	condition = regexp.MustCompile(`([\w-]+)=(` + quoted + `|[^",\]]+)`)
	whereStep = regexp.MustCompile(`^\[(?:` + condition.String() + `,?)+\]`)
)

// Parse reads a path as [Path.String] prints it.
func Parse(text string) (Path, error) {
	var path Path
	for rest := "." + strings.TrimPrefix(text, "."); rest != ""; {
		step, length := parseStep(rest)
		if length == 0 {
			return nil, fmt.Errorf(`%q is not a field path such as spec.containers[name=web].image or metadata.labels["a.b/c"]`, text)
		}
		path, rest = append(path, step), rest[length:]
	}
	return path, nil
}

// ParseAll returns the valid ones among some paths, and an error if there are others.
func ParseAll(texts ...string) ([]Path, error) {
	var paths []Path
	var errs []error
	for _, text := range texts {
		path, err := Parse(text)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		paths = append(paths, path)
	}
	return paths, errors.Join(errs...)
}

// MustParse is ParseAll for paths that are constants.
func MustParse(texts ...string) []Path {
	paths, err := ParseAll(texts...)
	if err != nil {
		panic(err)
	}
	return paths
}

func parseStep(text string) (step Step, length int) {
	if match := keyStep.FindStringSubmatch(text); match != nil {
		return Step{Key: match[1] + unquote(match[2])}, len(match[0])
	}
	if match := indexStep.FindStringSubmatch(text); match != nil {
		index, err := strconv.Atoi(match[1])
		if err != nil {
			index = -1
		}
		return Step{Item: true, Index: index}, len(match[0])
	}
	where := whereStep.FindString(text)
	step.Item = true
	for _, match := range condition.FindAllStringSubmatch(where, -1) {
		step.Where = append(step.Where, Condition{match[1], unquote(match[2])})
	}
	return step, len(where)
}

func unquote(text string) string {
	if plain, err := strconv.Unquote(text); err == nil {
		return plain
	}
	return text
}

// FromPointer converts a JSON pointer. A number in it is taken for a list index.
func FromPointer(pointer string) Path {
	var path Path
	for token := range strings.SplitSeq(strings.TrimPrefix(pointer, "/"), "/") {
		if index, err := strconv.Atoi(token); err == nil {
			path = append(path, Step{Item: true, Index: index})
		} else {
			path = append(path, Step{Key: strings.NewReplacer("~1", "/", "~0", "~").Replace(token)})
		}
	}
	return path
}

var (
	jqSelect    = regexp.MustCompile(`\[\]\s*\|\s*select\(\s*\.([\w-]+)\s*==\s*(` + quoted + `|\d+)\s*\)`)
	jqQuotedKey = regexp.MustCompile(`\.(` + quoted + `)`)
	jqPipe      = regexp.MustCompile(`\s*\|\s*\.`)
)

// FromJQ converts a jq expression made of keys, [], pipes and select(.key == value).
func FromJQ(expression string) (Path, error) {
	text := strings.ReplaceAll(strings.TrimSpace(expression), "?", "")
	text = jqSelect.ReplaceAllString(text, "[$1=$2]")
	text = jqPipe.ReplaceAllString(text, ".")
	text = jqQuotedKey.ReplaceAllString(text, "[$1]")
	return Parse(strings.ReplaceAll(text, "[]", "[*]"))
}
