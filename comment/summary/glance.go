package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// A Glance is what a comment shows in place of all the diffs. It has none for what the rest of a [Summary]
// tells already: versions and what follows from them, and the objects that are deleted.
type Glance struct {
	// Lines are the report's [Highlights].
	Lines []Text
	// Entries have one diff for each cause, the most telling first.
	Entries []Entry
	// CreatedTitle counts the new objects that have no entry, and Created names them if there are several.
	CreatedTitle Text
	Created      []Text
	// Drift has no entries if there is none.
	Drift Section
	// Partial means that the full diffs tell more than versions, repeats and the above.
	Partial bool
}

// NewGlance picks from a report what a reviewer should see first.
func NewGlance(report diff.Report) Glance {
	targets := labelTargets(report)
	all := placeChanges(targets...)
	changes := slices.DeleteFunc(slices.Clone(all), func(c placed) bool { return !c.counts() })
	var g Glance
	var parts, drifted []fieldChange
	var created []placed
	for i := range all {
		change := &all[i]
		own, drift := partition(split(change), func(p fieldChange) bool { return !p.drift })
		drifted = append(drifted, drift...)
		switch {
		case len(own) == 0, !change.counts():
		case change.Action == diff.Delete:
			g.Partial = true
		case change.Action == diff.Create:
			created = append(created, *change)
		default:
			parts = append(parts, tellingParts(change, own)...)
		}
	}
	parts = withoutRenderedValues(parts, targets)
	severalTargets := len(placesOf(changes).targets()) > 1
	g.Entries = causeEntries(parts, severalTargets)

	shown, named := partition(created, func(c placed) bool { return len(created) <= mostCreatedInFull && readsWhole(c) })
	g.Entries = append(g.Entries, entries(changes, splitAll(shown))...)
	g.CreatedTitle, g.Created = createdLines(named)

	g.Lines = highlights(changes)
	g.Drift = Section{Topic: Drift, Entries: entries(all, drifted)}
	if len(drifted) > 0 {
		g.Drift.Title = say(sectionTitles[Drift], placesOfParts(drifted).subject())
		g.Drift.Notes = noteLines(withCode(all, finding.Drift.Code))
	}
	hasExample := slices.ContainsFunc(g.Entries, func(e Entry) bool { return e.example != "" })
	g.Partial = g.Partial || len(named) > 0 || len(g.Lines) > 0 || hasExample
	return g
}

// Highlights say what the diffs would bury: the fields that are erased, and what CRDs remove or narrow.
func Highlights(report diff.Report) []Text { return highlights(placeChanges(labelTargets(report)...)) }

func highlights(changes []placed) []Text {
	return slices.Concat(erasureLines(changes), schemaLines(changes), unexplainedSchemas(changes))
}

// counts is false of a change that only follows from versions, or that every sync makes.
func (c placed) counts() bool {
	return c.Outcome != diff.OutcomeRoutine && c.Outcome != diff.OutcomeNone
}

func placesOfParts(parts []fieldChange) Places {
	return distinct(parts, func(p fieldChange) Place { return p.change.place })
}

// causeEntries joins the parts that are alike, and then those that have the same places.
func causeEntries(parts []fieldChange, severalTargets bool) []Entry {
	alike := groupBy(withoutOwnNames(parts), func(p fieldChange) changeKey { return p.changeKey })
	var all []Entry
	for _, together := range groupBy(alike, func(same []fieldChange) string { return fmt.Sprintf("%#v", placesOfParts(same)) }) {
		all = append(all, causeEntry(together, severalTargets))
	}
	all = rarestFirst(all)
	slices.SortStableFunc(all, func(a, b Entry) int { return cmp.Compare(a.rank(), b.rank()) })
	return joinLabelEdits(all)
}

