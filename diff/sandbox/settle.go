package sandbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/features"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/cmd/kube-apiserver/app"
)

const (
	settleLimit = 30 * time.Second
	// cacheInterval is short because each target waits several times for caches that are only just behind.
	cacheInterval = 500 * time.Microsecond
)

// admissionCaches returns the caches that requests are judged by, under their prefix in etcd.
func admissionCaches(config *app.Config, crds cache.Store) map[string]cache.Store {
	informers := config.KubeAPIs.ControlPlane.VersionedInformers
	policies := informers.Admissionregistration().V1()
	caches := map[string]cache.Store{
		crdPrefix:                crds,
		registry + "namespaces/": informers.Core().V1().Namespaces().Informer().GetStore(),
		// Policies take parameters from these. Left to a policy to start, the cache would stop with it for good.
		registry + "configmaps/":          informers.Core().V1().ConfigMaps().Informer().GetStore(),
		registry + "serviceaccounts/":     informers.Core().V1().ServiceAccounts().Informer().GetStore(),
		registry + "limitranges/":         informers.Core().V1().LimitRanges().Informer().GetStore(),
		registry + "resourcequotas/":      informers.Core().V1().ResourceQuotas().Informer().GetStore(),
		registry + "storageclasses/":      informers.Storage().V1().StorageClasses().Informer().GetStore(),
		registry + "priorityclasses/":     informers.Scheduling().V1().PriorityClasses().Informer().GetStore(),
		registry + "runtimeclasses/":      informers.Node().V1().RuntimeClasses().Informer().GetStore(),
		registry + "ingressclasses/":      informers.Networking().V1().IngressClasses().Informer().GetStore(),
		registry + "roles/":               informers.Rbac().V1().Roles().Informer().GetStore(),
		registry + "rolebindings/":        informers.Rbac().V1().RoleBindings().Informer().GetStore(),
		registry + "clusterroles/":        informers.Rbac().V1().ClusterRoles().Informer().GetStore(),
		registry + "clusterrolebindings/": informers.Rbac().V1().ClusterRoleBindings().Informer().GetStore(),
		validating.policies():             policies.ValidatingAdmissionPolicies().Informer().GetStore(),
		validating.bindings():             policies.ValidatingAdmissionPolicyBindings().Informer().GetStore(),
	}
	if feature.DefaultFeatureGate.Enabled(features.MutatingAdmissionPolicy) {
		caches[mutating.policies()] = policies.MutatingAdmissionPolicies().Informer().GetStore()
		caches[mutating.bindings()] = policies.MutatingAdmissionPolicyBindings().Informer().GetStore()
	}
	return caches
}

// Settle waits until the caches hold what etcd does, and the policies in them are in force.
func (c *Control) Settle(bool, *bool) error {
	ctx := context.Background()
	// Every answer of etcd has its revision, which each write raises.
	latest, err := c.etcd.Get(ctx, registry)
	if err != nil || latest.Header.Revision == c.settledAt {
		return err
	}
	cached, err := c.awaitCaches(ctx)
	if err != nil {
		return err
	}
	for _, kind := range []policyKind{validating, mutating} {
		if err := c.awaitPolicies(ctx, kind, cached); err != nil {
			return err
		}
	}
	c.settledAt = latest.Header.Revision
	return nil
}

// awaitCaches returns what the caches hold once they have caught up with etcd, by their prefixes.
func (c *Control) awaitCaches(ctx context.Context) (map[string]revisions, error) {
	stored := map[string]revisions{}
	behind := slices.Sorted(maps.Keys(c.caches))
	err := poll(ctx, cacheInterval, settleLimit, func(ctx context.Context) bool {
		found, err := c.revisions(ctx, behind...)
		if err != nil {
			return false
		}
		maps.Copy(stored, found)
		behind = slices.DeleteFunc(behind, func(prefix string) bool { return caughtUp(c.caches[prefix], prefix, found[prefix]) })
		return len(behind) == 0
	})
	if err != nil {
		return nil, fmt.Errorf("the sandbox could not load its %s", strings.Trim(strings.TrimPrefix(behind[0], registry), "/"))
	}
	return stored, nil
}

func caughtUp(store cache.Store, prefix string, stored revisions) bool {
	if len(stored) != len(store.ListKeys()) {
		return false
	}
	for key, revision := range stored {
		cached, _, _ := store.GetByKey(strings.TrimPrefix(key, prefix))
		if o, ok := cached.(metav1.Object); !ok || o.GetResourceVersion() != strconv.FormatInt(revision, 10) {
			return false
		}
	}
	return true
}
