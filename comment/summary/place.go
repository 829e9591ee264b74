package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// A Place is an object in a target.
type Place struct {
	target label
	objectName
}

type objectName struct{ kind, name string }

// Places are where something occurs.
type Places []Place

// placed is a change that knows its target.
type placed struct {
	diff.Change
	place Place
	// fromChart means that its target holds a chart's objects.
	fromChart bool
}

func hasNote(change diff.Change, code string) bool {
	return slices.ContainsFunc(change.Notes, func(n diff.Note) bool { return n.Code == code })
}

func (c placed) hasNote(code string) bool { return hasNote(c.Change, code) }

func placeChanges(targets ...labeled) []placed {
	var changes []placed
	for _, target := range targets {
		fromChart := target.Chart != nil || slices.ContainsFunc(target.Changes, changesChartLabel)
		for _, change := range target.Changes {
			kind := cmp.Or(strings.TrimSpace(change.Kind), "Object")
			place := Place{target.label, objectName{kind, ObjectName(change)}}
			changes = append(changes, placed{change, place, fromChart})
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

func placesOf(changes []placed) Places {
	return distinct(changes, func(c placed) Place { return c.place })
}

func (p Places) objects() []objectName {
	return distinct(p, func(p Place) objectName { return p.objectName })
}

func (p Places) targets() []label { return distinct(p, func(p Place) label { return p.target }) }

// subject names one object, or counts several: "Job default/x", "11 Deployments", "60 objects".
func (p Places) subject() Text { return p.countedAs(len(p.objects())) }

// total is a subject that counts an object once for each of its targets, as the headline does.
func (p Places) total() Text { return p.countedAs(len(distinct(p, func(p Place) Place { return p }))) }

func (p Places) countedAs(n int) Text {
	objects := p.objects()
	switch kinds := distinct(objects, func(o objectName) string { return o.kind }); {
	case len(objects) == 1:
		return say("%s %s", prose(objects[0].kind), identifier(objects[0].name))
	case len(kinds) == 1:
		return say(Number(n)+" %s", prose(plural(kinds[0])))
	}
	return say(Quantity(n, "object"))
}

// named reports whether subject and someTargets leave nothing for a list to add.
func (p Places) named() bool { return len(p.objects()) == 1 && len(p.targets()) <= 2 }

// names lists up to limit objects by kind, and counts the rest.
func names(objects []objectName, limit int) Text {
	var kinds []Text
	for _, same := range groupBy(objects[:min(limit, len(objects))], func(o objectName) string { return o.kind }) {
		all := distinct(same, func(o objectName) string { return o.name })
		kinds = append(kinds, say("%s %s", prose(same[0].kind), identifiers(all, len(all))))
	}
	return andMore(join(kinds, "; "), len(objects)-limit)
}

// rows gathers the places of each object, and then the objects that are in the same targets.
func (p Places) rows() [][][]Place {
	byObject := groupBy(p, func(p Place) objectName { return p.objectName })
	return groupBy(byObject, func(same []Place) string { return fmt.Sprintf("%#v", Places(same).targets()) })
}

// List returns a line for each set of targets that have the same objects. It names about limit
// objects and targets, and counts the rest.
func (p Places) List(limit int) []Text {
	var lines []Text
	unlisted := len(p.objects())
	for _, row := range p.rows() {
		if limit <= 0 {
			return append(lines, say("and "+Quantity(unlisted, "more object")))
		}
		targets := Places(row[0]).targets()
		objects := distinct(row, func(same []Place) objectName { return same[0].objectName })
		lines = append(lines, say("%s: %s", listTargets(targets, limit), names(objects, limit)))
		limit -= len(targets) + len(objects)
		unlisted -= len(objects)
	}
	return lines
}
