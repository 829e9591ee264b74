package predict

import (
	"regexp"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/manifest"
)

// fillPlaceholders lets the sandbox judge the rest of an item that has an unknown variable where no
// text fits, as in "replicas: ${N}". The function that it returns puts the variables back in sight.
func (it *item) fillPlaceholders() (restore func()) {
	written := it.Pair
	if len(it.variables) > 0 {
		it.Base, it.Head = withTypedValues(it.Base), withTypedValues(it.Head)
	}
	return func() {
		if it.Base == written.Base && it.Head == written.Head {
			return
		}
		it.Pair = written
		shown := diff.Implied(written, diff.Options{Seeded: true})
		if it.change.Action != diff.Unchanged {
			shown.Action = it.change.Action
		}
		shown.Reasons, shown.Notes = it.change.Reasons, it.change.Notes
		it.change = shown
	}
}

var placeholder = regexp.MustCompile(`^\$\{[^}]*\}\w*$`)

// withTypedValues returns the manifest itself, unless a copy with made-up values is readable where it is not.
func withTypedValues(desired *manifest.Object) *manifest.Object {
	if desired == nil || decodable(desired) {
		return desired
	}
	filled := desired.DeepCopy()
	slots := takePlaceholders(filled.Object)
	for _, slot := range slots {
		for _, value := range []any{slot.text, int64(1), false} {
			if slot.Parent[slot.Key] = value; decodable(filled) {
				break
			}
		}
	}
	if !decodable(filled) {
		return desired
	}
	return filled
}

type takenSlot struct {
	manifest.Slot
	text string
}

// takePlaceholders removes, in place, the fields that hold nothing but a variable and a unit.
func takePlaceholders(value any) (slots []takenSlot) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			slots = append(slots, takePlaceholders(item)...)
		}
	case map[string]any:
		for key, item := range value {
			if text, _ := item.(string); placeholder.MatchString(text) {
				slots = append(slots, takenSlot{manifest.Slot{Parent: value, Key: key}, text})
				delete(value, key)
			}
			slots = append(slots, takePlaceholders(item)...)
		}
	}
	return slots
}
