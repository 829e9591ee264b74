package helm

import (
	"slices"

	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/secret"
)

// Decrypted holds the values of files that Git has only as ciphertext.
type Decrypted struct {
	// Own are from the files of the chart and of its values.
	Own []secret.Setting
	// Other are from files that inline values may have been built from. A plain value that equals one is hidden too.
	Other []secret.Setting
	// Private are the short values of either that no plain file has.
	Private secret.Private
}

func isAmong(settings []secret.Setting, at deployer.ValuePath, value any) bool {
	if _, isFlag := value.(bool); isFlag || value == nil || len(settings) == 0 {
		return false
	}
	// An item of a list is under the list's key, which is not the last step.
	return slices.ContainsFunc(at, func(key string) bool { return slices.Contains(settings, secret.SettingOf(key, value)) })
}

// holds reports whether a value is from a decrypted file.
func (d Decrypted) holds(at deployer.ValuePath, value any) bool {
	if isAmong(d.Own, at, value) || isAmong(d.Other, at, value) {
		return true
	}
	// A variable or a targetPath puts a value under another key.
	switch value.(type) {
	case string, float64, int64:
		text := secret.SettingOf("", value).Value
		return d.Private.FoundIn(text) || slices.ContainsFunc(d.Other, func(s secret.Setting) bool { return s.WentInto(text) })
	}
	return false
}

// withDefaults returns the release's values, over the chart's defaults if those are from a decrypted file.
// Only what is among the values can be replaced in another render.
func (d Decrypted) withDefaults(values, defaults map[string]any) map[string]any {
	isOwn := func(at deployer.ValuePath, value any) bool { return isAmong(d.Own, at, value) }
	if len(d.Own) == 0 || len(FindValues(defaults, isOwn)) == 0 {
		return values
	}
	return loader.MergeMaps(defaults, values)
}

// textsIn returns the values that may be from a decrypted file.
func (d Decrypted) textsIn(values map[string]any) []string {
	var texts []string
	for _, at := range FindValues(values, func(at deployer.ValuePath, value any) bool { return isAmong(d.Other, at, value) }) {
		value, _ := ValueAt(values, at)
		texts = append(texts, secret.SettingOf("", value).Value)
	}
	return texts
}
