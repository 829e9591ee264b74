package oracle_test

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"slices"
	"strconv"
	"time"

	"helm.sh/helm/v4/pkg/action"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/kube"
	helmrelease "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage"
	"helm.sh/helm/v4/pkg/storage/driver"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/org/diffbot/internal/kube/manifest"
)

func init() { kube.ManagedFieldsManager = "helm-controller" }

func (r *release) install(ctx context.Context) error {
	settings := r.spec.Install
	r.serverSide = *cmp.Or(settings.ServerSideApply, new(!r.helm3))
	config := r.configuration()
	if err := r.applyCRDs(config.KubeClient, settings.CRDs); err != nil {
		return err
	}
	install := action.NewInstall(config)
	install.ReleaseName = r.name
	install.Namespace = r.namespace
	install.SkipCRDs = true
	install.ServerSideApply = r.serverSide
	install.ForceConflicts = r.serverSide
	install.TakeOwnership = !settings.DisableTakeOwnership
	install.DisableHooks = settings.DisableHooks
	install.SkipSchemaValidation = settings.DisableSchemaValidation
	install.PostRenderer, install.PostRenderStrategy = r.postRendering()
	_, err := install.RunWithContext(ctx, r.loaded, r.values)
	return err
}

func (r *release) upgrade(ctx context.Context, last *release) error {
	settings := r.spec.Upgrade
	r.serverSide = settings.ServerSideApply == "enabled" || last.serverSide && settings.ServerSideApply != "disabled"
	config := r.configuration()
	if err := r.applyCRDs(config.KubeClient, settings.CRDs); err != nil {
		return err
	}
	upgrade := action.NewUpgrade(config)
	upgrade.Namespace = r.namespace
	upgrade.ServerSideApply = strconv.FormatBool(r.serverSide)
	upgrade.ForceConflicts = r.serverSide
	upgrade.ForceReplace = settings.Force && !r.serverSide
	upgrade.ReuseValues = settings.PreserveValues
	upgrade.ResetValues = !settings.PreserveValues
	upgrade.CleanupOnFail = settings.CleanupOnFail
	upgrade.TakeOwnership = !settings.DisableTakeOwnership
	upgrade.DisableHooks = settings.DisableHooks
	upgrade.SkipSchemaValidation = settings.DisableSchemaValidation
	upgrade.PostRenderer, upgrade.PostRenderStrategy = r.postRendering()
	_, err := upgrade.RunWithContext(ctx, r.name, r.loaded, r.values)
	return err
}

func (r *release) rollback() error {
	rollback := action.NewRollback(r.configuration())
	rollback.ServerSideApply = strconv.FormatBool(r.serverSide)
	rollback.ForceConflicts = r.serverSide
	return rollback.Run(r.name)
}

func (r *release) uninstall() error {
	uninstall := action.NewUninstall(r.configuration())
	uninstall.DeletionPropagation = "background"
	_, err := uninstall.Run(r.name)
	return err
}

// revision returns the last revision in Helm's storage, or 0.
func (r *release) revision() int {
	last, _ := r.configuration().Releases.Last(r.name)
	if stored, ok := last.(*helmrelease.Release); ok {
		return stored.Version
	}
	return 0
}

// applyCRDs applies the chart's crds folder, which helm-controller does not leave to Helm.
func (r *release) applyCRDs(client kube.Interface, policy string) error {
	if policy == "Skip" || len(r.loaded.CRDObjects()) == 0 {
		return nil
	}
	if err := chartutil.ProcessDependencies(r.loaded, r.values); err != nil {
		return err
	}
	for _, file := range r.loaded.CRDObjects() {
		objects, err := client.Build(bytes.NewReader(file.File.Data), false)
		if err != nil {
			return err
		}
		for _, o := range objects {
			if o.Mapping.GroupVersionKind.GroupKind() != manifest.CRD {
				continue
			}
			crd := kube.ResourceList{o}
			_, err := client.Create(crd, kube.ClientCreateOptionServerSideApply(r.serverSide, r.serverSide))
			if apierrors.IsAlreadyExists(err) && policy == "CreateReplace" {
				_, err = client.Update(crd, crd, kube.ClientUpdateOptionServerSideApply(false, false), kube.ClientUpdateOptionForceReplace(true))
			}
			if err != nil && !apierrors.IsAlreadyExists(err) {
				return err
			}
		}
	}
	return nil
}

