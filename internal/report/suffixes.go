package report

import (
	"strings"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/secret"
)

// suffixHider replaces the suffixes of the objects that are generated from a decrypted file, which are checksums of its content.
func (w writer) suffixHider(targets []*plan.Target) *strings.Replacer {
	var pairs []string
	for _, target := range targets {
		for _, pair := range target.Pairs {
			for _, m := range pair.Manifests() {
				suffix := strings.TrimPrefix(m.GetName(), manifest.Stem(m.GetName()))
				if suffix != "" && len(w.Decrypted) > 0 && w.secrets.HasDecrypted(m.Object.Object["data"]) {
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
		lists = append(lists, change.Fields, change.DriftFields, change.Reasons)
	}
	for _, list := range lists {
		for i, text := range list {
			list[i] = replacer.Replace(text)
		}
	}
}
