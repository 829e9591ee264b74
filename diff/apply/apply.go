// Package apply sends a manifest to a server the way a deployer would.
//
// An [Applier] holds what is known about the deployer. [Applier.For] fills in the rest from the stored
// object, and [Applier.Send] applies.
package apply

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
)

// The methods by which a manifest reaches the server.
const (
	ServerSide = "server-side"
	ClientSide = "client-side"
	Replace    = "replace"
	// threeWay is ClientSide for a deployer that keeps the last manifest itself, and not in an annotation.
	threeWay = "three-way"
)

// A Strategy is a method and the field manager that uses it.
type Strategy struct{ Method, Manager string }

// An Applier is a deployer's way to apply one object. deployer.Policy explains the settings.
type Applier struct {
	Strategy
	Typed, Lenient, AdoptsClientSide, ThreeWay bool
	Tracking                                   []field.Path
	// original is the manifest that a three-way patch starts from.
	original *manifest.Object
}

// DryRun asks the server to go through a write without storing it.
var DryRun = []string{metav1.DryRunAll}

// Send applies a manifest over stored, which is nil for a new object, and returns the result.
func (a Applier) Send(
	ctx context.Context, client dynamic.ResourceInterface, desired, stored *manifest.Object, dryRun []string,
) (*manifest.Object, error) {
	if desired.GetName() == "" || stored == nil && a.Method != ServerSide {
		return a.Create(ctx, client, desired, dryRun)
	}
	desired = a.WithTracking(a.encode(desired), stored)
	switch a.Method {
	case ClientSide, threeWay:
		return a.patch(ctx, client, desired, stored, dryRun)
	case Replace:
		desired = desired.DeepCopy()
		desired.SetResourceVersion(stored.GetResourceVersion())
		return client.Update(ctx, desired, metav1.UpdateOptions{DryRun: dryRun, FieldManager: a.Manager, FieldValidation: a.validation()})
	}
	body, err := desired.MarshalJSON()
	if err != nil {
		return nil, err
	}
	options := metav1.PatchOptions{DryRun: dryRun, FieldManager: a.Manager, Force: new(true)}
	return client.Patch(ctx, desired.GetName(), types.ApplyPatchType, body, options)
}

// Create sends a manifest as a new object, whether or not its name is taken.
func (a Applier) Create(
	ctx context.Context, client dynamic.ResourceInterface, desired *manifest.Object, dryRun []string,
) (*manifest.Object, error) {
	desired = a.encode(desired)
	// kubectl drops the version that an exported manifest was saved with.
	if a.Method != ServerSide && desired.GetResourceVersion() != "" {
		desired = desired.DeepCopy()
		desired.SetResourceVersion("")
	}
	if a.Method == ClientSide {
		var err error
		desired, err = withLastApplied(desired)
		if err != nil {
			return nil, err
		}
	}
	return client.Create(ctx, desired, metav1.CreateOptions{DryRun: dryRun, FieldManager: a.Manager, FieldValidation: a.validation()})
}

// WithTracking returns the manifest with the deployer's labels and annotations on the stored object,
// which would otherwise seem removed.
func (a Applier) WithTracking(desired, stored *manifest.Object) *manifest.Object {
	if stored == nil || len(a.Tracking) == 0 {
		return desired
	}
	desired = desired.DeepCopy()
	for _, path := range a.Tracking {
		path.Fill(desired.Object, stored.Object)
	}
	return desired
}

func (a Applier) validation() string {
	if a.Lenient && a.Method != ServerSide {
		return metav1.FieldValidationWarn
	}
	return metav1.FieldValidationStrict
}