// postRendering returns the release's own post-renderers, and the one with which helm-controller labels every release.
func (r *release) postRendering() (postRenderer, action.PostRenderStrategy) {
	var steps postRenderer
	for _, step := range r.spec.PostRenderers {
		steps = append(steps, step.Kustomize)
	}
	origin := map[string]string{helmReleaseKind.Group + "/name": r.owner.Name, helmReleaseKind.Group + "/namespace": r.owner.Namespace}
	steps = append(steps, types.Kustomization{Labels: []types.Label{{Pairs: r.spec.CommonMetadata.Labels}, {Pairs: origin}}})
	strategy := action.PostRenderStrategyCombined
	if r.plainHooks {
		strategy = action.PostRenderStrategyNoHooks
	}
	return steps, cmp.Or(r.spec.PostRenderStrategy, strategy)
}

// A postRenderer passes Helm's output through one kustomization after another.
type postRenderer []types.Kustomization

func (p postRenderer) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	text := slices.Clone(rendered.Bytes())
	for _, step := range p {
		step.Resources = []string{"rendered.yaml"}
		kustomization, err := json.Marshal(step)
		files := filesys.MakeFsInMemory()
		if err = errors.Join(err, files.WriteFile("kustomization.yaml", kustomization), files.WriteFile("rendered.yaml", text)); err != nil {
			return nil, err
		}
		built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, ".")
		if err != nil {
			return nil, err
		}
		if text, err = built.AsYaml(); err != nil {
			return nil, err
		}
	}
	return bytes.NewBuffer(text), nil
}

func (r *release) configuration() *action.Configuration {
	getter := clientGetter{r.server, r.namespace}
	config := action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler))
	config.RESTClientGetter = getter
	config.KubeClient = helmClient{kube.New(getter)}
	config.Releases = storage.Init(driver.NewSecrets(r.server.admin.CoreV1().Secrets(r.storage)))
	return config
}

// A clientGetter leads Helm to the server, and never to a kubeconfig of this machine.
type clientGetter struct {
	server    *server
	namespace string
}

func (g clientGetter) ToRESTConfig() (*rest.Config, error) {
	return rest.CopyConfig(g.server.config), nil
}
func (g clientGetter) ToRESTMapper() (meta.RESTMapper, error) { return g.server.mapper, nil }

func (g clientGetter) ToDiscoveryClient() (discovery.CachedDiscoveryInterface, error) {
	return releasedVersion{g.server.discovery}, nil
}

func (g clientGetter) ToRawKubeConfigLoader() clientcmd.ClientConfig {
	return clientcmd.NewDefaultClientConfig(api.Config{}, &clientcmd.ConfigOverrides{Context: api.Context{Namespace: g.namespace}})
}

// releasedVersion gives the server a version that charts can parse. Only Kubernetes' own release build sets one.
type releasedVersion struct {
	discovery.CachedDiscoveryInterface
}

func (d releasedVersion) ServerVersion() (*version.Info, error) {
	info, err := d.CachedDiscoveryInterface.ServerVersion()
	if err != nil {
		return nil, err
	}
	info.GitVersion = "v" + info.Major + "." + info.Minor + ".0"
	return info, nil
}

// A helmClient is Helm's own client, for a server without OpenAPI documents or a kubelet.
type helmClient struct{ kube.Interface }

// Build does not validate. Helm reads the OpenAPI documents only to learn that the server validates by itself.
func (c helmClient) Build(manifests io.Reader, _ bool) (kube.ResourceList, error) {
	return c.Interface.Build(manifests, false)
}

func (helmClient) GetWaiter(kube.WaitStrategy) (kube.Waiter, error) { return ready{}, nil }

// ready takes every workload and hook for healthy. The [recorder] has already waited for deletes and CRDs.
type ready struct{}

func (ready) Wait(kube.ResourceList, time.Duration) error            { return nil }
func (ready) WaitWithJobs(kube.ResourceList, time.Duration) error    { return nil }
func (ready) WaitForDelete(kube.ResourceList, time.Duration) error   { return nil }
func (ready) WatchUntilReady(kube.ResourceList, time.Duration) error { return nil }
