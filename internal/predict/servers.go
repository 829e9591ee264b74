package predict

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/org/diffbot/diff"
	"github.com/org/diffbot/diff/cluster"
	"github.com/org/diffbot/diff/schemas"
	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/once"
	"github.com/org/diffbot/internal/plan"
)

// A Server is a running sandbox. It is an interface so that only the program links the API server.
type Server interface {
	Config() *rest.Config
	Put(context.Context, schema.GroupResource, *manifest.Object) error
	Remove(ctx context.Context, resource schema.GroupResource, key string) error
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

// nearest returns the version that is closest to a cluster's, or the newest.
func (s Sandboxes) nearest(wanted string) string {
	parsed, err := version.ParseMajorMinor(wanted)
	for _, candidate := range s.Versions {
		if err == nil && version.MustParseMajorMinor(candidate).AtLeast(parsed) {
			return candidate
		}
	}
	return s.Versions[len(s.Versions)-1]
}

// Servers holds the clusters and sandboxes that the targets of one run share. It is safe for concurrent use.
type Servers struct {
	Kubeconfig cluster.Kubeconfig
	Sandboxes  Sandboxes
	// Download fetches from a schema catalogue. Without it, none is used.
	Download schemas.Download

	clusters  once.Map[[2]string, *connection]
	sandboxes once.Map[string, *sandbox]
	warming   sync.WaitGroup

	mu      sync.Mutex
	cancels []context.CancelFunc
	started []Server
}

// ServerInfo describes the server that checks a target.
type ServerInfo struct {
	// Version is such as 1.37. Namespace is that of the kubeconfig's context, and empty for the sandbox.
	Version, Namespace string
	Kinds              cluster.Kinds
}

// Describe returns what the cluster serves in live and mirror mode, and otherwise what the sandbox does.
func (s *Servers) Describe(ctx context.Context, settings plan.Settings) (ServerInfo, error) {
	if settings.Forbidden != nil {
		return ServerInfo{}, settings.Forbidden
	}
	if settings.Mode == diff.ModeSandbox {
		box, err := s.sandbox(ctx, settings.KubeVersion)
		if err != nil {
			return ServerInfo{}, err
		}
		return ServerInfo{Version: box.version, Kinds: box.kinds}, nil
	}
	c, err := s.connect(ctx, settings)
	if err != nil {
		return ServerInfo{}, err
	}
	return ServerInfo{Version: c.version, Namespace: c.namespace, Kinds: c.kinds}, nil
}

// Warm starts to reach a target's servers in the background. A failure is reported when they are used.
func (s *Servers) Warm(ctx context.Context, settings plan.Settings) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cancels = append(s.cancels, cancel)
	s.warming.Go(func() {
		if server, err := s.Describe(ctx, settings); err == nil && settings.Mode == diff.ModeMirror {
			_, _ = s.sandbox(ctx, s.versionFor(settings, server.Version))
		}
	})
}

// Close stops the sandboxes, also one that is still starting.
func (s *Servers) Close() {
	s.mu.Lock()
	for _, cancel := range s.cancels {
		cancel()
	}
	s.mu.Unlock()
	s.warming.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, server := range s.started {
		server.Stop()
	}
	s.started = nil
}

// clients are the ways to one API server.
type clients struct {
	version string
	kinds   cluster.Kinds
	engine  *diff.Engine
	client  dynamic.Interface
}

func newClients(ctx context.Context, config *rest.Config) (clients, error) {
	kinds, serverVersion, err := cluster.Discover(ctx, config)
	if err != nil {
		return clients{}, err
	}
	engine, err := diff.NewEngine(config)
	if err != nil {
		return clients{}, err
	}
	client, err := dynamic.NewForConfig(config)
	return clients{serverVersion, kinds, engine, client}, err
}

// A connection is a cluster, seen through clients that the mode's guard confines.
type connection struct {
	clients
	namespace string
	warnings  []finding.Warning
}

func (s *Servers) connect(ctx context.Context, settings plan.Settings) (*connection, error) {
	return s.clusters.Get([2]string{settings.Mode, settings.Context}, func() (*connection, error) {
		access := cluster.ReadOnly
		if settings.Mode == diff.ModeLive {
			access = cluster.DryRun
		}
		config, namespace, err := cluster.Load(s.Kubeconfig, settings.Context, access)
		if err != nil {
			return nil, err
		}
		slog.DebugContext(ctx, "connecting to the cluster", "server", cluster.Host(config), "mode", settings.Mode)
		c := &connection{namespace: namespace}
		if s.Kubeconfig.InPod() {
			c.warnings = []finding.Warning{finding.NoKubeconfig.Warn(cluster.Host(config), "")}
		}
		c.clients, err = newClients(ctx, config)
		return c, err
	})
}

// A sandbox is a server whose client writes for real, and whose kinds are the built-in ones. One session at a time has it.
type sandbox struct {
	sync.Mutex
	Server
	clients
	// installed holds the CRDs that earlier sessions left, by name.
	installed map[string]*manifest.Object
	used      bool
	download  schemas.Download
}

// sandbox returns the sandbox of a version, or of the newest, and starts it when first asked.
func (s *Servers) sandbox(ctx context.Context, wanted string) (*sandbox, error) {
	wanted = cmp.Or(wanted, s.Sandboxes.nearest(""))
	return s.sandboxes.Get(wanted, func() (*sandbox, error) {
		slog.DebugContext(ctx, "starting the sandbox", "version", wanted)
		server, err := s.Sandboxes.Start(ctx, wanted)
		if err != nil {
			return nil, err
		}
		s.mu.Lock()
		s.started = append(s.started, server)
		s.mu.Unlock()
		box := &sandbox{Server: server, installed: map[string]*manifest.Object{}, download: s.Download}
		box.clients, err = newClients(ctx, server.Config())
		if err != nil {
			return nil, sandboxError(cmp.Or(server.Settle(ctx), err))
		}
		box.version = wanted
		return box, nil
	})
}

func sandboxError(err error) error {
	return fmt.Errorf("the sandbox failed: %s", cluster.Explain(err))
}

// versionFor returns the version of the sandbox that stands in for a cluster.
func (s *Servers) versionFor(settings plan.Settings, clusterVersion string) string {
	return cmp.Or(settings.KubeVersion, s.Sandboxes.nearest(clusterVersion))
}
