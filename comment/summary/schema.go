package summary

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/org/diffbot/diff"
)

const crdKind = "CustomResourceDefinition"

// schemaField matches the fields of a CRD that [diff.Change.Schema] tells of.
var schemaField = regexp.MustCompile(`^spec\.versions\[[^\]]*\](\.schema\.|\.served$|$)`)

func inSchema(c placed, h Hunk) bool { return c.Kind == crdKind && schemaField.MatchString(h.Field) }

// unexplainedSchemas is the line, or none, for the edits of schemas whose meaning a report lacks, as an older one does.
func unexplainedSchemas(changes []placed) []Text {
	unexplained := slices.DeleteFunc(slices.Clone(changes), func(c placed) bool {
		isMore := func(h Hunk) bool { return inSchema(c, h) && !slices.Contains(c.RoutineFields, h.Field) }
		return c.Kind != crdKind || len(c.Schema) > 0 || c.Action == diff.Rejected || !slices.ContainsFunc(ParseHunks(c.Diff), isMore)
	})
	if len(unexplained) == 0 {
		return nil
	}
	return []Text{say("The schema changes in %s.", placesOf(unexplained).subject())}
}

// schemaLines gives a line to each CRD that takes something away, and one line to all the others.
func schemaLines(changes []placed) []Text {
	const mostNames = 3
	edited := slices.DeleteFunc(slices.Clone(changes), func(c placed) bool { return len(c.Schema) == 0 || c.Action == diff.Rejected })
	breaking, others := partition(edited, func(c placed) bool { return schemaClauses(c.Schema) != nil })
	removesFirst := func(c placed) int { return -min(1, len(withEffect(c.Schema, diff.SchemaRemoved))) }
	slices.SortStableFunc(breaking, func(a, b placed) int { return cmp.Compare(removesFirst(a), removesFirst(b)) })
	var lines []Text
	for _, same := range groupBy(breaking, func(c placed) string { return schemaClauses(c.Schema).String() }) {
		subject := "CRD %s: %s."
		names := distinct(same, func(c placed) string { return c.Name })
		if len(names) > 1 {
			subject = "CRDs %s: each %s."
		}
		lines = append(lines, say(subject, identifiers(names, mostNames), schemaClauses(same[0].Schema)))
	}
	if len(others) == 0 {
		return lines
	}
	var additions, edits int
	crds := groupBy(others, func(c placed) string { return c.Name })
	for _, same := range crds {
		additions += len(withEffect(same[0].Schema, diff.SchemaAdded))
		edits += len(withEffect(same[0].Schema, diff.SchemaChanged))
	}
	var counts []Text
	if additions > 0 {
		counts = append(counts, say(Quantity(additions, "addition")))
	}
	if edits > 0 {
		counts = append(counts, say(Quantity(edits, "edit")+" to defaults or rules"))
	}
	subject := say(Quantity(len(crds), "CRD"))
	if len(crds) == 1 {
		subject = say("CRD %s", identifier(others[0].Name))
	}
	return append(lines, say("%s: %s. No field or version is removed.", subject, enumerate(counts)))
}

// withEffect returns each field once, whatever its versions, and each whole version.
func withEffect(changes []diff.SchemaChange, effect diff.SchemaEffect) []diff.SchemaChange {
	matching := slices.DeleteFunc(slices.Clone(changes), func(c diff.SchemaChange) bool { return c.Effect != effect })
	return distinct(matching, func(c diff.SchemaChange) diff.SchemaChange {
		if c.Field != "" {
			c.Version = ""
		}
		return c
	})
}

// schemaClauses says what a CRD takes away. It is nil if that is nothing.
func schemaClauses(changes []diff.SchemaChange) Text {
	const mostFields = 3
	var clauses []Text
	for _, wording := range []struct {
		effect              diff.SchemaEffect
		ofVersions, ofField string
	}{
		{diff.SchemaRemoved, "drops version %s", "removes %s"},
		{diff.SchemaRequired, "", "now requires %s"},
		{diff.SchemaNarrowed, "narrows version %s", "narrows %s"},
	} {
		versions, fields := partition(withEffect(changes, wording.effect), func(c diff.SchemaChange) bool { return c.Field == "" })
		if len(versions) > 0 && wording.ofVersions != "" {
			names := distinct(versions, func(c diff.SchemaChange) string { return c.Version })
			clauses = append(clauses, say(wording.ofVersions, identifiers(names, len(names))))
		}
		if len(fields) > 0 {
			paths := distinct(fields, func(c diff.SchemaChange) string { return c.Field })
			// People write the spec, and are likelier to set a field near its top.
			slices.SortStableFunc(paths, func(a, b string) int { return cmp.Or(inStatus(a)-inStatus(b), len(a)-len(b)) })
			clauses = append(clauses, say(wording.ofField, identifiers(paths, mostFields)))
		}
	}
	return join(clauses, "; ")
}

func inStatus(field string) int {
	if within(field, "status") {
		return 1
	}
	return 0
}
