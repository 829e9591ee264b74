package oracle_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/kustomize"
	"github.com/fluxcd/pkg/ssa"
	ssaerrors "github.com/fluxcd/pkg/ssa/errors"
	"github.com/fluxcd/pkg/ssa/normalize"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/org/diffbot/internal/kube/manifest"
)

const kustomizeGroup = "kustomize.toolkit.fluxcd.io"

var (
	kustomizationKind = schema.GroupVersionKind{Group: kustomizeGroup, Version: "v1", Kind: "Kustomization"}
	helmReleaseKind   = schema.GroupVersionKind{Group: "helm.toolkit.fluxcd.io", Version: "v2", Kind: "HelmRelease"}
)

// entries are the folders from which the cases bootstrap Flux. The first that exists counts.
var entries = []string{"clusters/prod", "clusters/main/entry", "cluster", "apps"}

// A failure is why a Kustomization or a HelmRelease is not ready.
type failure struct {
	err error
	// refused is empty if it failed before it came to any one object.
	refused []manifest.ID
}

// A flux does to a server what Flux's controllers do, with their libraries. It reads nothing that diffbot rendered.
type flux struct {
	*server
	manager *ssa.ResourceManager
	// checkout is the folder of the commit that is synced, and served that of the published charts.
	checkout, served string
	inventories      map[manifest.ID]inventory
	releases         map[manifest.ID]*release
	failures         map[manifest.ID]failure
}

// An inventory is what a Kustomization last applied.
type inventory struct {
	prune   bool
	objects []*manifest.Object
}

func newFlux(s *server, served string) *flux {
	poller := polling.NewStatusPoller(s.client, s.mapper, polling.Options{})
	return &flux{
		server:      s,
		manager:     ssa.NewResourceManager(s.client, poller, ssa.Owner{Field: "kustomize-controller", Group: kustomizeGroup}),
		served:      served,
		inventories: map[manifest.ID]inventory{},
		releases:    map[manifest.ID]*release{},
	}
}

// sync deploys a commit, and returns what still fails after Flux has tried again.
func (f *flux) sync(t *testing.T, checkout string) map[manifest.ID]failure {
	t.Helper()
	f.checkout = checkout
	// A later pass finds a CRD that has come since, and puts back what another owner has deleted.
	const passes = 3
	for range passes {
		f.failures = map[manifest.ID]failure{}
		f.deletes = 0
		f.syncKustomizations(t)
		f.syncReleases(t)
		if len(f.failures) == 0 && f.deletes == 0 {
			break
		}
	}
	return f.failures
}

func (f *flux) roots() []*manifest.Object {
	var roots []*manifest.Object
	add := func(name, path string) bool {
		if _, err := os.Stat(filepath.Join(f.checkout, path)); err != nil {
			return false
		}
		root := &manifest.Object{Object: map[string]any{"spec": map[string]any{"path": path, "prune": true}}}
		root.SetGroupVersionKind(kustomizationKind)
		root.SetNamespace("flux-system")
		root.SetName(name)
		roots = append(roots, root)
		return true
	}
	add("controllers", "flux-system")
	for _, entry := range entries {
		if add("flux-system", entry) {
			break
		}
	}
	return roots
}

func (f *flux) syncKustomizations(t *testing.T) {
	t.Helper()
	seen := map[manifest.ID]bool{}
	for queue := f.roots(); len(queue) > 0; queue = queue[1:] {
		id := manifest.IDOf(queue[0])
		if seen[id] {
			continue
		}
		seen[id] = true
		suspended := manifest.Field(queue[0].Object, "spec", "suspend") == true
		if !suspended {
			f.note(id, f.reconcile(t.Context(), queue[0]))
		}
		for _, o := range f.inventories[id].objects {
			if o.GroupVersionKind() == kustomizationKind {
				queue = append(queue, o)
			}
		}
	}
	for _, id := range slices.SortedFunc(maps.Keys(f.inventories), manifest.ID.Compare) {
		if seen[id] {
			continue
		}
		if f.inventories[id].prune {
			must(t, f.prune(t.Context(), id, f.inventories[id].objects))
		}
		delete(f.inventories, id)
	}
}

func (f *flux) note(owner manifest.ID, err error) {
	refused := f.takeRefused()
	if dryRun, ok := errors.AsType[*ssaerrors.DryRunErr](err); ok {
		refused = []manifest.ID{manifest.IDOf(dryRun.InvolvedObject())}
	}
	if err != nil {
		f.failures[owner] = failure{err, refused}
	}
}

