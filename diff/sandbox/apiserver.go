package sandbox

import (
	"context"
	"fmt"
	"net"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	aggregator "k8s.io/kube-aggregator/pkg/apiserver"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	controlplane "k8s.io/kubernetes/pkg/controlplane/apiserver"
)

const (
	startLimit = 2 * time.Minute
	// requestInterval is for a poll that sends the server a request.
	requestInterval = 5 * time.Millisecond
)

func (c *Control) runAPIServer(ctx context.Context, config *app.Config) error {
	server, crds, err := chain(config)
	if err != nil {
		return err
	}
	prepared, err := server.PrepareRun()
	if err != nil {
		return err
	}
	c.caches = admissionCaches(config, crds)
	c.client, err = kubernetes.NewForConfig(server.GenericAPIServer.LoopbackClientConfig)
	if err != nil {
		return err
	}
	starting, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() { stop(prepared.Run(ctx)) }()
	var notReady error
	if poll(starting, requestInterval, startLimit, func(ctx context.Context) bool {
		notReady = c.client.Discovery().RESTClient().Get().AbsPath("/readyz").Do(ctx).Error()
		return notReady == nil
	}) != nil {
		return fmt.Errorf("the API server did not become ready: %w", notReady)
	}
	for _, name := range []string{"default", "kube-system", "kube-public", "kube-node-lease"} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if _, err := c.client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	// The repair controller, which is off, would write this; no node port can be allocated without it.
	const nodePorts = `{"apiVersion":"v1","kind":"RangeAllocation","range":"30000-32767"}`
	if _, err := c.etcd.Put(ctx, registry+"ranges/servicenodeports", nodePorts); err != nil {
		return err
	}
	return poll(ctx, requestInterval, startLimit, func(ctx context.Context) bool { return allocatesAddresses(ctx, c.client) })
}

// chain joins the three servers that make up kube-apiserver. app.CreateServerChain does the same,
// but hides the cache of CRDs, which Settle has to watch.
func chain(config *app.Config) (*aggregator.APIAggregator, cache.Store, error) {
	completed, err := config.Complete()
	if err != nil {
		return nil, nil, err
	}
	// The real cluster's range is unknown, so any pinned IPv4 address has to fit. Complete refuses
	// a range this wide, and with several ranges a dry run checks only one of them.
	completed.KubeAPIs.ServiceIPRange = net.IPNet{IP: net.IPv4zero.To4(), Mask: net.CIDRMask(0, 32)}
	extensions, err := completed.ApiExtensions.New(genericapiserver.NewEmptyDelegate())
	if err != nil {
		return nil, nil, err
	}
	core, err := completed.KubeAPIs.New(extensions.GenericAPIServer)
	if err != nil {
		return nil, nil, err
	}
	// A version needs a priority to be listed in discovery. Their order is of no use here.
	priorities := controlplane.DefaultGenericAPIServicePriorities()
	for _, version := range legacyscheme.Scheme.PrioritizedVersionsAllGroups() {
		priorities[version] = controlplane.APIServicePriority{Group: 17000, Version: 15}
	}
	crds := extensions.Informers.Apiextensions().V1().CustomResourceDefinitions()
	server, err := controlplane.CreateAggregatorServer(completed.Aggregator, core.ControlPlane.GenericAPIServer, crds, true, priorities)
	return server, crds.Informer().GetStore(), err
}

// allocatesAddresses covers what /readyz does not: the allocators start in the background.
func allocatesAddresses(ctx context.Context, client kubernetes.Interface) bool {
	probe := &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "probe"},
		Spec: corev1.ServiceSpec{
			Ports:          []corev1.ServicePort{{Port: 80}},
			IPFamilyPolicy: new(corev1.IPFamilyPolicyRequireDualStack),
		},
	}
	_, err := client.CoreV1().Services("default").Create(ctx, probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	return err == nil
}

func poll(ctx context.Context, interval, limit time.Duration, done func(context.Context) bool) error {
	return wait.PollUntilContextTimeout(ctx, interval, limit, true, func(ctx context.Context) (bool, error) {
		return done(ctx), nil
	})
}
