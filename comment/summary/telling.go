package summary

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff"
)

var (
	listItem    = regexp.MustCompile(`\[[^"\]][^\]]*\]`)
	labelMap    = regexp.MustCompile(`(^|\.)(labels|matchLabels|selector)$`)
	schemaField = regexp.MustCompile(`^spec\.versions\[[^\]]*\](\.schema\.|\.served$|$)`)
	valuesField = regexp.MustCompile(`^spec\.(values|(source|sources\[[^\]]*\])\.helm\.(values|valuesObject|parameters))($|[.\[])`)
	valuesFile  = regexp.MustCompile(`^data\["[^"]*values[^"]*\.ya?ml"\]$`)
)

// tellingParts returns those parts of an edit that a glance shows, keyed so that the same edit of several
// objects is equal even if each has its own name in it. What the server refuses is one part, and the first.
func tellingParts(change *placed, parts []fieldChange) []fieldChange {
	var hunks []Hunk
	var dashboards []fieldChange
	for _, part := range parts {
		if part.role == dashboard {
			dashboards = append(dashboards, part)
		} else {
			hunks = append(hunks, part.hunks...)
		}
	}
	// An object that is recreated though nothing in it differs has its whole text for a diff, twice.
	isWhole := len(hunks) > 0 && hunks[0].Field == "deleted"
	if isWhole && len(change.Fields) == 0 {
		return nil
	}
	refused, others := partition(hunks, func(h Hunk) bool { return refuses(change, h) })
	if change.risky() && len(refused) == 0 {
		refused, others = others, nil
	}
	// A new image is the cause of a Job's recreate only if nothing else is.
	if telling := withoutRoutine(change, refused); len(telling) > 0 {
		refused = telling
	}
	others = withoutRoutine(change, others)
	slices.SortStableFunc(others, func(a, b Hunk) int { return labelOrder(a) - labelOrder(b) })

	renamed := renamedLabelValues(hunks)
	var telling []fieldChange
	seenLabels := map[string]bool{}
	if len(refused) > 0 {
		fields := distinct(refused, func(h Hunk) string { return listItem.ReplaceAllString(h.Field, "") })
		key := changeKey{action: change.Action, role: cause, content: change.Kind + "\n" + strings.Join(fields, "\n")}
		telling = append(telling, fieldChange{changeKey: key, hunks: refused, change: change, labelEdit: labelEdit(change, refused, renamed)})
		for _, hunk := range refused {
			seenLabels[labelEdit(change, []Hunk{hunk}, renamed)] = true
		}
	}
	for _, same := range groupBy(others, func(h Hunk) string { return h.Field }) {
		edit := labelEdit(change, same, renamed)
		if edit != "" && seenLabels[edit] {
			continue
		}
		seenLabels[edit] = true
		key := changeKey{content: change.PreviousName + "\n" + same[0].Field + "\n" + withoutOwnValues(change, same, renamed)}
		telling = append(telling, fieldChange{changeKey: key, hunks: same, change: change, labelEdit: edit})
	}
	return append(telling, dashboards...)
}

// refuses reports whether one of the server's reasons names the hunk's field. The server counts the items
// of a list where a hunk names them, so items are overlooked.
func refuses(c *placed, h Hunk) bool {
	field := listItem.ReplaceAllString(h.Field, "")
	return slices.ContainsFunc(c.Reasons, func(reason string) bool {
		named, _, _ := strings.Cut(reason, ": ")
		named = listItem.ReplaceAllString(named, "")
		return within(field, named) || within(named, field)
	})
}

// within reports whether a field is parent, or inside it.
func within(field, parent string) bool {
	rest, found := strings.CutPrefix(field, parent)
	return found && (rest == "" || strings.ContainsAny(rest[:1], ".[ "))
}

// withoutRoutine drops the hunks that a table of versions or a CRD's line tells of.
func withoutRoutine(c *placed, hunks []Hunk) []Hunk {
	routine := map[string]bool{}
	for _, field := range c.RoutineFields {
		routine[field] = true
	}
	return slices.DeleteFunc(slices.Clone(hunks), func(h Hunk) bool {
		if c.Kind == crdKind && schemaField.MatchString(h.Field) {
			isDescription := strings.HasSuffix(h.Field, ".description") && !strings.HasSuffix(h.Field, ".properties.description")
			return isDescription || len(c.Schema) > 0
		}
		// An older report has no routine fields.
		role, _ := classify(c, h.Field)
		isVersion := role == image && h.replacesOneLine() || versionRole(c, []Hunk{h}) != ordinary
		return routine[h.Field] || isVersion
	})
}

