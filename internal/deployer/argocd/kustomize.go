package argocd

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

type kustomizeSpec struct {
	Version                 string            `json:"version"`
	Namespace               string            `json:"namespace"`
	NamePrefix              string            `json:"namePrefix"`
	NameSuffix              string            `json:"nameSuffix"`
	Images                  []string          `json:"images"`
	CommonLabels            map[string]string `json:"commonLabels"`
	LabelWithoutSelector    bool              `json:"labelWithoutSelector"`
	LabelIncludeTemplates   bool              `json:"labelIncludeTemplates"`
	CommonAnnotations       map[string]string `json:"commonAnnotations"`
	ExpandAnnotations       bool              `json:"commonAnnotationsEnvsubst"`
	ForceLabels             bool              `json:"forceCommonLabels"`
	ForceAnnotations        bool              `json:"forceCommonAnnotations"`
	Patches                 []types.Patch     `json:"patches"`
	Components              []string          `json:"components"`
	IgnoreMissingComponents bool              `json:"ignoreMissingComponents"`
	Replicas                []struct {
		Name  string             `json:"name"`
		Count intstr.IntOrString `json:"count"`
	} `json:"replicas"`
	// flags are set where a plugin runs kustomize.
	flags *kustomizeFlags
}

// kustomize takes the folder's own kustomization, which is nil where it was not read.
func (k *kustomizeSpec) kustomize(own []byte, vars *variables, settings settings) (deployer.Kustomize, error) {
	if err := k.checkEdits(own); err != nil {
		return deployer.Kustomize{}, err
	}
	overlay := types.Kustomization{
		Namespace:         k.Namespace,
		NamePrefix:        k.NamePrefix,
		NameSuffix:        k.NameSuffix,
		CommonAnnotations: k.CommonAnnotations,
		Patches:           k.Patches,
		Components:        k.Components,
	}
	if k.ExpandAnnotations {
		overlay.CommonAnnotations = vars.expandValues(k.CommonAnnotations)
	}
	if len(k.CommonLabels) > 0 {
		overlay.Labels = []types.Label{{
			Pairs:            vars.expandValues(k.CommonLabels),
			IncludeSelectors: !k.LabelWithoutSelector,
			IncludeTemplates: k.LabelIncludeTemplates,
		}}
	}
	for _, image := range k.Images {
		overlay.Images = append(overlay.Images, parseImage(vars.expand(image)))
	}
	for _, replicas := range k.Replicas {
		count, err := strconv.ParseInt(replicas.Count.String(), 10, 64)
		if err != nil {
			return deployer.Kustomize{}, fmt.Errorf("the count of %s in kustomize.replicas is not a number", replicas.Name)
		}
		overlay.Replicas = append(overlay.Replicas, types.Replica{Name: replicas.Name, Count: count})
	}
	build := deployer.Kustomize{
		Overlay:                 overlay,
		IgnoreMissingComponents: k.IgnoreMissingComponents,
		LoadAnywhere:            settings.loadsAnywhere(k.Version),
	}
	if k.flags != nil {
		build.LoadAnywhere = k.flags.loadAnywhere
		if !k.flags.helm {
			build.NoCharts = "its plugin runs kustomize without --enable-helm"
		}
	}
	return build, nil
}

// checkEdits refuses what kustomize edit does, with which Argo CD adds labels and annotations.
func (k *kustomizeSpec) checkEdits(own []byte) error {
	if len(k.CommonLabels)+len(k.CommonAnnotations) == 0 {
		return nil
	}
	if len(k.CommonLabels) > 0 && k.LabelIncludeTemplates && !k.LabelWithoutSelector {
		return errors.New("kustomize.labelIncludeTemplates needs labelWithoutSelector")
	}
	// A kustomization that does not parse is for the build to report.
	fields, _ := fromYAML[map[string]any](string(manifest.UTF8(own)))
	for _, key := range slices.Sorted(maps.Keys(k.CommonLabels)) {
		if !k.ForceLabels && !k.LabelWithoutSelector && manifest.Field(fields, "commonLabels", key) != nil {
			return fmt.Errorf("the kustomization already has the label %s, so kustomize.commonLabels needs forceCommonLabels", key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(k.CommonAnnotations)) {
		if !k.ForceAnnotations && manifest.Field(fields, "commonAnnotations", key) != nil {
			return fmt.Errorf("the kustomization already has the annotation %s, so it needs kustomize.forceCommonAnnotations", key)
		}
	}
	return nil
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
		image.NewTag = image.Name[colon+1:]
		image.Name = image.Name[:colon]
	}
	if renames {
		image.NewName = image.Name
		image.Name = old
	}
	return image
}
