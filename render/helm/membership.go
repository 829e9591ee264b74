package helm

import (
	"strings"

	"github.com/org/diffbot/diff/apply"
	"github.com/org/diffbot/internal/deployer"
	"github.com/org/diffbot/internal/kube/manifest"
)

// Ownership holds the settings by which a release takes over, replaces and gives up its objects.
type Ownership struct {
	Release, Namespace string
	// These are as in [deployer.Membership].
	InstallNeedsOwner, UpgradeNeedsOwner, UninstallsOnFailure bool
	// Force means that an upgrade which is not server-side replaces each object.
	Force bool
}

// withMembership adds to a policy what an object is to its release.
func (s Sync) withMembership(o *manifest.Object, policy deployer.Policy) deployer.Policy {
	if s.Guessed {
		return policy
	}
	own := s.Ownership
	member := deployer.Membership{
		Kept:                isKept(o),
		Owner:               map[string]string{nameAnnotation: own.Release, namespaceAnnotation: own.Namespace},
		InstallNeedsOwner:   own.InstallNeedsOwner,
		UpgradeNeedsOwner:   own.UpgradeNeedsOwner,
		UninstallsOnFailure: own.UninstallsOnFailure,
	}
	switch {
	case IsHook(o):
		member.Outside = "a hook"
		member.Applied = s.hookMoment(o)
		member.SparedHook = member.Applied == deployer.Never || !isDeletedToRun(o)
	case isUnderCRDs(o):
		member.Outside = "under crds/"
		if s.UpdatesCRDs {
			member.Applied = deployer.BeforeDeletes
		}
	default:
		member.Listed = true
	}
	if member.Listed && own.Force && s.ThreeWay {
		policy.Apply.Strategy.Method = apply.Replace
		policy.Apply.ThreeWay = false
	}
	policy.Apply.Membership = member
	return policy
}

func (s Sync) hookMoment(o *manifest.Object) deployer.Moment {
	switch {
	case s.NoUpgradeHooks || !runsOn(o, "upgrade"):
		return deployer.Never
	case hasEvent(o, "post-upgrade"):
		return deployer.AfterDeletes
	}
	return deployer.BeforeDeletes
}

// isDeletedToRun reports whether Helm deletes a hook's stored object before it creates it. It never deletes a CRD so.
func isDeletedToRun(hook *manifest.Object) bool {
	policies := annotation(hook, deletePolicyAnnotation)
	return manifest.KindOf(hook) != manifest.CRD && (policies == "" || strings.Contains(policies, "before-hook-creation"))
}

// isUnderCRDs goes by the annotation that markInstalled puts on a template's CRD.
func isUnderCRDs(o *manifest.Object) bool {
	return manifest.KindOf(o) == manifest.CRD && annotation(o, nameAnnotation) == ""
}

func isKept(o *manifest.Object) bool {
	return strings.EqualFold(strings.TrimSpace(annotation(o, policyAnnotation)), "keep")
}
