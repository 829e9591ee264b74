package predict

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
)

// The sandbox has no controllers and knows only the target. This file stands in for what a
// settled cluster would have.

const (
	claimSize              = "spec.resources.requests.storage"
	defaultClass           = "cluster-default"
	defaultClassAnnotation = "storageclass.kubernetes.io/is-default-class"
)

var (
	namespaceKinds   = []schema.GroupKind{manifest.Namespace}
	systemNamespaces = []string{"default", "kube-system", "kube-public", "kube-node-lease"}
	claimResource    = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"}
)

func standIn(kind schema.GroupKind, name string, fields map[string]any) *manifest.Object {
	o := &manifest.Object{Object: fields}
	o.SetGroupVersionKind(kind.WithVersion("v1"))
	o.SetName(name)
	return o
}

// putManifest stores a manifest that the server has accepted, whatever is there now.
func (s *stage) putManifest(ctx context.Context, desired *manifest.Object) error {
	resource, served := s.kinds.Resource(desired.GroupVersionKind())
	// One whose verdict was only implied may not be readable, and would then stall admission.
	if !served || !decodable(desired) || manifest.Unaddressable(desired) != "" {
		return nil
	}
	stored := desired.DeepCopy()
	stored.SetUID(uuid.NewUUID())
	delete(stored.Object, "status")
	return s.box.Put(ctx, resource.GroupResource(), stored)
}

func (s *stage) standInNamespace(ctx context.Context, name string) error {
	s.standIns[name] = true
	return s.putManifest(ctx, standIn(manifest.Namespace, name, map[string]any{}))
}

