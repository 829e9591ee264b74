package sandbox

import (
	"context"
	"net/http"

	apiextensions "k8s.io/apiextensions-apiserver/pkg/apiserver"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/discovery/aggregated"
	"k8s.io/apiserver/pkg/endpoints/filters"
	"k8s.io/apiserver/pkg/endpoints/filters/impersonation"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	genericapiserver "k8s.io/apiserver/pkg/server"
	serverfilters "k8s.io/apiserver/pkg/server/filters"
	serverstorage "k8s.io/apiserver/pkg/server/storage"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	aggregatorscheme "k8s.io/kube-aggregator/pkg/apiserver/scheme"
	"k8s.io/kubernetes/cmd/kube-apiserver/app/options"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/controlplane"
	controlplaneserver "k8s.io/kubernetes/pkg/controlplane/apiserver"
	generatedopenapi "k8s.io/kubernetes/pkg/generated/openapi"
	"k8s.io/kubernetes/pkg/kubeapiserver"
)

// genericConfig is what the servers of built-in and of custom resources share.
type genericConfig struct {
	*genericapiserver.Config
	informers informers.SharedInformerFactory
	storage   *serverstorage.DefaultStorageFactory
}

// newGenericConfig stands in for kube-apiserver's BuildGenericConfig, which always generates two RSA keys.
func newGenericConfig(ctx context.Context, given options.CompletedOptions, endpoints *endpoints) (genericConfig, error) {
	config := genericConfig{Config: genericapiserver.NewConfig(legacyscheme.Codecs)}
	if err := given.GenericServerRunOptions.ApplyTo(config.Config); err != nil {
		return config, err
	}
	config.SecureServing = endpoints.secure
	config.LoopbackClientConfig = endpoints.selfConfig()
	config.BuildHandlerChainFunc = withFilters
	config.LongRunningFunc = serverfilters.BasicLongRunningRequestCheck(sets.NewString("watch"), nil)
	config.AggregatedDiscoveryGroupManager = aggregated.NewResourceManager("apis")
	config.DisabledPostStartHooks.Insert(needlessHooks...)
	config.EnableIndex, config.EnableMetrics, config.EnableProfiling = false, false, false

	// Server-side apply takes its schemas from these definitions.
	names := openapi.NewDefinitionNamer(legacyscheme.Scheme, apiextensions.Scheme, aggregatorscheme.Scheme)
	config.OpenAPIConfig = genericapiserver.DefaultOpenAPIConfig(generatedopenapi.GetOpenAPIDefinitions, names)
	config.OpenAPIV3Config = genericapiserver.DefaultOpenAPIV3Config(generatedopenapi.GetOpenAPIDefinitions, names)

	if err := config.addStorage(given); err != nil {
		return config, err
	}
	return config, config.addAccessControl(ctx, given)
}

func (c *genericConfig) addStorage(given options.CompletedOptions) error {
	err := given.APIEnablement.ApplyTo(c.Config, controlplane.DefaultAPIResourceConfigSource(), legacyscheme.Scheme)
	if err != nil {
		return err
	}
	storage := kubeapiserver.NewStorageFactoryConfigEffectiveVersion(c.EffectiveVersion)
	storage.APIResourceConfig = c.MergedResourceConfig
	storage.DefaultResourceEncoding.SetEffectiveVersion(c.EffectiveVersion)
	c.storage, err = storage.Complete(given.Etcd).New()
	if err != nil {
		return err
	}
	c.RESTOptionsGetter = given.Etcd.CreateRESTOptionsGetter(c.storage, nil)
	return nil
}

func (c *genericConfig) addAccessControl(ctx context.Context, given options.CompletedOptions) error {
	client, err := kubernetes.NewForConfig(c.LoopbackClientConfig)
	if err != nil {
		return err
	}
	c.informers = informers.NewSharedInformerFactoryWithOptions(client, 0, informers.WithTransform(withoutManagedFields))
	err = given.Authentication.ApplyTo(ctx, &c.Authentication, c.SecureServing, nil, c.OpenAPIConfig, c.OpenAPIV3Config,
		client, c.informers, c.APIServerID)
	if err != nil {
		return err
	}
	c.Authorization.Authorizer, c.RuleResolver, _, err = controlplaneserver.BuildAuthorizer(ctx, given.CompletedOptions, nil,
		c.APIServerID, c.informers)
	return err
}

// withoutManagedFields makes a policy see its parameters as it does in kube-apiserver's caches.
func withoutManagedFields(cached any) (any, error) {
	if object, err := meta.Accessor(cached); err == nil {
		object.SetManagedFields(nil)
	}
	return cached, nil
}

// withFilters adds the filters that can change an answer, innermost first. kube-apiserver's others
// trace, audit, log and limit requests.
func withFilters(handler http.Handler, c *genericapiserver.Config) http.Handler {
	handler = filters.WithAuthorization(handler, c.Authorization.Authorizer, c.Serializer)
	handler = impersonation.WithImpersonation(handler, c.Authorization.Authorizer, c.Serializer)
	handler = filters.WithAuthentication(handler, c.Authentication.Authenticator, filters.Unauthorized(c.Serializer),
		c.Authentication.APIAudiences, nil)
	handler = filters.WithWarningRecorder(handler)
	handler = filters.WithRequestDeadline(handler, nil, nil, c.LongRunningFunc, c.Serializer, c.RequestTimeout)
	handler = filters.WithRequestInfo(handler, c.RequestInfoResolver)
	handler = filters.WithRequestReceivedTimestamp(handler)
	handler = serverfilters.WithPanicRecovery(handler, c.RequestInfoResolver)
	return filters.WithAuditInit(handler)
}
