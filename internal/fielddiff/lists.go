package fielddiff

import (
	"fmt"
	"slices"

	"github.com/org/diffbot/internal/fieldpath"
)

// mergeKeys are the fields that identify a list item, best first. Custom resources seldom declare
// theirs, so one list serves all kinds. It only shapes the diff, never a verdict.
var mergeKeys = []string{
	"mountPath", "devicePath", "name", "alert", "record",
	"containerPort", "port", "ip", "topologyKey", "host", "key", "type",
}

// An item is a list item with the identity by which it is matched.
type item struct {
	id    string
	step  fieldpath.Step
	value any
}

// compareLists matches items by their merge key, and those without one by content and position.
func compareLists(path fieldpath.Path, beforeList, afterList []any) []Difference {
	before, after := identify(beforeList), identify(afterList)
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
			if _, found := partner[j]; !found && !taken[i] && !before[i].named() && !after[j].named() {
				partner[j] = i
			}
		}
	}
	return partner
}

func identify(list []any) []item {
	items := make([]item, len(list))
	seen := map[string]int{}
	for i, value := range list {
		step := fieldpath.Step{Item: true, Index: i, Where: mergeKey(value)}
		id := step.String()
		if step.Where == nil {
			id = fmt.Sprintf("%#v", value)
		}
		seen[id]++
		items[i] = item{fmt.Sprint(id, "#", seen[id]), step, value}
	}
	return items
}

func mergeKey(value any) []fieldpath.Condition {
	fields, _ := value.(map[string]any)
	for _, key := range mergeKeys {
		switch value := fields[key].(type) {
		case string, int64:
			return []fieldpath.Condition{{Key: key, Value: fmt.Sprint(value)}}
		}
	}
	return nil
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
		labels[i] = map[string]any{it.step.Where[0].Key: it.step.Where[0].Value}
	}
	return labels
}
