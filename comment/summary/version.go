package summary

import (
	"path"
	"regexp"
	"slices"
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
	// OldName is set when the name changes too. From is then only the old version.
	OldName string
	UsedBy  Text
}

// Names is the name, or both names if it changes.
func (v Version) Names() Text {
	if v.OldName == "" {
		return identifier(v.Name)
	}
	return say("%s → %s", identifier(v.OldName), identifier(v.Name))
}

var (
	longDigest = regexp.MustCompile(`(sha256:[0-9a-f]{12})[0-9a-f]{52}`)
	// bareVersion matches a tag, a digest, both, or a range of versions.
	bareVersion = regexp.MustCompile(`^[^/:@]*$|^([^/:@]*@)?sha\d+:[^/:@]*$`)
	reference   = regexp.MustCompile(`^([^@]*?)(?:[:@]((?:[^/:@]*@)?sha\d+:[^/:@]*|[^/:@]*))?$`)
)

// newVersion parts an old reference into its name and version, and shortens digests.
func newVersion(change diff.VersionChange) Version {
	v := Version{VersionChange: change}
	if parts := reference.FindStringSubmatch(v.From); parts != nil && !bareVersion.MatchString(v.From) {
		v.OldName, v.From = parts[1], parts[2]
	}
	v.From = longDigest.ReplaceAllString(v.From, "$1…")
	v.To = longDigest.ReplaceAllString(v.To, "$1…")
	return v
}

// unrenderedCharts are the new chart versions that no release's line tells of.
func unrenderedCharts(targets []labeled, changes []placed) Versions {
	releases := slices.DeleteFunc(slices.Clone(targets), func(t labeled) bool { return t.Chart == nil })
	return versions(changes, func(c placed) []diff.VersionChange {
		return slices.DeleteFunc(slices.Clone(c.Charts), func(chart diff.VersionChange) bool { return rendered(releases, c, chart) })
	})
}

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
		row := newVersion(same[0].version)
		row.UsedBy = places.subject()
		if targets := places.targets(); len(targets) > 1 {
			row.UsedBy = say("%s in "+Quantity(len(targets), "target"), row.UsedBy)
		}
		rows = append(rows, row)
	}
	return abbreviate(rows)
}

// A move is the registry path that an image has, and the one it had if only that and its version change.
type move struct{ from, to string }

func (v Version) move() move {
	newPath, name := path.Split(v.Name)
	oldPath, oldName := path.Split(v.OldName)
	if oldName != name {
		oldPath = ""
	}
	return move{oldPath, newPath}
}

// abbreviate says the commonest long registry path once, which would make every row wrap.
func abbreviate(rows []Version) Versions {
	const fewestRows, shortestPath = 3, 30
	var commonest move
	counts := map[move]int{}
	for _, row := range rows {
		m := row.move()
		if m.to == "" || len(m.from+m.to) < shortestPath {
			continue
		}
		counts[m]++
		if counts[m] > counts[commonest] {
			commonest = m
		}
	}
	if counts[commonest] < fewestRows {
		return Versions{Rows: rows}
	}
	for i, row := range rows {
		if row.move() != commonest {
			continue
		}
		rows[i].Name = "…/" + strings.TrimPrefix(row.Name, commonest.to)
		if commonest.from != "" {
			rows[i].OldName = ""
		}
	}
	short, from, to := identifier("…/"), identifier(commonest.from), identifier(commonest.to)
	if commonest.from == "" {
		return Versions{rows, say("%s is %s.", short, to)}
	}
	return Versions{rows, say("The registry path changes too: %s was %s and becomes %s.", short, from, to)}
}