// standInClasses makes up the classes that claims and pods name and the target does not hold.
func (s *stage) standInClasses(ctx context.Context) error {
	for _, it := range s.subjects {
		for _, class := range s.missingClasses(it) {
			if err := s.putManifest(ctx, class); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stage) missingClasses(it *item) []*manifest.Object {
	classes := slices.Concat(namedClasses(it.Base), namedClasses(it.Head))
	if it.id.GroupKind == manifest.Claim && it.Base != nil && s.usesUnknownDefault(it.Base) {
		class := standInStorage(defaultClass)
		class.SetAnnotations(map[string]string{defaultClassAnnotation: "true"})
		classes = append(classes, class)
	}
	return slices.DeleteFunc(classes, func(class *manifest.Object) bool { return s.own(class) != nil })
}

// own returns the target's item with an object's identity, or nil.
func (r *run) own(o *manifest.Object) *item {
	id := manifest.IDOf(o)
	if i := slices.IndexFunc(r.items, func(it *item) bool { return it.id == id }); i >= 0 {
		return r.items[i]
	}
	return nil
}

// namedClasses returns a stand-in for each class that a claim or a pod names. It may be nil.
func namedClasses(o *manifest.Object) []*manifest.Object {
	var classes []*manifest.Object
	switch {
	case o == nil:
	case manifest.KindOf(o) == manifest.Claim:
		classes = append(classes, standInStorage(manifest.String(o.Object, "spec", "storageClassName")))
	case manifest.KindOf(o) == manifest.Pod:
		classes = append(classes, standIn(manifest.RuntimeClass, manifest.String(o.Object, "spec", "runtimeClassName"), map[string]any{"handler": "stand-in"}))
		if name := manifest.String(o.Object, "spec", "priorityClassName"); name != "system-cluster-critical" && name != "system-node-critical" {
			classes = append(classes, standIn(manifest.PriorityClass, name, map[string]any{"value": int64(0)}))
		}
	}
	return slices.DeleteFunc(classes, func(class *manifest.Object) bool { return class.GetName() == "" })
}

func standInStorage(name string) *manifest.Object {
	return standIn(manifest.StorageClass, name, map[string]any{"provisioner": "diffbot.invalid/stand-in", "allowVolumeExpansion": true})
}

// usesUnknownDefault reports whether a claim leaves its class to a default that the target does not hold.
func (s *stage) usesUnknownDefault(claim *manifest.Object) bool {
	return manifest.Field(claim.Object, "spec", "storageClassName") == nil && !slices.ContainsFunc(s.items, func(it *item) bool {
		return it.id.GroupKind == manifest.StorageClass && it.Base != nil && it.Base.GetAnnotations()[defaultClassAnnotation] == "true"
	})
}

// bindClaims marks the subjects' claims as bound, since nothing about an unbound one can change.
func (s *stage) bindClaims(ctx context.Context) error {
	return s.setStatus(ctx, claimResource, filter(s.subjects, is(manifest.Claim)), func(claim, status map[string]any) {
		status["phase"], status["accessModes"] = "Bound", manifest.Field(claim, "spec", "accessModes")
		status["capacity"] = manifest.Field(claim, "spec", "resources", "requests")
	})
}

// establish marks CRDs as established, since until then their scope and kind can change.
func (s *stage) establish(ctx context.Context, crds []*item) error {
	return s.setStatus(ctx, crdResource, crds, func(crd, status map[string]any) {
		status["acceptedNames"] = manifest.Field(crd, "spec", "names")
		status["conditions"] = []any{
			map[string]any{"type": "NamesAccepted", "status": "True"},
			map[string]any{"type": "Established", "status": "True"},
		}
	})
}

func (s *stage) setStatus(ctx context.Context, resource schema.GroupVersionResource, items []*item, set func(fields, status map[string]any)) error {
	for _, it := range items {
		stored, err := cluster.Get(ctx, s.box.client.Resource(resource).Namespace(it.id.Namespace), it.id.Name)
		if err != nil || stored == nil {
			continue // Its name is not valid, or it is new.
		}
		set(stored.Object, manifest.Map(stored.Object, "status"))
		if err := s.box.Put(ctx, resource.GroupResource(), stored); err != nil {
			return err
		}
	}
	return nil
}

// noteAssumptions says where a verdict rests on a stand-in.
func (s *stage) noteAssumptions(it *item) {
	if it.Base == nil || it.Head == nil {
		return
	}
	changed := func(field string) bool { return slices.Contains(it.change.Fields, field) }
	switch isClaim := it.id.GroupKind == manifest.Claim; {
	case isClaim && it.change.Action == diff.Update && changed(claimSize) && len(s.missingClasses(it)) > 0:
		it.note(diff.NoteUnverified, "Its StorageClass is not among the target's objects, and is assumed to allow expansion.")
	case isClaim && it.change.Action == diff.Recreate && changed("spec.storageClassName") && s.usesUnknownDefault(it.Base):
		it.note(diff.NoteUnverified, "The claim has your cluster's default class. If that is the class now named, it does not change.")
	case it.id.GroupKind == manifest.Service && it.change.Action == diff.Recreate && len(manifest.ClusterIPs(it.Base)) == 0 && len(manifest.ClusterIPs(it.Head)) > 0:
		it.note(diff.NoteUnverified, "If the address now pinned is the one that the Service already has, it does not change.")
	case changed("spec.replicas") && manifest.Field(it.Head.Object, "spec", "replicas") == nil && s.isAutoscaled(it):
		it.note(diff.NoteUnverified, "An autoscaler targets it. If that has ever scaled it, a server-side apply leaves the replica count alone.")
	case it.change.Action != diff.Unchanged && it.Base.GetAPIVersion() != it.Head.GetAPIVersion() && s.convertsByWebhook(it.id.GroupKind):
		it.note(diff.NoteUnverified, "Its versions are converted by a webhook, which the sandbox does not call.")
	}
}

func (s *stage) isAutoscaled(it *item) bool {
	return slices.ContainsFunc(s.items, func(scaler *item) bool {
		target := manifest.Map(scaler.subject().Object, "spec", "scaleTargetRef")
		return scaler.Base != nil && scaler.id.Namespace == it.id.Namespace && target["name"] == it.id.Name
	})
}

func (s *stage) convertsByWebhook(kind schema.GroupKind) bool {
	crd := s.definitions[kind]
	return crd != nil && manifest.String(crd.Object, "spec", "conversion", "strategy") == "Webhook"
}

// decodable reports whether the server could read a manifest back from its storage.
func decodable(desired *manifest.Object) bool {
	typed, err := scheme.Scheme.New(desired.GroupVersionKind())
	return err != nil || runtime.DefaultUnstructuredConverter.FromUnstructured(desired.Object, typed) == nil
}
