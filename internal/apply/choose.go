package apply

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
)

var deployers = []string{Kubectl, KubectlClientSide, Flux, ArgoCD}

// Choose fills in what given leaves open, from the applying manager that owns most of the manifests'
// fields in live. Under any other manager, a field removed from the manifest would seem to stay.
func Choose(given Strategy, live *manifest.Object, manifests ...*manifest.Object) Strategy {
	if given.Method != "" && given.Manager != "" {
		return given
	}
	best, most := Strategy{ServerSide, Kubectl}, 0
	found := candidates(live)
	for _, candidate := range found {
		if given.Method != "" && given.Method != candidate.Method || given.Manager != "" && given.Manager != candidate.Manager {
			continue
		}
		// A known deployer wins a tie, and wins with no field left to it.
		score := 0
		if slices.Contains(deployers, candidate.Manager) {
			score = 1
		}
		// Counting is slow, and most objects have one deployer and no rival.
		if score == 0 || len(found) > 1 {
			score += 2 * countIn(fieldpath.Owned(candidate.entry), manifests)
		}
		if score > most {
			best, most = candidate.Strategy, score
		}
	}
	return Strategy{cmp.Or(given.Method, best.Method), cmp.Or(given.Manager, best.Manager)}
}

// TakesOver reports whether a field of live is held by kubectl's client-side apply alone, and this strategy
// claims such fields before it applies, as kubectl --server-side and Flux do.
func (w Strategy) TakesOver(live *manifest.Object, field fieldpath.Path) bool {
	if w.Method != ServerSide || w.Manager != Kubectl && w.Manager != Flux {
		return false
	}
	name := field.String()
	var owners []string
	for _, entry := range live.GetManagedFields() {
		if slices.ContainsFunc(fieldpath.Owned(entry), func(owned fieldpath.Path) bool {
			return len(owned) >= len(field) && owned[:len(field)].String() == name
		}) {
			owners = append(owners, entry.Manager)
		}
	}
	return slices.Equal(owners, []string{KubectlClientSide})
}

type candidate struct {
	Strategy
	entry metav1.ManagedFieldsEntry
}

func candidates(live *manifest.Object) []candidate {
	if live == nil {
		return nil
	}
	var found []candidate
	clientSide := candidate{Strategy: Strategy{ClientSide, KubectlClientSide}}
	for _, entry := range live.GetManagedFields() {
		switch {
		case entry.Subresource != "" || entry.Manager == "kubectl-last-applied":
		case entry.Operation == metav1.ManagedFieldsOperationApply:
			found = append(found, candidate{Strategy{ServerSide, entry.Manager}, entry})
		case slices.ContainsFunc(fieldpath.Owned(entry), isLastApplied):
			clientSide = candidate{Strategy{ClientSide, entry.Manager}, entry}
		}
	}
	if live.GetAnnotations()[corev1.LastAppliedConfigAnnotation] != "" {
		found = append(found, clientSide)
	}
	return found
}

func isLastApplied(path fieldpath.Path) bool {
	return path.LastKey() == corev1.LastAppliedConfigAnnotation
}

func countIn(paths []fieldpath.Path, manifests []*manifest.Object) int {
	count := 0
	for _, path := range paths {
		if slices.ContainsFunc(manifests, func(o *manifest.Object) bool { return o != nil && len(path.Find(o.Object)) > 0 }) {
			count++
		}
	}
	return count
}

// stamps are the labels and annotations that a deployer adds to every manifest that it applies.
var stamps = map[string][][2]string{
	Flux:   {{"labels", "kustomize.toolkit.fluxcd.io/name"}, {"labels", "kustomize.toolkit.fluxcd.io/namespace"}},
	ArgoCD: {{"labels", "app.kubernetes.io/instance"}, {"annotations", "argocd.argoproj.io/tracking-id"}, {"annotations", "argocd.argoproj.io/installation-id"}},
}

// Stamp returns the manifest with the deployer's own marks on live, which would otherwise seem removed.
func (w Strategy) Stamp(desired, live *manifest.Object) *manifest.Object {
	if live == nil || stamps[w.Manager] == nil {
		return desired
	}
	desired = desired.DeepCopy()
	for _, stamp := range stamps[w.Manager] {
		key := []string{"metadata", stamp[0], stamp[1]}
		if value := manifest.String(live.Object, key...); value != "" && manifest.Field(desired.Object, key...) == nil {
			// This fails only on malformed metadata, which the server is about to refuse.
			_ = unstructured.SetNestedField(desired.Object, value, key...)
		}
	}
	return desired
}
