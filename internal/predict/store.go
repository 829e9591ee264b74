package predict

import (
	"context"
	"errors"
	"maps"
	"path"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/verdict"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

var (
	crdResource       = schema.GroupVersionResource{Group: manifest.CRD.Group, Version: "v1", Resource: "customresourcedefinitions"}
	namespaceResource = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
	accountResource   = schema.GroupVersionResource{Version: "v1", Resource: "serviceaccounts"}
	claimResource     = schema.GroupVersionResource{Version: "v1", Resource: "persistentvolumeclaims"}
	podResource       = schema.GroupVersionResource{Version: "v1", Resource: "pods"}
	quotaResource     = schema.GroupVersionResource{Version: "v1", Resource: "resourcequotas"}
)

// A store is what a sandbox holds during one session, and the only way to write to it.
type store struct {
	*sandbox
	// served are the built-in kinds and those that the session has installed.
	served cluster.Kinds
	// placeholders are the objects that were made up.
	placeholders map[manifest.ID]bool
	// applied holds the server's answers to the base's applies, as long as nothing else has been written in their place.
	applied map[manifest.ID]*manifest.Object
}

func newStore(box *sandbox) *store {
	return &store{sandbox: box, served: box.kinds, placeholders: map[manifest.ID]bool{}, applied: map[manifest.ID]*manifest.Object{}}
}

// put stores objects as they are, past validation and admission.
func (s *store) put(ctx context.Context, stored ...*manifest.Object) error {
	for _, o := range stored {
		resource, served := s.served.Resource(o.GroupVersionKind())
		if !served {
			continue
		}
		delete(s.placeholders, manifest.IDOf(o))
		delete(s.applied, manifest.IDOf(o))
		if err := s.Put(ctx, resource.GroupResource(), o); err != nil {
			return err
		}
	}
	return nil
}

// putPlaceholder stores a [placeholder], unless the sandbox has an object of that name.
func (s *store) putPlaceholder(ctx context.Context, id manifest.ID, user *manifest.Object) error {
	o := placeholder(id, user)
	resource, _ := s.served.Resource(o.GroupVersionKind())
	if s.placeholders[manifest.IDOf(o)] || manifest.Unaddressable(o) != "" || !apply.Decodable(o) {
		return nil
	}
	stored, err := cluster.Get(ctx, s.client.Resource(resource).Namespace(o.GetNamespace()), o.GetName())
	if stored != nil || err != nil {
		return err
	}
	o.SetUID(uuid.NewUUID())
	s.placeholders[manifest.IDOf(o)] = true
	return s.Put(ctx, resource.GroupResource(), o)
}

func (s *store) remove(ctx context.Context, id manifest.ID) error {
	resource, served := s.served.Preferred(id.GroupKind)
	if !served {
		return nil
	}
	delete(s.applied, id)
	return s.Remove(ctx, resource.GroupResource(), path.Join(id.Namespace, id.Name))
}

// apply applies a manifest for real, as its deployer would, and returns the result. stored is nil for a new object.
func (s *store) apply(ctx context.Context, policy deployer.Policy, desired, stored *manifest.Object) (*manifest.Object, error) {
	resource, served := s.served.Resource(desired.GroupVersionKind())
	if !served {
		return nil, errors.New("not served")
	}
	client := s.client.Resource(resource).Namespace(desired.GetNamespace())
	applier := applierOf(policy).For(stored, nil, desired)
	result, err := applier.Send(ctx, client, verdict.Decrypted(desired), stored, nil)
	if err != nil && policy.Apply.ServerSideOnlyIf.Upgrade != "" && applier.Method == apply.ServerSide {
		// A cluster can only have got it client-side.
		policy.Apply.Strategy.Method = apply.ClientSide
		return s.apply(ctx, policy, desired, stored)
	}
	// A client-side create finds one of the server's own objects, such as the default namespace.
	if stored == nil && apierrors.IsAlreadyExists(err) {
		applier.Method = apply.ServerSide
		return applier.Send(ctx, client, desired, nil, nil)
	}
	return result, err
}

// known returns what a read of an object would, or nil if that takes a request.
func (s *store) known(o *syncObject) *manifest.Object {
	if stored := s.applied[o.ID]; stored != nil && stored.GroupVersionKind() == o.gvk() {
		return stored
	}
	return nil
}

// setStatus does the work of a controller on those of some objects that are stored.
func (s *store) setStatus(
	ctx context.Context, resource schema.GroupVersionResource, all syncObjects, set func(o, status map[string]any),
) error {
	for _, o := range all {
		stored, err := cluster.Get(ctx, s.client.Resource(resource).Namespace(o.ID.Namespace), o.ID.Name)
		if err != nil || stored == nil {
			continue // Its name is not valid, or it is new.
		}
		set(stored.Object, manifest.Map(stored.Object, "status"))
		if err := s.put(ctx, stored); err != nil {
			return err
		}
	}
	return nil
}

// install serves a CRD's kind. One that an earlier session left serves as it is.
func (s *store) install(ctx context.Context, crd *manifest.Object) error {
	if old := s.installed[crd.GetName()]; old == nil || !manifest.SameSpec(old, crd) {
		for name, other := range s.installed {
			if manifest.Defined(other) != manifest.Defined(crd) || name == crd.GetName() {
				continue
			}
			if err := s.uninstall(ctx, name); err != nil {
				return err
			}
		}
		// The server prunes and defaults an object by its CRD each time that it reads it.
		maps.DeleteFunc(s.applied, func(id manifest.ID, _ *manifest.Object) bool { return id.GroupKind == manifest.Defined(crd) })
		if err := s.Install(ctx, crd); err != nil {
			return err
		}
	}
	s.installed[crd.GetName()] = crd
	s.served = s.served.With(crd)
	return nil
}

func (s *store) uninstall(ctx context.Context, name string) error {
	delete(s.installed, name)
	delete(s.applied, manifest.ID{GroupKind: manifest.CRD, Name: name})
	return s.Remove(ctx, crdResource.GroupResource(), name)
}
