package apply

import (
	"cmp"
	"slices"

	"github.com/org/diffbot/diff/field"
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
