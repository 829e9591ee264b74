package secret

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Hidden stands in for a secret value.
const Hidden = "(hidden)"

// A token replaces a value. Two tokens of one masker are equal just when the values are.
type token int

// A tokenTable gives each distinct value its token. The zero value is empty.
type tokenTable struct{ byValue map[string]token }

func (t *tokenTable) of(value any) token {
	if t.byValue == nil {
		t.byValue = map[string]token{}
	}
	key := fmt.Sprintf("%#v", value)
	if _, known := t.byValue[key]; !known {
		t.byValue[key] = token(len(t.byValue))
	}
	return t.byValue[key]
}

// replace returns a value's token, unless the value is absent or hidden already.
func (t *tokenTable) replace(value any) any {
	if isHidden(value) || value == nil {
		return value
	}
	return t.of(value)
}

// A partial replaces a string of which only parts are secret. Each token follows the text of the same index.
type partial struct {
	texts  []string
	tokens []token
}

// A span is a range of bytes in a text.
type span struct{ start, end int }

// merge sorts spans, and joins those that overlap.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var merged []span
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// cut returns the texts around some spans, and those in them.
func cut(text string, spans []span) (around, inside []string) {
	from := 0
	for _, s := range merge(spans) {
		around = append(around, text[from:s.start])
		inside = append(inside, text[s.start:s.end])
		from = s.end
	}
	return append(around, text[from:]), inside
}

// isHidden reports whether a value, or a part of a string, was hidden.
func isHidden(value any) bool {
	switch value.(type) {
	case token, partial:
		return true
	}
	return false
}

// Label replaces, in place, the hidden values inside value by a label, and returns value.
func Label(value any, label string) any {
	return relabel(value, "", func(use) string { return label })
}

// LabelPair is [Label] for a field before and after a change. Where a hidden value gives way to another, it says so.
func LabelPair(before, after any) (labeledBefore, labeledAfter any) {
	was, now := usesIn(before), usesIn(after)
	return relabel(before, "", now.labeler("(hidden, old value)")), relabel(after, "", was.labeler("(hidden, new value)"))
}

// A use is a token at a position, which is its key and the start of its line.
type use struct {
	position string
	token    token
}

type uses struct {
	exact     map[use]bool
	positions map[string]bool
	tokens    map[token]bool
}

func usesIn(value any) uses {
	all := uses{map[use]bool{}, map[string]bool{}, map[token]bool{}}
	relabel(clone(value), "", func(u use) string {
		all.exact[u] = true
		all.positions[u.position] = true
		all.tokens[u.token] = true
		return ""
	})
	return all
}

// labeler labels the other side's tokens. One has changed if this side lacks it, or has another in its position.
func (all uses) labeler(changed string) func(use) string {
	return func(u use) string {
		isGoneOrReplaced := !all.tokens[u.token] || all.positions[u.position]
		if len(all.tokens) > 0 && !all.exact[u] && isGoneOrReplaced {
			return changed
		}
		return Hidden
	}
}

func relabel(value any, key string, label func(use) string) any {
	switch value := value.(type) {
	case token:
		return label(use{key, value})
	case partial:
		var text strings.Builder
		for i, hidden := range value.tokens {
			before := value.texts[i]
			text.WriteString(before)
			text.WriteString(label(use{key + before[strings.LastIndexByte(before, '\n')+1:], hidden}))
		}
		return text.String() + value.texts[len(value.tokens)]
	case []any:
		for i, item := range value {
			value[i] = relabel(item, key, label)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = relabel(item, key, label)
		}
	}
	return value
}

// clone copies maps and lists. Unlike apimachinery's copy, it takes tokens too.
func clone(value any) any {
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = clone(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, item := range value {
			fields[key] = clone(item)
		}
		return fields
	}
	return value
}
