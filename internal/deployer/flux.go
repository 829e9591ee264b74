package deployer

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
)

type fluxSpec struct {
	Path      string `json:"path"`
	SourceRef struct {
		Kind      string `json:"kind"`
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"sourceRef"`
	TargetNamespace         string        `json:"targetNamespace"`
	NamePrefix              string        `json:"namePrefix"`
	NameSuffix              string        `json:"nameSuffix"`
	Components              []string      `json:"components"`
	IgnoreMissingComponents bool          `json:"ignoreMissingComponents"`
	Patches                 []types.Patch `json:"patches"`
	Images                  []types.Image `json:"images"`
	BuildMetadata           []string      `json:"buildMetadata"`
	CommonMetadata          struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"commonMetadata"`
	PostBuild *struct {
		Substitute     map[string]any   `json:"substitute"`
		SubstituteFrom []VariableSource `json:"substituteFrom"`
	} `json:"postBuild"`
	Ignore []struct {
		Paths  []string       `json:"paths"`
		Target types.Selector `json:"target"`
	} `json:"ignore"`
	Force          bool   `json:"force"`
	Prune          bool   `json:"prune"`
	Suspend        bool   `json:"suspend"`
	DeletionPolicy string `json:"deletionPolicy"`
}

// SourceGroup is the API group of Flux's sources.
const SourceGroup = "source.toolkit.fluxcd.io"

func parseFlux(o *manifest.Object) (Spec, error) {
	flux, err := decodeSpec[fluxSpec](o)
	spec := Spec{
		Source: Source{Path: flux.Path, Ref: manifest.ID{
			GroupKind: schema.GroupKind{Group: SourceGroup, Kind: flux.SourceRef.Kind},
			Namespace: cmp.Or(flux.SourceRef.Namespace, o.GetNamespace()),
			Name:      flux.SourceRef.Name,
		}},
		Cluster: manifest.String(o.Object, "spec", "kubeConfig", "secretRef", "name"),
		Build: Build{
			Tool: Flux,
			Overlay: types.Kustomization{
				Namespace: flux.TargetNamespace, NamePrefix: flux.NamePrefix, NameSuffix: flux.NameSuffix,
				Components: flux.Components, Patches: flux.Patches, Images: flux.Images, BuildMetadata: flux.BuildMetadata,
			},
			IgnoreMissingComponents: flux.IgnoreMissingComponents,
			Labels:                  flux.CommonMetadata.Labels,
			Annotations:             flux.CommonMetadata.Annotations,
		},
		Sync: Sync{
			Tool: Flux, Namespace: flux.TargetNamespace, Force: flux.Force, NoPrune: !flux.Prune, Suspended: flux.Suspend,
			Orphan: flux.DeletionPolicy == "Orphan" || !flux.Prune && cmp.Or(flux.DeletionPolicy, "MirrorPrune") == "MirrorPrune",
		},
	}
	if flux.PostBuild != nil {
		spec.Build.Substitute, spec.Build.VariablesFrom = true, flux.PostBuild.SubstituteFrom
		spec.Build.Variables = map[string]string{}
		for name, value := range flux.PostBuild.Substitute {
			spec.Build.Variables[name] = fmt.Sprint(value)
		}
	}
	for _, ignore := range flux.Ignore {
		rule := IgnoreRule{Group: cmp.Or(ignore.Target.Group, "*"), Kind: ignore.Target.Kind, Name: ignore.Target.Name, Namespace: ignore.Target.Namespace}
		// Showing too much is safer than taking a rule for wider than it is.
		if ignore.Target.LabelSelector == "" && ignore.Target.AnnotationSelector == "" {
			for _, pointer := range ignore.Paths {
				rule.Fields = append(rule.Fields, fieldpath.FromPointer(pointer).String())
			}
			spec.Sync.Ignore = append(spec.Sync.Ignore, rule)
		}
	}
	return spec, err
}
