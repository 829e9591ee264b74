package summary

import (
	"cmp"
	"math"
	"regexp"
	"slices"
)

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
