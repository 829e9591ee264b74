package summary

import (
	"path"
	"regexp"
	"strings"

	"github.com/org/diffbot/diff"
)

// Versions are the rows of a table. Legend, if any, explains the abbreviation in their names.
type Versions struct {
	Rows   []Version
	Legend Text
}

// A Version is an image or chart that changes, with the objects that use it.
type Version struct {
	diff.VersionChange
	UsedBy Text
}

var longDigest = regexp.MustCompile(`(sha256:[0-9a-f]{12})[0-9a-f]{52}`)

func versions(changes []placed, of func(placed) []diff.VersionChange) Versions {
	type use struct {
		version diff.VersionChange
		place   Place
	}
	var uses []use
	for _, change := range changes {
		for _, version := range of(change) {
			uses = append(uses, use{version, change.place})
		}
	}
	var rows []Version
	for _, same := range groupBy(uses, func(u use) diff.VersionChange { return u.version }) {
		places := Places(distinct(same, func(u use) Place { return u.place }))
		row := Version{same[0].version, places.subject()}
		if targets := places.targets(); len(targets) > 1 {
			row.UsedBy = say("%s in "+Quantity(len(targets), "target"), row.UsedBy)
		}
		row.From = longDigest.ReplaceAllString(row.From, "$1…")
		row.To = longDigest.ReplaceAllString(row.To, "$1…")
		rows = append(rows, row)
	}
	return abbreviate(rows)
}

// A move is the registry path that an image has, and the one it had if only that and its version change.
type move struct{ from, to string }

func (v Version) move() (m move, oldVersion string) {
	var name string
	m.to, name = path.Split(v.Name)
	oldPath, oldReference := path.Split(v.From)
	if version, same := strings.CutPrefix(oldReference, name); same && oldPath != "" && strings.IndexAny(version, ":@") == 0 {
		return move{oldPath, m.to}, version[1:]
	}
	return m, v.From
}

// abbreviate says the commonest long registry path once, which would make every row wrap.
func abbreviate(rows []Version) Versions {
	const fewestRows, shortestPath = 3, 30
	var commonest move
	counts := map[move]int{}
	for _, row := range rows {
		if m, _ := row.move(); m.to != "" && len(m.from+m.to) >= shortestPath {
			if counts[m]++; counts[m] > counts[commonest] {
				commonest = m
			}
		}
	}
	if counts[commonest] < fewestRows {
		return Versions{Rows: rows}
	}
	for i, row := range rows {
		if m, oldVersion := row.move(); m == commonest {
			rows[i].Name, rows[i].From = "…/"+strings.TrimPrefix(row.Name, m.to), oldVersion
		}
	}
	if commonest.from == "" {
		return Versions{rows, say("%s is %s.", identifier("…/"), identifier(commonest.to))}
	}
	return Versions{rows, say("The registry path changes too: %s was %s and becomes %s.", identifier("…/"), identifier(commonest.from), identifier(commonest.to))}
}
