package summary

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// A Topic is what the entries of a section have in common.
type Topic int

// The topics, in the order in which they are shown.
const (
	Rejections Topic = iota
	Recreates
	Deletes
	Edits       // updates to one object, in any number of targets
	SharedEdits // the same update to several objects
	ImageBumps  // updates that the table of images already tells
	BulkyEdits  // long updates to dashboards and CRDs
	Creates
	Drift
)

// A Section holds the entries of one topic.
type Section struct {
	Topic   Topic
	Title   Text
	Notes   []Text
	Entries []Entry
}

var sectionTitles = [...]string{
	Rejections:  "Rejected changes to %s",
	Recreates:   "Recreate %s",
	Deletes:     "Delete %s",
	Edits:       "Edits to %s",
	SharedEdits: "Changes shared among %s",
	ImageBumps:  "Image changes in %s",
	BulkyEdits:  "Long edits to dashboards and schemas in %s",
	Creates:     "Create %s",
	Drift:       "Drift in %s: not from this change, but undone by the next apply",
}

func (e Entry) topic() Topic {
	switch {
	case e.drift:
		return Drift
	case e.Action == diff.Rejected:
		return Rejections
	case e.Action == diff.Recreate:
		return Recreates
	case e.Action == diff.Delete:
		return Deletes
	case e.Action == diff.Create:
		return Creates
	case e.Bulky():
		return BulkyEdits
	case slices.Equal(e.roles, []role{image}):
		return ImageBumps
	case len(e.Places.objects()) > 1:
		return SharedEdits
	}
	return Edits
}

func sections(changes []placed, parts []fieldChange) []Section {
	var sections []Section
	for _, same := range groupBy(entries(changes, parts), Entry.topic) {
		var places Places
		for _, entry := range same {
			places = append(places, entry.Places...)
		}
		section := Section{Topic: same[0].topic(), Entries: same}
		section.Title = say(sectionTitles[section.Topic], places.subject())
		switch section.Topic {
		case Rejections, Recreates, Deletes, Creates:
			section.Title = say(sectionTitles[section.Topic], places.total())
		case Edits, SharedEdits:
			section.Entries = rarestFirst(same)
		case Drift:
			section.Notes = noteLines(withCode(changes, finding.Drift.Code))
		}
		sections = append(sections, section)
	}
	slices.SortFunc(sections, func(a, b Section) int { return cmp.Compare(a.Topic, b.Topic) })
	return sections
}

// Kinds counts the objects of some entries by kind: "30 ConfigMaps, 1 Deployment".
func Kinds(entries []Entry) Text {
	const mostKinds = 4
	var places Places
	for _, entry := range entries {
		places = append(places, entry.Places...)
	}
	objects := places.objects()
	kinds := groupBy(objects, func(o objectName) string { return o.kind })
	var counts []Text
	unnamed := len(objects)
	for _, same := range kinds[:min(mostKinds, len(kinds))] {
		counts = append(counts, countKind(len(same), same[0].kind))
		unnamed -= len(same)
	}
	return andMore(join(counts, ", "), unnamed)
}
