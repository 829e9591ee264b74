package discover

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/org/diffbot/internal/discover/graph"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
	"github.com/org/diffbot/internal/plan"
)

// An unknown part of an app costs only that part. This file keeps the rest checked, and keeps what
// one side lacks from reading as a create, a delete or no change.

// withKnownBase returns the objects of the head that can be compared with a base that lacks a download:
// those that the base has, and those of plain files if it has left out none.
func withKnownBase(base, head graph.Output) []*manifest.Manifest {
	if len(base.Manifests) == 0 {
		return nil
	}
	known := map[manifest.ID]bool{}
	for _, m := range base.Manifests {
		known[m.ID()] = true
	}
	return slices.DeleteFunc(slices.Clone(head.Manifests), func(m *manifest.Manifest) bool {
		isNew := !base.LacksLocal && slices.Contains(head.Files, m.Origin.File)
		return !known[m.ID()] && !isNew
	})
}

// explainParts covers the sides that were built without one of their parts.
func explainParts(in plan.Input, p pair, base, head graph.Output) plan.Input {
	isPartial := head.LacksDownload() && len(head.Manifests) > 0 && len(p.head.Sources) == 1
	switch {
	case isPartial && base.LacksDownload():
		in.Head = &plan.Build{App: in.Head.App, Manifests: withKnownBase(base, head), Incomplete: true}
	case isPartial && !base.Complete() && !base.Missing:
		in.BaseUnknown = "the base does not build"
	}
	if len(onlyLeftOutOf(head, base)) > 0 {
		in.Head = &plan.Build{App: in.Head.App, Manifests: in.Head.Manifests, Incomplete: true}
	}
	if head.Complete() {
		in.Warnings = append(in.Warnings, onlyLeftOutOf(base, head)...)
	}
	if p.cause() == "" {
		return in
	}
	in.Warnings = slices.Concat(in.Warnings, pluginValuesWarnings(base, head), encryptedValuesWarnings(base, head))
	return in
}

// onlyLeftOutOf returns the warnings for the parts that one side was built without, and the other was not.
func onlyLeftOutOf(side, other graph.Output) []finding.Warning {
	return slices.DeleteFunc(slices.Clone(side.Warnings), func(w finding.Warning) bool {
		isSamePart := func(o finding.Warning) bool { return o.Code == w.Code && o.Subject == w.Subject }
		return w.Code != finding.KSOPS.Code || slices.ContainsFunc(other.Warnings, isSamePart)
	})
}

// pluginValuesWarnings names the values files that a plugin fetches for either side.
func pluginValuesWarnings(base, head graph.Output) []finding.Warning {
	var warnings []finding.Warning
	for _, side := range []graph.Output{base, head} {
		if chart := side.Request.Source.Chart; chart != nil && chart.NeedsPlugin {
			warnings = append(warnings, finding.Plugin.Warn("The values in "+chart.MoreValues, "a Helm plugin fetches them, which was not run"))
		}
	}
	return finding.Distinct(warnings)
}

// encryptedValuesWarnings covers an edit of an encrypted values file that the placeholders do not show.
func encryptedValuesWarnings(base, head graph.Output) []finding.Warning {
	if base.Chart == nil || head.Chart == nil || !base.Complete() || !head.Complete() {
		return nil
	}
	was, now := base.Chart.Ciphertext, head.Chart.Ciphertext
	isShown := was.Others == now.Others && !sameObjects(base, head)
	if was == now || isShown {
		return nil
	}
	var names []string
	for _, side := range []graph.Output{base, head} {
		if chart := side.Request.Source.Chart; chart != nil {
			for _, layer := range chart.Values {
				if layer.Encrypted {
					names = append(names, layer.File)
				}
			}
		}
	}
	return []finding.Warning{finding.EncryptedValues.Warn(plain.List(sets.List(sets.New(names...))), "")}
}

func sameObjects(base, head graph.Output) bool {
	return slices.EqualFunc(base.Manifests, head.Manifests, func(a, b *manifest.Manifest) bool { return manifest.Same(a.Object, b.Object) })
}
