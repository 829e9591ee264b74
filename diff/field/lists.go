package field

import (
	"fmt"
	"slices"
)

// mergeKeys are the fields that identify a list item, best first. Custom resources seldom declare
// theirs, so one list serves all kinds. It only shapes the diff, never a verdict.
var mergeKeys = []string{
	"mountPath", "devicePath", "name", "alert", "record",
	"containerPort", "port", "ip", "topologyKey", "host", "key", "type",
}

// qualifiers tell apart the items that share a merge key.
var qualifiers = []string{"kind", "namespace", "protocol", "effect"}

// An item is a list item with the identity by which it is matched.
type item struct {
	id    string
	step  Step
	value any
}

// compareLists matches items by their merge key, and those without one by content and position.
func compareLists(path Path, beforeList, afterList []any) []Difference {
	beforeKeys, afterKeys := itemKeys(beforeList, afterList)
	before, after := identify(beforeList, beforeKeys), identify(afterList, afterKeys)
	partner := partners(before, after)
	matched := make([]bool, len(before))
	var order []int
	var differences []Difference
	for j, now := range after {
		var was any
		if i, found := partner[j]; found {
			was, matched[i], order = before[i].value, true, append(order, i)
		}
		differences = append(differences, compare(path.With(now.step), was, now.value)...)
	}
	var removed []Difference
	for i, was := range before {
		if !matched[i] {
			removed = append(removed, Difference{Path: path.With(was.step), Before: was.value})
		}
	}
	if slices.IsSorted(order) {
		return append(removed, differences...)
	}
	if slices.ContainsFunc(slices.Concat(before, after), func(it item) bool { return it.step.Where == nil }) {
		return []Difference{{Path: path, Before: beforeList, After: afterList}}
	}
	reordered := Difference{Path: path, Before: labels(before), After: labels(after), Reordered: true}
	return slices.Concat([]Difference{reordered}, removed, differences)
}

// partners maps the index of an item in after to that of the same item in before.
func partners(before, after []item) map[int]int {
	index := map[string]int{}
	for i, was := range before {
		index[was.id] = i
	}
	partner, taken := map[int]int{}, map[int]bool{}
	for j, now := range after {
		if i, found := index[now.id]; found {
			partner[j], taken[i] = i, true
		}
	}
	// An item without a name that takes the place of another is an edit of it.
	for _, gap := range findEdits(ids(before), ids(after)) {
		for i, j := gap.start, gap.newStart; i < gap.end && j < gap.newEnd; i, j = i+1, j+1 {
			isNamed := before[i].named() || after[j].named()
			if _, found := partner[j]; !found && !taken[i] && !isNamed {
				partner[j] = i
			}
		}
	}
	return partner
}

func identify(list []any, keys []itemKey) []item {
	items := make([]item, len(list))
	seen := map[string]int{}
	for i, value := range list {
		step := Step{Item: true, Index: i, Where: keys[i]}
		id := step.String()
		if step.Where == nil {
			id = fmt.Sprintf("%#v", value)
		}
		seen[id]++
		items[i] = item{fmt.Sprint(id, "#", seen[id]), step, value}
	}
	return items
}

// An itemKey picks one item of a list. It is nil for an item that only its position identifies.
type itemKey []Condition

func (k itemKey) String() string { return Step{Item: true, Where: k}.String() }

// itemKeys returns a key for each item of two versions of a list. No key stands for two items of either.
func itemKeys(beforeList, afterList []any) (before, after []itemKey) {
	all := slices.Concat(beforeList, afterList)
	keys := make([]itemKey, len(all))
	for i, value := range all {
		if found := conditions(value, mergeKeys); len(found) > 0 {
			keys[i] = found[:1:1]
		}
	}
	before, after = keys[:len(beforeList)], keys[len(beforeList):]
	for _, i := range ambiguous(before, after) {
		if more := conditions(all[i], qualifiers); len(more) > 0 {
			keys[i] = append(keys[i], more...)
		} else {
			keys[i] = nil
		}
	}
	for _, i := range ambiguous(before, after) {
		keys[i] = nil
	}
	return before, after
}

// ambiguous returns the positions, in both lists joined, of the keys that either list repeats.
func ambiguous(before, after []itemKey) []int {
	repeated := map[string]bool{}
	for _, keys := range [][]itemKey{before, after} {
		seen := map[string]bool{}
		for _, key := range keys {
			text := key.String()
			repeated[text] = repeated[text] || seen[text]
			seen[text] = true
		}
	}
	var positions []int
	for i, key := range slices.Concat(before, after) {
		if key != nil && repeated[key.String()] {
			positions = append(positions, i)
		}
	}
	return positions
}

// conditions returns the values that an item has for some fields.
func conditions(value any, names []string) itemKey {
	fields, _ := value.(map[string]any)
	var found itemKey
	for _, name := range names {
		switch value := fields[name].(type) {
		case string, int64:
			found = append(found, Condition{Key: name, Value: fmt.Sprint(value)})
		}
	}
	return found
}

func (it item) named() bool {
	return it.step.Where != nil && slices.Contains([]string{"name", "alert", "record"}, it.step.Where[0].Key)
}

func ids(items []item) []string {
	ids := make([]string, len(items))
	for i, it := range items {
		ids[i] = it.id
	}
	return ids
}

func labels(items []item) []any {
	labels := make([]any, len(items))
	for i, it := range items {
		label := map[string]any{}
		for _, condition := range it.step.Where {
			label[condition.Key] = condition.Value
		}
		labels[i] = label
	}
	return labels
}
