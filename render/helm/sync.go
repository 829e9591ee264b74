package helm

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// The metadata that Helm reads, and that it adds as it applies.
const (
	hookAnnotation         = "helm.sh/hook"
	deletePolicyAnnotation = "helm.sh/hook-delete-policy"
	weightAnnotation       = "helm.sh/hook-weight"
	policyAnnotation       = "helm.sh/resource-policy"
	nameAnnotation         = "meta.helm.sh/release-name"
	namespaceAnnotation    = "meta.helm.sh/release-namespace"
	managedByLabel         = "app.kubernetes.io/managed-by"
)

// Sync is how Helm applies a release whose chart is rendered as [deployer.Chart.Installed].
// The zero value is what the helm program does.
type Sync struct {
	// Manager is the field manager, if it is not helm.
	Manager   string
	Ownership Ownership
	// ThreeWay means that it never applies server-side.
	ThreeWay bool
	// CorrectsDrift means that the deployer puts back an object that is deleted.
	CorrectsDrift bool
	// NoUpgradeCRDs means that an upgrade does not even create what is new under crds/.
	NoUpgradeCRDs bool
	// UpdatesCRDs means that an upgrade applies the files under crds/ too.
	UpdatesCRDs                    bool
	NoInstallHooks, NoUpgradeHooks bool
	// InstallWaits and UpgradeWaits mean that the action is known to wait for ready workloads before its last hooks.
	InstallWaits, UpgradeWaits bool
	// Guessed means that nothing is known to install the chart, so it may not be Helm that applies it.
	Guessed bool
}

// Policy implements [deployer.Sync].
func (s Sync) Policy(o *manifest.Object) deployer.Policy {
	return s.withMembership(o, s.applyPolicy(o))
}

func (s Sync) applyPolicy(o *manifest.Object) deployer.Policy {
	policy := deployer.Policy{
		Apply: deployer.ApplyPolicy{
			Strategy:    apply.Strategy{Method: apply.ServerSide, Manager: cmp.Or(s.Manager, "helm")},
			ThreeWay:    true,
			Lenient:     s.ThreeWay,
			ForceAdvice: "Helm never recreates an object, not even with force, but you can delete it before the upgrade.",
		},
		Compare: deployer.ComparePolicy{
			Tracking: apply.HelmTracking,
		},
	}
	policy.Apply.DeployerUnknown = s.Guessed
	policy.Apply.Steps = s.steps(o)
	policy = s.withUpgrade(o, policy)
	if s.ThreeWay {
		policy.Apply.Strategy.Method = apply.ClientSide
	}
	policy.Apply.ResolvesKindsFirst = !s.Guessed && !IsHook(o) && !isUnderCRDs(o)
	switch {
	case IsHook(o):
		return s.hookPolicy(o, policy)
	case isUnderCRDs(o):
		policy.Prune.Disabled = "Helm never deletes what is under crds/"
		if !s.UpdatesCRDs {
			policy.Apply.CreateOnly = "Helm does not upgrade what is under crds/"
		}
	case isKept(o):
		policy.Prune.Disabled = "it has helm.sh/resource-policy: keep"
	}
	policy.Prune.Orphan = policy.Prune.Disabled
	return policy
}

func (s Sync) hookPolicy(o *manifest.Object, policy deployer.Policy) deployer.Policy {
	onInstall := runsOn(o, "install") && !s.NoInstallHooks
	onUpgrade := runsOn(o, "upgrade") && !s.NoUpgradeHooks
	policy.Apply.Hook = true
	policy.Apply.Transient = isDeletedOnSuccess(o)
	policy.Apply.Test = !onInstall && !onUpgrade
	policy.Prune.Disabled = "Helm does not delete a hook"
	policy.Prune.Orphan = policy.Prune.Disabled
	return policy
}

func annotation(o *manifest.Object, key string) string {
	return manifest.String(o.Object, "metadata", "annotations", key)
}

// IsHook reports whether an object is a hook of any kind.
func IsHook(o *manifest.Object) bool { return annotation(o, hookAnnotation) != "" }

// hasEvent reports whether a hook runs at an event, such as pre-install.
func hasEvent(hook *manifest.Object, event string) bool {
	listed := strings.Split(strings.ToLower(annotation(hook, hookAnnotation)), ",")
	return slices.ContainsFunc(listed, func(each string) bool { return strings.TrimSpace(each) == event })
}

// runsOn reports whether a hook runs before or after an action, such as install.
func runsOn(hook *manifest.Object, action string) bool {
	return hasEvent(hook, "pre-"+action) || hasEvent(hook, "post-"+action)
}

// isDeletedOnSuccess reports whether Helm deletes a hook once it has run.
func isDeletedOnSuccess(hook *manifest.Object) bool {
	return strings.Contains(annotation(hook, deletePolicyAnnotation), "hook-succeeded")
}

// IsTest reports whether an object is a hook that only helm test runs.
func IsTest(o *manifest.Object) bool { return strings.Contains(annotation(o, hookAnnotation), "test") }

// markInstalled adds what matters of Helm's tracking metadata. The rest would only lengthen each diff.
func markInstalled(o *manifest.Object, release, namespace string) {
	if IsHook(o) {
		return
	}
	if manifest.Field(o.Object, "metadata", "labels", managedByLabel) != nil {
		AddMetadata(o, "labels", map[string]string{managedByLabel: "Helm"})
	}
	// This is what tells a template's CRD from one under crds/.
	if manifest.KindOf(o) == manifest.CRD {
		AddMetadata(o, "annotations", map[string]string{nameAnnotation: release, namespaceAnnotation: namespace})
	}
}

// withUpgrade adds to a policy what an upgrade finds of an object, and whether an install or an upgrade passes over it.
func (s Sync) withUpgrade(o *manifest.Object, policy deployer.Policy) deployer.Policy {
	kind := manifest.KindOf(o)
	policy.Compare.AnyFinalNewline = kind == manifest.ConfigMap || kind == manifest.Secret
	policy.Apply.Expires = kind == manifest.Job && !s.CorrectsDrift && expiresSoon(o)
	switch {
	case s.Guessed:
	case IsHook(o):
		policy.Apply.NotOnInstall = whyIdle(o, "install", s.NoInstallHooks)
		policy.Apply.NotOnUpgrade = whyIdle(o, "upgrade", s.NoUpgradeHooks)
	case s.NoUpgradeCRDs && isUnderCRDs(o):
		policy.Apply.NotOnUpgrade = "upgrades are set to skip crds/"
	}
	return policy
}

// whyIdle says why an action does not run a hook, or returns "".
func whyIdle(hook *manifest.Object, action string, turnedOff bool) string {
	switch {
	case !runsOn(hook, action):
		return "it is a hook that an " + action + " does not run"
	case turnedOff:
		return "hooks are turned off for " + action + "s"
	}
	return ""
}

// expiresSoon reports whether a Job deletes itself so soon that the next upgrade is unlikely to meet it.
func expiresSoon(job *manifest.Object) bool {
	const longest = time.Hour
	seconds, isSet := manifest.Field(job.Object, "spec", "ttlSecondsAfterFinished").(int64)
	return isSet && seconds <= int64(longest/time.Second)
}
