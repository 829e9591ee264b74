package report

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/secret"
)

// Scrubber returns a function that removes the secrets of some targets from a message.
func Scrubber(targets []*plan.Target, options Options) func(string) string {
	learned := sync.OnceValue(func() writer { return newWriter(options, targets, nil) })
	return func(message string) string { return learned().secrets.Scrub(message) }
}

// decryptedFields returns all fields of a manifest that is written in a decrypted file, but for those that identify it.
func (w writer) decryptedFields(m *manifest.Manifest) []string {
	// A Secret is hidden anyway, and its keys and type stay visible.
	if w.Decrypted.Versions[m.Origin.File] == nil || m.ID().GroupKind == manifest.Secret {
		return nil
	}
	fields := []string{"metadata.labels"}
	for _, key := range slices.Sorted(maps.Keys(m.Object.Object)) {
		if key != "apiVersion" && key != "kind" && key != "metadata" {
			fields = append(fields, field.Path{{Key: key}}.String())
		}
	}
	return fields
}

var inlineValues = field.MustParse(
	"spec.values",
	"spec.source.helm.values", "spec.source.helm.valuesObject", "spec.source.helm.parameters",
	"spec.sources[*].helm.values", "spec.sources[*].helm.valuesObject", "spec.sources[*].helm.parameters",
)

// learnUnrendered learns the inline values that may be meant for a Secret, of the releases that were not rendered.
// Of the others, the Secrets tell.
func (w writer) learnUnrendered(targets []*plan.Target) {
	failed := map[manifest.ID]bool{}
	for _, target := range targets {
		if id := target.Deployer; id != nil {
			isUnknown := target.HeadUnknown || target.BaseUnknown != ""
			failed[*id] = failed[*id] || target.Err != nil || isUnknown
		}
	}
	for _, target := range targets {
		for _, pair := range target.Pairs {
			if pair.ID.Kind != "HelmRelease" && pair.ID.Kind != "Application" {
				continue
			}
			if fails, tried := failed[pair.ID]; fails || !tried && pair.Edited() {
				for _, m := range pair.Manifests() {
					w.learnInlineValues(m)
				}
			}
		}
	}
}

func (w writer) learnInlineValues(m *manifest.Manifest) {
	for _, path := range inlineValues {
		for _, values := range path.Find(m.Object.Object) {
			for _, value := range secret.Suspected(values) {
				w.secrets.Add(value)
			}
		}
	}
}

// suffixHider replaces the suffixes of the objects that are generated from a decrypted file, which are checksums of its content.
func (w writer) suffixHider(targets []*plan.Target) *strings.Replacer {
	if len(w.Decrypted.Versions) == 0 {
		return strings.NewReplacer()
	}
	var pairs []string
	for _, target := range targets {
		for _, pair := range target.Pairs {
			for _, m := range pair.Manifests() {
				suffix := strings.TrimPrefix(m.GetName(), manifest.Stem(m.GetName()))
				data := []any{m.Object.Object["data"], m.Object.Object["binaryData"]}
				if suffix != "" && w.secrets.HasDecrypted(data) {
					pairs = append(pairs, suffix, "-"+secret.Hidden)
				}
			}
		}
	}
	return strings.NewReplacer(pairs...)
}

// replaceIn replaces, in place, in each text of a target that may name an object.
func replaceIn(t *diff.Target, replacer *strings.Replacer) {
	t.Error = replacer.Replace(t.Error)
	lists := [][]string{t.Warnings, t.Remarks}
	for i := range t.Changes {
		change := &t.Changes[i]
		change.Name = replacer.Replace(change.Name)
		change.PreviousName = replacer.Replace(change.PreviousName)
		change.Diff = replacer.Replace(change.Diff)
		for k, note := range change.Notes {
			change.Notes[k].Message = replacer.Replace(note.Message)
		}
		lists = append(lists, change.Fields, change.RoutineFields, change.DriftFields, change.ErasedFields, change.Reasons)
	}
	for _, list := range lists {
		for i, text := range list {
			list[i] = replacer.Replace(text)
		}
	}
}
