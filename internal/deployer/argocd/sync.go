package argocd

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/diff/field"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
)

const syncOptionsAnnotation = "argocd.argoproj.io/sync-options"

// options are the items of a list such as syncOptions, or of an annotation that has commas between them.
type options []string

func annotationOptions(o *manifest.Object, key string) options {
	var items options
	for item := range strings.SplitSeq(annotation(o, key), ",") {
		if trimmed := strings.TrimSpace(item); trimmed != "" {
			items = append(items, trimmed)
		}
	}
	return items
}

func annotation(o *manifest.Object, key string) string {
	return manifest.String(o.Object, "metadata", "annotations", key)
}

func (o options) has(items ...string) bool {
	return slices.ContainsFunc(items, func(item string) bool { return slices.Contains(o, item) })
}

// value returns what follows the first "name=", or "".
func (o options) value(name string) string {
	for _, item := range o {
		if value, found := strings.CutPrefix(item, name+"="); found {
			return value
		}
	}
	return ""
}

// An applicationSync is how an Application's objects are applied.
type applicationSync struct {
	Options options
	// Automated means that it syncs by itself, and NoPrune that it does so without pruning.
	Automated, NoPrune bool
	// Cascades means that deleting the Application deletes its objects.
	Cascades      bool
	Ignore        []ignoreRule
	Destination   destination
	Project       *project
	Filter        resourceFilter
	TrackingLabel string
}

const syncFails = "Argo CD still applies the rest, and prunes it if set to, but starts no later sync wave."

// Policy implements [deployer.Sync].
func (s applicationSync) Policy(o *manifest.Object) deployer.Policy {
	id := manifest.IDOf(o)
	own := annotationOptions(o, syncOptionsAnnotation)
	method := s.method(own)
	policy := deployer.Policy{
		Apply: deployer.ApplyPolicy{
			Strategy:         apply.Strategy{Method: method, Manager: apply.ArgoCD},
			Force:            force(o, method, own),
			ForceAdvice:      forceAdvice(id),
			OnFailure:        syncFails,
			Steps:            steps(o),
			ForceAnnotation:  own.has("Force=true", "Replace=true"),
			OutOfSyncOnly:    s.Options.has("ApplyOutOfSyncOnly=true"),
			Reject:           s.Project.refusal(id, s.Destination),
			Lenient:          method != apply.ServerSide,
			Partial:          method == apply.ServerSide && (own.has("Validate=false") || s.Options.has("Validate=false")),
			AdoptsClientSide: method == apply.ServerSide && !s.Options.has("ClientSideApplyMigration=false"),
		},
		Prune: deployer.PrunePolicy{Disabled: s.noPrune(id, own), Orphan: s.orphan(o, own)},
		Compare: deployer.ComparePolicy{
			Tracking:                 apply.ArgoCDTracking(s.TrackingLabel),
			RespectIgnoreDifferences: s.Options.has("RespectIgnoreDifferences=true"),
		},
	}
	policy.Compare.IgnoreDifferences, policy.Compare.ManagedFieldsManagers = ignored(s.Ignore, id)
	if !policy.Compare.RespectIgnoreDifferences {
		policy.Compare.AppliesIgnored = "Without RespectIgnoreDifferences=true"
	}
	if method == apply.ServerSide && own.has("Force=true") {
		policy.Apply.Reject = cmp.Or(policy.Apply.Reject, "Argo CD cannot apply with both Force=true and ServerSideApply=true")
	}
	if s.Filter.excludes(id.GroupKind, s.Destination.Server) {
		policy.Apply.Skip = "Argo CD excludes its kind"
		policy.Prune.Disabled = policy.Apply.Skip
		policy.Prune.Orphan = policy.Apply.Skip
	}
	policy = s.withWaits(withHook(policy, o), o)
	if policy.Apply.Skipped() {
		policy.Apply.Reject = ""
	}
	return policy
}

