package apply

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// Well-known field managers.
const (
	Kubectl           = "kubectl"
	KubectlClientSide = "kubectl-client-side-apply"
	Flux              = "kustomize-controller"
	ArgoCD            = "argocd-controller"
)

// The paths of the labels and annotations that each deployer adds as it applies.
var (
	FluxTracking = []string{
		`metadata.labels["kustomize.toolkit.fluxcd.io/name"]`,
		`metadata.labels["kustomize.toolkit.fluxcd.io/namespace"]`,
	}
	HelmTracking = []string{
		`metadata.labels["app.kubernetes.io/managed-by"]`,
		`metadata.annotations["meta.helm.sh/release-name"]`,
		`metadata.annotations["meta.helm.sh/release-namespace"]`,
	}
	HelmControllerTracking = slices.Concat(HelmTracking, []string{
		`metadata.labels["helm.toolkit.fluxcd.io/name"]`,
		`metadata.labels["helm.toolkit.fluxcd.io/namespace"]`,
	})
)

// ArgoCDTracking returns those of Argo CD. The label is that of application.instanceLabelKey, or "" for the default.
func ArgoCDTracking(label string) []string {
	return []string{
		field.Path{{Key: "metadata"}, {Key: "labels"}, {Key: cmp.Or(label, "app.kubernetes.io/instance")}}.String(),
		`metadata.annotations["argocd.argoproj.io/tracking-id"]`,
		`metadata.annotations["argocd.argoproj.io/installation-id"]`,
	}
}

// managers says what a stored object's field manager implies. It counts only where no deployer is known,
// as when a folder is compared with a cluster.
var managers = map[string]Applier{
	Kubectl:           {AdoptsClientSide: true},
	KubectlClientSide: {},
	Flux:              {AdoptsClientSide: true, Tracking: field.MustParse(FluxTracking...)},
	ArgoCD:            {Lenient: true, Tracking: field.MustParse(ArgoCDTracking("")...)},
	"helm":            {Tracking: field.MustParse(HelmControllerTracking...)},
	"helm-controller": {Tracking: field.MustParse(HelmControllerTracking...)},
}

// ManualEdits returns the fields of a dry run's result that the real apply removes. Before it applies, Flux takes over
// what kubectl owns, so a field goes unless the manifest or another manager has it too.
func (a Applier) ManualEdits(result *manifest.Object) []field.Path {
	if takesOver := a.Manager == Flux && a.Method == ServerSide && a.AdoptsClientSide; !takesOver {
		return nil
	}
	entries := result.GetManagedFields()
	if !slices.ContainsFunc(entries, fluxTakesOver) {
		return nil
	}
	var taken []field.Path
	// kept holds the fields of the other managers, and each field that leads to one.
	kept := map[string]bool{}
	for _, entry := range entries {
		if fluxTakesOver(entry) {
			taken = append(taken, field.Owned(entry)...)
			continue
		}
		for _, path := range field.Owned(entry) {
			for i := range path {
				kept[path[:i+1].String()] = true
			}
		}
	}
	var removed []field.Path
	for _, path := range taken {
		if !kept[path.String()] {
			removed = append(removed, wholeItem(path, kept))
		}
	}
	return removed
}

func fluxTakesOver(entry metav1.ManagedFieldsEntry) bool {
	if entry.Subresource != "" {
		return false
	}
	predatesServerSide := entry.Manager == "before-first-apply" || entry.Manager == Flux
	return strings.HasPrefix(entry.Manager, Kubectl) || predatesServerSide && entry.Operation == metav1.ManagedFieldsOperationUpdate
}

// wholeItem shortens a path to the first list item on it of which nothing is kept.
func wholeItem(path field.Path, kept map[string]bool) field.Path {
	for i, step := range path {
		if step.Item && !kept[path[:i+1].String()] {
			return path[:i+1]
		}
	}
	return path
}
