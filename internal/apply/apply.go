// Package apply sends a manifest to a server the way a deployer would.
//
// [Choose] works out from a stored object who applied it and how, and [Strategy.Send] does the same.
package apply

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/org/diffbot/internal/manifest"
)

// The field managers of known deployers.
const (
	Kubectl           = "kubectl"
	KubectlClientSide = "kubectl-client-side-apply"
	Flux              = "kustomize-controller"
	ArgoCD            = "argocd-controller"
)

// The methods by which a manifest reaches the server.
const (
	ServerSide = "server-side"
	ClientSide = "client-side"
	Replace    = "replace"
)

// A Strategy is a method and the field manager that uses it.
type Strategy struct{ Method, Manager string }

// DryRun asks the server to go through a write without storing it.
var DryRun = []string{metav1.DryRunAll}

// Send applies a manifest over live, which is nil for a new object, and returns the result.
func (w Strategy) Send(ctx context.Context, client dynamic.ResourceInterface, desired, live *manifest.Object, dryRun []string) (*manifest.Object, error) {
	switch {
	case desired.GetName() == "" || live == nil && w.Method != ServerSide:
		return w.Create(ctx, client, desired, dryRun)
	case w.Method == ClientSide:
		return w.patch(ctx, client, desired, live, dryRun)
	case w.Method == Replace:
		desired = desired.DeepCopy()
		desired.SetResourceVersion(live.GetResourceVersion())
		return client.Update(ctx, desired, metav1.UpdateOptions{DryRun: dryRun, FieldManager: w.Manager, FieldValidation: w.validation()})
	}
	body, err := desired.MarshalJSON()
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{DryRun: dryRun, FieldManager: w.Manager, Force: new(true)}
	return client.Patch(ctx, desired.GetName(), types.ApplyPatchType, body, options)
}

// Create sends a manifest as a new object, whether or not its name is taken.
func (w Strategy) Create(ctx context.Context, client dynamic.ResourceInterface, desired *manifest.Object, dryRun []string) (*manifest.Object, error) {
	// kubectl drops the version that an exported manifest was saved with.
	if w.Method != ServerSide && desired.GetResourceVersion() != "" {
		desired = desired.DeepCopy()
		desired.SetResourceVersion("")
	}
	if w.Method == ClientSide {
		var err error
		if desired, err = withLastApplied(desired); err != nil {
			return nil, err
		}
	}
	return client.Create(ctx, desired, metav1.CreateOptions{DryRun: dryRun, FieldManager: w.Manager, FieldValidation: w.validation()})
}

// validation is strict, except that Argo CD lets the server drop unknown fields unless it applies server-side.
func (w Strategy) validation() string {
	if w.Manager == ArgoCD && w.Method != ServerSide {
		return metav1.FieldValidationWarn
	}
	return metav1.FieldValidationStrict
}
