package plan

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/plain"
)

// lacksNamespace reports whether a side's deployer refuses a manifest, as it was built, for having no namespace.
// Where the scope of a custom kind is a guess, it does not say so.
func (inv *inventory) lacksNamespace(side *Build, m *manifest.Manifest) bool {
	return side.App.NeedsNamespace != "" && m.GetNamespace() == "" && inv.isNamespaced(m)
}

func (inv *inventory) isNamespaced(m *manifest.Manifest) bool {
	kind := manifest.KindOf(m.Object)
	if namespaced, known := inv.Namespaced[kind]; known {
		return namespaced
	}
	return manifest.BuiltIn(kind.Group) && !manifest.ClusterScoped(kind)
}

// refuseMissingNamespaces has the deployer reject the pairs that need a namespace and have none. If the base has such
// objects too, this change is not what breaks the sync, and it only returns a warning about the edited ones.
func refuseMissingNamespaces(inv *inventory, pairs []*Pair) []finding.Warning {
	if inv.Head == nil || inv.Head.App.NeedsNamespace == "" {
		return nil
	}
	failedBefore := slices.ContainsFunc(inv.Base.manifests(), func(m *manifest.Manifest) bool { return inv.lacksNamespace(inv.Base, m) })
	var names []string
	for _, pair := range pairs {
		switch {
		case pair.Head == nil || !inv.defaulted[pair.ID] || !inv.isNamespaced(pair.Head):
		case !failedBefore:
			pair.Policy.Apply.Reject = cmp.Or(pair.Policy.Apply.Reject, inv.Head.App.NeedsNamespace)
		case pair.Edited():
			names = append(names, pair.ID.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []finding.Warning{finding.NoNamespace.Warn(plain.List(names), inv.Head.App.NeedsNamespace)}
}

// namespaceRemarks say that the namespace of an edited object is only a guess, as its deployer may set another.
func namespaceRemarks(inv *inventory, pairs []*Pair) []string {
	isGiven := inv.Deployer != nil || cmp.Or(inv.Overrides.Namespace, inv.Overrides.ContextNamespace) != ""
	if isGiven || !slices.ContainsFunc(pairs, func(p *Pair) bool { return inv.defaulted[p.ID] && p.Edited() }) {
		return nil
	}
	return []string{"No deployer was found, so the namespace default is a guess for the objects that name none."}
}
