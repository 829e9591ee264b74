package apply

import "github.com/org/diffbot/diff/field"

// Well-known field managers.
const (
	Kubectl           = "kubectl"
	KubectlClientSide = "kubectl-client-side-apply"
	Flux              = "kustomize-controller"
	ArgoCD            = "argocd-controller"
)

// managers says what a stored object's field manager implies. It counts only where no deployer is known,
// as when a folder is compared with a cluster.
var managers = map[string]Applier{
	Kubectl:           {AdoptsClientSide: true},
	KubectlClientSide: {},
	Flux: {
		AdoptsClientSide: true,
		Tracking:         field.MustParse(`metadata.labels["kustomize.toolkit.fluxcd.io/name*"]`),
	},
	ArgoCD: {
		Lenient: true,
		Tracking: field.MustParse(
			`metadata.labels["app.kubernetes.io/instance"]`,
			`metadata.annotations["argocd.argoproj.io/tracking-id"]`,
			`metadata.annotations["argocd.argoproj.io/installation-id"]`,
		),
	},
	"helm":            {Tracking: helmTracking},
	"helm-controller": {Tracking: helmTracking},
}

var helmTracking = field.MustParse(
	`metadata.labels["app.kubernetes.io/managed-by"]`,
	`metadata.labels["helm.toolkit.fluxcd.io/name*"]`,
	`metadata.annotations["meta.helm.sh/release-*"]`,
)
