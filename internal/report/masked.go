package report

import (
	"sync"

	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plan"
	"github.com/org/diffbot/internal/secret"
)

// Learn returns the options with the secrets of the targets' manifests, which are then not learned again.
func Learn(targets []*plan.Target, options Options) Options {
	options.learned = newWriter(options, targets, nil).secrets
	return options
}

// Masker returns a function that copies one of a pair's manifests so that its spec is fit to leave the machine.
// Unlike a diff, it also hides a reference, such as an image, that holds a secret value.
func Masker(targets []*plan.Target, options Options) func(*plan.Target, *plan.Pair, *manifest.Manifest) *manifest.Object {
	learned := sync.OnceValue(func() writer { return newWriter(options, targets, nil) })
	return func(target *plan.Target, pair *plan.Pair, m *manifest.Manifest) *manifest.Object {
		w := learned()
		w.Config = w.Config.At(target.Path)
		fields := w.masked(pair, m)
		manifest.ReplaceStrings(fields["spec"], func(text string) string {
			if w.secrets.FoundIn(text) {
				return secret.Hidden
			}
			return text
		})
		return &manifest.Object{Object: fields}
	}
}

// masked returns a copy of a manifest's fields, masked as in a diff.
func (w writer) masked(pair *plan.Pair, m *manifest.Manifest) map[string]any {
	fields := verdict.Decrypted(m.Object).DeepCopy().Object
	masker := w.secrets.Masker()
	masker.Declare(fields)
	masker.Hide(fields, w.view(pair, nil).Mask)
	secret.Label(fields, secret.Hidden)
	return fields
}
