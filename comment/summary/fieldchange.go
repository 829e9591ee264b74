package summary

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/finding"
)

// A fieldChange is the unit of grouping: one field of an update, or the whole of any other change.
// Those stay whole, because a part of a recreate tells too little.
type fieldChange struct {
	changeKey
	hunks  []Hunk
	change *placed
	// labelEdit is set in a [Glance], if it only edits labels.
	labelEdit string
}

// Field changes with equal keys are the same change.
type changeKey struct {
	action  diff.Action
	drift   bool
	role    role
	content string
}

// A role is a kind of field that is grouped or ranked in a way of its own.
type role int

const (
	ordinary role = iota
	// The same image bump is one change, whatever the containers are called.
	image
	// A generator repeats one edit all over its dashboards. That is one change, whatever the
	// files are called and whichever lines surround it.
	dashboard
	// A new image tag in a release's values.
	imageTag
	// A new chart version in a release or its source.
	chartVersion
	// A label or checksum that a chart changes along with a version. They all take one line.
	versionStamp
	// The fields for which the server refuses an update.
	cause
)

var (
	containerImage = regexp.MustCompile(`^(.*[cC]ontainers\[name=)([^\]]+)(\]\.image)$`)
	chartField     = regexp.MustCompile(`\.(version|targetRevision)$|^spec\.ref\.`)
)

func isDashboard(o objectName) bool {
	return strings.Contains(strings.ToLower(o.kind+o.name), "dashboard")
}

// classify returns a field's role, and its path without the names that do not matter in that role.
func classify(change *placed, field string) (role, string) {
	switch {
	case len(change.Images) > 0 && strings.HasSuffix(field, ".image"):
		return image, containerImage.ReplaceAllString(field, "$1*$3")
	case isDashboard(change.place.objectName) && strings.HasPrefix(field, `data["`) && strings.HasSuffix(field, `.json"]`):
		return dashboard, `data["*.json"]`
	}
	return ordinary, field
}

// versionRole finds the version that a field holds or follows from, if all that changes is one value.
func versionRole(change *placed, hunks []Hunk) role {
	if len(hunks) != 1 || !hunks[0].replacesOneLine() {
		return ordinary
	}
	field, added := hunks[0].Field, strings.TrimSuffix(hunks[0].changed()[1], `"`)
	isNew := func(v diff.VersionChange) bool { return v.To != "" && strings.HasSuffix(added, v.To) }
	switch {
	case change.fromChart && versionLabel.MatchString(field):
		return versionStamp
	case chartField.MatchString(field) && slices.ContainsFunc(change.Charts, isNew):
		return chartVersion
	case strings.HasSuffix(field, ".tag") && slices.ContainsFunc(change.Images, isNew):
		return imageTag
	}
	return ordinary
}

func splitAll(changes []placed) []fieldChange {
	var parts []fieldChange
	for i := range changes {
		parts = append(parts, split(&changes[i])...)
	}
	return parts
}

func split(change *placed) []fieldChange {
	hunks := ParseHunks(change.Diff)
	risky := change.risky()
	allDrift := change.hasNote(finding.Drift.Code) && len(change.DriftFields) == 0
	switch {
	case change.Action == diff.Unchanged, risky && len(hunks) == 0:
		return nil
	case change.Action != diff.Update, len(hunks) == 0:
		key := changeKey{action: change.Action, drift: allDrift && !risky, content: change.PreviousName + "\n" + anyNamespace(change)}
		return []fieldChange{{changeKey: key, hunks: hunks, change: change}}
	}
	driftFields := sets.New(change.DriftFields...)
	var parts []fieldChange
	for _, same := range groupBy(hunks, func(h Hunk) string { return h.Field }) {
		role, pattern := classify(change, same[0].Field)
		drift := allDrift || driftFields.Has(same[0].Path())
		if role == ordinary && !drift {
			role = versionRole(change, same)
		}
		add := func(hunks []Hunk, lines []string) {
			key := changeKey{diff.Update, drift, role, pattern + "\n" + strings.Join(lines, "\n")}
			parts = append(parts, fieldChange{changeKey: key, hunks: hunks, change: change})
		}
		if role != dashboard {
			var lines []string
			for _, hunk := range same {
				lines = append(append(lines, "@@"), hunk.Lines...)
			}
			add(same, lines)
			continue
		}
		for _, hunk := range same {
			add([]Hunk{hunk}, hunk.changed())
		}
	}
	return parts
}

// anyNamespace returns an app's diff without the object's own namespace, since generated apps often differ only in that.
func anyNamespace(change *placed) string {
	if !change.place.target.deployed {
		return change.Diff
	}
	line := "  namespace: " + change.Namespace + "\n"
	return strings.NewReplacer("\n+"+line, "\n+  namespace: …\n", "\n-"+line, "\n-  namespace: …\n").Replace(change.Diff)
}

// mergeHunks returns hunks that are true of all the equal field changes.
func mergeHunks(equal []fieldChange) []Hunk {
	const mostNames = 4
	first := equal[0]
	if first.action != diff.Update && slices.ContainsFunc(equal, func(p fieldChange) bool { return p.change.Diff != first.change.Diff }) {
		return ParseHunks(anyNamespace(first.change))
	}
	if first.role != image && first.role != dashboard {
		return first.hunks
	}
	hunks := slices.Clone(first.hunks)
	fields := distinct(equal, func(p fieldChange) string { return p.hunks[0].Field })
	_, field := classify(first.change, fields[0])
	switch {
	case len(fields) == 1:
		field = fields[0]
	case first.role == image && len(fields) <= mostNames:
		containers := distinct(fields, func(field string) string { return containerImage.ReplaceAllString(field, "$2") })
		field = containerImage.ReplaceAllString(field, "$1") + strings.Join(containers, "|") + "].image"
	}
	for i := range hunks {
		hunks[i].Field = field
	}
	if slices.ContainsFunc(equal, func(p fieldChange) bool { return !slices.Equal(p.hunks[0].Lines, hunks[0].Lines) }) {
		hunks[0].Lines = hunks[0].changed()
	}
	return hunks
}
