package kustomize

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
)

// mayRunPlugins reports whether the deployer can be set to run them. Flux, which alone generates kustomizations, cannot.
func mayRunPlugins(job Job) bool { return !job.Source.Kustomize.Generate }

// skipKSOPS removes the generators that only decrypt Secrets, so that the other objects can be checked.
func (l *loader) skipKSOPS(f *folder) {
	if !mayRunPlugins(l.job) {
		return
	}
	isOther := func(o *manifest.Object) bool { return o.GetKind() != "ksops" }
	// A warning that the base has too is dropped. The digest, which is of ciphertext, keeps it for an edit.
	digest := sha256.New()
	listed := len(f.k.Generators)
	f.k.Generators = slices.DeleteFunc(f.k.Generators, func(entry string) bool {
		text := l.textOf(f, entry)
		objects, err := manifest.Decode(text)
		if err != nil || len(objects) == 0 || slices.ContainsFunc(objects, isOther) {
			return false
		}
		for _, o := range objects {
			manifest.EachString(o.Object["files"], func(name string) {
				content, _ := l.read(f.path.dir().join(name))
				digest.Write(content)
			})
		}
		digest.Write(text)
		return true
	})
	if len(f.k.Generators) < listed {
		l.inflated.lacksSecrets = true
		warning := finding.KSOPS.Warn(f.path.name, "", fmt.Sprintf("%.4x", digest.Sum(nil)))
		l.inflated.warnings = append(l.inflated.warnings, warning)
	}
}

// needsPlugin reports whether a build failed for want of a plugin, or of a Secret that one generates.
func needsPlugin(l *layout, err error) bool {
	message := err.Error()
	namesSecret := strings.Contains(message, "Secret.") || strings.Contains(message, `Kind:"Secret"`)
	return strings.Contains(message, "external plugins disabled") || l.inflated.lacksSecrets && namesSecret
}
