package report

import (
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/secret"
)

// Manifests returns, for each target, the objects that its head deploys, masked as in a diff.
func Manifests(targets []*plan.Target, options Options) [][]map[string]any {
	w := newWriter(options, targets, nil)
	suffixes := w.suffixHider(targets)
	manifests := make([][]map[string]any, len(targets))
	for i, target := range targets {
		for _, pair := range target.Pairs {
			if pair.Head == nil || pair.Policy.Apply.Skipped() {
				continue
			}
			fields := verdict.Decrypted(pair.Head.Object).DeepCopy().Object
			masker := w.secrets.Masker()
			masker.Declare(fields)
			masker.Hide(fields, w.view(pair, nil).Mask)
			secret.Label(fields, secret.Hidden)
			manifest.ReplaceStrings(fields, suffixes.Replace)
			manifests[i] = append(manifests[i], fields)
		}
	}
	return manifests
}
