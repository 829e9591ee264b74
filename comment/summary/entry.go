package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

// An Entry is a diff, shown once for all the places that have it.
type Entry struct {
	Action diff.Action
	Title  Text
	Hunks  []Hunk
	Places Places

	drift bool
	roles []role
	// ordinaryFields leaves out those of images and dashboards.
	ordinaryFields []string
	previousName   string

	// The rest is set only in a [Glance]. refused means that it starts with a field that the server refuses.
	refused, erases bool
	// example names the object whose diff it is, if the others have values of their own.
	example string
	// labelEdit is set if it only edits labels, and also says where else they are edited alike.
	labelEdit string
	also      []Text
}

// List says where the entry applies, if its title does not. Many apps that each have objects of
// their own, as generated ones do, take one line.
func (e Entry) List(limit int) []Text {
	const mostRows = 6
	if e.Places.named() {
		return nil
	}
	targets := e.Places.targets()
	if len(e.Places.rows()) > mostRows && !slices.ContainsFunc(targets, func(l label) bool { return !l.deployed }) {
		return []Text{say("%s: %s", listTargets(targets, limit), e.Places.total())}
	}
	return e.Places.List(limit)
}

// Size is the length of the entry's diff.
func (e Entry) Size() (lines, bytes int) {
	for _, hunk := range e.Hunks {
		lines += 1 + len(hunk.Lines)
		for _, line := range hunk.Lines {
			bytes += len(line)
		}
	}
	return lines, bytes
}

// Bulky is true of a long diff that few read line by line: a whole object, a CRD's schema, a dashboard.
func (e Entry) Bulky() bool {
	if lines, bytes := e.Size(); lines <= 40 && bytes <= 4096 {
		return false
	}
	onlyJSON := !slices.ContainsFunc(e.Hunks, func(h Hunk) bool { return !strings.HasSuffix(h.Field, `.json"]`) })
	return e.Action == diff.Create || e.Action == diff.Delete || e.Places[0].kind == crdKind ||
		isDashboard(e.Places[0].objectName) || onlyJSON
}

func (e Entry) fields() []string { return distinct(e.Hunks, func(h Hunk) string { return h.Field }) }

// entries finds the places of each distinct field change, then joins the field changes that have the same places.
func entries(changes []placed, parts []fieldChange) []Entry {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p fieldChange) bool { return p.role == versionStamp })
	equalChanges := groupBy(parts, func(p fieldChange) changeKey { return p.changeKey })
	placesOfAll := func(equal []fieldChange) Places {
		return distinct(equal, func(p fieldChange) Place { return p.change.place })
	}
	severalTargets := len(placesOf(changes).targets()) > 1
	var entries []Entry
	for _, together := range groupBy(equalChanges, func(equal []fieldChange) string {
		return fmt.Sprintf("%s %t %#v", equal[0].action, equal[0].drift, placesOfAll(equal))
	}) {
		first := together[0][0]
		entry := Entry{Action: first.action, Places: placesOfAll(together[0]), drift: first.drift, previousName: first.change.PreviousName}
		for _, equal := range together {
			entry.Hunks = append(entry.Hunks, mergeHunks(equal)...)
			if p := equal[0]; p.role != image && p.role != dashboard && len(p.hunks) > 0 {
				entry.ordinaryFields = append(entry.ordinaryFields, p.hunks[0].Field)
			}
		}
		entry.roles = distinct(together, func(equal []fieldChange) role { return equal[0].role })
		entry.Title = title(entry, severalTargets)
		entries = append(entries, entry)
	}
	tellApart(entries)
	return entries
}
