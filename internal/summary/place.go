package summary

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// A Place is an object in a target.
type Place struct {
	Target string
	object
}

type object struct{ kind, name string }

// Places are where something occurs.
type Places []Place

// placed is a change that knows its target.
type placed struct {
	diff.Change
	place Place
}

func (c placed) hasNote(code string) bool {
	return slices.ContainsFunc(c.Notes, func(n diff.Note) bool { return n.Code == code })
}

func placeChanges(report diff.Report) []placed {
	var changes []placed
	for _, target := range report.Targets {
		for _, change := range target.Changes {
			kind := cmp.Or(strings.TrimSpace(change.Kind), "Object")
			changes = append(changes, placed{change, Place{targetName(target), object{kind, ObjectName(change)}}})
		}
	}
	return changes
}

// ObjectName is namespace/name, or the name alone for an object with no namespace.
func ObjectName(change diff.Change) string {
	if change.Namespace == "" {
		return change.Name
	}
	return change.Namespace + "/" + change.Name
}

func targetName(target diff.Target) string { return cmp.Or(target.Name, target.Path, ".") }

func placesOf(changes []placed) Places {
	return distinct(changes, func(c placed) Place { return c.place })
}

func (p Places) objects() []object { return distinct(p, func(p Place) object { return p.object }) }

func (p Places) targets() []string { return distinct(p, func(p Place) string { return p.Target }) }

// subject names one object, or counts several: "Job default/x", "11 Deployments", "60 objects".
func (p Places) subject() Text {
	objects := p.objects()
	switch kinds := distinct(objects, func(o object) string { return o.kind }); {
	case len(objects) == 1:
		return say("%s %s", prose(objects[0].kind), identifier(objects[0].name))
	case len(kinds) == 1:
		return say(Number(len(objects))+" %s", prose(plural(kinds[0])))
	}
	return say(Quantity(len(objects), "object"))
}

func someTargets(names []string) Text {
	if len(names) > 2 {
		return say(Quantity(len(names), "target"))
	}
	return join([]Text{identifier(names[0]), identifier(names[len(names)-1])}[:len(names)], " and ")
}

// named reports whether subject and someTargets leave nothing for a list to add.
func (p Places) named() bool { return len(p.objects()) == 1 && len(p.targets()) <= 2 }

// names lists up to limit objects by kind, and counts the rest.
func names(objects []object, limit int) Text {
	var kinds []Text
	for _, same := range groupBy(objects[:min(limit, len(objects))], func(o object) string { return o.kind }) {
		all := distinct(same, func(o object) string { return o.name })
		kinds = append(kinds, say("%s %s", prose(same[0].kind), identifiers(all, len(all))))
	}
	return andMore(join(kinds, "; "), len(objects)-limit)
}

// List returns a line for each set of targets that have the same objects. It names about limit
// objects and targets, and counts the rest.
func (p Places) List(limit int) []Text {
	byObject := groupBy(p, func(p Place) object { return p.object })
	rows := groupBy(byObject, func(same []Place) string { return strings.Join(Places(same).targets(), "\x00") })
	var lines []Text
	unlisted := len(byObject)
	for _, row := range rows {
		if limit <= 0 {
			return append(lines, say("and "+Quantity(unlisted, "more object")))
		}
		targets := Places(row[0]).targets()
		objects := distinct(row, func(same []Place) object { return same[0].object })
		lines = append(lines, say("%s: %s", identifiers(targets, limit), names(objects, limit)))
		limit -= len(targets) + len(objects)
		unlisted -= len(objects)
	}
	return lines
}
