package sandbox

import (
	"context"
	"errors"
	"net/url"
	"os"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	controlplane "k8s.io/kubernetes/pkg/controlplane/apiserver"
)

var flags = []string{
	"--etcd-servers=" + etcdSocket.String(),
	"--advertise-address=127.0.0.1",
	"--anonymous-auth=false",
	"--authorization-mode=RBAC",
	"--allow-privileged",
	"--service-account-issuer=https://kubernetes.default.svc",
	"--service-account-key-file=" + keyFile,
	"--service-account-signing-key-file=" + keyFile,
	"--service-cluster-ip-range=10.96.0.0/12," + serviceRangeV6,
	// These need other servers.
	"--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
	"--endpoint-reconciler-type=none",
	"--watch-cache=false",
	"--etcd-compaction-interval=0",
	"--etcd-count-metric-poll-period=0",
	"--etcd-db-metric-poll-interval=0",
	// With a file named, no certificate is generated. The one that is served comes from endpoints.
	"--tls-private-key-file=" + keyFile,
}

const keyFile = "service-accounts.key"

// needlessHooks fill the server with objects, keep them in repair, or measure it, to no use in a dry run.
// The objects that are of use are in initial.go.
var needlessHooks = []string{
	"bootstrap-controller",
	"max-in-flight-filter",
	"peer-endpoint-reconciler-controller",
	"priority-and-fairness-config-producer",
	"rbac/bootstrap-roles",
	"scheduling/bootstrap-system-priority-classes",
	"start-cluster-authentication-info-controller",
	"start-kube-apiserver-identity-lease-controller",
	"start-kube-apiserver-identity-lease-garbage-collector",
	"start-kubernetes-service-cidr-controller",
	"start-legacy-token-tracking-controller",
	"start-service-ip-repair-controllers",
	"start-system-namespaces-controller",
	"storage-object-count-tracker-hook",
	"storage-readiness",
}

func (c *Control) configure(ctx context.Context, version string, endpoints *endpoints) (*app.Config, error) {
	given, err := completeOptions(ctx, version, endpoints)
	if err != nil {
		return nil, err
	}
	// This replaces a decorator that times each plugin.
	given.Admission.GenericAdmission.Decorators = admission.Decorators{admission.DecoratorFunc(c.notePlugin)}
	// Policies are otherwise compiled once a second, which every target with one would wait for.
	generic.SetPolicyRefreshIntervalForTests(10 * time.Millisecond)
	shared, err := newGenericConfig(ctx, given, endpoints)
	if err != nil {
		return nil, err
	}
	config := &app.Config{Options: given}
	config.KubeAPIs, _, _, err = app.CreateKubeAPIServerConfig(given, shared.Config, shared.informers, shared.storage)
	if err != nil {
		return nil, err
	}
	// Conversion webhooks are the only way by which a stored object could make the server connect out:
	// admission webhooks are off, and no aggregator runs.
	noWebhooks := func(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver { return noWayOut{} }
	config.ApiExtensions, err = controlplane.CreateAPIExtensionsConfig(*shared.Config, shared.informers, nil,
		given.CompletedOptions, given.MasterCount, noWayOut{}, noWebhooks)
	if err != nil {
		return nil, err
	}
	config.Aggregator, err = controlplane.CreateAggregatorConfig(*shared.Config, given.CompletedOptions, shared.informers,
		noWayOut{}, nil, nil, nil)
	return config, err
}

func completeOptions(ctx context.Context, version string, endpoints *endpoints) (options.CompletedOptions, error) {
	var none options.CompletedOptions
	if err := os.WriteFile(keyFile, endpoints.key, 0o600); err != nil {
		return none, err
	}
	server := options.NewServerRunOptions()
	set := pflag.NewFlagSet("kube-apiserver", pflag.ContinueOnError)
	for _, group := range server.Flags().FlagSets {
		set.AddFlagSet(group)
	}
	if err := set.Parse(append(flags, "--emulated-version="+version)); err != nil {
		return none, err
	}
	if err := server.GenericServerRunOptions.ComponentGlobalsRegistry.Set(); err != nil {
		return none, err
	}
	return server.Complete(ctx)
}

var errNoWayOut = errors.New("the sandbox does not connect to other servers")

type noWayOut struct{}

func (noWayOut) ResolveEndpoint(string, string, int32) (*url.URL, error) { return nil, errNoWayOut }
func (noWayOut) ClientConfigFor(string) (*rest.Config, error)            { return nil, errNoWayOut }
func (noWayOut) ClientConfigForService(string, string, int) (*rest.Config, error) {
	return nil, errNoWayOut
}
