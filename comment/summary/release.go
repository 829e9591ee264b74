package summary

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// versionLabel matches the labels and annotations that a chart changes along with a version. A selector is none of them.
var versionLabel = regexp.MustCompile(`(^|\.)metadata\.(labels(\.chart|\["(helm\.sh/chart|app\.kubernetes\.io/version)"\])|` +
	`annotations(\.checksum[\w-]*|\["checksum/[^"]*"\]))$`)

func changesChartLabel(change diff.Change) bool {
	return slices.Contains(change.Fields, `metadata.labels["helm.sh/chart"]`)
}

// releases gives a line to each Helm release: its versions, and what really changes. Equal ones share a line,
// and so do many that take the same step of one chart.
func releases(targets []labeled) []Text {
	const mostApart = 3
	shown := slices.DeleteFunc(slices.Clone(targets), func(t labeled) bool {
		return t.Chart == nil || t.Chart.From == t.Chart.To && Count(t.Target) == (Counts{})
	})
	var lines []Text
	for _, sameStep := range groupBy(shown, func(t labeled) diff.VersionChange { return *t.Chart }) {
		step := chartMove(*sameStep[0].Chart)
		alike := groupBy(sameStep, func(t labeled) string { return realChanges(t).String() })
		if len(alike) > mostApart {
			lines = append(lines, say("%s: %s.%s", someTargets(distinct(sameStep, labelOf)), step, realChanges(sameStep...)))
			continue
		}
		for _, same := range alike {
			lines = append(lines, say("%s: %s.%s", someTargets(distinct(same, labelOf)), step, realChanges(same[0])))
		}
	}
	return lines
}

func chartMove(chart diff.VersionChange) Text {
	v := newVersion(chart)
	name, from, to := identifier(v.Name), identifier(v.From), identifier(v.To)
	switch {
	case v.OldName != "":
		return say("chart %s %s becomes %s %s", identifier(v.OldName), from, name, to)
	case v.From == "" && v.To == "":
		return say("chart %s", name)
	case v.From == v.To:
		return say("chart %s %s", name, to)
	case v.From == "":
		return say("chart %s %s is added", name, to)
	case v.To == "":
		return say("chart %s %s is removed", name, from)
	}
	return say("chart %s goes from %s to %s", name, from, to)
}

// realChanges sums up releases without their version labels. It claims nothing of one that was not seen in full.
func realChanges(targets ...labeled) Text {
	changes := placeChanges(targets...)
	parts := splitAll(changes)
	var all diff.Target
	complete := true
	for _, target := range targets {
		all.Changes = append(all.Changes, target.Changes...)
		complete = complete && target.Error == "" && len(target.Warnings) == 0 && target.Ignored == 0
	}
	// A hand-over may delete an object whose manifest stays the same.
	complete = complete && !slices.ContainsFunc(changes, func(c placed) bool { return c.hasNote(finding.DataLoss.Code) })
	versionsOnly := complete && onlyVersions(all, parts) && !hasRole(parts, chartVersion)
	switch {
	case Count(all) == (Counts{}) && complete:
		return say(" What it deploys stays the same.")
	case versionsOnly && !hasRole(parts, image, imageTag):
		return say(" Only version labels and checksums change.")
	case versionsOnly && !hasRole(parts, versionStamp):
		return say(" Only its images change.")
	case versionsOnly:
		return say(" Only its images and version labels change.")
	}
	var clauses []Text
	for _, verb := range []string{"cannot apply", "recreates", "deletes", "creates", "renames"} {
		if places := placesOf(slices.DeleteFunc(slices.Clone(changes), func(c placed) bool { return releaseVerb(c) != verb })); len(places) > 0 {
			clauses = append(clauses, say(verb+" %s", places.subject()))
		}
	}
	if clause := updateClause(slices.DeleteFunc(parts, func(p fieldChange) bool { return p.role == versionStamp || p.drift })); clause != nil {
		clauses = append(clauses, clause)
	}
	if len(clauses) == 0 {
		return nil
	}
	return say(" It %s.", enumerate(clauses))
}

func releaseVerb(c placed) string {
	if c.Action == diff.Rejected || c.hasNote(finding.NeedsForce.Code) {
		return "cannot apply"
	}
	return map[diff.Action]string{diff.Recreate: "recreates", diff.Delete: "deletes", diff.Create: "creates", diff.Rename: "renames"}[c.Action]
}

func updateClause(parts []fieldChange) Text {
	const mostFields = 4
	edits := slices.DeleteFunc(slices.Clone(parts), func(p fieldChange) bool { return p.action != diff.Update || len(p.hunks) == 0 })
	if len(edits) == 0 {
		return nil
	}
	fields := distinct(edits, func(p fieldChange) string { return shortField(p.hunks[0].Field) })
	places := Places(distinct(edits, func(p fieldChange) Place { return p.change.place }))
	return say("changes %s in %s", identifiers(fields, mostFields), places.subject())
}

func hasRole(parts []fieldChange, roles ...role) bool {
	return slices.ContainsFunc(parts, func(p fieldChange) bool { return slices.Contains(roles, p.role) })
}

// onlyVersions reports whether a target has updates, and all their parts are versions or follow from one.
func onlyVersions(target diff.Target, parts []fieldChange) bool {
	counts := Count(target)
	return counts.Updates > 0 && counts == Counts{Updates: counts.Updates} &&
		!slices.ContainsFunc(parts, func(p fieldChange) bool { return p.drift || p.role == ordinary || p.role == dashboard })
}

// onlyVersionsLine says so if the whole change is new versions. The caller knows that nothing is at risk or unseen.
func onlyVersionsLine(targets []labeled, parts []fieldChange) string {
	var all diff.Target
	newChart := false
	for _, target := range targets {
		all.Changes = append(all.Changes, target.Changes...)
		all.Ignored += target.Ignored
		newChart = newChart || target.Chart != nil && target.Chart.From != target.Chart.To
	}
	newImage := hasRole(parts, image, imageTag)
	switch {
	case all.Ignored > 0 || !onlyVersions(all, parts):
		return ""
	case newChart && newImage:
		return "Only chart and image versions change."
	case newChart:
		return "Only chart versions change."
	case newImage:
		return "Only image versions change."
	}
	return ""
}

// versionStamps is the one line, or none, for the labels and checksums that get no diff.
func versionStamps(parts []fieldChange) []Text {
	const mostKeys = 4
	stamps := slices.DeleteFunc(slices.Clone(parts), func(p fieldChange) bool { return p.role != versionStamp })
	if len(stamps) == 0 {
		return nil
	}
	keys := distinct(stamps, func(p fieldChange) string { return lastStep(p.hunks[0].Field) })
	places := Places(distinct(stamps, func(p fieldChange) Place { return p.change.place }))
	return []Text{say("Version labels or checksums change in %s: %s.", places.total(), identifiers(keys, mostKeys))}
}

// rendered reports whether one of some releases shows what a new chart version in an object deploys.
func rendered(releases []labeled, change placed, chart diff.VersionChange) bool {
	deployer := diff.Deployer{Kind: change.Kind, Namespace: change.Namespace, Name: change.Name}
	same := func(a, b string) bool { return strings.TrimPrefix(a, "v") == strings.TrimPrefix(b, "v") }
	return slices.ContainsFunc(releases, func(t labeled) bool {
		own := t.Deployer != nil && *t.Deployer == deployer
		return path.Base(t.Chart.Name) == path.Base(chart.Name) && (own || same(t.Chart.To, chart.To))
	})
}
