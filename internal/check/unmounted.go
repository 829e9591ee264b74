package check

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/org/diffbot/internal/finding"
	"github.com/org/diffbot/internal/kube/manifest"
	"github.com/org/diffbot/internal/kube/workload"
	"github.com/org/diffbot/internal/plan"
)

// ordinalSuffix ends the name of a claim that is made ahead for a StatefulSet, which never spells that name out.
var ordinalSuffix = regexp.MustCompile(`-\d+$`)

func init() { register(unmountedClaims) }

// unmountedClaims finds the new PersistentVolumeClaims that nothing uses.
func unmountedClaims(_ context.Context, c *change) ([]Finding, error) {
	var findings []Finding
	for _, o := range c.objects {
		if !isNewClaim(o) || len(c.providing(o.id, plan.Base)) > 0 || c.unknownEdit || mayBeUnbuilt(c, o, o.id) {
			continue
		}
		if !slices.ContainsFunc(c.objects, func(user *deployedObject) bool { return user != o && mayUseClaim(c, user, o.id) }) {
			findings = append(findings, o.finding(finding.UnmountedClaim, "", ""))
		}
	}
	return findings, nil
}

func isNewClaim(o *deployedObject) bool {
	if o.id.GroupKind != manifest.Claim || !o.selected() || o.opaque || !o.added() {
		return false
	}
	// The cluster may have it already.
	return o.before == nil && !manifest.HasVariable(o.id.String()) && !ordinalSuffix.MatchString(o.id.Name)
}

// mayUseClaim reports whether an object mounts a claim, or may have something else mount or copy it.
func mayUseClaim(c *change, o *deployedObject, claim manifest.ID) bool {
	switch kind := o.id.GroupKind; {
	case o.head == nil, isBackup(o):
		return false
	case workload.Is(kind):
		mounts := slices.ContainsFunc(mountedClaims(o.head), func(name string) bool {
			return name == claim.Name || manifest.HasVariable(name)
		})
		isBeside := o.id.Namespace == claim.Namespace || manifest.HasVariable(o.id.Namespace)
		return isBeside && (mounts || passesName(o.head, claim.Name))
	case kind == manifest.ConfigMap:
		// It may hold the template of a pod that a program starts.
		return manifest.Holds(o.head.Object["data"], func(text string) bool {
			return strings.Contains(text, claim.Name) && strings.Contains(strings.ToLower(text), "claim")
		})
	case kind == manifest.Claim:
		return manifest.String(o.head.Object, "spec", "dataSource", "name") == claim.Name
	case manifest.BuiltIn(kind.Group), slices.Contains(routes, kind), manifest.MadeSecret(o.head) != "", isBuiltDeployer(c, o):
		return false
	}
	return manifest.Holds(o.head.Object["spec"], func(text string) bool { return text == claim.Name })
}

// isBuiltDeployer reports whether all that an object deploys is known.
func isBuiltDeployer(c *change, o *deployedObject) bool {
	return slices.ContainsFunc(c.targets, func(t *plan.Target) bool {
		return o.isDeployerOf(t) && !hasUnknownHead(t)
	})
}

// claimTexts finds what may mount a new claim.
func claimTexts(o *deployedObject) []string {
	if !isNewClaim(o) {
		return nil
	}
	return []string{o.id.Name}
}
