// Package routine tells the edits that only change a version, or follow from that, from all others.
//
// It works on values that nothing has masked or filtered, so what it returns may hold a secret.
// [Bumps] finds the images and charts whose version changes, and [Versions] holds those of a whole run.
package routine

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// An Edit is an object on both sides of a change.
type Edit struct {
	Before, After map[string]any
	Differences   []field.Difference
}

// NewEdit compares the fields of two objects.
func NewEdit(before, after map[string]any) Edit {
	return Edit{before, after, field.Compare(before, after)}
}

func (e Edit) is(kind string) bool { return e.After["kind"] == kind }

// Explains reports whether a difference changes a version, or follows from one that changes.
// inBumpedTarget means that an image or a chart of the object's own target changes its version.
func (v Versions) Explains(e Edit, d field.Difference, inBumpedTarget bool) bool {
	switch {
	case d.Reordered:
		return false
	case e.is(manifest.CRD.Kind) && (isDescription(d) || isGeneratorAnnotation(d)):
		return true
	}
	values, isPaired := pairValues(d)
	return isPaired && !slices.ContainsFunc(values, func(value change) bool {
		if bump, isBump := e.bump(d.Path, value); isBump {
			return bump.isUnusual()
		}
		isNear := inBumpedTarget || versionKey.MatchString(d.Path.LastKey())
		follows := inBumpedTarget && followsAnyBump(d.Path, value) || mayQuoteVersion(e, d.Path) && v.replaced(value, isNear)
		return !follows && !slices.Contains(v.names, value)
	})
}

var (
	checksumKey = regexp.MustCompile(`(?i)checksum|hash|digest|(^|[^a-z])sha([^a-z]|$)`)
	checksum    = regexp.MustCompile(`^[\w+/=:-]{8,}$`)
)

// followsAnyBump reports whether a label or an annotation is a checksum or the version of an app. Charts
// compute both from much that is not in sight.
func followsAnyBump(path field.Path, value change) bool {
	if !isMetadata(path) || value.from == "" || value.to == "" {
		return false
	}
	key := path.LastKey()
	isChecksum := checksumKey.MatchString(key) && isHash(value.from) && isHash(value.to)
	// A service mesh routes by a plain "version", so that one must quote a version that changes.
	isVersion := strings.HasSuffix(key, "/version") && dotted.MatchString(value.to) || key == "app.kubernetes.io/version"
	return isChecksum || isVersion
}

func isHash(text string) bool { return checksum.MatchString(text) && strings.ContainsAny(text, digits) }

func isMetadata(path field.Path) bool {
	parent := strings.ToLower(path[:len(path)-1].LastKey())
	return strings.HasSuffix(parent, "labels") && parent != "matchlabels" || strings.HasSuffix(parent, "annotations")
}

var (
	versionKey = regexp.MustCompile(`(?i)(version|tag|image|revision|digest)$`)
	// settingKeys lead to the places where a program is told a version.
	settingKeys = []string{"env", "args", "command", "substitute", "values", "valuesObject", "parameters"}
)

// mayQuoteVersion leaves out such fields as selectors and volumes, where another text has other effects.
func mayQuoteVersion(e Edit, path field.Path) bool {
	isSetting := slices.ContainsFunc(path, func(step field.Step) bool { return slices.Contains(settingKeys, step.Key) })
	isSelector := slices.ContainsFunc(path, func(step field.Step) bool { return strings.HasSuffix(strings.ToLower(step.Key), "selector") })
	isConfiguration := e.is(manifest.ConfigMap.Kind) && path[0].Key == "data"
	namesVersion := versionKey.MatchString(path.LastKey()) && path.LastKey() != "apiVersion"
	return !isSelector && (isSetting || isConfiguration || namesVersion || isMetadata(path))
}

// isDescription reports whether a difference in a CRD only documents it.
func isDescription(d field.Difference) bool {
	if d.Path.LastKey() != "description" || !isTextOrAbsent(d.Before) || !isTextOrAbsent(d.After) {
		return false
	}
	for i := 0; i < len(d.Path); i++ {
		switch d.Path[i].Key {
		case "properties":
			i++ // The next key is a field's name, and no keyword.
		case "default", "enum", "metadata":
			return false
		}
	}
	return true
}

// isGeneratorAnnotation reports whether a difference in a CRD says which version of a tool or an operator wrote it.
func isGeneratorAnnotation(d field.Difference) bool {
	return d.Path[:len(d.Path)-1].String() == "metadata.annotations" && strings.HasSuffix(d.Path.LastKey(), "version")
}

func isTextOrAbsent(value any) bool {
	_, isText := value.(string)
	return isText || value == nil
}
