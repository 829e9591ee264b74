package helm

import (
	"regexp"
	"slices"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/kyaml/resid"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/render/build"
	"github.com/org/diffbot/render/yamlnode"
)

// Flux passes each release through kustomize, which reads YAML otherwise than Helm does and refuses more.

var (
	resources   = provider.NewDefaultDepProvider().GetResourceFactory()
	repeatedKey = regexp.MustCompile(`mapping key ("[^"\n]*") already defined`)
)

// decode returns the objects of one document. Where only kustomize refuses it, they are as Helm reads them,
// and refusal says what is wrong with them.
func (d decoder) decode(document []byte) (objects []*manifest.Object, refusal string, err error) {
	if !d.settings.Kustomized || manifest.CheckAliases(document) != nil {
		objects, err = manifest.Decode(document)
		return objects, "", err
	}
	objects, refused := decodeAsKustomize(document)
	exempt := d.settings.PlainHooks && slices.ContainsFunc(objects, IsHook)
	if refused == nil && !exempt {
		return objects, "", nil
	}
	objects, err = manifest.Decode(document)
	if refused == nil {
		return objects, "", err
	}
	// kustomize's other messages quote the object.
	if match := repeatedKey.FindStringSubmatch(refused.Error()); match != nil {
		return objects, "has the key " + match[1] + " twice in one map", err
	}
	return objects, "has no name, a key that is not a string, or other YAML that only Helm reads", err
}

func decodeAsKustomize(document []byte) ([]*manifest.Object, error) {
	read, err := resources.SliceFromBytes(document)
	if err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	for _, resource := range read {
		encoded, err := yamlnode.ToJSON(&resource.RNode)
		if err != nil {
			return nil, err
		}
		found, err := manifest.Decode(encoded)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// A refusal is what kustomize has against an object.
type refusal struct {
	cause string
	// ofHook means that a hook is involved. helm-controller shows hooks to kustomize only since 1.6.
	ofHook bool
}

// refuseRepeated adds the objects that kustomize takes for an earlier one.
func (d decoder) refuseRepeated(objects []chartObject, refusals map[manifest.ID]refusal) {
	seen := map[resid.ResId]chartObject{}
	for _, o := range objects {
		if !d.settings.Kustomized || d.settings.PlainHooks && IsHook(o.Object) {
			continue
		}
		gvk := o.GroupVersionKind()
		id := resid.NewResIdWithNamespace(resid.NewGvk(gvk.Group, gvk.Version, gvk.Kind), o.GetName(), o.GetNamespace())
		id.Namespace = id.EffectiveNamespace()
		if earlier, found := seen[id]; found {
			refusals[o.ID()] = refusal{"is rendered twice", IsHook(o.Object) || IsHook(earlier.Object)}
		}
		seen[id] = o
	}
}

// checkRefusals fails for the first object that kustomize is sure to refuse, and warns of the others.
// It goes by the objects that are shown, whose names and keys hold no secret.
func (r *release) checkRefusals(objects []chartObject) *fault {
	for _, o := range objects {
		if o.refused.cause == "" || r.Chart.PlainHooks && IsHook(o.Object) {
			continue
		}
		switch {
		case o.refused.ofHook && !r.Chart.KustomizesHooks:
			r.warn(finding.RefusedHook.Warn(o.ID().String(), o.refused.cause))
		case o.Assumed != "":
			r.warn(finding.FluxMayRefuse.Warn(o.ID().String(), o.refused.cause, o.Assumed))
		default:
			message := o.ID().String() + " " + o.refused.cause + ", which Flux refuses, as it passes each release through kustomize"
			return &fault{Error: build.Error{File: o.Origin.File, Message: message}, template: o.template, certain: true}
		}
	}
	return nil
}