// causeEntry shows the diff of its first object. Each element of together is one part, as every object has it.
func causeEntry(together [][]fieldChange, severalTargets bool) Entry {
	first := together[0][0]
	entry := Entry{Action: first.change.Action, Places: placesOfParts(together[0]), previousName: first.change.PreviousName}
	if slices.ContainsFunc(together[0], func(p fieldChange) bool { return p.change.Action != entry.Action }) {
		entry.Action, entry.previousName = diff.Update, ""
	}
	var labelEdits []string
	onlyLabels := true
	for _, same := range together {
		part := same[0]
		entry.refused = entry.refused || part.role == cause
		entry.erases = entry.erases || part.role != dashboard && erases(part)
		labelEdits = append(labelEdits, part.labelEdit)
		onlyLabels = onlyLabels && part.labelEdit != ""
		if part.role == dashboard {
			entry.Hunks = append(entry.Hunks, mergeHunks(same)...)
			continue
		}
		entry.Hunks = append(entry.Hunks, part.hunks...)
		entry.ordinaryFields = append(entry.ordinaryFields, part.hunks[0].Field)
		if slices.ContainsFunc(same, func(p fieldChange) bool { return !slices.EqualFunc(p.hunks, part.hunks, sameHunk) }) {
			entry.example = first.change.place.name
		}
	}
	if onlyLabels {
		entry.labelEdit = strings.Join(labelEdits, "")
	}
	entry.Title = title(entry, severalTargets)
	return entry
}

func sameHunk(a, b Hunk) bool { return a.Field == b.Field && slices.Equal(a.Lines, b.Lines) }

// rank orders the entries of a glance.
func (e Entry) rank() int {
	isCRD := e.Places[0].kind == crdKind
	return slices.Index([]bool{e.refused && e.Action == diff.Rejected, e.refused, e.erases, !e.Bulky() && !isCRD, true}, true)
}

// joinLabelEdits makes a line of each entry that only repeats the label edit of an earlier one, as a Service's
// selector does for its Deployment's. A selector that cannot change is a cause of its own.
func joinLabelEdits(entries []Entry) []Entry {
	var kept []Entry
	index := map[string]int{}
	for _, e := range entries {
		i, seen := index[e.labelEdit]
		if !seen || e.labelEdit == "" || e.refused {
			index[e.labelEdit] = len(kept)
			kept = append(kept, e)
			continue
		}
		fields := identifiers(distinct(e.fields(), parentField), 1)
		kept[i].also = append(kept[i].also, say("The same edit is in %s of %s.", fields, e.Places.subject()))
	}
	return kept
}

// Where says, in a few lines, what the title and the diff of a glance's entry do not.
func (e Entry) Where(limit int) []Text {
	var lines []Text
	switch objects := e.Places.objects(); {
	case e.example != "" && len(objects) == 1:
		lines = append(lines, say("This is the diff in %s. Each target has its own values.", someTargets([]label{e.Places[0].target})))
	case e.example != "":
		lines = append(lines, say("This is the diff of %s. Each has its own values.", identifier(e.example)))
	}
	// The risks name the objects that the server refuses.
	if objects := e.Places.objects(); len(objects) > 1 && !e.refused {
		lines = append(lines, names(objects, limit))
	}
	return append(lines, e.also...)
}

// Names names up to limit of the objects of some entries.
func Names(entries []Entry, limit int) Text {
	var places Places
	for _, entry := range entries {
		places = append(places, entry.Places...)
	}
	return names(places.objects(), limit)
}

func erases(p fieldChange) bool {
	return slices.ContainsFunc(p.change.ErasedFields, func(field string) bool { return within(p.hunks[0].Field, field) })
}

func erasureLines(changes []placed) []Text {
	const mostFields = 2
	erasing := slices.DeleteFunc(slices.Clone(changes), func(c placed) bool {
		isApplied := c.Action != diff.Rejected
		return len(c.ErasedFields) == 0 || !isApplied || isDashboard(c.place.objectName)
	})
	var lines []Text
	for _, same := range groupBy(erasing, func(c placed) string { return fmt.Sprint(c.ErasedFields) }) {
		fields := identifiers(same[0].ErasedFields, mostFields)
		lines = append(lines, say("Most or all of %s is erased in %s.", fields, placesOf(same).subject()))
	}
	return lines
}
