// Package apply sends a manifest to a server the way a deployer would.
//
// An [Applier] holds what is known about the deployer. [Applier.For] fills in the rest from the stored
// object, and [Applier.Send] applies.
package apply

import (
	"context"
	"strconv"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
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
	// An apply refuses unknown fields in any case. Validation would parse the body again, only to look for duplicate keys.
	options := metav1.PatchOptions{DryRun: dryRun, FieldManager: a.Manager, Force: new(true), FieldValidation: metav1.FieldValidationIgnore}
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

// builtIn holds the types that kubectl knows. Any library may add others to client-go's own scheme, and Helm does.
var builtIn = sync.OnceValue(func() *runtime.Scheme {
	private := runtime.NewScheme()
	utilruntime.Must(scheme.AddToScheme(private))
	return private
})

// NewTyped returns an empty value of an object's Go type, or nil if its kind is not built in.
func NewTyped(o *manifest.Object) runtime.Object {
	typed, _ := builtIn().New(o.GroupVersionKind())
	return typed
}

// Decodable reports whether a server could read a manifest back from its storage.
func Decodable(desired *manifest.Object) bool {
	typed := NewTyped(desired)
	return typed == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(desired.Object, typed) == nil
}

// DroppedFields returns the fields of a manifest that never reach the server, because its Go type lacks them.
func (a Applier) DroppedFields(desired *manifest.Object) []string {
	if !a.Typed || !passesThroughType(desired) {
		return nil
	}
	err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(desired.Object, NewTyped(desired), true)
	strict, isStrict := runtime.AsStrictDecodingError(err)
	if !isStrict {
		return nil
	}
	var fields []string
	for _, unknown := range strict.Errors() {
		field, _ := strconv.Unquote(strings.TrimPrefix(unknown.Error(), "unknown field "))
		fields = append(fields, field)
	}
	return fields
}

// passesThroughType leaves roles out, as their type would turn aggregated rules into none.
func passesThroughType(desired *manifest.Object) bool {
	kind := manifest.KindOf(desired)
	return NewTyped(desired) != nil && (kind.Group != rbacv1.GroupName || !strings.HasSuffix(kind.Kind, "Role"))
}

// encode returns a manifest as a deployer that uses Go types encodes it, or as it is if the type cannot hold it.
func (a Applier) encode(desired *manifest.Object) *manifest.Object {
	typed := NewTyped(desired)
	if !a.Typed || !passesThroughType(desired) || runtime.DefaultUnstructuredConverter.FromUnstructured(desired.Object, typed) != nil {
		return desired
	}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(typed)
	if err != nil {
		return desired
	}
	delete(fields, "status")
	secret.FoldStringData(fields)
	return &manifest.Object{Object: fields}
}
