package summary

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

var verbs = map[diff.Action]string{
	diff.Create: "Create", diff.Update: "Update", diff.Rename: "Rename",
	diff.Recreate: "Recreate", diff.Delete: "Delete", diff.Rejected: "Rejected",
}

// title says enough about an entry to choose whether to unfold it.
func title(e Entry, withTarget bool) Text {
	text := say(cmp.Or(verbs[e.Action], "Change")+" %s", e.Places.subject())
	if e.Action == diff.Update && len(e.Places.objects()) > 1 {
		text = say("The same change in %s", e.Places.subject())
	}
	if e.previousName != "" {
		text = say("%s (was %s)", text, identifier(e.previousName))
	}
	if withTarget {
		text = say("%s in %s", text, someTargets(e.Places.targets()))
	}
	counted := len(e.Places.objects()) > 1 && (e.Action == diff.Rejected || e.Action == diff.Recreate)
	if (e.Action == diff.Update || counted) && len(e.Hunks) > 0 {
		text = say("%s: %s", text, fieldsTitle(e))
	}
	return text
}

// tellApart adds a place to titles that are equal because they only count theirs.
func tellApart(entries []Entry) {
	uses := map[string]int{}
	for _, e := range entries {
		uses[e.Title.String()]++
	}
	for i, e := range entries {
		if first := e.Places[0]; uses[e.Title.String()] > 1 && !e.Places.named() {
			example := andMore(say("%s in %s", identifier(first.name), someTargets([]label{first.target})), len(e.Places)-1)
			entries[i].Title = say("%s (%s)", e.Title, example)
		}
	}
}

var shortValue = regexp.MustCompile(`^[-+]\s*"?([\w./-]+)"?: "?([\w.+-]{1,20})"?,?$`)

// fieldsTitle names a few fields, or says where many are. A shared change of one short value shows it,
// since several such entries are often about the same field.
func fieldsTitle(e Entry) Text {
	const mostNames = 2
	isShared := len(e.Places.objects()) > 1 && e.example == ""
	if isShared && len(e.Hunks) == 1 && e.Hunks[0].replacesOneLine() {
		lines := e.Hunks[0].changed()
		from, to := shortValue.FindStringSubmatch(lines[0]), shortValue.FindStringSubmatch(lines[1])
		if from != nil && to != nil && from[1] == to[1] {
			key := to[1]
			if field := e.Hunks[0].Field; lastStep(field) == key {
				key = shortField(field)
			}
			return say("%s from %s to %s", identifier(key), identifier(from[2]), identifier(to[2]))
		}
	}
	fields := e.fields()
	if short := distinct(fields, shortField); len(short) <= mostNames {
		return identifiers(short, mostNames)
	}
	parent := fields[0]
	for parent != "" && slices.ContainsFunc(fields, func(field string) bool { return !within(field, parent) }) {
		parent = parentField(parent)
	}
	if parent == "" {
		return say(Quantity(len(fields), "field"))
	}
	return say(Quantity(len(fields), "field")+" in %s", identifier(parent))
}

var finalStep = regexp.MustCompile(`(^|\.)[^.\[\]"]*$|\[("(\\.|[^"\\])*"|[^\["])*\]( \(order\))?$`)

// parentField is a field's path without its last key or item. It is empty for a field at the top.
func parentField(field string) string {
	if step := finalStep.FindStringIndex(field); step != nil {
		return field[:step[0]]
	}
	return ""
}

// vagueSteps say nothing without the step before them.
var vagueSteps = []string{"name", "value", "key", "path", "enabled"}

func shortField(field string) string {
	step := lastStep(field)
	if parent, found := strings.CutSuffix(field, "."+step); found && slices.Contains(vagueSteps, step) {
		return lastStep(parent) + "." + step
	}
	return step
}

// lastStep shortens spec.containers[name=web].image to image, and labels["a.b/c"] to a.b/c.
func lastStep(field string) string {
	if start := strings.LastIndex(field, `["`); start >= 0 && strings.HasSuffix(field[start+2:], `"]`) {
		return field[start+2 : len(field)-2]
	}
	end := len(field)
	if start := strings.LastIndex(field, "["); start >= 0 && strings.HasSuffix(field, "]") {
		end = start
	}
	return field[strings.LastIndex(field[:end], ".")+1:]
}
