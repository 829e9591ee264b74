package predict

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	quotav1 "k8s.io/apiserver/pkg/quota/v1"
	"k8s.io/apiserver/pkg/quota/v1/generic"
	coredefaults "k8s.io/kubernetes/pkg/apis/core/v1"
	evaluators "k8s.io/kubernetes/pkg/quota/v1/evaluator/core"
	"k8s.io/utils/clock"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

// A ledger does the quota controller's work in a session: it keeps each quota's status up to date, by which
// the server then checks. What an object uses is for Kubernetes' own evaluators to say.
type ledger struct {
	job    *job
	store  *store
	quotas map[manifest.ID]*corev1.ResourceQuota
}

// A usage is so many copies of an object, which may be nil. A negative count frees what they use.
type usage struct {
	object *manifest.Object
	count  int64
}

// enforce puts quotas in force. What their status does not count yet is estimated from the base manifests,
// which is the least that a cluster can have.
func (l *ledger) enforce(ctx context.Context, quotas ...*manifest.Object) error {
	for _, o := range quotas {
		quota := asQuota(o)
		if quota == nil {
			continue
		}
		used := corev1.ResourceList{}
		for name := range quota.Spec.Hard {
			used[name] = resource.Quantity{}
		}
		used = adjusted(quota, used, l.baseUsage(quota.Namespace))
		maps.Copy(used, quota.Status.Used)
		quota.Status.Used = used
		l.quotas[manifest.IDOf(o)] = quota
		if err := l.write(ctx, quota); err != nil {
			return err
		}
	}
	return nil
}

// asQuota returns a quota whose limits are in force, or nil if it is not valid.
func asQuota(o *manifest.Object) *corev1.ResourceQuota {
	var quota corev1.ResourceQuota
	if runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, &quota) != nil {
		return nil
	}
	quota.Status.Hard = quota.Spec.Hard
	return &quota
}

func (l *ledger) baseUsage(namespace string) []usage {
	var usages []usage
	seen := map[manifest.ID]bool{}
	for _, pair := range slices.Concat(l.job.Pairs, l.job.relatedPairs) {
		if pair.ID.Namespace == namespace && isDeployed(pair) && !seen[pair.ID] {
			seen[pair.ID] = true
			base := pair.Base.Object
			usages = append(usages, usage{base, 1}, usage{workload.TrialPod(base), lastingPods(base)})
		}
	}
	return usages
}

func isDeployed(pair *plan.Pair) bool {
	return pair.Base != nil && !pair.Policy.Apply.Hook && !pair.Policy.Apply.Skipped()
}

// counts reports whether a quota limits an object, which may be nil.
func (l *ledger) counts(o *manifest.Object) bool {
	limits := func(quota *corev1.ResourceQuota) bool { return len(usedOf(quota, o)) > 0 }
	return o != nil && slices.ContainsFunc(l.in(o.GetNamespace()), limits)
}

func (l *ledger) in(namespace string) []*corev1.ResourceQuota {
	var quotas []*corev1.ResourceQuota
	for id, quota := range l.quotas {
		if id.Namespace == namespace {
			quotas = append(quotas, quota)
		}
	}
	return quotas
}

// grows reports whether some usages add up to more of anything that a namespace's quotas limit.
func (l *ledger) grows(namespace string, usages []usage) bool {
	return slices.ContainsFunc(l.in(namespace), func(quota *corev1.ResourceQuota) bool {
		fits, _ := quotav1.LessThanOrEqual(adjusted(quota, quota.Status.Used, usages), quota.Status.Used)
		return !fits
	})
}

// charge adds to what a namespace uses.
func (l *ledger) charge(ctx context.Context, namespace string, usages ...usage) error {
	for _, quota := range l.in(namespace) {
		quota.Status.Used = adjusted(quota, quota.Status.Used, usages)
	}
	return l.suppose(ctx, namespace)
}

// suppose has the server check as if a namespace used more, until the next call.
func (l *ledger) suppose(ctx context.Context, namespace string, usages ...usage) error {
	for _, quota := range l.in(namespace) {
		supposed := quota.DeepCopy()
		supposed.Status.Used = adjusted(quota, quota.Status.Used, usages)
		if err := l.write(ctx, supposed); err != nil {
			return err
		}
	}
	return nil
}

func (l *ledger) write(ctx context.Context, quota *corev1.ResourceQuota) error {
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(quota)
	if err != nil {
		return err
	}
	return l.store.put(ctx, &manifest.Object{Object: fields})
}

func adjusted(quota *corev1.ResourceQuota, used corev1.ResourceList, usages []usage) corev1.ResourceList {
	for _, u := range usages {
		amounts := usedOf(quota, u.object)
		for name, amount := range amounts {
			amount = amount.DeepCopy()
			amount.Mul(max(u.count, -u.count))
			amounts[name] = amount
		}
		if u.count < 0 {
			used = quotav1.SubtractWithNonNegativeResult(used, amounts)
		} else {
			used = quotav1.Add(used, amounts)
		}
	}
	return used
}

// usedOf returns what an object, which may be nil, uses of a quota.
func usedOf(quota *corev1.ResourceQuota, o *manifest.Object) corev1.ResourceList {
	if o == nil {
		return nil
	}
	var item runtime.Object = o
	if typed := apply.NewTyped(o); typed != nil && runtime.DefaultUnstructuredConverter.FromUnstructured(o.Object, typed) == nil {
		item = typed
	}
	if pod, isPod := item.(*corev1.Pod); isPod {
		coredefaults.SetObjectDefaults_Pod(pod)
	}
	evaluator := evaluatorFor(manifest.KindOf(o))
	if matches, _ := evaluator.Matches(quota, item); !matches {
		return nil
	}
	// An object that cannot be read uses nothing, as the server refuses it.
	amounts, _ := evaluator.Usage(item)
	return quotav1.Mask(amounts, quotav1.ResourceNames(quota.Spec.Hard))
}

func evaluatorFor(kind schema.GroupKind) quotav1.Evaluator {
	counted := schema.GroupResource{Group: kind.Group, Resource: manifest.GuessResource(kind.Kind)}
	switch kind {
	case manifest.Pod:
		return evaluators.NewPodEvaluator(nil, clock.RealClock{})
	case manifest.Service:
		return evaluators.NewServiceEvaluator(nil)
	case manifest.Claim:
		return evaluators.NewPersistentVolumeClaimEvaluator(nil)
	case manifest.ConfigMap, manifest.Secret, workload.ReplicationController:
		return generic.NewObjectCountEvaluator(counted, nil, corev1.ResourceName(counted.Resource))
	}
	return generic.NewObjectCountEvaluator(counted, nil, "")
}
