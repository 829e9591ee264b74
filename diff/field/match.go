package field

import (
	"fmt"
	"reflect"
	"strings"
)

// Find returns the values that the path selects in root.
func (p Path) Find(root any) []any {
	if len(p) == 0 {
		return []any{root}
	}
	var found []any
	switch parent := root.(type) {
	case map[string]any:
		for _, key := range p[0].keys(parent) {
			found = append(found, p[1:].Find(parent[key])...)
		}
	case []any:
		for i, item := range parent {
			if p[0].picks(i, item) {
				found = append(found, p[1:].Find(item)...)
			}
		}
	}
	return found
}

// Same reports whether the path selects equal values in two objects.
func (p Path) Same(a, b map[string]any) bool { return reflect.DeepEqual(p.Find(a), p.Find(b)) }

// Replace replaces, in place, the values that the path selects in root. Where replace returns nil,
// the field is removed, and so is a map that this leaves empty.
func (p Path) Replace(root any, replace func(any) any) any {
	if len(p) == 0 {
		return replace(root)
	}
	switch parent := root.(type) {
	case map[string]any:
		keys := p[0].keys(parent)
		for _, key := range keys {
			parent[key] = p[1:].Replace(parent[key], replace)
			if parent[key] == nil {
				delete(parent, key)
			}
		}
		if len(keys) > 0 && len(parent) == 0 {
			return nil
		}
	case []any:
		kept := parent[:0]
		for i, item := range parent {
			if p[0].picks(i, item) {
				item = p[1:].Replace(item, replace)
			}
			if item != nil {
				kept = append(kept, item)
			}
		}
		if len(parent) > 0 && len(kept) == 0 {
			return nil
		}
		return kept
	}
	return root
}

// Remove removes, in place, the fields that the path selects in root.
func (p Path) Remove(root map[string]any) {
	p.Replace(root, func(any) any { return nil })
}

func (s Step) keys(parent map[string]any) []string {
	if s.Item {
		return nil
	}
	if !strings.Contains(s.Key, "*") {
		if _, found := parent[s.Key]; found {
			return []string{s.Key}
		}
		return nil
	}
	var keys []string
	for key := range parent {
		if Glob(s.Key, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (s Step) picks(index int, item any) bool {
	if s.Where == nil {
		return s.Item && (s.Index < 0 || s.Index == index)
	}
	fields, _ := item.(map[string]any)
	for _, condition := range s.Where {
		if value, found := fields[condition.Key]; !found || !Glob(condition.Value, fmt.Sprint(value)) {
			return false
		}
	}
	return true
}

// Glob reports whether text matches a pattern in which * stands for any text.
func Glob(pattern, text string) bool {
	first, rest, wild := strings.Cut(pattern, "*")
	if !wild {
		return pattern == text
	}
	text, found := strings.CutPrefix(text, first)
	parts := strings.Split(rest, "*")
	for i := 0; found && i < len(parts)-1; i++ {
		_, text, found = strings.Cut(text, parts[i])
	}
	return found && strings.HasSuffix(text, parts[len(parts)-1])
}