func isLabel(h Hunk) bool { return labelMap.MatchString(parentField(h.Field)) }

// labelOrder puts a selector first, and the labels that follow from it last.
func labelOrder(h Hunk) int {
	switch {
	case !isLabel(h):
		return 1
	case strings.HasSuffix(parentField(h.Field), "labels"):
		return 2
	}
	return 0
}

// lineValue parts a diff's line into its value and what comes before.
func lineValue(line string) (lead, value string) {
	start := strings.LastIndex(line, " ") + 1
	return line[:max(1, start)], line[max(1, start):]
}

// renamedLabelValues returns the values that leave one label of a map for a new one.
func renamedLabelValues(hunks []Hunk) map[string]bool {
	type use struct{ sign, labels, value string }
	uses := map[use]bool{}
	renamed := map[string]bool{}
	for _, hunk := range hunks {
		if len(hunk.Lines) != 1 || !isLabel(hunk) {
			continue
		}
		_, value := lineValue(hunk.Lines[0])
		labels := parentField(hunk.Field)
		uses[use{hunk.Lines[0][:1], labels, value}] = true
		renamed[value] = renamed[value] || uses[use{"-", labels, value}] && uses[use{"+", labels, value}]
	}
	return renamed
}

// withoutOwnValues returns the lines of some hunks without the object's name and the values of renamed labels.
func withoutOwnValues(change *placed, hunks []Hunk, renamed map[string]bool) string {
	var text strings.Builder
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			if lead, value := lineValue(line); value == change.Name || renamed[value] && isLabel(hunk) {
				line = lead + "…"
			}
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}

// labelEdit is the same for an edit of labels wherever in an object they are. It is empty for any other edit.
func labelEdit(change *placed, hunks []Hunk, renamed map[string]bool) string {
	if slices.ContainsFunc(hunks, func(h Hunk) bool { return !isLabel(h) }) {
		return ""
	}
	return withoutOwnValues(change, hunks, renamed)
}

// withoutRenderedValues drops the edits of a release's values where its objects show what comes of them.
// The pull request has the values themselves.
func withoutRenderedValues(parts []fieldChange, targets []labeled) []fieldChange {
	byRelease, byNamespace := map[diff.Deployer][]labeled{}, map[string][]labeled{}
	for _, target := range targets {
		if target.Chart != nil && target.Deployer != nil {
			byRelease[*target.Deployer] = append(byRelease[*target.Deployer], target)
			byNamespace[target.Deployer.Namespace] = append(byNamespace[target.Deployer.Namespace], target)
		}
	}
	return slices.DeleteFunc(parts, func(p fieldChange) bool {
		change, field := p.change, p.hunks[0].Field
		switch {
		case p.role == cause:
			return false
		case valuesField.MatchString(field):
			releases := byRelease[diff.Deployer{Kind: change.Kind, Namespace: change.Namespace, Name: change.Name}]
			return len(releases) > 0 && !slices.ContainsFunc(releases, hidesEffects) || repeats(releases, p.hunks)
		case change.Kind == "ConfigMap" && valuesFile.MatchString(field):
			return repeats(byNamespace[change.Namespace], p.hunks)
		}
		return false
	})
}

// hidesEffects reports whether an edit of a release's values may do something that its diffs do not show.
func hidesEffects(release labeled) bool {
	changes := slices.DeleteFunc(placeChanges(release), func(c placed) bool { return c.Action == diff.Unchanged || !c.counts() })
	isIncomplete := release.Error != "" || len(release.Warnings) > 0 || release.Ignored > 0
	return isIncomplete || len(changes) == 0 || slices.ContainsFunc(changes, func(c placed) bool { return c.Kind == "Secret" })
}

// repeats reports whether each value that some hunks add or remove is also added or removed in a release's objects.
func repeats(releases []labeled, hunks []Hunk) bool {
	values := map[string]bool{}
	for _, change := range placeChanges(releases...) {
		for _, value := range changedValues(parseHunks(change.Diff)) {
			values[value] = true
		}
	}
	own := changedValues(hunks)
	return len(own) > 0 && !slices.ContainsFunc(own, func(value string) bool { return !values[value] })
}

// changedValues returns the sign and the value of each changed line that has one.
func changedValues(hunks []Hunk) []string {
	var values []string
	for _, hunk := range hunks {
		for _, line := range hunk.changed() {
			if _, value := lineValue(line); !strings.HasSuffix(value, ":") {
				values = append(values, line[:1]+strings.Trim(value, `"`))
			}
		}
	}
	return values
}