// withWaits adds what keeps a change from taking effect until a person acts.
func (s applicationSync) withWaits(policy deployer.Policy, o *manifest.Object) deployer.Policy {
	own := annotationOptions(o, syncOptionsAnnotation)
	needsConfirming := func(option string) bool { return cmp.Or(own.value(option), s.Options.value(option)) == "confirm" }
	if needsConfirming("Prune") {
		policy.Prune.Confirm = "The sync waits until someone confirms in Argo CD that it may prune"
	}
	if needsConfirming("Prune") || needsConfirming("Delete") {
		policy.Prune.ConfirmDelete = "The Application's deletion waits until someone confirms in Argo CD that it may delete"
	}
	if s.Automated && isHook(o) {
		policy.Apply.StartsNoSync = "An edit of only hooks starts no automated sync, so Argo CD waits for the next sync to run"
	}
	return policy
}

// Annotated implements [deployer.Tool]. Helm's annotations do not count, as they prove nothing about Argo CD.
func (Tool) Annotated(o *manifest.Object, policy deployer.Policy) deployer.Policy {
	own := annotationOptions(o, syncOptionsAnnotation)
	if own.has("Force=true") {
		policy.Apply.Force = max(policy.Apply.Force, force(o, applicationSync{}.method(own), own))
	}
	if own.value("Prune") == "false" {
		policy.Prune.Disabled = toldNotToPrune
	}
	if own.value("Delete") == "false" {
		policy.Prune.Orphan = toldNotToDelete
	}
	policy.Apply.Steps = annotatedSteps(o)
	if annotation(o, hookAnnotation) != "" {
		return withHook(policy, o)
	}
	if annotation(o, waveAnnotation) != "" {
		policy.Apply.SyncWave = wave(o)
	}
	return policy
}

func (s applicationSync) method(own options) string {
	switch {
	case own.has("Replace=true") || s.Options.has("Replace=true"):
		return apply.Replace
	case own.has("ServerSideApply=false"):
		return apply.ClientSide
	case own.has("ServerSideApply=true") || s.Options.has("ServerSideApply=true"):
		return apply.ServerSide
	}
	return apply.ClientSide
}

// force reads only the object's own options. Force=true among an Application's does nothing.
func force(o *manifest.Object, method string, own options) deployer.Force {
	kind := manifest.KindOf(o)
	forced := own.has("Force=true")
	switch {
	case method == apply.Replace && forced && kind != manifest.CRD && kind != manifest.Namespace:
		return deployer.ForceAlways
	case method == apply.ClientSide && forced:
		return deployer.ForceInvalid
	case method == apply.ClientSide && kind.Group == rbacv1.GroupName && strings.HasSuffix(kind.Kind, "Binding"):
		// The sync runs kubectl auth reconcile first, which recreates a binding whose roleRef changes.
		return deployer.ForceImmutable
	}
	return deployer.ForceNever
}

// forceAdvice never names Force=true,Replace=true, which would delete the object at every later sync too.
func forceAdvice(id manifest.ID) string {
	switch id.GroupKind {
	case manifest.Job:
		return "Give the Job a new name, or make it an Argo CD hook, which is created anew at each sync."
	case workload.StatefulSet:
		return "Delete it with kubectl delete --cascade=orphan, which keeps its pods and PersistentVolumeClaims, and sync again."
	}
	return "To recreate it once, sync only this object in Argo CD with Force and Replace ticked."
}

const (
	toldNotToPrune  = "Argo CD is told not to prune it"
	toldNotToDelete = "Argo CD is told not to delete it"
)

func (s applicationSync) noPrune(id manifest.ID, own options) string {
	switch {
	case id.GroupKind == manifest.CRD:
		return "Argo CD does not prune CRDs"
	case own.value("Prune") == "false":
		return toldNotToPrune
	case s.NoPrune, own.value("Prune") == "" && s.Options.value("Prune") == "false":
		return "Argo CD is not set to prune"
	}
	return ""
}

func (s applicationSync) orphan(o *manifest.Object, own options) string {
	switch {
	case !s.Cascades:
		return "its Application has no resources finalizer"
	case manifest.KindOf(o) == manifest.CRD:
		return "Argo CD does not delete CRDs"
	case cmp.Or(own.value("Delete"), s.Options.value("Delete")) == "false":
		return toldNotToDelete
	case annotationOptions(o, "helm.sh/resource-policy").has("keep"):
		return "it has helm.sh/resource-policy: keep"
	}
	return ""
}

func metadataPath(place, key string) string {
	return field.Path{{Key: "metadata"}, {Key: place}, {Key: key}}.String()
}
