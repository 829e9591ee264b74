package sandbox

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	extensionsserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/admission"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/client-go/kubernetes"
	apiservices "k8s.io/kube-aggregator/pkg/registry/apiservice/rest"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
)

const (
	startLimit = 2 * time.Minute
	// requestInterval is for a poll that sends the server a request.
	requestInterval = 5 * time.Millisecond
)

// runAPIServer does the part of kube-apiserver's Run that a dry run needs. It leaves out the health
// checks and the graceful shutdown.
func (c *Control) runAPIServer(ctx context.Context, config *app.Config, endpoints *endpoints) error {
	server, extensions, err := chain(config, c.etcd)
	if err != nil {
		return err
	}
	c.caches = admissionCaches(config, extensions.Informers.Apiextensions().V1().CustomResourceDefinitions().Informer().GetStore())
	c.client, err = kubernetes.NewForConfig(server.LoopbackClientConfig)
	if err != nil {
		return err
	}
	if err := storeRanges(ctx, c.etcd); err != nil {
		return err
	}
	// Controllers wait for this before they use a server.
	healthz.InstallHandler(server.Handler.NonGoRestfulMux)
	serveOpenAPI(server.Handler, config.KubeAPIs.ControlPlane.Generic.OpenAPIV3Config)
	if err := endpoints.serve(server.Handler); err != nil {
		return err
	}

	// The hooks look at the caches only ten times a second, so these are filled first.
	starting, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	informers := config.KubeAPIs.ControlPlane.VersionedInformers
	informers.Start(ctx.Done())
	extensions.Informers.Start(ctx.Done())
	if err := informers.WaitForCacheSyncWithContext(starting).AsError(); err != nil {
		return err
	}
	if err := extensions.Informers.WaitForCacheSyncWithContext(starting).AsError(); err != nil {
		return err
	}
	server.RunPostStartHooks(ctx)
	if poll(ctx, cacheInterval, startLimit, func(context.Context) bool { return len(pendingHooks(server)) == 0 }) != nil {
		return fmt.Errorf("the API server did not become ready: it waits for %s", strings.Join(pendingHooks(server), ", "))
	}
	if err := c.awaitAdmission(starting); err != nil {
		return err
	}
	return createInitialObjects(ctx, c.client)
}

// chain joins the servers of built-in and of custom resources. Of kube-apiserver's third, the aggregator,
// it takes only the storage, so an APIService gets its verdict and no request is passed on to it.
func chain(config *app.Config, etcd *clientv3.Client) (*genericapiserver.GenericAPIServer, *extensionsserver.CustomResourceDefinitions, error) {
	builtIn, custom, aggregator := config.KubeAPIs.ControlPlane.Generic, config.ApiExtensions, config.Aggregator.GenericConfig
	builtIn.RESTOptionsGetter = sharedStorage{builtIn.RESTOptionsGetter, etcd}
	custom.GenericConfig.RESTOptionsGetter = sharedStorage{custom.GenericConfig.RESTOptionsGetter, etcd}
	custom.ExtraConfig.CRDRESTOptionsGetter = sharedStorage{custom.ExtraConfig.CRDRESTOptionsGetter, etcd}

	completed := config.KubeAPIs.Complete()
	// Complete refuses a range this wide.
	completed.ServiceIPRange = net.IPNet{IP: net.IPv4zero.To4(), Mask: net.CIDRMask(0, 32)}
	extensions, err := custom.Complete().New(genericapiserver.NewEmptyDelegate())
	if err != nil {
		return nil, nil, err
	}
	core, err := completed.New(extensions.GenericAPIServer)
	if err != nil {
		return nil, nil, err
	}
	server := core.ControlPlane.GenericAPIServer
	group := apiservices.NewRESTStorage(aggregator.MergedResourceConfig, sharedStorage{aggregator.RESTOptionsGetter, etcd}, false)
	return server, extensions, server.InstallAPIGroup(&group)
}

// A waitingPlugin is an admission plugin that holds requests until it has loaded what it judges them by.
type waitingPlugin interface{ WaitForReady() bool }

func (c *Control) notePlugin(plugin admission.Interface, _ string) admission.Interface {
	if waiting, waits := plugin.(waitingPlugin); waits {
		c.plugins = append(c.plugins, waiting)
	}
	return plugin
}

// awaitAdmission returns as soon as every plugin is ready. One that is asked too early
// sleeps for 100 ms, so each is asked anew until a question is answered.
func (c *Control) awaitAdmission(ctx context.Context) error {
	for _, plugin := range c.plugins {
		var ready atomic.Bool
		for !ready.Load() {
			answered := make(chan struct{})
			go func() {
				ready.CompareAndSwap(false, plugin.WaitForReady())
				close(answered)
			}()
			select {
			case <-answered:
			case <-time.After(requestInterval):
			case <-ctx.Done():
				return errors.New("the API server's admission did not become ready")
			}
		}
	}
	return nil
}

func pendingHooks(server *genericapiserver.GenericAPIServer) []string {
	var pending []string
	for _, check := range server.HealthzChecks() {
		if strings.HasPrefix(check.Name(), "poststarthook/") && check.Check(nil) != nil {
			pending = append(pending, check.Name())
		}
	}
	return pending
}

func poll(ctx context.Context, interval, limit time.Duration, done func(context.Context) bool) error {
	return wait.PollUntilContextTimeout(ctx, interval, limit, true, func(ctx context.Context) (bool, error) {
		return done(ctx), nil
	})
}
