package summary

import (
	"cmp"
	"math"
	"regexp"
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

// particulars matches what makes the same field look different: a list's item, a ConfigMap's key.
var particulars = regexp.MustCompile(`\[[^"\]]*\]|^data[.\[].*`)

// rarestFirst puts an edit of a field that few others touch before routine ones, such as a
// checksum that differs in every object, and a short edit before a long one. Image bumps and
// dashboards are routine too, but do not hold back an edit that comes with them.
func rarestFirst(entries []Entry) []Entry {
	shapes := make([][]string, len(entries))
	touched := map[string]int{}
	for i, entry := range entries {
		shapes[i] = distinct(entry.ordinaryFields, func(field string) string { return particulars.ReplaceAllString(field, "") })
		for _, shape := range shapes[i] {
			touched[shape] += len(entry.Places.objects())
		}
	}
	type ranked struct {
		Entry
		commonness, lines int
	}
	order := make([]ranked, len(entries))
	for i, entry := range entries {
		order[i] = ranked{Entry: entry, commonness: math.MaxInt}
		order[i].lines, _ = entry.Size()
		for _, shape := range shapes[i] {
			order[i].commonness = min(order[i].commonness, touched[shape])
		}
	}
	slices.SortStableFunc(order, func(a, b ranked) int { return cmp.Or(cmp.Compare(a.commonness, b.commonness), a.lines-b.lines) })
	for i := range order {
		entries[i] = order[i].Entry
	}
	return entries
}