// reconcile builds, applies and prunes one Kustomization.
func (f *flux) reconcile(ctx context.Context, kustomization *manifest.Object) error {
	id := manifest.IDOf(kustomization)
	objects, err := f.build(ctx, kustomization)
	if err != nil {
		return err
	}
	for _, o := range objects {
		if err := f.serveWellKnown(ctx, manifest.KindOf(o)); err != nil {
			return err
		}
		if namespaced, err := f.client.IsObjectNamespaced(o); err == nil && !namespaced {
			o.SetNamespace("")
		}
	}
	f.manager.SetOwnerLabels(objects, id.Name, id.Namespace)
	if err := normalize.UnstructuredList(objects); err != nil {
		return err
	}
	options := ssa.DefaultApplyOptions()
	options.WaitInterval = 10 * time.Millisecond
	options.Force = manifest.Field(kustomization.Object, "spec", "force") == true
	options.ForceSelector = map[string]string{kustomizeGroup + "/force": "enabled"}
	if _, err := f.manager.ApplyAllStaged(ctx, objects, options); err != nil {
		return err
	}
	stale := slices.DeleteFunc(f.inventories[id].objects, func(old *manifest.Object) bool {
		return slices.ContainsFunc(objects, func(o *manifest.Object) bool { return manifest.IDOf(o) == manifest.IDOf(old) })
	})
	f.inventories[id] = inventory{prune: manifest.Field(kustomization.Object, "spec", "prune") == true, objects: objects}
	if !f.inventories[id].prune {
		return nil
	}
	return f.prune(ctx, id, stale)
}

func (f *flux) prune(ctx context.Context, owner manifest.ID, objects []*manifest.Object) error {
	options := ssa.DefaultDeleteOptions()
	options.Inclusions = f.manager.GetOwnerLabels(owner.Name, owner.Namespace)
	options.Exclusions = map[string]string{kustomizeGroup + "/prune": "disabled"}
	_, err := f.manager.DeleteAll(ctx, objects, options)
	return err
}

func (f *flux) build(ctx context.Context, kustomization *manifest.Object) ([]*manifest.Object, error) {
	dir := filepath.Join(f.checkout, manifest.String(kustomization.Object, "spec", "path"))
	written, err := kustomize.NewGenerator(f.checkout, *kustomization).WriteFile(dir, kustomize.WithSaveOriginalKustomization())
	if err != nil {
		return nil, err
	}
	built, err := kustomize.SecureBuild(f.checkout, dir, false)
	if err = errors.Join(err, kustomize.CleanDirectory(dir, written)); err != nil {
		return nil, err
	}
	var objects []*manifest.Object
	for _, resource := range built.Resources() {
		if manifest.Field(kustomization.Object, "spec", "postBuild") != nil {
			substituted, err := kustomize.SubstituteVariables(ctx, f.client, *kustomization, resource)
			if err != nil {
				return nil, err
			}
			resource = cmp.Or(substituted, resource)
		}
		o := &manifest.Object{}
		encoded, err := resource.MarshalJSON()
		if err = cmp.Or(err, o.UnmarshalJSON(encoded)); err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, nil
}

// syncReleases uninstalls the releases whose HelmRelease is gone, and brings the others up to date.
func (f *flux) syncReleases(t *testing.T) {
	t.Helper()
	var list unstructured.UnstructuredList
	list.SetGroupVersionKind(helmReleaseKind)
	must(t, f.client.List(t.Context(), &list))
	for _, id := range slices.SortedFunc(maps.Keys(f.releases), manifest.ID.Compare) {
		if !slices.ContainsFunc(list.Items, func(o manifest.Object) bool { return manifest.IDOf(&o) == id }) {
			f.note(id, f.releases[id].uninstall())
			delete(f.releases, id)
		}
	}
	for _, o := range list.Items {
		id := manifest.IDOf(&o)
		failed := f.reconcileRelease(t.Context(), &o)
		if failed.err != nil {
			f.failures[id] = failed
		}
	}
}

func (f *flux) get(ctx context.Context, kind schema.GroupVersionKind, namespace, name string) (*manifest.Object, error) {
	o := &manifest.Object{}
	o.SetGroupVersionKind(kind)
	if err := f.client.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, o); err != nil {
		return nil, fmt.Errorf("%s %s/%s: %w", kind.Kind, namespace, name, err)
	}
	return o, nil
}
