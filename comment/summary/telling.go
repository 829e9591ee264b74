package summary

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/diff"
)

var (
	listItem    = regexp.MustCompile(`\[[^"\]][^\]]*\]`)
	labelMap    = regexp.MustCompile(`(^|\.)(labels|matchLabels|selector)$`)
	valuesField = regexp.MustCompile(`^spec\.(values|(source|sources\[[^\]]*\])\.helm\.(values|valuesObject|parameters))($|[.\[])`)
	valuesFile  = regexp.MustCompile(`^data\["[^"]*values[^"]*\.ya?ml"\]$`)
)

// tellingParts returns those parts of an edit that a glance shows, keyed so that the same edit of several
// objects is equal even if each has its own value for a renamed label. What the server refuses is one part, the first.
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
	refused, others := partition(hunks, func(h Hunk) bool { return h.NamedBy(change.Reasons) })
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
		telling = append(telling, fieldChange{changeKey: key, hunks: refused, change: change, labelEdit: labelEdit(refused, renamed)})
		for _, hunk := range refused {
			seenLabels[labelEdit([]Hunk{hunk}, renamed)] = true
		}
	}
	for _, same := range groupBy(others, func(h Hunk) string { return h.Field }) {
		edit := labelEdit(same, renamed)
		if edit != "" && seenLabels[edit] {
			continue
		}
		seenLabels[edit] = true
		key := changeKey{content: change.PreviousName + "\n" + same[0].Field + "\n" + withoutRenamed(same, renamed)}
		telling = append(telling, fieldChange{changeKey: key, hunks: same, change: change, labelEdit: edit})
	}
	return append(telling, dashboards...)
}

// withoutRoutine drops the hunks that a table of versions or a CRD's line tells of.
func withoutRoutine(c *placed, hunks []Hunk) []Hunk {
	routine := sets.New(c.RoutineFields...)
	return slices.DeleteFunc(slices.Clone(hunks), func(h Hunk) bool {
		if inSchema(*c, h) {
			return true
		}
		// An older report has no routine fields.
		return routine.Has(h.Field) || isNewImage(c, h) || versionRole(c, []Hunk{h}) != ordinary
	})
}

func isNewImage(c *placed, h Hunk) bool {
	if !strings.HasSuffix(h.Field, ".image") || !h.replacesOneLine() {
		return false
	}
	added := strings.TrimSuffix(h.changed()[1], `"`)
	return slices.ContainsFunc(c.Images, func(v diff.VersionChange) bool { return v.To != "" && strings.HasSuffix(added, v.To) })
}

// withoutOwnNames returns the parts keyed so that edits are equal which differ only in their object's name.
// An edit that objects of several names share keeps its key, since it names none of them as its own.
func withoutOwnNames(parts []fieldChange) []fieldChange {
	owner, shared := map[changeKey]string{}, map[changeKey]bool{}
	for _, part := range parts {
		if name, seen := owner[part.changeKey]; seen && name != part.change.Name {
			shared[part.changeKey] = true
		}
		owner[part.changeKey] = part.change.Name
	}
	parts = slices.Clone(parts)
	for i, part := range parts {
		if part.role == ordinary && part.change.Name != "" && !shared[part.changeKey] {
			parts[i].content = replaceWord(part.content, part.change.Name)
		}
	}
	return parts
}

// replaceWord replaces a word by an ellipsis wherever no letter or digit adjoins it.
func replaceWord(text, word string) string {
	pieces := strings.Split(text, word)
	var out strings.Builder
	out.WriteString(pieces[0])
	for i, after := range pieces[1:] {
		last, _ := utf8.DecodeLastRuneInString(pieces[i])
		next, _ := utf8.DecodeRuneInString(after)
		if unicode.In(last, unicode.Letter, unicode.Digit) || unicode.In(next, unicode.Letter, unicode.Digit) {
			out.WriteString(word + after)
		} else {
			out.WriteString("…" + after)
		}
	}
	return out.String()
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

// withoutRenamed returns the lines of some hunks without the values of renamed labels.
func withoutRenamed(hunks []Hunk, renamed map[string]bool) string {
	var text strings.Builder
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			if lead, value := lineValue(line); renamed[value] && isLabel(hunk) {
				line = lead + "…"
			}
			text.WriteString(line + "\n")
		}
	}
	return text.String()
}

// labelEdit is the same for an edit of labels wherever in an object they are. It is empty for any other edit.
func labelEdit(hunks []Hunk, renamed map[string]bool) string {
	if slices.ContainsFunc(hunks, func(h Hunk) bool { return !isLabel(h) }) {
		return ""
	}
	return withoutRenamed(hunks, renamed)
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
	isHidden := func(c placed) bool { return c.Kind == "Secret" && c.Action != diff.Delete }
	return isIncomplete || len(changes) == 0 || slices.ContainsFunc(changes, isHidden)
}

// repeats reports whether each value that some hunks add or remove is also added or removed in a release's objects.
func repeats(releases []labeled, hunks []Hunk) bool {
	values := map[string]bool{}
	for _, change := range placeChanges(releases...) {
		for _, value := range changedValues(ParseHunks(change.Diff)) {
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
