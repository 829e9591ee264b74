package apply

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// For returns the applier of one object, which is nil in stored if it is new, and in base if the change adds it.
func (a Applier) For(stored, base, head *manifest.Object) Applier {
	a.Strategy = choose(a.Strategy, stored, base, head)
	if a.Tracking == nil {
		usual := managers[a.Manager]
		a.Tracking = usual.Tracking
		a.Lenient = a.Lenient || usual.Lenient
		a.AdoptsClientSide = a.AdoptsClientSide || usual.AdoptsClientSide
	}
	if !a.ThreeWay {
		return a
	}
	neverApplied := stored != nil && !a.wrote(stored, metav1.ManagedFieldsOperationApply)
	if neverApplied || a.Method == ClientSide {
		a.Method = threeWay
		a.Lenient = true
		a.original = base
	}
	return a
}

// OnlyUpdated reports whether the applier's manager has written a stored object, and never server-side.
func (a Applier) OnlyUpdated(stored *manifest.Object) bool {
	return stored != nil && a.wrote(stored, metav1.ManagedFieldsOperationUpdate) && !a.wrote(stored, metav1.ManagedFieldsOperationApply)
}

func (a Applier) wrote(stored *manifest.Object, operation metav1.ManagedFieldsOperationType) bool {
	return slices.ContainsFunc(stored.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == a.Manager && entry.Operation == operation
	})
}

// choose fills in what given leaves empty, from the applying manager that owns most of the manifests'
// fields. Under any other manager, a field removed from the manifest would seem to stay.
func choose(given Strategy, stored *manifest.Object, manifests ...*manifest.Object) Strategy {
	if given.Method != "" && given.Manager != "" {
		return given
	}
	best, most := Strategy{ServerSide, Kubectl}, 0
	found := candidates(stored)
	for _, candidate := range found {
		if given.or(candidate.Strategy) != candidate.Strategy {
			continue
		}
		// A known deployer wins a tie, and wins with no field left to it.
		score := 0
		if _, known := managers[candidate.Manager]; known {
			score = 1
		}
		// Counting is slow, and most objects have only one deployer.
		if score == 0 || len(found) > 1 {
			score += 2 * countIn(field.Owned(candidate.entry), manifests)
		}
		if score > most {
			best, most = candidate.Strategy, score
		}
	}
	return given.or(best)
}

// or fills in what a strategy leaves empty from another.
func (s Strategy) or(other Strategy) Strategy {
	return Strategy{cmp.Or(s.Method, other.Method), cmp.Or(s.Manager, other.Manager)}
}

// TakesOver reports whether a stored field is held by kubectl's client-side apply alone, and the deployer
// claims such fields before it applies.
func (a Applier) TakesOver(stored *manifest.Object, path field.Path) bool {
	return a.Method == ServerSide && a.AdoptsClientSide && slices.Equal(field.Owners(stored, path), []string{KubectlClientSide})
}

type candidate struct {
	Strategy
	entry metav1.ManagedFieldsEntry
}

func candidates(stored *manifest.Object) []candidate {
	if stored == nil {
		return nil
	}
	var found []candidate
	clientSide := candidate{Strategy: Strategy{ClientSide, KubectlClientSide}}
	for _, entry := range stored.GetManagedFields() {
		switch {
		case entry.Subresource != "" || entry.Manager == "kubectl-last-applied":
		case entry.Operation == metav1.ManagedFieldsOperationApply:
			found = append(found, candidate{Strategy{ServerSide, entry.Manager}, entry})
		case slices.ContainsFunc(field.Owned(entry), isLastApplied):
			clientSide = candidate{Strategy{ClientSide, entry.Manager}, entry}
		}
	}
	if stored.GetAnnotations()[corev1.LastAppliedConfigAnnotation] != "" {
		found = append(found, clientSide)
	}
	return found
}

func isLastApplied(path field.Path) bool {
	return path.LastKey() == corev1.LastAppliedConfigAnnotation
}

func countIn(paths []field.Path, manifests []*manifest.Object) int {
	count := 0
	for _, path := range paths {
		if slices.ContainsFunc(manifests, func(o *manifest.Object) bool { return o != nil && len(path.Find(o.Object)) > 0 }) {
			count++
		}
	}
	return count
}
