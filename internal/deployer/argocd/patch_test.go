package argocd

import (
	"strings"
	"testing"

	"github.com/org/diffbot/internal/kube/manifest"
)

func fields(t *testing.T, text string) map[string]any {
	t.Helper()
	parsed, err := fromYAML[map[string]any](text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestAGeneratorsTemplateBeatsTheSets(t *testing.T) {
	set := fields(t, "{project: a, helm: {releaseName: a, valueFiles: [a], valuesObject: {a: 1}}, automated: {prune: true}}")
	own := fields(t, "{project: '', helm: {valueFiles: [b], valuesObject: {b: false}}, automated: {prune: false, enabled: false}}")
	equal(t, "the template", mergeTemplates(own, set),
		fields(t, "{project: a, helm: {releaseName: a, valueFiles: [b], valuesObject: {b: false}}, automated: {prune: true, enabled: false}}"))
}

func TestPatchesOfValuesObject(t *testing.T) {
	within := func(values string) string { return "{spec: {source: {helm: {valuesObject: " + values + "}}}}" }
	for _, c := range []struct{ patch, want, err string }{
		{"{new: {a: 1}, text: b}", "{map: {a: 1}, list: [a], text: b, new: {a: 1}}", ""},
		{"{map: null, list: b}", "{list: b, text: a}", ""},
		{"{$patch: replace, map: {b: 2}}", "{map: {b: 2}}", ""},
		{"{map: {b: CANARY}}", "", "spec.source.helm.valuesObject.map"},
		{"{list: [CANARY]}", "", "spec.source.helm.valuesObject.list"},
		{"{$patch: CANARY}", "", "not a valid"},
	} {
		merged, err := strategicMerge(fields(t, within("{map: {a: 1}, list: [a], text: a}")), []byte(within(c.patch)))
		if err == nil {
			equal(t, c.patch, manifest.Map(merged, "spec", "source", "helm", valuesObjectKey), fields(t, c.want))
			continue
		}
		says(t, c.patch, err.Error(), c.err)
		equal(t, "the error quotes a value", strings.Contains(err.Error(), "CANARY"), false)
	}
}
