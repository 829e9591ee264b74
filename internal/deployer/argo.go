package deployer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/fieldpath"
	"github.com/org/diffbot/internal/manifest"
)

type argoSpec struct {
	Source struct {
		RepoURL        string        `json:"repoURL"`
		TargetRevision string        `json:"targetRevision"`
		Path           string        `json:"path"`
		Kustomize      argoKustomize `json:"kustomize"`
		Directory      Directory     `json:"directory"`
	} `json:"source"`
	Destination struct {
		Server    string `json:"server"`
		Name      string `json:"name"`
		Namespace string `json:"namespace"`
	} `json:"destination"`
	SyncPolicy struct {
		Automated *struct {
			Prune   bool  `json:"prune"`
			Enabled *bool `json:"enabled"`
		} `json:"automated"`
		SyncOptions []string `json:"syncOptions"`
	} `json:"syncPolicy"`
	IgnoreDifferences []struct {
		Group     string   `json:"group"`
		Kind      string   `json:"kind"`
		Name      string   `json:"name"`
		Namespace string   `json:"namespace"`
		Pointers  []string `json:"jsonPointers"`
		JQ        []string `json:"jqPathExpressions"`
		Managers  []string `json:"managedFieldsManagers"`
	} `json:"ignoreDifferences"`
}

type argoKustomize struct {
	Namespace               string            `json:"namespace"`
	NamePrefix              string            `json:"namePrefix"`
	NameSuffix              string            `json:"nameSuffix"`
	Images                  []string          `json:"images"`
	CommonLabels            map[string]string `json:"commonLabels"`
	LabelWithoutSelector    bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates   bool              `json:"labelIncludeTemplates"`
	CommonAnnotations       map[string]string `json:"commonAnnotations"`
	Patches                 []types.Patch     `json:"patches"`
	Components              []string          `json:"components"`
	IgnoreMissingComponents bool              `json:"ignoreMissingComponents"`
	Replicas                []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
}

// Split returns an Application as one object for each of its sources, and any other object as it is.
func Split(o *manifest.Object) []*manifest.Object {
	sources := manifest.Maps(o.Object, "spec", "sources")
	if manifest.KindOf(o) != argoKind || len(sources) == 0 {
		return []*manifest.Object{o}
	}
	singles := make([]*manifest.Object, len(sources))
	for i, source := range sources {
		singles[i] = o.DeepCopy()
		spec := manifest.Map(singles[i].Object, "spec")
		spec["source"] = source
		delete(spec, "sources")
	}
	return singles
}

func parseArgo(o *manifest.Object) (Spec, error) {
	argo, err := decodeSpec[argoSpec](o)
	options, automated := argo.SyncPolicy.SyncOptions, argo.SyncPolicy.Automated
	spec := Spec{
		Source:  Source{URL: argo.Source.RepoURL, Path: argo.Source.Path},
		Cluster: cmp.Or(argo.Destination.Name, argo.Destination.Server),
		Build: Build{
			Tool: ArgoCD, Overlay: argo.Source.Kustomize.overlay(), Directory: argo.Source.Directory,
			IgnoreMissingComponents: argo.Source.Kustomize.IgnoreMissingComponents,
			Plugin:                  manifest.Field(o.Object, "spec", "source", "plugin") != nil,
		},
		Sync: Sync{
			Tool: ArgoCD, Namespace: argo.Destination.Namespace,
			CreateNamespace: slices.Contains(options, "CreateNamespace=true"),
			Force:           slices.Contains(options, "Force=true"),
			Replace:         slices.Contains(options, "Replace=true"),
			ServerSide:      slices.Contains(options, "ServerSideApply=true"),
			// Whoever syncs by hand may tick "prune", so only an automated sync is known to keep objects.
			NoPrune: slices.Contains(options, "Prune=false") || automated != nil && !automated.Prune && (automated.Enabled == nil || *automated.Enabled),
			Orphan:  !slices.ContainsFunc(o.GetFinalizers(), func(name string) bool { return strings.HasPrefix(name, "resources-finalizer.argocd.argoproj.io") }),
		},
	}
	if spec.Cluster == "in-cluster" || strings.HasPrefix(spec.Cluster, "https://kubernetes.default.svc") {
		spec.Cluster = ""
	}
	if strings.Contains(spec.Sync.Namespace, "{{") {
		spec.Sync.Namespace = ""
	}
	if revision := argo.Source.TargetRevision; !slices.Contains([]string{"", "HEAD", "main", "master"}, revision) {
		spec.Sync.Remarks = append(spec.Sync.Remarks, fmt.Sprintf("Its Application follows %s, so this happens only once the change is there.", revision))
	}
	spec.Sync.AppliesIgnored = len(argo.IgnoreDifferences) > 0 && !slices.Contains(options, "RespectIgnoreDifferences=true")
	for _, ignore := range argo.IgnoreDifferences {
		rule := IgnoreRule{Group: ignore.Group, Kind: ignore.Kind, Name: ignore.Name, Namespace: ignore.Namespace, Managers: ignore.Managers}
		for _, pointer := range ignore.Pointers {
			rule.Fields = append(rule.Fields, fieldpath.FromPointer(pointer).String())
		}
		for _, expression := range ignore.JQ {
			if path, err := fieldpath.FromJQ(expression); err == nil {
				rule.Fields = append(rule.Fields, path.String())
			} else {
				spec.Sync.Remarks = append(spec.Sync.Remarks, fmt.Sprintf("The jq expression %q in ignoreDifferences is not supported, so its fields are shown.", expression))
			}
		}
		spec.Sync.Ignore = append(spec.Sync.Ignore, rule)
	}
	return spec, err
}

func (k argoKustomize) overlay() types.Kustomization {
	overlay := types.Kustomization{
		Namespace: k.Namespace, NamePrefix: k.NamePrefix, NameSuffix: k.NameSuffix,
		CommonAnnotations: k.CommonAnnotations, Patches: k.Patches, Components: k.Components,
	}
	if len(k.CommonLabels) > 0 {
		overlay.Labels = []types.Label{{Pairs: k.CommonLabels, IncludeSelectors: !k.LabelWithoutSelector, IncludeTemplates: k.LabelIncludeTemplates}}
	}
	for _, replicas := range k.Replicas {
		overlay.Replicas = append(overlay.Replicas, types.Replica{Name: replicas.Name, Count: int64(replicas.Count.IntValue())})
	}
	for _, image := range k.Images {
		overlay.Images = append(overlay.Images, parseImage(image))
	}
	return overlay
}

// parseImage reads an override of the form [old=]name[:tag][@digest].
func parseImage(override string) types.Image {
	var image types.Image
	old, reference, renames := strings.Cut(override, "=")
	if !renames {
		reference = old
	}
	image.Name, image.Digest, _ = strings.Cut(reference, "@")
	if colon := strings.LastIndex(image.Name, ":"); colon > strings.LastIndex(image.Name, "/") {
		image.Name, image.NewTag = image.Name[:colon], image.Name[colon+1:]
	}
	if renames {
		image.Name, image.NewName = old, image.Name
	}
	return image
}
