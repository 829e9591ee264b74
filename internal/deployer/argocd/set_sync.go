package argocd

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// controllerFlags are the settings of the ApplicationSet controller, from argocd-cmd-params-cm.
type controllerFlags map[string]string

func readControllerFlags(ctx context.Context, env deployer.Environment, namespace string) controllerFlags {
	found := findNear(ctx, env, manifest.ID{GroupKind: manifest.ConfigMap, Namespace: namespace, Name: "argocd-cmd-params-cm"})
	if found == nil {
		return nil
	}
	return stringMap(found.Object.Object, "data")
}

// policy returns the applicationsSync that holds for a set that asks for the given one.
func (f controllerFlags) policy(asked string) string {
	global := f["applicationsetcontroller.policy"]
	override := f["applicationsetcontroller.enable.policy.override"]
	if override == "true" || override == "" && global == "" {
		return cmp.Or(asked, global)
	}
	return global
}

// A setSync is how an ApplicationSet keeps its Applications.
type setSync struct {
	// ApplicationsSync is a policy such as create-update, or empty.
	ApplicationsSync string
	// HasFinalizer means that the controller sees the set's deletion before its Applications go.
	HasFinalizer bool
	Ignore       []ignoreRule
	// Preserved are the paths of the labels and annotations that the controller leaves as they are.
	Preserved  []string
	Duplicates []string
}

func newSetSync(spec setSpec, set *manifest.Manifest, flags controllerFlags) (setSync, []string) {
	rules, remarks := ignoreRules(spec.IgnoreDifferences)
	for i := range rules {
		rules[i].Group = applicationKind.Group
		rules[i].Kind = applicationKind.Kind
	}
	sync := setSync{
		ApplicationsSync: flags.policy(spec.SyncPolicy.ApplicationsSync),
		HasFinalizer:     len(set.GetFinalizers()) > 0,
		Ignore:           rules,
	}
	byArgoCD := []string{"notified.notifications.argoproj.io", "argocd.argoproj.io/refresh", "argocd.argoproj.io/hydrate"}
	for _, key := range slices.Concat(byArgoCD, spec.PreservedFields.Annotations) {
		sync.Preserved = append(sync.Preserved, metadataPath("annotations", key))
	}
	for _, key := range spec.PreservedFields.Labels {
		sync.Preserved = append(sync.Preserved, metadataPath("labels", key))
	}
	return sync, remarks
}

// Policy implements [deployer.Sync].
func (s setSync) Policy(o *manifest.Object) deployer.Policy {
	policy := deployer.Policy{
		Apply: deployer.ApplyPolicy{
			Strategy: apply.Strategy{Method: apply.Replace, Manager: "argocd-applicationset-controller"},
			Lenient:  true,
		},
		Compare: deployer.ComparePolicy{Tracking: s.Preserved, RespectIgnoreDifferences: true},
	}
	policy.Compare.IgnoreDifferences, _ = ignored(s.Ignore, manifest.IDOf(o))
	policy.Compare.IgnoreDifferences = append(policy.Compare.IgnoreDifferences, "metadata.ownerReferences", "operation", "status")
	reason := "its ApplicationSet's policy is " + s.ApplicationsSync
	if s.ApplicationsSync == "create-only" || s.ApplicationsSync == "create-delete" {
		policy.Apply.CreateOnly = reason
	}
	if s.ApplicationsSync == "create-only" || s.ApplicationsSync == "create-update" {
		policy.Prune.Disabled = reason
		if s.HasFinalizer {
			policy.Prune.Orphan = reason
		}
	}
	if slices.Contains(s.Duplicates, o.GetName()) {
		policy.Apply.Reject = "its ApplicationSet generates several Applications of this name, and so applies none of them"
	}
	return policy
}
