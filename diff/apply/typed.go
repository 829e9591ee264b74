package apply

import (
	"strconv"
	"strings"
	"sync"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/secret"
)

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
