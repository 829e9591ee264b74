// Package deployer knows how Flux and Argo CD deploy a folder.
//
// [Parse] reads a Flux Kustomization or an Argo CD Application into a [Spec]: where the manifests
// are, what the deployer adds to their [Build], and how it will [Sync] them.
// [Sync.Treat] then says what the deployer does with one object, whose annotations have a say too.
package deployer

import (
	"encoding/json"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/gitops"
	"github.com/org/diffbot/internal/manifest"
)

// A Tool is a deployer. The empty one is unknown, and taken to act like kubectl.
type Tool string

// The known deployers.
const (
	Flux   Tool = "Flux"
	ArgoCD Tool = "Argo CD"
)

var (
	fluxKind = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	argoKind = schema.GroupKind{Group: "argoproj.io", Kind: "Application"}
)

// A Spec is what one deployer object says about one folder.
type Spec struct {
	Source Source
	// Cluster names the cluster that it deploys to, or is empty for the one that it runs in.
	Cluster string
	Build   Build
	Sync    Sync
}

// A Source is where the manifests come from.
type Source struct {
	// Ref is Flux's source object; URL is Argo CD's repository.
	Ref  manifest.ID
	URL  string
	Path string
}

// A Build is what the deployer adds to building a folder.
type Build struct {
	Tool Tool
	// Overlay is merged into the folder's kustomization.
	Overlay                 types.Kustomization
	IgnoreMissingComponents bool
	// Labels and Annotations go on every object after the build.
	Labels, Annotations map[string]string
	// Substitute turns Flux's variables on. Variables override those in VariablesFrom.
	Substitute    bool
	Variables     map[string]string
	VariablesFrom []VariableSource
	// Directory says how Argo CD reads a folder that has no kustomization.
	Directory Directory
	// Plugin means that Argo CD runs a program of its own on the folder.
	Plugin bool
}

// Source says which files of a folder are read.
func (b Build) Source(dir string) gitops.Source {
	if b.Tool == Flux {
		return gitops.Source{Path: dir, Artifact: &gitops.Artifact{}, Kustomize: gitops.Kustomize{Generate: true}}
	}
	d := b.Directory
	return gitops.Source{Path: dir, Directory: gitops.Directory{Recurse: d.Recurse, Include: d.Include, Exclude: d.Exclude, Loose: b.Tool == ArgoCD}}
}

// A VariableSource is a ConfigMap or Secret in the namespace of the Flux Kustomization.
type VariableSource struct {
	Kind     string `json:"kind"`
	Name     string `json:"name"`
	Optional bool   `json:"optional"`
}

// A Directory selects the files of a plain folder.
type Directory struct {
	Recurse bool   `json:"recurse"`
	Include string `json:"include"`
	Exclude string `json:"exclude"`
}

// Sync is how the deployer applies what it built.
type Sync struct {
	Tool Tool
	// Namespace is where objects go that name none.
	Namespace       string
	CreateNamespace bool
	Force           bool
	// NoPrune means that an object that leaves the manifests stays in the cluster.
	NoPrune bool
	// Orphan means that the objects stay when the deployer object itself is deleted.
	Orphan bool
	// Deleted means that the change deletes the deployer object.
	Deleted             bool
	ServerSide, Replace bool
	Suspended           bool
	Ignore              []IgnoreRule
	// AppliesIgnored means that Ignore only decides whether to sync, and not what a sync applies.
	AppliesIgnored bool
	// Remarks name the settings that diffbot cannot follow.
	Remarks []string
}

// Is reports whether an object tells a deployer to deploy something.
func Is(o *manifest.Object) bool {
	return manifest.KindOf(o) == fluxKind || manifest.KindOf(o) == argoKind
}

// Parse reads a deployer object, as far as it can if a field has the wrong type.
// For an Application with several sources, [Split] it first.
func Parse(o *manifest.Object) (Spec, error) {
	switch manifest.KindOf(o) {
	case fluxKind:
		return parseFlux(o)
	case argoKind:
		return parseArgo(o)
	}
	return Spec{}, fmt.Errorf("%s is not a Flux Kustomization or an Argo CD Application", manifest.IDOf(o))
}

// decodeSpec fills in all that it can, even if it returns an error.
func decodeSpec[T any](o *manifest.Object) (spec T, err error) {
	encoded, err := json.Marshal(o.Object["spec"])
	if err == nil {
		err = json.Unmarshal(encoded, &spec)
	}
	if wrong := (*json.UnmarshalTypeError)(nil); errors.As(err, &wrong) {
		err = fmt.Errorf("spec.%s of %s has the wrong type", wrong.Field, manifest.IDOf(o))
	}
	return spec, err
}

// RendersChart reports whether an object makes a controller render a Helm chart.
func RendersChart(o *manifest.Object) bool {
	if manifest.KindOf(o) == (schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}) {
		return true
	}
	for _, single := range Split(o) {
		if source := manifest.Map(single.Object, "spec", "source"); manifest.KindOf(o) == argoKind && (source["chart"] != nil || source["helm"] != nil) {
			return true
		}
	}
	return false
}
