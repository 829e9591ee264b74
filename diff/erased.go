package diff

import (
	"encoding/base64"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
)

// fewestErasedLines keeps small edits out, and means that nothing is told of a password's length.
const fewestErasedLines = 10

// erasedFields returns the fields, or the lists that they are items of, that lose over half of their lines.
// It measures the values before they are masked, since the diff of a hidden file is one line whatever it loses.
func erasedFields(v verdict.Verdict, differences []field.Difference) []string {
	kind := manifest.IDOf(v.Object()).GroupKind
	if kind == manifest.CRD || !slices.ContainsFunc(differences, mayErase) {
		return nil
	}
	sides := v.Sides()
	var erased []string
	measured := map[string]bool{}
	for _, d := range differences {
		path := d.Path
		if d.After == nil && path[len(path)-1].Item {
			path = path[:len(path)-1]
		}
		if measured[path.String()] {
			continue
		}
		measured[path.String()] = true
		encoded := kind == manifest.Secret && path[0].Key == "data"
		before := countLines(path.Find(sides.Before), encoded)
		after := countLines(path.Find(sides.After), encoded)
		if before-after >= fewestErasedLines && after*2 < before {
			erased = append(erased, path.String())
		}
	}
	return erased
}

// mayErase reports whether a difference does more than add a field or replace a line that is not hidden.
func mayErase(d field.Difference) bool {
	text, isText := d.Before.(string)
	mayBeEncoded := d.Path[0].Key == "data"
	replacesLine := isText && d.After != nil && !strings.Contains(text, "\n") && !mayBeEncoded
	return d.Before != nil && !replacesLine
}

// countLines counts each scalar as a line, and a text as all its lines.
func countLines(value any, encoded bool) int {
	lines := 0
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			lines += countLines(member, encoded)
		}
	case []any:
		for _, item := range value {
			lines += countLines(item, encoded)
		}
	case string:
		if encoded {
			decoded, _ := base64.StdEncoding.DecodeString(value)
			value = string(decoded)
		}
		lines = 1 + strings.Count(strings.TrimSpace(value), "\n")
	default:
		lines = 1
	}
	return lines
}
