package sandbox

import (
	"context"
	"crypto"
	"errors"
	"net"
	"net/url"
	"os"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	genericapiserver "k8s.io/apiserver/pkg/server"
	genericoptions "k8s.io/apiserver/pkg/server/options"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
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
	"--service-cluster-ip-range=10.96.0.0/12,fd00::/108",
	// These need other servers.
	"--disable-admission-plugins=MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
	"--endpoint-reconciler-type=none",
	"--watch-cache=false",
	"--enable-priority-and-fairness=false",
	"--profiling=false",
	"--etcd-compaction-interval=0",
	"--etcd-count-metric-poll-period=0",
	"--etcd-db-metric-poll-interval=0",
}

const keyFile = "service-accounts.key"

// needlessHooks fill the server with objects, or keep them in repair, to no use in a dry run.
var needlessHooks = []string{
	"bootstrap-controller",
	"priority-and-fairness-config-producer",
	"rbac/bootstrap-roles",
	"start-cluster-authentication-info-controller",
	"start-kube-apiserver-identity-lease-controller",
	"start-kube-apiserver-identity-lease-garbage-collector",
	"start-legacy-token-tracking-controller",
	"start-service-ip-repair-controllers",
	"start-system-namespaces-controller",
	"apiservice-status-remote-available-controller",
}

func configure(ctx context.Context, version string) (*app.Config, error) {
	completed, err := completeOptions(ctx, version)
	if err != nil {
		return nil, err
	}
	// Policies are otherwise compiled once a second, which every target with one would wait for.
	generic.SetPolicyRefreshIntervalForTests(10 * time.Millisecond)
	config, err := app.NewConfig(completed)
	if err != nil {
		return nil, err
	}
	for _, server := range []*genericapiserver.Config{
		config.KubeAPIs.ControlPlane.Generic, &config.ApiExtensions.GenericConfig.Config, &config.Aggregator.GenericConfig.Config,
	} {
		server.DisabledPostStartHooks.Insert(needlessHooks...)
		server.SkipOpenAPIInstallation = true
	}
	// Nobody reads the served OpenAPI documents, and merging them is the slowest part of a start.
	config.Aggregator.GenericConfig.OpenAPIConfig = nil
	stayInside(config)
	return config, nil
}

func completeOptions(ctx context.Context, version string) (options.CompletedOptions, error) {
	var none options.CompletedOptions
	key, err := keyutil.MakeEllipticPrivateKeyPEM()
	if err != nil {
		return none, err
	}
	if err := os.WriteFile(keyFile, key, 0o600); err != nil {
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
	server.SecureServing.Listener, err = net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return none, err
	}
	server.SecureServing.BindAddress = net.IPv4(127, 0, 0, 1)
	if err := useQuickCertificate(server, key); err != nil {
		return none, err
	}
	return server.Complete(ctx)
}

// useQuickCertificate spares the server from generating an RSA key for a certificate that no client
// sees: clients ask, by server name, for the loopback certificate.
func useQuickCertificate(server *options.ServerRunOptions, keyPEM []byte) error {
	key, err := keyutil.ParsePrivateKeyPEM(keyPEM)
	if err != nil {
		return err
	}
	certificate, err := cert.NewSelfSignedCACert(cert.Config{CommonName: "diffbot"}, key.(crypto.Signer))
	if err != nil {
		return err
	}
	certificatePEM, err := cert.EncodeCertificates(certificate)
	if err != nil {
		return err
	}
	server.SecureServing.ServerCert.CertKey = genericoptions.CertKey{CertFile: "serving.crt", KeyFile: keyFile}
	return os.WriteFile("serving.crt", certificatePEM, 0o600)
}

// stayInside cuts every way by which stored objects could make the server connect out:
// aggregated APIs and conversion webhooks. Admission webhooks are off.
func stayInside(config *app.Config) {
	config.Aggregator.ExtraConfig.ServiceResolver = noWayOut{}
	config.ApiExtensions.ExtraConfig.ServiceResolver = noWayOut{}
	config.ApiExtensions.ExtraConfig.AuthResolverWrapper = func(webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
		return noWayOut{}
	}
}

var errNoWayOut = errors.New("the sandbox does not connect to other servers")

type noWayOut struct{}

func (noWayOut) ResolveEndpoint(string, string, int32) (*url.URL, error) { return nil, errNoWayOut }
func (noWayOut) ClientConfigFor(string) (*rest.Config, error)            { return nil, errNoWayOut }
func (noWayOut) ClientConfigForService(string, string, int) (*rest.Config, error) {
	return nil, errNoWayOut
}
