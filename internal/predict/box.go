package predict

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/internal/cluster"
	"github.com/org/diffbot/internal/manifest"
)

// A Server is a running sandbox. It is an interface so that only the program links the API server.
type Server interface {
	Config() *rest.Config
	Put(context.Context, schema.GroupResource, *manifest.Object) error
	Remove(ctx context.Context, resource schema.GroupResource, name string) error
	Install(ctx context.Context, crd *manifest.Object) error
	Settle(context.Context) error
	Reset(context.Context) error
	Stop()
}

// Sandboxes starts servers.
type Sandboxes struct {
	// Versions are those that Start takes, oldest first.
	Versions []string
	Start    func(ctx context.Context, version string) (Server, error)
}

// nearest returns the version that is closest to a cluster's.
func (s Sandboxes) nearest(version string) string {
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil {
		for _, candidate := range s.Versions {
			if fmt.Sprintf("%d.%02d", major, minor) <= candidate {
				return candidate
			}
		}
	}
	return s.Versions[len(s.Versions)-1]
}

// A box is a sandbox with its clients. One target at a time has it.
type box struct {
	sync.Mutex
	Server
	version string
	// kinds are the built-in ones.
	kinds  cluster.Kinds
	engine *diff.Engine
	// client writes for real.
	client dynamic.Interface
	// installed holds the CRDs that earlier targets left, by name.
	installed map[string]*manifest.Object
	used      bool
}

// box returns the sandbox of a version, or of the newest, and starts it when first asked.
func (r *Runner) box(ctx context.Context, version string) (*box, error) {
	version = cmp.Or(version, r.Sandboxes.nearest(""))
	return r.boxes.Get(version, func() (*box, error) {
		server, err := r.Sandboxes.Start(ctx, version)
		if err != nil {
			return nil, err
		}
		r.mu.Lock()
		r.started = append(r.started, server)
		r.mu.Unlock()
		b := &box{Server: server, version: version, installed: map[string]*manifest.Object{}}
		if b.kinds, _, err = cluster.Discover(ctx, server.Config()); err != nil {
			return nil, err
		}
		if b.engine, err = diff.NewEngine(server.Config()); err != nil {
			return nil, err
		}
		b.client, err = dynamic.NewForConfig(server.Config())
		return b, err
	})
}

var (
	crdResource       = schema.GroupVersionResource{Group: manifest.CRD.Group, Version: "v1", Resource: "customresourcedefinitions"}
	namespaceResource = schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}
)

// install serves a CRD's kind, unless the same definition is already there.
func (b *box) install(ctx context.Context, crd *manifest.Object) error {
	if old := b.installed[crd.GetName()]; old != nil && manifest.SameSpec(old, crd) {
		return nil
	}
	for name, old := range b.installed {
		if manifest.Defined(old) == manifest.Defined(crd) && name != crd.GetName() {
			if err := b.uninstall(ctx, name); err != nil {
				return err
			}
		}
	}
	if err := b.Install(ctx, crd); err != nil {
		return err
	}
	b.installed[crd.GetName()] = crd
	return nil
}

func (b *box) uninstall(ctx context.Context, name string) error {
	delete(b.installed, name)
	return b.Remove(ctx, crdResource.GroupResource(), name)
}
